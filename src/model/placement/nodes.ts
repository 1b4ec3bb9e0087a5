// Which nodes let a pod in, by the scheduler's filters that look at no other pod
// (pkg/scheduler/framework/plugins: nodename, nodeaffinity, podtopologyspread, nodeunschedulable, tainttoleration).
import type { Node, Workload } from '../../kube/kinds/index.js';
import { selectsLabels } from '../../kube/label-selector.js';
import type { NodeRequirement, Scheduling, Toleration } from '../../kube/pod-scheduling.js';
import { type ReadObjects, wasRead } from '../../kube/was-read.js';
import { entryOf } from '../../text/maps.js';

export type Taint = Node['taints'][number];

/** The first thing that keeps a pod off a node. */
export type Barrier =
  | { readonly kind: 'nodeName' | 'affinity' | 'cordon' }
  | { readonly kind: 'nodeSelector' | 'topologySpreadConstraints'; readonly label: string }
  | { readonly kind: 'taint'; readonly taint: Taint };

const CONDITION = 'node.kubernetes.io/';
const CORDON: Taint = { key: `${CONDITION}unschedulable`, value: undefined, effect: 'NoSchedule' };

/** A new node has these until its network is set up. */
const STARTUP_TAINTS = [
  `${CONDITION}not-ready`,
  `${CONDITION}network-unavailable`,
  'node.cilium.io/agent-not-ready',
];

/** They follow the node's state, and a controller takes them off again. */
const PASSING_TAINTS = [
  ...STARTUP_TAINTS,
  ...['unschedulable', 'unreachable', 'disk-pressure', 'memory-pressure', 'pid-pressure'].map(
    (name) => CONDITION + name,
  ),
  'node.cloudprovider.kubernetes.io/uninitialized',
  'karpenter.sh/unregistered',
];

// EKS makes such a node for each pod, and admission hands the pod to another scheduler.
const FARGATE_TAINT = 'eks.amazonaws.com/compute-type';

// A write is compared with the stored pod, and a cluster may run a second server and NodeLocal DNSCache.
const MAX_KEPT = 8;

export const taintText = ({ key, value, effect }: Taint): string =>
  `${key}${value === undefined ? '' : `=${value}`}:${effect}`;

export const isPassing = ({ key }: Taint): boolean => PASSING_TAINTS.includes(key);

const tolerating = (effect: string, ...conditions: string[]): Toleration[] =>
  conditions.map((name) => ({ key: CONDITION + name, operator: 'Exists', value: undefined, effect }));

/** With those of the DefaultTolerationSeconds admission plugin and of the DaemonSet controller. */
export function tolerationsOf({ kind, pod }: Workload): Toleration[] {
  const ofDaemons = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];
  if (pod.hostNetwork) ofDaemons.push('network-unavailable');
  return [
    ...pod.scheduling.tolerations,
    ...tolerating('NoExecute', 'not-ready', 'unreachable'),
    ...(kind === 'DaemonSet' ? tolerating('NoSchedule', ...ofDaemons) : []),
  ];
}

/** `Gt` and `Lt` are behind a feature gate, and are taken to match. */
const tolerates = ({ key, operator = 'Equal', value, effect }: Toleration, taint: Taint): boolean =>
  (effect ?? taint.effect) === taint.effect &&
  (key ?? taint.key) === taint.key &&
  (operator !== 'Equal' || value === taint.value);

export const untoleratedTaints = (taints: readonly Taint[], tolerations: readonly Toleration[]): Taint[] =>
  taints.filter(
    (taint) => taint.effect !== 'PreferNoSchedule' && !tolerations.some((each) => tolerates(each, taint)),
  );

const integerOf = (text = ''): number => (/^[+-]?\d+$/.test(text) ? Number(text) : NaN);

function meets({ key, operator, values }: NodeRequirement, labels: ReadonlyMap<string, string>): boolean {
  if (operator === 'Gt') return integerOf(labels.get(key)) > integerOf(values[0]);
  if (operator === 'Lt') return integerOf(labels.get(key)) < integerOf(values[0]);
  return selectsLabels([{ key, operator, values }], labels);
}

/** The node selector and the required node affinity. A term without requirements matches no node. */
export function selectorBarrier({ nodeSelector, nodeTerms }: Scheduling, node: Node): Barrier | undefined {
  const lacked = nodeSelector.find(([key, value]) => node.labels.get(key) !== value);
  if (lacked) return { kind: 'nodeSelector', label: lacked.join('=') };
  const matches = nodeTerms?.some(
    ({ matchExpressions, matchFields }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((each) => meets(each, node.labels)) &&
      matchFields.every((each) => meets(each, new Map([['metadata.name', node.name]]))),
  );
  return matches === false ? { kind: 'affinity' } : undefined;
}

export function barrierOf(
  scheduling: Scheduling,
  tolerations: readonly Toleration[],
  node: Node,
): Barrier | undefined {
  const { nodeName, spread } = scheduling;
  // A pod that names its node never meets the scheduler.
  if (nodeName !== undefined)
    return nodeName === node.name ? selectorBarrier(scheduling, node) : { kind: 'nodeName' };
  const unselected = selectorBarrier(scheduling, node);
  if (unselected) return unselected;
  const unspread = spread.find(({ topologyKey }) => !node.labels.has(topologyKey));
  if (unspread) return { kind: 'topologySpreadConstraints', label: unspread.topologyKey };
  const [taint] = untoleratedTaints(node.unschedulable ? [CORDON, ...node.taints] : node.taints, tolerations);
  return taint && (taint.key === CORDON.key ? { kind: 'cordon' } : { kind: 'taint', taint });
}

const anyEffectOf = (key: string): Toleration => ({
  key,
  operator: 'Exists',
  value: undefined,
  effect: undefined,
});

export const STARTUP_TOLERATIONS = STARTUP_TAINTS.map(anyEffectOf);

const PASSING_TOLERATIONS = PASSING_TAINTS.map(anyEffectOf);

const kept = new WeakMap<readonly Node[], Map<string, readonly Node[] | undefined>>();

/**
 * The nodes that let the pod in, whatever room they have, if it also had `extra`. Undefined where that is not
 * known. A cluster without nodes is one that is still being made.
 */
export function openNodes(
  workload: Workload,
  world: ReadObjects,
  extra: readonly Toleration[] = [],
): readonly Node[] | undefined {
  const { scheduling } = workload.pod;
  const nodes = world.objects.ofKind('Node');
  if (nodes.length === 0 || scheduling.isOpaque || !wasRead(world, 'Node')) return undefined;
  const tolerations = [...tolerationsOf(workload), ...extra];
  const results = entryOf(kept, nodes, () => new Map());
  if (results.size > MAX_KEPT) results.clear();
  return entryOf(results, JSON.stringify([scheduling, tolerations]), () =>
    nodes.some(({ taints }) => taints.some(({ key }) => key === FARGATE_TAINT))
      ? undefined
      : nodes.filter((node) => barrierOf(scheduling, tolerations, node) === undefined),
  );
}

/** The nodes that the pod may come to run on. A cordon or a node's bad health passes, so it excludes none. */
export const eligibleNodes = (workload: Workload, world: ReadObjects): readonly Node[] | undefined =>
  openNodes(workload, world, PASSING_TOLERATIONS);
