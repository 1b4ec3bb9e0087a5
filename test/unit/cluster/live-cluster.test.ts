import { describe, expect, it, vi } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { LiveCluster } from '../../../src/cluster/live-cluster.js';
import { decoded, deployment, named, settingsOf } from '../../support/engine.js';
import { fakeApi } from '../../support/fake-api.js';

const DEPLOYMENTS = '/apis/apps/v1/namespaces/kube-system/deployments';
const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const at = (resourceVersion, object) => ({ ...object, metadata: { ...object.metadata, resourceVersion } });

function cluster(routes = {}) {
  const clock = { now: 0 };
  const api = fakeApi({
    '/version': { gitVersion: 'v1.32.3' },
    [DEPLOYMENTS]: { items: [at('1', deployment('1.11.3'))] },
    [`${CONFIG_MAPS}/coredns`]: at('1', corednsConfigMap('one')),
    ...routes,
  });
  const live = new LiveCluster({ api, settings: settingsOf(), now: () => clock.now });
  const corefile = () =>
    live.snapshot().objects.get('ConfigMap', 'kube-system', 'coredns')?.files.get('Corefile');
  return { api, live, clock, corefile, poll: () => live.poll(1000) };
}

describe('LiveCluster', () => {
  it('has no snapshot until the version is known', async () => {
    const { api, poll } = cluster({ '/version': 500 });
    expect(await poll()).toEqual({ view: undefined, failure: '/version answered 500' });
    api.routes['/version'] = { gitVersion: 'v1.32.3' };
    expect((await poll()).view.objects.all()).toHaveLength(2);
  });

  it.each([DEPLOYMENTS, `${CONFIG_MAPS}/coredns`])('has no snapshot until %s has been read', async (path) => {
    const { api, poll } = cluster();
    const answer = api.routes[path];
    api.routes[path] = 429;
    expect(await poll()).toEqual({ view: undefined, failure: expect.stringContaining('429') });
    api.routes[path] = answer;
    expect((await poll()).view.objects.all()).toHaveLength(2);
  });

  it('follows the pages of a list, and keeps only what may serve DNS', async () => {
    const other = (name, container, labels = { app: 'web' }) =>
      named(name, {
        ...deployment('1.11.3'),
        spec: {
          template: { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a', ...container }] } },
        },
      });
    const first = [other('web', {}), other('port', { ports: [{ containerPort: 53 }] })];
    const second = [other('label', {}, { 'k8s-app': 'kube-dns' }), other('image', { image: 'x/coredns:1' })];
    const { view } = await cluster({
      [DEPLOYMENTS]: ({ path }) =>
        path.includes('continue=2') ? { items: second } : { items: first, metadata: { continue: '2' } },
    }).poll();
    expect(view.objects.workloads().map(({ name }) => name)).toEqual(['port', 'label', 'image']);
  });

  it('reads what NodeLocal DNSCache mounts, and its upstream Service', async () => {
    const cache = deployment('1.11.3', ({ pod }) => {
      pod.containers[0].image = 'registry.k8s.io/dns/k8s-dns-node-cache:1.23.1';
      pod.containers[0].args = ['-upstreamsvc', 'kube-dns-upstream'];
      pod.volumes = [{ name: 'config-volume', configMap: { name: 'own' } }];
    });
    const { view, failure } = await cluster({
      '/apis/apps/v1/namespaces/kube-system/daemonsets': { items: [named('cache', cache)] },
      [`${CONFIG_MAPS}/own`]: corednsConfigMap(),
      '/api/v1/namespaces/kube-system/services/kube-dns-upstream': 403,
    }).poll();
    expect(view.objects.get('ConfigMap', 'kube-system', 'own')).toBeDefined();
    expect([[...view.unread.keys()], failure]).toEqual([
      ['Service/kube-system/kube-dns-upstream'],
      undefined,
    ]);
  });

  it.each([
    [true, 0],
    [false, 8],
  ])(
    "without the roles, reuses the audit's access reviews for a write unless they refused (allowed: %s)",
    async (allowed, calls) => {
      const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
      const { api, live } = cluster({
        [path]: { status: { allowed } },
        '/apis/rbac.authorization.k8s.io/v1': { resources: [{ name: 'clusterroles' }] },
        '/apis/rbac.authorization.k8s.io/v1/clusterroles': 403,
      });
      const accessOf = [decoded(deployment('1.11.3'))];
      const reviewsFor = async (rechecksGrants) => {
        api.calls.length = 0;
        await live.readFresh({ deadlineMs: 1000, accessOf, rechecksGrants });
        return api.calls.filter((call) => call.path === path).length;
      };
      const counts = [await reviewsFor(true), await reviewsFor(false), await reviewsFor(true)];
      expect(counts).toEqual([8, calls, 8]);
    },
  );

  it('takes the emulated minor', async () => {
    const { view } = await cluster({ '/version': { gitVersion: 'v1.34.3', emulationMinor: '33' } }).poll();
    expect(view.kubernetes.minor).toBe(33);
  });

  it('keeps one snapshot while nothing changes', async () => {
    const { poll } = cluster();
    expect((await poll()).view).toBe((await poll()).view);
  });

  it('keeps what it knew through a failed read, and lets its age grow', async () => {
    const { api, live, clock, poll, corefile } = cluster();
    await poll();
    api.routes[`${CONFIG_MAPS}/coredns`] = 429;
    clock.now = 90_000;
    expect((await poll()).failure).toContain('429');
    expect([corefile(), live.ageSeconds]).toEqual(['one', 90]);
  });

  it('does not let a slow read undo a later one', async () => {
    const { api, poll, corefile } = cluster();
    await poll();
    let release;
    api.routes[`${CONFIG_MAPS}/coredns`] = () => new Promise((resolve) => (release = resolve));
    const slow = poll();
    await vi.waitUntil(() => release);
    api.routes[`${CONFIG_MAPS}/coredns`] = at('3', corednsConfigMap('three'));
    await poll();
    release(at('2', corednsConfigMap('two')));
    await slow;
    expect(corefile()).toBe('three');
  });

  it('reads the targets by name where it may not list', async () => {
    const { view, failure } = await cluster({
      [DEPLOYMENTS]: 403,
      [`${DEPLOYMENTS}/coredns`]: deployment('1.11.3'),
    }).poll();
    expect([view.objects.ofKind('Deployment').length, failure]).toEqual([1, undefined]);
  });

  it('reads what a written Deployment mounts, and marks what it may not', async () => {
    const { live } = cluster({
      [`${CONFIG_MAPS}/open`]: named('open', corednsConfigMap()),
      [`${CONFIG_MAPS}/closed`]: 403,
    });
    const write = deployment(
      '1.11.3',
      ({ pod }) => (pod.volumes = ['open', 'closed'].map((name) => ({ name, configMap: { name } }))),
    );
    const { view, failure } = await live.readFresh({ deadlineMs: 1000, workloads: [decoded(write)] });
    expect(view.objects.get('ConfigMap', 'kube-system', 'open')).toBeDefined();
    expect([[...view.unread.keys()], failure]).toEqual([['ConfigMap/kube-system/closed'], undefined]);
  });

  it.each([
    ['/apis/authorization.k8s.io/v1/subjectaccessreviews', { accessOf: [decoded(deployment('1.11.3'))] }],
    ['/apis/apps/v1/namespaces/kube-system/replicasets', { replicaSetsIn: ['kube-system'] }],
  ])('counts the snapshot as fresh when only %s is refused', async (path, wanted) => {
    const { live, clock } = cluster({ [path]: 403 });
    clock.now = 90_000;
    const { failure, unanswered } = await live.readFresh({ deadlineMs: 1000, ...wanted });
    expect([failure, unanswered, live.ageSeconds]).toEqual([
      undefined,
      expect.stringMatching(`^${path}.* 403$`),
      0,
    ]);
  });

  it('follows the names of the distribution that the version marks', async () => {
    const { api, poll } = cluster({ '/version': { gitVersion: 'v1.32.3+rke2r1' } });
    await poll();
    expect(api.calls.map(({ path }) => path)).toContain(`${CONFIG_MAPS}/rke2-coredns-rke2-coredns`);
  });
});
