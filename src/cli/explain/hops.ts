// The way of a pod's question to its reply, as a list of hops. Inside a server, the steps are the model's trace.
import type { Problem } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { withFinalDot } from '../../corefile/zones.js';
import { AddressSet } from '../../dns/address-set.js';
import { fateOf, questionFor } from '../../dns/answer.js';
import type { Answer, Ending, Question, Surroundings } from '../../dns/types.js';
import type { IpAddress } from '../../go/net.js';
import { printable, quoted } from '../../text/printable.js';
import { forcesTcp, nodeLocalHopOf, nodeLocalInFront } from '../../model/node-local/questions.js';
import { cannotStart, type LoadedCorefile } from '../../model/corefile.js';
import { destinationsOf, podsAt } from '../../model/network-policy/destinations.js';
import { ON_NODE, type Peer, podPeer, workloadPeer } from '../../model/network-policy/peers.js';
import { networkOf } from '../../model/network.js';
import { nodeLocalUpstreamOf } from '../../model/node-local/upstream.js';
import {
  dnsServiceOf,
  type Protocol,
  type ServicePath,
  servicePathOf,
} from '../../model/path/service-path.js';
import { lookUpAsPod, type PodLookUp, type PodQuery } from '../../model/path/pod-look-up.js';
import { asksClusterDns } from '../../model/resolv-conf.js';
import { askerOf, portAsked } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import type { ClientPod } from './client.js';
import { type Passage, passageOf } from './policy-hop.js';
import { deliveriesOf, type Delivery, type ExplainedWorld } from './service-hop.js';

export interface PathQuery extends PodQuery, Pick<Question, 'type' | 'protocol'> {
  /** Undefined for every pod. */
  readonly client: IpAddress | undefined;
  /** Undefined for any pod of the namespace. */
  readonly pod?: ClientPod | undefined;
}

