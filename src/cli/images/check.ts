import { canonicalReference, type ImageReference } from '../../image/reference.js';
import { runningCoredns } from '../../model/running.js';
import type { World } from '../../model/world.js';
import { InputError } from '../../text/errors.js';
import { askForPin, defaultImage, standInsFor } from '../../versions/default-image.js';
import type { LiveOptions } from '../cluster-view.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson, warn } from '../output.js';
import { planFor } from '../plan/command.js';
import {
  type Context,
  contextInReach,
  contextOf,
  imagesRunning,
  readWorld,
  referenceGiven,
  type RegistryOptions,
  warnOfUnknownPlatforms,
} from './context.js';
import { reportsOn, sentencesOf } from './report.js';

export interface CheckOptions extends LiveOptions, RegistryOptions {
  readonly to?: string;
  readonly output: 'text' | 'json';
}

function imageForEmptyTag(world: World): string[] {
  const { settings, resolution } = world;
  const spelling = defaultImage(settings, resolution, runningCoredns(world)[0]?.image.reference);
  if (spelling.kind === 'spelled')
    return [standInsFor(spelling.image, settings, resolution)[0] ?? spelling.image];
  warn(`The image for an empty tag is not checked. ${askForPin(spelling.example)}`);
  return [];
}

async function imagesOfPlan(
  to: string,
  options: CheckOptions,
  { settings }: Context,
): Promise<readonly string[]> {
  const { images, blockers } = await planFor({ ...options, to }, settings);
  const unnamed = blockers.find(({ rule }) => rule === 'vendor-suffix');
  if (unnamed) throw new InputError(`an image on the way to ${to} cannot be checked: ${unnamed.message}`);
  return images;
}

function distinct(images: readonly ImageReference[]): ImageReference[] {
  return [...new Map(images.map((image) => [canonicalReference(image), image])).values()];
}

export async function check(given: readonly string[], options: CheckOptions): Promise<ExitStatus> {
  const named = given.map(referenceGiven);
  const world = given.length === 0 || options.to !== undefined ? await readWorld(options) : undefined;
  const context = world ? contextOf(world, options) : await contextInReach(options);
  const implied = [
    ...(world && given.length === 0 ? [...imagesRunning(world), ...imageForEmptyTag(world)] : []),
    ...(options.to === undefined ? [] : await imagesOfPlan(options.to, options, context)),
  ];
  const images = distinct([...named, ...implied.map(referenceGiven)]);
  if (images.length === 0) throw new InputError('there is no image to check. Name one.');
  warnOfUnknownPlatforms(context);

  const reports = await reportsOn(images, context, options);
  if (options.output === 'json') printJson({ images: reports, platforms: context.platforms });
  else
    for (const report of reports)
      print(
        `${report.problem === null ? 'ok' : 'FAILED'}  ${report.image}`,
        ...sentencesOf(report).map((line) => `  ${line}`),
      );
  return reports.every(({ problem }) => problem === null) ? EXIT.fine : EXIT.denied;
}
