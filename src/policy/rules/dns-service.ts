// Pods know only the Service's address. With every CoreDNS healthy, one wrong label or port still ends all DNS.
import { DNS_PORT } from '../../dns/answer.js';
import { parseIP } from '../../go/net.js';
import type { Service } from '../../kube/kinds/index.js';
import type { Place } from '../../kube/place.js';
import { hasSidecar } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { cannotStart } from '../../model/corefile.js';
import { likelyPort } from '../../model/questions.js';
import { networkOf } from '../../model/network.js';
import { hasAddressIn, isNodeLocalAddress } from '../../model/path/dns-service.js';
import {
  type Gap,
  gapIn,
  isRunning,
  lacksAddress,
  type Protocol,
  type ServicePath,
  unheardEndpoints,
} from '../../model/path/service-path.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { labelOf } from '../outage/fault.js';
import { type Check, defineRule, type Fault } from '../rule.js';

const labelsText = (labels: ReadonlyMap<string, string>): string =>
  printable([...labels].map(([key, value]) => `${key}=${value}`).join(',')) || 'none';

function describeSelector(service: Service, { servers, backends }: ServicePath): [string, Place[]] {
  if (service.selector.size === 0)
    return [
      "It has no selector, so Kubernetes no longer keeps its endpoints. Select the DNS pods' labels, unless something else writes its EndpointSlices.",
      [{ object: service, path: '/spec' }],
    ];
  const running = servers.filter(isRunning).map(({ workload }) => workload);
  const others = running
    .slice(0, 2)
    .map((each) => `${workloadName(each)} has ${labelsText(each.pod.labels)}`);
  const found =
    backends.length === 0 ? "no DNS server's pods have" : 'only a server that is scaled to zero has';
  const fix =
    others.length === 0
      ? '. Run a server with those labels.'
      : `: ${listOf(others, 'and')}. Make the two agree. To move to other labels, first run pods that have both the old and the new ones, then change the selector, and only then drop the old ones.`;
  const labels = running.map((object) => ({ object, path: '/spec/template/metadata/labels' }));
  return [
    `It selects ${labelsText(service.selector)}, which ${found}${fix}`,
    [{ object: service, path: '/spec/selector' }, ...labels],
  ];
}

/** What is wrong and how to do it safely, with the fields that may be at fault. */
export function describeGap(
  gap: Gap,
  service: Service,
  path: ServicePath,
  protocol: string,
): [string, Place[]] {
  const ports = { object: service, path: '/spec/ports' };
  switch (gap.gap) {
    case 'no-port':
      return [`It has no port ${DNS_PORT} for ${protocol}. Add one with "protocol: ${protocol}".`, [ports]];
    case 'no-address': {
      const [field, value] = service.isExternalName ? ['type', 'ExternalName'] : ['clusterIP', 'None'];
      const text = `It has "${field}: ${value}", so it has no address, and pods ask DNS by address. Keep it a ClusterIP Service with the address that the kubelets give to pods, and add a second Service for any other use.`;
      return [text, [{ object: service, path: `/spec/${field}` }]];
    }
    case 'no-backend':
    case 'no-replicas':
      return describeSelector(service, path);
    case 'no-such-port-name': {
      const { workload } = gap.backend;
      const namesake = workload.pod.containers
        .flatMap((each) => each.ports)
        .find(({ name }) => name === gap.name);
      const fix = namesake
        ? `That port is ${printable(namesake.protocol ?? 'TCP')}. Name one with "protocol: ${protocol}", or give the Service the number.`
        : 'To rename a port, first give the Service its number, then rename it in the pod, and then in the Service.';
      const text = `Its targetPort is ${quoted(gap.name)}, but ${workloadName(workload)} has no ${protocol} port of that name. ${fix}`;
      return [
        text,
        [ports, { object: workload, path: `${gap.backend.pod?.path ?? '/spec/template/spec'}/ports` }],
      ];
    }
    case 'no-listener': {
      const { workload, pod } = gap.backend;
      const served = pod?.corefile ? likelyPort(pod.corefile) : gap.port;
      const both = [served, gap.port].sort((one, other) => one - other).map((port) => `.:${port}`);
      const fix =
        served === gap.port
          ? `Pods speak plain DNS, so keep a block such as ".:${gap.port} {".`
          : `To move to another port, first serve both, as in "${both.join(' ')} {", then change targetPort, and only then drop the old one.`;
      const text = `It sends to port ${gap.port} of ${workloadName(workload)}, on which no server block listens. ${fix}`;
      return [text, [ports, { object: workload, path: pod?.path ?? '' }]];
    }
  }
}

