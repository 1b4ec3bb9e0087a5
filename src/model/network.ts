// What the policy and the installer's own ConfigMaps say about the cluster's names and addresses.
import * as z from 'zod/mini';
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { withFinalDot } from '../corefile/zones.js';
import { AddressSet } from '../dns/address-set.js';
import { parseCIDR } from '../go/net.js';
import { embeddedYaml } from '../kube/embedded-yaml.js';
import { optionalText } from '../kube/fields.js';
import type { ObjectId } from '../kube/types.js';
import { entryOf } from '../text/maps.js';
import type { World } from './world.js';

/** The domain that nearly every cluster has. It serves for examples, and no denial rests on it. */
export const USUAL_DOMAIN = 'cluster.local.';

// kubeadm named it after the minor until 1.23 (cmd/kubeadm/app/constants, the UnversionedKubeletConfigMap gate).
const KUBELET_CONFIG = 'kubelet-config';
const LAST_VERSIONED_MINOR = 23;

export const isKubeletConfig = ({ kind, namespace, name }: ObjectId): boolean =>
  kind === 'ConfigMap' && namespace === DNS_NAMESPACE && /^kubelet-config(?:-1\.\d+)?$/.test(name);

/** In the order that they count. */
export const kubeletConfigsFor = (minor: number) =>
  [KUBELET_CONFIG, ...(minor > LAST_VERSIONED_MINOR ? [] : [`${KUBELET_CONFIG}-1.${minor}`])].map(
    (name) => ({ kind: 'ConfigMap', namespace: DNS_NAMESPACE, name }) as const,
  );

const readKubeletConfig = embeddedYaml(
  'kubelet',
  z.object({ clusterDomain: optionalText, clusterDNS: z.catch(z.array(z.string()), []) }),
);

function kubeletConfigOf({ objects, kubernetes }: World) {
  const names = [KUBELET_CONFIG, `${KUBELET_CONFIG}-1.${kubernetes.minor}`];
  const found = names.map((name) => objects.get('ConfigMap', DNS_NAMESPACE, name)).find(Boolean);
  return found && readKubeletConfig(found);
}

export interface ClusterNetwork {
  /** With the final dot. Undefined where nothing but a Corefile names it. */
  readonly domain: string | undefined;
  readonly pods: AddressSet | undefined;
  /** The name servers that the kubelets give to pods. Empty where that is not known. */
  readonly clusterDns: readonly string[];
}

function readNetwork(world: World): ClusterNetwork {
  const { clusterDomain, podNetworks } = world.settings.dns;
  const { kubeadm } = world.resolution;
  const kubelet = kubeletConfigOf(world);
  const domain = clusterDomain ?? kubelet?.clusterDomain ?? kubeadm?.dnsDomain;
  const written = podNetworks.length > 0 ? podNetworks : (kubeadm?.podSubnet?.split(',') ?? []);
  const pods = written.flatMap((network) => parseCIDR(network.trim()) ?? []);
  return {
    domain: domain && withFinalDot(domain.toLowerCase()),
    pods: pods.length > 0 ? AddressSet.of(pods) : undefined,
    clusterDns: kubelet?.clusterDNS ?? [],
  };
}

const networks = new WeakMap<World, ClusterNetwork>();

export const networkOf = (world: World): ClusterNetwork => entryOf(networks, world, () => readNetwork(world));
