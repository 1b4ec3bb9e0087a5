import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { answer, fateOf, questionFor } from '../../../src/dns/answer.js';
import { guessesFor, matches } from '../../../src/dns/compare/patterns.js';
import { describeAnswer, describeClass } from '../../../src/dns/compare/wording.js';
import { compare } from '../../../src/dns/compare/compare.js';
import { stopsCoredns } from '../../../src/upgrade/rewrite/starting-release.js';
import { analyse, lines } from '../corefile/support.js';
import { networks } from './support.js';

const SOA = '@ 60 IN SOA ns admin 1 1 1 1 1\n';
const FILES = {
  '/etc/hosts': '',
  '/z/one': `${SOA}db 60 IN A 192.0.2.7\n`,
  '/z/two': `${SOA}db 60 IN A 192.0.2.8\n`,
  '/z/wild': `${SOA}*.dev 60 IN A 192.0.2.9\nmail 60 IN MX 1 db\n`,
};
const server = (text) => ({
  config: analyse(lines(text), { version: '1.13.1', extraPlugins: ['ext'], files: FILES }),
});

const KUBERNETES = 'kubernetes cluster.local in-addr.arpa { ; pods insecure ; fallthrough in-addr.arpa ; }';
const main = (...plugins) => `.:53 { ; ${[...plugins, KUBERNETES].join(' ; ')} ; forward . 192.0.2.1 ; }`;
const BASE = main();
const NOTHING = { changed: [], undecided: [], gaps: [] };

const row = (each) =>
  `${describeClass(each)}: ${describeAnswer(each.before, each.question)} > ${describeAnswer(each.after, each.question)}`;

describe('what changes', () => {
  it.each([
    [
      'a stub zone',
      `${BASE} ; corp.test { ; forward . 192.0.2.2 ; }`,
      ['corp.test and names under it, all types: forwarded to 192.0.2.1:53 > forwarded to 192.0.2.2:53'],
    ],
    [
      'an upstream',
      BASE.replace('192.0.2.1', '192.0.2.2'),
      [
        'all names (except names under cluster.local, names under in-addr.arpa), all types: forwarded to 192.0.2.1:53 > forwarded to 192.0.2.2:53',
        'names under in-addr.arpa, type PTR, if no such Service or record exists: forwarded to 192.0.2.1:53 > forwarded to 192.0.2.2:53',
      ],
    ],
    [
      'a fallthrough',
      BASE.replace(' ; fallthrough in-addr.arpa', ''),
      [
        'names under in-addr.arpa, type PTR, if no such Service or record exists: forwarded to 192.0.2.1:53 > NXDOMAIN by kubernetes',
      ],
    ],
    [
      'a type',
      main('template IN AAAA corp.test { ; rcode NOERROR ; }'),
      ['corp.test and names under it, type AAAA: forwarded to 192.0.2.1:53 > an empty reply by template'],
    ],
    [
      'clients',
      main('acl corp.test { ; allow net 10.1.0.0/16 ; block net 10.0.0.0/8 ; }'),
      [
        'corp.test and names under it, all types, from clients in 10.0.0.0/8 but outside 10.1.0.0/16: forwarded to 192.0.2.1:53 > REFUSED by acl',
      ],
    ],
    [
      'a protocol',
      `${BASE} ; corp.test { ; view v { ; expr proto() == 'tcp' ; } ; forward . 192.0.2.2 ; }`,
      [
        'corp.test and names under it, all types, over TCP: forwarded to 192.0.2.1:53 > forwarded to 192.0.2.2:53',
      ],
    ],
    [
      'a pattern',
      main('rewrite name regex (.*)\\.(dev|qa)\\.test {1}.{2}.svc.cluster.local'),
      [
        'names that match "(.*)\\.(dev|qa)\\.test", all types: forwarded to 192.0.2.1:53 > answered by kubernetes as a.dev.svc.cluster.local A (the reply keeps that name)',
      ],
    ],
    [
      'namespaces',
      BASE.replace('pods insecure', 'pods insecure ; namespaces shop'),
      [
        'names under svc.cluster.local, names under pod.cluster.local (except names under shop.svc.cluster.local, names under shop.pod.cluster.local), all types: answered by kubernetes > NXDOMAIN by kubernetes',
      ],
    ],
    [
      'a port',
      `${BASE} ; .:54 { ; forward . 192.0.2.2 ; }`,
      ['all names, all types, on port 54: dropped: nothing listens > forwarded to 192.0.2.2:53'],
    ],
  ])('with %s', (_, after, expected) => {
    const { changed, ...rest } = compare(server(BASE), server(after));
    expect(changed.map(row)).toEqual(expected);
    expect(rest).toEqual({ undecided: [], gaps: [] });
  });

  it('with one record of a zone file', () => {
    const { changed } = compare(server(main('file /z/one corp.test')), server(main('file /z/two corp.test')));
    expect(changed.map(row)).toEqual([
      'db.corp.test, type A: answered by file with 192.0.2.7 > answered by file with 192.0.2.8',
    ]);
  });

  it('includes the names that are rewritten to a changed one', () => {
    const withHost = (ip) =>
      server(
        main(
          'rewrite name suffix .old.test. .new.test. answer auto',
          `hosts { ; ${ip} db.new.test ; fallthrough ; }`,
        ),
      );
    const [first] = compare(withHost('192.0.2.7'), withHost('192.0.2.8')).changed;
    expect(first.names).toEqual(['db.new.test', 'db.old.test']);
  });
});

