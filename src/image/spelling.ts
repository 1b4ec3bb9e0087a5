import gte from 'semver/functions/gte.js';
import { NESTED_PATH_SINCE } from '../catalog/kubeadm.js';
import { PUBLIC_REPOSITORIES, VENDOR_REPOSITORIES } from '../catalog/repositories.js';
import { type AllowEntry, listedImages } from './allowlist.js';
import { formatReference, type ImageReference } from './reference.js';
import { parseVersionTag, type VersionTag } from './tag.js';

export interface WantedVersion {
  readonly version: string;
  /** The tag, where a person wrote one. */
  readonly tag?: string | undefined;
}

export interface SpellingHints {
  readonly allowlist: readonly AllowEntry[];
  readonly running?: ImageReference | undefined;
}

export type Spelling =
  | { readonly kind: 'spelled'; readonly image: string; readonly tag: string }
  | { readonly kind: 'needs-suffix'; readonly example: string };

export const kubeadmTag = (version: string): string => (gte(version, NESTED_PATH_SINCE) ? 'v' : '') + version;

const format = ({ prefix, version, suffix }: VersionTag): string => prefix + version + suffix;

function spelled({ repository }: ImageReference, tag: string): Spelling {
  return { kind: 'spelled', image: formatReference(repository, { tag }), tag };
}

/** The tags that the repository is known to hold: the allowlist's first, then the running one. */
function knownTags(repository: ImageReference, { allowlist, running }: SpellingHints): VersionTag[] {
  return [...listedImages(allowlist), ...(running ? [running] : [])]
    .filter(({ name }) => name === repository.name)
    .flatMap(({ tag }) => parseVersionTag(tag) ?? []);
}

function vendorSpelling({ name }: ImageReference, version: string): VersionTag | undefined {
  const vendor = VENDOR_REPOSITORIES.find(({ pathEnd }) => name.endsWith(pathEnd));
  if (vendor === undefined) return undefined;
  const suffixed = vendor.suffixSince === undefined || gte(version, vendor.suffixSince);
  return { prefix: vendor.prefix, version, suffix: suffixed ? (vendor.suffixExample ?? '') : '' };
}

/** Writes a version as the repository spells its tags. A vendor's suffix is never invented. */
export function spellImage(
  repository: ImageReference,
  wanted: WantedVersion,
  hints: SpellingHints,
): Spelling {
  const { version } = wanted;
  const written = parseVersionTag(wanted.tag);
  if (written?.suffix) return spelled(repository, format(written));

  const published = PUBLIC_REPOSITORIES.get(repository.name);
  if (published) return spelled(repository, published.prefix + version);

  const known = knownTags(repository, hints);
  const same = known.find((tag) => tag.version === version);
  if (same) return spelled(repository, format(same));

  const model = known[0] ?? vendorSpelling(repository, version);
  if (model === undefined) return spelled(repository, wanted.tag ?? kubeadmTag(version));
  if (model.suffix) return { kind: 'needs-suffix', example: format({ ...model, version }) };
  return spelled(repository, model.prefix + version);
}
