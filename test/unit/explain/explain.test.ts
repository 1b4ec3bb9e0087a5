import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { inProject } from '../../../scripts/project-files.js';
import { NEWEST_COREDNS } from '../../../src/catalog/coredns-releases.js';
import { colours } from '../../../src/cli/colours.js';
import { explainJson } from '../../../src/cli/explain/json.js';
import { explainNames } from '../../../src/cli/explain/run.js';
import { explainText } from '../../../src/cli/explain/text.js';
import CASES from '../../fixtures/answers-1.13.1.json';
import CLUSTER from '../../fixtures/answers-cluster.json';
import {
  adminPolicy,
  ALLOW_DNS,
  clientPod,
  DENY_ALL,
  forApp,
  kubeletAsking,
  networkPolicy,
  nodeLocalOn,
} from '../../support/network-policies.js';
import { folderWith } from '../check/support.js';
import { lines } from '../corefile/support.js';

const [DEPLOYMENT, CONFIG_MAP, SERVICE, ...INSTALLER] = CLUSTER.items;
const STOCK = CASES[0].corefile;
const WEB = 'web.shop.svc.cluster.local.';
const withLines = (text) => STOCK.replace('    cache 30\n', `${lines(text)}    cache 30\n`);
const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });

/** `live: null` leaves `--live` out. */
async function explain(names, { live = CLUSTER.items, corefile, ...options } = {}) {
  const root = folderWith({
    'live.json': JSON.stringify({ ...CLUSTER, items: live }),
    Corefile: corefile ?? '',
  });
  const report = await explainNames([names].flat(), {
    live: live ? join(root, 'live.json') : undefined,
    filename: corefile === undefined ? [] : [join(root, 'Corefile')],
    ...options,
  });
  const { queries } = JSON.parse(JSON.stringify(explainJson(report)));
  return { queries, query: queries[0], text: explainText(report, colours(false)) };
}

/** The mock upstreams answer every name outside the cluster with one of these. */
const FROM_UPSTREAM = ['192.0.2.80', '192.0.2.90'];

function agrees({ outcome, rcode, records, plugin, isLookup }, real) {
  if (outcome === 'rcode') return real === (rcode === 'NOERROR' ? 'NODATA' : rcode);
  if (outcome === 'dropped') return real === 'no answer';
  if (outcome === 'loops') return real === 'no answer' || real === 'SERVFAIL';
  if (outcome === 'forwarded') return [...FROM_UPSTREAM, 'NXDOMAIN', 'NODATA', 'SERVFAIL'].includes(real);
  if (records?.length > 0) return records.some(({ data }) => data === real);
  // No Service is read, so a look-up among them may find nothing.
  if (isLookup && ['NXDOMAIN', 'NODATA'].includes(real))
    return ['kubernetes', 'k8s_external'].includes(plugin);
  return plugin === 'kubernetes' && /^(?:203\.0\.113\.|web\.shop\.)/.test(real);
}

it('contradicts no reply of a real CoreDNS 1.13.1, and leaves few open', { timeout: 60_000 }, async () => {
  const results = [];
  for (const { name, corefile, answers } of CASES) {
    for (const type of ['A', 'AAAA', 'PTR']) {
      const asked = Object.keys(answers).filter((key) => key.startsWith(`${type} `));
      const names = asked.map((key) => `${key.split(' ')[1]}.`);
      const { queries } = await explain(names, { corefile, type });
      results.push(...queries.map((query, at) => ({ name, query, real: answers[asked[at]] })));
    }
  }
  const certain = results.filter(({ query }) => query.outcome !== 'unknown');
  expect(certain.filter(({ query, real }) => !agrees(query, real))).toEqual([]);
  expect(results).toHaveLength(CASES.length * Object.keys(CASES[0].answers).length);
  expect(certain.length / results.length).toBeGreaterThanOrEqual(0.95);
});

it('prints what the manual shows', async () => {
  const corefile = STOCK + lines('corp.example.com { ; forward . 192.0.2.10 ; }');
  const { text, query } = await explain('db.corp.example.com', {
    corefile,
    live: [...CLUSTER.items, DENY_ALL],
  });
  expect(readFileSync(inProject('docs/explain.md'), 'utf8')).toContain(`${text}\n\`\`\``);
  expect(query).toMatchObject({
    name: 'db.corp.example.com.',
    type: 'A',
    outcome: 'forwarded',
    plugin: 'forward',
    to: ['192.0.2.10:53'],
    trace: [14, 15].map((line) => ({ file: 'Corefile', line, step: expect.any(String) })),
  });
});

