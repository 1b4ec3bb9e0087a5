// Waits until a change has gone live: every pod runs the stored template and Corefile, and answers.
import { setTimeout as sleep } from 'node:timers/promises';
import { askAddress, askName, hasRecords, isServed, replyText } from '../../audit/dns-query.js';
import { Observer } from '../../audit/observe.js';
import { NO_QUERY } from '../../audit/own-query.js';
import { corefileText } from '../../audit/pod-corefiles.js';
import { publishedQuery } from '../../audit/query-events.js';
import type { KubeApi } from '../../cluster/api.js';
import { itemLister } from '../../cluster/items.js';
import { LiveCluster } from '../../cluster/live-cluster.js';
import { shown } from '../../dns/names.js';
import { objectKey } from '../../kube/types.js';
import type { ObservedPod, ObservedService, Obstacle } from '../../model/observations.js';
import { type Backend, isRunning } from '../../model/path/service-path.js';
import { RELOAD_WITHIN_MS } from '../../model/pod-corefile.js';
import { type World, worldOf } from '../../model/world.js';
import { API_SERVICE, serviceName } from '../../policy/answers/service-names.js';
import { labelOf, RESTORE } from '../../policy/outage/fault.js';
import { hasNoReadyEndpoint, reportedCause } from '../../policy/outage/pod-faults.js';
import type { Served } from '../../policy/outage/served.js';
import { outageCauses } from '../../policy/rules/dns-outage.js';
import { reloadFaults } from '../../policy/rules/refused-reload.js';
import type { Settings } from '../../settings/schema.js';
import { printable } from '../../text/printable.js';
import { completeView, READ_DEADLINE_MS } from '../environment.js';
import { loopbackCaveat, NotAsked, podExchange } from './ask-pod.js';
import { ACCESS_ADVICE, type NamedCluster } from './cluster.js';

const PAUSE_MS = 700;
// A controller takes a moment to act on a write, and `loop` ends a pod that was already Ready.
const CONFIRM_MS = 2000;
const MAX_PODS_ASKED = 16;

export interface WaitOptions {
  readonly seconds: number;
  /** The names in `dns.expect` and the guard's own query must succeed too. */
  readonly isStrict: boolean;
}

export interface WaitResult {
  readonly isLive: boolean;
  readonly detail: string;
  readonly unchecked: readonly string[];
}

interface Progress {
  readonly state: 'live' | 'pending' | 'failed';
  readonly detail: string;
  readonly unchecked?: readonly string[];
}

/** One look at the cluster. */
export interface LiveDns {
  readonly observed: ObservedService;
  readonly served: Served;
  readonly world: World;
}

/** Gives a function that looks at DNS again each time, or says why it could not. The first look throws instead. */
export function dnsReader(
  { api, kubernetes }: NamedCluster,
  settings: Settings,
  query = NO_QUERY,
): () => Promise<LiveDns | string> {
  const cluster = new LiveCluster({ api, kubernetes, settings, groups: [] });
  const observer = new Observer({ api, settings, query, deadlineMs: READ_DEADLINE_MS });
  let hasRead = false;
  return async () => {
    const reading = await cluster.poll(READ_DEADLINE_MS);
    if (hasRead && reading.failure !== undefined) return `The cluster cannot be read: ${reading.failure}`;
    const view = completeView(reading, ACCESS_ADVICE);
    hasRead = true;
    const { observed, served } = await observer.observe(view);
    return observed && served
      ? { observed, served, world: worldOf(settings, view) }
      : 'The policy has no target.';
  };
}

const podsIn = ({ workload }: Backend, { rollouts }: ObservedService) =>
  rollouts.get(objectKey(workload))?.pods;

function failureOf(backend: Backend, { observed, served }: LiveDns): string | undefined {
  const { workload } = backend;
  const pods = podsIn(backend, observed) ?? [];
  const stored = served.corefiles.get(objectKey(workload));
  const writtenAt = stored?.writtenAt ?? 0;
  // A pod that crashed on an earlier Corefile starts once the kubelet has brought it this one.
  const mayBeMended =
    Date.now() - writtenAt < RELOAD_WITHIN_MS && pods.every((pod) => pod.createdAt < writtenAt);
  // An autoscaler may add a node, and a slow pod may still come up.
  const willNotHeal = ({ reason, isLasting, isSlowStart }: Obstacle) =>
    isLasting &&
    !isSlowStart &&
    reason !== 'Unschedulable' &&
    !(reason === 'CrashLoopBackOff' && mayBeMended);
  const cause = reportedCause(backend, observed, willNotHeal);
  if (cause !== undefined) return `${labelOf(workload)} cannot get its pods ready. ${cause}`;
  const [refusal] = reloadFaults(backend, observed);
  if (refusal) return refusal.message;
  const isDoomed = stored?.cannotStart && pods.some(({ corefile }) => corefile?.state === 'waiting');
  return isDoomed ? `${labelOf(workload)} cannot load its stored Corefile. ${RESTORE}` : undefined;
}

