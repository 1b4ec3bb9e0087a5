import type { Command } from 'commander';
import { addCommand, finish, integerIn, output } from '../flags.js';
import type { TryOptions } from './command.js';

const HOUR_SECONDS = 3600;

export function addTry(program: Command): void {
  addCommand(program, 'try', 'start one throwaway CoreDNS pod with a change, and ask it real questions')
    .argument('[path...]', 'the same as --filename')
    .option('-f, --filename <path...>', 'files, folders, a bare Corefile, or - for standard input')
    .option('--image <image>', 'the CoreDNS image to run')
    .option('--chart <path>', 'as for check: render releases with helm, from this chart')
    .option('--fetch-charts', 'as for check: render them from their chart repositories')
    .option('--timeout <seconds>', 'time for the pod to become ready', integerIn(1, HOUR_SECONDS), 120)
    .addOption(output('json'))
    .action(async (paths: string[], options: TryOptions) =>
      finish(
        await (await import('./command.js')).tryChange([...paths, ...(options.filename ?? [])], options),
      ),
    );
}
