import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { inProject } from '../../../scripts/project-files.js';
import { diffJson } from '../../../src/cli/diff/json.js';
import { diffPaths } from '../../../src/cli/diff/run.js';
import { PLUGINS } from '../../../src/corefile/plugins/index.js';
import { folderWith, running, yamlOf } from '../check/support.js';
import { lines, STOCK } from '../corefile/support.js';

/** A side is a bare Corefile on one line, a ConfigMap's keys, or a list of objects. */
function fileOf(side) {
  if (typeof side === 'string') return lines(side);
  return Array.isArray(side) ? yamlOf(...side) : yamlOf({ ...corednsConfigMap(''), data: side });
}

async function diff(before, after, options = { corednsVersion: '1.13.1' }) {
  const root = folderWith({ before: fileOf(before), after: fileOf(after) });
  const json = diffJson(await diffPaths(join(root, 'before'), join(root, 'after'), options));
  expect(json.servers.flatMap((each) => [...each.before.faults, ...each.after.faults])).toEqual([]);
  return json;
}

const OUT = 'forward . 192.0.2.1';
const root = (...plugins) => `.:53 { ; ${plugins.join(' ; ')} ; }`;
const stub = (zone, ...plugins) => `${zone} { ; ${plugins.join(' ; ')} ; }`;
const A_RULE = 'rewrite name regex (.*)\\.a\\.test\\.$ {1}.other';
const SOA = '@ 60 IN SOA ns admin 1 60 60 60 60\n';
const zoned = (zone) => ({ Corefile: lines(root('file /etc/coredns/db corp.test', OUT)), db: SOA + zone });

it.each(JSON.parse(readFileSync(inProject('test/fixtures/pairs-1.13.1.json'), 'utf8')))(
  'says of $id what a real CoreDNS 1.13.1 does',
  async (pair) => {
    expect((await diff(pair.old, pair.new)).same).toBe(pair.real.old === pair.real.new);
  },
);

// prettier-ignore
describe.each([
  ['logging and probes', root(OUT), root('log', 'errors', 'debug', 'health', 'ready', 'prometheus :9153', 'reload', 'loop', 'loadbalance', OUT)],
  ['caching and TTLs', STOCK, STOCK.replace('cache 30', 'cache 60 { ; prefetch 10 ; }').replace('ttl 30', 'ttl 5')],
  ['spelling', root('kubernetes cluster.local in-addr.arpa ip6.arpa', 'rewrite name a.test b.test', OUT), `dns://. { ; kubernetes Cluster.Local. ip6.arpa in-addr.arpa ; rewrite stop { ; name exact a.test. b.test. ; } ; ${OUT}:53 ; }`],
  ['the order of blocks and options', `${root(OUT)} ; ${stub('a.test', `${OUT} { ; force_tcp ; except b.a.test c.a.test ; }`)}`, `${stub('a.test:53', `${OUT} { ; except c.a.test ; except b.a.test ; force_tcp ; }`)} ; ${root(OUT)}`],
  ['the order of upstreams that are picked at random', root(`${OUT} 192.0.2.2`), root('forward . 192.0.2.2 192.0.2.1')],
  ['the order of rules that share no name', root('rewrite name a.test x.test', 'rewrite name b.test y.test', 'forward c.test 192.0.2.3', 'forward d.test 192.0.2.4', OUT), root('forward d.test 192.0.2.4', 'forward c.test 192.0.2.3', OUT, 'rewrite name b.test y.test', 'rewrite name a.test x.test')],
  ['the order of patterns for different zones', root(A_RULE, A_RULE.replace('.a', '.b'), OUT), root(A_RULE.replace('.a', '.b'), A_RULE, OUT)],
  ['the order of hosts', root('hosts { ; 192.0.2.7 a.test b.test ; 192.0.2.8 a.test ; }'), root('hosts { ; 192.0.2.8 a.test ; 192.0.2.7 b.test ; 192.0.2.7 a.test ; ttl 5 ; }')],
  ['a block split in two', stub('a.test b.test', OUT), `${stub('a.test', OUT)} ; ${stub('b.test', OUT)}`],
  ['a snippet', root('errors', OUT), `(out) { ; ${OUT} ; } ; ${root('import out')}`],
  ['logging beside an unread import', root('import /custom/*.override', OUT), root('log', 'import /custom/*.override', OUT)],
  ['the layout of a zone file', zoned('a 60 IN HTTPS 1 . alpn=h2\nb 60 IN DNAME c\n$GENERATE 1-2 h$ A 192.0.2.$\n'), zoned('; tidied\n$TTL 5\nh2 A 192.0.2.2\nh1 A 192.0.2.1\nb DNAME c\na HTTPS ( 1 . alpn=h2 )\n')],
  ['a key that nothing reads', { Corefile: lines(root(OUT)), notes: 'a' }, { Corefile: lines(root(OUT)), notes: 'b' }],
])('a harmless edit of %s', (_, before, after) => {
  it('changes no answer', async () => {
    expect(await diff(before, after)).toMatchObject({ same: true, changes: [], undecided: [] });
  });
});

