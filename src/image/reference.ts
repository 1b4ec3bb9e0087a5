import { remembering } from '../text/maps.js';

export interface ImageReference {
  /** The registry and path as they were written. */
  readonly repository: string;
  /** The same as a container runtime reads it: `coredns/coredns` is `docker.io/coredns/coredns`. */
  readonly name: string;
  readonly tag: string | undefined;
  readonly digest: string | undefined;
}

export type ParsedReference =
  { readonly ok: true; readonly reference: ImageReference } | { readonly ok: false; readonly fault: string };

// The grammar and limits are those of distribution/reference, which containerd and the kubelet use.
const MAX_PATH_LENGTH = 255;
const MAX_REFERENCE_LENGTH = 1024;
const HOST_LABEL = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const REGISTRY = new RegExp(`^(?:${HOST_LABEL}(?:\\.${HOST_LABEL})*|\\[[a-fA-F0-9:]+\\])(?::[0-9]+)?$`);
const PATH_SEGMENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const IMAGE_ID = /^[a-f0-9]{64}$/;

export const DOCKER_HUB = 'docker.io';

export const isDigest = (text: string): boolean => DIGEST.test(text);

export const isTag = (text: string): boolean => TAG.test(text);

/** `my_registry.local` is no host name, but the grammar takes it as the first part of a path. */
export const isRegistry = (text: string): boolean =>
  text.length <= MAX_REFERENCE_LENGTH && (REGISTRY.test(text) || PATH_SEGMENT.test(text));

/** Runtimes take a first segment for a registry only if it could not be a Docker Hub user. */
export function looksLikeRegistry(segment: string): boolean {
  return /[.:A-Z]/.test(segment) || segment === 'localhost';
}

/** A runtime keeps the capitals of a host, but pulls from the same place without them. */
export function normaliseRegistry(registry: string): string {
  const lower = registry.toLowerCase();
  if (lower === 'index.docker.io') return DOCKER_HUB;
  // In `Mirror/coredns` only the capital keeps the host from being a Docker Hub user.
  return looksLikeRegistry(lower) ? lower : registry;
}

function splitRegistry(repository: string): { registry: string; segments: string[] } {
  const [first = '', ...rest] = repository.split('/');
  const hasRegistry = rest.length > 0 && looksLikeRegistry(first);
  const registry = hasRegistry ? first : DOCKER_HUB;
  const segments = hasRegistry ? rest : [first, ...rest];
  const isOfficial = segments.length === 1 && normaliseRegistry(registry) === DOCKER_HUB;
  return { registry, segments: isOfficial ? ['library', ...segments] : segments };
}

function repositoryFault(repository: string, registry: string, segments: string[]): string | undefined {
  if (repository === '') return 'it has no repository';
  if (repository.includes('://')) return 'it must not start with a URL scheme';
  const path = REGISTRY.test(registry) ? segments : [registry, ...segments];
  if (path.join('/').length > MAX_PATH_LENGTH) return `its path is longer than ${MAX_PATH_LENGTH} characters`;
  if (!isRegistry(registry)) return 'its registry is not a host with an optional port';
  if (segments.every((segment) => PATH_SEGMENT.test(segment))) return undefined;
  return 'each part of its path must be lower-case letters and digits, joined by ".", "_" or "-"';
}

function versionFault(tag: string | undefined, digest: string | undefined): string | undefined {
  if (tag === '' && digest !== undefined) return 'it has a ":" with no tag before the digest';
  if (tag && !isTag(tag)) {
    return 'its tag must be up to 128 letters, digits, "_", "." or "-", and not start with "." or "-"';
  }
  if (digest === undefined || DIGEST.test(digest)) return undefined;
  return 'its digest must be "sha256:" and 64 lower-case hex digits';
}

/** Also accepts `repo:`, as the API server does: a template with an empty tag renders that. */
export function parseReference(text: string): ParsedReference {
  if (text.length > MAX_REFERENCE_LENGTH) {
    return { ok: false, fault: `it is longer than ${MAX_REFERENCE_LENGTH} characters` };
  }
  if (/\s/.test(text)) return { ok: false, fault: 'it contains white space' };
  if (IMAGE_ID.test(text)) return { ok: false, fault: 'it is an image ID, which cannot be pulled' };

  const at = text.indexOf('@');
  const digest = at < 0 ? undefined : text.slice(at + 1);
  const named = at < 0 ? text : text.slice(0, at);
  const colon = named.lastIndexOf(':');
  const tagged = colon > named.lastIndexOf('/');
  const tag = tagged ? named.slice(colon + 1) : undefined;
  const repository = tagged ? named.slice(0, colon) : named;

  const { registry, segments } = splitRegistry(repository);
  const fault = repositoryFault(repository, registry, segments) ?? versionFault(tag, digest);
  if (fault !== undefined) return { ok: false, fault };

  const name = [normaliseRegistry(registry), ...segments].join('/');
  return { ok: true, reference: { repository, name, tag: tag === '' ? undefined : tag, digest } };
}

const parseRemembered = remembering(parseReference);

export function referenceOf(text: string | undefined): ImageReference | undefined {
  if (text === undefined || text.length > MAX_REFERENCE_LENGTH) return undefined;
  const parsed = parseRemembered(text);
  return parsed.ok ? parsed.reference : undefined;
}

export function formatReference(repository: string, { tag, digest }: Partial<ImageReference>): string {
  return repository + (tag === undefined ? '' : `:${tag}`) + (digest === undefined ? '' : `@${digest}`);
}

/** One text for all spellings of a reference. */
export const canonicalReference = (reference: ImageReference): string =>
  formatReference(reference.name, reference);

export const isUntagged = ({ tag, digest }: ImageReference): boolean =>
  tag === undefined && digest === undefined;

export const lastSegment = ({ name }: ImageReference): string => name.slice(name.lastIndexOf('/') + 1);
