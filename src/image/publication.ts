import gt from 'semver/functions/gt.js';
import gte from 'semver/functions/gte.js';
import { COREDNS_RELEASES } from '../catalog/coredns-releases.js';
import { KUBERNETES_REGISTRY, NESTED_PATH_SINCE } from '../catalog/kubeadm.js';
import { NODE_CACHE_IMAGE } from '../catalog/node-local.js';
import { PUBLISHED_IMAGES, type PublishedImage } from '../catalog/published-images.js';
import {
  DOCKER_HUB_REPOSITORY,
  FLAT_REPOSITORIES,
  LOOK_ALIKE_IMAGE,
  PROMOTED_REPOSITORIES,
  PUBLIC_REPOSITORIES,
  UNPUBLISHED_REPOSITORY,
} from '../catalog/repositories.js';
import { type ImageReference, lastSegment, referenceOf } from './reference.js';
import { type ImagePolicy, releaseWithDigest } from './release.js';
import { kubeadmTag } from './spelling.js';
import { parseVersionTag } from './tag.js';

export const isLookAlike = (image: ImageReference): boolean => LOOK_ALIKE_IMAGE.test(lastSegment(image));

export const isNodeCache = (image: ImageReference): boolean => NODE_CACHE_IMAGE.test(lastSegment(image));

/** The guard's own image is not, although it may run in the same namespace. */
export const isNamedLikeCoredns = (image: ImageReference): boolean =>
  /coredns(?!-guard)/.test(lastSegment(image)) && !isLookAlike(image);

export interface Unpublished {
  readonly reason: string;
  readonly instead: string;
}

/** Why a public registry certainly does not serve this reference. Nothing is known of other registries. */
export function findUnpublished(image: ImageReference): Unpublished | undefined {
  const tag = parseVersionTag(image.tag);
  if (image.name === UNPUBLISHED_REPOSITORY) {
    return {
      reason: `it means ${UNPUBLISHED_REPOSITORY}, which does not exist`,
      instead: tag ? `coredns/coredns:${tag.version}` : 'coredns/coredns',
    };
  }
  const spelling = PUBLIC_REPOSITORIES.get(image.name);
  if (spelling === undefined || tag === undefined) return undefined;
  if (FLAT_REPOSITORIES.includes(image.name) && gte(tag.version, NESTED_PATH_SINCE)) {
    return {
      reason: `from ${NESTED_PATH_SINCE} the image is under coredns/coredns`,
      instead: `${KUBERNETES_REGISTRY}/coredns/coredns:v${tag.version}`,
    };
  }
  // With a digest the runtime never looks the tag up.
  if (tag.prefix === spelling.prefix || image.digest !== undefined) return undefined;
  return {
    reason: `this repository's tags ${spelling.prefix ? 'start with' : 'have no'} "v"`,
    instead: `${image.repository}:${spelling.prefix}${tag.version}`,
  };
}

/** A tag that lies between two that were published, and is not one itself. */
export interface SkippedTag {
  /** It is a CoreDNS release, so its absence is certain. Any other tag is only not known. */
  readonly isRelease: boolean;
  readonly nearest: readonly string[];
  /** As that repository spells them. */
  readonly nearestTags: readonly string[];
}

function neighboursAmong(known: readonly string[], skipped: string, { catalog }: ImagePolicy) {
  if (known.includes(skipped) || catalog.releases.some(({ version }) => version === skipped))
    return undefined;
  const after = known.findIndex((version) => gt(version, skipped));
  const [older, newer] = [known[after - 1], known[after]];
  return older && newer ? [newer, older] : undefined;
}

const PUBLISHED_VERSIONS = PUBLISHED_IMAGES.map(({ version }) => version);

/** The published versions on both sides of one that Kubernetes' registry passed over, the newer one first. */
export const neighboursOfSkipped = (skipped: string, policy: ImagePolicy): string[] | undefined =>
  neighboursAmong(PUBLISHED_VERSIONS, skipped, policy);

/**
 * Only Kubernetes' registry lists what it holds. Docker Hub is taken to hold every release.
 * With a digest, the runtime never looks the tag up.
 */
export function findSkippedTag(image: ImageReference, policy: ImagePolicy): SkippedTag | undefined {
  const tag = parseVersionTag(image.tag);
  const isOnHub = image.name === DOCKER_HUB_REPOSITORY;
  if (
    tag === undefined ||
    image.digest !== undefined ||
    !(isOnHub || PROMOTED_REPOSITORIES.includes(image.name))
  )
    return undefined;
  const nearest = neighboursAmong(isOnHub ? COREDNS_RELEASES : PUBLISHED_VERSIONS, tag.version, policy);
  return (
    nearest && {
      isRelease: tag.suffix === '' && COREDNS_RELEASES.includes(tag.version),
      nearest,
      nearestTags: isOnHub ? nearest : nearest.map(kubeadmTag),
    }
  );
}

export function wasNeverPublished(image: string, policy: ImagePolicy): boolean {
  const reference = referenceOf(image);
  return reference !== undefined && findSkippedTag(reference, policy)?.isRelease === true;
}

/** Undefined where they are not known: a mirror's tag may be a copy of any build. */
export function architecturesOf(image: ImageReference, policy: ImagePolicy): readonly string[] | undefined {
  if (image.digest !== undefined) return releaseWithDigest(image.digest, policy)?.architectures;
  if (!PROMOTED_REPOSITORIES.includes(image.name)) return undefined;
  const isIt = ({ version }: PublishedImage) => `v${version}` === image.tag;
  return (PUBLISHED_IMAGES.find(isIt) ?? policy.catalog.releases.find(isIt))?.architectures;
}
