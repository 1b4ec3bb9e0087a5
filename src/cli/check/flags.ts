import type { Command } from 'commander';
import { addCommand, finish, LIVE, output, repeated } from '../flags.js';
import { addRegistryFlags } from '../images/flags.js';
import type { CheckOptions } from './command.js';

export function addCheck(program: Command): void {
  const command = addCommand(program, 'check', 'default and validate manifests and Corefiles')
    .option('--strict', 'exit 1 on a warning too, and when something or everything was left unchecked')
    .option('--base <ref>', 'judge the change since this git revision, deletions included')
    .option('--delete <path>', 'judge the deletion of these objects; may be repeated', repeated)
    .argument('[path...]', 'files, folders, or - for standard input')
    .option(...LIVE)
    .option('--coredns-version <version>', 'judge Corefiles for this CoreDNS')
    .option('--chart <path>', "render releases of CoreDNS's chart with helm, from this folder or archive")
    .option('--fetch-charts', 'render them with helm, from their chart repositories')
    .option('--ask-registry', 'also ask the registry for each image that the change introduces');
  addRegistryFlags(command)
    .addOption(output('json', 'junit', 'sarif', 'markdown'))
    .action(async (paths: string[], options: CheckOptions) =>
      finish(await (await import('./command.js')).check(paths, options)),
    );
}
