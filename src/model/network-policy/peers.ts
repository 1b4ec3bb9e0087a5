// One end of a connection, as far as it is known, and whether a policy's condition holds for it.
import { AddressSet } from '../../dns/address-set.js';
import { parseCIDR, parseIP } from '../../go/net.js';
import type { Workload } from '../../kube/kinds/index.js';
import {
  ACCOUNT_NAME,
  type Condition,
  type LabelTest,
  MAYBE,
  NAMESPACE_NAME,
  NO,
  OF_ACCOUNT,
  OF_NAMESPACE,
  type PeerRole,
  type Truth,
  YES,
} from '../../kube/network/conditions.js';
import { networkOf } from '../network.js';
import { servicesSelecting } from '../path/dns-service.js';
import type { World } from '../world.js';

export interface Peer {
  readonly roles: Partial<Record<PeerRole, Truth>>;
  readonly namespace?: string;
  /** With those of its namespace and its account, under their prefixes. */
  readonly labels?: ReadonlyMap<string, string>;
  /** Otherwise it may have any others. */
  readonly hasAllLabels?: boolean;
  readonly hasAllNamespaceLabels?: boolean;
  /** Values that it does not have, where its own are unknown. */
  readonly unlike?: ReadonlyMap<string, string>;
  /** It has one of these. */
  readonly addresses?: AddressSet | undefined;
  /** The names of the Services that lead to it. Undefined where they are unknown. */
  readonly services?: readonly string[] | undefined;
}

export interface Traffic {
  readonly protocol: string;
  readonly port: number;
  /** The names of that port in the pod that receives. Undefined where that pod is not known. */
  readonly portNames?: readonly string[] | undefined;
}

export interface PodTraits {
  readonly namespace: string;
  /** Undefined for any pod of the namespace. */
  readonly labels?: ReadonlyMap<string, string> | undefined;
  readonly serviceAccount?: string | undefined;
}

/** Cilium takes an address that NodeLocal DNSCache adds to the node for the host's or for the world's. */
export const ON_NODE: Peer = { roles: { node: YES, outside: MAYBE }, services: [] };

export function podPeer({ namespace, labels, serviceAccount }: PodTraits, world: World): Peer {
  const ofNamespace = world.objects.get('Namespace', '', namespace)?.labels;
  const all = new Map(labels).set(NAMESPACE_NAME, namespace);
  for (const [key, value] of ofNamespace ?? []) all.set(OF_NAMESPACE + key, value);
  if (serviceAccount !== undefined) all.set(ACCOUNT_NAME, serviceAccount);
  return {
    roles: { pod: YES },
    namespace,
    labels: all,
    hasAllLabels: labels !== undefined,
    hasAllNamespaceLabels: ofNamespace !== undefined,
    addresses: networkOf(world).pods,
  };
}

export function workloadPeer(workload: Workload, world: World): Peer {
  const { namespace, pod } = workload;
  const selecting = servicesSelecting(workload, world).map(({ name }) => name);
  const services = selecting.length > 0 ? selecting : undefined;
  return pod.hostNetwork
    ? { ...ON_NODE, namespace, services }
    : { ...podPeer({ namespace, ...pod }, world), services };
}

function isKnownAbsent(key: string, peer: Peer): boolean {
  if (key.startsWith(OF_ACCOUNT)) return false;
  return (key.startsWith(OF_NAMESPACE) ? peer.hasAllNamespaceLabels : peer.hasAllLabels) === true;
}

function labelTruth(peer: Peer, key: string, test: LabelTest, values: readonly string[]): Truth {
  const value = peer.labels?.get(key);
  if (value === undefined) {
    const isRuledOut = test === 'in' && values.every((each) => each === peer.unlike?.get(key));
    return isRuledOut || isKnownAbsent(key, peer) ? NO : MAYBE;
  }
  if (test === 'exists') return YES;
  if (test === 'in') return Number(values.includes(value));
  return Number(value[test === 'contains' ? 'includes' : test](values[0] ?? ''));
}

/** A peer with both families is taken to use IPv4. No pod keeps its address, so a single one is not a pod's. */
function addressTruth({ addresses, roles }: Peer, text: string): Truth {
  const ip = parseIP(text);
  const cidr = ip ? { ip, prefix: ip.length * 8 } : parseCIDR(text);
  if (cidr === undefined) return MAYBE;
  if (addresses === undefined && roles.pod === YES && cidr.prefix === cidr.ip.length * 8) return NO;
  const [all, block] = [addresses ?? AddressSet.ALL, AddressSet.of([cidr])];
  const counted = cidr.ip.length === 4 ? all.intersect(AddressSet.familiesOf([cidr.ip])) : all;
  if (counted.intersect(block).isEmpty) return NO;
  return counted.without(block).isEmpty ? YES : MAYBE;
}

/** `namespace` is the policy's. One that is cluster-wide has none, and reaches into all. */
export interface Question {
  readonly peer: Peer;
  readonly namespace: string;
  readonly traffic?: Traffic;
}

function inNamespace(peer: Peer, namespace: string): Truth {
  return namespace === '' ? YES : labelTruth(peer, NAMESPACE_NAME, 'in', [namespace]);
}

function serviceTruth({ peer, namespace }: Question, name: string, written: string | null): Truth {
  const home = written ?? namespace;
  if (peer.namespace !== undefined && home !== '' && peer.namespace !== home) return NO;
  return peer.services ? Number(peer.services.includes(name)) : MAYBE;
}

type PortCondition = Extract<Condition, readonly ['protocol' | 'port' | 'port-name', ...unknown[]]>;

function portTruth(condition: PortCondition, traffic: Traffic | undefined): Truth {
  if (traffic === undefined) return MAYBE;
  const { protocol, port, portNames } = traffic;
  if (condition[0] === 'protocol') return Number(condition[1] === protocol);
  if (condition[0] === 'port') return Number(condition[1] <= port && port <= condition[2]);
  return portNames ? Number(portNames.includes(condition[1])) : MAYBE;
}

export function truthOf(condition: Condition, question: Question): Truth {
  if (typeof condition === 'number') return condition;
  const { peer } = question;
  switch (condition[0]) {
    case 'and':
    case 'or': {
      const [operator, ...parts] = condition;
      const [pick, start] = operator === 'and' ? [Math.min, YES] : [Math.max, NO];
      return parts.reduce<Truth>(
        (truth, part) => (truth === YES - start ? truth : pick(truth, truthOf(part, question))),
        start,
      );
    }
    case 'not':
      return YES - truthOf(condition[1], question);
    case 'is':
      return peer.roles[condition[1]] ?? NO;
    case 'label': {
      const [, key, test, ...values] = condition;
      return labelTruth(peer, key, test, values);
    }
    case 'own-namespace':
      return inNamespace(peer, question.namespace);
    case 'cidr':
      return addressTruth(peer, condition[1]);
    case 'service':
      return serviceTruth(question, condition[1], condition[2]);
    default:
      return portTruth(condition, question.traffic);
  }
}
