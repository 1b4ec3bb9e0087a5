// What real releases do that their manuals do not say.
import { describe, expect, it } from 'vitest';
import { ask, fate, summary } from './support.js';

const OUT = 'forward . 192.0.2.1';
const WEB = 'web.shop.svc.cluster.local';
const ADDRESS = 'PTR 7.2.0.192.in-addr.arpa';
const sent = (name) => `${name}. to 192.0.2.1:53`;
const ways = (...args) => ask(...args).possibilities.map(summary);
const nothingExists = { isAbsent: () => true };

describe('a key with a capital letter', () => {
  const corefile = (key) => `${key} { ; whoami ; acl { ; block ; } ; } ; . { ; ${OUT} ; }`;

  it.each([
    ['1.8.4', 'Corp.test', 'x.corp.test', sent('x.corp.test')],
    ['1.14.6', 'CORP.TEST:53', 'x.corp.test', sent('x.corp.test')],
    ['1.14.7', 'Corp.test', 'x.corp.test', 'REFUSED by acl'],
    ['1.13.1', 'FD00::/16', 'PTR 1.0.0.d.f.ip6.arpa', 'REFUSED by acl'],
  ])('on %s, %s: %s', (version, key, question, expected) => {
    expect(fate(corefile(key), question, { version })).toBe(expected);
  });

  it('still listens, and the trace says why it serves nothing', () => {
    const result = ask(`Cluster.local { ; kubernetes ; }`, WEB);
    expect(summary(result)).toBe('REFUSED by server');
    expect(result.trace[0].step).toContain('capital letter');
  });
});

it.each([
  ['require all', 'REFUSED by tsig'],
  ['require A AXFR', 'REFUSED by tsig'],
  ['require_opcode QUERY', 'REFUSED by tsig'],
  ['require AXFR', sent('a.test')],
  ['require none A', sent('a.test')],
])('an unsigned question meets tsig with %s', (option, expected) => {
  expect(fate(`. { ; tsig { ; ${option} ; } ; ${OUT} ; }`, 'a.test', { version: '1.14.7' })).toBe(expected);
});

it('never uses the wildcard of a root zone file', () => {
  const zone = '@ 60 IN SOA ns.test. admin.test. 1 60 60 60 60\n* IN A 192.0.2.7\n*.test IN A 192.0.2.8\n';
  const of = (name) => fate('. { ; file /db . ; }', name, { files: { '/db': zone } });
  expect([of('www.example.com'), of('a.test')]).toEqual(['NXDOMAIN by file', 'file 192.0.2.8']);
});

it.each([
  ['1.7.1', '', sent('x.a.test')],
  ['1.8.0', '', 'REFUSED by server'],
  ['1.13.1', 'reload ;', 'REFUSED by server'],
  ['1.13.1', 'errors ;', sent('x.a.test')],
])('on %s, a DS question passes a block with "%s"', (version, plugins, expected) => {
  expect(fate(`a.test { ; ${plugins} } ; test { ; ${OUT} ; }`, 'DS x.a.test', { version })).toBe(expected);
});

it.each([
  ['1.8.4', 'stop', 'cache', 'unknown'],
  ['1.8.4', 'stop', 'errors', sent('b.test')],
  ['1.13.1', 'stop', 'cache', sent('b.test')],
  ['1.13.1', 'continue', 'cache', 'unknown'],
])(
  'on %s, a type rewrite with %s behind %s may answer for another type',
  (version, then, front, expected) => {
    const corefile = `. { ; ${front} ; rewrite ${then} type A AAAA ; rewrite name a.test b.test ; ${OUT} ; }`;
    expect(fate(corefile, 'AAAA a.test', { version })).toBe(expected);
  },
);

it.each([
  ['1.13.1', 'suffix .a.test .b.test answer auto', 'web.a.test.'],
  ['1.13.1', 'suffix .a.test .b.test', 'web.b.test.'],
  ['1.13.1', 'www.a.test b.test', 'web.www.a.test.'],
  ['1.8.3', 'www.a.test b.test', 'web.b.test.'],
  ['1.13.1', 'suffix .a.test .b.test answer value (.*).b.test {1}.c.test', 'web.c.test.'],
])("on %s, rewrite name %s changes a record's target to %s", (version, rule, target) => {
  const template = 'template IN MX { ; answer "{{ .Name }} 60 IN MX 1 web.b.test." ; }';
  expect(fate(`. { ; rewrite name ${rule} ; ${template} ; }`, 'MX www.a.test', { version })).toBe(
    `template 1 ${target}`,
  );
});

it('a forward to a listener that drops the question may send SERVFAIL in time', () => {
  const corefile = '. { ; forward . 127.0.0.1:54 ; } ; .:54 { ; acl { ; drop ; } ; }';
  expect(ways(corefile, 'a.test')).toEqual(['SERVFAIL by forward', 'dropped']);
});

