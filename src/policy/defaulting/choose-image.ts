import { wasNeverPublished } from '../../image/publication.js';
import { formatReference, type ImageReference } from '../../image/reference.js';
import { versionOf } from '../../image/release.js';
import { spellImage, type Spelling, type WantedVersion } from '../../image/spelling.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import { defaultRepository, standInsFor } from '../../versions/default-image.js';

export interface Choice {
  readonly image: string;
  readonly reason: string;
  /** The running version is accepted, so no other object has a say. */
  readonly isSettled?: boolean;
}

export interface EmptyTag {
  /** Undefined for a missing image. */
  readonly written: ImageReference | undefined;
  /** The stored image, if it has a tag or a digest. */
  readonly running: ImageReference | undefined;
  /** The rule that would deny the write with this image. */
  readonly objectionTo: (image: string) => string | undefined;
}

const MAX_STAND_INS = 3;
const STILL_ACCEPTED = 'the running version, which is still accepted';

/** The stored image, when the write names no other repository. */
function unchangedImage({ written, running }: EmptyTag): string | undefined {
  if (running === undefined || (written !== undefined && written.name !== running.name)) return undefined;
  return formatReference((written ?? running).repository, running);
}

function keptInPlaceOf(fresh: Spelling, kept: string, { objectionTo }: EmptyTag): Choice | undefined {
  if (fresh.kind === 'needs-suffix') {
    return {
      image: kept,
      reason: `the running version, because the default's tag cannot be guessed. Set version.pin to one like ${fresh.example}`,
    };
  }
  const rule = objectionTo(fresh.image);
  if (rule === undefined) return undefined;
  return {
    image: kept,
    reason: `the running version, because ${rule} would deny the default, ${printable(fresh.image)}`,
  };
}

/** For a workload that runs nothing that could be kept. */
function freshChoice(image: string, { objectionTo }: EmptyTag, world: World): Choice | undefined {
  const { settings, resolution } = world;
  // Each try is a whole evaluation.
  const standIn = standInsFor(image, settings, resolution)
    .slice(0, MAX_STAND_INS)
    .find((each) => objectionTo(each) === undefined);
  if (standIn !== undefined)
    return {
      image: standIn,
      reason: `an accepted version, because the repository is not known to hold the default, ${resolution.version}`,
    };
  return wasNeverPublished(image, settings) ? undefined : { image, reason: resolution.reason };
}

/** The image for an empty tag. Undefined when it would take a vendor's suffix, or a tag that does not exist. */
export function chooseImage(question: EmptyTag, world: World): Choice | undefined {
  const { settings, resolution } = world;
  const { written, running, objectionTo } = question;
  const allowlist = settings.images.allow;
  const repository = written ?? defaultRepository(settings, resolution, running);
  const spell = (wanted: WantedVersion) => spellImage(repository, wanted, { allowlist, running });
  const version = running && versionOf(running, settings);

  function inNewRepository(): string | undefined {
    const moved = version === undefined ? undefined : spell({ version });
    return moved?.kind === 'spelled' &&
      !wasNeverPublished(moved.image, settings) &&
      objectionTo(moved.image) === undefined
      ? moved.image
      : undefined;
  }
  const kept = unchangedImage(question) ?? inNewRepository();
  if (kept !== undefined && version !== undefined && resolution.accepted.includes(version)) {
    return { image: kept, reason: STILL_ACCEPTED, isSettled: true };
  }
  const fresh = spell(resolution);
  const fallback = kept === undefined ? undefined : keptInPlaceOf(fresh, kept, question);
  return fallback ?? (fresh.kind === 'spelled' ? freshChoice(fresh.image, question, world) : undefined);
}
