import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { decodeReview } from '../../../src/admission/review.js';
import { LiveCluster } from '../../../src/cluster/live-cluster.js';
import { decodeObject } from '../../../src/kube/decode.js';
import { dnsServers, objectsReadBy } from '../../../src/model/server.js';
import { worldOf } from '../../../src/model/world.js';
import { evaluate } from '../../../src/policy/evaluate.js';
import { admission } from '../../support/admission.js';
import {
  decoded,
  deployment,
  dnsService,
  expectVerdict,
  judge,
  settingsOf,
  viewOf,
} from '../../support/engine.js';
import { fakeApi } from '../../support/fake-api.js';

const daemonSet = (image, edit?) => ({ ...deployment(image, edit), kind: 'DaemonSet' });
const worldWith = (...live) => worldOf(settingsOf(), viewOf('1.32.3', live));

it('refuses to decode a kind that is not in the table', () => {
  const result = decodeObject(deployment('1.11.3'), { kind: 'StatefulSet', namespace: 'a', name: 'b' });
  expect(result).toMatchObject({ ok: false, fault: expect.stringContaining('"StatefulSet" is not known') });
});

describe('a DaemonSet', () => {
  it('has its image judged and its empty tag filled', () => {
    expectVerdict(judge(daemonSet('1.6.7')), { denied: ['version-match'] });
    expect(judge(daemonSet('registry.k8s.io/coredns/coredns')).filled.image).toMatch(/:v1\.11\.3$/);
  });

  it('decides the release that its Corefile is judged for', () => {
    const write = corednsConfigMap(corefile({ forward: ['max_concurrent 1000'] }));
    expect(judge(write, { live: [daemonSet('1.6.7'), corednsConfigMap()] }).denied).toEqual([
      'corefile-version',
    ]);
  });

  it.each([
    [{ items: [daemonSet('1.11.3')] }, 1, []],
    [403, 0, ['DaemonSet/kube-system/coredns']],
  ])('is read where the role allows, and never fails the read (%#)', async (answer, count, unread) => {
    const api = fakeApi({
      '/version': { gitVersion: 'v1.32.3' },
      '/apis/apps/v1/namespaces/kube-system/deployments': { items: [] },
      '/apis/apps/v1/namespaces/kube-system/daemonsets': answer,
      '/apis/apps/v1/namespaces/kube-system/daemonsets/coredns': 403,
    });
    const { view, failure } = await new LiveCluster({ api, settings: settingsOf() }).poll(1000);
    expect([view.objects.workloads().length, [...view.unread.keys()], failure]).toEqual([
      count,
      unread,
      undefined,
    ]);
  });
});

describe('a server', () => {
  it('knows its Service and the objects that it reads', () => {
    const world = worldWith(deployment('1.11.3'), corednsConfigMap(), dnsService());
    const [server] = dnsServers(world);
    expect(server.services).toMatchObject(
      ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol, target: 53 })),
    );
    expect(objectsReadBy(server.workload, world).map(({ name }) => name)).toEqual(['coredns', 'kube-dns']);
  });

  it('is judged again when its Service is written', () => {
    const live = [deployment('1.11.3'), corednsConfigMap(), dnsService()];
    expectVerdict(judge(dnsService('198.51.100.10', 1053), { live }), {
      denied: ['dns-service'],
      warned: ['corefile-lint'],
    });
  });

  it.each([
    [[], 53, true],
    [['-dns.port', '1053'], 1053, true],
    [['-dns.port', '$(PORT)'], 53, false],
    [['$(FLAGS)'], 53, false],
  ])('with the arguments %j has the port %i, known: %s', (args, defaultPort, isPortKnown) => {
    const workload = deployment('1.11.3', ({ container }) => (container.args = [...container.args, ...args]));
    expect(dnsServers(worldWith(workload, corednsConfigMap()))[0].process).toMatchObject({
      defaultPort,
      isPortKnown,
    });
  });
});

it('blames a deletion for nothing but what it removes', () => {
  const live = [deployment('1.6.7'), corednsConfigMap('.:53 {'), dnsService()];
  const deleting = (object) =>
    evaluate({ writes: [], deletes: [decoded(object)], cluster: viewOf('1.32.3', live) }, settingsOf());
  expect(live.map((object) => deleting(object).map(({ rule, severity }) => `${severity} ${rule}`))).toEqual([
    ['warn dns-removal'],
    ['warn corefile-mount', 'warn dns-removal'],
    ['warn dns-removal'],
  ]);
});

it('takes a scale for a write to its parent, and admits it without a read or a warning', async () => {
  const { validate, cluster } = admission({ live: [deployment('1.6.7')] });
  const scale = {
    apiVersion: 'autoscaling/v1',
    kind: 'Scale',
    metadata: { name: 'coredns', namespace: 'kube-system' },
    spec: { replicas: 3 },
  };
  const review = reviewOf(scale, scale);
  Object.assign(review.request, {
    subResource: 'scale',
    resource: { group: 'apps', version: 'v1', resource: 'deployments' },
  });
  expect(decodeReview(review).id.kind).toBe('Deployment');
  expect([await validate(review), cluster.reads]).toEqual([{ uid: review.request.uid, allowed: true }, []]);
});
