import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import {
  COREDNS_REPOSITORY,
  corednsConfigMap,
  corednsDeployment,
  corefile,
} from '../../scripts/lab/objects.js';
import { image, running } from '../support/lab-cluster.js';
import { command, fixture, inProject, jsonFile, LIST, listWith, OFFLINE, readData, TEXT } from './support.js';

const DEPLOYMENT = 'Deployment/kube-system/coredns';
const COMMON = ['--policy <', '--kubeconfig <', '--context <', '--kubernetes-version <', '-h, --help'];
const OUTPUT = '-o, --output <';

// A `<` marks a flag that takes a value.
const FLAGS = {
  serve: [
    ...[
      '--host <',
      '--port <',
      '--ops-port <',
      '--tls-cert <',
      '--tls-key <',
      '--cert-dir <',
      '--ca-secret <',
    ],
    ...['--namespace <', '--service <', '--webhook-configuration <', '--audit-interval <'],
    ...['--shutdown-delay <', '--log-level <'],
  ],
  check: ['--live <', '--coredns-version <', OUTPUT],
  resolve: [OUTPUT],
  plan: ['--to <', '--live <', OUTPUT],
  migrate: ['--coredns-version <', '--from-kube-dns ', '--diff '],
  status: [OUTPUT],
};

const check = (input, ...flags) => command(['check', ...OFFLINE, ...flags, '-'], { input });

