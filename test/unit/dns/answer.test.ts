import { describe, expect, it } from 'vitest';
import { parseIP } from '../../../src/go/net.js';
import { STOCK } from '../corefile/support.js';
import { ask, fate, networks, summary } from './support.js';

const WEB = 'web.shop.svc.cluster.local';
const OUT = 'forward . 192.0.2.1';
const main = (text) => `.:53 { ; ${text} ; kubernetes cluster.local ; ${OUT} ; }`;
const sent = (name) => `${name}. to 192.0.2.1:53`;

describe('routing', () => {
  it.each([
    [STOCK, WEB, 'kubernetes'],
    [STOCK, 'WWW.Example.COM.', 'www.example.com. to 192.0.2.53:53'],
    [`example.com { ; ${OUT} ; }`, WEB, 'REFUSED by server'],
    [`example.com { ; ${OUT} ; }`, 'notexample.com', 'REFUSED by server'],
    [`local { ; ${OUT} ; } ; ${main('')}`, WEB, sent(WEB)],
    [`a.test { ; } ; ${main('')}`, 'x.a.test', 'REFUSED by server'],
    [`a.test { ; cache ; } ; ${main('')}`, 'x.a.test', 'SERVFAIL by server'],
    [`10.0.0.0/15 { ; ${OUT} ; }`, 'PTR 4.3.1.10.in-addr.arpa', sent('4.3.1.10.in-addr.arpa')],
    [`10.0.0.0/15 { ; ${OUT} ; }`, 'PTR 4.3.2.10.in-addr.arpa', 'REFUSED by server'],
    [`a.test { ; forward . 192.0.2.2 ; } ; test { ; ${OUT} ; }`, 'DS a.test', sent('a.test')],
    [`.:5353 { ; ${OUT} ; }`, WEB, 'dropped'],
    [`tls://.:53 { ; ${OUT} ; }`, WEB, 'dropped'],
    [main('bind 127.0.0.1'), WEB, 'dropped'],
    [main('bind lo'), WEB, 'dropped'],
    [main('bind 0.0.0.0'), WEB, 'kubernetes'],
    [main('bind eth0'), WEB, 'kubernetes'],
    [main('bind 192.0.2.9'), WEB, 'unknown'],
  ])('%s: %s', (corefile, question, expected) => expect(fate(corefile, question)).toBe(expected));

  it('doubts only the names that a key with an unknown variable may serve', () => {
    const setting = { pod: { env: () => undefined } };
    const corefile = `{$SITE}.example.com { ; ${OUT} ; } ; ${main('')}`;
    expect(fate(corefile, WEB, setting)).toBe('kubernetes');
    expect(fate(corefile, 'a.b.example.com', setting)).toBe('unknown');
  });

  it('traces each step to its line', () => {
    expect(
      ask(main('hosts { ; fallthrough ; }'), 'a.test').trace.map(({ at, step }) => [at.line, step]),
    ).toEqual([
      [1, 'The server block ".:53" takes a.test.'],
      [2, 'hosts has no entry for a.test, and falls through.'],
      [5, 'kubernetes passes it on: it serves cluster.local.'],
      [6, 'forward sends a.test to 192.0.2.1:53.'],
    ]);
  });
});

