// How quickly `check` starts, and how the commands grow with their input.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { GUARD_BUNDLE } from '../scripts/lab/guard.js';
import { COREDNS_REPOSITORY, corednsConfigMap, corednsDeployment } from '../scripts/lab/objects.js';
import { run } from '../scripts/lab/process.js';
import { ENTRIES, GROWING_COREFILES, OLD_COREFILES } from './corefiles.js';
import { elapsedMs, type Figure, growthFigure, inTurns, median, printTable } from './measure.js';
import { KUBERNETES } from './reviews.js';

const START_UP_ROUNDS = 11;

interface Command {
  readonly args: readonly string[];
  readonly status: number;
}

async function mustEnd({ args, status }: Command): Promise<void> {
  const { code, stdout, stderr } = await run(process.execPath, args);
  if (code !== status) throw new Error(`node ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
}

async function medianMs(rounds: number, commands: readonly Command[]): Promise<number[]> {
  const tasks = commands.map((command) => () => elapsedMs(() => mustEnd(command)));
  return (await inTurns(rounds, tasks)).map(median);
}

const on = (verb: 'check' | 'migrate', path: string, status = 0): Command => ({
  args: [GUARD_BUNDLE, verb, '--kubernetes-version', KUBERNETES, path],
  status,
});

function written(path: string, text: string): string {
  writeFileSync(path, text);
  return path;
}

function manifest(name: string): string {
  const deployment = corednsDeployment(`${COREDNS_REPOSITORY}:v1.12.1`);
  return stringify({ ...deployment, metadata: { ...deployment.metadata, name } });
}

/** Every Deployment carries the DNS label, so each is judged in full. */
function manyManifests(directory: string, count: number): string {
  mkdirSync(directory);
  written(join(directory, 'config.yaml'), stringify(corednsConfigMap()));
  for (let at = 0; at < count; at++) written(join(directory, `${at}.yaml`), manifest(`dns-${at}`));
  return directory;
}

function planFrom114(path: string, count: number): Command {
  const deployment = stringify(corednsDeployment('k8s.gcr.io/coredns:1.3.1'))
    .replace('/ready', '/health')
    .replace('8181', '8080');
  const configMap = stringify(corednsConfigMap(OLD_COREFILES['stub zones'](count)));
  const live = written(path, `${configMap}---\n${deployment}`);
  return {
    args: [GUARD_BUNDLE, 'plan', '--kubernetes-version', '1.14', '--to', '1.34', '--live', live],
    status: 0,
  };
}

/** Each writes an input of `count` entries at `path`. */
const GROWING: Record<string, (path: string, count: number) => Command> = {
  'check, stub zones': (path, count) =>
    on('check', written(`${path}.Corefile`, GROWING_COREFILES['stub zones'](count))),
  'check, faulty blocks in JSON': (path, count) => {
    const configMap = corednsConfigMap(GROWING_COREFILES['forwards to itself'](count));
    return on('check', written(`${path}.json`, JSON.stringify(configMap)), 1);
  },
  'check, Deployments': (path, count) => on('check', manyManifests(path, count)),
  'migrate, stub zones': (path, count) =>
    on('migrate', written(`${path}.Corefile`, OLD_COREFILES['stub zones'](count))),
  'migrate, proxy lines': (path, count) =>
    on('migrate', written(`${path}.Corefile`, OLD_COREFILES['proxy lines'](count))),
  'plan, stub zones': (path, count) => planFrom114(`${path}.yaml`, count),
};

export async function measureCommandLine(folder: string): Promise<Figure[]> {
  const one = written(
    join(folder, 'coredns.yaml'),
    `${stringify(corednsConfigMap())}---\n${manifest('coredns')}`,
  );
  const [bare = NaN, checking = NaN] = await medianMs(START_UP_ROUNDS, [
    { args: ['-e', '0'], status: 0 },
    on('check', one),
  ]);
  printTable(`Start-up, in ms (median of ${START_UP_ROUNDS})`, [
    ['node -e 0', bare],
    ['check on one manifest', checking],
  ]);

  const rows: (readonly [string, ...number[]])[] = [];
  for (const [name, commandFor] of Object.entries(GROWING)) {
    const commands = ENTRIES.map((count) => commandFor(join(folder, `${rows.length}-${count}`), count));
    rows.push([name, ...(await medianMs(1, commands))]);
  }
  printTable('Commands, in ms with start-up', [['', ...ENTRIES], ...rows]);
  return [
    { name: 'check, times node -e 0', value: checking / bare, target: { atMost: 4 } },
    ...rows.map(([name, ...ms]) => growthFigure(`${name}, ten times`, ms)),
  ];
}