// prettier-ignore
it.each([
  ['the order under policy sequential', root(`${OUT} 192.0.2.2 { ; policy sequential ; }`), root('forward . 192.0.2.2 192.0.2.1 { ; policy sequential ; }'), 'forwarded to 192.0.2.2:53 or 192.0.2.1:53 in that order'],
  ['answer auto', root('rewrite name suffix .a.test .b.test answer auto', OUT), root('rewrite name suffix .a.test .b.test', OUT), '(the reply keeps that name)'],
  ['a record of a type that is kept as text', zoned('a 60 IN HTTPS 1 . alpn=h2\n'), zoned('a 60 IN HTTPS 1 . alpn=h3\n'), '1 . alpn=h3'],
  ['a generated record', zoned('$GENERATE 1-2 h$ A 192.0.2.$\n'), zoned('$GENERATE 1-3 h$ A 192.0.2.$\n'), '192.0.2.3'],
  ['a record beside a DNAME', zoned('a 60 DNAME b\nc A 192.0.2.7\n'), zoned('a 60 DNAME b\nc A 192.0.2.8\n'), '192.0.2.8'],
])('shows a change of %s', async (_, before, after, text) => {
  const { changes, undecided } = await diff(before, after);
  expect(changes[0].after.text).toContain(text);
  expect(undecided).toEqual([]);
});