it.each([
  ['1.11.1', ['dropped', 'NXDOMAIN by k8s_external']],
  ['1.11.2', ['NXDOMAIN by k8s_external']],
])('on %s, a name that k8s_external keeps for itself', (version, expected) => {
  const corefile = '. { ; kubernetes cluster.local ; k8s_external ext.test ; }';
  expect(ways(corefile, 'x.dns.ext.test', { version })).toEqual(expected);
});

describe('kubernetes', () => {
  const corefile = (zones, option = '') => `. { ; kubernetes ${zones} { ; ${option} ; } ; ${OUT} ; }`;
  const withoutEndpoints = corefile('cluster.local in-addr.arpa', 'noendpoints ; fallthrough in-addr.arpa');

  it('has an address for ns.dns, and no PTR record', () => {
    expect(fate(corefile('cluster.local'), 'ns.dns.cluster.local')).toBe('kubernetes');
    expect(fate(corefile('cluster.local'), 'PTR ns.dns.cluster.local')).toBe('NXDOMAIN by kubernetes');
  });

  it('cannot send the name of an address when its first zone is the root', () => {
    expect(ways(corefile(''), ADDRESS)).toEqual(['dropped', 'NXDOMAIN by kubernetes']);
    expect(ways(corefile('cluster.local .'), ADDRESS)).toEqual(['kubernetes']);
  });

  it.each([
    ['1.10.1', WEB, ['kubernetes']],
    ['1.10.1', 'ns.dns.cluster.local', ['SERVFAIL by kubernetes']],
    ['1.10.1', 'NS cluster.local', ['SERVFAIL by kubernetes', 'dropped']],
    ['1.10.1', `x.${WEB}`, ['SERVFAIL by kubernetes', 'NXDOMAIN by kubernetes']],
    ['1.11.0', 'ns.dns.cluster.local', ['kubernetes']],
  ])('with noendpoints on %s: %s', (version, question, expected) => {
    expect(ways(withoutEndpoints, question, { version })).toEqual(expected);
  });

  it.each([
    ['NS ext.test', 'SERVFAIL by kubernetes'],
    ['TXT ns1.dns.ext.test', 'SERVFAIL by kubernetes'],
    ['SOA ext.test', 'k8s_external'],
  ])('with noendpoints and k8s_external: %s', (question, expected) => {
    const external = withoutEndpoints.replace('{', '{ ; k8s_external ext.test');
    expect(fate(external, question, { version: '1.10.1' })).toBe(expected);
  });

  it.each(['ns.dns.cluster.local', 'NS cluster.local'])('with noendpoints and bind: %s', (question) => {
    const bound = withoutEndpoints.replace('{', '{ ; bind 0.0.0.0');
    expect(ways(bound, question, { version: '1.10.1' })).toEqual(['kubernetes']);
  });

  it.each([
    ['1.10.1', 'SERVFAIL by kubernetes'],
    ['1.11.0', sent('7.2.0.192.in-addr.arpa')],
  ])("with noendpoints on %s, an address that is no Service's", (version, expected) => {
    expect(fate(withoutEndpoints, ADDRESS, { version, surroundings: nothingExists })).toBe(expected);
  });
});

describe('a rewrite behind a forward to the server itself', () => {
  const SUFFIX = 'name suffix a.test b.test';
  const FORMERR = 'FORMERR by forward';

  it.each([
    ['1.8.3', `rewrite ${SUFFIX} ; ${OUT}`, sent('x.b.test')],
    ['1.8.4', `rewrite ${SUFFIX} ; ${OUT}`, FORMERR],
    ['1.8.4', `rewrite ${SUFFIX} answer auto ; ${OUT}`, sent('x.b.test')],
    ['1.8.5', `rewrite ${SUFFIX} ; ${OUT}`, sent('x.b.test')],
    ['1.13.1', `rewrite continue ${SUFFIX} ; ${OUT}`, FORMERR],
    ['1.13.1', `rewrite continue type A AAAA ; ${OUT}`, FORMERR],
    ['1.13.1', `rewrite continue ${SUFFIX} ; rewrite ttl other.test 5 ; ${OUT}`, FORMERR],
    ['1.13.1', `rewrite continue ${SUFFIX} ; rewrite ttl x.b.test 5 ; ${OUT}`, sent('x.b.test')],
    ['1.8.7', `rewrite ${SUFFIX}`, FORMERR],
    ['1.9.0', `rewrite ${SUFFIX}`, 'SERVFAIL by server'],
    ['1.14.6', `rewrite continue ${SUFFIX} answer auto`, FORMERR],
    ['1.14.7', `rewrite continue ${SUFFIX} answer auto`, 'SERVFAIL by server'],
  ])('on %s, %s', (version, inner, expected) => {
    const corefile = `. { ; forward . 127.0.0.1:54 ; } ; .:54 { ; ${inner} ; }`;
    expect(fate(corefile, 'x.a.test', { version })).toBe(expected);
  });
});

