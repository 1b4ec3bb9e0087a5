// npm run test:answers -- [--count N] [--seed N] [--parallel N] [--diff]
// Compares the answer model, or `diff`, with a real CoreDNS. Exits 1 on any disagreement.
import { Command, InvalidArgumentError } from 'commander';
import {
  compare,
  observe,
  questionCount,
  type Run,
  shareUnknown,
  whyNoLab,
} from './answer-oracle/compare.js';
import type { Trial } from './answer-oracle/generate.js';
import { holdDiff } from './answer-oracle/pairs.js';
import { ORACLE_VERSION } from './corefile-oracle/oracle.js';

// Each CoreDNS takes an address of one small network.
const MOST_PARALLEL = 100;
const LARGEST_SEED = 2 ** 31 - 1;

const upTo = (most: number) => (text: string) => {
  const number = Number(text);
  if (Number.isInteger(number) && number >= 1 && number <= most) return number;
  throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
};

const run = new Command('test:answers')
  .option('--count <n>', 'how many Corefiles that start to try', upTo(100_000), 2000)
  .option('--seed <n>', 'which Corefiles to try', upTo(LARGEST_SEED), 1)
  .option('--parallel <n>', 'how many CoreDNS processes to run at once', upTo(MOST_PARALLEL), 8)
  .option('--diff', 'try edits that diff passes, instead of single Corefiles')
  .parse()
  .opts<Run & { diff?: true }>();

const obstacle = await whyNoLab();
if (obstacle !== undefined) {
  console.error(`Cannot run: ${obstacle}.`);
  process.exit(2);
}

function printTrial(title: string, { corefile, files = {} }: Trial): void {
  console.log(
    [`--- ${title}\n`, corefile, ...Object.entries(files).map(([path, text]) => `# ${path}\n${text}`)].join(
      '',
    ),
  );
}

async function checkAnswers(): Promise<boolean> {
  const tally = compare(run.seed, await observe(run));
  for (const { trial, disagreements } of tally.disputed) {
    printTrial('DISAGREEMENT', trial);
    for (const { query, model, real } of disagreements) {
      console.log(
        `${query.type} ${query.name}, from ${query.client} to ${query.protocol} port ${query.port}`,
      );
      console.log(
        `  model: ${model}\n  real:  ${real.rcode === undefined ? 'no reply' : JSON.stringify(real)}`,
      );
    }
  }
  const outcomes = [...tally.outcomes].map(([outcome, count]) => `${count} ${outcome}`);
  const disagreements = tally.disputed.flatMap((each) => each.disagreements);
  console.log(`Corefiles: ${tally.corefiles}. Another ${tally.notStarted} did not start.`);
  console.log(`Questions: ${questionCount(tally)} (${outcomes.join(', ')}).`);
  console.log(`Disagreements: ${disagreements.length}.`);
  console.log(`Unknown: ${(100 * shareUnknown(tally)).toFixed(2)}%.`);
  return disagreements.length === 0;
}

async function checkDiff(): Promise<boolean> {
  const { generated, same, falselySame, controls, controlsThatDiffer } = await holdDiff(run);
  for (const { pair, seen } of falselySame) {
    printTrial('BEFORE', pair[0]);
    printTrial('AFTER', pair[1]);
    for (const { question, before, after } of seen.differences)
      console.log(`${question}\n  before: ${before.join(' | ')}\n  after:  ${after.join(' | ')}`);
  }
  console.log(`Edits: ${generated}. No answer changes: ${same}. Of those, false: ${falselySame.length}.`);
  console.log(`Of ${controls} others, ${controlsThatDiffer} got a different reply.`);
  return falselySame.length === 0;
}

const agrees = await (run.diff ? checkDiff() : checkAnswers());
console.log(`CoreDNS ${ORACLE_VERSION}, seed ${run.seed}.`);
process.exitCode = agrees ? 0 : 1;
