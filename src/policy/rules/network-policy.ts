// A pod that any NetworkPolicy selects gets only the traffic that some policy lets through.
import { configsOf, type ForwardConfig, type Upstream } from '../../corefile/config.js';
import { AddressSet } from '../../dns/address-set.js';
import { DNS_PORT } from '../../dns/answer.js';
import { upstreamText } from '../../dns/handlers/forward.js';
import { shownList } from '../../dns/names.js';
import { isLoopback, isUnspecified } from '../../go/net.js';
import type { NetworkPolicy } from '../../kube/kinds/index.js';
import type { TrafficRule } from '../../kube/kinds/network-policy.js';
import { selectsLabels } from '../../kube/label-selector.js';
import type { Place } from '../../kube/place.js';
import { objectKey } from '../../kube/types.js';
import {
  addressesIn,
  holdsSome,
  opensPort,
  opensTo,
  type Peer,
  policiesSelecting,
  type Traffic,
} from '../../model/path/network-policies.js';
import { networkOf } from '../../model/network.js';
import { likelyPort } from '../../model/questions.js';
import type { DnsPod } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import { type Check, defineRule, type Fault } from '../rule.js';

const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name';

// A policy sees the port behind the `kubernetes` Service. These are the usual ones, MicroK8s's last.
const API_SERVER_PORTS = [443, 6443, 8443, 16_443];

// An upstream in one of these may be a Service or a pod, which a selector can match.
const PRIVATE = addressesIn(['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7']);

/** `message` completes "…and no policy lets". */
type BlockedTraffic = Pick<Fault, 'identity' | 'message' | 'isUncertain' | 'isMinor'>;

/** A policy sees a query after the Service has changed its port. */
function queriesTo({ services, corefile, process, container }: DnsPod, protocol: string): Traffic {
  const entrance = services.find((each) => each.port === DNS_PORT && each.protocol === protocol);
  const port = entrance?.target ?? (corefile ? likelyPort(corefile) : process.defaultPort);
  const portNames = container.ports
    .filter((each) => each.containerPort === port && (each.protocol ?? 'TCP') === protocol)
    .flatMap(({ name }) => name ?? []);
  return { protocol, port, portNames };
}

function ingressGaps(rules: readonly TrafficRule[], pod: DnsPod, world: World): BlockedTraffic[] {
  const isElsewhere = (peer: Peer) =>
    holdsSome(peer, networkOf(world).pods) ||
    peer.namespaceSelector?.some(
      ({ key, operator, values }) =>
        key === NAMESPACE_NAME_LABEL &&
        operator === 'In' &&
        values.every((name) => name === pod.workload.namespace),
    ) === false;
  const isBroad = (peer: Peer) =>
    isElsewhere(peer) &&
    [...(peer.namespaceSelector ?? []), ...(peer.podSelector ?? [])].every(
      ({ operator }) => operator !== 'In',
    );
  const admitting = (traffic: Traffic) =>
    rules.filter((rule) => opensPort(rule, traffic) && opensTo(rule, isElsewhere));

  const [udp, tcp] = [queriesTo(pod, 'UDP'), queriesTo(pod, 'TCP')];
  const fix = `Allow UDP ${udp.port} and TCP ${tcp.port} from "namespaceSelector: {}".`;
  const forUdp = admitting(udp);
  if (forUdp.length === 0)
    return [
      {
        identity: 'UDP',
        message: `UDP ${udp.port} in from other namespaces, so their pods resolve no name. ${fix}`,
      },
    ];
  // A rule that lists the port chooses its clients on purpose. One for all ports was written for something else.
  if (!forUdp.some((rule) => rule.ports.length > 0 || opensTo(rule, isBroad)))
    return [
      {
        identity: 'clients',
        message: `UDP ${udp.port} in from all pods, only from those that it selects. ${fix}`,
        isUncertain: true,
      },
    ];
  if (admitting(tcp).length > 0) return [];
  return [
    {
      identity: 'TCP',
      message: `TCP ${tcp.port} in from other namespaces, so answers too long for UDP fail. ${fix}`,
      isMinor: true,
    },
  ];
}

/** The API server is seldom a pod that a selector matches, so a selector counts only with the port spelled out. */
function apiServerGaps(rules: readonly TrafficRule[], { corefile, flavour }: DnsPod): BlockedTraffic[] {
  const isNeeded = corefile
    ? configsOf(corefile.blocks, 'kubernetes').some(({ isInCluster }) => isInCluster)
    : flavour === 'coredns';
  const reaches = (rule: TrafficRule) =>
    API_SERVER_PORTS.some((port) => opensPort(rule, { protocol: 'TCP', port, portNames: [] })) &&
    opensTo(rule, (peer) => rule.ports.length > 0 || holdsSome(peer));
  if (!isNeeded || rules.some(reaches)) return [];
  const message =
    "them reach the API server, so they stop learning of Services and new pods never become ready. Allow TCP to the API server's address and port, usually 443 or 6443.";
  return [{ identity: 'API server', message, isUncertain: true }];
}

