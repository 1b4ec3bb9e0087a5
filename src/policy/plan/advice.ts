// What the installer, and the objects beside CoreDNS, need on the way.
import gte from 'semver/functions/gte.js';
import { ENDPOINT_SLICES } from '../../catalog/kubernetes-apis.js';
import { isAllowed } from '../../image/allowlist.js';
import { canonicalReference, referenceOf } from '../../image/reference.js';
import { hasPlugin } from '../migration/kube-dns.js';
import { usesOf } from '../pod/corefile.js';
import { whyKubeadmStops } from '../rules/version-advisory.js';
import type { RunningCoredns } from '../running.js';
import { deploymentName, deploymentSubject, requestedJudge } from '../subjects/deployment.js';
import type { World } from '../subjects/subject.js';
import { printable, quoted } from '../text.js';
import { isManagedByKubeadm, kubeadmImage, type TargetImage } from './target-image.js';
import type { Instruction } from './types.js';

export interface Move extends RunningCoredns {
  readonly target: TargetImage;
}

function kubeadmStops({ resolution }: World, { image }: Move): string[] {
  if (!isManagedByKubeadm(resolution)) return [];
  const obstacle =
    image.version === undefined
      ? `the image ${quoted(image.text ?? '')}, which names no version`
      : whyKubeadmStops(image.version, image.reference?.tag, resolution);
  if (obstacle === undefined) return [];
  return [
    `"kubeadm upgrade" stops on ${obstacle}. Return to kubeadm's tag first, or skip its addon/coredns phase.`,
  ];
}

function kubeadmDiffers({ resolution, settings }: World, { target }: Move): string[] {
  const written = kubeadmImage(resolution);
  const [theirs, ours] = [referenceOf(written), referenceOf(target.image)];
  if (written === undefined || theirs === undefined || ours === undefined) return [];
  if (canonicalReference(theirs) === canonicalReference({ ...ours, digest: undefined })) return [];
  const verdict = isAllowed(settings.images.allow, theirs)
    ? ''
    : ', and is denied, as that is not on images.allow';
  return [
    `"kubeadm upgrade" writes ${printable(written)} in place of this plan's image${verdict}. Set dns.imageRepository and dns.imageTag in kubeadm-config, or skip its addon/coredns phase.`,
  ];
}

function readyIsDue(world: World, { deployment, image, target }: Move): string[] {
  if (image.version === undefined || hasPlugin(image.version, 'ready') || !hasPlugin(target.version, 'ready'))
    return [];
  const { corefile } = deploymentSubject(deployment, 'coredns', world, () => requestedJudge(target.version));
  if (corefile === undefined || usesOf(corefile, 'ready').length > 0) return [];
  return [
    `Installers probe /ready on CoreDNS ${target.version}. Add "ready" to the Corefile after the image has moved, and before the probe does.`,
  ];
}

/** `world` is the cluster just after its control plane has moved. */
export function upgradeWarnings(world: World, moves: readonly Move[]): string[] {
  // kubeadm looks after one Deployment.
  const ofKubeadm = moves
    .slice(0, 1)
    .flatMap((move) => [...kubeadmStops(world, move), ...kubeadmDiffers(world, move)]);
  return [...new Set([...ofKubeadm, ...moves.flatMap((move) => readyIsDue(world, move))])];
}

/** Without the permission, the new pods never become ready. */
export function accessNeeded({ deployment, image, target }: Move): Instruction[] {
  const watchesSlices = (version: string) => gte(version, ENDPOINT_SLICES.corednsSince);
  if (image.version === undefined || watchesSlices(image.version) || !watchesSlices(target.version))
    return [];
  const description = `Let the ServiceAccount of ${deploymentName(deployment)} list and watch endpointslices.discovery.k8s.io, unless your installer has. CoreDNS reads them from ${ENDPOINT_SLICES.corednsSince} on.`;
  return [{ action: 'manual', description }];
}