describe('the search path', () => {
  it.each([
    ['web', 'web.team.svc.cluster.local.', 'kubernetes'],
    ['Web.Shop', WEB, 'kubernetes'],
    ['web.shop.svc', WEB, 'kubernetes'],
    ['web.shop.svc.cluster.local', WEB, 'kubernetes'],
    ['_http._tcp.web.shop', `_http._tcp.${WEB}`, 'kubernetes'],
    ['db-0.db.team', 'db-0.db.team.svc.cluster.local.', 'kubernetes'],
    ['example.com', 'example.com.', 'forward'],
    ['db.corp.example.com', 'db.corp.example.com.', 'forward'],
    ['git.office', 'git.office.', 'hosts'],
    ['web.shop.', 'web.shop.', 'forward'],
  ])('ends the look-up of %s at %s', async (written, name, plugin) => {
    const corefile = withLines('hosts { ; 192.0.2.7 git.office ; fallthrough ; }');
    expect((await explain(written, { corefile, namespace: 'team' })).query).toMatchObject({ name, plugin });
  });

  it('is skipped from five dots on', async () => {
    const { queries } = await explain(['a.b.c.d.com', 'a.b.c.d.e.com']);
    expect(queries.map(({ searched }) => searched.length)).toEqual([3, 0]);
  });

  it.each([
    ['rewrite name substring example.com example.org', 'db.example.com.', 'db.example.org.'],
    [
      'rewrite name regex (.*)\\.example\\.com {1}.shop.svc.cluster.local',
      'db.example.com.default.svc.cluster.local.',
      'db.shop.svc.cluster.local.',
    ],
    ['autopath @kubernetes', 'db.example.com.default.svc.cluster.local.', 'db.example.com.'],
  ])('is followed through %s', async (line, name, sentAs) => {
    const corefile = withLines(line).replace('insecure', 'verified');
    expect((await explain('db.example.com', { corefile })).query).toMatchObject({ name, sentAs });
  });

  it('says where an error ends it early', async () => {
    const { query, text } = await explain('example.com', { corefile: withLines('hosts { ; }') });
    expect(query).toMatchObject({ name: 'example.com.default.svc.cluster.local.', rcode: 'SERVFAIL' });
    expect(text).toContain('Asked as "example.com.", it gets SERVFAIL.');
  });

  it("names the line at which the Service's own name came to nothing", async () => {
    const { text } = await explain('web.shop', { corefile: STOCK.replace('pods insecure', 'namespaces a') });
    expect(text).toMatch(/Corefile:5 .*\n.*not "shop"/);
  });
});

it('keeps the name as it was asked, and gives the rewritten one', async () => {
  const { query } = await explain('a.test.', { corefile: withLines('rewrite name a.test b.test') });
  expect(query).toMatchObject({ name: 'a.test.', sentAs: 'b.test.', outcome: 'forwarded' });
});

it('turns an address into its reverse name', async () => {
  const { query } = await explain('203.0.113.20', { type: 'ptr' });
  expect(query).toMatchObject({ name: '20.113.0.203.in-addr.arpa.', type: 'PTR', plugin: 'kubernetes' });
});

it('lists the ways that depend on the client, and decides them for one', async () => {
  const corefile = withLines('acl { ; block net 198.51.100.0/25 ; }');
  expect((await explain('web.shop', { corefile })).query).toMatchObject({
    name: WEB,
    outcome: 'unknown',
    possibilities: [{ rcode: 'REFUSED' }, { plugin: 'kubernetes' }],
  });
  expect((await explain(WEB, { corefile, client: '198.51.100.1' })).query.rcode).toBe('REFUSED');
  expect((await explain(WEB, { corefile, client: '198.51.100.200' })).query.outcome).toBe('answered');
});

describe('the way to the server', () => {
  const udpOnly = withSpec(SERVICE, { ports: [SERVICE.spec.ports[0]] });
  const named = (targetPort) => withSpec(SERVICE, { ports: [{ port: 53, protocol: 'TCP', targetPort }] });
  const elsewhere = withSpec(SERVICE, { selector: { app: 'dns' } });
  it.each([
    ['No Service kube-dns is in sight', [DEPLOYMENT, CONFIG_MAP], 'answered'],
    ['It selects app=dns, which no DNS server', [DEPLOYMENT, CONFIG_MAP, elsewhere], 'dropped'],
    ['"clusterIP: None"', [DEPLOYMENT, CONFIG_MAP, withSpec(SERVICE, { clusterIP: 'None' })], 'dropped'],
    [
      '"type: ExternalName"',
      [DEPLOYMENT, CONFIG_MAP, withSpec(SERVICE, { type: 'ExternalName' })],
      'dropped',
    ],
    ['That port is UDP', [DEPLOYMENT, CONFIG_MAP, named('dns')], 'dropped'],
    ['No workload is in sight', [CONFIG_MAP, named('dns-tcp')], 'answered'],
    ['It has no port 53 for TCP', [DEPLOYMENT, CONFIG_MAP, udpOnly], 'dropped'],
    ['scaled to zero', [withSpec(DEPLOYMENT, { replicas: 0 }), CONFIG_MAP, SERVICE], 'dropped'],
    ['No CoreDNS is in sight', [SERVICE], 'unknown'],
    ['Its Corefile is in none of the ConfigMaps', [DEPLOYMENT, SERVICE], 'unknown'],
    ['does not start on CoreDNS 1.13.1', [DEPLOYMENT, corednsConfigMap('. {\n'), SERVICE], 'unknown'],
  ])('says: %s', async (message, live, outcome) => {
    const { query, text } = await explain(WEB, { live, tcp: true });
    expect(text).toContain(message);
    expect(query.outcome).toBe(outcome);
  });

  it('is shown once for servers that agree, and for each that does not', async () => {
    const copy = (object) => JSON.parse(JSON.stringify(object).replaceAll('"coredns"', '"canary"'));
    const canary = copy(corednsConfigMap(STOCK.replace('/etc/resolv.conf', '192.0.2.1')));
    const live = [...CLUSTER.items, copy(DEPLOYMENT), canary];
    const { queries, text } = await explain([WEB, 'example.com.'], { live });
    expect(queries).toMatchObject([
      { outcome: 'answered', servers: ['kube-system/coredns', 'kube-system/canary'] },
      { outcome: 'unknown', possibilities: [{ outcome: 'forwarded' }, { to: ['192.0.2.1:53'] }] },
    ]);
    expect(text.match(/├ CoreDNS/g)).toHaveLength(3);
  });
});

