// check on repositories, with the real kustomize, kubectl, Helm and flux.
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { corefile } from '../../../scripts/lab/objects.js';
import { freePort, LOOPBACK } from '../../../scripts/lab/ports.js';
import { mustRun, run } from '../../../scripts/lab/process.js';
import { program } from '../../../scripts/lab/programs.js';
import { diffPaths } from '../../../src/cli/diff/run.js';
import { describeWith } from '../../support/lab-programs.js';
import { DENY_ALL } from '../../support/network-policies.js';
import { checkIn, repositoryWith, withoutKubernetes } from '../../unit/check/repository.js';
import { configWith, folderWith, lineOf, running, yamlOf } from '../../unit/check/support.js';

const INPUTS = 'test/fixtures/check/inputs';
const fixture = (name) => readFileSync(join(INPUTS, name), 'utf8');
const guard = (args, input?) =>
  run(process.execPath, [GUARD_BUNDLE, ...args], { cwd: INPUTS, input, env: { FORCE_COLOR: '0' } });
const check = (args, input?) => guard(['check', '--kubernetes-version', '1.32.3', ...args.split(' ')], input);

const BASE = Object.fromEntries(
  ['Corefile', 'deployment.yaml', 'kustomization.yaml'].map((name) => [
    `base/${name}`,
    fixture(`gitops/base/${name}`),
  ]),
);
const overlay = (name, rest = '') => ({ [`${name}/kustomization.yaml`]: `resources: [../base]\n${rest}` });
const PATCH = `apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  template:
    spec:
      containers:
      - {name: sidecar, image: example.com/sidecar:1}
      - name: coredns
        image: registry.k8s.io/coredns/coredns:latest
`;
const OPERATION = `- op: replace
  path: /spec/template/spec/containers/0/image
  value: registry.k8s.io/coredns/coredns:latest
`;
const inline = (text) => `  patch: |-\n${text.replace(/^(?=.)/gm, '    ')}`;
const TARGET = '- target: {kind: Deployment, name: coredns}\n';
const RETAG = 'images:\n- name: registry.k8s.io/coredns/coredns\n  newTag: latest\n';

const PATH = process.env.PATH;
afterEach(() => vi.unstubAllEnvs());

