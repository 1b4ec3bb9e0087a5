// The cluster around CoreDNS, through the installed chart: its role, its webhooks and a real guard behind them.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ControlPlane, controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import type { Guard } from '../../../scripts/lab/guard.js';
import { runKubeadm } from '../../../scripts/lab/kubeadm.js';
import { fillCluster, nodeName } from '../../../scripts/lab/large-cluster.js';
import { grant } from '../../../scripts/lab/objects.js';
import { NEWEST_KUBERNETES } from '../../../scripts/lab/programs.js';
import { connect } from '../../../src/cluster/connect.js';
import { apiKindOf, apiVersionOf } from '../../../src/kube/kinds/index.js';
import { collectionPath } from '../../../src/cluster/reads.js';
import { callCount, install, startInstalledGuard } from '../../support/chart.js';
import { definitionOf } from '../../support/definitions.js';
import { describeWith } from '../../support/lab-programs.js';

const version = NEWEST_KUBERNETES;
const describeNewest = await describeWith('helm4', `kubeadm@${version}`, ...controlPlanePrograms(version));

const DNS = 'kube-system';
const at = (kind, namespace, name) => `${collectionPath(kind, namespace)}/${name}`;
const remove = (kind, namespace, name) => ({ method: 'DELETE', path: at(kind, namespace, name) });
const patch = (kind, namespace, name, body) => ({
  method: 'PATCH',
  path: at(kind, namespace, name),
  contentType: 'application/merge-patch+json',
  body,
});
const create = (kind, namespace, fields) => ({
  method: 'POST',
  path: collectionPath(kind, namespace),
  body: { apiVersion: apiVersionOf(kind), kind: apiKindOf(kind), metadata: { name: 'new' }, ...fields },
});

const reading = (...resources) => ({ apiGroups: [''], resources, verbs: ['list', 'watch'] });
const account = (name) => ({ kind: 'ServiceAccount', namespace: DNS, name });
const LABEL = { metadata: { labels: { team: 'a' } } };
const TO_THE_WEB = { toFQDNs: [{ matchName: 'example.com' }] };
const UDP_ONLY = { action: 'Allow', protocol: 'UDP', destination: { ports: [443] } };

const WARNED = {
  'service-account-rbac': {
    'a deleted binding': remove('ClusterRoleBinding', '', 'system:coredns'),
    'a binding to another account': patch('ClusterRoleBinding', '', 'system:coredns', {
      subjects: [account('other')],
    }),
    'a deleted role': remove('ClusterRole', '', 'system:coredns'),
    'a role that loses EndpointSlices': patch('ClusterRole', '', 'system:coredns', {
      rules: [reading('services', 'namespaces')],
    }),
    'a role that loses all rules': patch('ClusterRole', '', 'system:coredns', { rules: null }),
    'a deleted account': remove('ServiceAccount', DNS, 'coredns'),
    'an account without its token': patch('ServiceAccount', DNS, 'coredns', {
      automountServiceAccountToken: false,
    }),
  },
  'pod-placement': {
    'a LimitRange': create('LimitRange', DNS, {
      spec: { limits: [{ type: 'Container', min: { memory: '1Gi' } }] },
    }),
    'a quota': create('ResourceQuota', DNS, { spec: { hard: { pods: '0' } } }),
  },
  'network-policy': {
    'a default deny': create('NetworkPolicy', 'default', {
      spec: { podSelector: {}, policyTypes: ['Egress'] },
    }),
    'the deletion of what allowed DNS': remove('NetworkPolicy', 'team-0', 'policy-0'),
    "Cilium's policy": create('CiliumNetworkPolicy', 'default', {
      spec: { endpointSelector: {}, egress: [TO_THE_WEB] },
    }),
    "Cilium's, for the cluster": create('CiliumClusterwideNetworkPolicy', '', {
      specs: [{ endpointSelector: {}, egress: [TO_THE_WEB] }],
    }),
    "Calico's policy": create('CalicoNetworkPolicy', 'default', { spec: { types: ['Egress'] } }),
    "Calico's, for the cluster": create('GlobalNetworkPolicy', '', {
      spec: { selector: 'all()', egress: [UDP_ONLY] },
    }),
  },
};

