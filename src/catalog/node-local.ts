// NodeLocal DNSCache: a CoreDNS with few plugins, which runs on every node in front of the DNS Service.
import type { CorednsRelease } from './coredns-releases.js';

/** Of both the DaemonSet and its ConfigMap: in Kubernetes' own add-on, and in Kubespray. */
export const NODE_LOCAL_NAMES = ['node-local-dns', 'nodelocaldns'];

/** The second Service of CoreDNS, for a NodeLocal that takes the first one's address (cluster/addons/dns/nodelocaldns). */
export const NODE_LOCAL_UPSTREAM_SERVICE = 'kube-dns-upstream';

/** The last part of its image's path, in the builds of Kubernetes and of vendors. */
export const NODE_CACHE_IMAGE = /dns-node-cache|^node-cache$|^node-?local-?dns$/;

/**
 * The CoreDNS that node-cache embeds, from each release on. Source: the vendored coremain/version.go at
 * every tag of github.com/kubernetes/dns, and from 1.26.8 of github.com/kubernetes-sigs/node-local-dns.
 */
export const EMBEDDED_COREDNS: readonly { readonly since: string; readonly coredns: CorednsRelease }[] = [
  { since: '1.15.0', coredns: '1.2.6' },
  { since: '1.15.8', coredns: '1.6.4' },
  { since: '1.15.10', coredns: '1.6.7' },
  { since: '1.16.0', coredns: '1.7.0' },
  { since: '1.20.0', coredns: '1.8.3' },
  { since: '1.21.0', coredns: '1.7.0' },
  { since: '1.22.14', coredns: '1.10.0' },
  { since: '1.24.0', coredns: '1.11.3' },
  { since: '1.26.5', coredns: '1.12.2' },
  { since: '1.26.6', coredns: '1.13.1' },
  { since: '1.26.8', coredns: '1.13.2' },
];

export const NEWEST_NODE_CACHE = '1.26.8';

/**
 * The plugins that each release adds. Source: the imports of cmd/node-cache/main.go at the same tags.
 * `dnstap` and `metadata` are not listed there: other plugins import them, which registers them too.
 */
const ADDED_PLUGINS = {
  '1.15.0': ['bind', 'cache', 'errors', 'forward', 'health', 'log', 'loop', 'prometheus', 'reload'],
  '1.15.6': ['debug'],
  '1.15.8': ['dnstap', 'metadata', 'pprof'],
  '1.15.10': ['loadbalance', 'whoami'],
  '1.15.13': ['template'],
  '1.17.0': ['hosts', 'rewrite', 'trace'],
  '1.21.3': ['dns64'],
  '1.22.7': ['bufsize'],
  '1.26.8': ['timeouts'],
};

/** The first node-cache with each plugin. None has been taken out again. */
export const NODE_CACHE_PLUGINS: ReadonlyMap<string, string> = new Map(
  Object.entries(ADDED_PLUGINS).flatMap(([since, plugins]) => plugins.map((name) => [name, since] as const)),
);

/** From this release on it writes the file that `-conf` names from a template (cmd/node-cache/app/configmap.go). */
export const TEMPLATE_SINCE = '1.15.6';

/** No release up to 1.26.8 has `-prometheus-listen-address`, or fills its placeholder. The main branch does. */
export const PROMETHEUS_ENDPOINT_SINCE = '1.26.9';

/** From this release on, the addresses of `-localip` must be of one family. */
export const ONE_FAMILY_SINCE = '1.17.0';

/** Before this release, a logging library may register flags of its own. */
export const NO_LIBRARY_FLAGS_SINCE = '1.24.0';

/** From `TEMPLATE_SINCE` on, beside those of the embedded CoreDNS. Source: cmd/node-cache/main.go at every tag. */
export const NODE_CACHE_FLAGS = [
  { name: 'localip', takesValue: true },
  { name: 'upstreamsvc', takesValue: true },
  { name: 'basecorefile', takesValue: true },
  { name: 'corefile', takesValue: true },
  { name: 'kubednscm', takesValue: true },
  { name: 'interfacename', takesValue: true },
  { name: 'syncinterval', takesValue: true },
  { name: 'metrics-listen-address', takesValue: true },
  { name: 'prometheus-listen-address', takesValue: true, since: PROMETHEUS_ENDPOINT_SINCE },
  { name: 'health-port', takesValue: true, since: '1.15.10' },
  { name: 'setupiptables', takesValue: false },
  { name: 'skipteardown', takesValue: false, since: '1.15.10' },
  { name: 'setupebtables', takesValue: false, since: '1.15.14', removedIn: '1.19.0' },
  { name: 'setupinterface', takesValue: false, since: '1.15.16' },
  { name: 'reloadwithsignal', takesValue: false, since: '1.26.5' },
];

/** The defaults of the flags that decide its Corefile (cmd/node-cache/main.go). */
export const NODE_CACHE_DEFAULTS = {
  basecorefile: '/etc/coredns/Corefile.base',
  kubednscm: '/etc/kube-dns',
  upstreamsvc: 'kube-dns',
  prometheusListenAddress: ':9253',
};

/** The address that Kubernetes' manual suggests. It stands in where an installer has yet to choose one. */
export const USUAL_NODE_LOCAL_ADDRESS = '169.254.20.10';
