// What the policies that select the DNS pods keep in or out.
import { POD_LABEL_KEY } from '../../catalog/distributions.js';
import { configsOf, type ForwardConfig, type Upstream } from '../../corefile/config.js';
import { AddressSet } from '../../dns/address-set.js';
import { DNS_PORT } from '../../dns/answer.js';
import { upstreamText } from '../../dns/handlers/forward.js';
import { shownList } from '../../dns/names.js';
import { isLoopback, isUnspecified, parseCIDR } from '../../go/net.js';
import { MAYBE, NAMESPACE_NAME, YES } from '../../kube/network/conditions.js';
import {
  type Decision,
  decide,
  policiesIn,
  policiesOf,
  type PodPolicies,
} from '../../model/network-policy/decide.js';
import { mayHavePods } from '../../model/network-policy/clients.js';
import { podsAt } from '../../model/network-policy/destinations.js';
import { ON_NODE, type Peer, podPeer, type Traffic, workloadPeer } from '../../model/network-policy/peers.js';
import { networkOf } from '../../model/network.js';
import { forcesTcp, nodeLocalInFront } from '../../model/node-local/questions.js';
import type { Protocol } from '../../model/path/service-path.js';
import { likelyPort } from '../../model/questions.js';
import type { DnsPod } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import type { Check, Fault } from '../rule.js';
import { placeOf, restrictedBy } from './wording.js';

// A policy sees the port behind the `kubernetes` Service. These are the usual ones, MicroK8s's last.
const API_SERVER_PORTS = [443, 6443, 8443, 16_443];

const API_SERVER: Peer = { roles: { 'api-server': YES, node: MAYBE, outside: MAYBE } };

// An upstream in one of these may be a Service or a pod, which a selector can match.
const PRIVATE = AddressSet.of(
  ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'].flatMap(
    (text) => parseCIDR(text) ?? [],
  ),
);

/** `message` completes "…and no policy lets". */
type Blocked = Omit<Fault, 'place'> & { readonly decision: Decision };

const isDenied = ({ verdict }: Decision): boolean => verdict === 'denied';

/** A rule that lists a port chooses its peers on purpose. One for all ports was written for something else. */
const isMeant = ({ allowing }: Decision): boolean => allowing.some(({ ports }) => ports !== YES);

function queriesTo(
  { services, corefile, process, workload }: DnsPod,
  protocol: Protocol,
  world: World,
): Traffic {
  const entrance = services.find((each) => each.port === DNS_PORT && each.protocol === protocol);
  const port = entrance?.target ?? (corefile ? likelyPort(corefile) : process.defaultPort);
  return podsAt(workload, protocol, port, world).traffic;
}

const fixFor = (udp: Traffic, tcp: Traffic): string =>
  `Allow UDP ${udp.port} and TCP ${tcp.port} in a rule with no "from". A namespaceSelector leaves out NodeLocal DNSCache and all else on the nodes' network.`;

function gapFromNodeLocal(
  policies: PodPolicies,
  { workload }: DnsPod,
  traffic: Traffic,
  world: World,
): Blocked | undefined {
  const decision = decide(policies, workloadPeer(workload, world), traffic);
  const from = workload.pod.hostNetwork
    ? "other nodes' own addresses"
    : `the pods of ${workloadName(workload)}`;
  const message = `${traffic.protocol} ${traffic.port} in from ${from}, so NodeLocal DNSCache resolves no Service name`;
  return isDenied(decision) ? { identity: 'NodeLocal', decision, message, isUncertain: true } : undefined;
}

/** Where a rule chooses the clients of DNS: the namespaces, of those that were read, that it leaves out. */
function gapFromNamespaces(policies: PodPolicies, udp: Traffic, world: World): Blocked | undefined {
  const left = world.objects
    .ofKind('Namespace')
    .filter(({ name }) => mayHavePods(name) && name !== policies.pod.namespace)
    .map(({ name }) => ({ name, decision: decide(policies, podPeer({ namespace: name }, world), udp) }))
    .filter(({ decision }) => isDenied(decision));
  const names = left.map(({ name }) => name);
  const message = `UDP ${udp.port} in from ${shownList(names, 'or')}, so pods there resolve no name`;
  return (
    left[0] && {
      identity: `namespaces ${names.join()}`,
      decision: left[0].decision,
      message,
      isUncertain: true,
    }
  );
}

function gapFromPods(policies: PodPolicies, udp: Traffic, tcp: Traffic, world: World): Blocked | undefined {
  const unlike = new Map([[NAMESPACE_NAME, policies.pod.namespace ?? '']]);
  const anyPod: Peer = { roles: { pod: YES }, unlike, addresses: networkOf(world).pods };
  const overUdp = decide(policies, anyPod, udp);
  if (isDenied(overUdp)) {
    const message = `UDP ${udp.port} in from other namespaces, so their pods resolve no name`;
    return { identity: 'UDP', decision: overUdp, message };
  }
  const labels = new Map([[NAMESPACE_NAME, '']]);
  const ofPlainPod = decide(
    policies,
    { ...anyPod, labels, hasAllLabels: true, hasAllNamespaceLabels: true },
    udp,
  );
  if (isDenied(ofPlainPod) && !isMeant(overUdp)) {
    const message = `UDP ${udp.port} in from all pods, only from those that it selects`;
    return { identity: 'clients', decision: ofPlainPod, message, isUncertain: true };
  }
  const leftOut = isDenied(ofPlainPod) ? gapFromNamespaces(policies, udp, world) : undefined;
  if (leftOut) return leftOut;
  const overTcp = decide(policies, anyPod, tcp);
  const message = `TCP ${tcp.port} in from other namespaces, so answers too long for UDP fail`;
  return isDenied(overTcp) ? { identity: 'TCP', decision: overTcp, message, isMinor: true } : undefined;
}

