// Follows an image as a node's runtime would: index, manifest, configuration and layers.
import * as z from 'zod/mini';
import { isDigest } from '../image/reference.js';
import type { Content, Repository } from './client.js';
import { parseJson } from './json.js';
import { normalisePlatform, serves } from './platform.js';

export interface Inspection {
  readonly digest: string;
  /** Those that are there, whole. */
  readonly platforms: readonly string[];
  /** Those that the image names, and lacks a manifest or a blob of. */
  readonly incomplete: readonly string[];
  /** Those that are wanted and would not pull. With none wanted, the incomplete ones. */
  readonly missingPlatforms: readonly string[];
}

const word = z.string().check(z.regex(/^[\w.-]{0,32}$/));
const platformSchema = z.object({
  os: z.nullish(word),
  architecture: z.nullish(word),
  variant: z.nullish(word),
});
const descriptor = z.object({
  digest: z.string().check(z.refine(isDigest)),
  mediaType: z.optional(z.string()),
  platform: z.nullish(platformSchema),
  /** A layer that is fetched from elsewhere. */
  urls: z.nullish(z.array(z.string())),
});
const manifestSchema = z.object({
  schemaVersion: z.number(),
  manifests: z.nullish(z.array(descriptor)),
  config: z.nullish(descriptor),
  layers: z.nullish(z.array(descriptor)),
});

interface Part {
  readonly platform: string;
  readonly isWhole: boolean;
}

interface Walk {
  readonly repository: Repository;
  readonly follows: (platform: string) => boolean;
}

const IMAGE_CONFIGURATION = /^application\/vnd\.(oci\.image\.config|docker\.container\.image)\.v1\+json$/;
const MAX_DEPTH = 3;
const UNKNOWN_PLATFORM = 'unknown';

/** Undefined for a signature or an attestation, which no node runs. */
function nameOf({ os, architecture, variant }: z.output<typeof platformSchema> = {}): string | undefined {
  if (!os || !architecture || os === 'unknown') return undefined;
  return normalisePlatform([os, architecture, variant].filter(Boolean).join('/'));
}

/** `named` is the index's word, which counts: the configurations in CoreDNS's older images all say amd64. */
async function partsOf(content: Content, named: string | undefined, walk: Walk, depth = 0): Promise<Part[]> {
  const { repository, follows } = walk;
  const manifest = parseJson(manifestSchema, content.body);
  if (manifest === undefined || depth > MAX_DEPTH) throw repository.nonsense('a manifest');
  const { manifests, config, layers } = manifest;
  if (manifests) {
    const parts = manifests.map(async ({ digest, platform: given }) => {
      const platform = given ? nameOf(given) : named;
      if (given && (platform === undefined || !follows(platform))) return [];
      const child = await repository.manifest(digest);
      return child
        ? partsOf(child, platform, walk, depth + 1)
        : { platform: platform ?? UNKNOWN_PLATFORM, isWhole: false };
    });
    return (await Promise.all(parts)).flat();
  }
  if (!config || !IMAGE_CONFIGURATION.test(config.mediaType ?? '')) return [];
  const platform = named ?? (await platformInConfiguration(repository, config.digest));
  if (platform === undefined) return [];
  const blobs = [config, ...(layers ?? [])].filter(({ urls }) => !urls?.length);
  const found = await Promise.all(blobs.map(({ digest }) => repository.hasBlob(digest)));
  return [{ platform, isWhole: found.every(Boolean) }];
}

async function platformInConfiguration(repository: Repository, digest: string): Promise<string | undefined> {
  const blob = await repository.blob(digest);
  return blob ? nameOf(parseJson(platformSchema, blob.body)) : UNKNOWN_PLATFORM;
}

export interface Wanted {
  readonly platforms: readonly string[];
  /** Leaves the other platforms of an index unread, and so out of the result. */
  readonly skipsOthers?: boolean;
}

/** `reference` is a tag or a digest. Undefined if the repository has no such manifest. */
export async function inspect(
  repository: Repository,
  reference: string,
  wanted: Wanted,
): Promise<Inspection | undefined> {
  const content = await repository.manifest(reference);
  if (content === undefined) return undefined;
  const { platforms: asked, skipsOthers } = wanted;
  const follows = (held: string) =>
    !skipsOthers || asked.length === 0 || asked.some((each) => serves(held, each));
  const parts = await partsOf(content, undefined, { repository, follows });
  const named = (isWhole: boolean) => [
    ...new Set(parts.filter((part) => part.isWhole === isWhole).map(({ platform }) => platform)),
  ];
  const [platforms, incomplete] = [named(true), named(false)];
  const lacks = (platform: string) =>
    incomplete.includes(platform) || !platforms.some((held) => serves(held, platform));
  return {
    digest: content.digest,
    platforms,
    incomplete,
    missingPlatforms: asked.length === 0 ? incomplete : asked.filter(lacks),
  };
}
