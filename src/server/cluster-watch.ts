// Keeps the snapshot and the audit current for as long as the server runs.
import type { Logger } from 'pino';
import { AUDIT_DEADLINE_MS, Auditor, type AuditorParts } from '../audit/auditor.js';
import { EventRecorder } from '../audit/events.js';
import { ownPodCutOff } from '../audit/own-pod.js';
import { NO_QUERY, ownQuery } from '../audit/own-query.js';
import { type AuditReport, auditReport } from '../audit/report.js';
import { StateKeeper } from '../audit/state-keeper.js';
import { surveyorOf } from '../audit/survey.js';
import { systemClock } from '../cluster/clock.js';
import { itemLister } from '../cluster/items.js';
import { type GuardLocation, KeptStates } from '../cluster/kept-states.js';
import { LiveCluster, type LiveClusterOptions } from '../cluster/live-cluster.js';
import { type ClusterReader, offlineReader } from '../cluster/reader.js';
import { WatchedItems } from '../cluster/watched-items.js';
import type { ClusterView } from '../kube/change.js';
import { type Engine, runJob } from '../policy/engine.js';
import type { Settings } from '../settings/schema.js';

// Of the version, which cannot be watched.
const POLL_INTERVAL_MS = 5000;
const FIRST_POLLS_MS = 1000;
const TICK_MS = 500;
const POLL_DEADLINE_MS = 5000;

export interface ClusterWatch {
  readonly reader: ClusterReader;
  readonly events: EventRecorder | undefined;
  audit(): AuditReport | undefined;
  ageSeconds(): number;
  /** Resolves after the first read, whether or not that succeeded. */
  start(): Promise<void>;
  stop(): void;
}

export function offlineWatch(view: ClusterView, settings: Settings): ClusterWatch {
  const report = auditReport({ view, unchecked: [] }, settings);
  return {
    reader: offlineReader(view),
    events: undefined,
    audit: () => report,
    ageSeconds: () => 0,
    start: () => Promise.resolve(),
    stop: () => undefined,
  };
}

export interface AuditOptions {
  readonly intervalMs: number;
  /** Whether each audit sends a question to the DNS Service. */
  readonly dnsQuery: boolean;
  readonly home: GuardLocation;
  readonly engine?: Engine;
}

function openAudit(
  { api, settings }: LiveClusterOptions,
  parts: Pick<AuditorParts, 'cluster' | 'events' | 'log'>,
  { intervalMs, dnsQuery, home, engine = runJob }: AuditOptions,
) {
  const reading = { api, deadlineMs: AUDIT_DEADLINE_MS };
  const onChange = () => auditor.markStale();
  const watched = new WatchedItems({ ...reading, onChange });
  const cutOffBy = ownPodCutOff(itemLister(api, AUDIT_DEADLINE_MS), home.namespace);
  const survey = surveyorOf({
    ...reading,
    settings,
    engine,
    query: dnsQuery ? ownQuery({ cutOffBy, onNews: onChange }) : NO_QUERY,
    watched: watched.list,
    onEndpoints: (count) => auditor.noteEndpoints(count),
  });
  const auditor: Auditor = new Auditor({
    ...parts,
    settings,
    intervalMs,
    engine,
    surveyor: (stored) => survey(stored).finally(() => watched.dropUnused()),
    keeper: new StateKeeper({ ...reading, ...parts, states: new KeptStates(api, home) }),
  });
  return { auditor, watched };
}

export function liveWatch(options: LiveClusterOptions, log: Logger, audit: AuditOptions): ClusterWatch {
  const { intervalMs } = audit;
  const cluster = new LiveCluster(options);
  const events = new EventRecorder(options.api, log);
  const { auditor, watched } = openAudit(options, { cluster, events, log }, audit);
  let last: { version: string | undefined; failure: string | undefined; at: number } = {
    version: undefined,
    failure: undefined,
    at: 0,
  };
  const stops: (() => void)[] = [];
  let isStopped = false;

  async function poll(): Promise<void> {
    const { view, failure } = await cluster.poll(POLL_DEADLINE_MS);
    if (isStopped) return;
    const version = view?.kubernetes.text;
    if (failure !== undefined && last.failure === undefined)
      log.warn(`cannot read the cluster, and will keep trying: ${failure}`);
    if (failure === undefined && last.failure !== undefined) log.info('the cluster can be read again');
    if (version !== last.version) log.info({ kubernetes: version }, "read the cluster's version");
    last = { version, failure, at: Date.now() };
  }

  async function pollIfDue(): Promise<void> {
    const pauseMs = last.version === undefined ? FIRST_POLLS_MS : Math.min(POLL_INTERVAL_MS, intervalMs);
    if (Date.now() - last.at >= pauseMs) await poll();
  }

  // They run apart, since an audit may wait seconds for DNS and the snapshot must not.
  const tasks = [pollIfDue, () => auditor.auditIfDue()].map((task) => async () => {
    if (!isStopped) await task().catch((error: unknown) => log.error({ err: error }, 'the audit failed'));
  });

  return {
    reader: cluster,
    events,
    audit: () => auditor.report,
    ageSeconds: () => cluster.ageSeconds,
    async start() {
      cluster.watch();
      for (const task of tasks) {
        await task();
        if (!isStopped) stops.push(systemClock.repeat(TICK_MS, task));
      }
    },
    stop() {
      isStopped = true;
      cluster.stop();
      watched.stop();
      for (const stop of stops) stop();
    },
  };
}
