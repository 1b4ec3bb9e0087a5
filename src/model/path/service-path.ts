// The DNS Service with every server behind it. Whether DNS is reached is a question about all of them together.
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import { NODE_LOCAL_UPSTREAM_SERVICE } from '../../catalog/node-local.js';
import { DNS_PORT } from '../../dns/answer.js';
import type { Service, Workload } from '../../kube/kinds/index.js';
import { hasSidecar, sidecarDeclares } from '../../kube/pod-template.js';
import type { ObjectId } from '../../kube/types.js';
import { networkOf } from '../network.js';
import { nodeLocalUpstreamOf } from '../node-local/upstream.js';
import { hasKnownPort } from '../questions.js';
import { mayServeDns, runsCoredns } from '../scope.js';
import { type DnsPod, dnsPodOf, isServer, runningRelease } from '../server.js';
import type { World } from '../world.js';
import { dnsServiceIn, hasAddressIn, hasDnsPort, portInPod, selects } from './dns-service.js';

export type Protocol = 'UDP' | 'TCP';

export interface Backend {
  readonly workload: Workload;
  /** Undefined for a DNS server that is not CoreDNS. */
  readonly pod: DnsPod | undefined;
}

export interface ServicePath {
  readonly id: ObjectId;
  /** It is the Service that the kubelets give to pods, not one of a CoreDNS that is there for other names. */
  readonly isClusterDns: boolean;
  /** Undefined when it does not exist or is not in sight. */
  readonly service: Service | undefined;
  /** Every DNS server in its namespace. */
  readonly servers: readonly Backend[];
  /** Those that it selects. Without the Service, the guarded ones. */
  readonly backends: readonly Backend[];
  /** The NodeLocal DNSCaches in its namespace. */
  readonly nodeLocals: readonly Workload[];
  /** Pods do not ask it. NodeLocal DNSCache does, on their behalf. */
  readonly isNodeLocalUpstream: boolean;
  /** Pods ask another Service in its namespace, such as when an installer and a chart each made one. */
  readonly isSpare: boolean;
}

/** The one that pods ask, and those with a name that the policy implies, unless they are only for metrics. */
function dnsServicesIn(namespace: string, world: World): Service[] {
  const { objects, scope } = world;
  const asked = dnsServiceIn(namespace, world);
  const isNamedSo = (service: Service) =>
    service.name === scope.distribution.service ||
    (scope.servicesIn(namespace).includes(service.name) && hasDnsPort(service));
  return objects.ofKind('Service', namespace).filter((service) => service === asked || isNamedSo(service));
}

/** The kubelets' settings tell. Without them, the distribution's Service counts while it has a server. */
function isSpare(service: Service, servers: readonly Backend[], world: World): boolean {
  const { clusterDns } = networkOf(world);
  const services = dnsServicesIn(service.namespace, world);
  if (hasAddressIn(service, clusterDns) || !services.includes(service)) return false;
  return services.some(
    (other) =>
      other !== service &&
      (hasAddressIn(other, clusterDns) ||
        (other.name === world.scope.distribution.service &&
          hasDnsPort(other) &&
          servers.some(({ workload }) => selects(other, workload)))),
  );
}

const nodeLocalsIn = (namespace: string, { objects, scope }: World): Workload[] =>
  objects.workloads().filter((each) => each.namespace === namespace && scope.roleOf(each) === 'node-local');

export function servicePathOf(id: ObjectId, world: World): ServicePath {
  const { objects, scope } = world;
  const { namespace, name } = id;
  const service = objects.get('Service', namespace, name);
  const servers = objects
    .workloads()
    .filter((workload) => workload.namespace === namespace && mayServeDns(workload, scope))
    .map((workload) => ({
      workload,
      pod:
        scope.roleOf(workload) === 'coredns' || runsCoredns(workload)
          ? dnsPodOf(workload, world, (version) => runningRelease(workload, version, 'neither'))
          : undefined,
    }));
  const backends = servers.filter(({ workload }) =>
    service ? selects(service, workload) : scope.roleOf(workload) !== undefined,
  );
  const isAsked = name === (dnsServiceIn(namespace, world)?.name ?? scope.distribution.service);
  const mayBeUpstream = !isAsked && !scope.servicesIn(namespace).includes(name);
  return {
    id,
    isClusterDns: isAsked && (namespace === DNS_NAMESPACE || name === scope.distribution.service),
    isNodeLocalUpstream:
      mayBeUpstream && (name === NODE_LOCAL_UPSTREAM_SERVICE || name === nodeLocalUpstreamOf(world)?.name),
    isSpare: service !== undefined && isSpare(service, servers, world),
    service,
    servers,
    backends,
    nodeLocals: nodeLocalsIn(namespace, world),
  };
}

