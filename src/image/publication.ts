import gte from 'semver/functions/gte.js';
import { KUBERNETES_REGISTRY, NESTED_PATH_SINCE } from '../catalog/kubeadm.js';
import { NODE_CACHE_IMAGE } from '../catalog/node-local.js';
import {
  FLAT_REPOSITORIES,
  LOOK_ALIKE_IMAGE,
  PUBLIC_REPOSITORIES,
  UNPUBLISHED_REPOSITORY,
} from '../catalog/repositories.js';
import { type ImageReference, lastSegment } from './reference.js';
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
