import { describe, expect, it } from 'vitest';
import { inBlock, UNKNOWN_POD, verdict } from '../corefile/support.js';
import { ask, fate, networks, summary } from './support.js';

const OUT = 'forward . 192.0.2.1';
const WEB = 'web.shop.svc.cluster.local';
const block = (...plugins) => `. { ; ${plugins.join(' ; ')} ; }`;
const sent = (name) => `${name}. to 192.0.2.1:53`;
const withFiles = (files) => ({
  pod: {
    read: (path) => {
      if (path === '/zones') return { kind: 'directory' };
      return path in files ? { kind: 'file', text: files[path] } : { kind: 'missing' };
    },
    list: () => ({ names: Object.keys(files).map((path) => path.split('/').at(-1)), complete: true }),
  },
});

const ZONE = `$TTL 1h
@ IN SOA ns admin ( 7 ; serial
    2h 1h 2w 1h )
  IN NS ns
ns 60 IN A 192.0.2.2
   IN 60 AAAA 2001:DB8:0::2
WWW CNAME ns
out CNAME www.example.com.
gone CNAME nothing
round CNAME x.round
*.round CNAME y.round
note TXT "a ; (b)" c
a.deep A 192.0.2.3
child NS ns.example.com.
$ORIGIN apps.corp.test.
* A 192.0.2.4
a.team A 192.0.2.5
`;
const zoned = withFiles({ '/zones/db.corp.test': ZONE });
const FILE = 'file /zones/db.corp.test corp.test';

describe('file', () => {
  it.each([
    ['ns.corp.test', 'file 192.0.2.2'],
    ['AAAA ns.corp.test', 'file 2001:db8::2'],
    ['MX ns.corp.test', 'NOERROR by file'],
    ['NS corp.test', 'file ns.corp.test.'],
    ['TXT note.corp.test', 'file "a ; (b)" "c"'],
    ['www.corp.test', 'file ns.corp.test. 192.0.2.2'],
    ['out.corp.test', 'file www.example.com.'],
    ['gone.corp.test', 'NXDOMAIN by file'],
    ['round.corp.test', 'unknown'],
    ['deep.corp.test', 'NOERROR by file'],
    ['a.child.corp.test', 'NOERROR by file'],
    ['a.b.apps.corp.test', 'file 192.0.2.4'],
    ['b.team.apps.corp.test', 'file 192.0.2.4'],
    ['nothing.corp.test', 'NXDOMAIN by file'],
    ['a.test', sent('a.test')],
  ])('answers %s with %s', (question, expected) => {
    expect(fate(block(FILE, OUT), question, zoned)).toBe(expected);
  });

  it.each([
    ['1.14.7', FILE, 'b.team.apps.corp.test', 'NXDOMAIN by file'],
    ['1.8.4', FILE, 'NS out.corp.test', 'SERVFAIL by file'],
    ['1.12.2', FILE, 'a.test', 'SERVFAIL by server'],
    ['1.12.3', FILE, 'a.test', 'REFUSED by file'],
    ['1.13.1', `${FILE} { ; fallthrough ; } ; ${OUT}`, 'b.corp.test', sent('b.corp.test')],
    ['1.13.1', `${FILE} { ; fallthrough ; } ; ${OUT}`, 'deep.corp.test', sent('deep.corp.test')],
    ['1.13.1', `${FILE} { ; fallthrough ; } ; ${OUT}`, 'MX ns.corp.test', 'NOERROR by file'],
    ['1.13.1', `file /absent corp.test { ; fallthrough ; } ; ${OUT}`, 'corp.test', 'SERVFAIL by file'],
  ])('on %s with %s answers %s with %s', (version, plugins, question, expected) => {
    expect(fate(block(plugins), question, { ...zoned, version })).toBe(expected);
  });

  it('looks a name up in a zone that it cannot read', () => {
    const included = withFiles({ '/zones/db.corp.test': `${ZONE}$INCLUDE more\n` });
    for (const setting of [included, { pod: UNKNOWN_POD }])
      expect(ask(block(FILE), 'b.corp.test', setting)).toMatchObject({ outcome: 'answered', isLookup: true });
  });

  it('does not start on a directory, unless a missing file keeps it from being read', () => {
    expect(verdict(inBlock('file /zones a.test'), zoned)).toEqual([expect.stringMatching(/^syntax: /)]);
    expect(verdict(inBlock('file /absent b.test ; file /zones a.test'), zoned).join()).not.toContain(
      'syntax',
    );
  });
});

