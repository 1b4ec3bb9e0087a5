// Finds for each set of objects what the base revision had in its place, and so what the change deletes.
import { resolve } from 'node:path';
import { objectKey } from '../../kube/types.js';
import { entryOf } from '../../text/maps.js';
import { type Candidate, installerOf } from './candidate.js';
import type { AppliedSet } from './sets.js';

type Naming = (candidate: Candidate) => string;

const keyOf: Naming = ({ write }) => objectKey(write.object);

/** Tells a bare Corefile and an image's override from the objects that they stand for. */
const roleOf: Naming = (each) =>
  `${each.write.origin}\0${installerOf(each)?.isImageOnly ?? false}\0${keyOf(each)}`;

/** The file of a built object is its kustomization. */
const copyOf: Naming = (each) => `${resolve(each.file)}\0${roleOf(each)}`;

const copiesIn = (sets: readonly AppliedSet[]) => new Set(sets.flatMap(({ members }) => members.map(copyOf)));

/** Finds the set that shares the most names with another. A base is paired with a base, if there is one. */
function closestAmong(sets: readonly AppliedSet[], naming: Naming) {
  const holders = new Map<string, AppliedSet[]>();
  for (const set of sets)
    for (const name of set.members.map(naming)) entryOf(holders, name, () => []).push(set);
  return (set: AppliedSet, isFree: (other: AppliedSet) => boolean = () => true): AppliedSet | undefined => {
    const shared = new Map<AppliedSet, number>();
    for (const other of set.members.flatMap((each) => holders.get(naming(each)) ?? []).filter(isFree))
      shared.set(other, (shared.get(other) ?? 0) + 1);
    const isAlike = ({ build }: AppliedSet) =>
      Number((build?.isBase ?? false) === (set.build?.isBase ?? false));
    return [...shared].sort(([a, inA], [b, inB]) => isAlike(b) - isAlike(a) || inB - inA)[0]?.[0];
  };
}

/** By file first. What is then left on both sides was moved or renamed. */
function predecessors(current: readonly AppliedSet[], old: readonly AppliedSet[]) {
  const byCopy = closestAmong(old, copyOf);
  const byRole = closestAmong(old, roleOf);
  const pairs = new Map(current.map((set) => [set, byCopy(set)]));
  const taken = new Set(pairs.values());
  for (const set of current.filter((each) => pairs.get(each) === undefined)) {
    const moved = byRole(set, (other) => !taken.has(other));
    pairs.set(set, moved);
    taken.add(moved);
  }
  return pairs;
}

/** Where a bare Corefile or a HelmChartConfig is gone, the objects that it stood for remain. */
const isObject = (each: Candidate): boolean =>
  each.write.origin !== 'corefile' && installerOf(each)?.onlyConfigures !== true;

export interface PairedSets {
  readonly sets: readonly AppliedSet[];
  /** The HelmChartConfigs and their like that are gone. */
  readonly uninstalled: readonly Candidate[];
}

export function withBefore(current: readonly AppliedSet[], old: readonly AppliedSet[]): PairedSets {
  const [oldCopies, newCopies] = [copiesIn(old), copiesIn(current)];
  const isGone = (each: Candidate) => !newCopies.has(copyOf(each));
  const isAdded = (each: Candidate) => !oldCopies.has(copyOf(each));
  const pairs = predecessors(current, old);

  // An object that joins a set which was there before has moved, if it left another one.
  const joined = new Set(
    [...pairs].flatMap(([{ members }, earlier]) => {
      const had = new Set(earlier?.members.map(roleOf));
      return earlier
        ? members
            .filter(isAdded)
            .map(roleOf)
            .filter((role) => !had.has(role))
        : [];
    }),
  );
  const left = old.flatMap(({ members }) =>
    members.filter((each) => isGone(each) && joined.has(roleOf(each))),
  );

  const deletions = new Map<Candidate, Candidate>();
  const paired = (set: AppliedSet, earlier: readonly Candidate[]): AppliedSet => {
    const gone = earlier.filter(isGone);
    const lost = new Set(gone.map(roleOf));
    // A folder that lost its own copy of an object must not borrow its neighbour's.
    const members = set.members.filter((each) => isAdded(each) || !lost.has(roleOf(each)));
    const kept = new Set(members.map(roleOf));
    const own = new Set(members.map(copyOf));
    const deleted = gone
      .filter((each) => isObject(each) && !kept.has(roleOf(each)) && !left.includes(each))
      .map((each) => entryOf(deletions, each, () => ({ ...each, isDeleted: true })));
    const before = [
      ...left.filter((each) => kept.has(roleOf(each))),
      ...earlier.filter((each) => isGone(each) || own.has(copyOf(each))),
    ];
    return { ...set, members: [...members, ...deleted], before };
  };

  const taken = new Set(pairs.values());
  const removed = old.filter((set) => !taken.has(set) && set.build?.isBase !== true);
  return {
    sets: [
      ...current.map((set) => paired(set, pairs.get(set)?.members ?? [])),
      ...removed.map(({ members, build }) =>
        paired({ members: members.filter((each) => !isGone(each)), build }, members),
      ),
    ].filter(({ members }) => members.length > 0),
    uninstalled: removed.flatMap(({ members }) =>
      members.filter((each) => isGone(each) && installerOf(each)?.onlyConfigures),
    ),
  };
}
