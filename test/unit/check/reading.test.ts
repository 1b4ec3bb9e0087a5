import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { decodeReversibly } from '../../../src/cli/migrate/encoding.js';
import { MAX_FILE_BYTES } from '../../../src/manifests/limits.js';
import { parseManifests } from '../../../src/manifests/manifest.js';
import { readApplied } from '../../../src/manifests/repository.js';
import { Source } from '../../../src/manifests/source.js';
import { defaultSettings } from '../../../src/policy/policy-file.js';
import { check, configWith, folderWith, lineOf, running, yamlOf } from './support.js';

const OBJECTS = [configWith('loadbalence'), running('1.13.1')];
const CLEAN = yamlOf(...OBJECTS);
const RULES = ['corefile-syntax', 'version-match'];
const HEAD = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: coredns}\n';
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('a manifest as people save it', () => {
  it.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['a BOM', `\uFEFF${CLEAN}`],
    ['a BOM in each of two joined files', `\uFEFF${CLEAN.replace('---\n', '---\n\uFEFF')}`],
    ['UTF-16 from PowerShell', utf16(`\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`)],
    ['UTF-16, big-endian', utf16(`\uFEFF${CLEAN}`).swap16()],
    ['a comment on the separator', CLEAN.replace('---', '--- # pods')],
    ['no final newline', CLEAN.trimEnd()],
  ])('has the same findings on the same lines with %s', async (_, content) => {
    expect((await check({ 'a.yaml': content })).findings).toMatchObject([
      { rule: RULES[0], line: lineOf(CLEAN, 'loadbalence'), excerpt: '        loadbalence' },
      { rule: RULES[1], line: lineOf(CLEAN, 'v1.13.1') },
    ]);
  });

  const list = (items, kind = 'List', apiVersion = 'v1') => ({ apiVersion, kind, items });
  const typed = ({ apiVersion, kind, ...item }) => list([item], `${kind}List`, apiVersion);

  it.each([
    ['empty documents', `---\n---\n# none\n---\n${CLEAN}...\n---\nnull\n`],
    ['a quoted text that wraps to the margin', `kind: Pod\nmetadata:\n  name: "a\nb"\n---\n${CLEAN}`],
    ['an ordered map', `order: !!omap\n- a: 1\n---\n${CLEAN}`],
    [
      'an unrelated kind in lower case',
      `apiVersion: v1\nkind: configmap\nmetadata: {name: web}\n---\n${CLEAN}`,
    ],
    ['a directive', `%YAML 1.1\n---\n${CLEAN}`],
    ['no namespace', CLEAN.replaceAll('  namespace: kube-system\n', '')],
    ['a repeated key', CLEAN.replace('replicas: 2', 'replicas: two\n  replicas: 2')],
    ['a List', yamlOf(list(OBJECTS))],
    ['typed lists in a List', yamlOf(list(OBJECTS.map(typed)))],
    ['JSON indented with tabs', JSON.stringify(list(OBJECTS), undefined, '\t')],
    ['a JSON array', JSON.stringify(OBJECTS)],
    ['JSON objects in a row', OBJECTS.map((object) => JSON.stringify(object, undefined, 2)).join('\n')],
  ])('has the same findings with %s', async (_, content) => {
    expect((await check({ 'a.yaml': content })).findings).toMatchObject([
      { rule: RULES[0], line: lineOf(content, 'loadbalence') },
      { rule: RULES[1], line: lineOf(content, 'v1.13.1') },
    ]);
  });

  it.each([
    ['tabs', `${HEAD}data:\n\tCorefile: x\n`, /a\.yaml:5: .* Indent with spaces\.$/],
    ['a no-break space after a key', CLEAN.replace(': ', ':\u00a0'), /a\.yaml:1: .*no-break spaces/],
    ['no-break spaces to indent', `${HEAD}data:\n\u00a0\u00a0Corefile: x\n`, /a\.yaml:5: .*no-break spaces/],
    ['a comment in JSON', '// ours\n{\n"kind": "List"\n}\n', /a\.yaml:1: .*Remove the comment/],
    ['a comment before minified JSON', `// ours\n${JSON.stringify(OBJECTS[0])}`, /a\.yaml:1: .*not valid/],
    ['UTF-16 without a BOM', utf16(CLEAN), /a\.yaml:1: .*UTF-16 without a BOM.* Save it as UTF-8\.$/],
    [
      'a kind in lower case',
      CLEAN.replace('ConfigMap', 'configmap'),
      /a\.yaml:2: .*"configmap"\. Write "ConfigMap"\.$/,
    ],
    ['a full stop after the kind', CLEAN.replace('ConfigMap', 'ConfigMap.'), /Write "ConfigMap"\.$/],
    ['a kind in full-width letters', CLEAN.replace('Map', 'Ｍａｐ'), /Write "ConfigMap"\.$/],
    ['no kind', CLEAN.replace('kind:', 'Kind:'), /a\.yaml:1: kind is missing/],
    ['a quote that is left open', `${HEAD}data:\n  a: "x\n  b: y\n  c: "z"\n`, /a\.yaml:5: .*closing "quote/],
    ['nothing but a broken object', 'kind: Pod\nmetadata: [\n', /a\.yaml:\d: this is not valid YAML/],
    ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`, /a\.yaml:1: .*Remove the Markdown fence/],
    [
      'a number for text',
      `${HEAD}data:\n  ttl: 30\n`,
      /a\.yaml:5: .*data\.ttl must be text.* Put it in quotes\.$/,
    ],
    [
      'a YAML 1.1 boolean for text',
      `${HEAD}data:\n  debug: on\n`,
      /a\.yaml:5: .*is true\. Put it in quotes\.$/,
    ],
    [
      'text for a number',
      CLEAN.replace('replicas: 2', 'replicas: "2"'),
      /spec\.replicas .* Remove the quotes\.$/,
    ],
    ['no apiVersion', HEAD.replace('apiVersion: v1\n', ''), /a\.yaml:1: .*apiVersion is missing\. Add it\.$/],
    ['an alias without its anchor', `${HEAD}data: *shared\n`, /a\.yaml:4: the alias \*shared has no anchor/],
    ['a template', `${HEAD}data: {{ .Values.data }}\n`, /a\.yaml:4: this is an unrendered template/],
    [
      'a patch',
      'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: coredns}\nspec: {replicas: 3}\n',
      /Deployment\/kube-system\/coredns at .*a\.yaml:4: it is only a part of the object/,
    ],
  ])('is refused by its cause with %s', async (_, content, message) => {
    await expect(check({ 'a.yaml': content })).rejects.toThrow(message);
  });
});

describe('a stream', () => {
  it('loses only the unrelated document that is broken, and says so', async () => {
    const { findings, notices } = await check({ 'a.yaml': `kind: Pod\nspec: *gone\n---\n${CLEAN}` });
    expect(findings.map(({ rule }) => rule)).toEqual(RULES);
    expect(notices).toMatch(/^Passed over .*: a\.yaml:2\.$/);
  });

  it.each(['// ours', '/* ours */', '```json'])(
    'of JSON after %s is not taken for a Corefile',
    async (line) => {
      const input = `${line}\n${JSON.stringify(OBJECTS[0], undefined, 2)}`;
      await expect(check({ input })).rejects.toThrow('input:1: this is not valid YAML or JSON');
    },
  );
});

