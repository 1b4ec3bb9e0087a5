import type { Command } from 'commander';
import { addCommand, finish } from '../flags.js';
import type { MigrateOptions } from './command.js';

export function addMigrate(program: Command): void {
  addCommand(
    program,
    'migrate',
    'print a Corefile or ConfigMap rewritten for another CoreDNS; never writes to a cluster',
  )
    .argument('[file]', "a Corefile or manifest, or - for standard input (default: the cluster's ConfigMaps)")
    .option('--coredns-version <version>', 'the CoreDNS to migrate to (default: the resolved version)')
    .option('--from-kube-dns', 'translate a kube-dns ConfigMap')
    .option('--diff', 'print a diff in place of the result')
    .action(async (file: string | undefined, options: MigrateOptions) =>
      finish(await (await import('./command.js')).migrate(file, options)),
    );
}
