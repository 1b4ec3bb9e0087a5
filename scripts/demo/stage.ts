import type { Verdict } from '../lab/verdict.js';

export const KUBERNETES = '1.32.3';

export interface Manifest {
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace: string };
}

export interface Write {
  readonly policy?: object;
  /** What the cluster holds beforehand. */
  readonly live: readonly Manifest[];
  readonly objects: readonly Manifest[];
  /** Use `kubectl apply --force`, which deletes the live object on some kinds of refusal. */
  readonly force?: boolean;
}

export interface Result {
  readonly verdict: Verdict;
  /** What the writer was told. */
  readonly printed: string;
  /** The Deployment's image and pull policy afterwards. */
  readonly stored: string;
}

export interface Ending {
  readonly printed: string;
  /** The objects are as they were. */
  readonly isRestored: boolean;
}

/** Somewhere to make a write with a fresh guard in its way. */
export interface Stage {
  readonly description: string;
  perform(write: Write): Promise<Result>;
  /** Breaks DNS's objects and restores them. It needs a real API server. */
  breakAndRestore?(): Promise<Ending>;
  close(): Promise<void>;
}

export function describeContainer(container: { image: string; imagePullPolicy: string }): string {
  return `${container.image}, ${container.imagePullPolicy}`;
}
