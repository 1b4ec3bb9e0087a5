// The one engine behind the webhook, the audit and the command line. It is pure.
import type { Change, ClusterView, Write } from '../kube/change.js';
import type { Place } from '../kube/place.js';
import { objectKey } from '../kube/types.js';
import type { ImageUse } from '../model/image-use.js';
import type { ObservedService } from '../model/observations.js';
import { isServer } from '../model/server.js';
import { type World, type Worlds, worldsOf } from '../model/world.js';
import type { Settings } from '../settings/schema.js';
import { blame } from './blame/blame.js';
import type { ChangeCase, FaultCase } from './blame/cases.js';
import { withoutCounterparts } from './blame/counterparts.js';
import { faultPrint } from './blame/history.js';
import { POLICY_RULES } from './blame/write-conditions.js';
import type { Comparison, Subjects } from './comparison.js';
import { comparisonsOf } from './comparisons.js';
import { currentDay } from './exceptions.js';
import { type Finding, isDenial, type Judgement } from './finding.js';
import { isSerious, type Rule, type RuleFault } from './rule.js';
import { type RuleId, RULES } from './rules/index.js';

export { isDenial };

const rulesInForce = ({ settings }: World): Rule<RuleId>[] =>
  RULES.filter(({ id }) => settings.rules[id] !== 'off');

function faultsOf({ id, on }: Rule<RuleId>, subjects: Subjects, before?: Subjects): RuleFault<RuleId>[] {
  const { world, images, pod, service, observed } = subjects;
  const earlierImage = ({ role }: ImageUse) => before?.images.find((image) => image.role === role);
  return [
    ...images.flatMap((image) => on.image?.(image, world, earlierImage(image)) ?? []),
    ...(on.pod && pod?.isAssumed === false ? on.pod(pod, world, before?.pod) : []),
    ...(on.server && isServer(pod) ? on.server(pod, world, before?.pod) : []),
    ...(on.service && service ? on.service(service, world, before?.service) : []),
    ...(on.observed && observed ? on.observed(observed, world, undefined) : []),
  ].map((fault) => ({ ...fault, rule: id }));
}

/** A changed object that the rule reads besides its subject. */
function placeAround({ reads = [] }: Rule, { written, deleted }: Worlds): Place | undefined {
  const kinds: readonly string[] = reads;
  const object = [...written, ...deleted].find(({ kind }) => kinds.includes(kind));
  return object && { object, path: '' };
}

/** The world before is asked only about the rules that fire. */
function casesOf(rule: Rule<RuleId>, comparison: Comparison, whole: ChangeCase): FaultCase[] {
  const { after, before, isTouched, isStanding = false, fallbackPlace } = comparison;
  const around = placeAround(rule, whole.worlds);
  if (!isTouched && around === undefined && !(isStanding && rule.reads)) return [];
  let found: RuleFault[] | undefined;
  const earlier = () => (found ??= before && !isStanding ? faultsOf(rule, before) : []);
  const { writtenKeys, deletedKeys, objects } = after.world;
  return faultsOf(rule, after, before).flatMap((fault) => {
    const key = objectKey(fault.place.object);
    const at = (place: Place | undefined) => (place ? [{ ...whole, fault, place, comparison, earlier }] : []);
    if (writtenKeys.has(key) || deletedKeys.has(key)) return at(fault.place);
    if (isStanding && (!fallbackPlace || objects.find(fault.place.object))) return at(fault.place);
    if (fallbackPlace) return at(fallbackPlace);
    // Whoever writes a role or a quota need not hear of what is wrong elsewhere, and was before.
    return earlier().some(({ identity }) => identity === fault.identity) ? [] : at(around);
  });
}

function judgeAll(
  comparisons: readonly Comparison[],
  change: Change,
  worlds: Worlds,
  today: string,
): Judgement {
  let alone: ReadonlySet<RuleId> | undefined;
  const deniedAlone = () =>
    (alone ??= new Set(
      evaluate(withoutCounterparts(change), worlds.after.settings, today)
        .filter(isDenial)
        .map(({ rule }) => rule),
    ));
  const whole = { change, worlds, today, deniedAlone };
  const rules = rulesInForce(worlds.after);
  const cases = comparisons.flatMap((comparison) =>
    rules.flatMap((rule) => casesOf(rule, comparison, whole)),
  );
  return blame(cases, whole);
}

/** Judges a change as it is. Empty tags are filled beforehand, by `fillDefaults`. */
export function judgeChange(change: Change, settings: Settings, today = currentDay()): Judgement {
  const worlds = worldsOf(change, settings);
  return judgeAll(comparisonsOf(worlds), change, worlds, today);
}

/** The findings of a change, with denials first. */
export const evaluate = (change: Change, settings: Settings, today?: string): Finding[] =>
  judgeChange(change, settings, today).findings;

function asFirstInstall(cluster: ClusterView): Change {
  const writes = cluster.objects.dnsObjects().map((object): Write => ({ object, origin: 'api' }));
  return { writes, cluster: { ...cluster, history: undefined, objects: cluster.objects.surroundings() } };
}

/** What is wrong with the stored objects: what they would get if they were written into an empty cluster. */
export function standingFindings(cluster: ClusterView, settings: Settings): Finding[] {
  const change = asFirstInstall(cluster);
  const worlds = worldsOf(change, settings);
  const comparisons = comparisonsOf(worlds).map((each) => ({ ...each, isStanding: true }));
  return judgeAll(comparisons, change, worlds, currentDay()).findings;
}

export interface StandingState {
  /** The fingerprints of the faults that a write could be denied for. */
  readonly faults: readonly string[];
  /** There is a CoreDNS with its Corefile. */
  readonly isWhole: boolean;
  /** As far as the rules can tell, Service names resolve. */
  readonly works: boolean;
}

/** The stored objects in brief. A Corefile that no workload mounts has no faults that the cluster has. */
export function standingState(cluster: ClusterView, settings: Settings): StandingState {
  const worlds = worldsOf(asFirstInstall(cluster), settings);
  const real = comparisonsOf(worlds).filter(({ after }) => after.pod?.isAssumed !== true);
  const rules = rulesInForce(worlds.after).filter(
    ({ id, severity }) => settings.rules[id] === 'deny' || severity === 'deny',
  );
  const faults = real.flatMap(({ after, before }) =>
    rules
      .flatMap((rule) => faultsOf(rule, after, before).filter(isSerious))
      .filter(({ rule, neverWorked }) => neverWorked === true || settings.rules[rule] === 'deny')
      .map((fault) => ({ rule: fault.rule, print: faultPrint(fault, after) })),
  );
  const isWhole = real.some(({ after: { pod } }) => isServer(pod) && pod.flavour === 'coredns');
  return {
    faults: faults.map(({ print }) => print),
    isWhole,
    works: isWhole && faults.every(({ rule }) => POLICY_RULES.includes(rule)),
  };
}

/** What is wrong with DNS as it was seen at work. */
export function observedFindings(observed: ObservedService, world: World): Finding[] {
  const comparison = {
    after: { world, images: [], observed },
    before: undefined,
    isTouched: true,
    isStanding: true,
  };
  const worlds = { before: world, after: world, written: [], deleted: [] };
  return judgeAll([comparison], { writes: [], cluster: world }, worlds, currentDay()).findings;
}
