import { describe, expect, it } from 'vitest';
import { configsOf } from '../../../src/corefile/config.js';
import { analyse, inBlock, lines, STOCK, UNKNOWN_POD, verdict, type Setting } from './support.js';

const chain = (text: string, setting: Setting = {}) => analyse(inBlock(text), setting).blocks[0]?.plugins;
const names = (text: string, version: string) => chain(text, { version })?.map(({ plugin }) => plugin);

describe('the order of plugins', () => {
  it('follows the release, and leaves out what changes no outcome', () => {
    const text = 'cache ; rewrite name a b ; acl ; log';
    expect(names(text, '1.14.1')).toEqual(['acl', 'rewrite']);
    expect(names(text, '1.14.2')).toEqual(['rewrite', 'acl']);
    expect(names('acl ; autopath @kubernetes ; any', '1.14.6')).toEqual(['any', 'acl', 'autopath']);
    expect(names('acl ; autopath @kubernetes ; any', '1.14.7')).toEqual(['any', 'autopath', 'acl']);
    expect(
      analyse(STOCK)
        .blocks[0]?.plugins.map(({ plugin }) => plugin)
        .join(' '),
    ).toBe('ready health prometheus kubernetes loop forward');
  });
});

// prettier-ignore
const CASES: (readonly [version: string, text: string, ...configs: object[]])[] = [
  ['1.11.3', 'kubernetes Cluster.Local:53 10.0.0.0/15 { ; namespaces a ; namespaces b ; fallthrough ; }', { zones: ['cluster.local.', '0.10.in-addr.arpa.', '1.10.in-addr.arpa.'], namespaces: ['a', 'b'], fallthrough: ['.'], pods: 'disabled', isInCluster: true }],
  ['1.6.4', 'etcd a..b', { kind: 'zone-holder', zones: ['.'] }],
  ['1.6.5', 'etcd a..b', { kind: 'zone-holder', zones: [] }],
  ['1.11.3', 'forward 10.0.0.0/15 tls://192.0.2.1 [::1]:54 /etc/resolv.conf { ; except a ; except b ; force_tcp ; }', { zone: '0.10.in-addr.arpa.', except: ['a.', 'b.'], forcedProtocol: 'tcp', upstreams: [{ scheme: 'tls', port: 853 }, { scheme: 'dns', port: 54 }, { kind: 'file' }] }],
  ['1.8.3', 'forward . 192.0.2.1 { ; except a ; except b ; }', { except: ['b.'] }],
  ['1.14.7', 'forward . 192.0.2.1 { ; next nxdomain ; next_on_nodata ; }', { nextOn: ['NXDOMAIN', 'NODATA'] }],
  ['1.14.7', 'grpc . 192.0.2.1 { ; fallthrough a ; }', { upstreams: [{ scheme: 'grpc', port: 53 }], fallthrough: ['a.'] }],
  ['1.4.0', 'proxy . 192.0.2.1 ; proxy a.test 192.0.2.2', { zone: 'a.test.' }, { zone: '.' }],
  ['1.11.3', 'forward . {$UP}', { kind: 'forward', upstreams: [{ kind: 'unresolved' }] }],
  ['1.11.3', 'forward {$ZONE} 192.0.2.1', { kind: 'opaque', zones: ['.'] }],
  ['1.11.3', 'kubernetes a { ; ttl {$TTL} ; }', { kind: 'kubernetes' }],
  ['1.11.3', 'kubernetes a { ; fallthrough {$ZONE} ; }', { kind: 'opaque', zones: ['a.'] }],
  ['1.11.3', 'kubernetes a { ; nope ; }', { kind: 'opaque' }],
  ['1.11.3', 'forward . 192.0.2.1 ; typo', { kind: 'opaque', plugin: 'typo', zones: ['.'] }, { kind: 'forward' }],
  ['1.11.3', 'forward . 192.0.2.1 ; import custom/*', { kind: 'opaque', zones: ['.'] }, { kind: 'forward' }],
  ['1.11.3', 'rewrite continue name prefix A b answer auto ; rewrite rcode a 2 nxdomain ; rewrite ttl a {$TTL} ; rewrite edns0 nsid replace', { rules: [{ then: 'continue', match: { how: 'prefix', text: 'a.' }, to: 'b.', rewritesAnswer: true }, { from: 'SERVFAIL', to: 'NXDOMAIN' }, { field: 'ttl' }, { isConditional: true }] }],
  ['1.11.3', 'template ANY AAAA { ; rcode NOERROR ; }', { templates: [{ class: 'ANY', type: 'AAAA', zones: ['.'], patterns: [], rcode: 'NOERROR', fallthrough: [] }] }],
  ['1.11.3', 'acl a { ; block type A net 192.0.2.1 type MX ; allow net * ; }', { rules: [{ zones: ['a.'], policies: [{ action: 'block', types: ['A', 'MX'], networks: [{ ip: [192, 0, 2, 1], prefix: 32 }] }, { types: undefined, networks: undefined }] }] }],
  ['1.11.3', 'bind lo eth0 { ; except ::1 ; }', { addresses: [[127, 0, 0, 1]], unresolved: ['eth0'] }],
  ['1.11.3', "view v { ; expr type() == 'A' ; }", { name: 'v', expressions: [{ text: "type() == 'A'" }] }],
  ['1.11.3', 'health :8080 ; health :8081 ; health', { port: 8081, isLoopbackOnly: false, path: '/health' }],
  ['1.11.3', 'prometheus ; ready :{$PORT}', { plugin: 'ready', port: undefined }, { port: 9153, isLoopbackOnly: true }],
  ['1.11.3', 'hosts', { unreadFile: '/etc/hosts', zones: ['.'] }],
  ['1.11.3', 'hosts /dev/null a', { unreadFile: undefined, zones: ['a.'] }],
  ['1.11.3', 'route53 a.test:Z1 ; azure group:b.test', { zones: ['a.test.'] }, { zones: ['b.test.'] }],
  ['1.11.3', 'auto a', { kind: 'opaque', zones: ['a.'] }],
  ['1.11.3', 'tsig { ; require none ; }'],
  ['1.11.3', 'tsig a { ; require AXFR ; }', { kind: 'acl', rules: [{ zones: ['a.'], policies: [{ types: ['AXFR'] }] }] }],
];

