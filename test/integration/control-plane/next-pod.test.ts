// What only a real API server can say of CoreDNS's permissions and of its next pod.
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { corednsConfigMap, corefile, grant } from '../../../scripts/lab/objects.js';
import { run } from '../../../scripts/lab/process.js';
import { dnsService } from '../../support/engine.js';
import { expectClean, expectDenied, expectWarned, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { account, BINDING, coredns, node, ROLE } from '../../support/surroundings.js';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const VERIFIED = corednsConfigMap(corefile().replace('pods insecure', 'pods verified'));
const ENDPOINTS = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: {
    name: 'kube-dns',
    namespace: 'kube-system',
    labels: { 'kubernetes.io/service-name': 'kube-dns' },
  },
  addressType: 'IPv4',
  ports: [{ name: 'udp', protocol: 'UDP', port: 53 }],
  endpoints: [{ addresses: ['192.0.2.10'], conditions: { ready: true } }],
};
const NO_PODS = {
  ...ROLE,
  rules: ROLE.rules.map((rule) => ({ ...rule, resources: rule.resources.filter((each) => each !== 'pods') })),
};

(await describeWith(...controlPlanePrograms()))('the next pod', () => {
  const stock = coredns({ version: '1.12.1' });
  const { plane, guarded } = useControlPlane(
    { users: { reader: [] } },
    { kubernetesVersion: '1.34.3', live: [account(), corednsConfigMap(), stock] },
  );

  const command = (args, { user = 'admin', input = undefined } = {}) =>
    run(
      process.execPath,
      [GUARD_BUNDLE, ...args, '--kubeconfig', plane().kubeconfigOf(user), '--kubernetes-version=1.34.3'],
      { input: JSON.stringify(input) },
    );
  const recovery = async (user) =>
    JSON.parse((await command(['status', '--output=json'], { user })).stdout).recovery;

  beforeAll(async () => {
    const reading = grant('reader', { kind: 'User', name: 'reader' }, [
      { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] },
    ]);
    await plane().mustKubectl(['create', '-f-'], { input: [node('a'), ...reading] });
    await plane().mergePatch('/api/v1/nodes/a', { spec: { taints: [] } });
  });

  it('is denied a Corefile whose permission is refused, until that is granted', async () => {
    const cluster = await guarded({ rbac: [NO_PODS, BINDING] });

    expectDenied(
      await cluster.apply(VERIFIED),
      'cluster-dns',
      'list pods',
      'Add that to ClusterRole system:coredns',
    );
    expect(await command(['check', '-'], { input: VERIFIED })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('cluster-dns'),
    });
    const both = { apiVersion: 'v1', kind: 'List', items: [VERIFIED, ROLE] };
    expect(await command(['check', '--strict', '-'], { input: both })).toMatchObject({ code: 0 });

    expectClean(await cluster.apply(ROLE));
    expectClean(await cluster.apply(VERIFIED));
  });

  it('warns of a change of the replicas alone', async () => {
    const cluster = await guarded();

    expectClean(await cluster.apply(coredns({ version: '1.12.1', spec: { replicas: 12 } })));
    expectWarned(await cluster.apply(stock), '[lost-settings]', 'from 12 to 2');
  });

  it("is tried under the user's credentials, where Pod Security refuses it", async () => {
    await guarded({ live: [corednsConfigMap(), stock, dnsService('127.96.0.10'), ENDPOINTS] });
    expect(await recovery('admin')).toEqual({
      answer: 'yes',
      detail: expect.stringContaining('admitted in a dry run'),
    });

    const enforce = (level) =>
      plane().mergePatch('/api/v1/namespaces/kube-system', { metadata: { labels: { [ENFORCE]: level } } });
    await enforce('restricted');
    onTestFinished(() => enforce(null));

    expect(await recovery('admin')).toEqual({
      answer: 'no',
      detail: expect.stringContaining('violates PodSecurity'),
    });
    expect(await recovery('reader')).toEqual({
      answer: 'unknown',
      detail: expect.stringContaining('you may not create pods'),
    });
    expect((await command(['check', '-'], { input: stock })).stdout).toMatch(
      /pod-placement.*violates PodSecurity/s,
    );
    expect(await plane().mustRequest('/api/v1/pods')).toMatchObject({ items: [] });
  });
});
