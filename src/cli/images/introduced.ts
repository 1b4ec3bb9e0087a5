// `check --ask-registry`.
import type { Change } from '../../kube/change.js';
import type { Place } from '../../kube/place.js';
import { worldsOf } from '../../model/world.js';
import { comparisonsOf } from '../../policy/comparisons.js';
import type { Settings } from '../../settings/schema.js';
import { contextOf, type RegistryOptions } from './context.js';
import { type ImageReport, reportsOn, sentencesOf } from './report.js';

export interface AskedImage {
  readonly place: Place;
  readonly report: ImageReport;
  /** Why it would not pull, and what to do. Undefined if it would. */
  readonly fault: string | undefined;
}

/** Asks about each image that the change brings in. Its empty tags must be filled. Throws `InputError`. */
export async function askAboutChange(
  change: Change,
  settings: Settings,
  options: RegistryOptions,
): Promise<AskedImage[]> {
  const worlds = worldsOf(change, settings);
  const introduced = comparisonsOf(worlds)
    .filter(({ isTouched }) => isTouched)
    .flatMap(({ after, before }) =>
      after.images.flatMap(({ role, identity, reference, place }) => {
        const stays =
          role === 'running' ||
          role === 'unpinned' ||
          before?.images.some((old) => old.identity === identity);
        return reference === undefined || stays ? [] : { reference, place };
      }),
    );
  const reports = await reportsOn(
    introduced.map(({ reference }) => reference),
    contextOf(worlds.after, options),
    options,
  );
  return introduced.flatMap(({ place }, at) => {
    const report = reports[at];
    if (report === undefined) return [];
    return {
      place,
      report,
      fault: report.problem
        ? [`Image "${report.image}" would not pull.`, ...sentencesOf(report)].join(' ')
        : undefined,
    };
  });
}
