// The quota evaluator for pods (pkg/quota/v1/evaluator/core/pods.go), asked as if the DNS pods had all gone.
import type { ObjectOf, Workload } from '../../kube/kinds/index.js';
import { selectsLabels } from '../../kube/label-selector.js';
import { formatAmount, thousandths } from '../../kube/quantity.js';
import { type PodResources, type Resources, resourcesOf } from '../../model/placement/resources.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { ceilingFaults, NOT_REPLACED, placeInPod, storedWorkload } from './room.js';

type Quota = ObjectOf<'ResourceQuota'>;

const COMPUTE = ['cpu', 'memory'];

/** The pod's resource behind a key of a quota, such as `limits.cpu`. A bare name stands for the request. */
function counted(key: string): { field: keyof Resources; resource: string } {
  const resource = key.replace(/^(requests|limits)\./, '');
  return { field: key.startsWith('limits.') ? 'limits' : 'requests', resource };
}

function usage(key: string, resources: Resources): number {
  if (key === 'pods' || key === 'count/pods') return thousandths(1);
  const { field, resource } = counted(key);
  // Other resources are counted under some of their spellings only.
  const isCounted = [...COMPUTE, 'ephemeral-storage'].includes(resource) || key.startsWith('requests.');
  return isCounted ? (resources[field].get(resource) ?? 0) : 0;
}

/** A scope that is not modelled is taken to leave the pod out. */
function covers({ scopes }: Quota, { pod }: Workload, resources: PodResources, { objects }: World): boolean {
  const isBestEffort = COMPUTE.every((each) => !resources.requests.get(each) && !resources.limits.get(each));
  return scopes.every(({ scopeName: key, operator, values }) => {
    if (key === 'BestEffort' || key === 'NotBestEffort') return isBestEffort === (key === 'BestEffort');
    // A controller's pods may not have a deadline.
    if (key !== 'PriorityClass') return key === 'NotTerminating';
    const name =
      pod.scheduling.priorityClassName ??
      objects.ofKind('PriorityClass').find((each) => each.isDefault)?.name;
    return selectsLabels([{ key, operator, values }], new Map(name === undefined ? [] : [[key, name]]));
  });
}

const usedOf = ({ namespace, name, used }: Quota, { before }: World) =>
  used ?? before?.objects.get('ResourceQuota', namespace, name)?.used;

/** What other pods take of a key. It errs low: in a rollout, the DNS pods' own share is not known. */
function takenByOthers(key: string, quota: Quota, workload: Workload, world: World): number {
  const stored = storedWorkload(workload, world);
  const { objects } = world.before ?? world;
  const resources = resourcesOf(stored, objects);
  if (resources === undefined || stored.isRollingOut === true) return 0;
  // What is being created has no pods yet.
  const isNew = stored.podCount === undefined && objects.find(stored) === undefined;
  const pods = isNew || !covers(quota, stored, resources, world) ? 0 : (stored.podCount ?? stored.replicas);
  const used = usedOf(quota, world)?.get(key) ?? 0;
  return pods === undefined ? 0 : Math.max(0, used - pods * usage(key, resources));
}

/** A quota on CPU or memory makes every container state it. */
function unstatedFaults(quota: Quota, workload: Workload, { containers }: PodResources): Fault[] {
  return [...quota.hard.keys()].flatMap((key) => {
    const { field, resource } = counted(key);
    const container = containers.find((each) => COMPUTE.includes(resource) && !each[field].has(resource));
    if (container === undefined) return [];
    return {
      identity: `ResourceQuota ${quota.name}`,
      place: placeInPod(workload, 'containers'),
      message: `ResourceQuota ${printable(quota.name)} refuses every new pod of ${workloadName(workload)}: it counts ${printable(key)}, which container ${quoted(container.name)} does not set. ${NOT_REPLACED} Set resources.${field}.${resource}, or take ${printable(key)} out of the quota.`,
    };
  });
}

function roomFaults(quota: Quota, workload: Workload, resources: PodResources, world: World): Fault[] {
  const [tightest] = [...quota.hard]
    .filter(([key]) => usage(key, resources) > 0)
    .map(([key, hard]) => {
      const [each, others] = [usage(key, resources), takenByOthers(key, quota, workload, world)];
      const taken = others === 0 ? '' : `, other pods take ${formatAmount(others)}`;
      return {
        pods: Math.floor((hard - others) / each),
        cause: `ResourceQuota ${printable(quota.name)} (${printable(key)}: ${formatAmount(hard)}${taken}, and each DNS pod takes ${formatAmount(each)})`,
      };
    })
    .sort((a, b) => a.pods - b.pods);
  if (tightest === undefined) return [];
  const place = placeInPod(workload, 'containers');
  const ceiling = { ...tightest, identity: `ResourceQuota ${quota.name}`, place, fix: 'raise the quota' };
  return ceilingFaults(ceiling, workload, world);
}

const quotasOn = (workload: Workload, resources: PodResources, world: World): Quota[] =>
  world.objects
    .ofKind('ResourceQuota', workload.namespace)
    .filter((quota) => covers(quota, workload, resources, world));

export const quotaFaults = (workload: Workload, resources: PodResources, world: World): Fault[] =>
  quotasOn(workload, resources, world).flatMap(
    (quota) => unstatedFaults(quota, workload, resources)[0] ?? roomFaults(quota, workload, resources, world),
  );

/** Whether a quota refuses one pod more while the present ones run, as it then does a dry run. */
export function isQuotaFull(workload: Workload, world: World): boolean {
  const resources = resourcesOf(workload, world.objects);
  if (resources === undefined) return world.objects.ofKind('ResourceQuota', workload.namespace).length > 0;
  return quotasOn(workload, resources, world).some((quota) =>
    [...quota.hard].some(([key, hard]) => {
      const each = usage(key, resources);
      return each > 0 && (usedOf(quota, world)?.get(key) ?? Infinity) + each > hard;
    }),
  );
}