describe('the command line', () => {
  it.each(Object.entries(FLAGS))('%s keeps its flags', async (name, flags) => {
    const { code, stdout } = await command([name, '--help']);
    expect(code).toBe(0);
    for (const flag of [...COMMON, ...flags]) expect(stdout).toContain(`  ${flag}`);
  });

  it('serve keeps its defaults and log levels', async () => {
    const { stdout } = await command(['serve', '--help']);
    const entries = stdout.split(/\n {2}(?=-)/).map((entry) => entry.replace(/\s+/g, ' '));
    const entryOf = (flag) => entries.find((entry) => entry.startsWith(`--${flag} `));
    const defaults = {
      port: 8443,
      'ops-port': 8080,
      'cert-dir': '"certs"',
      'audit-interval': 60,
      'shutdown-delay': 0,
      'log-level': '"info"',
    };
    for (const [flag, value] of Object.entries(defaults))
      expect(entryOf(flag)).toContain(`default: ${value})`);
    for (const level of ['debug', 'warn', 'error']) expect(entryOf('log-level')).toContain(`"${level}"`);
  });

  it.each(['--version', '-V'])("%s prints the package's version", async (flag) => {
    const { version } = readData(inProject('package.json'));
    expect(await command([flag])).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  it.each([
    ['an unknown command', ['no-such-command']],
    ['an unknown flag', ['serve', '--no-such-flag']],
    ['a missing file', ['check', ...OFFLINE, fixture('missing.yaml')]],
    ['a bad policy', ['resolve', ...OFFLINE, '--policy', fixture('kube-dns.yaml')]],
    ['a downgrade', ['plan', ...OFFLINE, '--to', '1.30.0']],
    ['nothing to migrate', ['migrate', ...OFFLINE]],
    ['status without a cluster', ['status', ...OFFLINE]],
  ])('exits 2 for %s, with the cause on standard error', async (_, args) => {
    expect(await command(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/\w/) });
  });
});

describe('check', () => {
  const denied = running(image('1.13.1'));

  it('exits 1 with each finding in JSON', async () => {
    const { code, json } = await check(denied, '--output', 'json');
    const finding = {
      rule: 'version-match',
      severity: 'deny',
      file: TEXT,
      line: 2,
      object: DEPLOYMENT,
      path: '/spec/template/spec/containers/0/image',
      message: TEXT,
      introduced: true,
    };
    expect([code, json()]).toMatchObject([
      1,
      { allowed: false, checked: 2, findings: listWith(finding), defaults: [], notices: LIST },
    ]);
  });

  it('exits 0 with each default in JSON', async () => {
    const { code, json } = await check(running(COREDNS_REPOSITORY), '-o', 'json');
    const filled = {
      file: TEXT,
      object: DEPLOYMENT,
      path: '/spec/template/spec/containers/0/image',
      value: image('1.11.3'),
    };
    expect([code, json()]).toMatchObject([0, { allowed: true, defaults: listWith(filled) }]);
  });

  it('exits 0 with a notice when there is nothing to check', async () => {
    const { code, json } = await check('apiVersion: v1\nkind: Secret\n', '-o', 'json');
    expect([code, json()]).toMatchObject([0, { checked: 0, notices: expect.arrayContaining([TEXT]) }]);
  });

  it('judges a bare Corefile for --coredns-version', async () => {
    const { code, json } = await command([
      'check',
      '--coredns-version',
      '1.11.3',
      '-o',
      'json',
      fixture('old.Corefile'),
    ]);
    expect([code, json().findings]).toEqual([
      1,
      listWith({ file: fixture('old.Corefile'), severity: 'deny' }),
    ]);
  });

  it('writes SARIF', async () => {
    const { code, json } = await check(denied, '-o', 'sarif');
    const location = {
      physicalLocation: { artifactLocation: { uri: TEXT }, region: { startLine: 2 } },
      logicalLocations: [{ fullyQualifiedName: DEPLOYMENT }],
    };
    expect([code, json()]).toMatchObject([
      1,
      { version: '2.1.0', runs: [{ tool: { driver: { name: 'coredns-guard' } } }] },
    ]);
    expect(json().runs[0].results.find(({ ruleId }) => ruleId === 'version-match')).toMatchObject({
      level: 'error',
      message: { text: TEXT },
      locations: [location],
    });
  });

  it('writes JUnit', async () => {
    const { code, stdout } = await check(denied, '-o', 'junit');
    expect(code).toBe(1);
    expect(stdout).toMatch(/<testsuites [^>]*name="coredns-guard"[^>]* failures="1"/);
    expect(stdout).toMatch(
      /<testcase [^>]*name="Deployment\/kube-system\/coredns[^>]*>\s*<failure type="version-match"/,
    );
  });

  it('writes text, in colour by FORCE_COLOR', async () => {
    const text = async (env) => (await command(['check', ...OFFLINE, '-'], { input: denied, env })).stdout;
    expect(await text({ FORCE_COLOR: '1' })).toContain('\u001b[');
    const plain = await text({ FORCE_COLOR: '0' });
    expect(plain).toContain(`:2: deny: ${DEPLOYMENT}\n  [version-match] `);
    expect(plain).not.toContain('\u001b[');
  });
});

describe('rules', () => {
  const current = image('1.11.3');
  const withCorefile = (text) => running(current, text);
  const withPlugin = (line) => withCorefile(corefile({ plugins: [line] }));

  // service-account-rbac needs a cluster: see cluster.test.ts.
  it.each([
    ['image-reference', 'deny', { input: running(`${COREDNS_REPOSITORY}:1.11.3`) }],
    [
      'image-allowlist',
      'deny',
      { input: running(current), policy: { images: { allow: ['registry.example.com'] } } },
    ],
    [
      'image-pull-policy',
      'warn',
      {
        input: [corednsDeployment(current, { imagePullPolicy: 'Always' })],
        policy: { images: { preloaded: true } },
      },
    ],
    ['version-match', 'deny', { input: running(image('1.13.1')) }],
    ['kubernetes-api', 'deny', { input: running(current), kubernetes: '1.20.15' }],
    ['version-advisory', 'warn', { input: running(image('1.99.0')), policy: { version: { allow: '*' } } }],
    ['corefile-syntax', 'deny', { input: withPlugin('loadbalence') }],
    ['corefile-version', 'deny', { input: withCorefile(corefile({ kubernetes: ['resyncperiod 30s'] })) }],
    [
      'corefile-mount',
      'deny',
      { input: [corednsConfigMap(), corednsDeployment(current, { corefileKey: 'other' })] },
    ],
    ['corefile-loop', 'deny', { input: withCorefile(corefile().replace('/etc/resolv.conf', '127.0.0.1')) }],
    [
      'cluster-dns',
      'deny',
      { input: withCorefile(corefile().replace(/kubernetes [^}]*}/, '')), live: running(current) },
    ],
    ['corefile-lint', 'warn', { input: withCorefile(corefile().replace('cache 30', 'cache 30s')) }],
    ['probe-target', 'deny', { input: withCorefile(corefile().replace('ready', '')) }],
  ])('%s still finds its fault, as %s', async (rule, severity, scene) => {
    const { input, kubernetes = '1.32.3', policy = {}, live = [] } = scene;
    const flags = [
      '--kubernetes-version',
      kubernetes,
      '--policy',
      jsonFile(policy),
      '--live',
      jsonFile({ apiVersion: 'v1', kind: 'List', items: live }),
    ];
    const { code, json } = await command(['check', ...flags, '-o', 'json', '-'], { input });
    expect([code, json().findings]).toEqual([severity === 'deny' ? 1 : 0, listWith({ rule, severity })]);
  });
});

