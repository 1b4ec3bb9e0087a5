// Which CoreDNS release an image is, by the catalogue and by what the policy adds to it.
import { COREDNS_RELEASES } from '../catalog/coredns-releases.js';
import { PUBLISHED_IMAGES, type PublishedImage } from '../catalog/published-images.js';
import { type AllowEntry, effectiveTag } from './allowlist.js';
import type { ImageReference } from './reference.js';
import { parseVersionTag } from './tag.js';

/** The part of the policy that speaks of images. */
export interface ImagePolicy {
  readonly images: { readonly allow: readonly AllowEntry[] };
  readonly catalog: { readonly releases: readonly PublishedImage[] };
}

/** A copy of all platforms keeps its digest, so this holds on any repository. */
export function releaseWithDigest(
  digest: string | undefined,
  { catalog }: ImagePolicy,
): PublishedImage | undefined {
  if (digest === undefined) return undefined;
  const hasIt = (release: PublishedImage) => release.digest === digest;
  return PUBLISHED_IMAGES.find(hasIt) ?? catalog.releases.find(hasIt);
}

/** The digest comes first, since a runtime that has one never looks at the tag. */
export const versionOf = (image: ImageReference, policy: ImagePolicy): string | undefined =>
  releaseWithDigest(image.digest, policy)?.version ??
  parseVersionTag(effectiveTag(policy.images.allow, image))?.version;

/** The release that the digest belongs to, where the tag names another. */
export function releaseBehindTag({ tag, digest }: ImageReference, policy: ImagePolicy): string | undefined {
  const [named, real] = [parseVersionTag(tag)?.version, releaseWithDigest(digest, policy)?.version];
  return named === undefined || named === real ? undefined : real;
}

/** Only the policy knows of it, so its Corefile grammar is a guess. */
export const isAddedRelease = (version: string | undefined, { catalog }: ImagePolicy): boolean =>
  catalog.releases.some((release) => release.version === version && !COREDNS_RELEASES.includes(version));
