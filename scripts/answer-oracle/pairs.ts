// Holds `diff` against a real CoreDNS: where it finds that no answer changes, both Corefiles must reply alike.
import { analyseCorefile } from '../../src/corefile/analyse.js';
import { compare } from '../../src/dns/compare/compare.js';
import { ORACLE_VERSION } from '../corefile-oracle/oracle.js';
import { COREFILE_PATH, denies, filesOf, podOf } from '../corefile-oracle/sample.js';
import { inLab, type Run } from './compare.js';
import type { Trial } from './generate.js';
import { generatePair } from './generate-pairs.js';
import { type PairObservation, pairObservations } from './reply.js';

export type Pair = readonly [Trial, Trial];

export interface PairJob {
  readonly pair: Pair;
  /** How often both are started, at most. */
  readonly rounds: number;
}

// Where the kernel picks one of two sockets, two equal Corefiles stay apart this long once in about 100,000 times.
const ROUNDS = 18;
// One step only: whether anything is left to show is all that is asked, and examples take long to find.
const NO_EXAMPLES = 1;
// One pair in so many is one that `diff` does not pass. They show that the lab sees a difference.
const CONTROL_EVERY = 4;

function verdictOn(pair: Pair): 'same' | 'other' | 'does not start' {
  const [before, after] = pair.map((trial) => {
    const request = { path: COREFILE_PATH, text: trial.corefile, version: ORACLE_VERSION, extraPlugins: [] };
    return { config: analyseCorefile(request, podOf(trial)), files: filesOf(trial) };
  });
  if (!before || !after || [before, after].some(({ config }) => config.problems.some(denies)))
    return 'does not start';
  return Object.values(compare(before, after, NO_EXAMPLES)).flat().length === 0 ? 'same' : 'other';
}

export const observePairs = async (pairs: readonly PairJob[], parallel: number): Promise<PairObservation[]> =>
  pairObservations.parse(await inLab({ pairs, parallel }));

export interface PairTally {
  /** Of pairs that both start, as far as the guard knows. */
  readonly generated: number;
  /** Those that `diff` passes, and that a real CoreDNS ran. */
  readonly same: number;
  readonly falselySame: readonly { readonly pair: Pair; readonly seen: PairObservation }[];
  readonly controls: number;
  readonly controlsThatDiffer: number;
}

/** `count` is of pairs that `diff` passes. */
export async function holdDiff({ seed, count, parallel }: Run): Promise<PairTally> {
  const [same, controls]: [Pair[], Pair[]] = [[], []];
  let generated = 0;
  for (let index = 0; same.length < count; index++) {
    const pair = generatePair(seed, index);
    const verdict = verdictOn(pair);
    generated += Number(verdict !== 'does not start');
    if (verdict === 'same') same.push(pair);
    else if (verdict === 'other' && controls.length * CONTROL_EVERY <= same.length) controls.push(pair);
  }
  const seen = await observePairs(
    [...same.map((pair) => ({ pair, rounds: ROUNDS })), ...controls.map((pair) => ({ pair, rounds: 1 }))],
    parallel,
  );
  const ran = same.flatMap((pair, at) => (seen[at]?.replies ? { pair, seen: seen[at] } : []));
  const differs = ({ differences }: PairObservation) => differences.length > 0;
  return {
    generated,
    same: ran.length,
    falselySame: ran.filter((each) => differs(each.seen)),
    controls: controls.length,
    controlsThatDiffer: seen.slice(same.length).filter(differs).length,
  };
}
