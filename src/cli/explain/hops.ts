// The way of a pod's question to its reply, as a list of hops. Inside a server, the steps are the model's trace.
import type { Problem } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { withFinalDot } from '../../corefile/zones.js';
import { AddressSet } from '../../dns/address-set.js';
import { fateOf, questionFor } from '../../dns/answer.js';
import type { Answer, Ending, Question, Surroundings } from '../../dns/types.js';
import type { IpAddress } from '../../go/net.js';
import { printable } from '../../text/printable.js';
import { nodeLocalHopOf, nodeLocalInFront } from '../../model/node-local/questions.js';
import { cannotStart, type LoadedCorefile } from '../../model/corefile.js';
import { networkOf } from '../../model/network.js';
import { nodeLocalUpstreamOf } from '../../model/node-local/upstream.js';
import { dnsServiceOf, type ServicePath, servicePathOf } from '../../model/path/service-path.js';
import { lookUpAsPod, type PodLookUp, type PodQuery } from '../../model/path/pod-look-up.js';
import { askerOf, portAsked } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { deliveriesOf, type Delivery, type ExplainedWorld } from './service-hop.js';

export interface PathQuery extends PodQuery, Pick<Question, 'type' | 'protocol'> {
  /** Undefined for every pod. */
  readonly client: IpAddress | undefined;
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
  readonly kind: 'NodeLocal DNSCache' | 'Service' | 'CoreDNS';
  /** Which one it is. Empty where none is in sight. */
  readonly name: string;
  readonly steps: readonly PathStep[];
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

function follow(path: ServicePath, delivery: Delivery, query: PathQuery, world: World): QuestionPath {
  const nodeLocal = nodeLocalInFront(world);
  const direct = fromService(path, delivery, query, world);
  const { ask, hopsOf, endsEarly } = nodeLocal ? fromNodeLocal(nodeLocal, direct, query, world) : direct;
  const lookUp = lookUpAsPod(endsEarly ? { ...query, written: withFinalDot(query.written) } : query, ask);
  const miss = lookUp.missed.find(({ name }) => name === lookUp.meant)?.answer;
  return {
    ...lookUp,
    servers: delivery.pod ? [workloadName(delivery.pod.workload)] : [],
    hops: hopsOf(lookUp.answer),
    meantMiss: miss && hopsOf(miss).at(-1)?.steps.at(-1),
  };
}

/** One path if the servers behind the Service agree, else one for each way that the question ends. */
export function pathsOf(query: PathQuery, world: ExplainedWorld): QuestionPath[] {
  const upstream = nodeLocalUpstreamOf(world);
  const [service] =
    upstream && world.objects.find(upstream) ? [servicePathOf(upstream, world)] : dnsServiceOf(world);
  if (service === undefined) return [];
  const byEnding = new Map<string, QuestionPath>();
  for (const delivery of deliveriesOf(service, query.protocol === 'tcp' ? 'TCP' : 'UDP', world)) {
    const path = follow(service, delivery, query, world);
    const { name, answer } = path;
    const key = `${name} ${fateOf(answer)} ${answer.outcome === 'unknown' ? answer.reason : ''}`;
    const same = byEnding.get(key);
    byEnding.set(key, same ? { ...same, servers: [...same.servers, ...path.servers] } : path);
  }
  return [...byEnding.values()];
}
