// What the installer, and the objects beside CoreDNS, need on the way.
import gte from 'semver/functions/gte.js';
import { ENDPOINT_SLICES } from '../../catalog/kubernetes-apis.js';
import { usesOf } from '../../corefile/syntax/directive.js';
import { isAllowed } from '../../image/allowlist.js';
import { canonicalReference, referenceOf } from '../../image/reference.js';
import type { RunningCoredns } from '../../model/running.js';
import { dnsPodOf, requestedRelease } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { whyKubeadmStops } from '../../versions/kubeadm-upgrade.js';
import { hasPlugin } from '../has-plugin.js';
import { TRANSFER_PLUGIN_WORKS } from '../rewrite/transfer.js';
import { installerResets } from './resets.js';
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

/** Undefined where the Corefile is not in sight. */
function usesPlugin(world: World, { workload, target }: Move, plugin: string): boolean | undefined {
  const corefile = dnsPodOf(workload, world, () => requestedRelease(target.version))?.corefile;
  return corefile?.blocks.some((block) => usesOf(block, plugin).length > 0);
}

function gains({ image, target }: Move, has: (version: string) => boolean): boolean {
  return image.version !== undefined && !has(image.version) && has(target.version);
}

function readyIsDue(world: World, move: Move): string[] {
  if (!gains(move, (version) => hasPlugin(version, 'ready')) || usesPlugin(world, move, 'ready') !== false)
    return [];
  return [
    `Installers probe /ready on CoreDNS ${move.target.version}. Add "ready" to the Corefile after the image has moved, and before the probe does.`,
  ];
}

function transfersPause(world: World, move: Move): string[] {
  if (!gains(move, (version) => gte(version, TRANSFER_PLUGIN_WORKS)) || !usesPlugin(world, move, 'transfer'))
    return [];
  return [
    `No zone is transferred until the new image runs: the transfer plugin works from CoreDNS ${TRANSFER_PLUGIN_WORKS} on.`,
  ];
}

function movesBack({ resolution }: World, { image, target }: Move): string[] {
  if (image.version === undefined || gte(target.version, image.version) || resolution.tag !== undefined)
    return [];
  return [
    `CoreDNS goes back from ${image.version} to ${target.version}. To keep it, name your distribution in the policy, or widen version.allow.`,
  ];
}

/** `world` is the cluster just after its control plane has moved. */
export function upgradeWarnings(world: World, moves: readonly Move[]): string[] {
  // kubeadm looks after one Deployment.
  const ofKubeadm = moves
    .slice(0, 1)
    .flatMap((move) => [...kubeadmStops(world, move), ...kubeadmDiffers(world, move)]);
  return [
    ...new Set([
      ...ofKubeadm,
      ...installerResets(world),
      ...moves.flatMap((move) => [
        ...movesBack(world, move),
        ...readyIsDue(world, move),
        ...transfersPause(world, move),
      ]),
    ]),
  ];
}

/** Without the permission, the new pods never become ready. */
export function accessNeeded(move: Move): Instruction[] {
  if (!gains(move, (version) => gte(version, ENDPOINT_SLICES.corednsSince))) return [];
  const description = `Let the ServiceAccount of ${workloadName(move.workload)} list and watch endpointslices.discovery.k8s.io, unless your installer has. CoreDNS reads them from ${ENDPOINT_SLICES.corednsSince} on.`;
  return [{ action: 'manual', description }];
}
