// Running pods outlive a taint, a quota or a deleted PriorityClass, so the harm shows only at their next restart.
import type { Workload } from '../../kube/kinds/index.js';
import { wasRead } from '../../kube/was-read.js';
import { resourcesOf } from '../../model/placement/resources.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { quoted } from '../../text/printable.js';
import { limitRangeFaults } from '../placement/limit-ranges.js';
import { quotaFaults } from '../placement/quotas.js';
import { NOT_REPLACED, placeInPod, podsWanted } from '../placement/room.js';
import { schedulingFaults } from '../placement/scheduling.js';
import { defineRule, type Fault } from '../rule.js';

// The API server makes them, and lets nobody delete them (pkg/apis/scheduling).
const SYSTEM_CLASSES = ['system-cluster-critical', 'system-node-critical'];

function priorityFaults(workload: Workload, world: World): Fault[] {
  const name = workload.pod.scheduling.priorityClassName;
  if (name === undefined || SYSTEM_CLASSES.includes(name) || world.objects.get('PriorityClass', '', name))
    return [];
  // No other name may begin like theirs.
  if (!name.startsWith('system-') && !wasRead(world, 'PriorityClass')) return [];
  const message = `Without PriorityClass ${quoted(name)}, the API server refuses every new pod of ${workloadName(workload)}. ${NOT_REPLACED} Use system-cluster-critical, or a class that exists.`;
  return [{ identity: `PriorityClass ${name}`, place: placeInPod(workload, 'priorityClassName'), message }];
}

/** Those that are not minor stop every pod. */
export function placementFaults(workload: Workload, world: World): Fault[] {
  if (podsWanted(workload, world) === 0) return [];
  const resources = resourcesOf(workload, world.objects);
  return [
    ...priorityFaults(workload, world),
    ...(resources ? limitRangeFaults(workload, resources, world) : []),
    ...(resources ? quotaFaults(workload, resources, world) : []),
    ...schedulingFaults(workload, resources?.requests ?? new Map(), world),
  ];
}

export const podPlacement = defineRule({
  id: 'pod-placement',
  title: 'The next pod has no place, or a rollout cannot finish',
  severity: 'warn',
  reads: ['Node', 'PriorityClass', 'LimitRange', 'ResourceQuota'],
  on: { pod: ({ workload }, world) => placementFaults(workload, world) },
});