// prettier-ignore
it.each([
  ['next', root(`${OUT} { ; next NXDOMAIN ; }`, 'forward . 192.0.2.2'), root(`${OUT} { ; next SERVFAIL ; }`, 'forward . 192.0.2.2'), 'Corefile:2: "forward" changed'],
  ['failover', root(`${OUT} 192.0.2.2`), root(`${OUT} 192.0.2.2 { ; failover SERVFAIL ; }`), 'the settings of forward changed'],
  ['failover beside an upstream', root(OUT), root(`${OUT} 192.0.2.2 { ; failover SERVFAIL ; }`), 'Corefile:2: "failover" of "forward" changed'],
  ['the zone that reverse names point into', root('kubernetes cluster.local in-addr.arpa'), root('kubernetes in-addr.arpa cluster.local'), '"kubernetes" changed'],
  ['force_tcp', root(OUT), root(`${OUT} { ; force_tcp ; }`), '"forward" changed'],
  ["an upstream's TLS name", root('forward . tls://192.0.2.1%a.test'), root('forward . tls://192.0.2.1%b.test'), '"forward" changed'],
  ['serve_stale', root('cache', OUT), root('cache { ; serve_stale ; }', OUT), '"cache" was added'],
  ['a cache in front of a rewritten type', root('rewrite type AAAA A', OUT), root('cache', 'rewrite type AAAA A', OUT), '"cache" was added'],
  ['loop where there is one', root('forward . 127.0.0.1'), root('loop', 'forward . 127.0.0.1'), '"loop" was added'],
  ['a probe on the DNS port', root('health', OUT), root('health :53', OUT), '"health" was added'],
  ['an answer rule', root('rewrite name regex (.*).a.test {1}.b.test answer name (.*).b.test {1}.a.test', OUT), root('rewrite name regex (.*).a.test {1}.b.test answer name (.*).b.test {1}.c.test', OUT), '"rewrite" changed'],
  ['an EDNS0 option', root('rewrite edns0 subnet set 24 56', OUT), root('rewrite edns0 subnet set 16 56', OUT), '"rewrite" changed'],
  ['the order of patterns', root('rewrite name regex ^a[0-9]x c.test', 'rewrite name regex ^[b-z0-9a]9 d.test', OUT), root('rewrite name regex ^[b-z0-9a]9 d.test', 'rewrite name regex ^a[0-9]x c.test', OUT), 'order of the "rewrite" lines changed'],
  ["a DNAME's target", zoned('a 60 DNAME b\n'), zoned('a 60 DNAME c\n'), undefined],
  ['the origin of a name that is kept as text', zoned('$ORIGIN a.test.\nx.corp.test. 60 HTTPS 1 svc\n'), zoned('$ORIGIN b.test.\nx.corp.test. 60 HTTPS 1 svc\n'), '"file" changed'],
  ['a zone file that is not understood', zoned('$GENERATE 1-2 h${0,3} A 192.0.2.$\n'), zoned('$GENERATE 1-3 h${0,3} A 192.0.2.$\n'), 'the settings of file changed'],
  ['an included file', { ...zoned('$INCLUDE more\n'), more: 'a A 192.0.2.7' }, { ...zoned('$INCLUDE more\n'), more: 'a A 192.0.2.8' }, 'the settings of file changed'],
  ['the place of an unread import', root('import /custom/*.override', 'rewrite name a.test b.test', OUT), root('rewrite name a.test b.test', 'import /custom/*.override', OUT), '"import" of "rewrite" changed'],
  ['a snippet that only an unread file may use', `(out) { ; ${OUT} ; } ; ${root(OUT)} ; import /custom/*`, `(out) { ; whoami ; } ; ${root(OUT)} ; import /custom/*`, 'a snippet that they may use'],
  ['an address that may not exist', root('health', OUT), root('health 192.0.2.9:8080', OUT), 'may not exist in the pod'],
])('does not take an edit of %s for harmless', async (_, before, after, reason) => {
  const { same, undecided } = await diff(before, after);
  expect(same).toBe(false);
  if (reason) expect(undecided.map((each) => each.reason).join('\n')).toContain(reason);
});

it('compares the words of a plugin that declares no effect', async () => {
  expect(PLUGINS.get('chaos').effect).toBeUndefined();
  expect((await diff(root('chaos a', OUT), root('chaos b', OUT))).undecided).toMatchObject([
    { reason: 'Corefile:2: "chaos" changed, and what that does is not modelled.' },
  ]);
});

it.each([
  ['resolver', (pod) => (pod.dnsConfig = { nameservers: ['192.0.2.9'] })],
  ['account', (pod) => (pod.serviceAccountName = 'other')],
  ['image', (pod) => (pod.containers[0].image = 'registry.k8s.io/coredns/coredns:v9.0.0')],
])("does not take a change of the pod's %s for harmless", async (what, edit) => {
  const changed = structuredClone(running('1.13.1'));
  edit(changed.spec.template.spec);
  const sides = [running('1.13.1'), changed].map((each) => [each, corednsConfigMap(STOCK)]);
  expect((await diff(...sides, {})).undecided).toMatchObject([{ reason: expect.stringContaining(what) }]);
});

describe('among 500 patterns', () => {
  const rule = (at, to = `ns${at}`) =>
    `rewrite name regex ^(.*)\\.team${at}\\.test\\.$ {1}.${to}.svc.cluster.local answer auto`;
  const rules = Array.from({ length: 500 }, (_, at) => rule(at));
  const corefile = (each) => root(each.join(' ; '), 'kubernetes cluster.local', OUT);

  it.each([
    ['an added one', [...rules, rule(9999)], 'a.team9999.test.'],
    ['an edited one', rules.with(250, rule(250, 'other')), 'a.team250.test.'],
    ['a removed one', rules.toSpliced(250, 1), 'a.team250.test.'],
    ['a new hosts entry', [...rules, 'hosts { ; 192.0.2.7 db.test ; fallthrough ; }'], 'db.test.'],
  ])('decides %s', async (_, after, name) => {
    const { changes, undecided } = await diff(corefile(rules), corefile(after));
    expect(changes.map(({ example }) => example.name)).toContain(name);
    expect(undecided.filter((each) => each.class === undefined)).toEqual([]);
  });
});
