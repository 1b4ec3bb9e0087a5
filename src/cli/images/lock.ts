import { stringify } from 'yaml';
import { formatReference, type ImageReference, isUntagged, referenceOf } from '../../image/reference.js';
import { type Registries, withRegistries } from '../../registry/client.js';
import { inspect } from '../../registry/inspect.js';
import { POLICY_KEY } from '../../settings/chart-values.js';
import { InputError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { LiveOptions } from '../cluster-view.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson, warn } from '../output.js';
import { otherPaths } from './advice.js';
import {
  type Context,
  contextInReach,
  imagesRunning,
  referenceGiven,
  type RegistryOptions,
  warnOfUnknownPlatforms,
} from './context.js';
import { byNumber, flawOf } from './report.js';

export interface LockOptions extends LiveOptions, RegistryOptions {
  readonly output: 'text' | 'values' | 'json';
}

/** Where cosign and the referrers' fallback keep what they attach to an image. */
const ATTACHMENT = /^sha256-[a-f0-9]{64}(\.\w+)?$/;

function repositoryGiven(text: string): ImageReference {
  const reference = referenceGiven(text.replace(/\/$/, ''));
  if (isUntagged(reference)) return reference;
  throw new InputError(
    `${quoted(text)} names one image, but lock takes a repository. Give ${reference.repository}.`,
  );
}

/** Empty, with a warning, if the repository has nothing that would pull. */
async function entriesOf(
  image: ImageReference,
  registries: Registries,
  { settings, platforms }: Context,
): Promise<string[]> {
  const repository = registries(image.name);
  const tags = await repository.tags();
  if (tags === undefined) {
    const others = await otherPaths(image, registries);
    warn(
      `The registry has no repository ${image.repository}.${others.length === 0 ? '' : ` Did you mean ${listOf(others, 'or')}?`}`,
    );
    return [];
  }
  const inspected = await Promise.all(
    tags
      .filter((tag) => !ATTACHMENT.test(tag))
      .sort(byNumber)
      .map(async (tag) => ({ tag, found: await inspect(repository, tag, { platforms, skipsOthers: true }) })),
  );
  const entries = inspected.flatMap(({ tag, found }) => {
    const flaw = found ? flawOf({ ...image, tag }, found, settings)?.message : 'Its manifest is gone.';
    if (flaw === undefined) return formatReference(image.repository, { tag, digest: found?.digest });
    warn(`${image.repository}:${tag} is left out. ${flaw}`);
    return [];
  });
  if (entries.length === 0) warn(`${image.repository} holds no image that would pull.`);
  return entries;
}

function warnOfOtherRepositories(locked: readonly ImageReference[], { world }: Context): void {
  for (const text of new Set(world && imagesRunning(world))) {
    if (locked.some(({ name }) => name === referenceOf(text)?.name)) continue;
    warn(`The cluster runs ${printable(text)} for DNS. Lock its repository too, or add it to images.allow.`);
  }
}

export async function lock(given: readonly string[], options: LockOptions): Promise<ExitStatus> {
  const repositories = given.map(repositoryGiven);
  const context = await contextInReach(options);
  warnOfUnknownPlatforms(context);
  const lists = await withRegistries(options, (registries) =>
    Promise.all(repositories.map((each) => entriesOf(each, registries, context))),
  );
  if (lists.some((entries) => entries.length === 0)) {
    // An empty list would allow every image.
    warn('No policy is printed. Copy the images first: images check prints the command.');
    return EXIT.denied;
  }
  warnOfOtherRepositories(repositories, context);

  const policy = { images: { allow: [...new Set(lists.flat())] } };
  if (options.output === 'json') printJson(policy);
  else print(stringify(options.output === 'values' ? { [POLICY_KEY]: policy } : policy).trimEnd());
  return EXIT.fine;
}