function ingressGaps(policies: PodPolicies, pod: DnsPod, world: World): Blocked[] {
  const [udp, tcp] = [queriesTo(pod, 'UDP', world), queriesTo(pod, 'TCP', world)];
  const nodeLocal = pod.flavour === 'coredns' ? nodeLocalInFront(world) : undefined;
  // With the kubelets' settings unseen, pods may still ask CoreDNS themselves.
  const isOnlyClient =
    nodeLocal && (networkOf(world).clusterDns.length > 0 || !nodeLocal.workload.pod.hostNetwork);
  const gap =
    (nodeLocal && gapFromNodeLocal(policies, nodeLocal, forcesTcp(nodeLocal) ? tcp : udp, world)) ??
    (isOnlyClient ? undefined : gapFromPods(policies, udp, tcp, world));
  return gap ? [{ ...gap, message: `${gap.message}. ${fixFor(udp, tcp)}` }] : [];
}

/** The API server is seldom a pod that a selector matches, so a selector counts only with the port spelled out. */
function apiServerGaps(policies: PodPolicies, { corefile, flavour }: DnsPod): Blocked[] {
  const isNeeded = corefile
    ? configsOf(corefile.blocks, 'kubernetes').some(({ isInCluster }) => isInCluster)
    : flavour === 'coredns';
  const to = (peer: Peer) =>
    API_SERVER_PORTS.map((port) => decide(policies, peer, { protocol: 'TCP', port, portNames: [] }));
  const [decision, ...others] = isNeeded ? to(API_SERVER) : [];
  if (!decision || ![decision, ...others].every(isDenied) || to({ roles: { pod: YES } }).some(isMeant))
    return [];
  const message =
    "them reach the API server, so they stop learning of Services and new pods never become ready. Allow TCP to the API server's address and port, usually 443 or 6443.";
  return [{ identity: 'API server', decision, message, isUncertain: true }];
}

function trafficTo(upstream: Upstream, { forcedProtocol }: ForwardConfig): Traffic {
  const { scheme, port } = upstream.kind === 'address' ? upstream : { scheme: 'dns', port: DNS_PORT };
  return { port, protocol: forcedProtocol === 'tcp' || !['dns', 'quic'].includes(scheme) ? 'TCP' : 'UDP' };
}

/** Undefined if it may be reached. */
function denialOf(upstream: Upstream, traffic: Traffic, policies: PodPolicies): Decision | undefined {
  const ip = upstream.kind === 'address' ? upstream.ip : undefined;
  if (upstream.kind === 'unresolved' || (ip && (isLoopback(ip) || isUnspecified(ip)))) return undefined;
  const addresses = ip && AddressSet.only(ip);
  const decision = decide(policies, { ...ON_NODE, roles: { outside: YES, node: MAYBE }, addresses }, traffic);
  // The usual rule that lets every pod ask the cluster's DNS leads these pods only to themselves.
  const unlike = new Map([[POD_LABEL_KEY, policies.pod.labels?.get(POD_LABEL_KEY) ?? '']]);
  const mayBePod = addresses !== undefined && !addresses.intersect(PRIVATE).isEmpty;
  const reachesPod =
    mayBePod && !isDenied(decide(policies, { roles: { pod: YES }, unlike, addresses }, traffic));
  return isDenied(decision) && !reachesPod ? decision : undefined;
}

/** One for the first forwarder that is cut off: a policy that forgets one usually forgets all. */
function upstreamGaps(policies: PodPolicies, pod: DnsPod): Blocked[] {
  for (const forwarder of configsOf(pod.corefile?.blocks ?? [], 'forward')) {
    const { upstreams, zone } = forwarder;
    const denials = upstreams.map((upstream) => denialOf(upstream, trafficTo(upstream, forwarder), policies));
    const [[first], [decision]] = [upstreams, denials];
    if (first === undefined || decision === undefined || denials.includes(undefined)) continue;
    const { protocol, port } = trafficTo(first, forwarder);
    const names = zone === '.' ? 'outside names' : `names in ${printable(zone)}`;
    const message = `them reach ${first.kind === 'file' ? 'the resolvers in ' : ''}${shownList(upstreams.map(upstreamText), 'or')}, so ${names} do not resolve. Allow ${protocol === 'UDP' ? 'UDP and TCP' : 'TCP'} ${port} to those addresses.`;
    return [{ identity: `upstreams ${zone}`, decision, message }];
  }
  return [];
}

export const serverFaults: Check<DnsPod> = (pod, world) => {
  const { workload } = pod;
  const inNamespace = policiesIn(workload.namespace, world);
  if (inNamespace.sections.length === 0) return [];
  const peer = workloadPeer(workload, world);
  return (['ingress', 'egress'] as const).flatMap((direction) => {
    const policies = policiesOf(peer, direction, inNamespace);
    if (policies.applying.length === 0) return [];
    const gaps =
      direction === 'ingress'
        ? ingressGaps(policies, pod, world)
        : [...apiServerGaps(policies, pod), ...upstreamGaps(policies, pod)];
    return gaps.map(({ decision, ...gap }) => ({
      ...gap,
      place: placeOf(decision, world) ?? { object: workload, path: '' },
      message: `The ${direction} of ${workloadName(workload)}'s pods ${restrictedBy(decision)} ${gap.message}`,
    }));
  });
};
