// How a write stands to what the cluster had earlier. Objects work only together, so whole states are compared,
// each as a digest for every object on the path.
import {
  type Change,
  type ClusterView,
  type Deletion,
  type Fingerprints,
  storedObject,
  type Write,
} from '../../kube/change.js';
import { fingerprint, fingerprintOf } from '../../kube/fingerprint.js';
import type { KubeObject } from '../../kube/kinds/index.js';
import { type ObjectId, objectKey } from '../../kube/types.js';
import type { World } from '../../model/world.js';
import type { Subjects } from '../comparison.js';
import type { RuleFault } from '../rule.js';
import { pairedIn } from './counterparts.js';

/** A longer list is cut here, and then says only that there were many. */
export const MAX_FORMER_FAULTS = 64;

export const fingerprintsOf = (objects: readonly KubeObject[]): Fingerprints =>
  Object.fromEntries(objects.map((object) => [objectKey(object), fingerprintOf(object)] as const).sort());

const isPartOf = (part: Fingerprints, state: Fingerprints): boolean =>
  Object.entries(part).every(([key, print]) => state[key] === print);

export function lastKnownGoodOf(object: KubeObject, cluster: ClusterView) {
  const states = cluster.history?.lastKnownGood ?? [];
  const own = fingerprintsOf([object]);
  const after = { ...fingerprintsOf(pairedIn(cluster)), ...own };
  const hasWorked = (prints: Fingerprints) => states.some((state) => isPartOf(prints, state));
  const index = states.findLastIndex((state) => isPartOf(own, state));
  const mixes = states.slice(index + 1).map((state) => ({ ...state, ...own }));
  return {
    /** The object was just so in a state in which DNS worked. */
    workedOnce: index >= 0,
    /** It was just so in the last of them. */
    workedLast: index >= 0 && mixes.length === 0,
    /** Every object that exists after the write is as in the last of them. */
    restoresLast: isPartOf(after, states.at(-1) ?? {}),
    /** Every object that exists after the write is as in one and the same of them. */
    restoresAny: hasWorked(after),
    /**
     * It has also worked beside each form that the other objects have had since, their present one aside. While
     * the cluster cannot be read they may return to any of those, and two such returns must not make a fatal pair.
     */
    fitsOtherReturns: index >= 0 && mixes.every((mix) => isPartOf(mix, after) || hasWorked(mix)),
  };
}

/** It waits for no other write. An incomplete cluster can still be broken by two writes at once, so there none is. */
export const isUrgentRepair = ({ object, old }: Write, cluster: ClusterView): boolean =>
  cluster.history?.condition === 'broken' && old !== undefined && lastKnownGoodOf(object, cluster).workedOnce;

export const deletionOf = (id: ObjectId, { history }: ClusterView): Deletion | undefined =>
  history?.deleted.find(({ key }) => key === objectKey(id));

/** Whether a DNS server was deleted moments ago, and no other is left. */
export const isDownByDeletion = ({ history, objects, scope }: World): boolean =>
  history?.deleted.some(({ image, isRecent }) => image !== undefined && isRecent) === true &&
  objects.workloads().every((workload) => {
    const role = scope.roleOf(workload);
    return role === undefined || role === 'node-local' || workload.replicas === 0;
  });

export interface Recreation {
  readonly object: KubeObject;
  readonly deletion: Deletion;
}

/** The writes that create a deleted object again. */
export const recreationsIn = ({ writes, cluster }: Change): Recreation[] =>
  (cluster.history ? writes : []).flatMap((write) => {
    const deletion = storedObject(write, cluster) ? undefined : deletionOf(write.object, cluster);
    return deletion ? { object: write.object, deletion } : [];
  });

/** The same fault of another workload is another fault. The Lease's record holds these, so the text is fixed. */
export function faultPrint(
  { rule, identity, neverWorked = false }: RuleFault,
  { pod, service }: Subjects,
): string {
  const holder = pod?.workload ?? service?.id;
  return fingerprint(`${holder ? objectKey(holder) : ''} ${rule} ${identity} ${String(neverWorked)}`);
}

/** Whether the cluster had this fault when the object was deleted. */
export function hadFault({ object, deletion }: Recreation, fault: RuleFault, after: Subjects): boolean {
  // A Corefile that is back before its workload is judged with that workload, when it comes.
  const cannotTell = after.pod?.isAssumed === true || deletion.faults.length >= MAX_FORMER_FAULTS;
  if (cannotTell && fingerprintOf(object) === deletion.fingerprint) return true;
  return [true, false].some((neverWorked) =>
    deletion.faults.includes(faultPrint({ ...fault, neverWorked }, after)),
  );
}
