// Gives the same Corefiles to the analyser and to a real CoreDNS, and sorts out where they differ.
import type { Problem } from '../../src/corefile/types.js';
import { Oracle, ORACLE_VERSION } from './oracle.js';
import { denies, problemsOf, type Sample } from './sample.js';

export interface Comparison {
  started: number;
  failed: number;
  /** CoreDNS started, and the analyser would have denied the write. */
  readonly falseDenials: { readonly sample: Sample; readonly problems: readonly Problem[] }[];
  /** CoreDNS did not start, and the analyser would at most have warned. */
  readonly misses: { readonly sample: Sample; readonly error: string; readonly warned: boolean }[];
}

export const LEAST_SHARE_CAUGHT = 0.9;

export function shareCaught({ failed, misses }: Comparison): number {
  return failed === 0 ? 1 : 1 - misses.length / failed;
}

/** A CoreDNS mostly sleeps while it is watched, so many more can run than there are cores. */
export async function compare(
  binary: string,
  samples: readonly Sample[],
  parallel: number,
): Promise<Comparison> {
  const result: Comparison = { started: 0, failed: 0, falseDenials: [], misses: [] };
  const oracle = new Oracle(binary);
  const queue = samples.values();
  const work = async () => {
    for (const sample of queue) {
      const outcome = await oracle.ask(sample);
      const all = problemsOf(sample, ORACLE_VERSION);
      const problems = all.filter(denies);
      result[outcome.starts ? 'started' : 'failed']++;
      if (outcome.starts && problems.length > 0) result.falseDenials.push({ sample, problems });
      if (!outcome.starts && problems.length === 0) {
        result.misses.push({
          sample,
          error: outcome.error,
          warned: all.some(({ kind }) => kind === 'uncertain'),
        });
      }
    }
  };
  const workers = await Promise.allSettled(Array.from({ length: parallel }, work));
  await oracle.close();
  for (const worker of workers) if (worker.status === 'rejected') throw worker.reason;
  return result;
}
