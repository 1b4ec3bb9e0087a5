// npm run test:differential -- [--count N] [--seed N] [--parallel N]
// Compares the Corefile analyser with a real CoreDNS. Exits 1 on a false denial or too many misses.
import { Command, InvalidArgumentError } from 'commander';
import { compare, LEAST_SHARE_CAUGHT, shareCaught } from './corefile-oracle/compare.js';
import { generateSample } from './corefile-oracle/generate.js';
import { ORACLE_VERSION, whyNoSandbox } from './corefile-oracle/oracle.js';
import type { Sample } from './corefile-oracle/sample.js';
import { FILES } from './corefile-oracle/vocabulary.js';
import { program, whyUnavailable } from './lab/programs.js';

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number of at least 1.');
  return Number(text);
}

function show(title: string, { corefile, files = {}, env }: Sample): void {
  const imported = Object.entries(files).filter(([path]) => !(path in FILES));
  const parts = imported.map(([path, text]) => `# ${path}\n${text}`);
  const variables = /\{[$%]/.test(corefile + parts.join('')) ? [`# variables: ${JSON.stringify(env)}\n`] : [];
  console.log([`--- ${title}\n`, corefile, ...parts, ...variables].join(''));
}

const { count, seed, parallel } = new Command('test:differential')
  .option('--count <n>', 'how many Corefiles to try', positive, 3000)
  .option('--seed <n>', 'which Corefiles to try', positive, 1)
  .option('--parallel <n>', 'how many CoreDNS processes to run at once', positive, 24)
  .parse()
  .opts<{ count: number; seed: number; parallel: number }>();

const obstacle = whyNoSandbox() ?? (await whyUnavailable([`coredns@${ORACLE_VERSION}`]));
if (obstacle !== undefined) {
  console.error(`Cannot run: ${obstacle}.`);
  process.exit(2);
}

const samples = Array.from({ length: count }, (_, index) => generateSample(seed, index));
const result = await compare(await program(`coredns@${ORACLE_VERSION}`), samples, parallel);
const { started, failed, falseDenials, misses } = result;

for (const { sample, error, warned } of misses)
  show(`${warned ? 'only warned' : 'missed'}: ${error}`, sample);
for (const { sample, problems } of falseDenials) show(`FALSE DENIAL: ${JSON.stringify(problems)}`, sample);
const warned = misses.filter((miss) => miss.warned).length;
console.log(`CoreDNS ${ORACLE_VERSION}, seed ${seed}: ${started} Corefiles started and ${failed} failed.`);
console.log(`False denials: ${falseDenials.length}.`);
console.log(
  `Caught: ${failed - misses.length} (${(100 * shareCaught(result)).toFixed(1)}%). Only warned: ${warned}.`,
);
process.exitCode = falseDenials.length === 0 && shareCaught(result) >= LEAST_SHARE_CAUGHT ? 0 : 1;
