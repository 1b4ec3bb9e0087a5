import { createInterface } from 'node:readline';
import { tooLarge } from '../../audit/state-keeper.js';
import type { StateHistory } from '../../cluster/kept-states.js';
import { idOf } from '../../kube/kept-object.js';
import { isWorkloadKind } from '../../kube/kinds/index.js';
import { labelOf } from '../../policy/outage/fault.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import type { CommonOptions } from '../environment.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson, warn } from '../output.js';
import { givenPolicy, type NamedCluster, policyOf, withCluster } from '../status/cluster.js';
import { dnsReader, waitUntilLive } from '../status/wait.js';
import { type LiveObjects, readHistory, readLiveObjects } from './history.js';
import { ownerOf } from './owners.js';
import {
  chooseState,
  differences,
  isUnfinished,
  isWhole,
  planFor,
  type Step,
  type WholeState,
} from './plan.js';
import { inSeconds, listedStates, stateTable, stepDiff, stepTitle } from './text.js';
import { StateWriter } from './writes.js';

export interface RestoreOptions extends CommonOptions {
  readonly list?: boolean;
  readonly to?: number;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
  /** In seconds. */
  readonly wait: number;
  readonly guardNamespace?: string;
  readonly output: 'text' | 'json';
}

const NONE_KEPT = 'The guard keeps a state once every pod is ready on the stored template and Corefile.';

const IF_GUARD_IS_DOWN =
  'If the guard is down, restore needs the verb break-glass. Or switch it off first: kubectl delete validatingwebhookconfiguration -l app.kubernetes.io/name=coredns-guard';

function warnOfGaps({ states, notKept }: StateHistory): void {
  if (notKept)
    warn(
      `the state that began to serve at ${inSeconds(notKept.time)} was not kept: ${tooLarge(notKept.bytes)}.`,
    );
  for (const { number } of states.filter((each) => !isWhole(each)))
    warn(`state ${number} is damaged, and is left out.`);
}

function list(history: StateHistory, live: LiveObjects, { output }: RestoreOptions): ExitStatus {
  const states = listedStates(history, live);
  const { time, bytes } = history.notKept ?? {};
  if (output === 'json') printJson({ states, notKept: history.notKept ? { time, bytes } : null });
  else print(...(states.length > 0 ? stateTable(states) : [`No state is kept yet. ${NONE_KEPT}`]));
  return EXIT.fine;
}

/** A restart is the risk that such pods are spared: they still run what they ran before. */
async function workloadsThatRefused(cluster: NamedCluster, settings: Settings): Promise<Set<string>> {
  const dns = await dnsReader(cluster, settings)();
  const rollouts = typeof dns === 'string' ? [] : [...dns.observed.rollouts];
  const refused = rollouts.filter(([, { pods }]) =>
    pods?.every((pod) => pod.isReady && pod.corefile?.state === 'refused'),
  );
  return new Set(refused.map(([key]) => key));
}

function heading(
  state: WholeState,
  { states }: StateHistory,
  live: LiveObjects,
  { name }: NamedCluster,
): string[] {
  const present = states.filter(isWhole).find((each) => differences(each, live).length === 0);
  const what = `state ${state.number}, which served from ${inSeconds(state.time)}${name ? `, in ${printable(name)}` : ''}`;
  if (isUnfinished(state, live)) return [`Going on with an unfinished restore of ${what}.`];
  return [
    ...(present ? [`The objects are as in state ${present.number} now, which has served too.`] : []),
    `Restoring ${what}.`,
  ];
}

async function isConfirmed(): Promise<boolean> {
  process.stderr.write('Write this? [y/N] ');
  for await (const line of createInterface({ input: process.stdin })) {
    process.stdin.destroy();
    return /^y(es)?$/i.test(line.trim());
  }
  process.stderr.write('\n');
  throw new InputError('there was no answer, so nothing was written. Add --yes where nobody can answer.');
}

