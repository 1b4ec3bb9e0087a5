import { type Command, InvalidArgumentError } from 'commander';
import { normalisePlatform } from '../../registry/platform.js';
import { addCommand, finish, LIVE, output, repeated } from '../flags.js';
import type { CheckOptions } from './check.js';
import type { LockOptions } from './lock.js';

const PLATFORM = /^(linux|windows)\/(?!aarch64|x86)[a-z0-9]+(\/v\d+)?$/;

function platforms(text: string, earlier: readonly string[] = []): string[] {
  const given = text
    .toLowerCase()
    .split(',')
    .map((each) => each.trim());
  if (given.every((each) => PLATFORM.test(each)))
    return [...new Set([...earlier, ...given.map(normalisePlatform)])];
  throw new InvalidArgumentError('Write it like linux/amd64, linux/arm64 or linux/arm/v7.');
}

/** For every command that asks a registry. */
export const addRegistryFlags = (command: Command): Command =>
  command
    .option(
      '--platform <os/arch>',
      "a platform that must pull; may be repeated (default: the nodes')",
      platforms,
    )
    .option('--registry-ca <file>', "the registry's CA, in PEM form; may be repeated", repeated)
    .option('--plain-http', 'ask the registry without TLS');

export function addImages(program: Command): void {
  const images = program.command('images').description('ask a registry which images it holds');
  addRegistryFlags(addCommand(images, 'check', 'see that images are there, whole, for every platform'))
    .argument('[image...]', 'default: all that the cluster runs for DNS, and the image for an empty tag')
    .option('--to <version>', 'also the images that plan lists for this Kubernetes version')
    .option(...LIVE)
    .addOption(output('json'))
    .action(async (given: string[], options: CheckOptions) =>
      finish(await (await import('./check.js')).check(given, options)),
    );
  addRegistryFlags(addCommand(images, 'lock', 'print a policy that allows only what repositories hold'))
    .argument('<repository...>', 'such as registry.example.com/k8s/coredns')
    .option(...LIVE)
    .addOption(output('values', 'json'))
    .action(async (given: string[], options: LockOptions) =>
      finish(await (await import('./lock.js')).lock(given, options)),
    );
}
