// Whether an image is upstream's own build, whose files, variables, flags and user are known.
import { KUBERNETES_REGISTRY } from '../catalog/kubeadm.js';
import { PUBLIC_REPOSITORIES } from '../catalog/repositories.js';
import { effectiveTag } from '../image/allowlist.js';
import { parseVersionTag } from '../image/tag.js';
import { lookOf } from '../versions/platform.js';
import type { ImageUse } from './image-use.js';
import type { World } from './world.js';

/** It is pulled from where upstream publishes it. */
export const isPublicImage = ({ reference }: ImageUse): boolean =>
  reference !== undefined &&
  (PUBLIC_REPOSITORIES.has(reference.name) || reference.name.startsWith(`${KUBERNETES_REGISTRY}/dns/`));

/** On a mirror, a plain release tag marks a copy, unless the policy says otherwise. */
export function looksLikeStock(image: ImageUse, { settings, scope }: World): boolean {
  const { reference, version } = image;
  if (reference === undefined || settings.images.custom || settings.corefile.extraPlugins.length > 0)
    return false;
  if (isPublicImage(image)) return true;
  // k3s copies upstream's image. The other platforms build their own, and k0s gave its builds plain tags.
  const platform = lookOf(reference)?.name;
  if (platform === undefined ? scope.distribution.name === 'k0s' : platform !== 'k3s') return false;
  return version !== undefined && !parseVersionTag(effectiveTag(settings.images.allow, reference))?.suffix;
}
