// What the trial's pod is asked, beside a pod that serves now.
import pLimit from 'p-limit';
import {
  askAddress,
  askName,
  askOnce,
  type DnsQuestion,
  type DnsReply,
  type Exchange,
  hasRecords,
  isServed,
} from '../../audit/dns-query.js';
import type { KubeApi } from '../../cluster/api.js';
import { itemLister } from '../../cluster/items.js';
import { readPods } from '../../cluster/rollouts.js';
import { withFinalDot } from '../../corefile/zones.js';
import { objectKey } from '../../kube/types.js';
import { dnsServiceOf } from '../../model/path/service-path.js';
import { type DnsPod, dnsPodOf, isServer, runningRelease } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { API_SERVICE, clusterDomains, serviceName } from '../../policy/answers/service-names.js';
import { changesBetween } from '../diff/changes.js';
import { READ_DEADLINE_MS } from '../environment.js';
import { podExchange } from '../status/ask-pod.js';
import type { TriedChange } from './change.js';
import type { Trial } from './objects.js';

const MAX_EXAMPLES = 20;
const QUESTIONS_AT_ONCE = 8;

interface TrialQuestion extends DnsQuestion {
  readonly origin: 'cluster' | 'dns.expect' | 'diff';
  readonly ask: (exchange: Exchange) => Promise<DnsReply>;
  /** Undefined for an example of `diff`, whose name is made up and need not resolve. */
  readonly isGood?: (reply: DnsReply) => boolean;
}

export interface AskedQuestion extends Pick<TrialQuestion, 'name' | 'type' | 'origin'> {
  /** Undefined if no pod serves now. */
  readonly now: DnsReply | undefined;
  readonly trial: DnsReply;
  readonly hasFailed: boolean;
}

export const triedServer = ({ workload, after }: TriedChange): DnsPod | undefined =>
  dnsPodOf(workload, after, (version) => runningRelease(workload, version, 'neither'));

function examplesOf({ before, after }: TriedChange): DnsQuestion[] {
  const { settings, kubernetes } = after;
  return changesBetween(before.objects, after.objects, { settings, kubernetes })
    .flatMap(({ changed, undecided }) => [...changed, ...undecided])
    .map(({ question: { name, type } }) => ({ name, type }))
    .slice(0, MAX_EXAMPLES);
}

function questionsFor(change: TriedChange): TrialQuestion[] {
  const { before, after } = change;
  // Pods keep asking in the domain that the cluster has now.
  const servers = [
    ...dnsServiceOf(before).flatMap(({ backends }) => backends.map(({ pod }) => pod)),
    triedServer(change),
  ];
  const { name } = serviceName(API_SERVICE, clusterDomains(after, servers.filter(isServer))[0]);
  const all: TrialQuestion[] = [
    { name, type: 'A', origin: 'cluster', ask: (exchange) => askAddress(exchange, name), isGood: hasRecords },
    ...after.settings.dns.expect.map((expected): TrialQuestion => ({
      name: withFinalDot(expected.name),
      type: expected.type,
      origin: 'dns.expect',
      ask: (exchange) => askName(exchange, expected),
      isGood: expected.answers ? hasRecords : isServed,
    })),
    ...examplesOf(change).map((example): TrialQuestion => ({
      ...example,
      origin: 'diff',
      ask: (exchange) => askOnce(exchange, example),
    })),
  ];
  return all.filter(
    (each, at) => all.findIndex((other) => other.name === each.name && other.type === each.type) === at,
  );
}

/** Of the same workload, if that has one. */
async function servingPod(
  api: KubeApi,
  { workload }: TriedChange,
  world: World,
): Promise<Exchange | undefined> {
  const isSame = (each: DnsPod['workload']) => Number(objectKey(each) === objectKey(workload));
  const backends = dnsServiceOf(world).flatMap((path) => path.backends);
  for (const backend of backends.sort((a, b) => isSame(b.workload) - isSame(a.workload))) {
    const read = await readPods(itemLister(api, READ_DEADLINE_MS), backend.workload);
    const pod = read.ok ? read.value.pods.find(({ isReady }) => isReady) : undefined;
    if (pod) return podExchange(api, { ...backend.workload, name: pod.name }, backend.pod, world);
  }
  return undefined;
}

/** Throws `NotAsked` if the trial's pod cannot be reached. */
export async function askTrial(api: KubeApi, change: TriedChange, trial: Trial): Promise<AskedQuestion[]> {
  const tried = podExchange(api, trial, triedServer(change), change.after);
  const serving = await servingPod(api, change, change.before);
  const limit = pLimit(QUESTIONS_AT_ONCE);
  const askBoth = async ({ name, type, origin, ask, isGood }: TrialQuestion) => {
    const [reply, now] = await Promise.all([ask(tried), serving && ask(serving).catch(() => undefined)]);
    return { name, type, origin, now, trial: reply, hasFailed: isGood?.(reply) === false };
  };
  return Promise.all(questionsFor(change).map((question) => limit(askBoth, question)));
}
