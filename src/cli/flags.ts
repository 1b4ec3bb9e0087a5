// What the commands' flags have in common. Each `flags.ts` is loaded at every start, and its command only when it runs.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DISTRIBUTION_NAMES } from '../catalog/distributions.js';
import type { ExitStatus } from './exit.js';

export const DAY_SECONDS = 86_400;

export function integerIn(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export const output = (...formats: string[]) =>
  new Option('-o, --output <format>', 'output format').choices(['text', ...formats]).default('text');

export function finish(status: ExitStatus): void {
  process.exitCode = status;
}

export function addCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--policy <file>', "policy file, or the chart's values file; YAML or JSON")
    .addOption(
      new Option('--distribution <name>', "the platform, in place of the policy's").choices([
        'auto',
        ...DISTRIBUTION_NAMES,
      ]),
    )
    .option('--kubeconfig <file>', 'kubeconfig (default: as kubectl finds it, or in-cluster)')
    .option('--context <name>', 'kubeconfig context')
    .option(
      '--kubernetes-version <version>',
      "the cluster's version; without --kubeconfig, no cluster is contacted",
    );
}

export const LIVE = [
  '--live <file>',
  'objects that the cluster already holds, in place of reading them',
] as const;

/** Collects the values of a flag that may be repeated. */
export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];
