// What NetworkPolicies let through. They add up: one rule of one policy is enough.
import { AddressSet } from '../../dns/address-set.js';
import { parseCIDR } from '../../go/net.js';
import type { NetworkPolicy, Workload } from '../../kube/kinds/index.js';
import type { TrafficRule } from '../../kube/kinds/network-policy.js';
import { selectsLabels } from '../../kube/label-selector.js';
import type { World } from '../world.js';

export type Peer = TrafficRule['peers'][number];

export interface Traffic {
  readonly protocol: string;
  readonly port: number;
  /** The names of the port in the pod that receives. Undefined where that pod is not known. */
  readonly portNames?: readonly string[];
}

/** Pods on the node's network are not subject to policies. */
export const policiesSelecting = ({ namespace, pod }: Workload, { objects }: World): NetworkPolicy[] =>
  objects
    .ofKind('NetworkPolicy')
    .filter(
      (policy) =>
        !pod.hostNetwork && policy.namespace === namespace && selectsLabels(policy.podSelector, pod.labels),
    );

export function opensPort({ ports }: TrafficRule, traffic: Traffic): boolean {
  return (
    ports.length === 0 ||
    ports.some(({ protocol = 'TCP', port, endPort }) => {
      if (protocol !== traffic.protocol) return false;
      if (typeof port === 'string') return traffic.portNames?.includes(port) ?? true;
      return port === undefined || (port <= traffic.port && traffic.port <= (endPort ?? port));
    })
  );
}

export const opensTo = ({ peers }: TrafficRule, test: (peer: Peer) => boolean): boolean =>
  peers.length === 0 || peers.some(test);

export const addressesIn = (networks: readonly string[]): AddressSet =>
  AddressSet.of(networks.flatMap((network) => parseCIDR(network) ?? []));

/** Whether the peer is a block that holds any of these addresses. */
export const holdsSome = ({ ipBlock }: Peer, addresses = AddressSet.ALL): boolean =>
  ipBlock !== undefined &&
  !addressesIn([ipBlock.cidr]).without(addressesIn(ipBlock.except)).intersect(addresses).isEmpty;