describe('auto', () => {
  it.each([
    ['', 'ns.corp.test', 'auto 192.0.2.2'],
    ['', 'a.test', sent('a.test')],
    [String.raw`^db\.(\w+) {1}.example`, 'ns.corp.example', 'auto 192.0.2.2'],
    ['', 'a.bad.test', 'unknown'],
  ])('with the pattern "%s" answers %s with %s', (pattern, question, expected) => {
    const files = withFiles({ '/zones/db.corp.test': ZONE, '/zones/db.bad.test': '$INCLUDE more' });
    expect(fate(block(`auto { ; directory /zones ${pattern} ; }`, OUT), question, files)).toBe(expected);
  });

  it.each([
    ['1.7.1', 'SERVFAIL by auto'],
    ['1.8.0', sent('a.test')],
  ])('on %s answers a name that has no zone file with %s', (version, expected) => {
    const corefile = block('auto { ; directory /absent ; }', OUT);
    expect(fate(corefile, 'a.test', { ...zoned, version })).toBe(expected);
  });
});

describe('template', () => {
  const template = (record) => `template IN A a.test { ; answer "{{ .Name }} 60 IN ${record}" ; }`;

  it('fails on a record that CoreDNS cannot parse', () => {
    expect(fate(block(template('192.0.2.7')), 'a.test')).toBe('SERVFAIL by template');
  });

  it('follows a CNAME as far as it is known', () => {
    const corefile = (target) => block(template(`CNAME ${target}`), 'local', OUT);
    expect(fate(corefile('localhost.'), 'a.test')).toBe('template localhost. 127.0.0.1');
    expect(ask(corefile('b.test.'), 'a.test')).toMatchObject({
      records: [{ data: 'b.test.' }],
      isLookup: true,
    });
    expect(fate(corefile('b.a.test.'), 'a.test')).toBe('unknown');
  });
});

describe('built-in replies', () => {
  it.each([
    [`any ; ${OUT}`, 'ANY a.test', 'any "ANY obsoleted" "See RFC 8482"'],
    [`any ; ${OUT}`, 'a.test', sent('a.test')],
    ['local', 'localhost.shop.svc.cluster.local', 'local 127.0.0.1'],
    ['local', 'a.localhost', 'NXDOMAIN by local'],
    ['local', 'PTR 1.0.0.127.in-addr.arpa', 'local localhost.'],
    ['local', '127.in-addr.arpa', 'NOERROR by local'],
    ['whoami', 'a.test', 'NOERROR by whoami'],
    ['erratic', 'a.test', 'unknown'],
    ['erratic { ; drop 1 ; }', 'a.test', 'dropped'],
    ['erratic { ; delay ; }', 'a.test', 'erratic 192.0.2.53'],
    ['erratic { ; drop 0 ; }', 'MX a.test', 'SERVFAIL by erratic'],
  ])('%s answers %s with %s', (plugins, question, expected) => {
    expect(fate(block(plugins), question)).toBe(expected);
  });
});

describe('k8s_external', () => {
  const corefile = (options) =>
    block('kubernetes cluster.local', `k8s_external lb.test { ; ${options} ; }`, OUT);

  it.each([
    ['ttl 5', 'web.shop.lb.test', 'k8s_external'],
    ['ttl 5', 'lb.test', 'NOERROR by k8s_external'],
    ['ttl 5', 'a.b.c.d.e.lb.test', 'NXDOMAIN by k8s_external'],
    ['fallthrough', 'a.b.c.d.e.lb.test', sent('a.b.c.d.e.lb.test')],
    ['fallthrough', 'web.dns.lb.test', 'NXDOMAIN by k8s_external'],
    ['apex own', 'web.dns.lb.test', 'k8s_external'],
  ])('with %s answers %s with %s', (options, question, expected) => {
    expect(fate(corefile(options), question)).toBe(expected);
  });

  it('misses a name that no Service has', () => {
    const setting = { surroundings: { isAbsent: () => true } };
    expect(fate(corefile('ttl 5'), 'www.lb.test', setting)).toBe('NXDOMAIN by k8s_external');
    expect(fate(corefile('fallthrough'), 'www.lb.test', setting)).toBe(sent('www.lb.test'));
  });
});