export interface SourceLine {
  /** The ConfigMap's key. */
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

export interface PathStep {
  /** Whole sentences. */
  readonly step: string;
  readonly source?: SourceLine | undefined;
}

export interface PathHop {
  readonly kind: 'NodeLocal DNSCache' | 'Network policies' | 'Service' | 'CoreDNS';
  /** Which one it is. Empty where none is in sight. */
  readonly name: string;
  readonly steps: readonly PathStep[];
  /** Of a hop of network policies. */
  readonly passage?: Passage;
}

export interface QuestionPath extends PodLookUp {
  /** The workloads that treat the question so. */
  readonly servers: readonly string[];
  /** From the pod onward, for the name that ends the look-up. */
  readonly hops: readonly PathHop[];
  /** The last step of the meant name, if that came to nothing. */
  readonly meantMiss?: PathStep | undefined;
}

function stepAt(
  { step, at }: { step: string; at?: Position | undefined },
  { pod }: LoadedCorefile,
): PathStep {
  const file = at && pod.files.fileAt(at.file);
  if (at === undefined || file === undefined) return { step };
  const text = file.text.split('\n', at.line)[at.line - 1] ?? '';
  return { step, source: { file: file.key, line: at.line, text } };
}

function serviceHop({ service }: ServicePath, { step }: Delivery, world: World): PathHop {
  if (service === undefined) return { kind: 'Service', name: '', steps: [{ step }] };
  const { clusterDns } = networkOf(world);
  const [address] = service.clusterIPs;
  const isBypassed =
    address !== undefined &&
    nodeLocalInFront(world) === undefined &&
    clusterDns.length > 0 &&
    !clusterDns.some((ip) => service.clusterIPs.includes(ip));
  const detour = `The kubelets send pods to ${printable(clusterDns.join(', '))}, which is taken to lead here.`;
  const name = `${service.namespace}/${service.name}${address === undefined ? '' : ` at ${address}`}`;
  return {
    kind: 'Service',
    name: printable(name),
    steps: [...(isBypassed ? [{ step: detour }] : []), { step }],
  };
}

function serverHop({ workload, isAssumed, release, flavour }: DnsPod, steps: readonly PathStep[]): PathHop {
  const name = isAssumed ? 'with no workload in sight' : workloadName(workload);
  const why = flavour === 'coredns' ? release.reason : 'which its image embeds';
  const step = `It is read as CoreDNS ${release.version ?? ''}, ${why}.`;
  return {
    kind: flavour === 'coredns' ? 'CoreDNS' : 'NodeLocal DNSCache',
    name,
    steps: [{ step }, ...steps],
  };
}

/** The part of the way from one hop onward. */
interface Leg {
  readonly ask: (name: string, surroundings: Surroundings) => Answer;
  readonly hopsOf: (answer: Answer) => PathHop[];
  /** It ends before any plugin is asked, and so in the same way for every name. */
  readonly endsEarly: boolean;
}

function earlyEnd({ type }: PathQuery, ending: Ending, hops: readonly PathHop[]): Leg {
  const ask = (name: string): Answer => {
    const outcome = { ...ending, question: questionFor(name, { type }), doubts: [] };
    return { ...outcome, trace: [], possibilities: [outcome] };
  };
  return { ask, hopsOf: () => [...hops], endsEarly: true };
}

function faultOf(problem: Problem): string {
  if (problem.kind !== 'version') return problem.message;
  const { subject, change, fix } = problem;
  return `${subject} ${'since' in change ? `needs ${change.since}` : `is gone since ${change.removedIn}`}: ${fix}.`;
}

function unstarted(server: DnsServer, query: PathQuery): Leg {
  const { corefile, release } = server;
  const faults = corefile.problems
    .filter((problem) => cannotStart({ ...corefile, problems: [problem] }))
    .map((problem) => stepAt({ step: faultOf(problem), at: problem }, corefile));
  const reason = `the Corefile does not start on CoreDNS ${release.version ?? ''}: new pods exit, and running ones keep an older Corefile`;
  return earlyEnd(query, { outcome: 'unknown', reason }, [serverHop(server, faults)]);
}

function inside(pod: DnsPod, port: number, query: PathQuery, world: World): Leg {
  if (!isServer(pod)) {
    const reason = `the Corefile of ${workloadName(pod.workload)} is not in sight`;
    const step = 'Its Corefile is in none of the ConfigMaps that were read. Give it with -f.';
    return earlyEnd(query, { outcome: 'unknown', reason }, [serverHop(pod, [{ step }])]);
  }
  if (cannotStart(pod.corefile)) return unstarted(pod, query);
  const { type, protocol, client } = query;
  const destination = { ip: undefined, port: portAsked(pod, port), scheme: 'dns' };
  const details = { type, protocol, destination, ...(client && { clients: AddressSet.only(client) }) };
  const ask = askerOf(pod, world);
  return {
    ask: (name, surroundings) => ask(name, details, surroundings),
    hopsOf: ({ trace }) => [
      serverHop(
        pod,
        trace.map((step) => stepAt(step, pod.corefile)),
      ),
    ],
    endsEarly: false,
  };
}

function fromService(path: ServicePath, delivery: Delivery, query: PathQuery, world: World): Leg {
  const first = serviceHop(path, delivery, world);
  if (delivery.pod === undefined) return earlyEnd(query, delivery.ending, [first]);
  const rest = inside(delivery.pod, delivery.port, query, world);
  return { ...rest, hopsOf: (answer) => [first, ...rest.hopsOf(answer)] };
}

/** Pods ask NodeLocal DNSCache first, and only what it sends on reaches the Service. */
function fromNodeLocal(nodeLocal: DnsServer, behind: Leg, query: PathQuery, world: World): Leg {
  if (cannotStart(nodeLocal.corefile)) return unstarted(nodeLocal, query);
  const askNodeLocal = nodeLocalHopOf(nodeLocal, world);
  const onNode = new Map<Answer, Answer>();
  return {
    ask(name, surroundings) {
      const { answer, isSentOn } = askNodeLocal(name, { type: query.type, protocol: query.protocol });
      const last = isSentOn ? behind.ask(answer.question.name, surroundings) : answer;
      onNode.set(last, answer);
      return last;
    },
    hopsOf(last) {
      const own = onNode.get(last) ?? last;
      const hop = serverHop(
        nodeLocal,
        own.trace.map((step) => stepAt(step, nodeLocal.corefile)),
      );
      return [hop, ...(own === last ? [] : behind.hopsOf(last))];
    },
    endsEarly: false,
  };
}

const NO_REPLY: Ending = { outcome: 'dropped', cause: 'no-listener' };

function behindPolicies(passage: Passage | undefined, behind: Leg, query: PathQuery): Leg {
  if (passage === undefined) return behind;
  const hop = {
    kind: 'Network policies',
    name: '',
    steps: passage.steps.map((step) => ({ step })),
    passage,
  } as const;
  if (passage.verdict === 'denied') return earlyEnd(query, NO_REPLY, [hop]);
  return { ...behind, hopsOf: (answer) => [hop, ...behind.hopsOf(answer)] };
}

/** Where a policy on the way may drop the question, that is one more way for it to end. */
function withPolicyDoubt(answer: Answer, hops: readonly PathHop[]): Answer {
  if (answer.outcome === 'dropped' || hops.every(({ passage }) => passage?.verdict !== 'unknown'))
    return answer;
  const { question, doubts, trace } = answer;
  const reason = 'a network policy may drop the question';
  const possibilities = [...answer.possibilities, { ...NO_REPLY, question, doubts }];
  return { outcome: 'unknown', reason, question, doubts, trace, possibilities };
}

const protocolOf = ({ protocol }: PathQuery): Protocol => (protocol === 'tcp' ? 'TCP' : 'UDP');

function clientPeer({ namespace, pod: named, client }: PathQuery, world: World): Peer {
  const peer = named?.pod.hostNetwork
    ? { ...ON_NODE, namespace }
    : podPeer({ namespace, ...named?.pod }, world);
  return client ? { ...peer, addresses: AddressSet.only(client) } : peer;
}

/** What lies between a pod and the servers. */
interface Approach {
  /** The Service that pods ask. */
  readonly asked: ServicePath;
  readonly nodeLocal: DnsServer | undefined;
  /** The Service that leads on to the servers, and the query that it gets. NodeLocal DNSCache may change both. */
  readonly taken: ServicePath;
  readonly onward: PathQuery;
}

function approachOf(asked: ServicePath, query: PathQuery, world: World): Approach {
  const nodeLocal = nodeLocalInFront(world);
  const upstream = nodeLocalUpstreamOf(world);
  return {
    asked,
    nodeLocal,
    taken: upstream && world.objects.find(upstream) ? servicePathOf(upstream, world) : asked,
    onward: nodeLocal && forcesTcp(nodeLocal) ? { ...query, protocol: 'tcp' } : query,
  };
}

function wholeWay(
  { asked, nodeLocal, taken, onward }: Approach,
  delivery: Delivery,
  query: PathQuery,
  world: World,
): Leg {
  const direct = fromService(taken, delivery, onward, world);
  const server =
    delivery.pod && !delivery.pod.isAssumed
      ? [podsAt(delivery.pod.workload, protocolOf(onward), delivery.port, world)]
      : [];
  const destinations = destinationsOf(asked, protocolOf(query), world);
  const isServerAsked = nodeLocal === undefined && destinations.some(({ name }) => name === server[0]?.name);
  const first = passageOf(clientPeer(query, world), isServerAsked ? server : destinations, world);
  if (nodeLocal === undefined) return behindPolicies(first, direct, query);
  const second = passageOf(workloadPeer(nodeLocal.workload, world), server, world);
  const behind = behindPolicies(second?.policies.length === 0 ? undefined : second, direct, query);
  return behindPolicies(first, fromNodeLocal(nodeLocal, behind, query, world), query);
}

/** A pod with name servers of its own, or with the node's, never comes this way. */
function elsewhere({ service }: ServicePath, query: PathQuery, world: World): Leg | undefined {
  const pod = query.pod?.pod;
  const ofCluster = [...networkOf(world).clusterDns, ...(service?.clusterIPs ?? [])];
  if (pod === undefined || asksClusterDns(pod)) return undefined;
  if (pod.dnsPolicy === 'None' && ofCluster.includes(pod.nameservers[0] ?? '')) return undefined;
  const reason = `with dnsPolicy ${quoted(pod.dnsPolicy)}${pod.hostNetwork ? " on the node's network" : ''}, the pod does not ask the cluster's DNS`;
  return earlyEnd(query, { outcome: 'unknown', reason }, []);
}

function follow({ ask, hopsOf, endsEarly }: Leg, query: PathQuery): Omit<QuestionPath, 'servers'> {
  const lookUp = lookUpAsPod(endsEarly ? { ...query, written: withFinalDot(query.written) } : query, ask);
  const miss = lookUp.missed.find(({ name }) => name === lookUp.meant)?.answer;
  const hops = hopsOf(lookUp.answer);
  return {
    ...lookUp,
    answer: withPolicyDoubt(lookUp.answer, hops),
    hops,
    meantMiss: miss && hopsOf(miss).at(-1)?.steps.at(-1),
  };
}

/** One path if the servers behind the Service agree, else one for each way that the question ends. */
export function pathsOf(query: PathQuery, world: ExplainedWorld): QuestionPath[] {
  const [asked] = dnsServiceOf(world);
  if (asked === undefined) return [];
  const aside = elsewhere(asked, query, world);
  if (aside) return [{ ...follow(aside, query), servers: [] }];
  const approach = approachOf(asked, query, world);
  const byEnding = new Map<string, QuestionPath>();
  for (const delivery of deliveriesOf(approach.taken, protocolOf(approach.onward), world)) {
    const path = follow(wholeWay(approach, delivery, query, world), query);
    const { name, answer } = path;
    const key = `${name} ${fateOf(answer)} ${answer.outcome === 'unknown' ? answer.reason : ''}`;
    const same = byEnding.get(key);
    const servers = [
      ...(same?.servers ?? []),
      ...(delivery.pod ? [workloadName(delivery.pod.workload)] : []),
    ];
    byEnding.set(key, { ...(same ?? path), servers });
  }
  return [...byEnding.values()];
}
