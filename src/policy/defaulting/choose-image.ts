import { effectiveTag } from '../../image/allowlist.js';
import { formatReference, type ImageReference } from '../../image/reference.js';
import { spellImage } from '../../image/spelling.js';
import { parseVersionTag } from '../../image/tag.js';
import { askForPin, defaultRepository } from '../resolver/default-image.js';
import type { World } from '../subjects/subject.js';
import { printable } from '../text.js';

export interface Choice {
  readonly image: string;
  readonly reason: string;
}

export interface Question {
  /** Undefined for a missing image. */
  readonly written: ImageReference | undefined;
  /** The stored image, if it has a tag or a digest. */
  readonly running: ImageReference | undefined;
  /** The rule that would deny the write with this image. */
  readonly objectionTo: (image: string) => string | undefined;
}

const KEPT = 'the running version, which is still accepted';

/** The image for an empty tag. Undefined when it would take a vendor's suffix, which is never invented. */
export function chooseImage({ written, running, objectionTo }: Question, world: World): Choice | undefined {
  const { settings, resolution } = world;
  const allowlist = settings.images.allow;
  const runningVersion = parseVersionTag(running && effectiveTag(allowlist, running))?.version;
  const isAccepted = runningVersion !== undefined && resolution.accepted.includes(runningVersion);
  const unchanged = running && formatReference((written ?? running).repository, running);
  const staysPut = unchanged !== undefined && (written === undefined || written.name === running?.name);
  if (staysPut && isAccepted) return { image: unchanged, reason: KEPT };

  const repository = written ?? defaultRepository(settings, resolution, running);
  const hints = { allowlist, running };
  const moved =
    runningVersion === undefined ? undefined : spellImage(repository, { version: runningVersion }, hints);
  const movedImage =
    moved?.kind === 'spelled' && objectionTo(moved.image) === undefined ? moved.image : undefined;
  if (isAccepted && movedImage !== undefined) return { image: movedImage, reason: KEPT };

  const fresh = spellImage(repository, resolution, hints);
  const kept = staysPut ? unchanged : movedImage;
  if (fresh.kind === 'needs-suffix') {
    const reason = `the running version, in place of ${resolution.version}. ${askForPin(fresh.example).slice(0, -1)}`;
    return kept === undefined ? undefined : { image: kept, reason };
  }
  const objection = kept === undefined ? undefined : objectionTo(fresh.image);
  if (kept === undefined || objection === undefined) return { image: fresh.image, reason: resolution.reason };
  return {
    image: kept,
    reason: `the running version, because ${objection} would deny the default, ${printable(fresh.image)}`,
  };
}
