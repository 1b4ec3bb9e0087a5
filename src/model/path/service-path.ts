// The DNS Service with every server behind it. Whether DNS is reached is a question about all of them together.
import { DNS_PORT } from '../../dns/answer.js';
import type { Service, Workload } from '../../kube/kinds/index.js';
import { hasSidecar, sidecarDeclares } from '../../kube/pod-template.js';
import type { ObjectId } from '../../kube/types.js';
import { selects } from './dns-service.js';
import { networkOf } from '../network.js';
import { hasAddressIn, hasKnownPort } from '../questions.js';
import { mayServeDns, runsCoredns } from '../scope.js';
import { type DnsPod, dnsPodOf, isServer, runningRelease } from '../server.js';
import type { World } from '../world.js';

export interface Backend {
  readonly workload: Workload;
  /** Undefined for a DNS server that is not CoreDNS. */
  readonly pod: DnsPod | undefined;
}

export interface ServicePath {
  readonly id: ObjectId;
  /** It is the Service that the distribution gives to pods, not one that is named after a target. */
  readonly isClusterDns: boolean;
  /** Undefined when it does not exist or is not in sight. */
  readonly service: Service | undefined;
  /** Every DNS server in its namespace. */
  readonly servers: readonly Backend[];
  /** Those that it selects. Without the Service, the guarded ones. */
  readonly backends: readonly Backend[];
  /** The NodeLocal DNSCaches in its namespace. */
  readonly caches: readonly Workload[];
  /** Pods do not ask it. NodeLocal DNSCache does, on their behalf. */
  readonly isNodeLocalUpstream: boolean;
  /** Pods ask another Service in its namespace, such as when an installer and a chart each made one. */
  readonly isSpare: boolean;
}

/** A Service that is only named after a target may as well be one for its metrics. */
export const isDnsService = (service: Service, { scope }: World): boolean =>
  scope.servicesIn(service.namespace).includes(service.name) &&
  (service.name === scope.distribution.service || service.ports.some(({ port }) => port === DNS_PORT));

/** The kubelets' settings tell. Without them, the distribution's Service counts while it has a server. */
function isSpare(service: Service, servers: readonly Backend[], world: World): boolean {
  const { clusterDns } = networkOf(world);
  const others = world.objects
    .ofKind('Service')
    .filter((each) => each !== service && each.namespace === service.namespace && isDnsService(each, world));
  if (hasAddressIn(service, clusterDns) || !isDnsService(service, world)) return false;
  return others.some(
    (other) =>
      hasAddressIn(other, clusterDns) ||
      (other.name === world.scope.distribution.service &&
        other.ports.some(({ port }) => port === DNS_PORT) &&
        servers.some(({ workload }) => selects(other, workload))),
  );
}

export function servicePathOf(id: ObjectId, world: World): ServicePath {
  const { objects, scope } = world;
  const service = objects.get('Service', id.namespace, id.name);
  const servers = objects
    .workloads()
    .filter((workload) => workload.namespace === id.namespace && mayServeDns(workload, scope))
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
  return {
    id,
    isClusterDns: id.name === scope.distribution.service,
    isNodeLocalUpstream: !scope.servicesIn(id.namespace).includes(id.name),
    isSpare: service !== undefined && isSpare(service, servers, world),
    service,
    servers,
    backends,
    caches: objects
      .workloads()
      .filter((workload) => workload.namespace === id.namespace && scope.roleOf(workload) === 'node-local'),
  };
}

/** The distribution's Service in each target's namespace, whether or not it exists, and any other DNS Service. */
export function dnsServiceIds(...worlds: readonly [World, ...World[]]): ObjectId[] {
  const [{ scope }] = worlds;
  const found = worlds.flatMap((world) =>
    world.objects.ofKind('Service').filter((each) => isDnsService(each, world)),
  );
  return scope.namespaces.flatMap((namespace) => {
    const names = new Set(found.filter((each) => each.namespace === namespace).map(({ name }) => name));
    return [...(names.size > 0 ? names : [scope.distribution.service])].map((name) => ({
      kind: 'Service',
      namespace,
      name,
    }));
  });
}

/** One path for each DNS Service. */
export const dnsServiceOf = (world: World): ServicePath[] =>
  dnsServiceIds(world).map((id) => servicePathOf(id, world));

export const isRunning = ({ workload }: Backend): boolean => workload.replicas !== 0;

/** Why questions over one protocol certainly reach no server. */
export type Gap =
  | { readonly gap: 'no-port' | 'no-backend' | 'no-replicas' }
  | { readonly gap: 'no-such-port-name'; readonly name: string; readonly backend: Backend }
  | { readonly gap: 'no-listener'; readonly port: number; readonly backend: Backend };

/** A container need not declare the ports that it listens on, so only `any` gives certainty. */
type Sidecars = 'any' | 'declared';

function mayListen({ pod }: Backend, port: number, sidecars: Sidecars): boolean {
  if (!isServer(pod)) return true;
  const template = pod.workload.pod;
  if (sidecars === 'any' ? hasSidecar(template) : sidecarDeclares(template, pod.container, port)) return true;
  const { blocks, hasAllBlocks } = pod.corefile;
  const keys = blocks.flatMap((block) => block.keys);
  // With no server block, CoreDNS starts one of its own.
  if (!hasAllBlocks || keys.length === 0) return true;
  return keys.some((key) => key.scheme === 'dns' && (key.port === port || !hasKnownPort(key, pod)));
}

function gapAt(
  backend: Backend,
  target: number | string,
  protocol: string,
  sidecars: Sidecars = 'any',
): Gap | undefined {
  if (typeof target === 'number')
    return mayListen(backend, target, sidecars) ? undefined : { gap: 'no-listener', port: target, backend };
  // A named port must have the protocol too (FindPort in pkg/api/v1/pod/util.go).
  const { containers, initContainers } = backend.workload.pod;
  const port = [...containers, ...initContainers]
    .flatMap(({ ports }) => ports)
    .find((each) => each.name === target && (each.protocol ?? 'TCP') === protocol)?.containerPort;
  return port === undefined
    ? { gap: 'no-such-port-name', name: target, backend }
    : gapAt(backend, port, protocol, sidecars);
}

/** Undefined if a server is reached, or may be. */
export function gapIn(
  service: Service,
  backends: readonly Backend[],
  protocol: 'UDP' | 'TCP',
): Gap | undefined {
  const entrance = service.ports.find((each) => each.port === DNS_PORT && each.protocol === protocol);
  if (entrance === undefined) return { gap: 'no-port' };
  if (backends.length === 0) return { gap: 'no-backend' };
  const gaps = backends.filter(isRunning).map((backend) => gapAt(backend, entrance.targetPort, protocol));
  if (gaps.length === 0) return { gap: 'no-replicas' };
  return gaps.includes(undefined) ? undefined : gaps[0];
}

/** The servers that get a share of the questions on a port that nothing in their pods is seen to listen on. */
export function deafBackends({ service, backends }: ServicePath): Extract<Gap, { gap: 'no-listener' }>[] {
  const entrance = service?.ports.find((each) => each.port === DNS_PORT && each.protocol === 'UDP');
  if (entrance === undefined) return [];
  return backends
    .filter(isRunning)
    .map((backend) => gapAt(backend, entrance.targetPort, 'UDP', 'declared'))
    .filter((gap) => gap?.gap === 'no-listener');
}