describe('encodings', () => {
  const corefile = utf16('\uFEFF.:53 {\n  whoami\n}\n');

  it.each(['Corefile', 'input'])('check refuses a UTF-16 Corefile named %s', async (name) => {
    await expect(check({ [name]: corefile })).rejects.toThrow('UTF-16, which CoreDNS cannot read');
  });

  it('migrate refuses it too, and what it could not write back', () => {
    expect(() => decodeReversibly(corefile)).toThrow('UTF-16, which CoreDNS cannot read');
    expect(() => decodeReversibly(Buffer.from('#\n# für\n', 'latin1'))).toThrow('line 2 is not valid UTF-8');
  });

  it.each([
    ['little', (text) => utf16(`\uFEFF${text}`)],
    ['big', (text) => utf16(`\uFEFF${text}`).swap16()],
  ])('migrate writes a %s-endian UTF-16 manifest back as that', (_, bytesOf) => {
    const { text, encode } = decodeReversibly(bytesOf(HEAD));
    expect(encode(`${text}# für\n`)).toEqual(bytesOf(`${HEAD}# für\n`));
  });
});

// The expected values are what kubectl 1.34 prints for `label --local -o json`.
describe('YAML as kubectl reads it', () => {
  const read = (text) => parseManifests(new Source('a', HEAD + text), defaultSettings()).manifests[0].value;

  it('has 1.1 booleans and octals, but no dates or base 60', () => {
    expect(
      read('x: [y, No, "no", 0755, 1_0, 1:30, 2020-01-01, 0o17, 1e3, 089, .5, 0x1F, !foo 12]').x,
    ).toEqual([true, false, 'no', 493, 10, '1:30', '2020-01-01', 15, 1000, 89, 0.5, 31, '12']);
  });

  it('lets a merge override the keys above it, and the first merged mapping win', () => {
    const { m } = read('b: &b {x: 1, z: 1}\nc: &c {x: 3, w: 3}\nm: {x: 2, <<: [*b, *c], z: 2}');
    expect(m).toEqual({ w: 3, x: 1, z: 2 });
  });

  it('keeps __proto__ as a key', () => {
    expect(Object.keys(read('data: {__proto__: x}').data)).toEqual(['__proto__']);
  });
});

