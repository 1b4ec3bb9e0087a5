import type { Command } from 'commander';
import { addCommand, finish, LIVE, output } from '../flags.js';
import type { PlanOptions } from './command.js';

export function addPlan(program: Command): void {
  addCommand(program, 'plan', 'show what a Kubernetes upgrade means for CoreDNS')
    .requiredOption('--to <version>', 'the Kubernetes version to upgrade to')
    .option(...LIVE)
    .addOption(output('json'))
    .action(async (options: PlanOptions) => finish(await (await import('./command.js')).plan(options)));
}
