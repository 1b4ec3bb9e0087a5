import {
  type ImageReference,
  isRegistry,
  looksLikeRegistry,
  normaliseRegistry,
  parseReference,
} from './reference.js';

export type AllowEntry =
  | { readonly kind: 'prefix'; readonly text: string; readonly prefix: string }
  | { readonly kind: 'image'; readonly text: string; readonly reference: ImageReference };

export type ParsedEntry =
  { readonly ok: true; readonly entry: AllowEntry } | { readonly ok: false; readonly fault: string };

function isBareHost(text: string): boolean {
  return !text.includes('/') && looksLikeRegistry(text) && isRegistry(text);
}

// Two segments, so that a Docker Hub prefix does not gain "library".
const STAND_IN_PATH = 'any/image';

export function parseAllowEntry(text: string): ParsedEntry {
  if (text.includes('*')) return { ok: false, fault: 'wildcards are not supported; end a prefix with "/"' };
  if (isBareHost(text)) {
    return { ok: true, entry: { kind: 'prefix', text, prefix: `${normaliseRegistry(text)}/` } };
  }
  const isPrefix = text.endsWith('/');
  const parsed = parseReference(isPrefix ? text + STAND_IN_PATH : text);
  if (!parsed.ok) return parsed;
  const { reference } = parsed;
  if (!isPrefix) return { ok: true, entry: { kind: 'image', text, reference } };
  return {
    ok: true,
    entry: { kind: 'prefix', text, prefix: reference.name.slice(0, -STAND_IN_PATH.length) },
  };
}

function admits(entry: AllowEntry, image: ImageReference): boolean {
  if (entry.kind === 'prefix') return image.name.startsWith(entry.prefix);
  const { name, tag, digest } = entry.reference;
  if (name !== image.name) return false;
  if (tag === undefined && digest === undefined) return true;
  // A runtime pulls by digest when there is one, so the digest must be the listed one.
  if (image.digest === undefined) return tag !== undefined && tag === image.tag;
  return digest === image.digest && (tag === undefined || image.tag === undefined || tag === image.tag);
}

export function isAllowed(allowlist: readonly AllowEntry[], image: ImageReference): boolean {
  return allowlist.length === 0 || allowlist.some((entry) => admits(entry, image));
}

/** The entries that name a repository or an image, not a prefix. */
export function listedImages(allowlist: readonly AllowEntry[]): ImageReference[] {
  return allowlist.flatMap((entry) => (entry.kind === 'image' ? [entry.reference] : []));
}

/** Whether the repository could hold an allowed image, whatever the tag. */
export function coversRepository(allowlist: readonly AllowEntry[], image: ImageReference): boolean {
  return isAllowed(allowlist, image) || listedImages(allowlist).some(({ name }) => name === image.name);
}

/** The image's own tag, or for a bare digest the tag that the allowlist pairs with it. */
export function effectiveTag(allowlist: readonly AllowEntry[], image: ImageReference): string | undefined {
  if (image.tag !== undefined || image.digest === undefined) return image.tag;
  const paired = listedImages(allowlist).filter(({ digest, tag }) => digest === image.digest && tag);
  return (paired.find(({ name }) => name === image.name) ?? paired[0])?.tag;
}
