/** A step takes about a microsecond, and a usual question about 20. This is for those that can only warn. */
export const STEPS_PER_QUESTION = 20_000;

/** For a question that a denial rests on. A ConfigMap full of ordinary lines takes a twentieth of it. */
export const STEPS_BEHIND_A_DENIAL = 1_000_000;

// Plugins that ask the rest of their chain, and questions that come back, deepen the stack.
const MAX_DEPTH = 300;

// About so many stay compiled. Each further one is compiled again for every question.
const FREE_PATTERNS = 500;
const STEPS_TO_COMPILE = 250;

export class OutOfSteps extends Error {}

/** Bounds the work for one question, or for several that share it. */
export class StepBudget {
  #left: number;
  #depth = 0;
  #patterns: Set<string> | undefined;

  constructor(steps = STEPS_PER_QUESTION) {
    this.#left = steps;
  }

  get isSpent(): boolean {
    return this.#left < 0;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.isSpent) throw new OutOfSteps();
  }

  /** It costs the same whether or not it is compiled already, so that no verdict rests on earlier reviews. */
  compile(pattern: string): void {
    if ((this.#patterns ??= new Set()).add(pattern).size > FREE_PATTERNS) this.spend(STEPS_TO_COMPILE);
  }

  nest<Result>(work: () => Result): Result {
    try {
      if (++this.#depth > MAX_DEPTH) this.spend(Infinity);
      return work();
    } finally {
      this.#depth--;
    }
  }
}
