import { expect, it } from 'vitest';
import { compare, LEAST_SHARE_CAUGHT, shareCaught } from '../../scripts/corefile-oracle/compare.js';
import { generateSample } from '../../scripts/corefile-oracle/generate.js';
import { ORACLE_VERSION, whyNoSandbox } from '../../scripts/corefile-oracle/oracle.js';
import { program, whyUnavailable } from '../../scripts/lab/programs.js';
import { describeUnless } from '../support/lab-programs.js';

const COREDNS = `coredns@${ORACLE_VERSION}` as const;
const SEED = 7;
const SAMPLES = 200;

const describeOracle = describeUnless(whyNoSandbox() ?? (await whyUnavailable([COREDNS])));

describeOracle(`the Corefile analyser against a real CoreDNS ${ORACLE_VERSION}`, () => {
  it('denies no Corefile that starts, and most of those that do not', async () => {
    const samples = Array.from({ length: SAMPLES }, (_, index) => generateSample(SEED, index));
    const result = await compare(await program(COREDNS), samples, 24);

    expect(result.falseDenials).toEqual([]);
    expect(shareCaught(result), JSON.stringify(result.misses)).toBeGreaterThanOrEqual(LEAST_SHARE_CAUGHT);
    // An oracle that always gave one answer would pass one of the two checks above.
    expect(result.started).toBeGreaterThan(SAMPLES / 4);
    expect(result.failed).toBeGreaterThan(SAMPLES / 4);
  });
});
