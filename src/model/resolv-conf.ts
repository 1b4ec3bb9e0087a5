// What the kubelet writes into a CoreDNS pod's own resolv.conf (pkg/kubelet/network/dns/dns.go).
import { POD_LABEL_KEY } from '../catalog/distributions.js';
import { DNS_PORT } from '../dns/answer.js';
import { type IpAddress, parseIP } from '../go/net.js';
import type { PodTemplate } from '../kube/pod-template.js';
import { networkOf } from './network.js';
import { dnsServiceIn } from './path/dns-service.js';
import type { DnsPod } from './server.js';
import type { World } from './world.js';

// The API server accepts no more in dnsConfig, and the kubelet writes no more.
const MAX_NAMESERVERS = 3;

/** `own-service` is the cluster's DNS Service, where it leads to this pod. Its address may be unknown. */
export type Resolver = IpAddress | 'own-service';

/** On the node's network, plain ClusterFirst means Default. */
export const asksClusterDns = ({
  dnsPolicy,
  hostNetwork,
}: Pick<PodTemplate, 'dnsPolicy' | 'hostNetwork'>): boolean =>
  dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && !hostNetwork);

function isBehindClusterDns({ workload, services }: DnsPod, world: World): boolean {
  const { clusterDns } = networkOf(world);
  const own = services.filter(({ port }) => port === DNS_PORT).map(({ service }) => service);
  const addresses = own.flatMap(({ clusterIPs }) => clusterIPs);
  if (clusterDns.length > 0 && addresses.length > 0) return addresses.some((ip) => clusterDns.includes(ip));
  const service = dnsServiceIn(workload.namespace, world);
  return service
    ? own.includes(service)
    : workload.pod.labels.get(POD_LABEL_KEY) === world.scope.distribution.podLabel;
}

/** Where the kubelets' settings are unseen, a NodeLocal that takes the Service's address shows that pods ask there. */
function givenToPods({ workload }: DnsPod, world: World): IpAddress[] {
  const { clusterDns } = networkOf(world);
  const service = dnsServiceIn(workload.namespace, world);
  const texts = clusterDns.length > 0 ? clusterDns : (service?.clusterIPs.slice(0, 1) ?? []);
  return texts.map(parseIP).filter((ip) => ip !== undefined);
}

/** The name servers that are known, in order. Those of the node are not. */
export function resolversOf(server: DnsPod, world: World): Resolver[] {
  const { pod } = server.workload;
  if (server.files.mountAt('/etc/resolv.conf') !== undefined) return [];
  const listed = pod.nameservers
    .slice(0, MAX_NAMESERVERS)
    .map(parseIP)
    .filter((ip) => ip !== undefined);
  if (pod.dnsPolicy === 'None') return listed;
  if (server.flavour === 'node-local') return asksClusterDns(pod) ? givenToPods(server, world) : [];
  return asksClusterDns(pod) && isBehindClusterDns(server, world) ? ['own-service', ...listed] : [];
}
