// The trace that a review leaves: a log line and an Event for each denial, warning, fill or break-glass.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Caller } from '../admission/call.js';
import { denialText } from '../admission/response.js';
import { unchangedParts } from '../admission/resync-cache.js';
import type { Review } from '../admission/review.js';
import { type Verdict, rulesOf } from '../admission/verdict.js';
import type { GuardEvent } from '../audit/events.js';
import type { ClusterView } from '../kube/change.js';
import { valueAt } from '../kube/fields.js';
import { apiVersionOf, isSurroundingKind } from '../kube/kinds/index.js';
import { objectKey } from '../kube/types.js';
import { isDenial } from '../policy/evaluate.js';
import { findingText } from '../policy/finding.js';
import { printable, quoted } from '../text/printable.js';
import type { ClusterWatch } from './cluster-watch.js';

const MAX_WARNING_LENGTH = 4000;

interface Notable {
  readonly reason: GuardEvent['reason'];
  readonly logMessage: string;
  readonly detail: string;
}

function isResync(review: Review): boolean {
  const [spec, oldSpec] = [review.object, review.oldObject].map((object) => valueAt(object, ['spec']));
  return unchangedParts(review) !== undefined || (spec !== undefined && isDeepStrictEqual(spec, oldSpec));
}

/** A controller shows its warnings to nobody. Those that every re-sync gets again are the audit's to report. */
function warning(review: Review, { decision, findings, notices, excuse }: Verdict): Notable | undefined {
  if (decision !== 'warned') return undefined;
  const isNews = notices.length > 0 || findings.some(({ introduced }) => introduced);
  // Some installers re-sync with a CREATE, which carries no old object to compare with.
  if (!isNews && (review.operation === 'CREATE' || isResync(review))) return undefined;
  const detail = printable([...findings.map(findingText), ...notices].join(' '), MAX_WARNING_LENGTH);
  return excuse === 'dns-is-down'
    ? { reason: 'ForcedReplace', logMessage: 'forced replace', detail }
    : { reason: 'Warned', logMessage: 'warned', detail };
}

function notable(review: Review, verdict: Verdict): Notable | undefined {
  const { decision, findings, defaults, breakGlass } = verdict;
  if (decision === 'allowed') return undefined;
  if (breakGlass !== undefined) {
    return {
      reason: 'BreakGlass',
      logMessage: 'break-glass',
      detail: `Not checked, for the reason ${quoted(breakGlass)}.`,
    };
  }
  if (decision === 'patched') {
    const detail =
      defaults.flatMap(({ note }) => note ?? []).join(' ') || 'Updated its record of the filled values.';
    return { reason: 'Defaulted', logMessage: 'mutated', detail };
  }
  if (!findings.some(isDenial)) return warning(review, verdict);
  const detail = denialText(findings);
  return decision === 'denied'
    ? { reason: 'Denied', logMessage: 'denied', detail }
    : { reason: 'WouldDeny', logMessage: 'would deny', detail };
}

export interface Recorders {
  readonly log: Logger;
  readonly watch: ClusterWatch;
  readonly caller: Caller;
}

/** The guard may write Events only beside DNS, so one about a role or another namespace goes on its workload. */
function involvedObject({ id, group, version, oldObject }: Review, view: ClusterView | undefined) {
  const workloads = view?.objects.workloads() ?? [];
  if (isSurroundingKind(id.kind) && !workloads.some(({ namespace }) => namespace === id.namespace)) {
    const [workload] = workloads;
    return (
      workload && { object: workload, apiVersion: apiVersionOf(workload.kind), uid: workload.metadata.uid }
    );
  }
  const oldUid = valueAt(oldObject, ['metadata', 'uid']);
  // A CREATE of an object that exists does not carry its uid.
  const uid = typeof oldUid === 'string' ? oldUid : view?.objects.find(id)?.metadata.uid;
  return { object: id, apiVersion: group === '' ? version : `${group}/${version}`, uid };
}

export function recordOutcome(review: Review, verdict: Verdict, { log, watch, caller }: Recorders): void {
  const found = notable(review, verdict);
  if (found === undefined) return;
  const { reason, logMessage, detail } = found;
  const { uid, id, operation, dryRun } = review;
  const [user, object] = [printable(review.user.name), printable(objectKey(id))];
  const denials = verdict.findings.filter(isDenial);
  const rules = rulesOf(denials.length > 0 ? denials : verdict.findings);
  log.info({ uid: printable(uid), user, caller, operation, object, dryRun, rules, detail }, logMessage);

  const involved = dryRun ? undefined : involvedObject(review, watch.reader.snapshot());
  if (involved === undefined) return;
  const write = involved.object === id ? 'Write' : `Write of ${object}`;
  const message = `${write} ${caller === 'api-server' ? 'by' : 'reported as by'} ${user}: ${detail}`;
  void watch.events?.record({ reason, ...involved, message });
}
