import { type Command, Option } from 'commander';
import { addCommand, DAY_SECONDS, finish, integerIn, output } from '../flags.js';
import type { StatusOptions } from './command.js';

export function addStatus(program: Command): void {
  addCommand(
    program,
    'status',
    'audit the live objects, and prove with a dry run that the webhook is enforcing',
  )
    .option('--audit-only', 'make no dry run, so that the findings alone decide the exit status')
    .addOption(
      new Option(
        '--wait [seconds]',
        'wait until every pod runs the stored image and Corefile and answers; only that decides the exit status',
      )
        .preset('300')
        .argParser(integerIn(1, DAY_SECONDS))
        .conflicts('allContexts'),
    )
    .addOption(
      new Option('--all-contexts', 'one row for each context of the kubeconfig').conflicts('context'),
    )
    .option(
      '--timeout <seconds>',
      'with --all-contexts: the time for each cluster (default: 30)',
      integerIn(1, DAY_SECONDS),
    )
    .addOption(output('json'))
    .action(async (options: StatusOptions) => finish(await (await import('./command.js')).status(options)));
}
