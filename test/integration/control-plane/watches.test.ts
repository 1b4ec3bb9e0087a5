// The guard's reader against a real API server, through a proxy that counts its calls and breaks them.
import { expect, it, onTestFinished } from 'vitest';
import { failWith } from '../../../scripts/lab/api-proxy.js';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { startGuard } from '../../../scripts/lab/guard.js';
import { CONFIG_MAP_PATH, DEPLOYMENT_PATH } from '../../../scripts/lab/guarded-cluster.js';
import { answersOk, send } from '../../../scripts/lab/http.js';
import { corednsDeployment, corednsRbac, grant } from '../../../scripts/lab/objects.js';
import { connect } from '../../../src/cluster/connect.js';
import { LiveCluster } from '../../../src/cluster/live-cluster.js';
import { WATCH_TIMING } from '../../../src/cluster/reflector.js';
import { decoded, named, settingsOf } from '../../support/engine.js';
import { image, running, useControlPlane } from '../../support/lab-cluster.js';
import { startFaultProxy } from '../../support/lab-fault-proxy.js';
import { describeWith } from '../../support/lab-programs.js';

const PATIENCE = { timeout: 20_000 };
const FRESH = { deadlineMs: 10_000 };
const DEPLOYMENTS = '/apis/apps/v1/namespaces/kube-system/deployments';
const corefileIn = (view) => view.objects.get('ConfigMap', 'kube-system', 'coredns').files.get('Corefile');
const replicasIn = (view) => view.objects.get('Deployment', 'kube-system', 'coredns').replicas;
const failing = (response) => response.writeHead(500).end();

const describeCluster = await describeWith(...controlPlanePrograms());

