// The pods that ask DNS. The guard reads none, so each selector of a policy stands for some.
import { WORKLOAD_KINDS } from '../../kube/kinds/index.js';
import { type Condition, NAMESPACE_NAME, NO, OF_NAMESPACE, YES } from '../../kube/network/conditions.js';
import { asksClusterDns } from '../resolv-conf.js';
import type { World } from '../world.js';
import { POLICY_KINDS, policiesIn, type PolicySection } from './decide.js';
import { podPeer, type PodTraits, truthOf } from './peers.js';

// Each is held against every policy of its namespace.
const MAX_CLIENTS = 250;

/** Kubernetes makes these two, and runs no pod there. */
export const mayHavePods = (namespace: string): boolean =>
  !['', 'kube-public', 'kube-node-lease'].includes(namespace);

/** Stands for the namespaces that nothing names. No namespace can be called so. */
export const OTHER_NAMESPACE = '*';

export interface Client extends PodTraits {
  /** The workload or pod in the files that it is. Otherwise its pods may have more labels. */
  readonly workload?: string;
}

/** The least labels that a condition asks for, in each of its alternatives. */
function labelsFor(condition: Condition): (readonly [string, string])[][] {
  if (typeof condition === 'number') return [[]];
  if (condition[0] === 'label') {
    const [, key, , ...values] = condition;
    return (values.length > 0 ? values : ['']).map((value) => [[key, value]]);
  }
  if (condition[0] !== 'and' && condition[0] !== 'or') return [[]];
  const [operator, ...parts] = condition;
  if (operator === 'or') return parts.flatMap(labelsFor);
  return parts
    .map(labelsFor)
    .reduce((sets, more) =>
      sets
        .flatMap((set) => more.slice(0, MAX_CLIENTS).map((each) => [...set, ...each]))
        .slice(0, MAX_CLIENTS),
    );
}

/** Those that are read, or else those that a policy is in or names. */
export function namespacesWithClients(world: World): string[] {
  const { objects } = world;
  const read = objects.ofKind('Namespace').map(({ name }) => name);
  const named = policiesIn('', world)
    .sections.flatMap(({ selects }) => labelsFor(selects).flat())
    .flatMap(([key, value]) => (key === NAMESPACE_NAME && value !== '' ? value : []));
  const inUse = [
    ...POLICY_KINDS.flatMap((kind) => objects.ofKind(kind)),
    ...objects.workloads(),
    ...objects.ofKind('Pod'),
  ];
  const all = [
    ...read,
    ...inUse.map(({ namespace }) => namespace),
    ...(read.length > 0 ? [] : [...named, OTHER_NAMESPACE]),
  ];
  return [...new Set(all)].filter(mayHavePods);
}

// Calico's global policies also select host endpoints, which have the labels of their nodes.
const isOfNode = (key: string): boolean => /host|node/i.test(key);

function samplesOf({ selects, policy }: PolicySection, namespace: string, world: World): Client[] {
  const isRead = world.objects.get('Namespace', '', namespace) !== undefined;
  // Where the labels of no namespace are known, one is made up that the policy selects.
  const keeps = (key: string) =>
    !key.startsWith(OF_NAMESPACE) || (namespace === OTHER_NAMESPACE && !isRead && key !== NAMESPACE_NAME);
  return labelsFor(selects)
    .filter((labels) => policy.kind !== 'GlobalNetworkPolicy' || !labels.some(([key]) => isOfNode(key)))
    .map((labels) => ({ namespace, labels: new Map(labels.filter(([key]) => keeps(key))) }));
}

/** The pods whose egress these sections restrict. A workload takes the place of a selector that fits it. */
export function clientsIn(namespace: string, sections: readonly PolicySection[], world: World): Client[] {
  const { objects } = world;
  const workloads = [...WORKLOAD_KINDS, 'Pod' as const].flatMap((kind) => objects.ofKind(kind, namespace));
  // Beside CoreDNS, only DNS servers are read.
  const hasOthers = world.scope.namespaces.includes(namespace);
  const clients = sections.flatMap((section) => {
    if (section.egress === undefined) return [];
    const selects = (pod: PodTraits) =>
      truthOf(section.selects, { peer: podPeer(pod, world), namespace: section.policy.namespace });
    const selected = workloads.filter(({ pod }) => selects({ namespace, ...pod }) === YES);
    const real = selected
      .filter(({ pod }) => !pod.hostNetwork && asksClusterDns(pod) && !hasOthers)
      .map(({ name, pod: { labels, serviceAccount } }) => ({
        namespace,
        labels,
        serviceAccount,
        workload: name,
      }));
    const samples = samplesOf(section, namespace, world).filter(
      (sample) =>
        (selected.length === 0 || (hasOthers && sample.labels?.size === 0)) && selects(sample) !== NO,
    );
    return [...real, ...samples];
  });
  const distinct = new Map(
    clients.map((client: Client) => [client.workload ?? [...(client.labels ?? [])].join(), client]),
  );
  return [...distinct.values()].slice(0, MAX_CLIENTS);
}
