import type { Command } from 'commander';
import { addCommand, finish, LIVE, output } from '../flags.js';
import type { ResolveOptions } from './command.js';

export function addResolve(program: Command): void {
  addCommand(program, 'resolve', 'print the default CoreDNS image for the cluster')
    .option(...LIVE)
    .addOption(output('json'))
    .action(async (options: ResolveOptions) => finish(await (await import('./command.js')).resolve(options)));
}