(await describeWith('kustomize', 'kubectl', 'helm3', 'flux'))('GitOps repositories', () => {
  beforeEach(async () => {
    vi.stubEnv('PATH', dirname(await program('kustomize')) + delimiter + PATH);
  });

  it.each([
    ['--strict gitops/base', 0, /^Allowed\. Checked 2 objects/],
    ['--strict gitops/overlays/prod', 0, /^Allowed\. Checked 2 objects/],
    ['--strict gitops/overlays/edge/kustomization.yaml', 0, /^Allowed\. Checked 2 objects/],
    ['gitops/overlays/bad', 1, /^gitops\/overlays\/bad\/kustomization.yaml:4: deny.*\n.*\[version-match\]/],
    ['gitops/overlays/gen', 1, /^gitops\/overlays\/gen\/Corefile.prod:14: deny.*\n.*\[corefile-syntax\]/],
    ['gitops/flux', 1, /^gitops\/flux\/hr.yaml:8: deny.*\n.*\[version-match\] The tag "latest"/],
    ['rke2-hcc.yaml', 1, /^rke2-hcc.yaml:6: deny.*\n.*\[version-match\] The tag "latest"/],
    [
      'gitops',
      1,
      /^(?!.*patch).*hr.yaml:8.*bad\/kustomization.yaml:4.*Corefile.prod:14.*5 denials, 1 warning/s,
    ],
    ['nld.yaml', 1, /"forwrd"/],
    ['coredns-custom.yaml', 0, /Nothing imports the key "typo.sever"/],
    ['--strict coredns-custom.yaml', 1, /Failed\..*there are warnings/],
    ['--policy doc-values.yaml flow-args.yaml', 1, /\[image-allowlist\].*registry\.example\.com/],
    ['flow-args.yaml', 0, /Allowed\. Checked 2/],
    ['comment.yaml', 0, /Allowed\. Checked 2/],
    ['unrelated.yaml', 0, /Allowed\. Checked 2/],
    ['omap', 0, /Allowed\. Checked 2/],
    ['kind-lowercase.yaml', 2, /no kind "configmap"\. Write "ConfigMap"/],
    ['-', 2, /not valid YAML or JSON/],
    ['utf16.Corefile', 2, /UTF-16, which CoreDNS cannot read/],
    [
      '--output sarif unclosed.Corefile',
      1,
      /"text": "\[corefile-syntax\](?:[^{}\n]|\{\{|\}\})*(?:\{\{|\}\})[^{}\n]*\n/,
    ],
  ])('check %s exits %i', async (args, status, said) => {
    const { code, stdout, stderr } = await check(args, fixture('commented.json'));
    expect(stdout + stderr).toMatch(said);
    expect(code).toBe(status);
  });

  it('migrate --diff shows an escape as text', async () => {
    const { stdout, stderr } = await guard([
      'migrate',
      '--coredns-version=1.11.3',
      '--diff',
      'escape.Corefile',
    ]);
    expect(stdout).toContain('\\u001b[31mred');
    expect(stdout + stderr).not.toContain('\u001b');
  });

  describe.each(['kustomize', 'kubectl'] as const)('built by %s', (name) => {
    beforeEach(async () => {
      vi.stubEnv('PATH', dirname(await program(name)));
    });

    it.each([
      ['a patch', { ...overlay('a', 'patches:\n- path: p.yaml\n'), 'a/p.yaml': PATCH }],
      ['an old-style patch', { ...overlay('a', 'patchesStrategicMerge: [p.yaml]\n'), 'a/p.yaml': PATCH }],
      ['an inline patch', overlay('a', `patches:\n${TARGET}${inline(PATCH)}`)],
      ['a JSON patch', { ...overlay('a', `patches:\n${TARGET}  path: p.yaml\n`), 'a/p.yaml': OPERATION }],
      ['an inline JSON patch', overlay('a', `patches:\n${TARGET}${inline(OPERATION)}`)],
      ['a renaming overlay', overlay('a', `namePrefix: edge-\nnamespace: dns\n${RETAG}`)],
      [
        'a component',
        { ...overlay('a', 'components: [../c]\n'), 'c/kustomization.yaml': `kind: Component\n${RETAG}` },
      ],
      [
        'the base',
        {
          ...overlay('a'),
          'base/deployment.yaml': BASE['base/deployment.yaml'].replace('v1.11.3', 'latest'),
        },
      ],
    ])('a finding points into %s', async (_, files) => {
      const [file, text] = Object.entries<string>(files).find(([, each]) => each.includes('latest'));
      const root = folderWith({ ...BASE, ...files });
      const before = readdirSync(root, { recursive: true });
      expect((await checkIn(root)).found).toEqual([`${file}:${lineOf(text, 'latest')} deny version-match`]);
      expect(readdirSync(root, { recursive: true })).toEqual(before);
    });
  });

  const TYPO = { 'base/Corefile': corefile({ plugins: ['loadbalence'] }) };

  it('tells once what overlays share', async () => {
    const root = folderWith({ ...BASE, ...TYPO, ...overlay('a'), ...overlay('b', 'nameSuffix: -b\n') });
    const { found, findings } = await checkIn(root);
    expect(found).toEqual(['base/Corefile:17 deny corefile-syntax']);
    expect(findings[0].builds).toEqual([join(root, 'a'), join(root, 'b')]);
  });

  it('only warns of what every overlay mends, unless the base is named', async () => {
    const replace =
      'configMapGenerator:\n- {name: coredns, namespace: kube-system, behavior: replace, files: [Corefile]}\n';
    const root = folderWith({ ...BASE, ...TYPO, ...overlay('a', replace), 'a/Corefile': corefile() });
    expect((await checkIn(root)).found).toEqual(['base/Corefile:17 warn corefile-syntax']);
    expect((await checkIn(root, ['a', 'base'])).found).toEqual(['base/Corefile:17 deny corefile-syntax']);
  });

  it('judges a generated Corefile that nothing mounts', async () => {
    const generator = 'configMapGenerator: [{name: coredns, files: [Corefile]}]\n';
    const { found, notices } = await checkIn(folderWith({ ...TYPO, 'base/kustomization.yaml': generator }));
    expect(found).toEqual(['base/Corefile:17 deny corefile-syntax']);
    expect(notices).toContain('nothing in its build mounts it');
  });

  it.each([
    ['bind 127.0.0.2', []],
    ['cache 30', []],
    ['cahce 30', ['app/Corefile:2 deny corefile-syntax']],
  ])("expects no Service names of an application's own resolver with %s", async (line, expected) => {
    const root = folderWith({
      'app/kustomization.yaml': 'configMapGenerator: [{name: torrent-coredns, files: [Corefile]}]\n',
      'app/Corefile': `.:53 {\n  ${line}\n  forward . 192.0.2.1\n}\n`,
    });
    expect((await checkIn(root)).found).toEqual(expected);
  });

  it('builds the kustomization of a patch that is named alone', async () => {
    const { stdout } = await check('--strict gitops/overlays/edge/replicas.yaml');
    expect(stdout).toMatch(/^Allowed\. Checked 2 objects/);
  });

  it('says so when a patch or a component is not used', async () => {
    const unused = { 'base/old.yaml': PATCH, 'c/kustomization.yaml': `kind: Component\n${RETAG}` };
    const { found, notices } = await checkIn(folderWith({ ...BASE, ...unused }));
    expect(found).toEqual([]);
    expect(notices).toMatch(/c: it is a component.*\n.*base\/old.yaml:\d+: it is only a part of the object/);
  });

  it("stops at a failed build with the program's message, unless it is another application's", async () => {
    const broken = { 'web/kustomization.yaml': 'resources: [absent.yaml]\n' };
    const { notices, report } = await checkIn(folderWith({ ...BASE, ...broken }));
    expect(notices).toMatch(/^Passed over .*: web\.$/);
    expect(report.results).toHaveLength(2);
    const root = folderWith({ ...BASE, ...overlay('a', 'patches:\n- path: absent.yaml\n') });
    await expect(checkIn(root)).rejects.toThrow(/cannot build .*kustomize build failed: .*absent\.yaml/);
  });

  it('leaves alone a remote base that has nothing to do with DNS', async () => {
    const asked = [];
    const port = await freePort();
    const server = createServer(({ url }, response) => {
      asked.push(url);
      response.writeHead(404).end();
    }).listen(port, LOOPBACK);
    onTestFinished(() => void server.close());
    const remote = `http://${LOOPBACK}:${port}/web/a.yaml`;
    const root = folderWith({ ...BASE, 'web/kustomization.yaml': `resources: ['${remote}']\n` });
    expect(await check(`--strict ${root}`)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Passed over .*web\.\nAllowed/),
    });
    expect(asked).toEqual([]);
    expect(await check(join(root, 'web'))).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Nothing to check'),
    });
  });

  it('builds only what concerns DNS in a large repository, and still judges the policies elsewhere', async () => {
    const names = Array.from({ length: 30 }, (_, at) => `app-${at}`);
    const client =
      '# Needs CoreDNS.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {dns: kube-dns.kube-system}\n';
    const files = names.flatMap((name) => [
      [`${name}/kustomization.yaml`, `namespace: ${name}\nresources: [a.yaml]\n`],
      [`${name}/a.yaml`, name === 'app-7' ? yamlOf(DENY_ALL) : client],
    ]);
    const root = folderWith({
      ...BASE,
      ...Object.fromEntries(files),
      'kustomization.yaml': `resources: [base, ${names.join()}]\n`,
    });
    const tools = folderWith({
      kustomize: `#!/bin/sh\necho "$2" >> "$0.log"\nexec '${await program('kustomize')}' "$@"\n`,
    });
    chmodSync(join(tools, 'kustomize'), 0o755);
    vi.stubEnv('PATH', tools);
    const { report, found } = await checkIn(root);
    expect(readFileSync(join(tools, 'kustomize.log'), 'utf8')).toBe(`${root}/base\n`);
    expect(found).toEqual([expect.stringMatching(/^app-7\/a\.yaml:\d+ warn network-policy$/)]);
    expect(report.results.map(({ object }) => object)).toContain('NetworkPolicy/app-7/deny-all');
  });

  it.each([
    ['', undefined],
    ['patches: [{target: {kind: ConfigMap, name: web}, patch: "[]"}]\n', undefined],
    ['patches: [{target: {kind: ConfigMap, name: coredns}, patch: "[]"}]\n', 'something was not checked'],
    ['namePrefix: a-\n', 'something was not checked'],
  ])(
    'a build that needs --enable-helm fails --strict only if it may change DNS (%#)',
    async (rest, reason) => {
      const root = folderWith({
        'kustomization.yaml': `resources: [dns.yaml]\nhelmCharts: [{name: web}]\n${rest}`,
        'dns.yaml': yamlOf(configWith()),
      });
      const { report, notices } = await checkIn(root, ['.'], { strict: true });
      expect([report.results.length, notices]).toEqual([
        1,
        expect.stringContaining('it needs --enable-helm'),
      ]);
      expect(report.strictFailure).toEqual(reason && expect.stringContaining(reason));
    },
  );

  it('checks the plain files without either program, which fails under --strict', async () => {
    vi.stubEnv('PATH', folderWith({}));
    const plain = await check('gitops/overlays/edge gitops/base');
    expect([plain.code, plain.stdout]).toEqual([
      0,
      expect.stringMatching(/neither kustomize nor kubectl.*Checked 2/s),
    ]);
    expect((await check('--strict gitops/base')).code).toBe(1);
    const unrelated = folderWith({ 'kustomization.yaml': 'resources: [a.yaml]\n', 'a.yaml': 'kind: Pod\n' });
    expect((await checkIn(unrelated)).notices).toMatch(/^Nothing to check: the input holds 1 object/);
  });

  it.each([
    ['a new hash', { 'base/Corefile': corefile({ plugins: ['log'] }) }, []],
    [
      'a removed plugin',
      { 'base/Corefile': withoutKubernetes(corefile()) },
      ['base/Corefile:1 deny cluster-dns', 'base/Corefile:1 warn corefile-lint'],
    ],
    [
      'that, with the overlay renamed',
      { a: null, ...overlay('b'), 'base/Corefile': withoutKubernetes(corefile()) },
      ['base/Corefile:1 deny cluster-dns', 'base/Corefile:1 warn corefile-lint'],
    ],
    [
      'a move to plain files',
      { a: null, base: null, 'pods.yaml': yamlOf(configWith(), running('1.11.3')) },
      [],
    ],
  ])('--base judges %s', async (_, changes, expected) => {
    const root = repositoryWith({ ...BASE, ...overlay('a') }, changes);
    expect((await checkIn(root, ['.'], { base: 'main' })).found).toEqual(expected);
  });

  it('--live and --delete build kustomizations too', async () => {
    const root = folderWith({
      ...BASE,
      ...overlay('a', 'patches:\n- path: p.yaml\n'),
      'a/p.yaml': PATCH.replace('latest', 'v1.11.3'),
    });
    const deleted = await checkIn(root, [], { delete: [join(root, 'a')] });
    expect(deleted.findings.map(({ rule }) => rule)).toContain('dns-removal');
    const old = folderWith({
      ...BASE,
      'base/kustomization.yaml': `${BASE['base/kustomization.yaml']}generatorOptions: {disableNameSuffixHash: true}\n`,
    });
    const next = folderWith({ Corefile: withoutKubernetes(corefile()) });
    expect((await checkIn(next, ['Corefile'], { live: join(old, 'base') })).found).toContain(
      'Corefile:1 deny cluster-dns',
    );
  });

  it('points at the replacement that set a field', async () => {
    const rest = `configMapGenerator: [{name: versions, literals: [tag=latest]}]
replacements:
- source: {kind: ConfigMap, name: versions, fieldPath: data.tag}
  targets:
  - select: {kind: Deployment}
    fieldPaths: [spec.template.spec.containers.0.image]
    options: {delimiter: ':', index: 1}
`;
    expect((await checkIn(folderWith({ ...BASE, ...overlay('a', rest) }))).found).toEqual([
      'a/kustomization.yaml:7 deny version-match',
    ]);
  });

  it('is not stopped by a failed build that only mentions the control plane', async () => {
    const web = {
      'web/kustomization.yaml': 'resources: [absent.yaml, a.yaml]\n',
      'web/a.yaml': 'kind: Pod\nspec: {tolerations: [{key: controlplane}]}\n',
    };
    expect((await checkIn(folderWith({ ...BASE, ...web }))).notices).toMatch(/^Passed over .*: web\.$/);
  });

  it('follows a generated ConfigMap of values to its file, and tells plugins of one name apart', async () => {
    const values = `servers:
- port: 53
  plugins:
  - {name: rewrite, parameters: name a.example.com b.example.com}
  - {name: rewrite, parameters: nam c.example.com d.example.com}
`;
    const release = (spec) =>
      `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: coredns}\nspec:\n  chart: {spec: {chart: coredns}}\n${spec}`;
    const { found } = await checkIn(
      folderWith({
        'a/kustomization.yaml':
          'resources: [r.yaml]\nconfigMapGenerator: [{name: v, files: [values.yaml], options: {disableNameSuffixHash: true}}]\n',
        'a/r.yaml': release('  valuesFrom: [{kind: ConfigMap, name: v}]\n'),
        'a/values.yaml': values,
        'b/kustomization.yaml': 'resources: [r.yaml]\n',
        'b/r.yaml': release(`  values:\n${values.replace(/^(?=.)/gm, '    ')}`),
      }),
    );
    expect(found.filter((each) => each.endsWith('syntax'))).toEqual([
      'a/values.yaml:5 deny corefile-syntax',
      'b/r.yaml:11 deny corefile-syntax',
    ]);
  });

  it('explain builds kustomizations too', async () => {
    const { stdout } = await guard(['explain', 'web.shop.svc.cluster.local.', '-f', 'gitops/overlays/prod']);
    expect(stdout).toMatch(/the version of its image[^]*kubernetes cluster\.local/);
  });

  it('diff builds kustomizations too', async () => {
    const { servers } = await diffPaths(
      join(INPUTS, 'gitops/overlays/edge'),
      join(INPUTS, 'gitops/overlays/gen'),
      {},
    );
    expect(servers).toMatchObject([
      { before: { faults: [] }, after: { faults: [expect.stringContaining('loadbalence')] } },
    ]);
  });

  it('judges a chart under any release name, with advice that works', async () => {
    const helm = await program('helm3');
    const render = (...flags) =>
      mustRun(helm, ['template', 'dns', 'test/fixtures/check/coredns-chart', ...flags]);
    const usual = await render();
    expect((await check('-', usual)).stdout).toMatch(
      /set distribution: helm.*\{namespace: default, name: dns-coredns\}/s,
    );
    expect(await check('--distribution helm --strict -', usual)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Checked 3'),
    });
    const { stdout } = await check(
      '--distribution helm -',
      await render('--set=image.tag=latest,lastPlugin=loadbalence'),
    );
    expect(stdout).toMatch(/corefile-syntax.*version-match/s);
  });

  it('judges the HelmRelease that flux writes, also as an overlay patches it', async () => {
    const values = join(folderWith({ 'values.yaml': 'image: {tag: 1.11.3}\n' }), 'values.yaml');
    const flags = [
      '--source=HelmRepository/coredns',
      '--chart=coredns',
      '--target-namespace=kube-system',
      `--values=${values}`,
    ];
    const release = await mustRun(await program('flux'), [
      'create',
      'helmrelease',
      'dns',
      ...flags,
      '--export',
    ]);
    const patch = '- {op: replace, path: /spec/values/image, value: {tag: latest}}\n';
    const root = folderWith({
      'base/kustomization.yaml': 'resources: [release.yaml]\n',
      'base/release.yaml': release,
      ...overlay('a', `patches:\n- target: {kind: HelmRelease}\n${inline(patch)}`),
    });
    const plain = await checkIn(root, ['base/release.yaml']);
    expect([plain.found, plain.report.results.length]).toEqual([[], 1]);
    expect(plain.notices).toContain('name: kube-system-dns-coredns');
    expect((await checkIn(root)).found).toEqual(['a/kustomization.yaml:5 deny version-match']);
  });
});