describe('what is not decided', () => {
  it.each([
    ['a new external plugin', BASE, main('ext a'), '"ext" may take the name'],
    ['its arguments', main('ext a'), main('ext b'), '"ext" may take the name'],
    [
      'a selector',
      BASE,
      BASE.replace('pods insecure', 'pods insecure ; labels a=b'),
      'the settings of kubernetes changed',
    ],
  ])('%s', (_, before, after, doubt) => {
    const { changed, undecided } = compare(server(before), server(after));
    expect(changed).toEqual([]);
    expect(undecided[0].doubt).toContain(doubt);
  });

  it('leaves out an unknown that is untouched', () => {
    expect(compare(server(main('ext a')), server(main('log', 'ext a')))).toEqual(NOTHING);
  });

  it('a pattern whose edit no example shows', () => {
    const matching = (set) => server(main(`rewrite name regex ^[${set}]+\\.test\\.$ a.example.`));
    expect(compare(matching('a-y'), matching('a-z')).gaps).toMatchObject([
      {
        reason: '"rewrite" changed, and no name was found that shows what that does.',
        at: [{ line: 2 }, { line: 2 }],
      },
    ]);
  });

  it('says when it stops at its limit, and needs ten times the steps for ten times the blocks', () => {
    const blocks = (count) =>
      server(Array.from({ length: count }, (_, at) => `z${at}.test { ; forward . 192.0.2.1 ; }`).join(' ; '));
    const gaps = (count, steps) => compare(blocks(count - 1), blocks(count), steps).gaps;
    expect(gaps(20, 10_000)[0].reason).toContain('limit of 10,000 steps');
    expect(gaps(20, 20_000)).toEqual([]);
    expect(gaps(200, 200_000)).toEqual([]);
  });
});

it.each([
  '^ip-(?P<a>[0-9]{1,3})-(\\d+)[.]example[.]$',
  '(.*).corp.test',
  '(?i)^(?:api|WEB)\\.[[:alpha:]]{3}\\.test\\.$',
  '^[^.]+\\.$',
  '\\.internal\\.$',
])('finds a name that matches %s', (text) => {
  const match = { how: 'regex', text };
  expect(guessesFor(match)('.').some((name) => matches(match, name))).toBe(true);
});