describe('plugins', () => {
  const hosts = (option) => `hosts { ; 192.0.2.7 git.test ; ${option} ; }`;

  it.each([
    [hosts(''), WEB, 'SERVFAIL by hosts'],
    [hosts(''), 'git.test', 'hosts 192.0.2.7'],
    [hosts(''), 'PTR 7.2.0.192.in-addr.arpa', 'hosts git.test.'],
    [hosts(''), 'PTR 8.2.0.192.in-addr.arpa', sent('8.2.0.192.in-addr.arpa')],
    [hosts('fallthrough'), WEB, 'kubernetes'],
    [hosts('fallthrough'), 'AAAA git.test', 'NOERROR by hosts'],
    [hosts('fallthrough a.test'), WEB, 'SERVFAIL by hosts'],
    ['hosts /etc/hosts cluster.local', WEB, 'SERVFAIL by hosts'],
    ['hosts /etc/hosts cluster.local', 'a.test', sent('a.test')],
    ['template ANY AAAA { ; rcode NOERROR ; }', WEB, 'kubernetes'],
    ['template ANY AAAA { ; rcode NOERROR ; }', `AAAA ${WEB}`, 'NOERROR by template'],
    ['template CH ANY { ; rcode REFUSED ; }', WEB, 'kubernetes'],
    ['template IN A { ; match ^x ; rcode NXDOMAIN ; }', WEB, 'SERVFAIL by template'],
    ['template IN A { ; match ^x ; rcode NXDOMAIN ; fallthrough ; }', WEB, 'kubernetes'],
    [
      'template IN A test { ; match ^ip-(?P<n>\\d+) ; answer "{{ .Name }} 60 IN A 192.0.2.{{ .Group.n }}" ; }',
      'ip-7.test',
      'template 192.0.2.7',
    ],
    [
      'template IN A test { ; match ^ip-(\\d+) ; answer "{{ .Name }} 60 IN A 192.0.2.{{ index .Match 1 }}" ; }',
      'ip-777.test',
      'SERVFAIL by template',
    ],
    [`rewrite name a.test ${WEB}`, 'a.test', 'kubernetes'],
    ['rewrite name suffix .local .test', WEB, sent('web.shop.svc.cluster.test')],
    ['rewrite name prefix old. new.', 'old.test', sent('new.test')],
    ['rewrite name substring a b', 'a.a.test', sent('b.b.test')],
    ['rewrite name regex (.*)\\.a\\.test {1}.b.test', 'x.a.test', sent('x.b.test')],
    ['rewrite name a.test b.test ; rewrite name b.test c.test', 'a.test', sent('b.test')],
    ['rewrite continue name a.test b.test ; rewrite name b.test c.test', 'a.test', sent('c.test')],
    ['rewrite ttl a.test 5 ; rewrite name a.test b.test', 'a.test', sent('a.test')],
    ['rewrite name substring a .', 'x.a.test', 'SERVFAIL by rewrite'],
    ['rewrite type AAAA A ; template IN A test { ; rcode REFUSED ; }', 'AAAA a.test', 'REFUSED by template'],
    ['acl { ; block ; }', WEB, 'REFUSED by acl'],
    ['acl { ; drop type A ; }', WEB, 'dropped'],
    ['acl { ; filter type AAAA ; }', WEB, 'kubernetes'],
    ['acl test { ; block ; }', WEB, 'kubernetes'],
    ['acl { ; block net 10.0.0.0/8 ; }', WEB, 'unknown'],
    ['acl { ; allow net 0.0.0.0/1 128.0.0.0/1 ::/0 ; block ; }', WEB, 'kubernetes'],
    ['forward a.test 192.0.2.2 { ; except b.a.test ; }', 'x.b.a.test', sent('x.b.a.test')],
    [
      'forward 10.0.0.0/8 192.0.2.2:5353',
      'PTR 1.0.0.10.in-addr.arpa',
      '1.0.0.10.in-addr.arpa. to 192.0.2.2:5353',
    ],
    ['etcd test', WEB, 'kubernetes'],
    ['', 'www.example.com.cluster.local', 'NXDOMAIN by kubernetes'],
    ['', '192-0-2-7.shop.pod.cluster.local', 'NXDOMAIN by kubernetes'],
  ])('%s: %s', (text, question, expected) => expect(fate(main(text), question)).toBe(expected));

  it.each([
    ['1.6.0', hosts(''), WEB, 'NXDOMAIN by hosts'],
    ['1.6.7', hosts('fallthrough'), 'AAAA git.test', sent('git.test')],
    ['1.14.5', hosts('fallthrough'), 'MX git.test', sent('git.test')],
    ['1.14.7', hosts('fallthrough'), 'MX git.test', 'NOERROR by hosts'],
    ['1.8.4', 'template IN A { ; match ^x ; rcode NXDOMAIN ; }', WEB, 'dropped'],
    ['1.14.1', 'rewrite name a.test b.test ; acl a.test { ; block ; }', 'a.test', 'REFUSED by acl'],
    ['1.14.2', 'rewrite name a.test b.test ; acl a.test { ; block ; }', 'a.test', sent('b.test')],
  ])('on %s, %s: %s', (version, text, question, expected) => {
    expect(fate(main(text), question, { version })).toBe(expected);
  });

  it('splits the clients where an acl does', () => {
    const corefile = main('acl { ; allow net 10.244.0.0/16 ; block ; }');
    const from = (network) => ask(corefile, WEB, { question: { clients: networks(network) } });
    expect(summary(from('10.244.1.0/24'))).toBe('kubernetes');
    expect(summary(from('10.245.0.0/16'))).toBe('REFUSED by acl');
    expect(from('10.0.0.0/8').possibilities.map(summary)).toEqual(['kubernetes', 'REFUSED by acl']);
  });

  it('hides the namespaces that kubernetes does not list', () => {
    const corefile = '. { ; kubernetes cluster.local { ; namespaces shop ; } ; }';
    expect(ask(corefile, WEB)).toMatchObject({ outcome: 'answered', service: 'web.shop' });
    expect(ask(corefile, 'kubernetes.default.svc.cluster.local')).toMatchObject({
      cause: 'hidden-namespace',
    });
  });

  it('says unknown for the block of an external plugin, and for no other', () => {
    const corefile = `a.test { ; mine ; } ; ${main('')}`;
    const setting = { extraPlugins: ['mine'] };
    expect(ask(corefile, 'x.a.test', setting)).toMatchObject({
      outcome: 'unknown',
      reason: expect.stringContaining('"mine"'),
    });
    expect(fate(corefile, WEB, setting)).toBe('kubernetes');
  });
});

