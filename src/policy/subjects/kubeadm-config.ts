import { kubeadmRow } from '../../catalog/kubeadm.js';
import { kubeadmTag } from '../../image/spelling.js';
import { pointerTo } from '../../kube/fields.js';
import type { ConfigMap } from '../../kube/kinds/index.js';
import { imageUse, type ImageUse } from '../../model/image-use.js';
import type { World } from '../../model/world.js';
import {
  CLUSTER_CONFIGURATION_KEY,
  kubeadmRepository,
  readKubeadmConfig,
} from '../../versions/kubeadm-config.js';

/** The settings that choose the image. A write that only moves `kubernetesVersion` is an upgrade under way. */
export function dnsSettingsOf(configMap: ConfigMap): readonly unknown[] {
  const config = readKubeadmConfig(configMap);
  return [config?.imageRepository, config?.dnsRepository, config?.dnsTag, config?.dnsDisabled];
}

/** The image that kubeadm will deploy from this configuration. */
export function kubeadmConfigImages(configMap: ConfigMap, world: World): ImageUse[] {
  const config = readKubeadmConfig(configMap);
  if (config === undefined || config.dnsDisabled) return [];
  const kubernetes = config.kubernetes ?? world.kubernetes;
  const tag = config.dnsTag ?? kubeadmTag(kubeadmRow(kubernetes, world.resolution.kubeadmRows).coredns);
  const coredns = imageUse(`${kubeadmRepository(kubernetes, config)}:${tag}`, world.settings, {
    role: 'configured',
    place: { object: configMap, path: pointerTo('data', CLUSTER_CONFIGURATION_KEY) },
    holder: 'kubeadm-config',
    setIn: 'dns',
  });
  return [coredns];
}