const wasReaching = (before: ServicePath | undefined, protocol: Protocol): boolean =>
  before?.service !== undefined && gapIn(before.service, before.backends, protocol) === undefined;

/** Deleting the last server or scaling it to zero is dns-removal's to judge. */
function isRemoval({ servers }: ServicePath, before: ServicePath | undefined): boolean {
  const running = new Set(servers.filter(isRunning).map(({ workload }) => objectKey(workload)));
  return before?.backends.every(({ workload }) => !running.has(objectKey(workload))) === true;
}

function isWorthReporting(gap: Gap, path: ServicePath, before: ServicePath | undefined): boolean {
  // A CoreDNS that is there for other names may well be headless.
  if (gap.gap === 'no-address') return path.isClusterDns || wasReaching(before, 'UDP');
  if (gap.gap !== 'no-backend' && gap.gap !== 'no-replicas') return true;
  // Installers may write the Service before its server.
  if (!wasReaching(before, 'UDP')) return gap.gap === 'no-backend' && path.servers.length > 0;
  return !isRemoval(path, before);
}

const mendsCorefile = ({ gap }: Gap, before: ServicePath | undefined): boolean =>
  gap === 'no-listener' &&
  before?.backends.some(({ pod }) => pod && (pod.corefile === undefined || cannotStart(pod.corefile))) ===
    true;

const EFFECTS = {
  UDP: 'reaches no DNS server, so pods can resolve nothing',
  TCP: 'reaches no DNS server over TCP, so long answers and NodeLocal DNSCache fail',
};

const UPSTREAM_EFFECT =
  'reaches no DNS server, so NodeLocal DNSCache, which forwards to it, resolves no Service name';

function effectOf(protocol: Protocol, { isNodeLocalUpstream }: ServicePath, isSpare: boolean): string {
  if (isSpare) return `reaches no DNS server over ${protocol}, though pods seem to ask another Service`;
  return isNodeLocalUpstream && protocol === 'UDP' ? UPSTREAM_EFFECT : EFFECTS[protocol];
}

/** UDP decides, except for NodeLocal DNSCache's upstream: its stock Corefile forwards with force_tcp. */
function worstGap(service: Service, path: ServicePath): { gap: Gap; protocol: Protocol } | undefined {
  const [udp, tcp] = [gapIn(service, path.backends, 'UDP'), gapIn(service, path.backends, 'TCP')];
  if (path.isNodeLocalUpstream && tcp === undefined) return undefined;
  return udp ? { gap: udp, protocol: 'UDP' } : tcp && { gap: tcp, protocol: 'TCP' };
}

/** Pods may have asked another address, or NodeLocal DNSCache may go on answering at the old one. */
function mayDoWithoutAddress({ service, nodeLocals, isClusterDns }: ServicePath, world: World): boolean {
  const { clusterDns } = networkOf(world);
  const isBypassed = clusterDns.length > 0 && service !== undefined && !hasAddressIn(service, clusterDns);
  return !isClusterDns || isBypassed || nodeLocals.length > 0;
}

function gapFaults(
  service: Service,
  path: ServicePath,
  world: World,
  before: ServicePath | undefined,
): Fault[] {
  const worst = worstGap(service, path);
  if (worst === undefined || !isWorthReporting(worst.gap, path, before)) return [];
  const { gap, protocol } = worst;
  const isLost = wasReaching(before, protocol);
  // Some installers never serve TCP, and a Service without a selector gets its endpoints from elsewhere.
  const mayBeMeant = protocol === 'TCP' || (gap.gap === 'no-backend' && service.selector.size === 0);
  if (!isLost && mayBeMeant) return [];

  const earlier = before?.service ? before : path;
  const { isSpare } = earlier;
  const effect = effectOf(protocol, path, isSpare);
  const [text, places] = describeGap(gap, service, path, protocol);
  return [
    {
      identity: protocol,
      place: places.find(({ object }) => world.writtenKeys.has(objectKey(object))) ?? {
        object: service,
        path: '',
      },
      message: `${isLost ? 'After this write, ' : ''}${labelOf(service)} ${effect}. ${text}`,
      isUncertain: isSpare || mayBeMeant || (gap.gap === 'no-address' && mayDoWithoutAddress(earlier, world)),
      neverWorked: !isLost || mendsCorefile(gap, before),
    },
  ];
}