describe('a forward to the server itself', () => {
  const surroundings = {
    aliases: [{ ip: parseIP('198.51.100.10'), port: 53, targetPort: 53, label: 'the Service' }],
  };

  it.each([
    ['a.test { ; forward . 127.0.0.1 ; }', 'loops'],
    ['a.test { ; forward . 198.51.100.10 ; }', 'loops'],
    ['a.test { ; forward . 127.0.0.1:54 ; } ; .:54 { ; forward . 192.0.2.2 ; }', 'x.a.test. to 192.0.2.2:53'],
    ['a.test { ; forward . 127.0.0.1:54 ; }', 'x.a.test. to 127.0.0.1:54'],
    ['a.test { ; rewrite name suffix a.test shop.svc.cluster.local ; forward . 127.0.0.1 ; }', 'kubernetes'],
    ['a.test { ; acl { ; block net 127.0.0.0/8 ; } ; forward . 127.0.0.1 ; }', 'REFUSED by acl'],
    ['a.test { ; forward . 192.0.2.2 127.0.0.1 { ; policy sequential ; } ; }', 'x.a.test. to 192.0.2.2:53'],
    ['a.test { ; forward . 192.0.2.2 127.0.0.1 ; }', 'unknown'],
  ])('%s', (block, expected) => {
    expect(fate(`${block} ; ${main('')}`, 'x.a.test', { surroundings })).toBe(expected);
  });
});

describe('the step budget', () => {
  const many = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join(' ; ');

  it.each([
    ['large patterns', many(200, (at) => `rewrite name regex (.?){900}[x${at + 1}][x] y.test`)],
    ['a chain of rewrites', many(30_000, (at) => `rewrite continue name ${at}.test ${at + 1}.test`)],
    ['a name that grows as it goes round', 'rewrite name suffix test a.test ; forward . 127.0.0.1'],
    ['forwards that each name the next', many(5000, () => 'forward . 192.0.2.1 { ; next NXDOMAIN ; }')],
  ])('ends %s as unknown', (_, text) => {
    expect(ask(main(text), '0.test')).toMatchObject({
      outcome: 'unknown',
      reason: expect.stringContaining('budget'),
    });
  });
});
