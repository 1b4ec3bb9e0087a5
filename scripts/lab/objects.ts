// CoreDNS objects shaped like those of a kubeadm cluster.
import { stringify } from 'yaml';

export const COREDNS_REPOSITORY = 'registry.k8s.io/coredns/coredns';

export interface CorefileOptions {
  /** Lines added to the `kubernetes` block. */
  readonly kubernetes?: readonly string[];
  /** Lines for a block under `forward`. The first is on line 13. */
  readonly forward?: readonly string[];
  /** Lines added to the end of the server block. */
  readonly plugins?: readonly string[];
}

/** Without options, it starts on every CoreDNS from 1.6.5 on. */
export function corefile({ kubernetes = [], forward = [], plugins = [] }: CorefileOptions = {}): string {
  const lines = block('.:53', [
    'errors',
    ...block('health', ['lameduck 5s']),
    'ready',
    ...block('kubernetes cluster.local in-addr.arpa ip6.arpa', [
      'pods insecure',
      ...kubernetes,
      'fallthrough in-addr.arpa ip6.arpa',
    ]),
    'prometheus :9153',
    ...block('forward . /etc/resolv.conf', forward),
    'cache 30',
    'loop',
    'reload',
    'loadbalance',
    ...plugins,
  ]);
  return `${lines.join('\n')}\n`;
}

function block(head: string, body: readonly string[]): string[] {
  return body.length === 0 ? [head] : [`${head} {`, ...body.map((line) => `    ${line}`), '}'];
}

/** Takes the Corefile, or all of the data. */
export function corednsConfigMap(data: string | Readonly<Record<string, string>> = corefile()) {
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'coredns', namespace: 'kube-system' },
    data: typeof data === 'string' ? { Corefile: data } : data,
  };
}

export interface DeploymentOptions {
  readonly imagePullPolicy?: string;
  readonly initImage?: string;
  /** The ConfigMap key that is mounted as the Corefile. */
  readonly corefileKey?: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

export function corednsDeployment(image: string, options: DeploymentOptions = {}) {
  const { imagePullPolicy, initImage, corefileKey = 'Corefile', annotations } = options;
  const labels = () => ({ 'k8s-app': 'kube-dns' });
  const container = {
    name: 'coredns',
    image,
    imagePullPolicy,
    args: ['-conf', '/etc/coredns/Corefile'],
    ports: [
      { name: 'dns', containerPort: 53, protocol: 'UDP' },
      { name: 'dns-tcp', containerPort: 53, protocol: 'TCP' },
    ],
    volumeMounts: [{ name: 'config-volume', mountPath: '/etc/coredns', readOnly: true }],
    livenessProbe: { httpGet: { path: '/health', port: 8080 } },
    readinessProbe: { httpGet: { path: '/ready', port: 8181 } },
  };
  const configMap = { name: 'coredns', items: [{ key: corefileKey, path: 'Corefile' }] };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'coredns', namespace: 'kube-system', labels: labels(), annotations },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels() },
      template: {
        metadata: { labels: labels() },
        spec: {
          serviceAccountName: 'coredns',
          dnsPolicy: 'Default',
          initContainers: initImage === undefined ? undefined : [{ name: 'prepare', image: initImage }],
          containers: [container],
          volumes: [{ name: 'config-volume', configMap }],
        },
      },
    },
  };
}

/** The role that lets CoreDNS watch the cluster, and its binding. */
export function corednsRbac(): object[] {
  const verbs = ['list', 'watch'];
  const rules = [
    { apiGroups: [''], resources: ['endpoints', 'services', 'pods', 'namespaces'], verbs },
    { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs },
  ];
  return grant(
    'system:coredns',
    { kind: 'ServiceAccount', name: 'coredns', namespace: 'kube-system' },
    rules,
  );
}

/** A ClusterRole of this name, bound to one subject. */
export function grant(name: string, subject: object, rules: readonly object[]): object[] {
  const apiGroup = 'rbac.authorization.k8s.io';
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  return [
    { ...common, kind: 'ClusterRole', rules },
    {
      ...common,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup, kind: 'ClusterRole', name },
      subjects: [subject],
    },
  ];
}

/** Takes fields of kubeadm's ClusterConfiguration, such as `kubernetesVersion` and `dns`. */
export function kubeadmConfigMap(configuration: object) {
  const header = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' };
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'kubeadm-config', namespace: 'kube-system' },
    data: {
      ClusterConfiguration: stringify({ ...header, imageRepository: 'registry.k8s.io', ...configuration }),
    },
  };
}
