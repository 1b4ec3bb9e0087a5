import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { corednsConfigMap, kubeadmConfigMap } from '../../../scripts/lab/objects.js';
import { COREDNS_RELEASES } from '../../../src/catalog/coredns-releases.js';
import { kubernetesVersionFlag, offlineView } from '../../../src/cli/environment.js';
import { decodeReversibly } from '../../../src/cli/migrate/encoding.js';
import { fromKubeDns } from '../../../src/cli/migrate/kube-dns.js';
import { rewrite } from '../../../src/cli/migrate/rewrite.js';
import { Source } from '../../../src/manifests/source.js';
import { evaluate } from '../../../src/policy/evaluate.js';
import { defaultSettings } from '../../../src/policy/policy-file.js';
import { decoded } from '../../../src/upgrade/plan/manifests.js';

const settings = defaultSettings();
const cluster = offlineView(kubernetesVersionFlag('', '1.32.3'));
const job = (corednsVersion?: string) => ({ settings, cluster, corednsVersion });
const migrate = (text: string, file = 'dns.yaml', version = '1.8.4') =>
  rewrite(new Source(file, text), job(version));

const head = (name = 'coredns') => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}  # mine\n`;
const OLD = '.:53 {\n  proxy . 192.0.2.1\n}\n';
const NEW = OLD.replace('proxy', 'forward');
const literal = (text: string) => text.replace(/^(?=.)/gm, '    ');

