import { describe, expect, it } from 'vitest';
import { analyse, lines, STOCK, verdict } from './support.js';

describe('server blocks', () => {
  it('gives the plugins of a block, line by line', () => {
    const { blocks, complete } = analyse(STOCK);
    const kubernetes = blocks[0]?.directives.find(({ name }) => name.text === 'kubernetes');
    expect(complete).toBe(true);
    expect(kubernetes?.name).toMatchObject({ file: '/etc/coredns/Corefile', line: 7 });
    expect(kubernetes?.args.map(({ text }) => text)).toEqual(['cluster.local', 'in-addr.arpa', 'ip6.arpa']);
    expect(kubernetes?.options.map(({ name, args }) => [name.text, args.length])).toEqual([
      ['pods', 1],
      ['fallthrough', 2],
      ['ttl', 1],
    ]);
  });

  it.each([
    [
      '1.11.3',
      'Example.Test, tls://a.test quic://b.test:8853',
      ['dns example.test. 1053', 'tls a.test. 853', 'quic b.test. 8853'],
    ],
    ['1.11.3', '10.0.2.0/23:53', ['dns 2.0.10.in-addr.arpa. 53', 'dns 3.0.10.in-addr.arpa. 53']],
    ['1.11.3', '2001:db8::/32', ['dns 8.b.d.0.1.0.0.2.ip6.arpa. 1053']],
    ['1.8.3', '10.0.2.0/23', ['dns 2.0.10.in-addr.arpa. 1053']],
  ])('reads the keys, on %s, of %s', (version, keys, expected) => {
    const [block] = analyse(lines(`${keys} { ; }`), { version, pod: { defaultPort: 1053 } }).blocks;
    expect(block?.keys.map(({ scheme, zone, port }) => `${scheme} ${zone} ${port}`)).toEqual(expected);
  });

  // prettier-ignore
  it.each([
    ['1.9.4', '.a.test { ; }', 'removedIn 1.9.4: .a.test'],
    ['1.14.6', 'a.test A.test { ; }'],
    ['1.14.7', 'a.test A.test { ; }', 'removedIn 1.14.7: second dns://a.test.:53'],
    ['1.11.3', '. { ; bind 127.0.0.1 ; } ; . { ; bind 127.0.0.2 ; }'],
    ['1.11.3', '. { ; bind 127.0.0.1 127.0.0.1 ; }', 'syntax: second dns://.:53'],
    ['1.11.3', '. { ; } ; . { ; bind 127.0.0.1 { ; except 127.0.0.2 ; } ; }', 'syntax: second dns://.:53'],
    ['1.11.3', '. { ; bind 127.0.0.1 ; } ; . { ; bind 127.0.0.1 127.0.0.2 { ; except 127.0.0.1 ; } ; }'],
    ['1.11.3', '. { ; view a ; } ; . { ; view b ; } ; . { ; }'],
    ['1.14.2', '. { ; } ; . { ; view a ; }', 'since 1.14.3: second dns://.:53'],
    ['1.13.2', 'https3://. { ; }', 'removedIn 1.13.2: https3://. without tls'],
    ['1.6.5', 'a { ; health ; } ; b { ; health ; } ; c { ; health :8081 ; }', 'uncertain: health in several blocks'],
    ['1.8.5', 'a { ; kubernetes ; } ; b { ; kubernetes ; }', 'uncertain: kubernetes in several blocks'],
  ])('on %s: %s', (version, text, ...problems) => expect(verdict(lines(text), { version })).toEqual(problems));
});

describe('layout that starts, but was not meant', () => {
  it.each([
    ['# nothing', 'no server block'],
    ['.:53{ ; whoami ; }', '.:53{'],
    ['. { ; whoami ; } ; }', '}'],
    ['. { ; errors ; } ; cache 30 ; loop ; }', 'cache'],
    ['. { ; log { ; class all ; }', '. {'],
    ['a.test:53,b.test:53 { ; }', 'a.test:53,b.test:53'],
    ['a.test:dns { ; }', 'a.test:dns'],
  ])('%s', (text, token) => expect(verdict(lines(text), { version: '1.8.4' })).toEqual([`lint: ${token}`]));
});

describe('after a fault of grammar', () => {
  // prettier-ignore
  it.each([
    ['a { whoami } ; b { ; cache 0 ; }', 'syntax: whoami }', 'syntax: cache 0'],
    ['a { ; errors } ; cache 0 ; }', 'syntax: errors }', 'syntax: cache 0'],
    ['a, { ; cache 0 ; }', 'syntax: a,', 'syntax: cache 0'],
    ['a { ; errors ; }EXTRA', 'syntax: }EXTRA'],
    ['a { ; b:53 { ; whoami ; } ; cache 0 ; }', 'syntax: b:53', 'syntax: cache 0'],
    ['(s) { ; log', 'syntax: (s) {'],
  ])('goes on without blaming the lines after it: %s', (text, ...problems) => {
    expect(verdict(lines(text))).toEqual(problems);
    expect(analyse(lines(text)).complete).toBe(false);
  });

  it('reports one missing brace once, not each plugin that it swallows', () => {
    expect(verdict(STOCK.replace('ttl 30\n}', 'ttl 30'))).toEqual(['lint: .:53 {', 'syntax: prometheus']);
  });
});

it('doubts blocks on one listener whose tls lines differ, from 1.15.0', () => {
  const files = { '/a': '', '/b': '' };
  const both = (other: string) => lines(`tls://a.test { ; tls /a /a ; } ; tls://b.test { ; ${other} ; }`);
  expect(verdict(both('tls /b /b'), { version: '1.15.0', files })).toEqual(['uncertain: tls://b.test']);
  expect(verdict(both('tls /a /a'), { version: '1.15.0', files })).toEqual([]);
  expect(verdict(both('tls /b /b'), { version: '1.14.7', files })).toEqual([]);
});
