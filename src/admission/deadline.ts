// The API server waits twice as long as one read of the cluster may take. A review uses seven eighths of that.
const REVIEW_IN_READS = 1.75;
const HOLD_IN_READS = 1.25;

export class Deadline {
  readonly #readMs: number;
  readonly #began = performance.now();

  constructor(readMs: number) {
    this.#readMs = readMs;
  }

  get elapsedMs(): number {
    return performance.now() - this.#began;
  }

  /** What the next API call may take. */
  get callMs(): number {
    return Math.max(1, Math.min(this.#readMs, this.#readMs * REVIEW_IN_READS - this.elapsedMs));
  }

  /** How long a reservation lasts. A write that waits it out still has time for a read. */
  get holdMs(): number {
    return this.#readMs * HOLD_IN_READS;
  }

  /** Too little is left for another read. */
  get isOver(): boolean {
    return this.callMs < this.#readMs / 4;
  }
}