const NEVER_SENT = {
  'a new role': create('ClusterRole', '', { rules: [reading('services')] }),
  'a role that keeps what CoreDNS needs': patch('ClusterRole', '', 'proxy', { rules: [reading('services')] }),
  'the deletion of an unrelated role': remove('ClusterRole', '', 'metrics'),
  "another account's binding": remove('ClusterRoleBinding', '', 'proxy'),
  "another namespace's binding": remove('ClusterRoleBinding', '', 'binding-0'),
  "a label on CoreDNS's binding": patch('ClusterRoleBinding', '', 'system:coredns', LABEL),
  'a new account': create('ServiceAccount', DNS, {}),
  "a label on CoreDNS's account": patch('ServiceAccount', DNS, 'coredns', LABEL),
  'a quota elsewhere': create('ResourceQuota', 'default', { spec: { hard: { pods: '0' } } }),
  'a new PriorityClass': create('PriorityClass', '', { value: 1 }),
  'an ingress policy elsewhere': create('NetworkPolicy', 'default', { spec: { podSelector: {} } }),
  'a label on an egress policy': patch('NetworkPolicy', 'team-0', 'policy-0', LABEL),
  "Cilium's ingress policy": create('CiliumNetworkPolicy', 'default', {
    spec: { endpointSelector: {}, ingress: [{}] },
  }),
  "Calico's ingress policy": create('CalicoNetworkPolicy', 'default', { spec: { types: ['Ingress'] } }),
  'a namespace': create('Namespace', '', {}),
  'a node': patch('Node', '', nodeName(0), { spec: { unschedulable: true } }),
  'a pod': create('Pod', DNS, {
    spec: { serviceAccountName: 'coredns', containers: [{ name: 'a', image: 'a' }] },
  }),
};

describeNewest('the cluster around CoreDNS', () => {
  let plane: ControlPlane;
  let guard: Guard;
  let api;

  const dryRun = (write) => api.request({ ...write, path: `${write.path}?dryRun=All` });
  const metric = async (url, pattern) => (await (await fetch(url)).text()).match(pattern);

  beforeAll(async () => {
    plane = await ControlPlane.start({ version });
    ({ api } = connect({ kubeconfig: plane.kubeconfig }));
    await fillCluster(plane, 1);
    // No controller takes a new node's taint off.
    for (const index of [0, 1])
      await plane.mergePatch(at('Node', '', nodeName(index)), { spec: { taints: null } });
    await plane.mustKubectl(['create', '-f-'], {
      input: [
        ...grant('proxy', account('proxy'), [reading('services', 'nodes')]),
        ...grant('metrics', account('metrics'), [reading('nodes')]),
      ],
    });
    await install(plane);
    guard = await startInstalledGuard(plane);
  });
  afterAll(async () => {
    api?.close();
    await guard?.stop();
    await plane?.stop();
  });

  // kubeadm retries a denial and hides warnings, so it is the guard's own count that shows them.
  it('remarks only on the pinned tag while kubeadm installs an older CoreDNS and upgrades it', async () => {
    const findings = () => metric(`${guard.opsUrl}/metrics`, /^coredns_guard_decisions_total\{.*$/gm);
    const before = await findings();
    for (const imageTag of ['v1.11.3', 'v1.12.1']) {
      for (const phase of ['upload-config kubeadm', 'addon coredns'] as const) {
        const { code, stderr } = await runKubeadm(plane, phase, { version, dns: { imageTag } });
        expect(code, stderr).toBe(0);
      }
    }
    expect((await findings()).filter((line) => !before.includes(line))).toEqual([
      'coredns_guard_decisions_total{rule="version-advisory",severity="warn"} 1',
    ]);
    expect(guard.logs().filter(({ msg }) => msg === 'warned')).toMatchObject([
      { detail: expect.stringContaining('dns.imageTag in kubeadm-config selects CoreDNS 1.11.3') },
    ]);
  });

  it('needs no setting for CRDs that come later', async () => {
    const kinds = [
      'CiliumNetworkPolicy',
      'CiliumClusterwideNetworkPolicy',
      'CalicoNetworkPolicy',
      'GlobalNetworkPolicy',
    ];
    await plane.mustKubectl(['create', '-f-'], { input: kinds.map(definitionOf) });
    await plane.mustKubectl(['wait', 'crd', '--all', '--for=condition=Established']);
    expect(guard.logs().filter(({ level }) => level === 'error')).toEqual([]);
  });

  const warned = Object.entries(WARNED).flatMap(([rule, writes]) =>
    Object.entries(writes).map(([name, write]) => [rule, name, write]),
  );

  it.each(warned)('warns by %s of %s', async (rule, _, write) => {
    expect(await dryRun(write)).toMatchObject({
      ok: true,
      warnings: expect.arrayContaining([expect.stringContaining(`[${rule}]`)]),
    });
  });

  it.each(Object.entries(NEVER_SENT))('is not called for %s', async (_, write) => {
    const before = await callCount(plane);
    expect(await dryRun(write)).toMatchObject({ ok: true, warnings: [] });
    expect(await callCount(plane)).toBe(before);
  });

  it('has no match condition that fails to evaluate, and is refused no read', async () => {
    const { text } = await plane.request('/metrics');
    expect(text.match(/^apiserver_admission_match_condition_evaluation_errors_total.*/gm)).toBeNull();
    // Every other client here is an administrator.
    expect(text.match(/(?<=^authorization_attempts_total\{result=")[^"]+/gm)).toEqual(['allowed']);
  });
});