describeCluster('watches', () => {
  const { plane } = useControlPlane({ users: { getter: [] } });
  const apply = (input) => plane().mustKubectl(['apply', '-f', '-'], { input });
  const setCorefile = (Corefile) => plane().mergePatch(CONFIG_MAP_PATH, { data: { Corefile } });

  async function proxyFor(user) {
    await apply([...corednsRbac(), ...running(image('1.11.3'))]);
    return startFaultProxy(plane(), { token: plane().tokenOf(user) });
  }

  async function watching(timing = {}) {
    const proxy = await proxyFor('admin');
    const { api } = connect({ kubeconfig: proxy.kubeconfig });
    const live = new LiveCluster({ api, settings: settingsOf() });
    live.watch({ ...WATCH_TIMING, ...timing });
    onTestFinished(() => {
      live.stop();
      api.close();
    });
    await expect.poll(async () => (await live.poll(5000)).failure, PATIENCE).toBeUndefined();
    // Each first page is followed by a watch, unless its kind is not served.
    const lists = proxy.requests.filter((line) =>
      /^GET \/api(s\/(apps|[a-z.]+(?<!policy\.networking)\.k8s\.io))?\/v1\/.*limit=4(?!.*continue)/.test(
        line,
      ),
    );
    await expect.poll(() => proxy.openWatches(), PATIENCE).toBe(lists.length);
    proxy.requests.length = 0;
    return { proxy, live };
  }

  it('sees changes with no call but for the version', async () => {
    const { proxy, live } = await watching();
    await setCorefile('watched');
    await expect.poll(() => corefileIn(live.snapshot()), PATIENCE).toBe('watched');
    await live.poll(5000);
    expect(proxy.requests).toEqual(['GET /version']);
  });

  it('keeps its view through an update of the status', async () => {
    const { live } = await watching();
    const view = live.snapshot();
    const { metadata } = await plane().mergePatch(`${DEPLOYMENT_PATH}/status`, {
      status: { collisionCount: 1 },
    });
    const fresh = (await live.readFresh(FRESH)).view.objects.get('Deployment', 'kube-system', 'coredns');
    expect(fresh.metadata.resourceVersion).toBe(metadata.resourceVersion);
    expect(live.snapshot()).toBe(view);
  });

  it('follows a Deployment that is guarded by its label, and what it mounts', async () => {
    const { live } = await watching();
    const second = named('second', corednsDeployment(image('1.11.3')));
    second.spec.template.spec.volumes[0].configMap.name = 'own';
    await apply([second, named('own', running(image('1.11.3'))[0])]);
    await expect
      .poll(() => live.snapshot().objects.get('ConfigMap', 'kube-system', 'own'), PATIENCE)
      .toBeDefined();
    await plane().mustRequest(`${DEPLOYMENTS}/second`, { method: 'DELETE' });
    await expect.poll(() => live.snapshot().objects.dnsObjects().length, PATIENCE).toBe(2);
  });

  it('reads three objects for an image change, and the ReplicaSets by selector', async () => {
    const { proxy, live } = await watching();
    const written = await plane().mustRequest(DEPLOYMENT_PATH);
    written.spec.template.spec.containers[0].image = image('1.11.4');
    await live.readFresh({ ...FRESH, workloads: [decoded(written)], replicaSetsIn: ['kube-system'] });
    expect(proxy.requests.map((line) => line.split('/').at(-1)).sort()).toEqual([
      'coredns',
      'kubeadm-config',
      'replicasets?limit=4&labelSelector=k8s-app%3Dkube-dns',
      'version',
    ]);
  });

  it('reads only the Corefile for an image change that trusts the version', async () => {
    const { proxy, live } = await watching();
    const written = await plane().mustRequest(DEPLOYMENT_PATH);
    written.spec.template.spec.containers[0].image = image('1.11.4');
    await live.readFresh({ ...FRESH, workloads: [decoded(written)], trustsVersion: true });
    expect(proxy.requests.map((line) => line.split('/').slice(-2).join('/'))).toEqual(['configmaps/coredns']);
  });

  it('gives fresh counterparts while the watches are silent, and then replaces those', async () => {
    const { proxy, live } = await watching({ graceMs: 100 });
    proxy.muteWatches();
    await setCorefile('unseen');
    await plane().mergePatch(DEPLOYMENT_PATH, { spec: { replicas: 7 } });
    expect(corefileIn(live.snapshot())).not.toBe('unseen');
    const { view, failure } = await live.readFresh(FRESH);
    expect([corefileIn(view), replicasIn(view), failure]).toEqual(['unseen', 7, undefined]);
    await expect
      .poll(() => [corefileIn(live.snapshot()), replicasIn(live.snapshot())], PATIENCE)
      .toEqual(['unseen', 7]);
  });

  it('reports a broken watch until it has caught up', async () => {
    const { proxy, live } = await watching();
    Object.assign(proxy, { fault: failing, faultyPaths: /deployments\?/ });
    proxy.cutCalls();
    await expect
      .poll(async () => (await live.readFresh(FRESH)).failure, PATIENCE)
      .toMatch(/deployments.* 500/);
    await plane().mergePatch(DEPLOYMENT_PATH, { spec: { replicas: 8 } });
    proxy.fault = undefined;
    await expect.poll(async () => (await live.readFresh(FRESH)).failure, PATIENCE).toBeUndefined();
    expect(replicasIn(live.snapshot())).toBe(8);
  });

  it('reads by name for a command whose user may only get, but does not call that watching', async () => {
    const name = 'getter';
    await apply(
      grant(name, { kind: 'User', name }, [
        { apiGroups: ['apps'], resources: ['deployments'], verbs: ['get'] },
        { apiGroups: [''], resources: ['services'], resourceNames: ['kube-dns'], verbs: ['get'] },
        {
          apiGroups: [''],
          resources: ['configmaps'],
          resourceNames: ['coredns', 'coredns-custom', 'kubeadm-config'],
          verbs: ['get'],
        },
      ]),
    );
    const { api } = connect({ kubeconfig: (await proxyFor(name)).kubeconfig });
    const [once, watched] = [1, 2].map(() => new LiveCluster({ api, settings: settingsOf() }));
    onTestFinished(() => {
      watched.stop();
      api.close();
    });
    await setCorefile(name);
    const { view, failure } = await once.poll(5000);
    expect([corefileIn(view), failure]).toEqual([name, undefined]);
    watched.watch();
    await expect
      .poll(async () => (await watched.poll(5000)).failure, PATIENCE)
      .toContain('permission to list');
  });

  it('is not ready until it has read the Deployments', async () => {
    const proxy = await proxyFor('admin');
    const tooMany = failWith(429, 'TooManyRequests', 1);
    Object.assign(proxy, { fault: tooMany, faultyPaths: /deployments/ });
    const guard = await startGuard({ kubeconfig: proxy.kubeconfig, waitFor: '/healthz' });
    onTestFinished(() => guard.stop());
    await expect
      .poll(() => proxy.requests.filter((line) => line.includes('deployments')).length, PATIENCE)
      .toBeGreaterThan(1);
    expect((await send(`${guard.opsUrl}/readyz`)).status).toBe(503);
    proxy.fault = undefined;
    await guard.process.waitUntil(() => answersOk(`${guard.opsUrl}/readyz`));
  });
});
