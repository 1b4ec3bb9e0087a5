import { describe, expect, it } from 'vitest';
import { whyUnavailable, type ProgramSpec } from '../../scripts/lab/programs.js';

/**
 * A `describe` for a suite that runs real programs, which it installs if it has to. Without them the suite is
 * skipped with a notice, or fails when CI=true. Await it at the top of the file:
 *
 *     const describeHelm = await describeWith('helm3', 'kube-apiserver@1.25.3');
 */
export async function describeWith(...programs: ProgramSpec[]) {
  return describeUnless(await whyUnavailable(programs));
}

/** The same for any other need: pass the reason why it is not met, or undefined. */
export function describeUnless(obstacle: string | undefined) {
  return (name: string, suite: () => void) => {
    if (obstacle === undefined) {
      describe(name, suite);
    } else if (process.env.CI === 'true') {
      it(name, () => {
        expect.fail(`${obstacle}. Under CI=true no suite may be skipped.`);
      });
    } else {
      // Straight to the terminal: vitest drops the console output of a file whose tests are all skipped.
      process.stderr.write(`\nSKIPPED "${name}": ${obstacle}.\n`);
      describe.skip(name, suite);
    }
  };
}