function trafficTo(upstream: Upstream, { forcedProtocol }: ForwardConfig): Traffic {
  const { scheme, port } = upstream.kind === 'address' ? upstream : { scheme: 'dns', port: DNS_PORT };
  return { port, protocol: forcedProtocol === 'tcp' || !['dns', 'quic'].includes(scheme) ? 'TCP' : 'UDP' };
}

function mayReach(
  rule: TrafficRule,
  upstream: Upstream,
  forwarder: ForwardConfig,
  { workload }: DnsPod,
): boolean {
  if (upstream.kind === 'unresolved') return true;
  const address = upstream.kind === 'address' ? AddressSet.only(upstream.ip) : undefined;
  const mayBePod = address !== undefined && !address.intersect(PRIVATE).isEmpty;
  // The usual rule that lets every pod ask the cluster's DNS leads CoreDNS only to itself.
  const selectsOthers = ({ ipBlock, podSelector = [] }: Peer) =>
    ipBlock === undefined && (podSelector.length === 0 || !selectsLabels(podSelector, workload.pod.labels));
  return (
    opensPort(rule, trafficTo(upstream, forwarder)) &&
    opensTo(rule, (peer) => holdsSome(peer, address) || (mayBePod && selectsOthers(peer)))
  );
}

const isLocal = (upstream: Upstream): boolean =>
  upstream.kind === 'address' && (isLoopback(upstream.ip) || isUnspecified(upstream.ip));

/** One for the first forwarder that is cut off: a policy that forgets one usually forgets all. */
function upstreamGaps(rules: readonly TrafficRule[], pod: DnsPod): BlockedTraffic[] {
  const cut = configsOf(pod.corefile?.blocks ?? [], 'forward').find((forwarder) =>
    forwarder.upstreams.every(
      (upstream) => !isLocal(upstream) && !rules.some((rule) => mayReach(rule, upstream, forwarder, pod)),
    ),
  );
  const first = cut?.upstreams[0];
  if (cut === undefined || first === undefined) return [];
  const { protocol, port } = trafficTo(first, cut);
  const upstreams = shownList(cut.upstreams.map(upstreamText), 'or');
  const names = cut.zone === '.' ? 'outside names' : `names in ${printable(cut.zone)}`;
  const message = `them reach ${first.kind === 'file' ? 'the resolvers in ' : ''}${upstreams}, so ${names} do not resolve. Allow ${protocol === 'UDP' ? 'UDP and TCP' : 'TCP'} ${port} to those addresses.`;
  return [{ identity: `upstreams ${cut.zone}`, message }];
}

/** The policy that the change writes or deletes. A fault in any other is reported at the written object. */
function placeOf(
  isolating: readonly [NetworkPolicy, ...NetworkPolicy[]],
  { writtenKeys, deletedKeys }: World,
): Place {
  const written = isolating.find((policy) => writtenKeys.has(objectKey(policy)));
  const [{ kind, namespace }] = isolating;
  const prefix = objectKey({ kind, namespace, name: '' });
  const deleted = [...deletedKeys].find((key) => key.startsWith(prefix));
  if (written !== undefined || deleted === undefined)
    return { object: written ?? isolating[0], path: '/spec' };
  return { object: { kind, namespace, name: deleted.slice(prefix.length) }, path: '' };
}

const check: Check<DnsPod> = (pod, world) => {
  const policies = policiesSelecting(pod.workload, world);
  return (['ingress', 'egress'] as const).flatMap((direction) => {
    const [first, ...others] = policies.filter((policy) => policy[direction] !== undefined);
    if (first === undefined) return [];
    const isolating = [first, ...others] as const;
    const rules = isolating.flatMap((policy) => policy[direction] ?? []);
    const gaps =
      direction === 'ingress'
        ? ingressGaps(rules, pod, world)
        : [...apiServerGaps(rules, pod), ...upstreamGaps(rules, pod)];
    const names = shownList(
      isolating.map(({ name }) => name),
      'and',
    );
    const start = `The ${direction} of ${workloadName(pod.workload)}'s pods is restricted by NetworkPolicy ${names}, and no policy lets`;
    return gaps.map((gap) => ({
      ...gap,
      place: placeOf(isolating, world),
      message: `${start} ${gap.message}`,
    }));
  });
};

export const networkPolicy = defineRule({
  id: 'network-policy',
  title: 'A NetworkPolicy cuts the DNS pods off',
  severity: 'warn',
  on: { pod: check },
});
