// The objects around CoreDNS, and a cluster in which nothing is wrong with them.
import { corednsConfigMap, corednsRbac } from '../../scripts/lab/objects.js';
import { evaluate } from '../../src/policy/evaluate.js';
import { findingText } from '../../src/policy/finding.js';
import { ANY_VERSION, decoded, deployment, dnsService, judge, settingsOf, viewOf } from './engine.js';

const inKubeSystem = (kind, name, body = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'kube-system' },
  ...body,
});

export const account = (name = 'coredns', body = {}) => inKubeSystem('ServiceAccount', name, body);
export const limitRange = (limit, name = 'limits') =>
  inKubeSystem('LimitRange', name, { spec: { limits: [{ type: 'Container', ...limit }] } });
export const quota = (hard, { used, ...spec } = {}) =>
  inKubeSystem('ResourceQuota', 'quota', { spec: { hard, ...spec }, status: used && { used } });
export const priorityClass = (name, body = {}) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value: 1,
  ...body,
});

export const taint = (key, effect = 'NoSchedule') => ({ taints: [{ key, effect }] });

export const node = (name, spec = {}, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
  spec,
  status: { allocatable: { cpu: '2', memory: '4Gi', pods: '110' } },
});

/** As kubeadm writes it. `pod` replaces fields of the pod's spec, and `spec` those of the Deployment's. */
export const coredns = ({ version = '1.11.3', resources, spec, ...pod } = {}) =>
  deployment(version, (parts) => {
    parts.container.resources = resources ?? {
      requests: { cpu: '100m', memory: '70Mi' },
      limits: { memory: '170Mi' },
    };
    Object.assign(parts.object.spec, { strategy: { rollingUpdate: { maxUnavailable: 1 } } }, spec);
    Object.assign(parts.pod, pod);
  });

export function serving(workload = coredns()) {
  const { replicas } = workload.spec;
  return { ...workload, status: { replicas, updatedReplicas: replicas, availableReplicas: replicas } };
}

export const [ROLE, BINDING] = corednsRbac();

/** Of two objects with one name, the later counts. */
export const clusterWith = (...objects) => [
  ...[serving(), corednsConfigMap(), dnsService(), account(), account('default'), ROLE, BINDING, node('a')],
  ...objects,
];

export const writing = (write, live = clusterWith(), options = {}) =>
  judge(write, { policy: ANY_VERSION, live, ...options });

export function deleting(object, live = clusterWith()) {
  const change = { writes: [], deletes: [decoded(object)], cluster: viewOf(undefined, live) };
  const findings = evaluate(change, settingsOf(ANY_VERSION));
  return { findings, text: findings.map(findingText).join('\n') };
}

/** What one rule says. */
export const messagesOf = (rule, { findings }) =>
  findings.filter((each) => each.rule === rule).map(({ message }) => message);