function pendingOf(backend: Backend, observed: ObservedService): string | undefined {
  const { workload } = backend;
  const pods = podsIn(backend, observed);
  if (pods === undefined) return `The pods of ${labelOf(workload)} cannot be read.`;
  if (!workload.rolloutComplete || pods.length === 0 || !pods.every(({ isReady }) => isReady)) {
    const ready = pods.filter(({ isReady, isCurrent }) => isReady && isCurrent).length;
    const found = `${labelOf(workload)} has ${ready} of ${workload.replicas ?? pods.length} pods ready on its template.`;
    return [found, reportedCause(backend, observed, () => true)].filter(Boolean).join(' ');
  }
  const pod = pods.find(
    ({ corefile }) => corefile && corefile.state !== 'loaded' && corefile.state !== 'unknown',
  );
  return pod?.corefile && `Pod ${printable(pod.name)} ${corefileText(pod.corefile)}.`;
}

/** A port-forward goes round the Service, so only the guard's query shows that the Service works. */
function serviceFaultOf(observed: ObservedService): string | undefined {
  const { id, query, failedNames: [failed] = [] } = observed;
  if (hasNoReadyEndpoint(observed)) return `${labelOf(id)} has no ready endpoint.`;
  if (query?.isAnswered === false) return query.detail;
  return failed && `The guard got ${printable(failed.reply)} for ${shown(failed.name)}.`;
}

/** Undefined if it answers. */
async function silenceOf(
  api: KubeApi,
  { backend, pod }: { readonly backend: Backend; readonly pod: ObservedPod },
  { served: { domain }, world }: LiveDns,
  { isStrict }: WaitOptions,
): Promise<string | undefined> {
  const exchange = podExchange(api, { ...backend.workload, name: pod.name }, backend.pod, world);
  const own = domain === undefined ? [] : [serviceName(API_SERVICE, domain).name];
  const failures = await Promise.all([
    ...own.map(async (name) => {
      const reply = await askAddress(exchange, name);
      return hasRecords(reply) ? [] : [{ name, reply }];
    }),
    ...(isStrict ? world.settings.dns.expect : []).map(async (question) => {
      const reply = await askName(exchange, question);
      return isServed(reply) ? [] : [{ name: question.name, reply }];
    }),
  ]);
  const [failure] = failures.flat();
  if (failure === undefined) return undefined;
  const caveat = loopbackCaveat(backend.pod);
  if (caveat !== undefined && failure.reply.rcode !== 'SERVFAIL') throw new NotAsked(caveat);
  return `Pod ${printable(pod.name)} gave ${replyText(failure.reply)} for ${shown(failure.name)}.`;
}

async function progressOf(api: KubeApi, dns: LiveDns, options: WaitOptions): Promise<Progress> {
  const { observed, world } = dns;
  const backends = observed.backends.filter(isRunning);
  const failure =
    outageCauses(observed, world)[0]?.message ??
    (backends.length === 0 ? `No DNS server runs behind ${labelOf(observed.id)}.` : undefined) ??
    backends.map((backend) => failureOf(backend, dns)).find(Boolean);
  if (failure !== undefined) return { state: 'failed', detail: failure };
  const pending =
    backends.map((backend) => pendingOf(backend, observed)).find(Boolean) ?? serviceFaultOf(observed);
  if (pending !== undefined) return { state: 'pending', detail: pending };

  const pods = backends.flatMap((backend) =>
    (podsIn(backend, observed) ?? []).map((pod) => ({ backend, pod })),
  );
  const isSure = pods.every(({ pod }) => pod.corefile?.state === 'loaded');
  const runs = `Every pod is ready on the stored ${isSure ? 'image and Corefile' : 'image'}`;
  try {
    const asked = pods.slice(0, MAX_PODS_ASKED);
    const silence = (await Promise.all(asked.map((each) => silenceOf(api, each, dns, options)))).find(
      Boolean,
    );
    if (silence !== undefined) return { state: 'pending', detail: silence };
    const rest = pods.length > asked.length ? [`Whether all pods answer: ${asked.length} were asked.`] : [];
    return { state: 'live', detail: `${runs}, and answers.`, unchecked: rest };
  } catch (error) {
    if (!(error instanceof NotAsked)) throw error;
    return { state: 'live', detail: `${runs}.`, unchecked: [`Whether the pods answer: ${error.message}.`] };
  }
}

/** Shows its progress on standard error. */
export async function waitUntilLive(
  cluster: NamedCluster,
  settings: Settings,
  options: WaitOptions,
): Promise<WaitResult> {
  const end = performance.now() + options.seconds * 1000;
  const query = options.isStrict ? publishedQuery(itemLister(cluster.api, READ_DEADLINE_MS)) : NO_QUERY;
  const read = dnsReader(cluster, settings, query);
  let last = { state: '', detail: '', since: 0 };
  for (;;) {
    const dns = await read();
    const progress: Progress =
      typeof dns === 'string'
        ? { state: 'pending', detail: dns }
        : await progressOf(cluster.api, dns, options);
    const { state, detail, unchecked = [] } = progress;
    const now = performance.now();
    if (state === 'pending' && detail !== last.detail) process.stderr.write(`Waiting: ${detail}\n`);
    last = { state, detail, since: state === last.state ? last.since : now };
    if (state !== 'pending' && (now - last.since >= CONFIRM_MS || now >= end))
      return { isLive: state === 'live', detail, unchecked };
    if (now >= end) return { isLive: false, detail: `After ${options.seconds} s: ${detail}`, unchecked };
    await sleep(PAUSE_MS);
  }
}
