import type { Outcome } from './process.js';

export interface Verdict {
  /** `failed` is any error but a denial by the guard, such as a webhook call that timed out. */
  readonly result: 'admitted' | 'denied' | 'failed';
  /** The guard's denial, or the whole error. */
  readonly message: string;
  readonly warnings: readonly string[];
}

const WARNING = 'Warning: ';
const DENIAL = /admission webhook "\w+\.coredns-guard\.io" denied the request: (.*)/s;

/** Reads what kubectl printed. Its errors echo the patch, so matching on all of it would prove little. */
export function verdictOf({ code, stderr }: Outcome): Verdict {
  const lines = stderr.trimEnd().split('\n');
  const warnings = lines.filter((line) => line.startsWith(WARNING)).map((line) => line.slice(WARNING.length));
  if (code === 0) return { result: 'admitted', message: '', warnings };
  const denial = DENIAL.exec(stderr)?.[1]?.trimEnd();
  return denial === undefined
    ? { result: 'failed', message: stderr, warnings }
    : { result: 'denied', message: denial, warnings };
}
