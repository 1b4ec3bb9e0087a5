import type { Command } from 'commander';
import { addCommand, finish, LIVE, output, repeated } from '../flags.js';
import type { ExplainOptions } from './command.js';

export function addExplain(program: Command): void {
  addCommand(program, 'explain', "show the way of a pod's DNS question to its reply")
    .argument('<name...>', 'names as a pod would ask for them, or addresses with --type PTR')
    .option('--type <type>', 'record type (default: A)')
    .option('--namespace <name>', 'the namespace of the pod that asks (default: default)')
    .option('--pod <name>', 'the pod that asks, in --namespace (default: any pod there)')
    .option('--client <ip>', 'the address of the pod that asks (default: every pod)')
    .option('--tcp', 'ask over TCP')
    .option(...LIVE)
    .option(
      '-f, --filename <path>',
      'manifests or a Corefile to lay over the cluster; repeatable, and offline unless a flag names a cluster',
      repeated,
    )
    .option('--coredns-version <version>', "read the Corefile for this CoreDNS (default: the image's)")
    .addOption(output('json'))
    .action(async (names: string[], options: ExplainOptions) =>
      finish(await (await import('./command.js')).explain(names, options)),
    );
}
