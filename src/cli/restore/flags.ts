import { type Command, Option } from 'commander';
import { addCommand, DAY_SECONDS, finish, integerIn, output } from '../flags.js';
import type { RestoreOptions } from './command.js';

export function addRestore(program: Command): void {
  addCommand(program, 'restore', "put back the last state of DNS's objects that served")
    .addOption(
      new Option('--list', 'show the kept states, and change nothing').conflicts(['to', 'dryRun', 'yes']),
    )
    .option(
      '--to <number>',
      'the state to put back, by its number in --list',
      integerIn(1, Number.MAX_SAFE_INTEGER),
    )
    .option('--dry-run', 'show the difference and try the writes, but store nothing')
    .option('-y, --yes', 'do not ask first')
    .option(
      '--wait <seconds>',
      'time for DNS to answer afterwards; 0 does not wait',
      integerIn(0, DAY_SECONDS),
      300,
    )
    .option('--guard-namespace <name>', 'where the guard keeps the states (default: where it is installed)')
    .addOption(output('json'))
    .action(async (options: RestoreOptions) => finish(await (await import('./command.js')).restore(options)));
}
