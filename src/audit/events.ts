import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import type { KubeApi } from '../cluster/api.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { printable } from '../text/printable.js';

export const EVENT_SOURCE = 'coredns-guard';

const REVIEW_REASONS = ['Denied', 'WouldDeny', 'Warned', 'Defaulted', 'BreakGlass', 'ForcedReplace'] as const;

export type EventReason =
  | (typeof REVIEW_REASONS)[number]
  | ('Drift' | 'Outage' | 'ReloadRefused' | 'RolloutStuck' | 'UpstreamFailed' | 'WouldNotRecover')
  | ('QueryAnswered' | 'QueryFailed' | 'QueryNotChecked')
  | ('StateNotKept' | 'PolicyApplied' | 'PolicyRefused');

const NORMAL_REASONS: readonly EventReason[] = ['Defaulted', 'QueryAnswered', 'PolicyApplied'];

export interface GuardEvent {
  readonly reason: EventReason;
  readonly object: ObjectId;
  readonly apiVersion: string;
  /** Of the stored object. `kubectl describe` finds Events by it. */
  readonly uid: string | undefined;
  readonly message: string;
  /** Tells apart Events with the same message, each of which is to be written. */
  readonly occasion?: string;
  /** For programs, which must not parse the message. */
  readonly annotations?: Readonly<Record<string, string>>;
}

// Shorter than the hour for which the API server keeps an Event, so standing drift always has one.
export const EVENT_WINDOW_MS = 10 * 60_000;
// Callers are unauthenticated, so they must not be able to fill etcd through the guard.
export const MAX_EVENTS_PER_WINDOW = 200;
const MAX_MESSAGE_LENGTH = 1024;

/** Writes each distinct Event once in a window: kubeadm retries a denied write 120 times. */
export class EventRecorder {
  readonly #api: KubeApi;
  readonly #log: Logger;
  readonly #now: () => number;
  #window = { number: 0, sent: new Set<string>() };

  constructor(api: KubeApi, log: Logger, now: () => number = Date.now) {
    this.#api = api;
    this.#log = log;
    this.#now = now;
  }

  async record({
    reason,
    object,
    apiVersion,
    uid,
    message,
    occasion,
    annotations,
  }: GuardEvent): Promise<void> {
    const now = this.#now();
    const number = Math.floor(now / EVENT_WINDOW_MS);
    if (number !== this.#window.number) this.#window = { number, sent: new Set() };
    const { sent } = this.#window;
    // A flood of reviews must not crowd out the audit's Events.
    if (sent.size >= MAX_EVENTS_PER_WINDOW * (REVIEW_REASONS.some((each) => each === reason) ? 1 : 2)) return;

    // Every replica derives the same name, so the API server drops the second copy.
    const hash = createHash('sha256').update(
      JSON.stringify([number, reason, objectKey(object), message, occasion]),
    );
    const name = `coredns-guard.${hash.digest('hex').slice(0, 20)}`;
    if (sent.has(name)) return;
    sent.add(name);

    const { kind, namespace } = object;
    // The API server takes an Event about a cluster-scoped object only here (pkg/apis/core/validation/events.go).
    const home = namespace === '' ? 'default' : namespace;
    const time = new Date(now).toISOString();
    const result = await this.#api.request({
      method: 'POST',
      path: `/api/v1/namespaces/${encodeURIComponent(home)}/events`,
      body: {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name, namespace: home, annotations },
        involvedObject: { apiVersion, kind, namespace, name: object.name, uid },
        type: NORMAL_REASONS.includes(reason) ? 'Normal' : 'Warning',
        reason,
        message: printable(message, MAX_MESSAGE_LENGTH),
        source: { component: EVENT_SOURCE },
        firstTimestamp: time,
        lastTimestamp: time,
        count: 1,
      },
    });
    if (!result.ok && result.status !== 409) this.#log.warn(`cannot record an Event: ${result.reason}`);
  }
}
