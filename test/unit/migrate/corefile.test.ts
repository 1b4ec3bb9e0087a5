import { describe, expect, it } from 'vitest';
import { denies, problemsOf } from '../../../scripts/corefile-oracle/sample.js';
import { FILES } from '../../../scripts/corefile-oracle/vocabulary.js';
import { migrate } from './samples.js';

/** `a {; b; }` stands for three lines, indented by their depth. */
function text(compact: string): string {
  let depth = 0;
  const lines = compact.split('; ').map((line) => {
    if (line.startsWith('}')) depth--;
    const indented = '    '.repeat(depth) + line;
    if (/\{( #.*)?$/.test(line)) depth++;
    return `${indented}\n`;
  });
  return lines.join('');
}

const main = (lines: string) => `.:53 {; ${lines}; }`;
const ZONE = '/etc/coredns/db.zone';

type Case = [name: string, version: string, before: string, after: string];

const KEEPS_MEANING: Case[] = [
  ['proxy', '1.5.0', main('proxy . 192.0.2.1 # why'), main('forward . 192.0.2.1 # why')],
  [
    "proxy's options",
    '1.8.4',
    main(
      'proxy . 192.0.2.1 {; policy first; fail_timeout 5s; max_fails 2; health_check /h:80 5s; spray; except a.test; protocol dns force_tcp; }',
    ),
    main('forward . 192.0.2.1 {; policy sequential; max_fails 2; except a.test; force_tcp; }'),
  ],
  [
    'proxy over gRPC',
    '1.8.4',
    main('proxy . 192.0.2.1:443 {; protocol grpc; max_fails 1; }'),
    main('grpc . 192.0.2.1:443 {; tls; }'),
  ],
  [
    'two protocols, of which the last counted',
    '1.8.4',
    main('proxy . 192.0.2.1 {; protocol grpc; protocol dns; }'),
    main('forward . 192.0.2.1 {; }'),
  ],
  [
    'two proxy options on a line',
    '1.8.4',
    main('proxy . 192.0.2.1 {; fail_timeout 5s max_fails 2; }'),
    main('forward . 192.0.2.1 {; max_fails 2; }'),
  ],
  [
    'two proxies, where the longest match won',
    '1.11.3',
    main('proxy . 192.0.2.1 # all; cache; proxy corp.test 192.0.2.2 # corp'),
    main('forward corp.test 192.0.2.2 # corp; cache; forward . 192.0.2.1 # all'),
  ],
  [
    'two proxies, where a block takes one forward',
    '1.8.4',
    main('errors; health; proxy . 192.0.2.1; proxy corp.test 192.0.2.2; cache 30'),
    `${main('errors; health; forward . 192.0.2.1; cache 30')}; corp.test:53 {; errors; forward corp.test 192.0.2.2; cache 30; }`,
  ],
  [
    'a second forward behind an acl',
    '1.9.3',
    main('acl {; block net 192.0.2.0/24; }; forward a.test 192.0.2.2; forward . 192.0.2.1'),
    `${main('acl {; block net 192.0.2.0/24; }; forward . 192.0.2.1')}; a.test:53 {; acl {; block net 192.0.2.0/24; }; forward a.test 192.0.2.2; }`,
  ],
  [
    'a second forward that no query reached',
    '1.9.3',
    main('forward . 192.0.2.1; forward a.test 192.0.2.2'),
    main('forward . 192.0.2.1'),
  ],
  ['upstream', '1.7.0', main('kubernetes {; upstream 192.0.2.1; ttl 5; }'), main('kubernetes {; ttl 5; }')],
  [
    'resyncperiod where only its argument fails',
    '1.6.2',
    main('kubernetes {; resyncperiod 30s # slow; }'),
    main('kubernetes {; # slow; }'),
  ],
  ['no_reload', '1.5.0', main(`file ${ZONE} {; no_reload; }`), main(`file ${ZONE} {; reload 0; }`)],
  [
    'transfer lines, which file adds up',
    '1.8.0',
    main(`file ${ZONE} a.test {; transfer to 192.0.2.7; transfer to 192.0.2.8; }`),
    main(`file ${ZONE} a.test {; }; transfer a.test {; to 192.0.2.7 192.0.2.8; }`),
  ],
  [
    'transfer lines, of which kubernetes heeds the last',
    '1.8.0',
    main('kubernetes {; transfer to *; transfer to 192.0.2.8; }'),
    main('kubernetes {; }; transfer {; to 192.0.2.8; }'),
  ],
  [
    "secondary's transfer to",
    '1.8.4',
    main('secondary a.test {; transfer from 192.0.2.6; transfer to *; }'),
    main('secondary a.test {; transfer from 192.0.2.6; }; transfer a.test {; to *; }'),
  ],
  [
    'the transfer plugin, where it starts and does nothing',
    '1.7.1',
    main(`transfer a.test {; to 192.0.2.7; to 192.0.2.8; }; file ${ZONE} a.test # mine`),
    main(`file ${ZONE} a.test { # mine; transfer to 192.0.2.7 192.0.2.8; }`),
  ],
  ['a bare header rule', '1.12.4', main('header {; set ra; }'), main('header {; response set ra; }')],
  ['a response header rule', '1.9.3', main('header {; response set ra; }'), main('header {; set ra; }')],
  ['acl drop', '1.8.4', main('acl {; drop net 192.0.2.0/24; }'), main('acl {; block net 192.0.2.0/24; }')],
  [
    'a newer option',
    '1.6.7',
    main('forward . 192.0.2.1 {; max_concurrent 1000; }'),
    main('forward . 192.0.2.1 {; }'),
  ],
  [
    'one of two options on a line',
    '1.6.7',
    main('forward . 192.0.2.1 { max_concurrent 9 max_fails 3 }'),
    main('forward . 192.0.2.1 { max_fails 3 }'),
  ],
  [
    'a newer argument',
    '1.8.4',
    main('cache {; serve_stale 1h verify; }'),
    main('cache {; serve_stale 1h; }'),
  ],
  ['a newer plugin', '1.11.3', main('multisocket 2; whoami'), main('whoami')],
  [
    'a block that the plugin once lacked',
    '1.14.2',
    main('prometheus :9153 {; runtime_metrics; }'),
    main('prometheus :9153'),
  ],
  ["a plugin's last option", '1.14.6', main('timeouts {; maxtcpqueries 5; }; whoami'), main('whoami')],
  [
    'a snippet, once',
    '1.8.4',
    '(s) {; proxy . 192.0.2.1; }; a {; import s; }; b {; import s; }',
    '(s) {; forward . 192.0.2.1; }; a {; import s; }; b {; import s; }',
  ],
  ['for a release past the catalogue', '1.99.0', main('proxy . 192.0.2.1'), main('forward . 192.0.2.1')],
];

const LOSES_MEANING: Case[] = [
  ['federation', '1.7.0', main('federation { # ours; prod prod.test; }; whoami'), main('# ours; whoami')],
  ['an acl', '1.6.2', main('acl {; block; }; whoami'), main('whoami')],
  ['namespace_labels', '1.4.0', main('kubernetes {; namespace_labels a=b; }'), main('kubernetes {; }')],
  [
    'a host name among the upstreams',
    '1.12.1',
    main('forward . dns.example.test 192.0.2.1'),
    main('forward . 192.0.2.1'),
  ],
  ['answer auto', '1.8.0', main('rewrite name suffix .a .b answer auto'), main('rewrite name suffix .a .b')],
  [
    'a view with a rival',
    '1.9.3',
    `${main("view v {; expr name() == 'a'; }; erratic")}; ${main('whoami')}`,
    main('whoami'),
  ],
  ['a view alone', '1.9.3', main("view v {; expr name() == 'a'; }; whoami"), main('whoami')],
  ['a scheme that is taken for a zone', '1.10.1', '.:53, quic://.:853 {; whoami; }', main('whoami')],
  ['a leading dot', '1.9.4', '.a.test:53 {; whoami; }', 'a.test:53 {; whoami; }'],
  [
    'a fallback forward',
    '1.9.3',
    main('forward . 192.0.2.1 {; next NXDOMAIN; }; forward . 192.0.2.2'),
    main('forward . 192.0.2.1 {; }'),
  ],
  [
    'a transfer that would open a second zone',
    '1.7.0',
    main(`file ${ZONE} a.test b.test; transfer a.test {; to *; }`),
    main(`file ${ZONE} a.test b.test`),
  ],
  [
    'a transfer that opens a zone below it',
    '1.8.0',
    main(`file ${ZONE} sub.a.test; file ${ZONE} a.test {; transfer to *; }`),
    main(`file ${ZONE} sub.a.test; file ${ZONE} a.test {; }; transfer a.test {; to *; }`),
  ],
];

describe.each([
  ['keeps the meaning of', KEEPS_MEANING, false],
  ['says that it loses meaning with', LOSES_MEANING, true],
])('migration %s', (_, cases, loses) => {
  it.each(cases)('%s (%s)', (_name, version, before, after) => {
    const { result, notes, obstacles } = migrate({ corefile: text(before), files: FILES }, version);
    expect(result.corefile).toBe(text(after));
    expect(notes.some(({ losesMeaning }) => losesMeaning)).toBe(loses);
    expect([obstacles, problemsOf(result, version).filter(denies)]).toEqual([[], []]);
  });
});

describe('migration', () => {
  it('names the lines of the input, after earlier edits have moved them', () => {
    const corefile = text(
      main('kubernetes {; upstream; resyncperiod 1s; transfer to *; }; proxy . 192.0.2.1'),
    );
    expect(migrate({ corefile }, '1.8.4').notes.map(({ line }) => line)).toEqual([3, 4, 5, 7]);
  });

  it('leaves an option that is obsolete but starts', () => {
    expect(migrate({ corefile: text(main('kubernetes {; upstream; }')) }, '1.6.7').files.size).toBe(0);
  });

  it('edits an imported file, and keeps it from being empty where that is an error', () => {
    const sample = {
      corefile: text(main('import more; whoami')),
      files: { '/etc/coredns/more': 'minimal\n' },
    };
    expect([...migrate(sample, '1.7.0').files]).toEqual([['/etc/coredns/more', '# empty\n']]);
  });

  it('does not guess at a Corefile that no release starts', () => {
    const { files, obstacles } = migrate({ corefile: text(main('proxy . 192.0.2.1; cahce 30')) }, '1.8.4');
    expect(files.size).toBe(0);
    expect(obstacles).toContainEqual(expect.objectContaining({ kind: 'syntax', line: 3 }));
  });

  it.each([
    'protocol force_tcp',
    'protocol nosuch',
    'protocol dns tls',
    'policy nosuch',
    'spray always',
    'force_tcp',
  ])('does not translate a proxy with "%s", which no release starts', (option) => {
    const { files, obstacles } = migrate(
      { corefile: text(main(`proxy . 192.0.2.1 {; ${option}; }`)) },
      '1.8.4',
    );
    expect(files.size).toBe(0);
    expect(obstacles).toMatchObject([{ kind: 'syntax', plugin: 'proxy', line: 3 }]);
  });

  it.each(['1.2.6', '1.8.4'])('does not turn https_google into plain DNS for %s', (version) => {
    const corefile = text(main('proxy . 192.0.2.1 {; protocol https_google; }'));
    const { files, obstacles } = migrate({ corefile }, version);
    expect(files.size).toBe(0);
    expect(obstacles).toMatchObject([{ kind: 'version', line: 3, change: { removedIn: '1.2.0' } }]);
  });

  it.each([
    ['1.8.4', 1501],
    ['1.11.3', 1],
  ])('translates 1500 proxy lines in one block for %s', (version, blocks) => {
    const lines = Array.from({ length: 1500 }, (_, at) => `proxy z${at}.test 192.0.2.2`);
    const { result, obstacles } = migrate(
      { corefile: text(main(`proxy . 192.0.2.1; ${lines.join('; ')}`)) },
      version,
    );
    expect(obstacles).toEqual([]);
    expect([result.corefile.match(/forward/g)?.length, result.corefile.match(/\{/g)?.length]).toEqual([
      1501,
      blocks,
    ]);
  });

  it('gets through more problems than the analyser lists at once', () => {
    const blocks = Array.from({ length: 1500 }, (_, at) => `z${at}.test {; proxy . 192.0.2.1; }`);
    const { result, obstacles } = migrate({ corefile: text(blocks.join('; ')) }, '1.8.4');
    expect([obstacles, result.corefile.includes('proxy')]).toEqual([[], false]);
  });
});
