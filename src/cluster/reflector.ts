// Lists, then watches, for as long as it runs. The client's own informer neither pages nor survives an error.
import { setTimeout as sleep } from 'node:timers/promises';
import { valueAt } from '../kube/fields.js';
import { printable } from '../text/printable.js';
import type { KubeApi } from './api.js';
import { type FailedRead, metadataText, type Read } from './reads.js';

export const WATCH_TIMING = {
  /** The server is asked to end each watch after this long, so one that lasts longer is dead. */
  watchMs: 60_000,
  /** How late the end of a watch, or an event that is known to be due, may be. */
  graceMs: 5000,
  /** A watch that ends sooner has failed, as in client-go (tools/cache/reflector.go, "very short watch"). */
  shortestMs: 1000,
  firstPauseMs: 200,
  longestPauseMs: 5000,
  /** Also the most that Retry-After can ask for. */
  refusedPauseMs: 60_000,
};

export type WatchTiming = typeof WATCH_TIMING;

export interface Watching {
  readonly api: KubeApi;
  readonly timing: WatchTiming;
}

export const PAGE_DEADLINE_MS = 10_000;

const EXPIRED = 410;
const MAX_MESSAGE_LENGTH = 300;

/** Not allowed or not served, which trying again soon would not change. */
export const isRefusal = ({ status }: FailedRead): boolean =>
  status === 403 || status === 404 || status === 405;

export interface WatchTarget {
  /** For messages, such as `Service/kube-system/*`. */
  readonly label: string;
  path(query: Readonly<Record<string, string>>): string;
}

/** What a reflector keeps current. */
export interface Reflection {
  /** Replaces all that is held. The value is the resourceVersion from which to watch. */
  list(): Promise<Read<string>>;
  apply(raw: unknown, isDeleted: boolean): void;
  /** Changes go unseen from now until the next list. */
  loseWatch(failure: FailedRead): void;
}

export class Reflector {
  readonly #api: KubeApi;
  readonly #target: WatchTarget;
  readonly #reflection: Reflection;
  readonly #timing: WatchTiming;
  /** Ends the watch or the pause that is under way. */
  #step = new AbortController();
  #isStopped = false;
  #pause: 'own' | 'asked' | undefined;
  #failures = 0;
  #resourceVersion = '';
  #overdue: NodeJS.Timeout | undefined;

  constructor(api: KubeApi, target: WatchTarget, reflection: Reflection, timing: WatchTiming) {
    this.#api = api;
    this.#target = target;
    this.#reflection = reflection;
    this.#timing = timing;
  }

  /** Resolves once it is stopped. */
  async run(): Promise<void> {
    while (!this.#isStopped) {
      const list = await this.#reflection.list();
      await this.#pauseAfter(list.ok ? await this.#watchFrom(list.value) : list);
    }
  }

  stop(): void {
    this.#isStopped = true;
    this.#step.abort();
  }

  /** Cuts a pause short. False if the server asked for that pause. */
  hurry(): boolean {
    if (this.#pause === 'own') this.#step.abort();
    return this.#pause !== 'asked';
  }

  /** A read has shown a change that the watch has yet to deliver. */
  expectEvent(): void {
    const watch = this.#step;
    this.#overdue ??= setTimeout(() => {
      watch.abort();
    }, this.#timing.graceMs).unref();
  }

  #clearOverdue(): void {
    clearTimeout(this.#overdue);
    this.#overdue = undefined;
  }

  async #pauseAfter(failure: FailedRead | undefined): Promise<void> {
    if (failure === undefined || this.#isStopped) return;
    const { firstPauseMs, longestPauseMs, refusedPauseMs } = this.#timing;
    const ownMs = Math.min(firstPauseMs * 2 ** this.#failures++, longestPauseMs) * (1 - Math.random() / 2);
    const askedMs = Math.min(failure.retryAfterMs ?? (isRefusal(failure) ? Infinity : 0), refusedPauseMs);
    this.#step = new AbortController();
    this.#pause = askedMs === 0 ? 'own' : 'asked';
    await sleep(Math.max(ownMs, askedMs), undefined, { signal: this.#step.signal }).catch(() => undefined);
    this.#pause = undefined;
  }

  async #watchFrom(resourceVersion: string): Promise<FailedRead | undefined> {
    this.#resourceVersion = resourceVersion;
    let failure: FailedRead | undefined;
    while (failure === undefined && !this.#isStopped) failure = await this.#watchOnce();
    if (failure && !this.#isStopped) this.#reflection.loseWatch(failure);
    return failure;
  }

  /** Undefined if the next watch can go on from where this one ended. */
  async #watchOnce(): Promise<FailedRead | undefined> {
    const { watchMs, graceMs, shortestMs } = this.#timing;
    const watch = (this.#step = new AbortController());
    const began = performance.now();
    const path = this.#target.path({
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.#resourceVersion,
      timeoutSeconds: String(Math.ceil(watchMs / 1000)),
    });
    const errors: FailedRead[] = [];
    const limit = setTimeout(() => {
      watch.abort();
    }, watchMs + graceMs);
    const end = await this.#api.stream({ path, signal: watch.signal }, (event) => {
      const error = this.#receive(event);
      if (error === undefined) return;
      errors.push(error);
      watch.abort();
    });
    clearTimeout(limit);
    this.#clearOverdue();
    const hasLasted = performance.now() - began >= shortestMs;
    if (hasLasted && end.ok) this.#failures = 0;
    if (watch.signal.aborted) return errors[0] ?? this.#failure('went silent');
    if (!end.ok) return end;
    return hasLasted ? undefined : this.#failure('ended at once');
  }

  #receive(event: unknown): FailedRead | undefined {
    const [type, object] = [valueAt(event, ['type']), valueAt(event, ['object'])];
    if (type === 'ERROR') return this.#errorIn(object);
    const resourceVersion = metadataText(object, 'resourceVersion');
    if (resourceVersion === '') return this.#failure('sent something other than an event');
    this.#resourceVersion = resourceVersion;
    if (type === 'BOOKMARK') return undefined;
    this.#clearOverdue();
    this.#reflection.apply(object, type === 'DELETED');
    return undefined;
  }

  #errorIn(status: unknown): FailedRead {
    if (valueAt(status, ['code']) === EXPIRED) return this.#failure('fell too far behind');
    const seconds = valueAt(status, ['details', 'retryAfterSeconds']);
    const failure = this.#failure(
      `failed: ${printable(String(valueAt(status, ['message'])), MAX_MESSAGE_LENGTH)}`,
    );
    return typeof seconds === 'number' ? { ...failure, retryAfterMs: seconds * 1000 } : failure;
  }

  #failure(what: string): FailedRead {
    return { ok: false, reason: `the watch of ${this.#target.label} ${what}` };
  }
}
