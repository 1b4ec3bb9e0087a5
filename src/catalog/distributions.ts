import { K3S_RELEASES, type ReleaseRow, RKE2_RELEASES } from './rancher-releases.js';

export const DISTRIBUTION_NAMES = [
  'kubeadm',
  'kubespray',
  'eks',
  'aks',
  'k3s',
  'rke2',
  'k0s',
  'talos',
  'kops',
  'microk8s',
  'helm',
  'eks-distro',
  'gardener',
  'canonical',
  'vcluster',
  'alibaba',
  'oke',
  'iks',
  'doks',
  'gke',
] as const;
export type DistributionName = (typeof DISTRIBUTION_NAMES)[number];

export const MATCH_NAMES = ['exact', 'series', 'newer'] as const;
export type Match = (typeof MATCH_NAMES)[number];

/** The first and, if it differs, the last CoreDNS shipped for a Kubernetes minor. The last is the default. */
export type Shipped = readonly [oldest: string, newest?: string];

export interface Distribution {
  readonly name: DistributionName;
  /** Text in `gitVersion` by which `auto` recognises it. */
  readonly marker?: string;
  /** What its CoreDNS looks like. Either sign is enough for `auto`. */
  readonly signs?: {
    /** Tried on `name:tag`. It leaves the registry out, since mirrors keep only the end of the path. */
    readonly image?: RegExp;
    readonly podLabel?: readonly [key: string, value: string];
  };
  /** Its signs only lead to advice, because its users choose the version themselves. */
  readonly mustBeNamed?: true;
  /** It names its own image by digest alone. */
  readonly omitsTag?: true;
  /** Nothing is known of what its own builds' tags mean, so none of them is a mismatch. */
  readonly mayShipAny?: true;
  /** The CoreDNS Deployments in kube-system. */
  readonly targets: readonly string[];
  /** The DNS Service, and the value of `k8s-app` by which it selects pods. */
  readonly service: string;
  readonly podLabel: string;
  /** Absent where it is kubeadm's, or not known. */
  readonly repository?: string;
  /** Each region has a registry of its own, and `repository` is that of one. */
  readonly isRegional?: true;
  /** `newer` where it brings new series of CoreDNS to a Kubernetes minor that is already out. */
  readonly match: Match;
  /** By Kubernetes minor. kubeadm's table serves for a minor that is not listed. */
  readonly ships: Readonly<Record<number, Shipped>>;
  /** Where the release decides the default, and not only its minor. */
  readonly releases?: readonly ReleaseRow[];
  readonly source: string;
}

export const DNS_NAMESPACE = 'kube-system';
export const POD_LABEL_KEY = 'k8s-app';
/** Where installers mount the Corefile, and their custom ConfigMap. */
export const CONFIG_DIRECTORY = '/etc/coredns';
export const CUSTOM_DIRECTORY = `${CONFIG_DIRECTORY}/custom`;

const USUAL = { targets: ['coredns'], service: 'kube-dns', podLabel: 'kube-dns', match: 'series' } as const;

function minors(first: number, last: number, shipped: Shipped): Record<number, Shipped> {
  return Object.fromEntries(Array.from({ length: last - first + 1 }, (_, step) => [first + step, shipped]));
}

function byRelease(releases: readonly ReleaseRow[]): Pick<Distribution, 'ships' | 'releases'> {
  const ships: Record<number, Shipped> = {};
  for (const { minor, coredns } of releases) {
    const oldest = ships[minor]?.[0];
    ships[minor] = oldest === undefined ? [coredns] : [oldest, coredns];
  }
  return { ships, releases };
}

