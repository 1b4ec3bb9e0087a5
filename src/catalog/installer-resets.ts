// What installers write, and so what they take away when they write it again.
import type { DistributionName } from './distributions.js';

/** The plugins of the Corefiles that kubeadm, k3s, kOps, Talos, MicroK8s, EKS and Kubespray ship, with their options. */
export const STOCK_PLUGINS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    cache: ['disable'],
    errors: [],
    forward: ['max_concurrent', 'prefer_udp'],
    health: ['lameduck'],
    hosts: ['fallthrough', 'reload', 'ttl'],
    kubernetes: ['fallthrough', 'pods', 'ttl', 'upstream'],
    loadbalance: [],
    log: ['class'],
    loop: [],
    prometheus: [],
    proxy: [],
    ready: [],
    reload: [],
  }),
);

/** In the manifests of kubeadm, k3s, kOps, Talos, MicroK8s and EKS. */
export const STOCK_MEMORY_LIMIT = '170Mi';

/** Source: kubernetes/kubernetes, cmd/kubeadm/app/phases/addons/dns/manifests.go. */
export const KUBEADM_POD = {
  tolerations: [
    'CriticalAddonsOnly',
    'node-role.kubernetes.io/control-plane',
    'node-role.kubernetes.io/master',
  ],
  nodeSelector: ['kubernetes.io/os', 'beta.kubernetes.io/os'],
};

export interface Installer {
  /** What writes CoreDNS's objects again. */
  readonly writer: string;
  /** Where additions to the Corefile last. Absent where it leaves a changed Corefile alone. */
  readonly keepsCorefileIn?: string;
  /** Where a memory limit lasts. Absent where its limit is not known. */
  readonly keepsPodIn?: string;
}

const EKS_VALUES = "the add-on's configuration values";
const OWN_MANIFEST = 'a manifest of your own, with the built-in CoreDNS switched off';

/** The sources are those of `DISTRIBUTIONS`. */
export const INSTALLERS: Readonly<Partial<Record<DistributionName, Installer>>> = {
  kubeadm: { writer: '"kubeadm upgrade"', keepsPodIn: 'a kubeadm patch with the target corednsdeployment' },
  kubespray: { writer: 'Kubespray', keepsCorefileIn: "the inventory's variables" },
  eks: {
    writer: 'An update of the add-on with --resolve-conflicts OVERWRITE',
    keepsCorefileIn: EKS_VALUES,
    keepsPodIn: EKS_VALUES,
  },
  k3s: { writer: 'k3s', keepsCorefileIn: 'the ConfigMap coredns-custom', keepsPodIn: OWN_MANIFEST },
  rke2: { writer: "RKE2's Helm job", keepsCorefileIn: 'the HelmChartConfig rke2-coredns' },
  k0s: { writer: 'k0s', keepsCorefileIn: OWN_MANIFEST },
  talos: { writer: '"talosctl upgrade-k8s"', keepsCorefileIn: OWN_MANIFEST, keepsPodIn: OWN_MANIFEST },
  kops: {
    writer: 'kOps',
    keepsCorefileIn: 'spec.kubeDNS.externalCoreFile',
    keepsPodIn: 'spec.kubeDNS.memoryLimit',
  },
};
