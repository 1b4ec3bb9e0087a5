import type { ServerResponse } from 'node:http';
import type { Call, Caller } from '../admission/call.js';
import { valueAt } from '../kube/fields.js';

const MAX_READ_MS = 2000;

/** Nobody reads the answer. */
export class CallerGone extends Error {}

/** Half of the time that the API server says it will wait, at most, goes to one read of the cluster. */
function readMsOf(query: unknown): number {
  const timeout = valueAt(query, ['timeout']);
  const seconds = typeof timeout === 'string' && /^\d+s$/.test(timeout) ? Number.parseInt(timeout, 10) : 0;
  return seconds > 0 ? Math.min(MAX_READ_MS, seconds * 500) : MAX_READ_MS;
}

export class HttpCall implements Call {
  readonly caller: Caller;
  readonly holdsBreakGlass: boolean;
  readonly #query: unknown;
  readonly #response: ServerResponse;
  #hangUp: AbortController | undefined;

  constructor(query: unknown, response: ServerResponse, caller: Caller, holdsBreakGlass: boolean) {
    this.caller = caller;
    this.holdsBreakGlass = holdsBreakGlass;
    this.#query = query;
    this.#response = response;
  }

  get readMs(): number {
    return readMsOf(this.#query);
  }

  get signal(): AbortSignal {
    if (this.#hangUp === undefined) {
      const hangUp = (this.#hangUp = new AbortController());
      const abortIfUnanswered = () => {
        if (!this.#response.writableEnded) hangUp.abort(new CallerGone('the caller has gone'));
      };
      if (this.#response.closed) abortIfUnanswered();
      else this.#response.once('close', abortIfUnanswered);
    }
    return this.#hangUp.signal;
  }
}