export const DISTRIBUTIONS: Readonly<Record<DistributionName, Distribution>> = {
  kubeadm: { ...USUAL, name: 'kubeadm', ships: {}, source: 'the kubeadm table' },
  kubespray: {
    ...USUAL,
    name: 'kubespray',
    targets: ['coredns', 'coredns-secondary'],
    service: 'coredns',
    ships: { ...minors(31, 32, ['1.11.3']), 33: ['1.12.0'], 34: ['1.12.1'], 35: ['1.12.4'], 36: ['1.14.2'] },
    source: 'kubernetes-sigs/kubespray, roles/kubespray_defaults/defaults/main/download.yml',
  },
  eks: {
    ...USUAL,
    name: 'eks',
    marker: '-eks-',
    signs: { image: /\/eks\/coredns:|-eksbuild\.\d+$/, podLabel: ['eks.amazonaws.com/component', 'coredns'] },
    repository: '602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/coredns',
    isRegional: true,
    match: 'newer',
    ships: {
      23: ['1.8.7'],
      ...minors(24, 26, ['1.9.3']),
      ...minors(27, 28, ['1.10.1']),
      ...minors(29, 31, ['1.11.3', '1.11.4']),
      32: ['1.11.4'],
      ...minors(33, 34, ['1.12.1', '1.13.2']),
      35: ['1.13.2', '1.14.3'],
      36: ['1.14.3'],
    },
    source: 'eksctl-io/eksctl, pkg/addons/default/assets; the add-on tables of the Amazon EKS user guide',
  },
  aks: {
    ...USUAL,
    name: 'aks',
    signs: {
      image: /\/oss\/(?:v2\/)?kubernetes\/coredns:/,
      podLabel: ['kubernetes.azure.com/managedby', 'aks'],
    },
    repository: 'mcr.microsoft.com/oss/v2/kubernetes/coredns',
    match: 'newer',
    ships: {
      ...minors(24, 31, ['1.9.4']),
      32: ['1.11.3'],
      33: ['1.12.1'],
      ...minors(34, 37, ['1.13.1']),
    },
    source: 'Azure/AKS, CHANGELOG.md and vhd-notes; Azure/AgentBaker, parts/common/components.json',
  },
  k3s: {
    ...USUAL,
    name: 'k3s',
    marker: '+k3s',
    signs: { image: /\/mirrored-coredns-coredns:/ },
    repository: 'rancher/mirrored-coredns-coredns',
    match: 'newer',
    ...byRelease(K3S_RELEASES),
    source: 'k3s-io/docs, docs/release-notes; k3s-io/k3s, manifests/coredns.yaml',
  },
  rke2: {
    ...USUAL,
    name: 'rke2',
    marker: '+rke2',
    targets: ['rke2-coredns-rke2-coredns'],
    service: 'rke2-coredns-rke2-coredns',
    signs: { image: /\/hardened-coredns:/ },
    repository: 'rancher/hardened-coredns',
    match: 'newer',
    ...byRelease(RKE2_RELEASES),
    source: 'rancher/rke2, scripts/build-images at its tags',
  },
  k0s: {
    ...USUAL,
    name: 'k0s',
    marker: '+k0s',
    signs: { image: /\/k0sproject\/coredns:/ },
    repository: 'quay.io/k0sproject/coredns',
    ships: {
      28: ['1.11.1', '1.11.3'],
      29: ['1.11.1', '1.11.4'],
      ...minors(30, 31, ['1.11.3', '1.11.4']),
      32: ['1.12.0', '1.12.4'],
      33: ['1.12.1', '1.12.4'],
      34: ['1.13.1', '1.13.2'],
      35: ['1.14.1', '1.14.2'],
      36: ['1.14.3', '1.14.6'],
    },
    source: 'k0sproject/k0s, pkg/constant at its tags',
  },
  // These three follow their own release cycle: the oldest that they ship for a minor, and anything newer.
  talos: {
    ...USUAL,
    name: 'talos',
    match: 'newer',
    ships: {
      30: ['1.11.1'],
      31: ['1.11.3'],
      32: ['1.12.0'],
      33: ['1.12.1'],
      34: ['1.12.2'],
      35: ['1.13.2'],
      36: ['1.14.2'],
    },
    source: 'siderolabs/talos, pkg/machinery/constants/constants.go at its tags',
  },
  kops: {
    ...USUAL,
    name: 'kops',
    signs: { podLabel: ['kops.k8s.io/managed-by', 'kops'] },
    match: 'newer',
    ships: {
      29: ['1.11.1'],
      ...minors(30, 32, ['1.11.3']),
      33: ['1.11.4'],
      34: ['1.12.4'],
      35: ['1.13.2'],
      36: ['1.14.2'],
    },
    source: 'kubernetes/kops, upup/models/cloudup/resources/addons/coredns.addons.k8s.io',
  },
  helm: {
    ...USUAL,
    name: 'helm',
    signs: { podLabel: ['app.kubernetes.io/name', 'coredns'] },
    mustBeNamed: true,
    service: 'coredns',
    podLabel: 'coredns',
    repository: 'coredns/coredns',
    match: 'newer',
    ships: minors(35, 37, ['1.13.1']),
    source: 'coredns/helm, charts/coredns at 1.46.2',
  },
  microk8s: {
    ...USUAL,
    name: 'microk8s',
    repository: 'coredns/coredns',
    ships: { ...minors(28, 32, ['1.10.1']), 33: ['1.12.1'], 34: ['1.12.3'], 35: ['1.13.1'], 36: ['1.14.3'] },
    source: 'canonical/microk8s-core-addons, addons/dns/coredns.yaml at its branches',
  },
  'eks-distro': {
    ...USUAL,
    name: 'eks-distro',
    marker: '-eks-1-',
    signs: { image: /\/eks-distro\/coredns\/coredns:|-eks-1-\d+-\d+$/ },
    repository: 'public.ecr.aws/eks-distro/coredns/coredns',
    match: 'newer',
    ships: {
      ...minors(24, 26, ['1.9.3']),
      27: ['1.11.1'],
      28: ['1.11.4'],
      29: ['1.10.1', '1.12.4'],
      ...minors(30, 31, ['1.11.1', '1.12.4']),
      32: ['1.11.3', '1.12.4'],
      33: ['1.11.4', '1.14.3'],
      34: ['1.12.1', '1.14.3'],
      35: ['1.12.4', '1.14.3'],
      36: ['1.13.2', '1.14.3'],
    },
    source: 'aws/eks-distro, docs/contents/releases and projects/coredns/coredns',
  },
  // One CoreDNS serves all the minors that a release of Gardener supports.
  gardener: {
    ...USUAL,
    name: 'gardener',
    signs: { podLabel: ['resources.gardener.cloud/managed-by', 'gardener'] },
    match: 'newer',
    ships: {
      29: ['1.11.3', '1.12.4'],
      30: ['1.11.3', '1.14.2'],
      31: ['1.12.0', '1.14.2'],
      32: ['1.12.0', '1.14.7'],
      33: ['1.12.2', '1.14.7'],
      34: ['1.13.2', '1.14.7'],
      ...minors(35, 36, ['1.14.2', '1.14.7']),
    },
    source: 'gardener/gardener, imagevector/containers.yaml at every fifth release from v1.105.0 on',
  },
  canonical: {
    ...USUAL,
    name: 'canonical',
    signs: { image: /\/canonical\/coredns:|-ck\d+$/ },
    service: 'coredns',
    podLabel: 'coredns',
    repository: 'ghcr.io/canonical/coredns',
    match: 'newer',
    ships: {
      32: ['1.11.3', '1.12.4'],
      33: ['1.12.0', '1.12.4'],
      34: ['1.12.3', '1.12.4'],
      35: ['1.13.1', '1.13.2'],
    },
    source: 'canonical/k8s-snap, src/k8s/pkg/k8sd/features/coredns at its release branches',
  },
  vcluster: {
    ...USUAL,
    name: 'vcluster',
    signs: { podLabel: [POD_LABEL_KEY, 'vcluster-kube-dns'] },
    podLabel: 'vcluster-kube-dns',
    repository: 'coredns/coredns',
    match: 'newer',
    ships: { ...minors(30, 32, ['1.11.3']), 33: ['1.12.0'], 34: ['1.12.1'], 35: ['1.14.1'], 36: ['1.14.2'] },
    source: 'loft-sh/vcluster, pkg/constants/coredns.go (from 1.34 on, a copy of it in another repository)',
  },
  alibaba: {
    ...USUAL,
    name: 'alibaba',
    marker: '-aliyun',
    signs: { image: /\/acs\/coredns:|-aliyun$/ },
    repository: 'registry.cn-hangzhou.aliyuncs.com/acs/coredns',
    isRegional: true,
    match: 'newer',
    // Its notes give each build a first Kubernetes version and no last one. 1.9.3 came out before 1.25.
    ships: {
      20: ['1.7.0', '1.9.3'],
      ...minors(21, 24, ['1.8.4', '1.12.1']),
      ...minors(25, 34, ['1.9.3', '1.12.1']),
    },
    source: 'the CoreDNS change log in the Alibaba Cloud ACK manual, to November 2025',
  },
  oke: {
    ...USUAL,
    name: 'oke',
    signs: { image: /\/oke-public-coredns:/ },
    omitsTag: true,
    match: 'newer',
    ships: { ...minors(31, 33, ['1.12.0']), 34: ['1.12.2'] },
    source: '"Cluster Add-on Supported Versions" in the Oracle Kubernetes Engine manual',
  },
  iks: {
    ...USUAL,
    name: 'iks',
    marker: '+IKS',
    signs: { image: /\/armada-master\/coredns:/ },
    match: 'newer',
    ships: { 28: ['1.10.1', '1.11.1'] },
    source: 'the IBM Cloud Kubernetes Service change log for 1.28; none was found for later minors',
  },
  doks: {
    ...USUAL,
    name: 'doks',
    signs: { podLabel: ['doks.digitalocean.com/managed', 'true'] },
    match: 'newer',
    ships: {},
    source: 'no list of its CoreDNS versions was found',
  },
  // The Deployment kube-dns is built on CoreDNS from 1.36 on. Its pods' label makes it a guarded one.
  gke: {
    ...USUAL,
    name: 'gke',
    marker: '-gke.',
    signs: { image: /\/gke-release\/|-gke\.\d+$/ },
    mayShipAny: true,
    ships: {},
    source: '"About kube-dns for GKE" in its manual, which names no image and no version',
  },
};
