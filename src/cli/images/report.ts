// What a registry says of one image. A report is plain data: `images check --output json` prints it as it is.
import { AMD64_ONLY, PUBLISHED_IMAGES, type PublishedImage } from '../../catalog/published-images.js';
import { isNamedLikeCoredns } from '../../image/publication.js';
import { formatReference, type ImageReference } from '../../image/reference.js';
import { releaseBehindTag, releaseWithDigest } from '../../image/release.js';
import { parseVersionTag } from '../../image/tag.js';
import { type Registries, withRegistries } from '../../registry/client.js';
import { inspect, type Inspection } from '../../registry/inspect.js';
import { serves } from '../../registry/platform.js';
import type { Settings } from '../../settings/schema.js';
import { listOf } from '../../text/sentences.js';
import { copyCommand, otherSpellings, unlessRefused } from './advice.js';
import type { Context, RegistryOptions } from './context.js';

export type ImageProblem =
  | 'no-repository'
  | 'no-tag'
  | 'no-digest'
  | 'not-an-image'
  | 'other-release'
  | 'platform-not-built'
  | 'platform-not-copied';

interface Flaw {
  readonly problem: ImageProblem;
  readonly message: string;
}

export interface ImageReport {
  readonly image: string;
  /** The registry has its manifest. It may still not pull: see `problem`. */
  readonly found: boolean;
  readonly digest: string | null;
  readonly platforms: readonly string[];
  readonly missingPlatforms: readonly string[];
  /** Whether the digest is that of upstream's release. Null where the catalogue has none to compare it with. */
  readonly isUpstream: boolean | null;
  readonly problem: ImageProblem | null;
  readonly message: string;
  /** Other paths and spellings that the registry has. */
  readonly suggestions: readonly string[];
  readonly copyCommand: string | null;
}

const MAX_TAGS_SHOWN = 5;

export const byNumber = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** Why an image that the registry has would not give nodes what its name says. */
export function flawOf(image: ImageReference, found: Inspection, settings: Settings): Flaw | undefined {
  const { digest, platforms, incomplete, missingPlatforms } = found;
  const real = releaseBehindTag({ ...image, digest }, settings);
  if (real !== undefined)
    return {
      problem: 'other-release',
      message: `Its digest is that of CoreDNS ${real}, not of the release that its tag names.`,
    };
  const lacking = incomplete.filter((held) =>
    missingPlatforms.some((wanted) => held === 'unknown' || serves(held, wanted)),
  );
  if (lacking.length > 0) {
    const message = `It was not copied whole: the registry lacks a manifest or a layer for ${listOf(missingPlatforms, 'and')}.`;
    return { problem: 'platform-not-copied', message };
  }
  if (missingPlatforms.length > 0) {
    const held = platforms.length === 0 ? '' : `, only for ${listOf(platforms, 'and')}`;
    return {
      problem: 'platform-not-built',
      message: `It has no image for ${listOf(missingPlatforms, 'or')}${held}.`,
    };
  }
  return platforms.length === 0
    ? { problem: 'not-an-image', message: 'It is not a container image.' }
    : undefined;
}

function isUpstream(image: ImageReference, digest: string, settings: Settings): boolean | null {
  if (releaseWithDigest(digest, settings))
    return releaseBehindTag({ ...image, digest }, settings) === undefined;
  const tag = isNamedLikeCoredns(image) ? parseVersionTag(image.tag) : undefined;
  // Docker Hub has the whole of an amd64-only release, under a digest that the catalogue lacks.
  if (tag?.suffix !== '' || AMD64_ONLY.includes(tag.version)) return null;
  const isComparable = (known: PublishedImage) => known.version === tag.version && known.digest !== undefined;
  return [...PUBLISHED_IMAGES, ...settings.catalog.releases].some(isComparable) ? false : null;
}

function describeWhole({ digest, platforms }: Inspection, upstream: boolean | null): string {
  const origin = upstream
    ? " That is upstream's digest."
    : " That is not upstream's digest, so it was rebuilt, converted or copied in part.";
  return `It is there for ${listOf(platforms, 'and')}, as ${digest}.${upstream === null ? '' : origin}`;
}

async function whyAbsent(
  { name, tag = 'latest', digest }: ImageReference,
  registries: Registries,
): Promise<Flaw> {
  // A wrong path and a missing tag get the same answer for their manifest.
  const tags = await unlessRefused(
    registries(name)
      .tags()
      .then((listed) => listed ?? null),
  );
  if (tags === null)
    return { problem: 'no-repository', message: 'The registry has no repository at this path.' };
  if (digest !== undefined) return { problem: 'no-digest', message: 'The repository has no such digest.' };
  const sorted = [...(tags ?? []), tag].sort(byNumber);
  const first = Math.max(Math.min(sorted.indexOf(tag) - 2, sorted.length - 1 - MAX_TAGS_SHOWN), 0);
  const nearest = sorted.filter((each) => each !== tag).slice(first, first + MAX_TAGS_SHOWN);
  const others = nearest.length === 0 ? '' : ` The nearest: ${nearest.join(', ')}.`;
  return { problem: 'no-tag', message: `The repository has no tag ${tag}.${others}` };
}

async function reportOn(
  image: ImageReference,
  registries: Registries,
  context: Context,
): Promise<ImageReport> {
  const { settings, platforms } = context;
  const found = await inspect(registries(image.name), image.digest ?? image.tag ?? 'latest', { platforms });
  const name = formatReference(image.repository, image);
  const copy = copyCommand(image, context) ?? null;
  if (found === undefined) {
    const [flaw, suggestions] = await Promise.all([
      whyAbsent(image, registries),
      otherSpellings(image, registries),
    ]);
    const nothing = {
      found: false,
      digest: null,
      platforms: [],
      missingPlatforms: platforms,
      isUpstream: null,
    };
    return { image: name, ...nothing, ...flaw, suggestions, copyCommand: copy };
  }
  const flaw = flawOf(image, found, settings);
  const upstream = isUpstream(image, found.digest, settings);
  return {
    image: name,
    found: true,
    digest: found.digest,
    platforms: found.platforms,
    missingPlatforms: found.missingPlatforms,
    isUpstream: upstream,
    ...(flaw ?? { problem: null, message: describeWhole(found, upstream) }),
    suggestions: [],
    copyCommand: flaw ? copy : null,
  };
}

/** Throws `InputError` if a registry could not be asked. */
export function reportsOn(
  images: readonly ImageReference[],
  context: Context,
  options: RegistryOptions,
): Promise<ImageReport[]> {
  return withRegistries(options, (registries) =>
    Promise.all(images.map((image) => reportOn(image, registries, context))),
  );
}

/** The message, and what to do. All of it has passed the grammar of references, and so is printable. */
export function sentencesOf({ message, suggestions, copyCommand }: ImageReport): string[] {
  return [
    message,
    ...(suggestions.length === 0
      ? []
      : [`Did you mean ${listOf(suggestions, 'or')}? The registry has that.`]),
    ...(copyCommand === null ? [] : [`To copy it: ${copyCommand}`]),
  ];
}
