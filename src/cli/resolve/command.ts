import { isAllowed } from '../../image/allowlist.js';
import { findSkippedTag, wasNeverPublished } from '../../image/publication.js';
import { type ImageReference, referenceOf } from '../../image/reference.js';
import { runningCoredns } from '../../model/running.js';
import { type World, worldOf } from '../../model/world.js';
import { askForPin, defaultImage } from '../../versions/default-image.js';
import { clusterView, type LiveOptions } from '../cluster-view.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson, warn } from '../output.js';
import { settingsFor } from '../policy.js';

export interface ResolveOptions extends LiveOptions {
  readonly output: 'text' | 'json';
}

function warningsAbout(
  image: ImageReference,
  running: ImageReference | undefined,
  { settings, resolution }: World,
): string[] {
  const { isRegional, repository } = resolution.distribution;
  const { allow, defaultRepository } = settings.images;
  const isRegionGuessed =
    isRegional && running === undefined && defaultRepository === undefined && image.repository === repository;
  const skipped = findSkippedTag(image, settings);
  return [
    ...(skipped?.isRelease
      ? [`This tag was never published. Set version.pin to ${skipped.nearest.join(' or ')}.`]
      : []),
    ...(isRegionGuessed ? ['Each region has its own registry. Set images.defaultRepository to yours.'] : []),
    ...(isAllowed(allow, image)
      ? []
      : ['This image is not on images.allow. Mirror and list it, or set images.defaultRepository.']),
  ];
}

export async function resolve(options: ResolveOptions): Promise<ExitStatus> {
  const settings = await settingsFor(options);
  const world = worldOf(settings, await clusterView(options, settings, { groups: [] }));
  const { resolution } = world;
  const running = runningCoredns(world)[0]?.image.reference;
  const spelling = defaultImage(settings, resolution, running);
  const image = spelling.kind === 'spelled' ? spelling.image : undefined;
  const reference = referenceOf(image);
  const warnings = [
    ...resolution.warnings,
    ...(spelling.kind === 'needs-suffix'
      ? [`The default is CoreDNS ${resolution.version}. ${askForPin(spelling.example)}`]
      : []),
    ...(reference ? warningsAbout(reference, running, world) : []),
  ];

  if (options.output === 'json') {
    const { version, origin, reason, kubernetes, distribution, match, accepted } = resolution;
    printJson({
      image: image ?? null,
      version,
      origin,
      reason,
      kubernetes: kubernetes.text,
      distribution: distribution.name,
      accepted: { match, range: accepted.range, description: accepted.description },
      warnings,
    });
  } else {
    warnings.forEach(warn);
    if (image !== undefined) print(image);
  }
  return image === undefined || wasNeverPublished(image, settings) ? EXIT.denied : EXIT.fine;
}
