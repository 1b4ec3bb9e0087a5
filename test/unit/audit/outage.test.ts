import { setTimeout as sleep } from 'node:timers/promises';
import { decode, encode } from 'dns-packet';
import { pino } from 'pino';
import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { Auditor } from '../../../src/audit/auditor.js';
import { EventRecorder } from '../../../src/audit/events.js';
import { NO_QUERY, ownQuery } from '../../../src/audit/own-query.js';
import { publishedQuery } from '../../../src/audit/query-events.js';
import { auditReport } from '../../../src/audit/report.js';
import { surveyorOf } from '../../../src/audit/survey.js';
import { readEndpoints } from '../../../src/cluster/endpoints.js';
import { itemLister } from '../../../src/cluster/items.js';
import { offlineReader } from '../../../src/cluster/reader.js';
import { deployment, dnsService, named, settingsOf, viewOf } from '../../support/engine.js';

function serviceTo(targetPort) {
  const service = dnsService();
  return { ...service, spec: { ...service.spec, ports: [{ port: 53, protocol: 'UDP', targetPort }] } };
}

const [SERVER, CONFIG, SERVICE] = [deployment('1.11.3'), corednsConfigMap(), serviceTo(53)];
const WHOLE = [SERVER, CONFIG, SERVICE];
const KUBE_DNS = named(
  'kube-dns',
  deployment('registry.k8s.io/dns/k8s-dns-kube-dns:1.23.1', ({ container, pod }) => {
    Object.assign(container, { name: 'kubedns', volumeMounts: [] });
    pod.volumes = [];
  }),
);

const slices = (...ready) => [{ endpoints: ready.map((each) => ({ conditions: { ready: each } })) }];
const pod = (status, version = '1.11.3') => ({
  metadata: { name: 'coredns-abc-1', ownerReferences: [{ kind: 'ReplicaSet', name: 'coredns-abc' }] },
  spec: deployment(version).spec.template.spec,
  status,
});
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };
const UNPLACED = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
const waiting = (reason, lastState?) => ({
  containerStatuses: [{ name: 'coredns', state: { waiting: { reason } }, lastState }],
});
const down = (...pods) => ({ lists: { endpointslices: slices(false), pods } });

const RCODES = { 'an address': 0, SERVFAIL: 2, NXDOMAIN: 3 };

/** The guard's own query, against a server that gives `reply`, or `outside` for the names of dns.expect. */
function answering(reply, { outside = 'an address', policies = [] } = {}) {
  async function exchange(query) {
    const { id, questions } = decode(query);
    const given = questions[0].name.startsWith('kubernetes.') ? reply : outside;
    const answers = given === 'an address' ? [{ ...questions[0], data: '192.0.2.1' }] : [];
    return given in RCODES ? encode({ type: 'response', id, flags: RCODES[given], answers }) : undefined;
  }
  const source = ownQuery({ cutOffBy: async () => policies, onNews() {}, exchangeWith: () => exchange });
  // A failure is known only after the last attempt.
  return async (...given) => {
    const isSlow = reply !== 'an address' || !(outside === 'an address' || outside === 'NXDOMAIN');
    if (isSlow) await source(...given).then(() => sleep(600));
    return source(...given);
  };
}

/** Answers each list by its resource. A number stands for that HTTP status. */
function apiOf(lists = {}) {
  const all = { nodes: [{}], endpointslices: slices(true), pods: [pod(READY)], deployments: [], ...lists };
  return {
    stream: async (_, onLine) => ((all.log ?? []).forEach((line) => onLine(line)), { ok: true }),
    async request({ path }) {
      const items = all[path.split('?')[0].split('/').at(-1)] ?? 404;
      return Array.isArray(items)
        ? { ok: true, body: { items } }
        : { ok: false, status: items, reason: `answered ${items}` };
    },
  };
}

async function audit({
  live = WHOLE,
  lists = {},
  view = {},
  query = NO_QUERY,
  policy = {},
  rule = 'dns-outage',
}) {
  const settings = settingsOf(policy);
  const surveyor = surveyorOf({ api: apiOf(lists), settings, query, deadlineMs: 1000 });
  const report = auditReport(await surveyor({ view: viewOf('1.32.3', live, view), unchecked: [] }), settings);
  const found = report.findings.filter((finding) => finding.rule === rule);
  return {
    found: found.map(({ severity, place, message }) => [severity, place.object.kind, message]),
    unchecked: report.unchecked.join('\n'),
  };
}

