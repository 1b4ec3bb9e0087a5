// What to do about an image that is not there.
import { DISTRIBUTIONS } from '../../catalog/distributions.js';
import { NODE_CACHE_REPOSITORY } from '../../catalog/repositories.js';
import { isNamedLikeCoredns, isNodeCache } from '../../image/publication.js';
import { formatReference, type ImageReference, lastSegment, referenceOf } from '../../image/reference.js';
import { releaseWithDigest } from '../../image/release.js';
import { parseVersionTag } from '../../image/tag.js';
import type { Registries } from '../../registry/client.js';
import { RegistryError } from '../../registry/transport.js';
import { shellWord } from '../../text/shell.js';
import { publishedImage } from '../../versions/default-image.js';
import type { Context } from './context.js';

const MAX_GUESSED_PATHS = 8;

/** A guess that the registry refuses says nothing of the image that was asked for. */
export async function unlessRefused<Value>(guess: Promise<Value>): Promise<Value | undefined> {
  try {
    return await guess;
  } catch (error) {
    if (error instanceof RegistryError) return undefined;
    throw error;
  }
}

/** kubeadm drops the inner `coredns/` on a mirror, and a copy of upstream's path keeps it (kubernetes/kubeadm#2714). */
async function likelyPaths(image: ImageReference, registries: Registries): Promise<string[]> {
  const { name } = image;
  const repository = registries(name);
  const end = `/${lastSegment(image)}`;
  const listed = ((await unlessRefused(repository.neighbours())) ?? []).map(
    (path) => `${repository.host}/${path}`,
  );
  const usual = [name, name.endsWith(end + end) ? name.slice(0, -end.length) : name + end];
  const paths = [...usual, ...listed].filter(
    (path) => path.endsWith(end) && referenceOf(path)?.name === path,
  );
  return [...new Set(paths)].slice(0, MAX_GUESSED_PATHS);
}

export async function otherPaths(image: ImageReference, registries: Registries): Promise<string[]> {
  const guesses = (await likelyPaths(image, registries)).map(async (path) =>
    (await unlessRefused(registries(path).tags()))?.length ? path : [],
  );
  return (await Promise.all(guesses)).flat();
}

/** The same release elsewhere in the same registry. Docker Hub's tags have no `v`, and Kubernetes' have one. */
export async function otherSpellings(image: ImageReference, registries: Registries): Promise<string[]> {
  const { tag, digest } = image;
  const named = parseVersionTag(tag);
  const tags =
    named && digest === undefined ? ['v', ''].map((prefix) => prefix + named.version + named.suffix) : [tag];
  const guesses = (await likelyPaths(image, registries)).flatMap((path) =>
    tags.map(async (each) => {
      const content = await unlessRefused(registries(path).manifest(digest ?? each ?? 'latest'));
      return content ? formatReference(path, { tag: each, digest }) : [];
    }),
  );
  return (await Promise.all(guesses)).flat();
}

function sourceOf(image: ImageReference, { settings, world }: Context): string | undefined {
  if (isNodeCache(image))
    return parseVersionTag(image.tag)?.suffix === ''
      ? `${NODE_CACHE_REPOSITORY}:${image.tag?.replace(/^v/, '') ?? ''}`
      : undefined;
  const tag = releaseWithDigest(image.digest, settings)?.version ?? image.tag;
  const distribution = world?.resolution.distribution ?? DISTRIBUTIONS.kubeadm;
  return isNamedLikeCoredns(image) ? publishedImage({ ...image, tag }, distribution, settings) : undefined;
}

/** Undefined where the image is upstream's own. `docker pull` and `push` would copy one platform, and change the digest. */
export function copyCommand(image: ImageReference, context: Context): string | undefined {
  const { repository, tag, digest } = image;
  const source = referenceOf(sourceOf(image, context));
  if (source?.name === image.name) return undefined;
  const from = formatReference(
    source?.repository ?? 'SOURCE',
    digest === undefined ? (source ?? { tag }) : { digest },
  );
  const to = formatReference(repository, tag === undefined ? { digest } : { tag });
  return `skopeo copy --all ${shellWord(`docker://${from}`)} ${shellWord(`docker://${to}`)}`;
}
