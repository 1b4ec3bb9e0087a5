import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import type { ServingCertificate } from './source.js';

export type KeyPairResult =
  { readonly ok: true; readonly pair: ServingCertificate } | { readonly ok: false; readonly reason: string };

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export function parseCertificate(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPrivateKey(pem);
  } catch {
    return undefined;
  }
}

export function checkKeyPair(cert: string, key: string, now: Date): KeyPairResult {
  const certificate = parseCertificate(cert);
  if (!certificate) return { ok: false, reason: 'the certificate is not in PEM form' };
  const privateKey = parseKey(key);
  if (!privateKey) return { ok: false, reason: 'the key is not an unencrypted private key in PEM form' };
  if (!certificate.checkPrivateKey(privateKey)) {
    return { ok: false, reason: 'the key does not belong to the certificate' };
  }
  const notAfter = new Date(certificate.validTo);
  if (notAfter <= now) return { ok: false, reason: `the certificate expired on ${notAfter.toISOString()}` };
  return { ok: true, pair: { cert, key, notAfter } };
}

export function isSignedBy(cert: string, authority: string): boolean {
  const issuer = parseCertificate(authority);
  return issuer !== undefined && parseCertificate(cert)?.verify(issuer.publicKey) === true;
}

/** The unexpired certificates of a PEM bundle, each once and in one spelling, so that they compare as text. */
export function certificatesIn(bundle: string, now: Date): string[] {
  const unexpired = (bundle.match(PEM_CERTIFICATE) ?? []).flatMap((pem) => {
    const certificate = parseCertificate(pem);
    return certificate && new Date(certificate.validTo) > now ? [certificate.toString()] : [];
  });
  return [...new Set(unexpired)];
}
