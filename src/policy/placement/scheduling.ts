// Whether the nodes have room, if they ran nothing else: other pods can be preempted, and the guard reads none.
import type { Node, Workload } from '../../kube/kinds/index.js';
import { selectsLabels } from '../../kube/label-selector.js';
import type { Scheduling, Toleration } from '../../kube/pod-scheduling.js';
import { type Amounts, formatAmount, thousandths } from '../../kube/quantity.js';
import {
  type Barrier,
  barrierOf,
  isPassing,
  openNodes,
  selectorBarrier,
  STARTUP_TOLERATIONS,
  taintText,
  tolerationsOf,
  untoleratedTaints,
} from '../../model/placement/nodes.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { entryOf } from '../../text/maps.js';
import { listOf } from '../../text/sentences.js';
import { printable } from '../../text/printable.js';
import { shellWord } from '../../text/shell.js';
import type { Fault } from '../rule.js';
import { type Ceiling, ceilingFaults, NOT_REPLACED, placeInPod, roomNeeded, storedWorkload } from './room.js';

const MAX_REASONS = 3;

interface Reason {
  /** Completes "2 nodes…". */
  readonly text: string;
  readonly field: string;
  readonly fix: string;
}

// The further down, the nearer a node is to taking the pod, so the more useful its fix is.
const FIELDS = [
  'nodeName',
  'nodeSelector',
  'affinity',
  'topologySpreadConstraints',
  'tolerations',
  'containers',
];

function reasonOf(barrier: Barrier, { name }: Node): Reason {
  switch (barrier.kind) {
    case 'nodeName':
      return { text: 'not named by nodeName', field: barrier.kind, fix: 'Remove nodeName.' };
    case 'affinity':
      return {
        text: 'outside the required node affinity',
        field: barrier.kind,
        fix: 'Change the affinity, or label a node.',
      };
    case 'cordon':
      return { text: 'cordoned', field: 'tolerations', fix: `Run: kubectl uncordon ${shellWord(name)}` };
    case 'taint': {
      const taint = taintText(barrier.taint);
      const fix = isPassing(barrier.taint)
        ? `A controller takes it off when the node is well. See: kubectl describe node ${shellWord(name)}`
        : `Add a toleration, or run: kubectl taint node ${shellWord(name)} ${shellWord(`${taint}-`)}`;
      return { text: `with the taint ${printable(taint)}`, field: 'tolerations', fix };
    }
    default:
      return {
        text: `without the label ${printable(barrier.label)}`,
        field: barrier.kind,
        fix: `Change ${barrier.kind}, or label a node.`,
      };
  }
}

/** A resource that a node does not report is unknown. */
function podsBySize({ allocatable }: Node, [resource, amount]: readonly [string, number]): number {
  const held = allocatable.get(resource);
  return held === undefined || amount <= 0 ? Infinity : Math.floor(thousandths(held) / amount);
}

function sizeReason(node: Node, requests: Amounts): Reason | undefined {
  const [resource, amount] = [...requests].find((request) => podsBySize(node, request) < 1) ?? [];
  if (resource === undefined || amount === undefined) return undefined;
  const text = `with less allocatable ${printable(resource)} than the ${formatAmount(amount)} that it requests`;
  return { text, field: 'containers', fix: 'Lower the request, or add a larger node.' };
}

const lastSizes = new WeakMap<readonly Node[], { key: string; nodes: readonly Node[] }>();

/** Nearly every review asks this of the same nodes, for the same requests. */
function largeEnough(open: readonly Node[], requests: Amounts): readonly Node[] {
  const key = [...requests].join();
  const last = lastSizes.get(open);
  if (last?.key === key) return last.nodes;
  const nodes = open.filter((node) => sizeReason(node, requests) === undefined);
  lastSizes.set(open, { key, nodes });
  return nodes;
}

function noNodeFault(
  workload: Workload,
  world: World,
  requests: Amounts,
  extra: readonly Toleration[],
): Fault {
  const tolerations = [...tolerationsOf(workload), ...extra];
  const reasons = new Map<string, Reason & { count: number }>();
  for (const node of world.objects.ofKind('Node')) {
    const barrier = barrierOf(workload.pod.scheduling, tolerations, node);
    const reason = barrier ? reasonOf(barrier, node) : sizeReason(node, requests);
    if (reason) entryOf(reasons, reason.text, () => ({ ...reason, count: 0 })).count++;
  }
  const sorted = [...reasons.values()].sort((a, b) => FIELDS.indexOf(b.field) - FIELDS.indexOf(a.field));
  const texts = sorted
    .slice(0, MAX_REASONS)
    .map(({ count, text }) => `${count} ${count === 1 ? 'node' : 'nodes'} ${text}`);
  if (sorted.length > MAX_REASONS) texts.push('more');
  const { field = 'containers', fix = '' } = sorted[0] ?? {};
  return {
    identity: 'no node',
    place: placeInPod(workload, field),
    message: `No node can take a new pod of ${workloadName(workload)}: the cluster has ${listOf(texts, 'and')}. ${NOT_REPLACED} ${fix}`,
  };
}

/** Adds up what each node holds, and stops once that is enough, since there may be thousands. */
function podsOn(nodes: readonly Node[], enough: number, podsFor: (node: Node) => number): number {
  let pods = 0;
  for (const node of nodes) if ((pods += podsFor(node)) >= enough) break;
  return pods;
}

