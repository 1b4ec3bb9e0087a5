// Puts a changed policy in force without a restart. One that cannot be used leaves the last good one in force.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Settings } from '../settings/schema.js';
import { messageOf } from '../text/errors.js';

// A role that comes with the policy takes a moment to apply, and the guard reads again every five seconds.
const SLOW_APPLY_MS = 12_000;

export interface Policy {
  readonly text: string;
  readonly settings: Settings;
}

/** What a source holds: a text, or why there is none. */
export type PolicyText = string | { readonly fault: string };

export interface PolicyOutcome {
  readonly inForce: Policy;
  /** Why what the source holds is not in force. */
  readonly fault?: string;
  /** For the log and the Event. There is none if nothing has changed. */
  readonly news?: string;
}

export interface PolicySource {
  /** Throws an error that names the line and the fix. */
  readonly parse: (text: string) => Settings;
  /** May give the same text again. */
  follow(onText: (text: PolicyText) => void, stop: AbortSignal): void;
  report?(outcome: PolicyOutcome): void;
}

/** Resolves once reviews are judged by these settings, or once they are superseded. */
export type ApplyPolicy = (settings: Settings, superseded: AbortSignal) => Promise<void>;

export class PolicyReloader {
  readonly #source: PolicySource;
  readonly #log: Logger;
  #inForce: Policy;
  #offered: PolicyText | undefined;
  #attempt = new AbortController();
  #fault: string | undefined;

  constructor(first: Policy, source: PolicySource, log: Logger) {
    this.#inForce = first;
    this.#source = source;
    this.#log = log;
  }

  /** Whether the policy in force is the one that the source holds. */
  get isCurrent(): boolean {
    return this.#fault === undefined;
  }

  start(apply: ApplyPolicy, stop: AbortSignal): void {
    stop.addEventListener('abort', () => this.#attempt.abort());
    this.#source.follow((text) => {
      if (isDeepStrictEqual(text, this.#offered)) return;
      this.#offered = text;
      this.#attempt.abort();
      this.#attempt = new AbortController();
      if (typeof text !== 'string') this.#refuse(text.fault);
      else void this.#load(text, apply, this.#attempt.signal);
    }, stop);
  }

  async #load(text: string, apply: ApplyPolicy, superseded: AbortSignal): Promise<void> {
    let settings: Settings;
    try {
      settings = this.#source.parse(text);
    } catch (error) {
      this.#refuse(messageOf(error));
      return;
    }
    const isChange = !isDeepStrictEqual(settings, this.#inForce.settings);
    if (isChange) {
      const fault = 'the guard cannot read the objects that it names yet. Its log gives the reason.';
      const slow = setTimeout(() => this.#refuse(fault), SLOW_APPLY_MS);
      await apply(settings, superseded).finally(() => clearTimeout(slow));
      if (superseded.aborted) return;
    }
    const news = isChange || !this.isCurrent ? `Applied the policy, in ${settings.mode} mode.` : undefined;
    this.#inForce = { text, settings };
    this.#fault = undefined;
    if (news !== undefined) this.#log.info(news);
    this.#source.report?.({ inForce: this.#inForce, news });
  }

  #refuse(fault: string): void {
    const inForce = this.#inForce;
    const news = `The last good policy stays in force, in ${inForce.settings.mode} mode. The new one is not applied: ${fault}`;
    this.#fault = fault;
    this.#log.warn(news);
    this.#source.report?.({ inForce, fault, news });
  }
}
