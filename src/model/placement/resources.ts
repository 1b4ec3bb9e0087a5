// What a pod requests and is limited to, once the API server has filled in its defaults.
import type { Workload } from '../../kube/kinds/index.js';
import type { Container } from '../../kube/pod-template.js';
import { type Amounts, amountsOf } from '../../kube/quantity.js';
import type { ObjectStore } from '../../kube/store.js';

export interface Resources {
  readonly requests: Amounts;
  readonly limits: Amounts;
}

export interface ContainerResources extends Resources {
  readonly name: string;
}

export interface PodResources extends Resources {
  /** With the init containers. */
  readonly containers: readonly ContainerResources[];
}

function combine(a: Amounts, b: Amounts, join: (a: number, b: number) => number): Amounts {
  const result = new Map(a);
  for (const [resource, amount] of b) result.set(resource, join(a.get(resource) ?? 0, amount));
  return result;
}

const sum = (a: Amounts, b: Amounts): Amounts => combine(a, b, (one, other) => one + other);

/** An init container runs beside only the sidecars before it (component-helpers, resource/helpers.go). */
function total({ pod }: Workload, amountsIn: (container: Container) => Amounts): Amounts {
  let sidecars: Amounts = new Map();
  let peak: Amounts = new Map();
  for (const container of pod.initContainers) {
    const running = sum(sidecars, amountsIn(container));
    if (container.restartPolicy === 'Always') sidecars = running;
    peak = combine(peak, running, Math.max);
  }
  return combine(pod.containers.map(amountsIn).reduce(sum, sidecars), peak, Math.max);
}

/** Undefined where LimitRanges disagree: the first wins, and they have no order. */
function defaultsIn(namespace: string, objects: ObjectStore, field: 'default' | 'defaultRequest') {
  const all = objects
    .ofKind('LimitRange', namespace)
    .flatMap(({ perContainer }) => perContainer.flatMap((limit) => [...limit[field]]));
  const defaults = new Map(all);
  return all.every(([resource, amount]) => defaults.get(resource) === amount) ? defaults : undefined;
}

/**
 * A request defaults to the container's own limit (SetDefaults_Pod), and only then to a LimitRange's default.
 * Undefined where that is not known, and for resources of the whole pod, which each release counts differently.
 */
export function resourcesOf(workload: Workload, objects: ObjectStore): PodResources | undefined {
  const { namespace, pod } = workload;
  const defaultLimits = defaultsIn(namespace, objects, 'default');
  const defaultRequests = defaultsIn(namespace, objects, 'defaultRequest');
  if (!defaultLimits || !defaultRequests || (pod.resources?.limits ?? pod.resources?.requests))
    return undefined;
  const ofContainer = ({ name = '', resources }: Container): ContainerResources => {
    const limits = amountsOf(resources?.limits);
    return {
      name,
      limits: new Map([...defaultLimits, ...limits]),
      requests: new Map([...defaultRequests, ...limits, ...amountsOf(resources?.requests)]),
    };
  };
  const byContainer = new Map(
    [...pod.containers, ...pod.initContainers].map((each) => [each, ofContainer(each)]),
  );
  const totalOf = (field: keyof Resources) =>
    total(workload, (each) => byContainer.get(each)?.[field] ?? new Map());
  return { containers: [...byContainer.values()], requests: totalOf('requests'), limits: totalOf('limits') };
}
