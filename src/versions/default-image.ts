import gte from 'semver/functions/gte.js';
import rcompare from 'semver/functions/rcompare.js';
import type { Distribution } from '../catalog/distributions.js';
import { kubeadmRegistry, KUBERNETES_REGISTRY, NESTED_PATH_SINCE } from '../catalog/kubeadm.js';
import { AMD64_ONLY } from '../catalog/published-images.js';
import { DOCKER_HUB_REPOSITORY, FLAT_REPOSITORIES, PUBLIC_REPOSITORIES } from '../catalog/repositories.js';
import { coversRepository, isAllowed, listedImages } from '../image/allowlist.js';
import { findSkippedTag, isNamedLikeCoredns } from '../image/publication.js';
import { formatReference, type ImageReference, referenceOf } from '../image/reference.js';
import { kubeadmTag, spellImage, type Spelling } from '../image/spelling.js';
import { parseVersionTag } from '../image/tag.js';
import type { Settings } from '../settings/schema.js';
import { kubeadmRepository } from './kubeadm-config.js';
import { isBuildOf } from './platform.js';
import type { Resolution } from './resolve.js';

/** Kubernetes' own registries moved the image, so there the path follows the version. */
function publishedPath(repository: ImageReference, version: string): ImageReference {
  const moved = FLAT_REPOSITORIES.includes(repository.name) && gte(version, NESTED_PATH_SINCE);
  return (moved ? referenceOf(`${repository.repository}/coredns`) : undefined) ?? repository;
}

function knownRepository(repository: string): ImageReference {
  const reference = referenceOf(repository);
  if (reference === undefined) throw new Error(`the catalogue holds an invalid repository: ${repository}`);
  return reference;
}

/**
 * The repository for an image that names none: the policy's, else the first that the allowlist covers of
 * the running one, kubeadm-config's, the distribution's, kubeadm's and the allowlist's own.
 */
export function defaultRepository(
  settings: Settings,
  resolution: Resolution,
  running?: ImageReference,
): ImageReference {
  const { allow, defaultRepository: configured } = settings.images;
  if (configured !== undefined) return knownRepository(configured);

  const { kubernetes, kubeadm, distribution, version } = resolution;
  const stock = knownRepository(distribution.repository ?? `${kubeadmRegistry(kubernetes)}/coredns`);
  const mirror = kubeadm && referenceOf(kubeadmRepository(kubernetes, kubeadm));
  const candidates = [running, mirror && !PUBLIC_REPOSITORIES.has(mirror.name) ? mirror : undefined, stock]
    .filter((candidate) => candidate !== undefined)
    .map((candidate) => publishedPath(candidate, version));
  return (
    candidates.find((candidate) => coversRepository(allow, candidate)) ??
    listedImages(allow).find(isNamedLikeCoredns) ??
    candidates[0] ??
    stock
  );
}

/** The resolved version in the running image's repository, or else in the default one. */
export function defaultImage(settings: Settings, resolution: Resolution, running?: ImageReference): Spelling {
  const hints = { allowlist: settings.images.allow, running };
  return spellImage(defaultRepository(settings, resolution, running), resolution, hints);
}

/**
 * Where the repository is known to lack the default, the accepted images that it has, newest first: by what
 * upstream published, or by the tags on the allowlist. A pin is a wish for one release, so nothing stands in for it.
 */
export function standInsFor(image: string, settings: Settings, { tag: pin, accepted }: Resolution): string[] {
  const wanted = referenceOf(image);
  if (wanted === undefined || pin !== undefined) return [];
  const { allow } = settings.images;
  const tags = isAllowed(allow, wanted)
    ? (findSkippedTag(wanted, settings)?.nearestTags ?? [])
    : listedImages(allow).flatMap(({ name, tag }) => (name === wanted.name && tag) || []);
  return tags
    .flatMap((tag) => {
      const named = parseVersionTag(tag);
      return named?.suffix === '' && accepted.includes(named.version) ? { tag, version: named.version } : [];
    })
    .sort((a, b) => rcompare(a.version, b.version))
    .map(({ tag }) => formatReference(wanted.repository, { tag }));
}

/** Where an image for a mirror can be copied from. Undefined for a private build, or a region's own. */
export function publishedImage(
  image: ImageReference,
  distribution: Distribution,
  settings: Settings,
): string | undefined {
  const tag = parseVersionTag(image.tag);
  if (tag === undefined) return undefined;
  if (PUBLIC_REPOSITORIES.has(image.name)) return formatReference(image.repository, image);
  const { repository, isRegional } = distribution;
  if (repository !== undefined && isBuildOf(distribution, image))
    return isRegional ? undefined : formatReference(repository, { tag: image.tag });
  if (tag.suffix) return undefined;
  const stock = publishedPath(knownRepository(`${KUBERNETES_REGISTRY}/coredns`), tag.version);
  const promoted = { ...stock, tag: kubeadmTag(tag.version) };
  return findSkippedTag(promoted, settings) || AMD64_ONLY.includes(tag.version)
    ? formatReference(DOCKER_HUB_REPOSITORY, { tag: tag.version })
    : formatReference(stock.repository, promoted);
}

export const askForPin = (example: string): string =>
  `This repository's tags end in a vendor's build number, which cannot be guessed: set version.pin to a tag like ${example}.`;
