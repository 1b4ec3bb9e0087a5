// An image that cannot be parsed or pulled leaves new pods in InvalidImageName or ImagePullBackOff.
import { findSkippedTag, findUnpublished, type SkippedTag } from '../../image/publication.js';
import { type ImageReference, isUntagged, parseReference, referenceOf } from '../../image/reference.js';
import { releaseBehindTag } from '../../image/release.js';
import type { ControlPlane } from '../../kube/kinds/index.js';
import type { ImageUse } from '../../model/image-use.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { askForPin } from '../../versions/default-image.js';
import { controlPlaneOf, dnsFieldName, isKamaji } from '../control-planes/tenant.js';
import { type Check, defineRule, type Fault, forRoles } from '../rule.js';
import { describeImage, suggestImage } from './image-advice.js';
import { architectureFaults } from './image-architecture.js';

const tagsOf = ({ nearestTags }: SkippedTag): string => listOf(nearestTags, 'or');

function untaggedAdvice(use: ImageUse, world: World): string {
  const suggestion = suggestImage(use, world);
  if (suggestion.kind !== 'spelled') return askForPin(suggestion.example);
  const image = referenceOf(suggestion.image);
  const skipped = image && findSkippedTag(image, world.settings);
  return skipped?.isRelease
    ? `The default, from ${world.resolution.reason}, is ${suggestion.tag}, which was never published there. Use ${tagsOf(skipped)}.`
    : `Use ${printable(suggestion.image)}.`;
}

type Flaw = Pick<Fault, 'message' | 'isUncertain'>;

function skippedTagFlaw(use: ImageUse, reference: ImageReference, { settings }: World): Flaw | undefined {
  const skipped = findSkippedTag(reference, settings);
  if (skipped === undefined) return undefined;
  const fact = skipped.isRelease
    ? 'was never published: the registry did not get this release'
    : 'names no known release';
  const fix = use.setIn ? `Set ${use.setIn}.imageTag to` : 'Use';
  return {
    message: `${describeImage(use)} ${fact}. ${fix} ${tagsOf(skipped)}, the nearest tags that exist.`,
    isUncertain: !skipped.isRelease,
  };
}

function corednsFlaw(use: ImageUse, reference: ImageReference, world: World): Flaw | undefined {
  const real = releaseBehindTag(reference, world.settings);
  if (real !== undefined) {
    const fix = 'Remove the digest, or write the tag and the digest of one release.';
    return {
      message: `${describeImage(use)} has the digest of CoreDNS ${real}, and a runtime pulls by digest, whatever the tag. ${fix}`,
    };
  }
  const unpublished = findUnpublished(reference);
  if (unpublished) {
    const instead = referenceOf(unpublished.instead);
    const skipped = instead && findSkippedTag(instead, world.settings);
    const image = skipped?.isRelease
      ? `${instead?.repository ?? ''} with ${tagsOf(skipped)}`
      : unpublished.instead;
    const fix = use.setIn ? `Set ${use.setIn}.imageRepository and ${use.setIn}.imageTag to give` : 'Use';
    return {
      message: `${describeImage(use)} was never published: ${unpublished.reason}. ${fix} ${printable(image)}.`,
    };
  }
  if (!isUntagged(reference)) return skippedTagFlaw(use, reference, world);
  return {
    message: `Image ${quoted(use.text ?? '')} has no tag, and none was filled in. ${untaggedAdvice(use, world)}`,
  };
}

function flawOf(use: ImageUse, isCoredns: boolean, world: World): Flaw | undefined {
  const { text, reference, holder } = use;
  if (text === undefined)
    return isCoredns ? { message: `The ${holder} has no image. ${untaggedAdvice(use, world)}` } : undefined;
  if (reference) return isCoredns ? corednsFlaw(use, reference, world) : undefined;
  const parsed = parseReference(text);
  if (parsed.ok) return undefined;
  return {
    message: `${describeImage(use)} is not a valid reference: ${parsed.fault}. Write it as REGISTRY/PATH:TAG.`,
  };
}

/** Only a warning: filling the tag now would roll the tenant's DNS on an edit that has nothing to do with it. */
function unpinnedFault(plane: ControlPlane, { place }: ImageUse, { resolution }: World): Fault {
  const field = dnsFieldName(plane);
  const state =
    plane.dnsTag === undefined
      ? `${field}.imageTag is empty`
      : `${field}.imageTag is ignored without imageRepository`;
  const effect = isKamaji(plane)
    ? "Kamaji deploys its own kubeadm's CoreDNS"
    : 'Cluster API never upgrades CoreDNS';
  const fields = isKamaji(plane) ? 'imageRepository and imageTag' : 'imageTag';
  const message = `${state}, so ${effect}, whatever the Kubernetes version. Set ${fields}; ${resolution.reason} is ${resolution.version}.`;
  return { identity: 'empty tag', place, message, isMinor: true };
}

const check: Check<ImageUse> = (use, world, before) => {
  const plane = controlPlaneOf(use, world);
  if (plane && use.role === 'unpinned') return [unpinnedFault(plane, use, world)];
  const flaw = flawOf(use, use.role !== 'companion' && use.role !== 'node-local', world);
  return flaw
    ? [{ identity: use.identity, place: use.place, ...flaw }]
    : architectureFaults(use, world, before);
};

export const imageReference = defineRule({
  id: 'image-reference',
  title: 'The image is malformed, untagged, was never published or fits no node',
  severity: 'deny',
  on: { image: forRoles(['coredns', 'configured', 'unpinned', 'companion', 'node-local'], check) },
});
