// How many pods a workload needs room for, and what to say when there is less.
import type { Workload } from '../../kube/kinds/index.js';
import { POD_SPEC_PATH } from '../../kube/pod-template.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { capitalise } from '../../text/sentences.js';
import type { Fault } from '../rule.js';

export const placeInPod = (object: Workload, field: string) => ({
  object,
  path: `${POD_SPEC_PATH}/${field}`,
});

/** The workload as the cluster had it, with its status. */
export const storedWorkload = (workload: Workload, { before }: World): Workload =>
  before?.objects.get(workload.kind, workload.namespace, workload.name) ?? workload;

/** How many pods there must be room for. A DaemonSet's count follows the nodes, so only its first is certain. */
export function podsWanted(workload: Workload, world: World): number {
  return (workload.omitsReplicas ? storedWorkload(workload, world) : workload).replicas ?? 1;
}

export const roomNeeded = (workload: Workload, world: World): number =>
  podsWanted(workload, world) + Number(workload.mustSurge === true);

/** Something that holds the pods to a number. */
export interface Ceiling extends Pick<Fault, 'identity' | 'place'> {
  readonly pods: number;
  /** A noun phrase, such as `ResourceQuota small (pods: 2)`. */
  readonly cause: string;
  /** An imperative, such as `raise the quota`. */
  readonly fix: string;
}

export const NOT_REPLACED = 'Pods that run now stay, but DNS would not come back without them.';

export function ceilingFaults(
  { pods, cause, fix, ...fault }: Ceiling,
  workload: Workload,
  world: World,
): Fault[] {
  if (pods >= roomNeeded(workload, world)) return [];
  const [name, wanted] = [workloadName(workload), podsWanted(workload, world)];
  if (pods <= 0)
    return [
      {
        ...fault,
        message: `${capitalise(cause)} leaves room for no pod of ${name}. ${NOT_REPLACED} ${capitalise(fix)}.`,
      },
    ];
  const message =
    pods < wanted
      ? `${capitalise(cause)} leaves room for only ${pods} of the ${wanted} pods of ${name}, so a rollout cannot finish. Lower the replicas, or ${fix}.`
      : `${capitalise(cause)} leaves no room beyond the ${wanted === 1 ? 'one pod' : `${wanted} pods`} of ${name}, and its strategy removes none before a new one is ready, so a rollout cannot finish. Set maxUnavailable: 1, or ${fix}.`;
  return [{ ...fault, identity: `${fault.identity} rollout`, message, isMinor: true }];
}