const NONE_READY = { endpointslices: [], pods: [] };
const BARE = { ...NONE_READY, nodes: [] };
const SCALED = deployment('1.11.3', ({ object }) => (object.spec.replicas = 0));
const OTHER_SELECTOR = { ...SERVICE, spec: { ...SERVICE.spec, selector: { 'k8s-app': 'coredns' } } };

describe('dns-outage', () => {
  it.each([
    ['no server', { live: [CONFIG, SERVICE], lists: NONE_READY }, 'Deployment', 'no DNS server'],
    ['no server and no Node', { live: [CONFIG], lists: BARE }, 'Deployment', 'no DNS server'],
    ['no replicas and no Node', { live: [SCALED, CONFIG], lists: BARE }, 'Deployment', 'scaled to zero'],
    ['no Service', { live: [SERVER, CONFIG] }, 'Service', 'does not exist'],
    [
      'a wrong selector',
      { live: [SERVER, CONFIG, OTHER_SELECTOR], lists: NONE_READY },
      'Service',
      'k8s-app=coredns',
    ],
    ['a wrong target port', { live: [SERVER, CONFIG, serviceTo(5353)] }, 'Service', 'port 5353'],
    ['no ConfigMap', { live: [SERVER, SERVICE] }, 'ConfigMap', 'does not exist'],
    [
      'a narrowed zone',
      { live: [SERVER, corednsConfigMap(corefile().replace('.:53', 'example.com:53')), SERVICE] },
      'ConfigMap',
      'no Service name resolves',
    ],
    [
      'crashes',
      down(pod(waiting('CrashLoopBackOff', { terminated: { reason: 'OOMKilled', exitCode: 137 } }))),
      'Deployment',
      'CrashLoopBackOff (OOMKilled',
    ],
    ['a missing image', down(pod(waiting('ImagePullBackOff'))), 'Deployment', 'ImagePullBackOff'],
    ['no room', down(pod(UNPLACED)), 'Deployment', 'nodeSelector'],
    [
      'a cordon',
      { lists: { ...down(pod(UNPLACED)).lists, nodes: [{ metadata: { name: 'one' } }] } },
      'Deployment',
      'Node one is cordoned: run "kubectl uncordon one"',
    ],
    [
      'an image for another architecture',
      {
        lists: { ...down(pod(waiting('CrashLoopBackOff'))).lists, log: ['exec /coredns: exec format error'] },
      },
      'Deployment',
      'exec format error. See "kubectl -n kube-system logs coredns-abc-1 --previous"',
    ],
    [
      'a missing role',
      {
        ...down(pod({})),
        view: { refusedAccess: new Map([['kube-system/coredns', new Set(['list services'])]]) },
      },
      'Deployment',
      'list services',
    ],
    [
      'a quota',
      {
        lists: {
          ...NONE_READY,
          deployments: [
            {
              status: { conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' }] },
            },
          ],
        },
      },
      'Deployment',
      'exceeded quota',
    ],
    [
      'empty Endpoints on an old cluster',
      { lists: { pods: [], endpointslices: 404, endpoints: [{}] } },
      'Deployment',
      'no ready endpoint',
    ],
    [
      'a failed query',
      { query: answering('SERVFAIL') },
      'Service',
      'kubernetes.default.svc.cluster.local and got SERVFAIL',
    ],
    [
      'an error from the server, whatever policy there is',
      { query: answering('SERVFAIL', { policies: ['NetworkPolicy/guard/deny'] }) },
      'Service',
      'SERVFAIL',
    ],
  ])('is down with %s', async (_, scene, kind, text) => {
    expect((await audit(scene)).found).toEqual([['deny', kind, expect.stringContaining(text)]]);
  });

  it.each([
    ['a whole cluster', { query: answering('an address') }, /^(A reload.*)?$/],
    [
      'a guard that a policy cuts off',
      { query: answering('no answer', { policies: ['NetworkPolicy/guard/deny'] }) },
      /cut off from DNS by NetworkPolicy.guard.deny/,
    ],
    ['kube-dns', { live: [KUBE_DNS, SERVICE], lists: { pods: [] } }, /--dns-query/],
    [
      'kube-dns in an unknown domain',
      { live: [KUBE_DNS, SERVICE], lists: { pods: [] }, query: answering('NXDOMAIN') },
      /dns.clusterDomain/,
    ],
    ['ready endpoints of an unknown server', { live: [SERVICE] }, /--dns-query/],
    [
      'a Corefile that running pods did not load',
      { live: [SERVER, corednsConfigMap('.:53 {'), SERVICE] },
      /--dns-query/,
    ],
    ['no Node', { lists: BARE }, /has no Node/],
    ['an empty API server', { live: [], lists: BARE }, /kube-dns does not exist/],
    [
      'endpoints that cannot be read',
      { lists: { endpointslices: 403, endpoints: 403 } },
      /The endpoints of .*403/,
    ],
    ['Nodes that cannot be read', { lists: { ...NONE_READY, nodes: 403 } }, /has Nodes: answered 403/],
    [
      'a ConfigMap that cannot be read',
      { live: [SERVER, SERVICE], view: { unread: new Map([['ConfigMap/kube-system/coredns', '403']]) } },
      /--dns-query/,
    ],
    ['the rule off', { live: [SERVER, CONFIG], policy: { rules: { 'dns-outage': 'off' } } }, /--dns-query/],
  ])('finds nothing with %s, and says what it did not see', async (_, scene, unchecked) => {
    expect(await audit(scene)).toEqual({ found: [], unchecked: expect.stringMatching(unchecked) });
  });
});

it('counts a pod of a dual-stack Service once', async () => {
  const endpointslices = ['IPv4', 'IPv6'].map((addressType) => ({
    addressType,
    ...slices(true, true, false)[0],
  }));
  const read = await readEndpoints(itemLister(apiOf({ endpointslices }), 1000), SERVICE.metadata);
  expect(read.value).toEqual({ ready: 2, notReady: 1 });
});

describe('stuck-rollout', () => {
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
  const aged = (seconds, each, metadata = {}) => ({
    ...each,
    metadata: { ...each.metadata, creationTimestamp: ago(seconds), ...metadata },
  });
  const OLD = aged(1000, pod(READY, '1.11.1'));
  const ENDING = aged(1000, pod(READY, '1.11.1'), { deletionTimestamp: ago(-30) });
  const unplacedFor = (seconds) =>
    aged(seconds, pod({ conditions: [{ ...UNPLACED.conditions[0], lastTransitionTime: ago(seconds) }] }));
  const crashed = (restartCount) =>
    aged(
      5,
      pod({ containerStatuses: [{ name: 'coredns', restartCount, state: { terminated: { exitCode: 1 } } }] }),
    );
  const ROLLED_OUT = { ...SERVER, status: { replicas: 2, updatedReplicas: 2, availableReplicas: 2 } };

  it.each([
    ['a pull that fails', [OLD, aged(5, pod(waiting('ErrImagePull')))], 'deny'],
    ['a second crash', [OLD, crashed(1)], 'deny'],
    ['no node for 20 s', [OLD, unplacedFor(20)], 'deny'],
    [
      'a pod that is not ready after three minutes',
      [OLD, aged(180, pod(waiting('ContainerCreating')))],
      'deny',
    ],
    ['a pod that fails outside a rollout', [pod(READY), pod(waiting('ErrImagePull'))], 'warn'],
    ['other images after the rollout', [OLD], 'warn', ROLLED_OUT],
    ['a pod that is starting', [OLD, aged(5, pod(waiting('ContainerCreating')))]],
    ['a first crash', [OLD, crashed(0)]],
    ['no node for 5 s', [OLD, unplacedFor(5)]],
    ['no node while an old pod ends', [OLD, ENDING, unplacedFor(20)]],
    [
      'a failing pod that is being replaced',
      [aged(60, pod(waiting('ErrImagePull'), '1.11.1')), aged(5, pod(READY))],
    ],
  ])('with %s', async (_, pods, severity?, server = SERVER) => {
    const { found } = await audit({
      rule: 'stuck-rollout',
      live: [server, CONFIG, SERVICE],
      lists: { pods },
    });
    expect(found.map(([each]) => each)).toEqual(severity ? [severity] : []);
  });
});

it.each([
  ['SERVFAIL', 1],
  ['no answer', 1],
  ['NXDOMAIN', 0],
])('dead-upstream takes %s for %i findings', async (outside, count) => {
  const policy = { dns: { expect: [{ name: 'git.example.com' }] } };
  const { found } = await audit({
    rule: 'dead-upstream',
    policy,
    query: answering('an address', { outside }),
  });
  expect(found).toHaveLength(count);
});

it.each([
  ['comes back', 3],
  ['stays away', Infinity],
])('dead-upstream does not blame the upstream for a server that goes silent and %s', async (_, lost) => {
  let count = 0;
  async function exchange(query) {
    const { id, questions } = decode(query);
    // The first question is for the Service name.
    if (count++ > 0 && count <= 1 + lost) return undefined;
    return encode({ type: 'response', id, answers: [{ ...questions[0], data: '192.0.2.1' }] });
  }
  const source = ownQuery({ cutOffBy: async () => [], onNews() {}, exchangeWith: () => exchange });
  const { found } = await audit({
    rule: 'dead-upstream',
    policy: { dns: { expect: [{ name: 'git.example.com' }] } },
    query: (...given) =>
      source(...given)
        .then(() => sleep(1000))
        .then(() => source(...given)),
  });
  expect([found, count > 4]).toEqual([[], true]);
});

it('reports an outage that began and ended between two audits, each time', async () => {
  const [settings, log, stored] = [settingsOf(), pino({ level: 'silent' }), []];
  let now = 0;
  const writer = { request: async ({ body }) => (stored.push(body.reason), { ok: true }) };
  const auditor = new Auditor({
    settings,
    cluster: offlineReader(viewOf('1.32.3', WHOLE)),
    events: new EventRecorder(writer, log, () => now),
    log,
    intervalMs: 60_000,
    surveyor: surveyorOf({ api: apiOf(), settings, query: NO_QUERY, deadlineMs: 1000 }),
    now: () => now,
  });
  for (const counts of [[0, 2, 1, 2], [0, 2], [1], [0, 1]]) {
    now += 10_000;
    for (const ready of counts) auditor.noteEndpoints({ ready });
    auditor.markStale();
    await auditor.auditIfDue();
  }
  expect([stored, auditor.report.outages]).toEqual([['Outage', 'Outage'], 2]);
});

it("status follows the guard's query through its Events, until they grow old", async () => {
  const [settings, log, stored] = [settingsOf(), pino({ level: 'silent' }), []];
  let [now, reply] = [0, 'an address'];
  const writer = { request: async ({ body }) => (stored.push(body), { ok: true }) };
  const query = async () => ({ query: { isAnswered: reply === 'an address', detail: reply } });
  const auditor = new Auditor({
    settings,
    cluster: offlineReader(viewOf('1.32.3', WHOLE)),
    events: new EventRecorder(writer, log, () => now),
    log,
    intervalMs: 60_000,
    surveyor: surveyorOf({ api: apiOf(), settings, query, deadlineMs: 1000 }),
    now: () => now,
  });
  const status = () =>
    audit({ query: publishedQuery(itemLister(apiOf({ events: stored }), 1000), () => now) });
  const after = async (ms, next) => {
    [now, reply] = [now + ms, next];
    await auditor.auditIfDue();
    return (await status()).found.length;
  };

  expect(await after(0, 'an address')).toBe(0);
  expect(await after(60_000, 'no answer')).toBe(1);
  expect(await after(5000, 'an address')).toBe(0);
  expect(await after(60_000, 'no answer')).toBe(1);
  expect(stored.filter(({ reason }) => reason === 'Outage')).toHaveLength(2);
  now += 240_000;
  expect(await status()).toEqual({ found: [], unchecked: expect.stringContaining('no running guard') });
});

it.each([
  ['QueryFailed', 'QueryAnswered'],
  ['QueryAnswered', 'QueryFailed'],
])('takes %s and %s in the same second for an answer', async (...reasons) => {
  const lastTimestamp = '2026-01-01T00:00:00Z';
  const events = reasons.map((reason) => ({ reason, lastTimestamp }));
  const query = publishedQuery(itemLister(apiOf({ events }), 1000), () => Date.parse(lastTimestamp));
  expect((await audit({ query })).found).toEqual([]);
});
