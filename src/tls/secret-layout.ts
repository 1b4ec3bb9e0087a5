// The CA Secret's data, a stored format: see docs/certificates.md. Change LAYOUT with any change of meaning.
import { certificatesIn, checkKeyPair } from './key-pair.js';
import type { Authority } from './signing.js';

const LAYOUT = '1';

export interface Authorities {
  /** Signs the leaves. */
  readonly current: Authority | undefined;
  /** Is published for trust, and signs nothing yet. */
  readonly next: Authority | undefined;
  /** Certificates that stay trusted while a replica may still serve a leaf of theirs. */
  readonly retired: readonly string[];
}

export type DecodedSecret =
  { readonly ok: true; readonly authorities: Authorities } | { readonly ok: false; readonly reason: string };

/** A CA that is damaged or has expired counts as absent. */
export function decodeSecret(data: Readonly<Record<string, string>>, now: Date): DecodedSecret {
  const text = (key: string): string => Buffer.from(data[key] ?? '', 'base64').toString();
  const authority = (name: string): Authority | undefined => {
    const [cert = ''] = certificatesIn(text(`${name}.crt`), now);
    const checked = checkKeyPair(cert, text(`${name}.key`), now);
    return checked.ok ? checked.pair : undefined;
  };

  const layout = text('layout').trim();
  if (layout === '' && Object.keys(data).length > 0) {
    return {
      ok: false,
      reason: 'holds data that coredns-guard did not write. Name another Secret, or delete it',
    };
  }
  if (layout !== '' && layout !== LAYOUT) {
    const found = JSON.stringify(layout.slice(0, 20));
    return {
      ok: false,
      reason: `has layout ${found}, and this release knows only "${LAYOUT}". Upgrade coredns-guard, or delete the Secret`,
    };
  }
  const retired = certificatesIn(text('retired.crt'), now);
  return { ok: true, authorities: { current: authority('ca'), next: authority('next'), retired } };
}

/** The `data` of a merge patch, in which null removes a key. */
export function encodeSecret({ current, next, retired }: Authorities): Record<string, string | null> {
  const encode = (text: string | undefined): string | null =>
    text ? Buffer.from(text).toString('base64') : null;
  return {
    layout: encode(LAYOUT),
    'ca.crt': encode(current?.cert),
    'ca.key': encode(current?.key),
    'next.crt': encode(next?.cert),
    'next.key': encode(next?.key),
    'retired.crt': encode(retired.join('')),
  };
}

export function trustBundle({ current, next, retired }: Authorities): string {
  return [...new Set([current?.cert, next?.cert, ...retired])].join('');
}