describe("a template's CNAME whose target gets no reply", () => {
  const corefile = '. { ; template IN A { ; match ^www ; answer "{{ .Name }} 60 IN CNAME b.test." ; } ; }';

  it.each([
    ['1.8.7', 'SERVFAIL by template'],
    ['1.9.0', 'template b.test.'],
  ])('on %s', (version, expected) => expect(fate(corefile, 'www.a.test', { version })).toBe(expected));
});

describe('autopath', () => {
  const corefile = (source) =>
    `. { ; autopath ${source} ; kubernetes cluster.local { ; pods verified ; } ; ${OUT} ; }`;
  const withFile = (text) => ({ files: { '/etc/search': text }, surroundings: nothingExists });

  it.each([
    ['template IN A { ; match ^y ; rcode NXDOMAIN ; }', 'SERVFAIL by autopath'],
    ['kubernetes cluster.local { ; noendpoints ; }', 'SERVFAIL by kubernetes'],
  ])('ends its search at a panic on 1.8.4, with %s', (plugin, expected) => {
    const setting = { ...withFile('search shop.svc.cluster.local'), version: '1.8.4' };
    expect(ways(`. { ; autopath /etc/search ; ${plugin} ; ${OUT} ; }`, `x.${WEB}`, setting)).toContain(
      expected,
    );
  });

  it('may not know a pod that labels leaves out', () => {
    const selecting = corefile('@kubernetes').replace('pods verified', 'pods verified ; labels app');
    expect(ways(selecting, 'shop.svc.cluster.local', { surroundings: { clientNamespace: 'shop' } })).toEqual([
      'kubernetes',
      'SERVFAIL by autopath',
    ]);
  });

  it('may search on after a name that is forwarded', () => {
    const setting = withFile('search a.test b.test');
    expect(ways(corefile('/etc/search'), 'x.a.test', setting)).toEqual(
      ['x.a.test', 'x.b.test', 'x'].map(sent),
    );
  });

  it('fails on the search domain itself, for the pods that have it', () => {
    const from = (clientNamespace) =>
      ways(corefile('@kubernetes'), 'shop.svc.cluster.local', { surroundings: { clientNamespace } });
    expect(from('shop')).toEqual(['SERVFAIL by autopath']);
    expect(from('default')).toEqual(['kubernetes']);
    expect(from(undefined)).toEqual(['kubernetes', 'SERVFAIL by autopath']);
  });

  it.each([
    ['search shop.svc.cluster.local cluster.local', 'a.shop.svc.cluster.local', sent('a')],
    ['search x.test\nsearch Cluster.local', 'a.cluster.local', sent('a')],
    ['domain cluster.local', 'cluster.local', 'SERVFAIL by autopath'],
    ['search b.test', 'a.cluster.local', 'NXDOMAIN by kubernetes'],
    ['nameserver 192.0.2.1', 'a.cluster.local', 'unknown'],
  ])('takes its search path from a file with %j', (text, question, expected) => {
    expect(fate(corefile('/etc/search'), question, withFile(text))).toBe(expected);
  });
});

describe('replies that depend on earlier questions', () => {
  it('doubts a type that is both rewritten and rewritten to, behind a cache', () => {
    const swap = (cache) =>
      `. { ; rewrite type A AAAA ; rewrite type AAAA A ; forward . 192.0.2.1 ; ${cache} ; }`;
    const fates = ['cache', ''].map((cache) => fate(swap(cache), 'a.test', { version: '1.8.4' }));
    expect(fates).toEqual(['unknown', 'a.test. to 192.0.2.1:53']);
  });

  it('doubts a name that grows to one byte too long on its way round', () => {
    const growing = '. { ; rewrite name suffix .local .svc.cluster.local ; forward . 127.0.0.1 ; }';
    expect(ways(growing, WEB)).toContain('loops');
    expect(ways(growing, `x${WEB}`)).not.toContain('loops');
  });

  it('doubts a TCP forward to a listener whose template replies twice', () => {
    const chain = (option) =>
      `. { ; forward . 127.0.0.1:54 { ; ${option} ; } ; } ; .:54 { ; template IN A b.test { ; rcode REFUSED ; } ; forward . 192.0.2.1 ; }`;
    expect([fate(chain('force_tcp'), 'a.test'), fate(chain(''), 'a.test')]).toEqual([
      'unknown',
      'a.test. to 192.0.2.1:53',
    ]);
  });
});
