// An image that cannot be parsed or pulled leaves new pods in InvalidImageName or ImagePullBackOff.
import { findUnpublished } from '../../image/publication.js';
import { isUntagged, parseReference } from '../../image/reference.js';
import type { ControlPlane } from '../../kube/kinds/index.js';
import type { ImageUse } from '../../model/image-use.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { askForPin } from '../../versions/default-image.js';
import { controlPlaneOf, dnsFieldName, isKamaji } from '../control-planes/tenant.js';
import { type Check, defineRule, type Fault, forRoles } from '../rule.js';
import { describeImage, suggestImage } from './image-advice.js';

function untaggedAdvice(use: ImageUse, world: World): string {
  const suggestion = suggestImage(use, world);
  return suggestion.kind === 'spelled'
    ? `Use ${printable(suggestion.image)}.`
    : askForPin(suggestion.example);
}

function faultOf(use: ImageUse, isCoredns: boolean, world: World): string | undefined {
  const { text, reference, holder, setIn } = use;
  if (text === undefined)
    return isCoredns ? `The ${holder} has no image. ${untaggedAdvice(use, world)}` : undefined;
  const parsed = reference ? undefined : parseReference(text);
  if (parsed?.ok === false) {
    return `${describeImage(use)} is not a valid reference: ${parsed.fault}. Write it as REGISTRY/PATH:TAG.`;
  }
  if (reference === undefined || !isCoredns) return undefined;
  const unpublished = findUnpublished(reference);
  if (unpublished) {
    const instead = printable(unpublished.instead);
    const fix = setIn
      ? `Set ${setIn}.imageRepository and ${setIn}.imageTag to give ${instead}`
      : `Use ${instead}`;
    return `${describeImage(use)} was never published: ${unpublished.reason}. ${fix}.`;
  }
  if (!isUntagged(reference)) return undefined;
  return `Image ${quoted(text)} has no tag, and none was filled in. ${untaggedAdvice(use, world)}`;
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

const check: Check<ImageUse> = (use, world) => {
  const plane = controlPlaneOf(use, world);
  if (plane && use.role === 'unpinned') return [unpinnedFault(plane, use, world)];
  const message = faultOf(use, use.role !== 'companion' && use.role !== 'node-local', world);
  return message === undefined ? [] : [{ identity: use.identity, place: use.place, message }];
};

export const imageReference = defineRule({
  id: 'image-reference',
  title: 'The image is malformed, untagged or was never published',
  severity: 'deny',
  on: { image: forRoles(['coredns', 'configured', 'unpinned', 'companion', 'node-local'], check) },
});