describe('a manifest', () => {
  const plain = `# top\n${head()}data:\n  Corefile: |  # note\n${literal(OLD)}\n  # end\n  other: 'a'\n---\nkind: Secret\n`;

  it.each([
    ['a literal block', plain],
    ['CRLF', plain.replaceAll('\n', '\r\n')],
    ['no final newline', `${head()}data:\n  Corefile: |\n${literal(OLD).trimEnd()}`],
    ['a stripped block', `${head()}data:\n  Corefile: |-\n${literal(OLD)}`],
    ['a kept block', `${head()}data:\n  Corefile: |+\n${literal(OLD)}\n\n`],
    ['an indentation indicator', `${head()}data:\n  Corefile: |2\n${literal(`  # x\n${OLD}`)}`],
    ['lines of spaces', `${head()}data:\n  Corefile: |\n${literal(`${OLD}  \n`)}  \n    # x\n`],
    ['an alias', `x: &text |\n${literal(OLD)}${head()}data: {Corefile: *text}\n`],
    ['JSON', JSON.stringify({ kind: 'List', items: [corednsConfigMap(OLD)] }, undefined, '\t')],
    ['an object that comes twice', `${plain}---\n${plain}`],
    ['a name of its own', `${head('my-dns')}data:\n  Corefile: |\n${literal(OLD)}`],
  ])('with %s changes in one word only', (_, text) => {
    expect(migrate(text).text).toBe(text.replaceAll('proxy', 'forward'));
    expect(migrate(text, 'dns.yaml', '1.4.0').text).toBe(text);
  });

  it.each(['QUOTE_SINGLE', 'BLOCK_FOLDED'] as const)(
    'with a %s Corefile gets a quoted one',
    (defaultStringType) => {
      const text = stringify(
        { ...corednsConfigMap(OLD), z: 'last' },
        { defaultStringType, defaultKeyType: 'PLAIN', blockQuote: 'folded' },
      );
      expect(parse(migrate(text).text)).toEqual({ ...corednsConfigMap(NEW), z: 'last' });
    },
  );

  it('has imported keys migrated, and hosts and zone files left alone', () => {
    const data = (word: string) => ({
      Corefile: '.:53 {\n  import extra\n  import custom/*.override\n}\nimport custom/*.server\n',
      extra: `${word} . 192.0.2.1\n`,
      NodeHosts: '192.0.2.9 proxy\n',
    });
    const custom = (word: string) => ({
      ...corednsConfigMap({
        'a.server': `a.test {\n  ${word} . 192.0.2.2\n}\n`,
        'a.db': 'proxy IN A 192.0.2.9\n',
      }),
      metadata: { name: 'coredns-custom' },
    });
    const file = (word: string) =>
      `${stringify(corednsConfigMap(data(word)))}---\n${stringify(custom(word))}`;
    const { text, remarks } = migrate(file('proxy'));
    expect(text).toBe(file('forward'));
    expect(remarks.map(({ place }) => place)).toEqual(['dns.yaml:14', 'dns.yaml:25']);
  });

  it('has *.override migrated without the Corefile that imports it', () => {
    const text = `${head('coredns-custom')}data:\n  a.override: |\n    proxy . 192.0.2.1\n  b.override: |\n    multisocket\n`;
    expect(parse(migrate(text).text).data).toEqual({
      'a.override': 'forward . 192.0.2.1\n',
      'b.override': '',
    });
  });

  it('is migrated for the dns.imageTag of a kubeadm-config in it', () => {
    const text = `${stringify(kubeadmConfigMap({ dns: { imageTag: 'v1.9.3' } }))}---\n${stringify(corednsConfigMap())}`;
    expect(rewrite(new Source('-', text), job()).target.version).toBe('1.9.3');
  });

  it('without a Corefile is an error that names the other mode', () => {
    expect(() => migrate(`${head('kube-dns')}data: {}\n`)).toThrow(/holds no Corefile.*--from-kube-dns/);
  });
});

describe('a bare Corefile', () => {
  it('has its unread imports mentioned, without failing', () => {
    const { text, remarks } = migrate(`${OLD}import /etc/more/*\n`, '-');
    expect(text).toBe(`${NEW}import /etc/more/*\n`);
    expect(remarks.map(({ kind }) => kind)).toEqual(['change', 'warning']);
  });

  it.each([
    ['UTF-8', (text: string) => Buffer.from(text)],
    ['UTF-8 with a BOM', (text: string) => Buffer.from(`\ufeff${text}`)],
  ])('in %s is written back in it', (_, bytesOf) => {
    const { text, encode } = decodeReversibly(bytesOf(`# für\n${OLD}`));
    expect(encode(migrate(text, 'Corefile').text)).toEqual(bytesOf(`# für\n${NEW}`));
  });
});

describe("kube-dns's ConfigMap", () => {
  function translate(data: Record<string, unknown>, version = '1.11.3') {
    const entries = Object.entries(data).map(([key, value]) => [
      key,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]);
    const manifest = { ...corednsConfigMap(Object.fromEntries(entries)), metadata: { name: 'kube-dns' } };
    const { text, remarks } = fromKubeDns(
      new Source('kube-dns.json', JSON.stringify(manifest)),
      job(version),
    );
    const configMap = parse(text);
    const writes = [{ object: decoded(configMap), origin: 'manifest' as const }];
    return {
      corefile: configMap.data.Corefile as string,
      losses: remarks.filter(({ kind }) => kind === 'loss').map(({ message }) => message),
      findings: evaluate({ writes, cluster, corednsVersion: version }, settings),
    };
  }

  it('gives a Corefile with no finding, on every release', () => {
    const data = {
      stubDomains: {
        'Corp.Example.': ['192.0.2.1:5353', '2001:db8::1'],
        'corp.example': ['[2001:db8::2]:54'],
      },
      upstreamNameservers: ['192.0.2.2', '[2001:db8::3]'],
    };
    for (const version of COREDNS_RELEASES) {
      const { corefile, losses, findings } = translate(data, version);
      expect(corefile).toContain(
        'corp.example:53 {\n    errors\n    forward . 192.0.2.1:5353 2001:db8::1 [2001:db8::2]:54\n',
      );
      expect(corefile).toContain('forward . 192.0.2.2 2001:db8::3\n');
      // A release's own regressions are not the translation's doing.
      expect([losses, findings.filter(({ rule }) => rule !== 'version-advisory')]).toEqual([[], []]);
    }
  });

  it.each([
    [{ federations: { prod: 'prod.example' } }, 'federation "prod"'],
    [{ stubDomains: { 'a.test': ['ns.example', '192.0.2.1'] } }, 'is a host name'],
    [{ stubDomains: { 'a.test': [] } }, 'no usable server'],
    [{ stubDomains: { 'cluster.local': ['192.0.2.1'] } }, 'no Service would resolve'],
    [{ stubDomains: { 'a {\n}\nb': ['192.0.2.1'] } }, 'not a domain name'],
    [{ upstreamNameservers: ['192.0.2.1:70000'] }, 'out of range'],
    [{ upstreamNameservers: ['127.0.0.1'] }, 'CoreDNS itself'],
    [{ upstreamNameservers: Array.from({ length: 16 }, (_, at) => `192.0.2.${at + 1}`) }, '15 at most'],
  ])('reports what it cannot carry over: %j', (data, mention) => {
    const { losses, findings } = translate(data);
    expect(losses).toEqual([expect.stringContaining(mention)]);
    expect(findings).toEqual([]);
  });

  it.each([
    [{ stubDomains: '{"a.test": ' }, 'stubDomains is not valid JSON'],
    [{ stubDomains: { 'a.test': '192.0.2.1' } }, 'stubDomains has the wrong shape'],
    [{ upstreamNameservers: { a: 1 } }, 'upstreamNameservers has the wrong shape'],
  ])('refuses %j', (data, message) => {
    expect(() => translate(data)).toThrow(`kube-dns.json:1: ${message}`);
  });

  it('never lets its text become Corefile syntax', () => {
    const pieces = [
      'a.test',
      'b',
      '192.0.2.1',
      'fe80::1',
      '%',
      ':53',
      '[',
      ']',
      '.',
      ',',
      ' ',
      '\n',
      '{',
      '}',
      '{$X}',
      '#',
      '"',
      'import x',
      '(s)',
      '\u212a',
    ];
    const word = fc
      .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 3 })
      .map((parts) => parts.join(''));
    const servers = fc.array(fc.oneof(word, fc.constant('192.0.2.1')), { maxLength: 3 });
    const skeleton = (corefile: string) =>
      corefile
        .replace(/^[\w.-]+:53 \{\n {4}errors\n {4}forward .*\n {4}cache 30\n {4}loop\n\}\n/gm, '')
        .replace(/forward .*/, '');
    const empty = skeleton(translate({}).corefile);
    fc.assert(
      fc.property(
        fc.dictionary(word, servers, { maxKeys: 3 }),
        servers,
        (stubDomains, upstreamNameservers) => {
          const { corefile, findings } = translate({ stubDomains, upstreamNameservers });
          expect([skeleton(corefile), findings]).toEqual([empty, []]);
          for (const [, list] of corefile.matchAll(/forward \. (.*)/g))
            expect(list).toMatch(/^[\da-f:.[\] ]+$|^\/etc\/resolv.conf$/);
        },
      ),
      { seed: 3, numRuns: 200 },
    );
  });
});
