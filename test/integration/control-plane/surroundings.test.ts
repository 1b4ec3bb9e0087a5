// What is read of the cluster around CoreDNS, and what that costs, on a real API server.
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { addLargeDeployments } from '../../../scripts/lab/crowd.js';
import { startGuard } from '../../../scripts/lab/guard.js';
import { fillCluster, nodeName } from '../../../scripts/lab/large-cluster.js';
import { corednsRbac } from '../../../scripts/lab/objects.js';
import { usageOf } from '../../../scripts/lab/usage.js';
import { connect } from '../../../src/cluster/connect.js';
import { LiveCluster } from '../../../src/cluster/live-cluster.js';
import { WATCH_TIMING } from '../../../src/cluster/reflector.js';
import { SURROUNDING_KINDS } from '../../../src/kube/kinds/index.js';
import { OVERRULING, sectionsOf } from '../../../src/kube/network/sections.js';
import { wasRead } from '../../../src/kube/was-read.js';
import { definitionOf } from '../../support/definitions.js';
import { settingsOf } from '../../support/engine.js';
import { image, running, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';

const PATIENCE = { timeout: 20_000 };
const NODE = `/api/v1/nodes/${nodeName(0)}`;
const unreadKinds = (view, namespace?) => SURROUNDING_KINDS.filter((kind) => !wasRead(view, kind, namespace));

const describeCluster = await describeWith(...controlPlanePrograms());

describeCluster('the surroundings', () => {
  const { plane } = useControlPlane({ users: { developer: [] } });
  const apply = (input) => plane().mustKubectl(['apply', '-f-'], { input });

  function reader({ user = 'admin', groups = undefined } = {}) {
    const { api } = connect({ kubeconfig: plane().kubeconfigOf(user) });
    const paths = [];
    const noting = {
      request: (request) => (paths.push(request.path), api.request(request)),
      stream: api.stream.bind(api),
    };
    const live = new LiveCluster({ api: noting, settings: settingsOf(), groups });
    onTestFinished(() => {
      live.stop();
      api.close();
    });
    return { live, paths };
  }

  async function watcher() {
    const { live, paths } = reader();
    live.watch({ ...WATCH_TIMING, refusedPauseMs: 200 });
    await expect
      .poll(async () => unreadKinds((await live.poll(5000)).view, 'kube-system'), PATIENCE)
      .toEqual([]);
    paths.length = 0;
    return { live, paths };
  }

  beforeAll(async () => {
    await apply([...corednsRbac(), ...running(image('1.11.3'))]);
    await fillCluster(plane(), 2);
  });

  it('are read by a command, without the bindings that cannot concern DNS', async () => {
    const { view, failure } = await reader().live.poll(15_000);
    expect([failure, [...view.unread], unreadKinds(view, 'kube-system')]).toEqual([undefined, [], []]);
    expect([view.objects.ofKind('Node').length, view.objects.ofKind('NetworkPolicy').length]).toEqual([
      10, 20,
    ]);
    const bindings = view.objects.ofKind('ClusterRoleBinding').map(({ name }) => name);
    expect([bindings.includes('system:coredns'), bindings.includes('binding-0')]).toEqual([true, false]);
  });

  it('are not asked for where a group is off, but for the policies beside CoreDNS', async () => {
    const { live, paths } = reader({ groups: [] });
    const { view } = await live.poll(15_000);
    expect([...view.listed]).toEqual(['NetworkPolicy/kube-system']);
    expect(paths.filter((path) => !/version|namespaces\/kube-system/.test(path))).toEqual([]);
  });

  it('are unknown where the user may not read them, and known where the user may', async () => {
    for (const namespace of ['kube-system', 'team-1']) {
      const resources = '--resource=deployments,configmaps,services,networkpolicies';
      await plane().mustKubectl(['-n', namespace, 'create', 'role', 'reader', '--verb=get,list', resources]);
      await plane().mustKubectl([
        '-n',
        namespace,
        'create',
        'rolebinding',
        'reader',
        '--role=reader',
        '--user=developer',
      ]);
    }
    const { live } = reader({ user: 'developer' });
    const { view, failure } = await live.readFresh({ deadlineMs: 15_000, policiesIn: ['team-0', 'team-1'] });
    expect(failure).toBeUndefined();
    expect(view.unread.get('Node/*')).toContain('permission to list nodes');
    const namespaces = ['kube-system', 'team-0', 'team-1'];
    expect(namespaces.map((each) => wasRead(view, 'NetworkPolicy', each))).toEqual([true, false, true]);
    // The answer is a 403 there too, but discovery shows that there can be none.
    expect(wasRead(view, 'CiliumNetworkPolicy')).toBe(true);
  });

  it('keep their view through a heartbeat, and not through a taint', async () => {
    const { live } = await watcher();
    const before = live.snapshot();
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
    await plane().mergePatch(`${NODE}/status`, { status: { conditions, images: [] } });
    await plane().mergePatch(`/api/v1/nodes/${nodeName(1)}`, { spec: { unschedulable: true } });
    const views = new Set([before]);
    const changed = () => {
      views.add(live.snapshot());
      return live
        .snapshot()
        .objects.ofKind('Node')
        .filter((each) => before.objects.find(each) !== each);
    };
    await expect
      .poll(changed, { ...PATIENCE, interval: 1 })
      .toMatchObject([{ name: nodeName(1), unschedulable: true }]);
    expect(views.size).toBe(2);
  });

  it('need no list to notice a new CRD, and take a policy that cannot be read for one that may do anything', async () => {
    const { live, paths } = await watcher();
    await expect
      .poll(() => paths.filter((path) => path === '/apis/cilium.io/v2').length, PATIENCE)
      .toBeGreaterThan(2);
    expect(paths.filter((path) => path.includes('limit='))).toEqual([]);

    await apply(definitionOf('CiliumNetworkPolicy'));
    await plane().mustKubectl(['wait', 'crd', '--all', '--for=condition=Established']);
    const policies = '/apis/cilium.io/v2/namespaces/team-0/ciliumnetworkpolicies';
    const spec = { endpointSelector: {}, egress: [{}] };
    const body = { apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy', metadata: { name: 'a' }, spec };
    await plane().mustRequest(policies, { method: 'POST', body });
    await expect.poll(() => live.snapshot().objects.ofKind('CiliumNetworkPolicy'), PATIENCE).toHaveLength(1);

    await plane().mergePatch(`${policies}/a`, { spec: { egress: 'all' } });
    await expect
      .poll(() => live.snapshot().objects.ofKind('CiliumNetworkPolicy').flatMap(sectionsOf), PATIENCE)
      .toMatchObject([{ egress: OVERRULING }]);
    await plane().mustRequest(`${policies}/a`, { method: 'DELETE' });
  });

  it('cost little memory where CoreDNS has 300 neighbours of 90 KB', async () => {
    const start = async () => {
      const guard = await startGuard({ kubeconfig: plane().kubeconfig });
      onTestFinished(() => guard.stop());
      return () => usageOf(guard.process.pid).peakMib;
    };
    const watching = await start();
    const alone = watching();
    await addLargeDeployments(plane(), 300);
    const listing = await start();
    expect(Math.max(watching(), listing()) - alone).toBeLessThan(15);
  });
});