describe('for any Corefile', () => {
  const ZONES = [
    '.',
    'test',
    'corp.test',
    'dev.corp.test',
    'cluster.local',
    'svc.cluster.local',
    'in-addr.arpa',
  ];
  const zone = fc.constantFrom(...ZONES);
  const LINES = [
    [
      (z) => `forward ${z} 192.0.2.1`,
      (z) => `forward . 192.0.2.2 { ; except ${z} ; }`,
      () => 'forward . 127.0.0.1:54',
    ],
    [
      () => KUBERNETES,
      (z) => `kubernetes ${z}`,
      (z) => `kubernetes cluster.local { ; namespaces shop ; fallthrough ${z} ; }`,
    ],
    [
      (z) => `hosts { ; 192.0.2.7 db.corp.test ; fallthrough ${z} ; }`,
      (z) => `file /z/one ${z}`,
      (z) => `file /z/wild ${z}`,
    ],
    [
      (z) => `template IN AAAA ${z} { ; rcode NXDOMAIN ; }`,
      (z) => `template IN A ${z} { ; match ^db\\. ; rcode REFUSED ; fallthrough ; }`,
    ],
    [
      (z) => `acl ${z} { ; block type TXT net 10.0.0.0/8 ; }`,
      (z) => `acl ${z} { ; allow net 10.1.0.0/16 ; drop ; }`,
    ],
    [
      () => 'rewrite name suffix .corp.test. .svc.cluster.local.',
      () => 'rewrite name prefix db. web.',
      () => 'rewrite type AAAA A',
      () => 'rewrite name substring dev shop',
    ],
    [
      () => 'local',
      () => 'any',
      (z) => `k8s_external ${z}`,
      () => "view v { ; expr type() == 'SRV' || proto() == 'tcp' ; }",
    ],
  ];
  const plugin = (makers) =>
    fc.option(
      fc.tuple(fc.constantFrom(...makers), zone).map(([make, z]) => make(z)),
      { freq: 2, nil: 'log' },
    );
  const block = fc.tuple(zone, fc.constantFrom(53, 53, 54), ...LINES.map(plugin));
  const textOf = (blocks) =>
    blocks.map(([z, port, ...plugins]) => `${z}:${port} { ; ${plugins.join(' ; ')} ; }`).join(' ; ');
  const blocks = fc.uniqueArray(block, {
    minLength: 1,
    maxLength: 3,
    selector: ([z, port]) => `${z}${port}`,
  });
  const starts = ({ config }) => !config.problems.some(stopsCoredns);
  const labels = fc.array(
    fc.constantFrom('db', 'web', 'dev', 'shop', 'svc', 'pod', 'mail', 'localhost', '7', '_tcp'),
    { maxLength: 4 },
  );
  const question = fc
    .tuple(
      labels,
      zone,
      fc.record({
        type: fc.constantFrom('A', 'AAAA', 'TXT', 'SRV', 'PTR', 'MX', 'DS', 'ANY'),
        protocol: fc.constantFrom('udp', 'tcp'),
        clients: fc.constantFrom('10.1.0.1/32', '10.2.0.1/32', '192.0.2.1/32').map((each) => networks(each)),
        destination: fc.constantFrom(53, 54).map((port) => ({ ip: undefined, port, scheme: 'dns' })),
      }),
    )
    .map(([first, z, details]) => questionFor([...first, ...(z === '.' ? [] : [z])].join('.'), details));
  const RUNS = { seed: 53, numRuns: 100 };

  it('an edit that changes a question is never passed in silence', () => {
    let changing = 0;
    fc.assert(
      fc.property(
        blocks,
        block,
        fc.nat(),
        fc.array(question, { minLength: 60, maxLength: 60 }),
        (old, donor, pick, questions) => {
          const [which, field] = [pick % old.length, pick % donor.length];
          const [before, after] = [old, old.with(which, old[which].with(field, donor[field]))].map((each) =>
            server(textOf(each)),
          );
          fc.pre(starts(before) && starts(after));
          const differs = questions.some((each) => {
            const [one, other] = [answer(before.config, each), answer(after.config, each)];
            return one.outcome !== 'unknown' && other.outcome !== 'unknown' && fateOf(one) !== fateOf(other);
          });
          if (!differs) return;
          changing++;
          expect(compare(before, after)).not.toEqual(NOTHING);
        },
      ),
      RUNS,
    );
    expect(changing).toBeGreaterThan(20);
  });

  it('its reformatted self gives nothing', () => {
    fc.assert(
      fc.property(blocks, (given) => {
        const shuffled = given
          .toReversed()
          .map(([z, port, ...plugins]) => [z, port, ...plugins.toReversed()]);
        const reformatted = `# tidied ; ${textOf(shuffled).replaceAll(' ; ', ' # note ;  ; \t')}`;
        expect(compare(server(textOf(given)), server(reformatted))).toEqual(NOTHING);
      }),
      { ...RUNS, numRuns: 25 },
    );
  });
});
