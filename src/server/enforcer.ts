// All that the server makes from the policy. A new policy gets a new set, which takes over once it knows the cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { QueueingEngine } from '../admission/call.js';
import { Guard, type GuardLinks } from '../admission/guard.js';
import { systemClock } from '../cluster/clock.js';
import type { Settings } from '../settings/schema.js';
import type { ClusterWatch } from './cluster-watch.js';

const KEEP_UP_MS = 1000;
const READY_POLL_MS = 20;

export interface EnforcerParts {
  readonly openWatch: (settings: Settings) => ClusterWatch;
  readonly links: GuardLinks;
  readonly engine: QueueingEngine;
  readonly log: Logger;
}

export class Enforcer {
  readonly settings: Settings;
  readonly watch: ClusterWatch;
  readonly guard: Guard;
  readonly #parts: EnforcerParts;
  #stopKeepingUp: (() => void) | undefined;

  constructor(settings: Settings, parts: EnforcerParts) {
    this.settings = settings;
    this.watch = parts.openWatch(settings);
    this.guard = new Guard(settings, this.watch.reader, parts.links, parts.engine);
    this.#parts = parts;
  }

  get isReady(): boolean {
    return this.watch.reader.snapshot() !== undefined;
  }

  /** Resolves after the first read of the cluster, whether or not that succeeded. */
  start(): Promise<void> {
    this.#stopKeepingUp = systemClock.repeat(KEEP_UP_MS, () =>
      this.guard
        .keepUp(KEEP_UP_MS)
        .catch((error: unknown) => this.#parts.log.error({ err: error }, 'the record was not kept')),
    );
    return this.watch.start();
  }

  stop(): void {
    this.#stopKeepingUp?.();
    this.watch.stop();
  }

  /** One that judges by these settings, once it can do so as well as this one, or is no longer wanted. */
  async successor(settings: Settings, unwanted: AbortSignal): Promise<Enforcer> {
    await this.guard.saveHistory(KEEP_UP_MS);
    const next = new Enforcer(settings, this.#parts);
    void next.start();
    while (this.isReady && !next.isReady && !unwanted.aborted) await sleep(READY_POLL_MS);
    return next;
  }
}