describe('resolve', () => {
  it('prints the image alone', async () => {
    expect(await command(['resolve', ...OFFLINE])).toMatchObject({ code: 0, stdout: `${image('1.11.3')}\n` });
  });

  it('keeps its JSON', async () => {
    expect((await command(['resolve', ...OFFLINE, '-o', 'json'])).json()).toMatchObject({
      image: image('1.11.3'),
      version: '1.11.3',
      origin: 'kubeadm',
      reason: TEXT,
      kubernetes: 'v1.32.3',
      distribution: 'kubeadm',
      accepted: { match: 'series', range: TEXT, description: TEXT },
      warnings: LIST,
    });
  });

  it("exits 1 where the tag needs a vendor's build number", async () => {
    const policy = jsonFile({ images: { defaultRepository: 'registry.example.com/eks/coredns' } });
    expect(await command(['resolve', ...OFFLINE, '--policy', policy])).toMatchObject({
      code: 1,
      stdout: '',
    });
  });
});

describe('plan', () => {
  const plan = (from, to, live, input?) =>
    command(['plan', '--kubernetes-version', from, '--to', to, '--live', live, '-o', 'json'], { input });

  it('keeps its JSON', async () => {
    const { code, json } = await plan('1.18.20', '1.19.16', fixture('cluster.yaml'));
    const next = 'registry.example.com/k8s/coredns:1.7.0';
    const stop = {
      kubernetes: 'v1.19.16',
      version: '1.7.0',
      origin: 'kubeadm',
      reason: TEXT,
      image: next,
      keepsNewer: false,
    };
    const step = { kubernetes: TEXT, description: TEXT, warnings: LIST };
    const patch = (kind) => ({
      ...step,
      action: 'patch',
      object: expect.objectContaining({ kind, namespace: 'kube-system', name: 'coredns' }),
      patch: expect.any(Object),
      admitted: true,
    });
    expect(code).toBe(0);
    expect(json()).toMatchObject({
      blocked: false,
      current: { kubernetes: 'v1.18.20', server: 'coredns', version: '1.6.7', image: TEXT, assumed: false },
      target: stop,
      route: [stop],
      images: [next],
      steps: listWith(
        { ...patch('ConfigMap'), diff: TEXT },
        { ...step, action: 'upgrade-kubernetes', to: 'v1.19.16' },
        { ...patch('Deployment'), commands: LIST },
      ),
      blockers: [],
      warnings: LIST,
    });
  });

  it("keeps the actions of kube-dns's succession", async () => {
    const kubeDns = corednsDeployment('registry.k8s.io/dns/k8s-dns-kube-dns:1.23.1');
    kubeDns.metadata.name = 'kube-dns';
    Object.assign(kubeDns.spec.template.spec.containers[0], { name: 'kubedns', args: [] });
    expect((await plan('1.32.3', '1.32.3', '-', [kubeDns])).json()).toMatchObject({
      current: { server: 'kube-dns' },
      steps: listWith(
        { action: 'apply', manifests: LIST },
        { action: 'manual' },
        { action: 'delete', object: expect.objectContaining({ name: 'kube-dns' }) },
      ),
    });
  });

  it('exits 1 with a blocker', async () => {
    const { code, json } = await plan(
      '1.31.4',
      '1.32.3',
      '-',
      running(image('1.11.3'), corefile({ plugins: ['loadbalence'] })),
    );
    expect([code, json()]).toMatchObject([
      1,
      { blocked: true, blockers: listWith({ rule: TEXT, kubernetes: TEXT, message: TEXT }) },
    ]);
  });
});

describe('migrate', () => {
  const migrate = (input, ...flags) =>
    command(['migrate', '--coredns-version', '1.11.3', ...flags, '-'], { input });
  const old = corefile({ kubernetes: ['resyncperiod 30s'] });

  it('prints the result, and the changes on standard error', async () => {
    expect(await migrate(old)).toMatchObject({
      code: 0,
      stdout: corefile(),
      stderr: expect.stringContaining(': changed: '),
    });
  });

  it('prints a diff', async () => {
    expect((await migrate(old, '--diff')).stdout).toMatch(/^- +resyncperiod 30s$/m);
  });

  it.each([
    ['NOT MIGRATED', 'loadbalence'],
    ['MEANING LOST', 'federation cluster.local {\nprod prod.example.com\n}'],
  ])('exits 1 with %s', async (label, plugin) => {
    expect(await migrate(corefile({ plugins: [plugin] }))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`: ${label}: `),
    });
  });

  it("translates kube-dns's ConfigMap", async () => {
    const { code, stdout } = await command([
      'migrate',
      ...OFFLINE,
      '--from-kube-dns',
      fixture('kube-dns.yaml'),
    ]);
    expect([code, parse(stdout)]).toMatchObject([
      0,
      { kind: 'ConfigMap', data: { Corefile: expect.stringContaining('corp.example') } },
    ]);
  });
});