/** Counts each value of a label once. A node without the label is in no domain, so nothing holds it back. */
function perDomain(key: string, pods: number): (node: Node) => number {
  const seen = new Set<string>();
  return ({ labels }) => {
    const value = labels.get(key);
    if (value === undefined) return Infinity;
    if (seen.has(value)) return 0;
    seen.add(value);
    return pods;
  };
}

/** A term that looks at some revisions only may not see the pod beside it. */
const selectsItself = (term: Scheduling['spread' | 'antiAffinity'][number], { pod }: Workload): boolean =>
  term.labelSelector !== undefined &&
  term.matchLabelKeys.length === 0 &&
  selectsLabels(term.labelSelector, pod.labels);

function antiAffinityCeilings(workload: Workload, nodes: readonly Node[], enough: number): Ceiling[] {
  const seesOwnNamespace = ({ namespaces, namespaceSelector }: Scheduling['antiAffinity'][number]) =>
    namespaces.includes(workload.namespace) || (namespaceSelector ?? namespaces).length === 0;
  return workload.pod.scheduling.antiAffinity
    .filter(
      (term) =>
        selectsItself(term, workload) && term.mismatchLabelKeys.length === 0 && seesOwnNamespace(term),
    )
    .map(({ topologyKey }) => ({
      identity: 'anti-affinity',
      place: placeInPod(workload, 'affinity'),
      pods: podsOn(nodes, enough, perDomain(topologyKey, 1)),
      cause: `the required anti-affinity by ${printable(topologyKey)}`,
      fix: 'make the anti-affinity a preferred one',
    }));
}

/** The skew is counted from zero while one domain stays empty, or while there are fewer than minDomains. */
function hasEmptyDomain(
  constraint: Scheduling['spread'][number],
  workload: Workload,
  nodes: readonly Node[],
  world: World,
) {
  const { topologyKey, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const { scheduling } = workload.pod;
  const tolerations = tolerationsOf(workload);
  const counts = (node: Node) =>
    scheduling.spread.every((each) => node.labels.has(each.topologyKey)) &&
    (nodeAffinityPolicy === 'Ignore' || selectorBarrier(scheduling, node) === undefined) &&
    (nodeTaintsPolicy !== 'Honor' || untoleratedTaints(node.taints, tolerations).length === 0);
  const open = new Set(nodes.map(({ labels }) => labels.get(topologyKey)));
  return (
    open.size < minDomains ||
    world.objects.ofKind('Node').some((node) => !open.has(node.labels.get(topologyKey)) && counts(node))
  );
}

function spreadCeilings(workload: Workload, nodes: readonly Node[], enough: number, world: World): Ceiling[] {
  return workload.pod.scheduling.spread.flatMap((constraint) => {
    const { topologyKey, maxSkew = 1, labelSelector } = constraint;
    // An empty selector counts no pod (countPodsMatchSelector).
    if (!selectsItself(constraint, workload) || labelSelector?.length === 0) return [];
    const pods = podsOn(nodes, enough, perDomain(topologyKey, maxSkew));
    if (pods >= enough || !hasEmptyDomain(constraint, workload, nodes, world)) return [];
    return {
      identity: 'spread',
      place: placeInPod(workload, 'topologySpreadConstraints'),
      pods,
      cause: `the spread by ${printable(topologyKey)}, which also counts domains that can take no pod,`,
      fix: 'set whenUnsatisfiable: ScheduleAnyway',
    };
  });
}

function nodeCeiling(workload: Workload, nodes: readonly Node[], enough: number, requests: Amounts): Ceiling {
  const { containers, hostNetwork } = workload.pod;
  const place = placeInPod(workload, 'containers');
  if (containers.some(({ ports }) => ports.some(({ hostPort = 0 }) => hostNetwork || hostPort > 0))) {
    const cause = "a port on the node's own address, which only one pod on each node can have,";
    return { identity: 'host port', place, pods: nodes.length, cause, fix: 'add a node' };
  }
  const podsFor = (node: Node) => Math.min(...[...requests].map((request) => podsBySize(node, request)));
  const pods = podsOn(nodes, enough, podsFor);
  return {
    identity: 'allocatable',
    place,
    pods,
    cause: 'what the nodes can allocate',
    fix: 'lower the requests',
  };
}

export function schedulingFaults(workload: Workload, requests: Amounts, world: World): Fault[] {
  // An installer writes CoreDNS before the first node has its network.
  const extra = storedWorkload(workload, world).hasAvailablePods ? [] : STARTUP_TOLERATIONS;
  const open = openNodes(workload, world, extra);
  if (open === undefined) return [];
  const enough = roomNeeded(workload, world);
  const nodes = largeEnough(open, requests);
  if (nodes.length === 0) return [noNodeFault(workload, world, requests, extra)];
  if (enough <= 1 || workload.pod.scheduling.nodeName !== undefined) return [];
  return [
    ...antiAffinityCeilings(workload, nodes, enough),
    ...spreadCeilings(workload, nodes, enough, world),
    nodeCeiling(workload, nodes, enough, requests),
  ]
    .sort((a, b) => a.pods - b.pods)
    .slice(0, 1)
    .flatMap((ceiling) => ceilingFaults(ceiling, workload, world));
}
