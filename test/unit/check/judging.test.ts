import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import {
  corednsConfigMap,
  corednsDeployment,
  corefile,
  kubeadmConfigMap,
} from '../../../scripts/lab/objects.js';
import { checkPaths } from '../../../src/cli/check/run.js';
import {
  BOTH_CONTROL_PLANES,
  kubeadmControlPlane,
  tenantControlPlane,
} from '../../support/control-planes.js';
import { ANY_VERSION, check, configWith, NEEDS_1_6_8, renamed, running, yamlOf } from './support.js';

describe('manifests', () => {
  it('fills an empty tag before judging it', async () => {
    const untagged = corednsDeployment('registry.k8s.io/coredns/coredns');
    const { summary, filled } = await check({ 'a.yaml': yamlOf(configWith(), untagged) });
    expect(summary).toEqual([]);
    expect(filled).toEqual(['registry.k8s.io/coredns/coredns:v1.11.3']);
  });

  it('judges objects from different files together', async () => {
    const files = { 'a.yaml': yamlOf(corednsConfigMap(NEEDS_1_6_8)), 'b.yaml': yamlOf(running('1.6.7')) };
    expect((await check(files, { policy: ANY_VERSION })).summary).toEqual(['a.yaml deny corefile-version']);
  });

  it('honours a kubeadm-config in the input', async () => {
    const files = { 'a.yaml': yamlOf(kubeadmConfigMap({ dns: { imageTag: 'v1.12.1' } }), running('1.12.1')) };
    const policy = { rules: { 'version-advisory': 'off' } };
    expect((await check(files, { policy })).summary).toEqual([]);
  });

  it('knows the address of a Service in the input', async () => {
    const spec = {
      clusterIP: '10.96.0.10',
      selector: { 'k8s-app': 'kube-dns' },
      ports: ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol })),
    };
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'resolver' }, spec };
    const looping = corednsConfigMap(corefile().replace('/etc/resolv.conf', '10.96.0.10'));
    const { summary, checked } = await check({ 'a.yaml': yamlOf(service, looping, running('1.11.3')) });
    expect(summary).toEqual(['a.yaml deny corefile-loop']);
    expect(checked).toHaveLength(3);
  });

  it.each(['warn', 'audit'])('denies nothing in %s mode, and says so', async (mode) => {
    const { summary, notices } = await check({ 'a.yaml': yamlOf(running('1.13.1')) }, { policy: { mode } });
    expect(summary).toEqual(['a.yaml warn version-match']);
    expect(notices).toBe(`The policy's mode is ${mode}. In enforce mode, 1 finding would deny.`);
  });

  it('puts an object without a namespace with its namesake target, else the first', async () => {
    const targets = [{ namespace: 'first' }, { namespace: 'second', name: 'edge' }];
    const objects = [
      renamed(running('1.11.3'), { name: 'edge' }),
      renamed(corednsConfigMap({}), { name: 'edge-custom' }),
      renamed(running('1.11.3'), { name: 'canary' }),
    ];
    expect((await check({ 'a.yaml': yamlOf(...objects) }, { policy: { targets } })).checked).toEqual([
      'Deployment/second/edge',
      'ConfigMap/second/edge-custom',
      'Deployment/first/canary',
    ]);
  });

  it('ignores whatever is out of scope, however odd', async () => {
    const odd = [
      { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec: 7 },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 12 }, data: { port: 80 } },
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: [] },
      { apiVersion: 'example.com/v1', kind: 'Deployment', metadata: { name: 'shop' } },
      { kind: 'ConfigMap', metadata: null },
      { kind: 'List', items: 3 },
    ];
    const { checked, notices } = await check({ 'a.yaml': yamlOf(...odd, 'text', [1, null]) });
    expect(checked).toEqual([]);
    expect(notices).toBe(
      'Nothing to check: the input holds 5 objects, but nothing that is guarded. The policy guards kube-system/coredns.',
    );
  });

  it.each([
    [{ name: 'release-coredns' }, 'kube-system/release-coredns'],
    [{ name: 'COREDNS' }, 'kube-system/COREDNS'],
    [{ name: 'coredns', namespace: 'default' }, 'default/coredns'],
  ])('says that it did not check a CoreDNS named %o', async (metadata, name) => {
    const { notices } = await check({ 'a.yaml': yamlOf(renamed(configWith(), metadata), running('1.11.3')) });
    expect(notices).toContain(`Did not check ConfigMap/${name} at a.yaml:4: it looks like CoreDNS`);
  });
});

