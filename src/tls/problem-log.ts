import type { Logger } from 'pino';

/** Logs the outcome of a polling loop: a problem once, however long it lasts. */
export class ProblemLog {
  readonly #log: Logger;
  #last: string | undefined;

  constructor(log: Logger) {
    this.#log = log;
  }

  report(problem: string): void {
    if (problem !== this.#last) this.#log.warn(problem);
    this.#last = problem;
  }

  clear(): void {
    this.#last = undefined;
  }
}
