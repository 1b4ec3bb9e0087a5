// The way of a pod's question to its reply, as a list of hops. Inside a server, the steps are the model's trace.
import type { Problem } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { withFinalDot } from '../../corefile/zones.js';
import { AddressSet } from '../../dns/address-set.js';
import { fateOf, questionFor } from '../../dns/answer.js';
import type { Answer, Ending, Question, Surroundings } from '../../dns/types.js';
import type { IpAddress } from '../../go/net.js';
import { printable } from '../../text/printable.js';
import { nodeLocalHopOf, nodeLocalInFront } from '../node-local/questions.js';
import { cannotStart, type LoadedCorefile } from '../corefile.js';
import { networkOf } from '../network.js';
import { deliveriesOf, type Delivery, type Sight } from './servers.js';
import { lookUpAsPod, type PodLookUp, type PodQuery } from './pod-look-up.js';
import { askerOf } from '../questions.js';
import { type DnsPod, type DnsServer, isServer } from '../server.js';
import { workloadName } from '../workload.js';
import type { World } from '../world.js';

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

function serviceHop({ service, step }: Delivery, world: World): PathHop {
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
  const destination = { ip: undefined, port, scheme: 'dns' };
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

function fromService(delivery: Delivery, query: PathQuery, world: World): Leg {
  const first = serviceHop(delivery, world);
  if (delivery.pod === undefined) return earlyEnd(query, delivery.ending, [first]);
  const rest = inside(delivery.pod, delivery.port, query, world);
  return { ...rest, hopsOf: (answer) => [first, ...rest.hopsOf(answer)] };
}

/** Pods ask the cache first, and only what it sends on reaches the Service. */
function fromCache(cache: DnsServer, behind: Leg, query: PathQuery, world: World): Leg {
  if (cannotStart(cache.corefile)) return unstarted(cache, query);
  const askNodeLocal = nodeLocalHopOf(cache, world);
  const inCache = new Map<Answer, Answer>();
  return {
    ask(name, surroundings) {
      const { answer, isSentOn } = askNodeLocal(name, { type: query.type, protocol: query.protocol });
      const last = isSentOn ? behind.ask(answer.question.name, surroundings) : answer;
      inCache.set(last, answer);
      return last;
    },
    hopsOf(last) {
      const own = inCache.get(last) ?? last;
      const hop = serverHop(
        cache,
        own.trace.map((step) => stepAt(step, cache.corefile)),
      );
      return [hop, ...(own === last ? [] : behind.hopsOf(last))];
    },
    endsEarly: false,
  };
}

function follow(delivery: Delivery, query: PathQuery, world: World): QuestionPath {
  const cache = nodeLocalInFront(world);
  const direct = fromService(delivery, query, world);
  const { ask, hopsOf, endsEarly } = cache ? fromCache(cache, direct, query, world) : direct;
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
export function pathsOf(
  query: PathQuery,
  pods: readonly DnsPod[],
  world: World,
  sight: Sight,
): QuestionPath[] {
  const byEnding = new Map<string, QuestionPath>();
  for (const delivery of deliveriesOf(pods, world, sight, query.protocol)) {
    const path = follow(delivery, query, world);
    const { name, answer } = path;
    const key = `${name} ${fateOf(answer)} ${answer.outcome === 'unknown' ? answer.reason : ''}`;
    const same = byEnding.get(key);
    byEnding.set(key, same ? { ...same, servers: [...same.servers, ...path.servers] } : path);
  }
  return [...byEnding.values()];
}