describe('network policies', () => {
  const under = (objects, options) =>
    explain('web.shop', { live: [...CLUSTER.items, ...objects], namespace: 'shop', ...options });
  const closed = networkPolicy({ policyTypes: ['Ingress'] }, 'closed', 'kube-system');
  const admin = adminPolicy({ subject: { namespaces: {} }, egress: [{ action: 'Deny' }] });
  const nodeLocal = [
    ...nodeLocalOn(['169.254.20.10'], SERVICE.spec.clusterIP),
    kubeletAsking('169.254.20.10'),
  ];
  it.each([
    ['No policy of the namespace shop was read', [], 'answered'],
    ['None applies', [networkPolicy(DENY_ALL.spec, 'one', 'other')], 'answered'],
    ['restricted by NetworkPolicy deny-all, and no policy lets UDP 53 out', [DENY_ALL], 'dropped'],
    ['NetworkPolicy allow-dns lets UDP 53 out', [DENY_ALL, ALLOW_DNS], 'answered'],
    ['is subject to NetworkPolicy web', [forApp('web', ALLOW_DNS)], 'answered'],
    ['name the pod with --pod', [DENY_ALL, forApp('web', ALLOW_DNS)], 'unknown'],
    ['The ingress of the pods of kube-system/coredns is restricted', [closed], 'dropped'],
    ['is subject to AdminNetworkPolicy one', [admin], 'unknown'],
    ['out to NodeLocal DNSCache at 169.254.20.10', [ALLOW_DNS, ...nodeLocal], 'dropped'],
    ['Only a server on the same node', [closed, ...nodeLocal], 'unknown'],
  ])('say: %s', async (message, objects, outcome) => {
    const { query, text } = await under(objects);
    expect(text).toContain(message);
    expect(query.outcome).toBe(outcome);
  });

  it('are decided for the pod that is named', async () => {
    const pods = [clientPod('web'), clientPod('api'), clientPod('agent', { hostNetwork: true })];
    const of = async (pod) => (await under([DENY_ALL, forApp('web', ALLOW_DNS), ...pods], { pod })).query;
    expect(await of('web-0')).toMatchObject({
      outcome: 'answered',
      policies: ['NetworkPolicy/shop/deny-all', 'NetworkPolicy/shop/web'],
    });
    expect((await of('api-0')).outcome).toBe('dropped');
    expect((await of('agent-0')).reason).toContain("does not ask the cluster's DNS");
    await expect(of('db-0')).rejects.toThrow('--pod "db-0" is not a pod in the namespace shop');
  });
});

it.each([
  [{}, '1.13.1, the version of its image'],
  [{ corednsVersion: '1.8.4' }, '1.8.4, as --coredns-version says'],
  [{ live: INSTALLER }, "1.13.1, kubeadm's default for Kubernetes v1.35.0"],
  [{ live: null }, `${NEWEST_COREDNS}, the newest known`],
])('says which CoreDNS it assumes: %#', async (options, message) => {
  expect((await explain(WEB, { corefile: STOCK, ...options })).text).toContain(message);
});

it.each([
  ['https://example.com', {}, 'is not a DNS name'],
  [`${'a'.repeat(64)}.com`, {}, 'is not a DNS name'],
  ['192.0.2.1', {}, 'Add --type PTR'],
  [WEB, { type: 'AAA' }, 'Give one of A, AAAA'],
  [WEB, { client: 'me' }, 'is not an IP address'],
  [WEB, { pod: 'shop/web' }, "is not a pod's name"],
  [WEB, { namespace: 'a.b' }, 'is not a namespace'],
])('refuses %s with %j', async (name, options, message) => {
  await expect(explain(name, options)).rejects.toThrow(message);
});

it("keeps a Corefile's control characters out of the terminal", async () => {
  const { text } = await explain(WEB, { corefile: STOCK.replace('.:53 {', '.:53 { # \u001b[2J') });
  expect(text).toContain('# \\u001b[2J');
  expect(text).not.toContain('\u001b');
});