/**
 * With `use_cilium_lrp`, RKE2 makes no DNS Service. Cilium hands its address to NodeLocal DNSCache, which then
 * leaves the node's network (rancher/rke2-charts, packages/rke2-coredns).
 */
function expectedService(namespace: string, world: World): string {
  const { name, service } = world.scope.distribution;
  const isRedirected = name === 'rke2' && nodeLocalsIn(namespace, world).some(({ pod }) => !pod.hostNetwork);
  return isRedirected ? NODE_LOCAL_UPSTREAM_SERVICE : service;
}

/** The DNS Services in each target's namespace, or the one that is missing there. */
export function dnsServiceIds(...worlds: readonly [World, ...World[]]): ObjectId[] {
  return worlds[0].scope.namespaces.flatMap((namespace) => {
    const names = new Set(worlds.flatMap((world) => dnsServicesIn(namespace, world)).map(({ name }) => name));
    if (names.size === 0) names.add(expectedService(namespace, worlds[0]));
    return [...names].map((name) => ({ kind: 'Service', namespace, name }));
  });
}

const likelihood = ({ id, service, isClusterDns }: ServicePath): number =>
  Number(id.namespace === DNS_NAMESPACE) * 4 + Number(service !== undefined) * 2 + Number(isClusterDns);

/** One path for each DNS Service. The first is the likeliest to be the one that pods ask. */
export const dnsServiceOf = (world: World): ServicePath[] =>
  dnsServiceIds(world)
    .map((id) => servicePathOf(id, world))
    .sort((one, other) => likelihood(other) - likelihood(one));

export const isRunning = ({ workload }: Backend): boolean => workload.replicas !== 0;

/** Why questions over one protocol certainly reach no server. */
export type Gap =
  | { readonly gap: 'no-address' | 'no-port' | 'no-backend' | 'no-replicas' }
  | { readonly gap: 'no-such-port-name'; readonly name: string; readonly backend: Backend }
  | { readonly gap: 'no-listener'; readonly port: number; readonly backend: Backend };

/** Where a share of the Service's questions goes. */
export interface Endpoint {
  readonly backend: Backend;
  readonly port: number;
}

/** kube-proxy passes over both kinds (ShouldSkipService in pkg/proxy/util/utils.go). */
export const lacksAddress = ({ isExternalName, clusterIPs }: Service): boolean =>
  isExternalName || clusterIPs[0] === 'None';

/** The Service hop: at least one endpoint, or why there is none. */
export function endpointsOf(
  service: Service,
  backends: readonly Backend[],
  protocol: Protocol,
): Endpoint[] | Gap {
  const entrance = service.ports.find((each) => each.port === DNS_PORT && each.protocol === protocol);
  const running = backends.filter(isRunning);
  if (lacksAddress(service)) return { gap: 'no-address' };
  if (entrance === undefined) return { gap: 'no-port' };
  if (running[0] === undefined) return { gap: backends.length === 0 ? 'no-backend' : 'no-replicas' };
  // A pod that lacks a named port is left out of that port's endpoints.
  const endpoints = running.flatMap((backend) => {
    const port = portInPod(entrance, backend.workload.pod);
    return port === undefined ? [] : { backend, port };
  });
  const name = String(entrance.targetPort);
  return endpoints.length > 0 ? endpoints : { gap: 'no-such-port-name', name, backend: running[0] };
}

function mayListen({ backend: { pod }, port }: Endpoint): boolean {
  if (!isServer(pod) || sidecarDeclares(pod.workload.pod, pod.container, port)) return true;
  const { blocks, hasAllBlocks } = pod.corefile;
  const keys = blocks.flatMap((block) => block.keys);
  // With no server block, CoreDNS starts one of its own.
  if (!hasAllBlocks || keys.length === 0) return true;
  return keys.some((key) => key.scheme === 'dns' && (key.port === port || !hasKnownPort(key, pod)));
}

/** Undefined if a server is reached, or may be. A sidecar need not declare the ports that it listens on. */
export function gapIn(service: Service, backends: readonly Backend[], protocol: Protocol): Gap | undefined {
  const endpoints = endpointsOf(service, backends, protocol);
  if (!Array.isArray(endpoints)) return endpoints;
  const isReached = endpoints.some((each) => hasSidecar(each.backend.workload.pod) || mayListen(each));
  return isReached ? undefined : endpoints[0] && { gap: 'no-listener', ...endpoints[0] };
}

/** Those that get a share of the questions on a port that nothing in their pods is seen to listen on. */
export function unheardEndpoints({ service, backends }: ServicePath): Endpoint[] {
  const endpoints = service && endpointsOf(service, backends, 'UDP');
  return Array.isArray(endpoints) ? endpoints.filter((each) => !mayListen(each)) : [];
}
