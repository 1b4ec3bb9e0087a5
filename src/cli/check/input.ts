// Everything that the arguments name, read under the policy that will judge it.
import type { ChartOptions } from '../../manifests/helm/render.js';
import type { InputUnit } from '../../manifests/kustomize/units.js';
import { STANDARD_INPUT } from '../../manifests/read-text.js';
import { type Input, joined } from '../../manifests/read.js';
import { readApplied, readRepository } from '../../manifests/repository.js';
import { InputError } from '../../text/errors.js';
import { isOnline, policyFor, type UsedPolicy } from '../policy.js';
import { type BaseInput, readBase } from './base.js';
import { type ClusterOptions, namesCluster, usesCluster } from './cluster.js';

export interface InputOptions extends ClusterOptions, ChartOptions {
  readonly delete?: readonly string[];
  readonly base?: string;
}

export interface CheckInput {
  readonly used: UsedPolicy;
  readonly base: BaseInput | undefined;
  readonly units: readonly InputUnit[];
  readonly deleted: Input;
  /** All three together. */
  readonly everything: Input;
}

function refuseSharedInput(
  paths: readonly string[],
  { policy, live, delete: deleted = [] }: InputOptions,
): void {
  const readers = [
    paths.includes(STANDARD_INPUT),
    deleted.includes(STANDARD_INPUT),
    policy === STANDARD_INPUT,
    live === STANDARD_INPUT,
  ];
  if (readers.filter(Boolean).length > 1)
    throw new InputError(
      'standard input can be read only once. Give - to one argument, and files to the others.',
    );
}

async function readUnder(
  used: UsedPolicy,
  paths: readonly string[],
  options: InputOptions,
): Promise<CheckInput> {
  const { settings } = used;
  const base =
    options.base === undefined ? undefined : await readBase(options.base, paths, settings, options);
  const units = await readRepository(base?.remaining ?? paths, settings, {
    ...options,
    policyFile: options.policy,
  });
  const deleted = await readApplied(options.delete ?? [], settings, options);
  return { used, base, units, deleted, everything: joined([...units, deleted, ...(base?.units ?? [])]) };
}

/** Unless a flag names a cluster, the input decides whether one is asked for its policy. Throws `InputError`. */
export async function readInput(paths: readonly string[], options: InputOptions): Promise<CheckInput> {
  if (paths.length === 0 && options.delete === undefined)
    throw new InputError('there is nothing to check. Name a file, a folder, or - for standard input.');
  refuseSharedInput(paths, options);
  const input = await readUnder(await policyFor(options, namesCluster(options)), paths, options);
  const isSettled = namesCluster(options) || options.policy !== undefined || !isOnline(options);
  if (isSettled || !(await usesCluster(input.everything, options, input.used.settings))) return input;
  const used = await policyFor(options);
  // Of the policy, only the targets bear on how files are read.
  return used.settings.targets === undefined ? { ...input, used } : readUnder(used, paths, options);
}