describe('configuration', () => {
  it.each(CASES)('on %s reads %s', (version, text, ...configs) => {
    expect(chain(text, { version, pod: UNKNOWN_POD })).toMatchObject(configs);
  });

  it('takes every key for its zones, and the first for loop', () => {
    const [block] = analyse(lines('A.test:53 dns://b.test:{$PORT} { ; etcd ; loop ; }'), {
      pod: UNKNOWN_POD,
    }).blocks;
    expect(block?.plugins).toMatchObject([{ zones: ['a.test.', 'b.test.'] }, { zone: 'a.test.' }]);
  });

  it('reads the hosts of a mounted file and of the block, within its zones', () => {
    const files = { '/etc/coredns/hosts': '192.0.2.1 One.a.test other.test # two.a.test\n' };
    const text = 'hosts /etc/coredns/hosts a.test { ; 2001:db8::1 one.a.test ; }';
    const [hosts] = configsOf(analyse(inBlock(text), { files }).blocks, 'hosts');
    expect(hosts?.records.get('one.a.test.')?.map(({ data }) => data)).toEqual(['192.0.2.1', '2001:db8::1']);
    expect(hosts?.records.get('1.2.0.192.in-addr.arpa.')).toMatchObject([
      { type: 'PTR', data: 'one.a.test.' },
    ]);
    expect(hosts?.records.size).toBe(3);
  });

  it('reads the servers of a mounted upstream file', () => {
    const files = { '/etc/coredns/up.conf': 'search a\nnameserver 192.0.2.9\n' };
    expect(chain('forward . /etc/coredns/up.conf', { files })).toMatchObject([
      { upstreams: [{ ip: [192, 0, 2, 9], port: 53 }] },
    ]);
  });

  it('gives up on networks that stand for too many zones', () => {
    expect(chain(`etcd ${'10.0.0.0/9 '.repeat(3000)}`)).toMatchObject([{ kind: 'opaque', zones: ['.'] }]);
  });
});

describe('patterns that Go refuses', () => {
  const kinds = (pattern: string) =>
    verdict(inBlock(`template IN A { ; match ${pattern} ; }`)).map((problem) => problem.split(':')[0]);

  it.each(['(a{1000}){1000}', '(a{100}){100}', '\\p{Foo}', '[\\P{^Foo}]', '\\pQ', '\\p{}', '\\x{110000}'])(
    'denies %s',
    (pattern) => expect(kinds(pattern)).toEqual(['syntax']),
  );

  it.each(['\\p{Greek}\\pL\\p{^Lu}\\p{Any}', '(?P<n>a)(?P<n>b)'])('takes %s', (pattern) =>
    expect(kinds(pattern)).toEqual([]),
  );

  it.each(['\\p{greek}', '\\p{Letter}'])('does not deny %s, which a newer Go takes', (pattern) =>
    expect(kinds(pattern)).not.toContain('syntax'),
  );
});
