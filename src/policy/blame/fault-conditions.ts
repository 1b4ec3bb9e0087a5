// The questions that excuses ask about one fault.
import { isDeepStrictEqual } from 'node:util';
import gt from 'semver/functions/gt.js';
import { isControlPlane, isWorkload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import { isUnreadable } from '../../model/corefile.js';
import { isServer } from '../../model/server.js';
import type { Subjects } from '../comparison.js';
import { decidesNothing } from '../control-planes/compare.js';
import { exceptionFor, isExpired } from '../exceptions.js';
import { isSerious } from '../rule.js';
import type { RuleId } from '../rules/index.js';
import { isRollback } from '../subjects/rollback.js';
import type { FaultCase } from './cases.js';
import { hadFault, recreationsIn } from './history.js';

type Condition = (subject: FaultCase) => boolean;

export const isAbout =
  (rule: RuleId): Condition =>
  ({ fault }) =>
    fault.rule === rule;

export const ruleOnlyWarns: Condition = ({ fault, worlds }) =>
  worlds.after.settings.rules[fault.rule] !== 'deny';

export const isUncertain: Condition = ({ fault }) => fault.isUncertain === true;
export const isMinor: Condition = ({ fault }) => fault.isMinor === true;
export const neverWorked: Condition = ({ fault }) => fault.neverWorked === true;
export const wasMasked: Condition = ({ fault }) => fault.wasMasked === true;

export const replacesNothingThatWorked: Condition = ({ change }) =>
  !recreationsIn(change).some(({ deletion }) => deletion.worked);

export const hadNoServer: Condition = ({ comparison }) => !isServer(comparison.before?.pod);

export const isInBareCorefile: Condition = ({ change, place }) =>
  change.writes.some(
    ({ object, origin }) => origin === 'corefile' && objectKey(object) === objectKey(place.object),
  );

export const leavesCorefileAlone: Condition = ({ comparison, worlds }) => {
  const { namespace = '', name = '' } = comparison.after.pod?.corefile?.source.configMap ?? {};
  const [old, now] = [worlds.before, worlds.after].map(
    ({ objects }) => objects.get('ConfigMap', namespace, name)?.files,
  );
  return isDeepStrictEqual(old, now);
};

/**
 * A doubt before the write does not excuse a certain fault after it. In a file with a grammar fault all others
 * are doubts, though, and mending the grammar must not be denied for making them certain.
 */
export const wasFoundBefore: Condition = ({ fault, earlier, comparison }) =>
  earlier().some(
    (old) =>
      old.identity === fault.identity &&
      (isSerious(old) || !isSerious(fault) || isUnreadable(comparison.before?.pod?.corefile)),
  );

export const wasThereAtDeletion: Condition = ({ change, fault, comparison }) =>
  recreationsIn(change).some((recreation) => hadFault(recreation, fault, comparison.after));

export const passesOnControlPlane: Condition = ({ comparison, place, worlds }) => {
  const plane = worlds.after.objects.find(place.object);
  return plane !== undefined && isControlPlane(plane) && decidesNothing(plane, comparison, worlds.before);
};

export const rollsBack: Condition = ({ place, worlds: { before, after } }) => {
  const [old, written] = [before, after].map(({ objects }) => objects.find(place.object));
  return isWorkload(written) && isWorkload(old) && isRollback(written, old, before);
};

/** A platform's own controller may be behind the table of what it ships. */
export const platformMayLag: Condition = ({ comparison }) => {
  const { distribution, match } = comparison.after.world.resolution;
  return distribution.match === 'newer' && match === 'newer';
};

const versionIn = (subjects: Subjects | undefined) =>
  subjects?.images.find(({ role }) => role === 'coredns')?.version;

export const movesForward: Condition = ({ comparison: { before, after } }) => {
  const [old, now] = [versionIn(before), versionIn(after)];
  return old !== undefined && now !== undefined && gt(now, old);
};

export const hasException: Condition = ({ fault, place, worlds, today }) => {
  const exception = exceptionFor(fault.rule, place.object, worlds.after.settings);
  return exception !== undefined && !isExpired(exception, today);
};

export const isStale: Condition = ({ change }) => change.cluster.isStale === true;

export const restsOnCounterpart: Condition = ({ fault, deniedAlone }) => !deniedAlone().has(fault.rule);
