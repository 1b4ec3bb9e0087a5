// Fills a control plane with what a large cluster has around CoreDNS. No two objects are alike.
import pLimit from 'p-limit';
import { connect } from '../../src/cluster/connect.js';
import type { ControlPlane } from './control-plane.js';

const AT_ONCE = 16;
const POLICIES_PER_NAMESPACE = 10;
const IMAGES_PER_NODE = 20;

export const nodeName = (index: number): string =>
  `node-${String(index).padStart(4, '0')}.compute.example.com`;

function node(index: number) {
  const [name, zone, pool] = [nodeName(index), `region-1${'abc'.charAt(index % 3)}`, `pool-${index % 20}`];
  const labels = {
    'beta.kubernetes.io/arch': 'amd64',
    'beta.kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    'kubernetes.io/os': 'linux',
    'kubernetes.io/hostname': name,
    'node.kubernetes.io/instance-type': `general.${2 ** (index % 4)}xlarge`,
    'topology.kubernetes.io/region': 'region-1',
    'topology.kubernetes.io/zone': zone,
    'example.com/node-pool': pool,
    'example.com/machine-image': 'linux-2026-10-14-0123456789abcdef',
  };
  const allocatable = { cpu: `${4 * 2 ** (index % 4)}`, memory: `${16_000_000 + index}Ki`, pods: '110' };
  const images = Array.from({ length: IMAGES_PER_NODE }, (_, at) => ({
    names: [`example.com/app-${at}@sha256:${String(index).padEnd(64, 'a')}`, `example.com/app-${at}:1`],
    sizeBytes: 100_000_000,
  }));
  return {
    metadata: { name, labels },
    spec: { taints: index % 5 === 4 ? [{ key: 'example.com/pool', value: pool, effect: 'NoSchedule' }] : [] },
    status: {
      allocatable,
      capacity: allocatable,
      conditions: [{ type: 'Ready', status: 'True' }],
      nodeInfo: { architecture: 'amd64', operatingSystem: 'linux' },
      images,
    },
  };
}

const binding = (namespace: string, index: number) => ({
  metadata: { name: `binding-${index}` },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
  subjects: [{ kind: 'ServiceAccount', namespace, name: `app-${index}` }],
});

const TO_DNS = {
  to: [
    {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } },
      podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } },
    },
  ],
  ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })),
};

/** Each restricts egress, so the guard can drop none. The first of a namespace allows DNS. */
function policy(namespace: string, at: number) {
  const app = (offset: number) => ({ matchLabels: { app: `${namespace}-app-${at + offset}` } });
  const ports = [{ protocol: 'TCP', port: 8000 + at }];
  const spec = {
    podSelector: app(0),
    ingress: [{ from: [{ podSelector: app(-1) }], ports }],
    egress: [{ to: [{ podSelector: app(1) }], ports }],
  };
  return {
    metadata: { name: `policy-${at}` },
    spec: at === 0 ? { podSelector: {}, policyTypes: ['Egress'], egress: [TO_DNS] } : spec,
  };
}

/** For each namespace it makes five nodes, five ClusterRoleBindings and ten NetworkPolicies. */
export async function fillCluster(plane: ControlPlane, namespaces: number): Promise<void> {
  // It keeps its connections, which the control plane's own client does not.
  const connection = connect({ kubeconfig: plane.kubeconfig });
  if (!connection.ok) throw new Error(connection.reason);
  const create = async (path: string, body: object) => {
    const result = await connection.api.request({ method: 'POST', path, body, deadlineMs: 60_000 });
    if (!result.ok) throw new Error(result.reason);
  };
  const fill = async (team: number) => {
    const name = `team-${team}`;
    await create('/api/v1/namespaces', { metadata: { name, labels: { team: name } } });
    for (let index = team * 5; index < team * 5 + 5; index++) {
      await create('/api/v1/nodes', node(index));
      await create('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', binding(name, index));
    }
    for (let at = 0; at < POLICIES_PER_NAMESPACE; at++)
      await create(`/apis/networking.k8s.io/v1/namespaces/${name}/networkpolicies`, policy(name, at));
  };
  try {
    const limit = pLimit(AT_ONCE);
    await Promise.all(Array.from({ length: namespaces }, (_, team) => limit(fill, team)));
  } finally {
    connection.api.close();
  }
}
