// Which image runs on a Kubernetes version of the route.
import gt from 'semver/functions/gt.js';
import { kubeadmRow, LEGACY_REGISTRY } from '../../catalog/kubeadm.js';
import { PUBLIC_REPOSITORIES } from '../../catalog/repositories.js';
import { type ImageReference, referenceOf } from '../../image/reference.js';
import { kubeadmTag, spellImage, type Spelling } from '../../image/spelling.js';
import type { ImageUse } from '../../model/image-use.js';
import type { World } from '../../model/world.js';
import { defaultImage, defaultRepository } from '../../versions/default-image.js';
import { kubeadmRepository } from '../../versions/kubeadm-config.js';
import type { Resolution } from '../../versions/resolve.js';

export interface TargetImage {
  readonly kind: 'unchanged' | 'keeps-newer' | 'new' | 'needs-suffix';
  /** For `needs-suffix`, an example. */
  readonly image: string;
  readonly version: string;
}

export const isManagedByKubeadm = ({ distribution, kubeadm }: Resolution): boolean =>
  distribution.name === 'kubeadm' && kubeadm?.dnsDisabled !== true;

/** What `kubeadm upgrade` writes, where the cluster has a kubeadm-config that says. */
export function kubeadmImage(resolution: Resolution): string | undefined {
  const { kubernetes, kubeadm, kubeadmRows } = resolution;
  if (kubeadm === undefined || !isManagedByKubeadm(resolution)) return undefined;
  // An upgrade replaces the old default registry with the new one.
  const imageRepository = kubeadm.imageRepository === LEGACY_REGISTRY ? undefined : kubeadm.imageRepository;
  const repository = kubeadmRepository(kubernetes, { ...kubeadm, imageRepository });
  return `${repository}:${kubeadm.dnsTag ?? kubeadmTag(kubeadmRow(kubernetes, kubeadmRows).coredns)}`;
}

/** On kubeadm's mirror its spelling counts, since that is what the nodes will be asked to pull. */
function spell({ settings, resolution }: World, running: ImageReference | undefined): Spelling {
  const image = kubeadmImage(resolution);
  const mirrored = referenceOf(image);
  if (image === undefined || mirrored?.tag === undefined || PUBLIC_REPOSITORIES.has(mirrored.name)) {
    const followsKubeadm = isManagedByKubeadm(resolution) && running?.name.startsWith(`${LEGACY_REGISTRY}/`);
    return defaultImage(settings, resolution, followsKubeadm ? undefined : running);
  }
  const isKubeadms = resolution.tag === resolution.kubeadm?.dnsTag;
  return isKubeadms
    ? { kind: 'spelled', image, tag: mirrored.tag }
    : spellImage(mirrored, resolution, { allowlist: settings.images.allow, running });
}

function isNewerAndAccepted(version: string, resolution: Resolution): boolean {
  // A pin or dns.imageTag is a wish for that very release.
  return (
    resolution.tag === undefined && gt(version, resolution.version) && resolution.accepted.includes(version)
  );
}

export function targetImage(world: World, running?: ImageUse): TargetImage {
  const { settings, resolution } = world;
  const { version } = resolution;
  const spelling = spell(world, running?.reference);
  if (running?.reference && running.text !== undefined && running.version !== undefined) {
    const { reference, text: image } = running;
    if (isNewerAndAccepted(running.version, resolution))
      return { kind: 'keeps-newer', image, version: running.version };
    const isSame =
      spelling.kind === 'needs-suffix' ||
      (referenceOf(spelling.image)?.name === reference.name &&
        spelling.tag === (reference.tag ?? spelling.tag));
    if (running.version === version && isSame) return { kind: 'unchanged', image, version };
  }
  if (spelling.kind === 'spelled') return { kind: 'new', image: spelling.image, version };
  const { repository } = defaultRepository(settings, resolution, running?.reference);
  return { kind: 'needs-suffix', image: `${repository}:${spelling.example}`, version };
}
