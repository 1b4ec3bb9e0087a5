import { KUBERNETES_REGISTRY, LEGACY_REGISTRY } from './kubeadm.js';

export interface TagSpelling {
  readonly prefix: 'v' | '';
  /** Set where every tag ends in a build number that cannot be guessed: an example of one. */
  readonly suffixExample?: string;
  /** The first CoreDNS with such a suffix, where older tags had none. */
  readonly suffixSince?: string;
}

const KUBERNETES_REGISTRIES = [KUBERNETES_REGISTRY, LEGACY_REGISTRY];

/** They serve `PUBLISHED_IMAGES`. The old registry redirects to the new one. */
export const PROMOTED_REPOSITORIES: readonly string[] = KUBERNETES_REGISTRIES.map(
  (host) => `${host}/coredns/coredns`,
);

export const NODE_CACHE_REPOSITORY = `${KUBERNETES_REGISTRY}/dns/k8s-dns-node-cache`;

export const DOCKER_HUB_REPOSITORY = 'docker.io/coredns/coredns';

/** Where the CoreDNS project and Kubernetes publish stock images, by normalised name. */
export const PUBLIC_REPOSITORIES: ReadonlyMap<string, TagSpelling> = new Map<string, TagSpelling>([
  ...PROMOTED_REPOSITORIES.map((name) => [name, { prefix: 'v' }] as const),
  ...KUBERNETES_REGISTRIES.map((host) => [`${host}/coredns`, { prefix: '' }] as const),
  [DOCKER_HUB_REPOSITORY, { prefix: '' }],
]);

/** The paths that kubeadm used until 1.20. They got no release after that. */
export const FLAT_REPOSITORIES: readonly string[] = KUBERNETES_REGISTRIES.map((host) => `${host}/coredns`);

/** What a bare `coredns` means to a runtime. Docker Hub has no such official image. */
export const UNPUBLISHED_REPOSITORY = 'docker.io/library/coredns';

/** Vendors' builds, by the end of the path, which mirrors keep. Sources: see the distributions. */
export const VENDOR_REPOSITORIES: readonly (TagSpelling & { readonly pathEnd: string })[] = [
  { pathEnd: '/eks/coredns', prefix: 'v', suffixExample: '-eksbuild.2' },
  { pathEnd: '/eks-distro/coredns/coredns', prefix: 'v', suffixExample: '-eks-1-36-7' },
  { pathEnd: '/oss/v2/kubernetes/coredns', prefix: 'v', suffixExample: '-20' },
  { pathEnd: '/oss/kubernetes/coredns', prefix: 'v', suffixExample: '-hotfix.20240704' },
  { pathEnd: '/hardened-coredns', prefix: 'v', suffixExample: '-build20260722' },
  { pathEnd: '/canonical/coredns', prefix: '', suffixExample: '-ck0' },
  { pathEnd: '/acs/coredns', prefix: 'v', suffixExample: '.2' },
  { pathEnd: '/tkg/coredns', prefix: 'v', suffixExample: '_vmware.16' },
  { pathEnd: '/k0sproject/coredns', prefix: '', suffixExample: '-k0s.0', suffixSince: '1.14.0' },
  { pathEnd: '/mirrored-coredns-coredns', prefix: '' },
  { pathEnd: '/rancher/coredns-coredns', prefix: '' },
];

/** NodeLocal DNSCache, by the name of its objects or its image. It embeds a CoreDNS of its own. */
export const NODE_LOCAL_CACHE = /node-?local|dns-node-cache/;

/** The autoscalers and NodeLocal DNSCache, which may carry CoreDNS's labels or its name. */
export const LOOK_ALIKE_IMAGE = new RegExp(`autoscaler|${NODE_LOCAL_CACHE.source}`);
