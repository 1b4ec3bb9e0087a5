// The default values that bear on DNS, for when the chart is not at hand.
import { merged } from './values.js';

const plugin = (name: string, parameters?: string, ...options: string[]) => ({
  name,
  parameters,
  configBlock: options.join('\n'),
});

const servers = (zones: string) => [
  {
    zones: [{ zone: '.', use_tcp: true }],
    port: 53,
    plugins: [
      plugin('errors'),
      plugin('health', undefined, 'lameduck 10s'),
      plugin('ready'),
      plugin('kubernetes', zones, 'pods insecure', 'fallthrough in-addr.arpa ip6.arpa', 'ttl 30'),
      plugin('prometheus', '0.0.0.0:9153'),
      plugin('forward', '. /etc/resolv.conf'),
      plugin('cache', '30'),
      ...['loop', 'reload', 'loadbalance'].map((name) => plugin(name)),
    ],
  },
];

const probe = (initialDelaySeconds: number, periodSeconds: number, failureThreshold: number) => ({
  enabled: true,
  initialDelaySeconds,
  periodSeconds,
  timeoutSeconds: 5,
  failureThreshold,
  successThreshold: 1,
});

const size = { cpu: '100m', memory: '128Mi' };

/** charts/coredns/values.yaml in coredns/helm, at 1.46.2. */
const official = {
  image: { repository: 'coredns/coredns', tag: '', pullPolicy: 'IfNotPresent', pullSecrets: [] },
  replicaCount: 1,
  resources: { limits: size, requests: size },
  rollingUpdate: { maxUnavailable: 1, maxSurge: '25%' },
  serviceType: 'ClusterIP',
  service: { name: '' },
  serviceAccount: { create: false, name: '' },
  rbac: { create: true },
  isClusterService: true,
  priorityClassName: '',
  securityContext: {
    allowPrivilegeEscalation: false,
    capabilities: { add: ['NET_BIND_SERVICE'], drop: ['ALL'] },
    readOnlyRootFilesystem: true,
  },
  servers: servers('cluster.local in-addr.arpa ip6.arpa'),
  livenessProbe: probe(60, 10, 5),
  readinessProbe: probe(30, 5, 1),
  tolerations: [],
  zoneFiles: [],
  deployment: { skipConfig: false, enabled: true, name: '', dnsPolicy: 'Default' },
};

const CRITICAL = 'system-cluster-critical';
const tolerating = (role: string, effect: string) => ({
  key: `node-role.kubernetes.io/${role}`,
  operator: 'Exists',
  effect,
});

/** packages/rke2-coredns in rancher/rke2-charts, at 1.47.003. */
const rke2 = merged(official, {
  image: { repository: 'rancher/hardened-coredns' },
  k8sApp: 'kube-dns',
  serviceAccount: { create: true, name: 'coredns' },
  priorityClassName: CRITICAL,
  servers: servers('in-addr.arpa ip6.arpa'),
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        {
          topologyKey: 'kubernetes.io/hostname',
          labelSelector: { matchExpressions: [{ key: 'k8s-app', operator: 'In', values: ['kube-dns'] }] },
        },
      ],
    },
  },
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  tolerations: [tolerating('control-plane', 'NoSchedule'), tolerating('etcd', 'NoExecute')],
  autoscaler: { enabled: true },
});

/** The add-on names its settings as the chart does. Its pod is in eksctl-io/eksctl, pkg/addons/default/assets. */
const eks = merged(official, {
  image: { repository: 'eks/coredns' },
  k8sAppLabelOverride: 'kube-dns',
  podLabels: { 'eks.amazonaws.com/component': 'coredns' },
  replicaCount: 2,
  resources: { limits: { cpu: null, memory: '170Mi' }, requests: { memory: '70Mi' } },
  serviceAccount: { name: 'coredns' },
  rbac: { create: false },
  priorityClassName: CRITICAL,
  tolerations: [tolerating('control-plane', 'NoSchedule'), { key: 'CriticalAddonsOnly', operator: 'Exists' }],
});

export const CHART_DEFAULTS = { official, rke2, eks };

export type KnownChart = keyof typeof CHART_DEFAULTS;
