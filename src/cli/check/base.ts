// Reads the same paths at the revision of `--base`, in the same way.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ChartOptions } from '../../manifests/helm/render.js';
import type { OnFault } from '../../manifests/read.js';
import type { InputUnit } from '../../manifests/kustomize/units.js';
import { readRepository } from '../../manifests/repository.js';
import { type GitRevision, withRevision } from '../../manifests/revision.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import type { Candidate } from './candidate.js';
import { type AppliedSet, setsOf } from './sets.js';

export interface BaseInput extends Omit<GitRevision, 'copyOf'> {
  readonly units: readonly InputUnit[];
  /** The paths that the change has not deleted. */
  readonly remaining: readonly string[];
  /** What could not be read. It must not stop the change that repairs it. */
  readonly faults: readonly InputError[];
}

export function readBase(
  ref: string,
  paths: readonly string[],
  settings: Settings,
  charts: ChartOptions,
): Promise<BaseInput> {
  return withRevision(ref, paths, async ({ copyOf, originalOf, retold }) => {
    const faults: InputError[] = [];
    const keep: OnFault = (fault) => faults.push(fault);
    const units = await readRepository(
      paths.flatMap((path) => copyOf(path) ?? []),
      settings,
      { ...charts, onFault: keep },
    );
    const remaining = paths.filter((path) => existsSync(path) || copyOf(path) === undefined);
    return { units, remaining, faults, originalOf, retold };
  });
}

function renamed(candidate: Candidate, { originalOf }: BaseInput): Candidate {
  return {
    ...candidate,
    file: originalOf(candidate.file),
    locate(place) {
      const location = candidate.locate(place);
      return { ...location, file: originalOf(location.file) };
    },
  };
}

/** Its objects, under the names that their files have in the work tree. */
export function setsAtBase(
  base: BaseInput,
  current: readonly InputUnit[],
  candidatesIn: (unit: InputUnit) => readonly Candidate[],
): { sets: AppliedSet[]; notices: string[] } {
  const faults = [...base.faults];
  const built = new Set(current.flatMap(({ build }) => (build ? resolve(build.file) : [])));
  const sets = base.units.flatMap((unit) => {
    const build = unit.build && { ...unit.build, file: base.originalOf(unit.build.file) };
    // A kustomization that could not be built this time has not deleted anything.
    if (build && existsSync(build.file) && !built.has(resolve(build.file))) return [];
    try {
      return setsOf(
        candidatesIn(unit).map((each) => renamed(each, base)),
        build,
      );
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.push(error);
      return [];
    }
  });
  const notices = faults.map(
    ({ message }) =>
      `Part of the base revision cannot be read, so its objects count as new: ${base.retold(message)}`,
  );
  return { sets, notices };
}