describe('live objects', () => {
  it('supply the counterpart', async () => {
    const options = { policy: ANY_VERSION, live: [configWith(), running('1.6.7')] };
    const { summary } = await check({ 'a.yaml': yamlOf(corednsConfigMap(NEEDS_1_6_8)) }, options);
    expect(summary).toEqual(['a.yaml deny corefile-version']);
  });

  it('turn a fault that is already there into a warning', async () => {
    const { findings } = await check({ 'a.yaml': yamlOf(running('1.13.1')) }, { live: [running('1.13.1')] });
    expect(findings).toMatchObject([{ rule: 'version-match', severity: 'warn', introduced: false }]);
  });

  it("do not let a dump pass for kubeadm's own staged write", async () => {
    const dump = corednsConfigMap(NEEDS_1_6_8);
    const fieldsV1 = { 'f:data': { 'f:Corefile': {} } };
    dump.metadata.managedFields = [{ manager: 'kubeadm', operation: 'Update', fieldsV1 }];
    const options = { policy: ANY_VERSION, live: [configWith(), running('1.6.7')] };
    expect((await check({ 'a.yaml': yamlOf(dump) }, options)).summary).toEqual([
      'a.yaml deny corefile-version',
    ]);
  });
});

describe('copies of one object', () => {
  const old = yamlOf(configWith(), running('1.6.7'));
  const current = yamlOf(corednsConfigMap(NEEDS_1_6_8), running('1.11.3'));
  const inFolder = { folder: true, policy: ANY_VERSION };

  it('are each judged', async () => {
    const files = { 'a.yaml': yamlOf(running('1.13.1'), running('1.11.3'), running('1.12.1')) };
    const { findings, checked } = await check(files);
    expect(checked).toHaveLength(3);
    expect(findings.map(({ excerpt }) => excerpt.split(':').at(-1))).toEqual(['v1.13.1', 'v1.12.1']);
  });

  it.each([
    ['file', { 'a.yaml': old, 'b.yaml': current }],
    ['turn in one stream', { 'a.yaml': `${old}---\n${current}` }],
    [
      'folder',
      {
        'a/config.yaml': yamlOf(configWith()),
        'a/pods.yaml': yamlOf(running('1.6.7')),
        'b/config.yaml': yamlOf(corednsConfigMap(NEEDS_1_6_8)),
        'b/pods.yaml': yamlOf(running('1.11.3')),
      },
    ],
  ])('pair up by %s', async (_, files) => {
    const { summary, checked } = await check(files, inFolder);
    expect(summary).toEqual([]);
    expect(checked).toHaveLength(4);
  });

  it('each meet an object that they share, whose own faults are told once', async () => {
    const files = {
      'base/pods.yaml': yamlOf(corednsDeployment('example.com/coredns:1.6.7')),
      'overlays/a/config.yaml': yamlOf(corednsConfigMap(NEEDS_1_6_8)),
      'overlays/b/config.yaml': yamlOf(configWith()),
    };
    const policy = { ...ANY_VERSION, images: { allow: ['registry.k8s.io'] } };
    expect((await check(files, { ...inFolder, policy })).summary).toEqual([
      'base/pods.yaml deny image-allowlist',
      'overlays/a/config.yaml deny corefile-version',
    ]);
  });
});

