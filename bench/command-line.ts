// How quickly `check` starts, and how it grows with its input.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { GUARD_BUNDLE } from '../scripts/lab/guard.js';
import { COREDNS_REPOSITORY, corednsConfigMap, corednsDeployment } from '../scripts/lab/objects.js';
import { run } from '../scripts/lab/process.js';
import { corefileOfSize, SIZES } from './large-corefile.js';
import { type Figure, inTurns, median, printTable } from './measure.js';
import { KUBERNETES } from './reviews.js';

const ROUNDS = 11;
const PRINT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
const MANIFESTS = 200;

interface Cost {
  readonly ms: number;
  readonly mib: number;
}

async function costOf(args: readonly string[]): Promise<Cost> {
  const began = performance.now();
  const { code, stdout, stderr } = await run(process.execPath, args);
  if (code !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return { ms: performance.now() - began, mib: Number(stderr.trim().split('\n').at(-1)) / 1024 };
}

async function medianCosts(commands: readonly (readonly string[])[]): Promise<Cost[]> {
  const results = await inTurns(
    ROUNDS,
    commands.map((args) => () => costOf(args)),
  );
  return results.map((costs) => ({
    ms: median(costs.map(({ ms }) => ms)),
    mib: median(costs.map(({ mib }) => mib)),
  }));
}

const check = (path: string) => [GUARD_BUNDLE, 'check', '--kubernetes-version', KUBERNETES, path];

const manifest = (name: string) => {
  const deployment = corednsDeployment(`${COREDNS_REPOSITORY}:v1.12.1`);
  return stringify({ ...deployment, metadata: { ...deployment.metadata, name } });
};

function written(path: string, text: string): string {
  writeFileSync(path, text);
  return path;
}

function largeCorefile(folder: string, size: number): string {
  return written(join(folder, `${size}.Corefile`), corefileOfSize(size));
}

/** Every Deployment carries the DNS label, so each is judged in full. */
function manyManifests(folder: string, size: number): string {
  const directory = join(folder, `manifests-${size}`);
  mkdirSync(directory);
  written(join(directory, 'config.yaml'), stringify(corednsConfigMap()));
  for (let at = 0; at < MANIFESTS * size; at++) written(join(directory, `${at}.yaml`), manifest(`dns-${at}`));
  return directory;
}

async function growth(name: string, inputs: readonly string[]): Promise<Figure[]> {
  const [small, large] = await medianCosts(inputs.map((path) => ['--import', PRINT_PEAK, ...check(path)]));
  if (small === undefined || large === undefined) return [];
  printTable(`check on ${name}, start-up included`, [
    ['', 'ms', 'MiB'],
    ['once', small.ms, small.mib],
    ['ten times', large.ms, large.mib],
  ]);
  return [
    { name: `check, ten times ${name}: time`, value: large.ms / small.ms, target: { atMost: 12 } },
    { name: `check, ten times ${name}: memory`, value: large.mib / small.mib, target: { atMost: 12 } },
  ];
}

export async function measureCommandLine(folder: string): Promise<Figure[]> {
  const one = written(
    join(folder, 'coredns.yaml'),
    `${stringify(corednsConfigMap())}---\n${manifest('coredns')}`,
  );
  const [bare = NaN, checking = NaN] = (await medianCosts([['-e', '0'], check(one)])).map(({ ms }) => ms);
  printTable(`Start-up, in ms (median of ${ROUNDS})`, [
    ['node -e 0', bare],
    ['check on one manifest', checking],
  ]);
  return [
    { name: 'check, times node -e 0', value: checking / bare, target: { atMost: 4 } },
    ...(await growth(
      'the Corefile',
      SIZES.map((size) => largeCorefile(folder, size)),
    )),
    ...(await growth(
      'the manifests',
      SIZES.map((size) => manyManifests(folder, size)),
    )),
  ];
}
