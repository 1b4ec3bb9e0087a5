import type { Command } from 'commander';
import { addCommand, finish, LIVE, output } from '../flags.js';
import type { DiffOptions } from './command.js';

export function addDiff(program: Command): void {
  addCommand(
    program,
    'diff',
    'list the names whose answers differ between two Corefiles or sets of manifests',
  )
    .argument('<old>', 'a Corefile, a manifest, a folder, or - for standard input')
    .argument('<new>', 'the same, after the change')
    .option(...LIVE)
    .option('--coredns-version <version>', "read both for this CoreDNS (default: the manifests' image)")
    .addOption(output('json'))
    .action(async (oldPath: string, newPath: string, options: DiffOptions) =>
      finish(await (await import('./command.js')).diff(oldPath, newPath, options)),
    );
}
