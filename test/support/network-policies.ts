// Builders for the policies of Kubernetes, Cilium and Calico.
const objectOf =
  (apiVersion, kind) =>
  (spec, name = 'one', namespace = 'shop') => ({
    apiVersion,
    kind,
    metadata: /^(?:Global|Admin|CiliumCluster)/.test(kind) ? { name } : { name, namespace },
    spec,
  });

export const networkPolicy = (spec, ...id) =>
  objectOf('networking.k8s.io/v1', 'NetworkPolicy')({ podSelector: {}, ...spec }, ...id);
export const cilium = (spec, ...id) =>
  objectOf('cilium.io/v2', 'CiliumNetworkPolicy')({ endpointSelector: {}, ...spec }, ...id);
export const ciliumClusterwide = objectOf('cilium.io/v2', 'CiliumClusterwideNetworkPolicy');
export const calico = objectOf('projectcalico.org/v3', 'NetworkPolicy');
export const calicoGlobal = objectOf('crd.projectcalico.org/v1', 'GlobalNetworkPolicy');
export const adminPolicy = objectOf('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy');

export const both = (port) => ['UDP', 'TCP'].map((protocol) => ({ protocol, port }));
export const egress = (...rules) => ({ policyTypes: ['Egress'], egress: rules });
export const labelled = (matchLabels) => ({ matchLabels });
export const inNamespace = (name) => ({
  namespaceSelector: labelled({ 'kubernetes.io/metadata.name': name }),
});

export const DENY_ALL = networkPolicy(egress(), 'deny-all');
export const ALLOW_DNS = networkPolicy(
  egress({
    to: [{ ...inNamespace('kube-system'), podSelector: labelled({ 'k8s-app': 'kube-dns' }) }],
    ports: both(53),
  }),
  'allow-dns',
);

export const forApp = (app, policy) => ({
  ...policy,
  metadata: { ...policy.metadata, name: app },
  spec: { ...policy.spec, podSelector: labelled({ app }) },
});

export const clientPod = (app, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: `${app}-0`, namespace: 'shop', labels: { app } },
  spec,
});

export const namespaceOf = (name, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels },
});

export const kubeletAsking = (address) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'kubelet-config', namespace: 'kube-system' },
  data: { kubelet: `clusterDNS: [${address}]` },
});

/** NodeLocal DNSCache on these addresses, forwarding to `upstream`. */
export function nodeLocalOn(addresses, upstream, hostNetwork = true) {
  const metadata = { name: 'node-local-dns', namespace: 'kube-system' };
  const container = {
    name: 'node-cache',
    image: 'registry.k8s.io/dns/k8s-dns-node-cache:1.26.4',
    args: ['-localip', addresses.join(), '-conf', '/etc/coredns/Corefile', '-setupinterface=false'],
    volumeMounts: [{ name: 'config', mountPath: '/etc/coredns' }],
  };
  const volumes = [{ name: 'config', configMap: { name: metadata.name } }];
  const template = {
    metadata: { labels: { 'k8s-app': metadata.name } },
    spec: { hostNetwork, dnsPolicy: 'Default', containers: [container], volumes },
  };
  const Corefile = `.:53 {\n bind ${addresses.join(' ')}\n forward . ${upstream} {\n force_tcp\n }\n}\n`;
  return [
    { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata, spec: { template } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { Corefile } },
  ];
}
