import * as z from 'zod/mini';
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { kubeadmRegistry, KUBERNETES_REGISTRY } from '../catalog/kubeadm.js';
import { embeddedYaml } from '../kube/embedded-yaml.js';
import { optionalText } from '../kube/fields.js';
import { type KubernetesVersion, parseKubernetesVersion } from '../kube/kubernetes-version.js';
import type { ObjectStore } from '../kube/store.js';
import type { ObjectId } from '../kube/types.js';

export const KUBEADM_CONFIG = {
  kind: 'ConfigMap',
  namespace: DNS_NAMESPACE,
  name: 'kubeadm-config',
} as const;
export const CLUSTER_CONFIGURATION_KEY = 'ClusterConfiguration';

export const isKubeadmConfig = ({ kind, namespace, name }: ObjectId): boolean =>
  name === KUBEADM_CONFIG.name && namespace === KUBEADM_CONFIG.namespace && kind === KUBEADM_CONFIG.kind;

export interface KubeadmRepositories {
  readonly imageRepository: string | undefined;
  readonly dnsRepository: string | undefined;
}

export interface KubeadmConfig extends KubeadmRepositories {
  readonly kubernetes: KubernetesVersion | undefined;
  readonly dnsTag: string | undefined;
  readonly dnsDisabled: boolean;
  readonly dnsDomain?: string | undefined;
  /** Two networks are joined by a comma. */
  readonly podSubnet?: string | undefined;
}

// Every scalar is read as text, so YAML's null comes as a word.
const setting = z.pipe(
  optionalText,
  z.transform((text) => (text === 'null' || text === '~' ? undefined : text)),
);
const section = <Shape extends z.core.$ZodLooseShape>(shape: Shape) =>
  z.catch(z.optional(z.object(shape)), undefined);

const configurationSchema = z.pipe(
  z.object({
    kubernetesVersion: setting,
    imageRepository: setting,
    dns: section({ imageRepository: setting, imageTag: setting, disabled: setting }),
    networking: section({ dnsDomain: setting, podSubnet: setting }),
  }),
  z.transform(({ kubernetesVersion, imageRepository, dns, networking }): KubeadmConfig => ({
    kubernetes: parseKubernetesVersion(kubernetesVersion),
    imageRepository,
    dnsRepository: dns?.imageRepository,
    dnsTag: dns?.imageTag,
    dnsDisabled: dns?.disabled?.toLowerCase() === 'true',
    ...networking,
  })),
);

/** Undefined when it cannot be read, and then it overrides nothing. */
export const readKubeadmConfig = embeddedYaml(CLUSTER_CONFIGURATION_KEY, configurationSchema);

export function kubeadmConfigIn(objects: ObjectStore): KubeadmConfig | undefined {
  const configMap = objects.get('ConfigMap', KUBEADM_CONFIG.namespace, KUBEADM_CONFIG.name);
  return configMap && readKubeadmConfig(configMap);
}

const NESTED_FROM_MINOR = 21;

/**
 * The repository that kubeadm derives. It nests the path only under its own default registry, so a mirror
 * gets `MIRROR/coredns`; 1.21.0 alone nested there too (cmd/kubeadm/app/images/images.go).
 */
export function kubeadmRepository(kubernetes: KubernetesVersion, configured?: KubeadmRepositories): string {
  const registry = kubeadmRegistry(kubernetes);
  const base = (configured?.dnsRepository ?? configured?.imageRepository ?? registry).replace(/\/$/, '');
  // The binary may be newer than the cluster, so today's registry counts as the default on every minor.
  const isDefault = base === registry || base === KUBERNETES_REGISTRY;
  const alwaysNested =
    kubernetes.minor === NESTED_FROM_MINOR &&
    kubernetes.patch === 0 &&
    configured?.dnsRepository === undefined;
  const nested = alwaysNested || (isDefault && kubernetes.minor >= NESTED_FROM_MINOR);
  return nested ? `${base}/coredns/coredns` : `${base}/coredns`;
}
