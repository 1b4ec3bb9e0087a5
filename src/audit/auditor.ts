// A cluster upgrade, a break-glass write or a write while the guard was down passes no admission.
import type { Logger } from 'pino';
import type { ClusterReader } from '../cluster/reader.js';
import type { ClusterView } from '../kube/change.js';
import { type EndpointCount, podsOf } from '../model/observations.js';
import { RELOAD_WITHIN_MS } from '../model/pod-corefile.js';
import { type Engine, runJob } from '../policy/engine.js';
import type { Settings } from '../settings/schema.js';
import { AuditEvents, isOutage } from './audit-events.js';
import type { EventRecorder } from './events.js';
import { type AuditReport, auditReportBy, type Survey } from './report.js';
import type { StateKeeper } from './state-keeper.js';
import { readForAudit, type Surveyor } from './survey.js';

export const AUDIT_DEADLINE_MS = 5000;
// No watch shows that an upstream is back, that a pod has reloaded, or that a wait has become too long.
const UNSETTLED_INTERVAL_MS = 5000;
const RELOADING_INTERVAL_MS = 1000;

export interface AuditorParts {
  readonly settings: Settings;
  readonly cluster: ClusterReader;
  readonly events: Pick<EventRecorder, 'record'>;
  readonly log: Logger;
  readonly intervalMs: number;
  /** Without one, only the stored objects are judged. */
  readonly surveyor?: Surveyor;
  readonly keeper?: StateKeeper;
  readonly engine?: Engine;
  readonly now?: () => number;
}

function isUnsettled({ findings, observed }: AuditReport): boolean {
  if (observed === undefined) return false;
  return (
    findings.some(isOutage) ||
    Boolean(observed.failedNames?.length) ||
    [...observed.rollouts.values()].some(({ isUnderWay, obstacle }) => isUnderWay || obstacle) ||
    podsOf(observed).some(({ isReady }) => !isReady)
  );
}

export class Auditor {
  readonly #parts: AuditorParts;
  readonly #now: () => number;
  readonly #events: AuditEvents;
  #report: AuditReport | undefined;
  #dueAt = 0;
  /** The last fresh read, with the snapshot that it was made for, and since when that one stands. */
  #read:
    | { readonly view: ClusterView; readonly since: number; readonly at: number; readonly stored: Survey }
    | undefined;

  constructor(parts: AuditorParts) {
    this.#parts = parts;
    this.#now = parts.now ?? Date.now;
    this.#events = new AuditEvents({ ...parts, now: this.#now });
  }

  get report(): AuditReport | undefined {
    return this.#report;
  }

  /** A pod, an endpoint or a reply has changed, which the snapshot does not show. */
  markStale(): void {
    this.#dueAt = 0;
  }

  noteEndpoints(count: EndpointCount): void {
    this.#events.noteEndpoints(count);
  }

  /** Audits after a change, and at the interval, since roles and upstreams change without its knowing. */
  async auditIfDue(): Promise<void> {
    const { cluster, settings, surveyor, keeper, engine = runJob, intervalMs } = this.#parts;
    const view = cluster.snapshot();
    if (view === undefined || (view === this.#read?.view && this.#now() < this.#dueAt)) return;

    // Set first, so that a change during this audit calls for the next.
    this.#dueAt = this.#now() + intervalMs;
    const { stored, since } = await this.#readFresh(view);
    const survey = surveyor ? await surveyor(stored) : stored;
    const report = await auditReportBy(engine, survey, settings);
    const published = this.#events.publish(report, survey);
    this.#report = { ...report, outages: this.#events.outages };
    await Promise.all([published, keeper?.keepIfServed(report, survey, this.#now())]);
    this.#dueAt = Math.min(
      this.#dueAt,
      keeper?.dueAt ?? Infinity,
      this.#now() + this.#soonerMs(report, since),
    );
  }

  #soonerMs(report: AuditReport, changedAt: number): number {
    const isWaiting =
      report.observed && podsOf(report.observed).some(({ corefile }) => corefile?.state === 'waiting');
    if (isWaiting && this.#now() - changedAt < RELOAD_WITHIN_MS) return RELOADING_INTERVAL_MS;
    return isUnsettled(report) ? UNSETTLED_INTERVAL_MS : Infinity;
  }

  /** A change to a pod alone needs no new read of the objects and the permissions. */
  async #readFresh(view: ClusterView) {
    const { cluster, settings, intervalMs } = this.#parts;
    const at = this.#now();
    const last = this.#read?.view === view ? this.#read : undefined;
    if (last && at - last.at < Math.min(intervalMs, UNSETTLED_INTERVAL_MS)) return last;
    const stored = await readForAudit(cluster, view, settings, AUDIT_DEADLINE_MS);
    return (this.#read = { view, since: last?.since ?? at, at, stored });
  }
}
