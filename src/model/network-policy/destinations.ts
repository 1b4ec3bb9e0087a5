// Where a policy sees a pod's question go: after the Service has changed its address and its port.
import { DNS_NAMESPACE, POD_LABEL_KEY } from '../../catalog/distributions.js';
import { AddressSet } from '../../dns/address-set.js';
import { DNS_PORT } from '../../dns/answer.js';
import { formatIP, type IpAddress, isSameIP, parseIP } from '../../go/net.js';
import type { Workload } from '../../kube/kinds/index.js';
import { printable } from '../../text/printable.js';
import { networkOf } from '../network.js';
import { nodeLocalAddresses } from '../node-local/flags.js';
import { dnsServiceIn, hasAddressIn, isNodeLocalAddress } from '../path/dns-service.js';
import { endpointsOf, isRunning, type Protocol, type ServicePath } from '../path/service-path.js';
import { likelyPort } from '../questions.js';
import { workloadName } from '../workload.js';
import type { World } from '../world.js';
import { decideBothEnds, type Policy } from './decide.js';
import { ON_NODE, type Peer, podPeer, type PodTraits, type Traffic, workloadPeer } from './peers.js';

export interface Destination {
  readonly peer: Peer;
  readonly traffic: Traffic;
  /** Such as `the pods of kube-system/coredns`. */
  readonly name: string;
  /** How a policy names it. */
  readonly selector: string;
}

export function podsAt(workload: Workload, protocol: Protocol, port: number, world: World): Destination {
  const { namespace, pod } = workload;
  const portNames = pod.containers
    .flatMap(({ ports }) => ports)
    .filter((each) => each.containerPort === port && (each.protocol ?? 'TCP') === protocol)
    .flatMap(({ name }) => name ?? []);
  const label = [...pod.labels].find(([key]) => key === POD_LABEL_KEY) ?? [...pod.labels][0];
  return {
    peer: workloadPeer(workload, world),
    traffic: { protocol, port, portNames },
    name: `the pods of ${workloadName(workload)}`,
    selector: pod.hostNetwork
      ? "the nodes' addresses, since those pods are on the nodes' network"
      : printable(`${label?.join('=') ?? 'the pods'} in the namespace ${namespace}`),
  };
}

const nodeLocalAt = (ip: IpAddress, protocol: Protocol): Destination => ({
  peer: { ...ON_NODE, addresses: AddressSet.only(ip) },
  traffic: { protocol, port: DNS_PORT, portNames: [] },
  name: `NodeLocal DNSCache at ${formatIP(ip)}`,
  selector: `the address ${formatIP(ip)}/${ip.length * 8}, which is on the node and matches no pod selector`,
});

/** For files that hold policies and no DNS server. */
function usualServer(protocol: Protocol, world: World): Destination {
  const { podLabel } = world.scope.distribution;
  const labels = new Map([[POD_LABEL_KEY, podLabel]]);
  return {
    peer: { ...podPeer({ namespace: DNS_NAMESPACE, labels }, world), hasAllLabels: false },
    traffic: { protocol, port: DNS_PORT },
    name: 'the usual DNS pods',
    selector: `${POD_LABEL_KEY}=${podLabel} in the namespace ${DNS_NAMESPACE}`,
  };
}

function behindService(
  { service, backends, servers }: ServicePath,
  protocol: Protocol,
  world: World,
): Destination[] {
  if (servers.length === 0) return [usualServer(protocol, world)];
  const endpoints = service
    ? endpointsOf(service, backends, protocol)
    : backends.filter(isRunning).map((backend) => {
        const corefile = backend.pod?.corefile;
        return { backend, port: corefile ? likelyPort(corefile) : DNS_PORT };
      });
  if (!Array.isArray(endpoints)) return [];
  return endpoints.map(({ backend, port }) => podsAt(backend.workload, protocol, port, world));
}

const usesCilium = ({ objects }: World): boolean =>
  objects.ofKind('CiliumNetworkPolicy').length + objects.ofKind('CiliumClusterwideNetworkPolicy').length > 0;

/** Each place that pods may be sent to first. A pod has DNS if it reaches any. Empty if the Service leads nowhere. */
export function destinationsOf(path: ServicePath, protocol: Protocol, world: World): Destination[] {
  const { service, nodeLocals } = path;
  // Off the node's network, NodeLocal DNSCache gets its questions by Cilium's redirection.
  const redirected = nodeLocals.filter(({ pod }) => !pod.hostNetwork);
  if (redirected.length > 0) return redirected.map((each) => podsAt(each, protocol, DNS_PORT, world));

  const [given] = networkOf(world).clusterDns;
  const asked = parseIP(given ?? service?.clusterIPs[0] ?? '');
  const onNode = nodeLocals.flatMap(nodeLocalAddresses);
  const isOfService =
    asked !== undefined && service !== undefined && hasAddressIn(service, [formatIP(asked)]);
  const isOnNode =
    asked !== undefined &&
    (onNode.some((ip) => isSameIP(ip, asked)) || (!isOfService && isNodeLocalAddress(formatIP(asked))));
  const addresses = given === undefined ? onNode : isOnNode ? [asked] : [];
  // Cilium turns the Service's address into a pod's before the node sees it.
  const reachesService = !isOnNode || (isOfService && usesCilium(world));
  return [
    ...(reachesService ? behindService(path, protocol, world) : []),
    ...addresses.map((ip) => nodeLocalAt(ip, protocol)),
  ];
}

/** Whether it is the one Service by which every pod's question comes, directly or through NodeLocal DNSCache. */
export function isAskedByPods(
  { id, service, isClusterDns, isNodeLocalUpstream }: ServicePath,
  world: World,
): boolean {
  if (id.namespace !== DNS_NAMESPACE)
    return service !== undefined && hasAddressIn(service, networkOf(world).clusterDns);
  return isClusterDns || (isNodeLocalUpstream && dnsServiceIn(id.namespace, world) === undefined);
}

/** The policies, at either end, that certainly keep a pod's questions over UDP from DNS. */
export function policiesCuttingOff(client: PodTraits, path: ServicePath, world: World): Policy[] {
  const denials = destinationsOf(path, 'UDP', world).map(({ peer, traffic }) =>
    Object.values(decideBothEnds(podPeer(client, world), peer, traffic, world)).find(
      ({ verdict }) => verdict === 'denied',
    ),
  );
  return denials.includes(undefined) ? [] : [...(denials[0]?.policies ?? [])];
}
