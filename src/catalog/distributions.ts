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
  /** The CoreDNS Deployments in kube-system. */
  readonly targets: readonly string[];
  /** The DNS Service, and the value of `k8s-app` by which it selects pods. */
  readonly service: string;
  readonly podLabel: string;
  /** Absent where it is kubeadm's, or differs by account and region. */
  readonly repository?: string;
  readonly match: Match;
  /** By Kubernetes minor. kubeadm's table serves for a minor that is not listed. */
  readonly ships: Readonly<Record<number, Shipped>>;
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
    ships: {
      23: ['1.8.7'],
      ...minors(24, 26, ['1.9.3']),
      ...minors(27, 28, ['1.10.1']),
      ...minors(29, 31, ['1.11.3', '1.11.4']),
      32: ['1.11.4'],
      ...minors(33, 34, ['1.13.2']),
      ...minors(35, 36, ['1.14.3']),
    },
    source: 'eksctl-io/eksctl, pkg/addons/default/assets; the add-on tables of the Amazon EKS user guide',
  },
  aks: {
    ...USUAL,
    name: 'aks',
    repository: 'mcr.microsoft.com/oss/v2/kubernetes/coredns',
    // AKS replaces the image on its own schedule, and has built releases that its notes tie to no minor.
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
    repository: 'rancher/mirrored-coredns-coredns',
    // k3s carries each new CoreDNS back to every supported minor, so only the oldest is listed.
    match: 'newer',
    ships: {
      // 1.31.0 still shipped 1.10.1, so the minors before it began no later.
      ...minors(28, 31, ['1.10.1']),
      32: ['1.12.0'],
      33: ['1.12.1'],
      35: ['1.13.1'],
      37: ['1.14.7'],
    },
    source: 'k3s-io/docs, docs/release-notes; k3s-io/k3s, manifests/coredns.yaml',
  },
  rke2: {
    ...USUAL,
    name: 'rke2',
    marker: '+rke2',
    targets: ['rke2-coredns-rke2-coredns'],
    service: 'rke2-coredns-rke2-coredns',
    repository: 'rancher/hardened-coredns',
    ships: {
      28: ['1.10.1', '1.11.3'],
      29: ['1.10.1', '1.12.0'],
      30: ['1.11.1', '1.12.3'],
      31: ['1.11.1', '1.13.1'],
      32: ['1.12.0', '1.14.2'],
      33: ['1.12.1', '1.14.6'],
      34: ['1.12.3', '1.14.6'],
      35: ['1.13.1', '1.14.6'],
      36: ['1.14.3', '1.14.6'],
    },
    source: 'rancher/rke2, scripts/build-images at its tags',
  },
  k0s: {
    ...USUAL,
    name: 'k0s',
    marker: '+k0s',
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
    ships: { ...minors(28, 32, ['1.10.1']), 33: ['1.12.1'], 34: ['1.12.3'], 35: ['1.13.1'] },
    source: 'canonical/microk8s-core-addons, addons/dns/coredns.yaml at its branches',
  },
};