describe('bare Corefiles', () => {
  it('are each judged alone, whatever manifests lie beside them', async () => {
    const files = {
      Corefile: NEEDS_1_6_8,
      'typo.Corefile': corefile({ plugins: ['loadbalence'] }),
      'pods.yaml': yamlOf(running('1.6.7')),
    };
    const { summary, findings } = await check(files, { folder: true, policy: ANY_VERSION });
    expect(summary).toEqual(['typo.Corefile deny corefile-syntax']);
    expect(findings[0]).toMatchObject({ line: 17, excerpt: '    loadbalence' });
    expect(findings[0].message).not.toContain('ConfigMap');
  });

  it("keep the live ConfigMap's other keys", async () => {
    const pods = running('1.11.3');
    delete pods.spec.template.spec.volumes[0].configMap.items;
    const files = { Corefile: corefile({ plugins: ['import extra'] }) };
    const withKeys = (data) =>
      check(files, { live: [corednsConfigMap({ Corefile: corefile(), ...data }), pods] });
    expect((await withKeys({ extra: 'log\n' })).summary).toEqual([]);
    expect((await withKeys({})).summary).toEqual(['Corefile deny corefile-mount']);
  });

  it('are recognised under another name', async () => {
    const { summary } = await check({ 'dns.conf': `# ours\n${corefile({ plugins: ['nonsense'] })}` });
    expect(summary).toEqual(['dns.conf deny corefile-syntax']);
  });
});

describe('with no cluster', () => {
  const alone = { kubernetesVersion: undefined };
  beforeEach(() => {
    vi.stubEnv('KUBECONFIG', '/nonexistent/kubeconfig');
    vi.stubEnv('KUBERNETES_SERVICE_HOST', undefined);
  });
  afterEach(() => vi.unstubAllEnvs());

  it.each([
    ['1.6.7', ['a.yaml deny corefile-version', 'Corefile deny corefile-version']],
    ['v1.11.4-eksbuild.2', []],
  ])('judges Corefiles for --coredns-version %s', async (corednsVersion, expected) => {
    const files = { 'a.yaml': yamlOf(corednsConfigMap(NEEDS_1_6_8)), Corefile: NEEDS_1_6_8 };
    expect((await check(files, { ...alone, corednsVersion })).summary).toEqual(expected);
  });

  it.each(['1.11', 'latest', ''])('refuses --coredns-version "%s"', async (corednsVersion) => {
    await expect(check({ Corefile: '' }, { corednsVersion })).rejects.toThrow('is not a CoreDNS version');
  });

  it('asks for a version to judge a Deployment', async () => {
    const checking = check({ 'a.yaml': yamlOf(running('1.11.3')) }, { ...alone, corednsVersion: '1.11.3' });
    await expect(checking).rejects.toThrow('--kubernetes-version');
  });

  it('asks for a version when only --live shows that a Deployment serves DNS', async () => {
    const canary = () => renamed(running('1.11.3'), { name: 'canary' });
    const unlabelled = canary();
    unlabelled.spec.template.metadata.labels = {};
    const checking = check({ 'a.yaml': yamlOf(unlabelled) }, { ...alone, live: [canary()] });
    await expect(checking).rejects.toThrow('--kubernetes-version');
  });

  it('judges each control plane against its own version', async () => {
    const planes = [
      renamed(tenantControlPlane('v1.33.4', {}), { name: 'a' }),
      kubeadmControlPlane('v1.32.3', { dns: { imageTag: 'v1.13.1' } }),
    ];
    const result = await check({ 'a.yaml': yamlOf(...planes) }, { ...alone, policy: BOTH_CONTROL_PLANES });
    expect(result.checked).toEqual(['TenantControlPlane/default/a', 'KubeadmControlPlane/default/tenant']);
    expect(result.filled).toContain('v1.12.0');
    expect(result.summary).toEqual(['a.yaml deny version-match']);
  });

  it('says which control planes it did not judge', async () => {
    const planes = [tenantControlPlane('v1.33.4', {}), kubeadmControlPlane('${VERSION}', {})];
    const policy = { controlPlanes: { clusterApi: true } };
    const files = { 'a.yaml': yamlOf(...planes, renamed(kubeadmControlPlane('v1.32.3', {}), { name: 'b' })) };
    const { checked, notices } = await check(files, { ...alone, policy });
    expect(checked).toEqual(['KubeadmControlPlane/default/b']);
    expect(notices).toContain('Did not check 1 control-plane object. Set controlPlanes.kamaji: true');
    expect(notices).toContain('at a.yaml:18: spec.version is not a Kubernetes version');
  });

  it('refuses to read standard input twice', async () => {
    await expect(checkPaths(['-'], { live: '-' })).rejects.toThrow('standard input can be read only once');
  });
});