describe('limits', () => {
  const bomb = (wrap) =>
    Array.from(
      { length: 40 },
      (_, at) => `a${at}: &a${at} ${at ? wrap(`*a${at - 1}, `.repeat(9)) : '{}'}`,
    ).join('\n');

  it.each([
    ['an alias bomb', bomb((aliases) => `[${aliases}]`), 'expand to over 4 MiB'],
    ['a merge bomb', bomb((aliases) => `{<<: [${aliases}]}`), 'expand to over 4 MiB'],
    [
      'small bombs that add up',
      `a: &a ${'x'.repeat(9000)}\nb: [${'*a,'.repeat(99)}]\n---\n`.repeat(5),
      'expand to',
    ],
    ['an alias inside its own anchor', 'a: &a [*a]', 'more than 200 levels'],
    ['deep JSON', `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`, 'more than 200 levels'],
    ['deep YAML', '- '.repeat(50_000), 'more than 200 levels'],
    ['an endless document', `a: 1${'\n'.repeat(1_000_001)}`, 'over 1000000 YAML tokens'],
  ])('refuse %s', async (_, content, message) => {
    await expect(check({ 'a.yaml': content })).rejects.toThrow(message);
  });

  it('refuse a huge file unread', async () => {
    const file = join(folderWith({ 'a.yaml': '' }), 'a.yaml');
    truncateSync(file, MAX_FILE_BYTES + 1);
    await expect(readApplied([file], defaultSettings())).rejects.toThrow('over 32 MiB');
  });
});

describe('a folder', () => {
  it('is read in order, through links, each file once and named as given', async () => {
    const ignored = { '.git/a.yaml': HEAD, 'node_modules/a.yaml': HEAD, 'notes.txt': HEAD };
    const root = folderWith({ 'z.yml': HEAD, 'b/c.json': HEAD, 'a.yaml': HEAD, ...ignored });
    symlinkSync(root, join(root, 'b/loop'));
    symlinkSync(folderWith({ 'd.yaml': HEAD }), join(root, 'linked'));
    symlinkSync('nowhere', join(root, 'dangling.yaml'));
    const { manifests, unrelated } = await readApplied([`${root}/./`, `${root}/z.yml`], defaultSettings());
    expect(manifests.map(({ source }) => source.file.slice(root.length))).toEqual([
      '/z.yml',
      '/./a.yaml',
      '/./b/c.json',
      '/./linked/d.yaml',
    ]);
    expect(unrelated).toEqual([`${root}/./dangling.yaml`]);
  });

  it('skips what is no manifest, and says so', async () => {
    const files = {
      'broken.yaml': 'kind: Service\n  name: [web\n',
      'chart/Chart.yaml': 'name: dns\n',
      'chart/templates/quoted.yaml': yamlOf(running('{{ $tag }}')),
      'loose.yaml': `${HEAD}{{- if .Values.data }}\n`,
      'dns.yaml': yamlOf(configWith()),
    };
    vi.stubEnv('PATH', '');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { checked, notices } = await check(files, { folder: true });
    expect(checked).toEqual(['ConfigMap/kube-system/coredns']);
    expect(notices.split('\n')).toEqual([
      expect.stringMatching(/^Skipped chart\/templates\/quoted\.yaml: this is an unrendered template/),
      expect.stringMatching(/^Skipped loose\.yaml:4: this is an unrendered template/),
      expect.stringMatching(/^Passed over .*: broken\.yaml and chart\/Chart\.yaml\.$/),
    ]);
  });

  it("stops at a broken CoreDNS manifest, even with the template plugin's braces in it", async () => {
    const text = `${yamlOf(configWith('template IN A { answer "{{ .Name }} 60 IN A 192.0.2.1" }'))} stray: [\n`;
    await expect(check({ 'a.yaml': text }, { folder: true })).rejects.toThrow('this is not valid YAML');
  });

  it('must exist', async () => {
    await expect(readApplied(['/nonexistent'], defaultSettings())).rejects.toThrow('there is no such file');
  });
});
