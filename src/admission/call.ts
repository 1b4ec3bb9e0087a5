// What is known of a review besides its body.
import type { JobInput, JobName, JobOutput, Soon } from '../policy/engine.js';
import type { Settings } from '../settings/schema.js';

/**
 * - `api-server`: it is proved to be.
 * - `unprovable`: the webhooks are registered without a proof, so the API server cannot be told from others.
 * - `without-proof`: they are registered with one, and this caller has not given it.
 */
export type Caller = 'api-server' | 'unprovable' | 'without-proof';

export interface Call {
  readonly caller: Caller;
  /** What one read of the cluster may take. */
  readonly readMs: number;
  /** The webhook's match conditions have found that the writer may break the glass. */
  readonly holdsBreakGlass: boolean;
  /** Aborts when the caller hangs up. It is made on first use, which a re-sync never gets to. */
  readonly signal: AbortSignal;
}

/** An engine that may have to queue a job, and so needs to know who waits for it. */
export type QueueingEngine = <Name extends JobName>(
  name: Name,
  input: JobInput<Name>,
  settings: Settings,
  waiter?: { readonly call: Call; readonly isRepair?: boolean },
) => Soon<JobOutput<Name>>;