describe('autopath', () => {
  const corefile = (pods) =>
    block('autopath @kubernetes', `kubernetes cluster.local { ; pods ${pods} ; }`, OUT);
  const SEARCHED = 'www.example.com.shop.svc.cluster.local';
  const isAbsent = (name) => name.startsWith('www.');

  it('leaves Services and outside names certain', () => {
    expect(fate(corefile('verified'), WEB)).toBe('kubernetes');
    expect(fate(corefile('verified'), 'www.example.com')).toBe(sent('www.example.com'));
  });

  it.each([
    ['verified', 'shop', sent('www.example.com')],
    ['verified', 'other', 'NXDOMAIN by kubernetes'],
    ['verified', undefined, 'unknown'],
    ['insecure', 'shop', 'NXDOMAIN by kubernetes'],
  ])('with pods %s, a search from %s ends in %s', (pods, clientNamespace, expected) => {
    expect(fate(corefile(pods), SEARCHED, { surroundings: { isAbsent, clientNamespace } })).toBe(expected);
  });

  it.each([
    ['whoami', ['syntax: autopath @whoami']],
    ['errors', ['syntax: autopath @errors']],
    ['erratic', []],
    ['ready', []],
  ])('judges @%s', (plugin, problems) => {
    expect(verdict(inBlock(`autopath @${plugin} ; ${plugin}`))).toEqual(problems);
  });
});

describe('dns64', () => {
  const corefile = (dns64) => block(dns64, 'hosts /dev/null { ; 192.0.2.33 a.test ; fallthrough ; }', OUT);

  it.each([
    ['dns64', '2001:db8::/64', 'dns64 64:ff9b::c000:221'],
    ['dns64 2001:db8:100::/40', '2001:db8::/64', 'dns64 2001:db8:1c0:2:21::'],
    ['dns64', '10.0.0.0/8', 'NOERROR by hosts'],
    ['dns64 { ; allow_ipv4 ; }', '10.0.0.0/8', 'dns64 64:ff9b::c000:221'],
  ])('%s answers %s with %s', (dns64, clients, expected) => {
    expect(fate(corefile(dns64), 'AAAA a.test', { question: { clients: networks(clients) } })).toBe(expected);
  });

  it('does not vouch for an NXDOMAIN that has no SOA record', () => {
    expect(fate(block('dns64 { ; allow_ipv4 ; }', FILE), 'AAAA gone.corp.test', zoned)).toBe('unknown');
  });

  it('leaves a forwarded question certain', () => {
    expect(fate(corefile('dns64'), 'AAAA b.test')).toBe(sent('b.test'));
  });
});

it('lets grpc fall through when its upstream lacks the name', () => {
  const found = ask(block('grpc . 192.0.2.1 { ; fallthrough ; }', 'whoami'), 'a.test');
  expect(found.outcome).toBe('forwarded');
  expect(found.possibilities.map(summary)).toContain('NOERROR by whoami');
});

// prettier-ignore
it.each([
  ['kubernetes cluster.local', 'cluster.local', 'NOERROR by kubernetes'],
  ['kubernetes cluster.local', 'SOA cluster.local', 'kubernetes'],
  ['kubernetes cluster.local', 'NS cluster.local', 'kubernetes'],
  ['kubernetes cluster.local', 'svc.cluster.local', 'NOERROR by kubernetes'],
  ['kubernetes cluster.local', 'TXT svc.cluster.local', 'NXDOMAIN by kubernetes'],
  ['kubernetes cluster.local', 'SOA web.shop.svc.cluster.local', 'NOERROR by kubernetes'],
  ['template IN A { ; answer "{{ .name }} 60 IN A 192.0.2.1" ; }', 'a.test', 'SERVFAIL by template'],
  ['template IN A { ; answer "{{ .Name }} A 192.0.2.1" ; authority "{{ .zone }} NS ns." ; }', 'a.test', 'SERVFAIL by template'],
  ['template IN A { ; answer "{{ with .Group }}{{ .a }}{{ end }}. A 192.0.2.1" ; }', 'a.test', 'template'],
  ['hosts /dev/null { ; 192.0.2.1 a.test ; 2001:db8::1 *.test ; }', 'AAAA a.test', 'hosts 2001:db8::1'],
  ['hosts /dev/null { ; 192.0.2.1 a.test ; 192.0.2.2 *.test ; }', 'a.test', 'hosts 192.0.2.1'],
  ['hosts /etc/hosts { ; 192.0.2.2 *.test ; }', 'listed.test', 'hosts 192.0.2.7 192.0.2.2'],
  ['hosts /dev/null { ; 192.0.2.2 *.test ; }', 'a.b.test', 'SERVFAIL by hosts'],
])('on 1.14.7, %s answers %s with %s', (plugin, question, expected) => {
  const setting = { version: '1.14.7', files: { '/etc/hosts': '192.0.2.7 listed.test' } };
  expect(fate(block(plugin), question, setting)).toBe(expected);
});