/** A sidecar may always have listened there, so with one only the write that changes the port is told. */
function unheardFaults(service: Service, path: ServicePath, before: ServicePath | undefined): Fault[] {
  if (gapIn(service, path.backends, 'UDP') !== undefined) return [];
  const earlier =
    before?.service && unheardEndpoints(before).map(({ backend }) => objectKey(backend.workload));
  return unheardEndpoints(path).flatMap(({ backend: { workload, pod }, port }) => {
    const isOpen = hasSidecar(workload.pod);
    if (isOpen && (earlier?.includes(objectKey(workload)) ?? true)) return [];
    const effect = isOpen
      ? 'Unless a sidecar does, they are lost. Make the ports agree, or declare that port in the sidecar.'
      : 'That share is lost. Serve that port there, or give the Service a port name that each pod numbers for itself.';
    return {
      identity: `share of ${objectKey(workload)}`,
      place: { object: workload, path: pod?.path ?? '' },
      message: `${labelOf(service)} sends questions to port ${port} of ${workloadName(workload)}, on which no server block listens. ${effect}`,
      isMinor: true,
    };
  });
}

/** kube-proxy drops what it cannot deliver on the same node (pkg/proxy/topology.go). */
function nodeFaults(service: Service, { backends }: ServicePath): Fault[] {
  const running = backends.filter(isRunning).map(({ workload }) => workload);
  const [first] = running;
  if (!service.staysOnNode || first === undefined || running.some(({ kind }) => kind === 'DaemonSet'))
    return [];
  const message = `${labelOf(service)} has internalTrafficPolicy: Local, so pods resolve nothing on a node without a pod of ${workloadName(first)}. Run the server as a DaemonSet, or use trafficDistribution, which falls back to other nodes.`;
  return [
    {
      identity: 'node',
      place: { object: service, path: '/spec/internalTrafficPolicy' },
      message,
      isMinor: true,
    },
  ];
}

/** The Service must keep the address that pods have in their resolv.conf. */
function addressFaults(service: Service, world: World, before: ServicePath | undefined): Fault[] {
  const { clusterDns } = networkOf(world);
  const [texts, whose] =
    clusterDns.length > 0
      ? [clusterDns, 'the kubelets give pods']
      : [before?.service?.clusterIPs ?? [], 'running pods ask'];
  const wanted = texts.find((text) => parseIP(text) !== undefined);
  if (wanted === undefined || texts.some(isNodeLocalAddress) || hasAddressIn(service, texts)) return [];
  const [own] = service.clusterIPs;
  // An update that names no address keeps the one that is there.
  if (own === undefined && before?.service !== undefined) return [];
  const found = own === undefined ? 'would get any free address' : `has the address ${printable(own)}`;
  const message = `${labelOf(service)} ${found}, but ${whose} ${printable(wanted)}. Set clusterIP to that address.`;
  return [
    { identity: 'address', place: { object: service, path: '/spec/clusterIP' }, message, isUncertain: true },
  ];
}

const check: Check<ServicePath> = (path, world, before) => {
  const { service } = path;
  if (service === undefined) return [];
  return [
    ...gapFaults(service, path, world, before),
    ...unheardFaults(service, path, before),
    ...nodeFaults(service, path),
    ...(path.isClusterDns && !lacksAddress(service) ? addressFaults(service, world, before) : []),
  ];
};

export const dnsService = defineRule({
  id: 'dns-service',
  title: 'The DNS Service reaches no CoreDNS',
  severity: 'deny',
  on: { service: check },
});
