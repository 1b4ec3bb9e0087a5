// The LimitRanger admission plugin (plugin/pkg/admission/limitranger/admission.go).
import type { ObjectOf, Workload } from '../../kube/kinds/index.js';
import { formatAmount } from '../../kube/quantity.js';
import type { PodResources, Resources } from '../../model/placement/resources.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { NOT_REPLACED, placeInPod } from './room.js';

type Limit = ObjectOf<'LimitRange'>['perPod'][number];

const shown = (amount: number | undefined): string => (amount === undefined ? 'none' : formatAmount(amount));

/** Each completes "…is refused: container "coredns" has". */
function breaches(limit: Limit, { requests, limits }: Resources): string[] {
  const broken = (
    bounds: Limit['min'],
    holds: (bound: number, request: number | undefined, most: number | undefined) => boolean,
    wording: (bound: number) => string,
  ) =>
    [...bounds].flatMap(([resource, bound]) => {
      const [request, most] = [requests.get(resource), limits.get(resource)];
      if (holds(bound, request, most)) return [];
      return `${printable(resource)} request ${shown(request)} and limit ${shown(most)}, where ${wording(bound)}`;
    });
  return [
    // Every default limit also gives a default request, and the pod's validation compares the two.
    ...broken(
      limit.default,
      (bound, request = 0, most) => most !== bound || request <= bound,
      () => 'that limit is its default and must not be below the request',
    ),
    ...broken(
      limit.min,
      (bound, request = -1, most = bound) => Math.min(request, most) >= bound,
      (bound) => `the minimum is ${formatAmount(bound)}`,
    ),
    ...broken(
      limit.max,
      (bound, request = 0, most = Infinity) => Math.max(request, most) <= bound,
      (bound) => `the maximum is ${formatAmount(bound)}`,
    ),
    ...broken(
      limit.maxLimitRequestRatio,
      (bound, request = 0, most = 0) => request > 0 && most > 0 && (most / request) * 1000 <= bound,
      (bound) => `both must be set, at a ratio of at most ${bound / 1000}`,
    ),
  ];
}

export function limitRangeFaults(workload: Workload, resources: PodResources, { objects }: World): Fault[] {
  return objects.ofKind('LimitRange', workload.namespace).flatMap(({ name, perContainer, perPod }) => {
    const [found] = [
      ...perContainer.flatMap((limit) =>
        resources.containers.flatMap((each) =>
          breaches(limit, each).map((text) => `container ${quoted(each.name)} has ${text}`),
        ),
      ),
      ...perPod.flatMap((limit) => breaches(limit, resources).map((text) => `the pod has ${text}`)),
    ];
    if (found === undefined) return [];
    return {
      identity: `LimitRange ${name}`,
      place: placeInPod(workload, 'containers'),
      message: `LimitRange ${printable(name)} refuses every new pod of ${workloadName(workload)}: ${found}. ${NOT_REPLACED} Change the pod's resources, or the LimitRange.`,
    };
  });
}
