// Keeps the snapshot and the audit current for as long as the server runs.
import type { Logger } from 'pino';
import { AUDIT_DEADLINE_MS, Auditor } from '../audit/auditor.js';
import { askDns } from '../audit/dns-query.js';
import { EventRecorder } from '../audit/events.js';
import { type AuditReport, auditReport } from '../audit/report.js';
import { surveyorOf } from '../audit/survey.js';
import { NO_QUERY, ownQuery } from '../audit/witness.js';
import { systemClock } from '../cluster/clock.js';
import { LiveCluster, type LiveClusterOptions } from '../cluster/live-cluster.js';
import { type ClusterReader, offlineReader } from '../cluster/reader.js';
import type { ClusterView } from '../kube/change.js';
import { type Engine, runJob } from '../policy/engine.js';
import type { Settings } from '../settings/schema.js';

// Of the version, which cannot be watched.
const POLL_INTERVAL_MS = 5000;
const TICK_MS = 1000;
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
  readonly engine?: Engine;
}

export function liveWatch(
  options: LiveClusterOptions,
  log: Logger,
  { intervalMs, dnsQuery, engine = runJob }: AuditOptions,
): ClusterWatch {
  const { api, settings } = options;
  const witness = dnsQuery ? ownQuery(askDns, engine) : NO_QUERY;
  const cluster = new LiveCluster(options);
  const events = new EventRecorder(api, log);
  const auditor = new Auditor({
    settings,
    cluster,
    events,
    log,
    intervalMs,
    engine,
    surveyor: surveyorOf({ api, settings, witness, deadlineMs: AUDIT_DEADLINE_MS }),
  });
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
    if (last.version === undefined || Date.now() - last.at >= Math.min(POLL_INTERVAL_MS, intervalMs))
      await poll();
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
      for (const stop of stops) stop();
    },
  };
}
