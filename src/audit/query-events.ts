// The guard publishes the result of its queries as an Event on the DNS Service, and `status` reads it there.
import * as z from 'zod/mini';
import { inNamespace, type ListItems } from '../cluster/items.js';
import { parseJson } from '../cluster/result.js';
import { maybe, optionalText, textMap } from '../kube/fields.js';
import type { Service } from '../kube/kinds/index.js';
import { printable } from '../text/printable.js';
import { EVENT_SOURCE, EVENT_WINDOW_MS, type GuardEvent } from './events.js';
import type { QueryReport, QuerySource } from './own-query.js';

const MINUTE_MS = 60_000;
// A failure is written again each minute, and an answer once in each window. Older ones are from a guard
// that has stopped asking.
const FAILURE_COUNTS_MS = 3 * MINUTE_MS;
const ANSWER_COUNTS_MS = EVENT_WINDOW_MS + 5 * MINUTE_MS;
const MAX_DETAIL_LENGTH = 600;

const RESULT_ANNOTATION = 'coredns-guard.io/query';
const resultSchema = z.object({
  /** An Event's own time is in whole seconds, which is too coarse to order two results. */
  at: z.number(),
  failedNames: z.optional(z.array(z.object({ name: z.string(), type: z.string(), reply: z.string() }))),
});

/** `since` is when the result last changed. Undefined if there is no result. */
export function queryEvent(
  service: Service,
  { query, isCutOff, failedNames }: QueryReport,
  { since, now }: { readonly since: number; readonly now: number },
): GuardEvent | undefined {
  const about = { object: service, apiVersion: 'v1', uid: service.metadata.uid };
  const annotations = { [RESULT_ANNOTATION]: JSON.stringify({ at: now, failedNames }) };
  if (typeof query === 'string')
    return isCutOff
      ? { ...about, annotations, reason: 'QueryNotChecked', message: query, occasion: `${since}` }
      : undefined;
  const isFine = query.isAnswered && !failedNames?.length;
  return {
    ...about,
    annotations,
    reason: query.isAnswered ? 'QueryAnswered' : 'QueryFailed',
    message: query.detail,
    occasion: isFine ? `${since}` : `${since} ${Math.floor(now / MINUTE_MS)}`,
  };
}

const eventSchema = z.object({
  metadata: maybe(z.object({ annotations: textMap })),
  reason: optionalText,
  message: optionalText,
  lastTimestamp: optionalText,
});

const QUERY_REASONS = ['QueryAnswered', 'QueryNotChecked', 'QueryFailed'];
const NOT_PUBLISHED =
  'no running guard has published a recent result. It asks when it runs with --dns-query.';

function latestQuery(events: readonly z.output<typeof eventSchema>[], now: number): QueryReport {
  const [latest] = events
    .map(({ metadata, reason = '', message = '', lastTimestamp = '' }) => {
      const result = resultSchema.safeParse(
        parseJson(metadata?.annotations.get(RESULT_ANNOTATION) ?? ''),
      ).data;
      const detail = `${printable(message, MAX_DETAIL_LENGTH)} It said so at ${printable(lastTimestamp)}.`;
      return {
        at: Date.parse(lastTimestamp),
        ...result,
        reason,
        detail,
        rank: QUERY_REASONS.indexOf(reason),
      };
    })
    .filter(({ at, rank }) => rank >= 0 && !Number.isNaN(at))
    // The answer wins a tie, since a failure that lasts is soon written again.
    .sort((a, b) => b.at - a.at || a.rank - b.rank);
  if (latest === undefined) return { query: NOT_PUBLISHED };
  const { at, reason, detail, failedNames } = latest;
  const hasFailed = reason === 'QueryFailed' || Boolean(failedNames?.length);
  if (now - at > (hasFailed ? FAILURE_COUNTS_MS : ANSWER_COUNTS_MS)) return { query: NOT_PUBLISHED };
  if (reason === 'QueryNotChecked') return { query: detail };
  return { query: { isAnswered: reason === 'QueryAnswered', detail }, failedNames };
}

export const publishedQuery =
  (list: ListItems, now: () => number = Date.now): QuerySource =>
  async ({ id: { namespace, name } }) => {
    const fieldSelector = `source=${EVENT_SOURCE},involvedObject.kind=Service,involvedObject.name=${name}`;
    const path = inNamespace('/api/v1', namespace, 'events');
    const read = await list({ path, query: { fieldSelector } }, eventSchema);
    if (!read.ok) return { query: `the guard's Events could not be read: ${read.reason}` };
    return {
      ...latestQuery(read.value, now()),
      // The guard reports an outage of a Service only where it has reason to expect one there.
      sawServiceDeleted: read.value.some(({ reason }) => reason === 'Outage'),
    };
  };
