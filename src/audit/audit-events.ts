// What the running guard says of each audit, in its log and as Events.
import type { Logger } from 'pino';
import type { ClusterView } from '../kube/change.js';
import { apiVersionOf, isKindName } from '../kube/kinds/index.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import type { EndpointCount } from '../model/observations.js';
import { type Finding, findingText, isDenial } from '../policy/finding.js';
import { kubectlIn, labelOf } from '../policy/outage/fault.js';
import type { RuleId } from '../policy/rules/index.js';
import type { Settings } from '../settings/schema.js';
import { quoted } from '../text/printable.js';
import type { EventReason, EventRecorder, GuardEvent } from './events.js';
import { queryEvent } from './query-events.js';
import type { AuditReport, Survey } from './report.js';

const MAX_REPORTED = 20;
// Replicas see an incident begin within a second or so of each other, and so mostly name its Event alike.
const ONSET_PRECISION_MS = 5000;

/** Any other finding is drift. */
const INCIDENTS: Readonly<Partial<Record<RuleId, EventReason>>> = {
  'dns-outage': 'Outage',
  'refused-reload': 'ReloadRefused',
  'stuck-rollout': 'RolloutStuck',
  'dead-upstream': 'UpstreamFailed',
};

export const isOutage = (finding: Finding): boolean => finding.rule === 'dns-outage' && isDenial(finding);

/** It was seen in DNS at work, and not read from the objects. */
const isIncident = (finding: Finding): boolean => finding.rule in INCIDENTS && isDenial(finding);

interface AuditEventsParts {
  readonly settings: Settings;
  readonly events: Pick<EventRecorder, 'record'>;
  readonly log: Logger;
  readonly now: () => number;
}

export class AuditEvents {
  /** How many have begun. */
  outages = 0;
  readonly #parts: AuditEventsParts;
  #last: AuditReport | undefined;
  /** By rule, for the incidents that last. One that comes again gets an Event again. */
  #onsets = new Map<RuleId, number>();
  #query = { result: '', since: 0 };
  #endpoints: { readonly isReady: boolean; readonly lostAt?: number } = { isReady: false };
  /** The last time without a ready endpoint, if it has ended since the last audit. */
  #gap: { readonly from: number; readonly to: number } | undefined;

  constructor(parts: AuditEventsParts) {
    this.#parts = parts;
  }

  noteEndpoints({ ready }: EndpointCount): void {
    const now = this.#parts.now();
    const { isReady, lostAt } = this.#endpoints;
    if (isReady === ready > 0) return;
    if (lostAt !== undefined) this.#gap = { from: lostAt, to: now };
    this.#endpoints = isReady ? { isReady: false, lostAt: now } : { isReady: true };
  }

  async publish(report: AuditReport, survey: Survey): Promise<void> {
    const { events, now } = this.#parts;
    const [isDown, wasDown] = [report, this.#last].map((each) => each?.findings.some(isOutage) === true);
    const brief = isDown || wasDown ? [] : this.#briefOutage(report, survey.view);
    if (brief.length > 0 || (isDown && !wasDown)) this.outages++;
    this.#logNews(report);
    this.#last = report;
    this.#gap = undefined;
    const incidents = report.findings.filter(isIncident);
    this.#onsets = new Map(incidents.map(({ rule }) => [rule, this.#onsets.get(rule) ?? now()]));
    const findings = report.findings.filter(isDenial).slice(0, MAX_REPORTED);
    const all = [
      ...brief,
      ...findings.flatMap((finding) => this.#eventOf(finding, report, survey.view)),
      ...this.#queryEvent(survey),
      ...(isDown ? [] : recoveryEvent(report, survey.view)),
    ];
    await Promise.all(all.map((event) => events.record(event)));
  }

  /** One that began and ended between two audits. */
  #briefOutage({ observed }: AuditReport, view: ClusterView): GuardEvent[] {
    const { settings, log } = this.#parts;
    if (this.#gap === undefined || observed === undefined || settings.rules['dns-outage'] !== 'deny')
      return [];
    const { from, to } = this.#gap;
    const { id } = observed;
    const message = `[dns-outage] DNS was down for a moment: ${labelOf(id)} had no ready endpoint. ${kubectlIn(id, 'get events')} may show why.`;
    log.warn({ object: objectKey(id), rule: 'dns-outage', ms: to - from, finding: message }, 'audit finding');
    return about(id, view, { reason: 'Outage', message, occasion: occasionOf(from) });
  }

  #eventOf(finding: Finding, { breakGlass }: AuditReport, view: ClusterView): GuardEvent[] {
    const { rule, place } = finding;
    const broken = breakGlass.find((each) => objectKey(each.object) === objectKey(place.object));
    return about(place.object, view, {
      reason: INCIDENTS[rule] ?? 'Drift',
      message: findingText(finding) + (broken ? ` Break-glass: ${quoted(broken.reason)}.` : ''),
      occasion: occasionOf(this.#onsets.get(rule) ?? 0),
    });
  }

  #queryEvent({ observed, queried }: Survey): GuardEvent[] {
    const now = this.#parts.now();
    const result = JSON.stringify([queried?.query, queried?.failedNames]);
    if (result !== this.#query.result) this.#query = { result, since: now };
    const event =
      observed?.service && queried && queryEvent(observed.service, queried, { ...this.#query, now });
    return event ? [event] : [];
  }

  #logNews({ findings, unchecked }: AuditReport): void {
    const { log } = this.#parts;
    const earlier = this.#last?.findings ?? [];
    const known = new Set([...earlier.map(findingText), ...(this.#last?.unchecked ?? [])]);
    for (const finding of findings.filter((each) => !known.has(findingText(each))).slice(0, MAX_REPORTED)) {
      const { rule, severity, place, message } = finding;
      log[isDenial(finding) ? 'warn' : 'info'](
        { object: objectKey(place.object), rule, severity, finding: message },
        'audit finding',
      );
    }
    if (findings.length === 0 && earlier.length > 0) log.info('the audit finds nothing wrong any more');
    for (const detail of unchecked.filter((each) => !known.has(each)).slice(0, MAX_REPORTED))
      log.info({ detail }, 'not checked');
  }
}

function recoveryEvent({ recovery, running: [first] }: AuditReport, view: ClusterView): GuardEvent[] {
  if (recovery?.answer !== 'no' || first === undefined) return [];
  const message = `DNS would not come back if its pods restarted. ${recovery.detail}`;
  return about(first.workload, view, { reason: 'WouldNotRecover', message });
}

const occasionOf = (onset: number): string => String(Math.floor(onset / ONSET_PRECISION_MS));

/** An outage may be about an object that is missing. */
function about(
  object: ObjectId,
  { objects }: ClusterView,
  event: Pick<GuardEvent, 'reason' | 'message' | 'occasion'>,
): GuardEvent[] {
  if (!isKindName(object.kind)) return [];
  return [
    { ...event, object, apiVersion: apiVersionOf(object.kind), uid: objects.find(object)?.metadata.uid },
  ];
}
