import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import type { CertificateExtension } from 'selfsigned';
import { checkKeyPair, isSignedBy, parseCertificate } from './key-pair.js';
import type { ServingCertificate } from './source.js';

export type Authority = ServingCertificate;

const HOUR_MS = 3_600_000;
const AUTHORITY_LIFE_MS = 365 * 24 * HOUR_MS;
/** The API server's clock may run behind ours. */
const BACKDATE_MS = HOUR_MS;
const AUTHORITY_NAME = 'coredns-guard CA';

interface Order {
  readonly commonName: string;
  readonly extensions: CertificateExtension[];
  readonly notAfter: Date;
  readonly issuer?: Authority;
}

export function createAuthority(now: Date): Promise<Authority> {
  return sign(now, {
    // selfsigned writes no key identifiers, so only the subject tells two generations apart.
    commonName: `${AUTHORITY_NAME} ${randomBytes(6).toString('hex')}`,
    notAfter: new Date(now.getTime() + AUTHORITY_LIFE_MS),
    extensions: [
      { name: 'basicConstraints', cA: true, pathLenConstraint: 0, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
}

/** A leaf lasts as long as its CA: its key is no more exposed than the CA's, so renewing it gains nothing. */
export function issueLeaf(
  issuer: Authority,
  hosts: readonly string[],
  now: Date,
): Promise<ServingCertificate> {
  return sign(now, {
    commonName: 'coredns-guard',
    notAfter: issuer.notAfter,
    issuer,
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      {
        name: 'subjectAltName',
        altNames: hosts.map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host })),
      },
    ],
  });
}

/** True in the last third of a certificate's life. */
export function isDueForRenewal({ notAfter }: ServingCertificate, now: Date): boolean {
  return notAfter.getTime() - now.getTime() < AUTHORITY_LIFE_MS / 3;
}

export function isOwnAuthority(cert: string): boolean {
  return parseCertificate(cert)?.subject.startsWith(`CN=${AUTHORITY_NAME} `) === true;
}

async function sign(now: Date, order: Order): Promise<ServingCertificate> {
  // Loaded on demand: it costs 17 MiB, which a server with certificate files never needs.
  const { default: selfsigned } = await import('selfsigned');
  const signed = await selfsigned.generate([{ name: 'commonName', value: order.commonName }], {
    keyType: 'ec',
    // Any other spelling silently means SHA-1, which the API server refuses.
    algorithm: 'sha256',
    notBeforeDate: new Date(now.getTime() - BACKDATE_MS),
    notAfterDate: order.notAfter,
    extensions: order.extensions,
    ca: order.issuer,
  });
  const cert = `${signed.cert.trimEnd()}\n`;
  // selfsigned does not check its own output.
  const checked = checkKeyPair(cert, signed.private, now);
  if (!checked.ok) throw new Error(`Signing a certificate failed: ${checked.reason}.`);
  if (!isSignedBy(cert, order.issuer?.cert ?? cert)) {
    throw new Error('Signing a certificate failed: its CA does not verify it.');
  }
  return checked.pair;
}