/** Every write is tried first, so that a refusal does not leave the work half done. */
async function rehearse(writer: StateWriter, steps: readonly Step[]): Promise<boolean> {
  const results = await Promise.all(
    steps.map(async (step) => ({ step, ...(await writer.write(step, true)) })),
  );
  const failures = results.flatMap(({ step, result }) => (result.ok ? [] : { step, ...result }));
  for (const { step, reason } of failures) print(`${labelOf(idOf(step.kept))} would be refused: ${reason}`);
  if (failures.some(({ status }) => status === 500)) print(IF_GUARD_IS_DOWN);
  if (failures.length > 0) print('Nothing was written.');
  else if (results.some(({ usedBreakGlass }) => usedBreakGlass))
    print('The guard does not answer, or does not admit these writes, so they carry a break-glass reason.');
  return failures.length === 0;
}

async function writeAll(writer: StateWriter, steps: readonly Step[]): Promise<boolean> {
  for (const step of steps) {
    const label = labelOf(idOf(step.kept));
    const { result } = await writer.write(step, false);
    print(
      result.ok
        ? `Wrote ${label}.`
        : `${label} was not written: ${result.reason}\nRun restore again to go on.`,
    );
    if (!result.ok) return false;
  }
  return true;
}

/** Without a policy, the state itself says which workloads are CoreDNS. */
async function settingsFor(
  { objects }: WholeState,
  { api }: NamedCluster,
  options: RestoreOptions,
): Promise<Settings> {
  const { settings, origin } = await policyOf(api, givenPolicy(options), options);
  const targets = objects
    .filter(({ kind }) => isWorkloadKind(kind))
    .map(({ metadata: { namespace, name } }) => ({ namespace, name, configMaps: [] }));
  return origin === 'default' ? { ...settings, targets } : settings;
}

async function confirmLive(
  cluster: NamedCluster,
  settings: Settings,
  { number }: WholeState,
  seconds: number,
) {
  if (seconds === 0) {
    print(`State ${number} is written. "coredns-guard status --wait" shows when it is live.`);
    return true;
  }
  const { isLive, detail, unchecked } = await waitUntilLive(cluster, settings, {
    seconds,
    isStrict: false,
  });
  const next =
    'To wait longer, run "coredns-guard status --wait". For another state, see "coredns-guard restore --list".';
  print(...unchecked.map((text) => `Not checked: ${text}`));
  print(
    isLive
      ? `State ${number} is restored. ${detail}`
      : `State ${number} is written, but not live. ${detail}\n${next}`,
  );
  return isLive;
}

async function restoreIn(cluster: NamedCluster, options: RestoreOptions): Promise<ExitStatus> {
  const { api } = cluster;
  const history = await readHistory(api, options.guardNamespace);
  const live = await readLiveObjects(api, history);
  warnOfGaps(history);
  if (options.list) return list(history, live, options);

  const state = chooseState(history, live, options.to);
  if (state === undefined) {
    const why = history.states.some(isWhole)
      ? 'no kept state differs from the present one.'
      : `no state is kept. ${NONE_KEPT}`;
    print(`There is nothing to restore: ${why}`);
    return EXIT.denied;
  }
  const settings = await settingsFor(state, cluster, options);
  const steps = planFor(state, live, await workloadsThatRefused(cluster, settings));
  print(
    ...heading(state, history, live, cluster),
    ...steps.flatMap((step) => ['', stepTitle(step), ...stepDiff(step)]),
    '',
  );
  for (const owner of new Set(steps.flatMap((step) => ownerOf(step.live) ?? ownerOf(step.kept) ?? [])))
    print(owner);

  const writer = new StateWriter(api, state);
  if (!(await rehearse(writer, steps))) return EXIT.denied;
  if (options.dryRun) {
    print('This was a dry run. The API server would take these writes.');
    return EXIT.fine;
  }
  if (steps.length > 0 && !options.yes && !(await isConfirmed())) {
    print('Nothing was written.');
    return EXIT.denied;
  }
  if (!(await writeAll(writer, steps))) return EXIT.denied;
  const isLive = await confirmLive(cluster, settings, state, options.wait);
  await writer.finish();
  return isLive ? EXIT.fine : EXIT.denied;
}

export function restore(options: RestoreOptions): Promise<ExitStatus> {
  if (options.output === 'json' && !options.list)
    throw new InputError('--output json is for --list. Add that, or drop it.');
  return withCluster('restore', options, (cluster) => restoreIn(cluster, options));
}
