// Releases with no Helm on PATH, so that the model renders them.
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { checkIn, repositoryWith } from '../../check/repository.js';
import { check, folderWith, lineOf, yamlOf } from '../../check/support.js';
import { denials, flux, object, rke2, servers } from './releases.js';

const GATE = { base: 'main', strict: true, distribution: 'helm' };
const gate = (before, after, options = {}) =>
  checkIn(repositoryWith({ 'a.yaml': before }, { 'a.yaml': after }), ['.'], { ...GATE, ...options });
const TYPO = { name: 'loadbalence' };
const LATEST = { image: { tag: 'latest' } };

describe("a HelmRelease that leaves the tag to the chart's version", () => {
  it.each(['1.39.1', '1.39.x', '>=1.39.0, <1.40.0', '1.x', undefined, '9.0.0'])(
    'passes the gate at %s',
    async (version) => {
      const { found, report } = await gate(flux({}, { version }), flux({ replicaCount: 2 }, { version }));
      expect([found, report.results.length, report.strictFailure]).toEqual([[], 1, undefined]);
    },
  );

  it('is denied at that version for a CoreDNS that is too old', async () => {
    const text = flux({}, { version: '1.29.0' });
    const { found, findings } = await gate(flux({}), text);
    expect(found[0]).toBe(`a.yaml:${lineOf(text, '1.29.0')} deny version-match`);
    expect(findings[0].message).toContain('CoreDNS 1.11.1');
  });

  it("takes the version from an OCIRepository's tag, whose namespace the sync may set", async () => {
    const source = {
      ...object('source.toolkit.fluxcd.io/v1', 'OCIRepository', {
        url: 'oci://example.com/coredns',
        ref: { tag: '1.29.0' },
      }),
      metadata: { name: 'dns' },
    };
    const release = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {
      chartRef: { kind: 'OCIRepository', name: 'dns' },
    });
    const { summary } = await check({ 'a.yaml': yamlOf(release), 'b.yaml': yamlOf(source) });
    expect(summary).toEqual(['b.yaml deny version-match']);
  });

  it('has its Corefile judged for that CoreDNS', async () => {
    const values = { servers: servers({}, { name: 'multisocket' }) };
    expect(denials(await gate(flux({}), flux(values)))).toEqual([]);
    expect(denials(await gate(flux({}), flux(values, { version: '1.36.1' })))).toEqual(['corefile-version']);
  });
});

describe('values beyond the image and the Corefile', () => {
  const NEW = { version: '1.46.2' };

  it.each([
    ['port', { servers: servers({ port: 5353 }) }, 'dns-service'],
    ['servicePort', { servers: servers({ servicePort: 5353 }) }, 'dns-service'],
    ['servers', { servers: null }, 'dns-service'],
    ['dnsPolicy', { deployment: { dnsPolicy: 'ClusterFirst' } }, 'corefile-loop'],
    ['memory', { resources: { limits: { memory: '4Mi' }, requests: { memory: '4Mi' } } }, 'pod-start'],
    ['selector', { service: { selector: { app: 'other' } } }, 'dns-service'],
  ])('are denied at the line of %s', async (key, values, rule) => {
    const text = flux(values, NEW);
    const { found, report } = await gate(flux({}, NEW), text);
    expect(found).toContain(`a.yaml:${lineOf(text, ` ${key}:`)} deny ${rule}`);
    expect(report.results.map(({ object }) => object)).toEqual(['HelmRelease/kube-system/coredns']);
  });

  it.each([
    ['another port behind 53', { servers: servers({ port: 5353, servicePort: 53 }) }, NEW],
    ['a value that this chart does not read yet', { deployment: { dnsPolicy: 'ClusterFirst' } }, {}],
    ['no use_tcp, where the chart still adds TCP', { servers: servers({ zones: [{ zone: '.' }] }) }, {}],
  ])('pass with %s', async (_, values, chart) => {
    const { found, report } = await gate(flux({}, chart), flux(values, chart));
    expect([found, report.strictFailure]).toEqual([[], undefined]);
  });

  it('are named where they were not judged', async () => {
    const { notices, report } = await gate(
      flux({}),
      flux({ podDisruptionBudget: { maxUnavailable: 1 }, replicas: 3, replicaCount: 2 }),
    );
    expect(notices).toMatch(/were not judged: podDisruptionBudget and replicas\.$/);
    expect(report.strictFailure).toBeUndefined();
  });

  it('are set in a list by a parameter', async () => {
    const application = (...parameters) =>
      yamlOf(
        object('argoproj.io/v1alpha1', 'Application', {
          source: {
            chart: 'coredns',
            targetRevision: '1.46.2',
            helm: { valuesObject: { servers: servers() }, parameters },
          },
        }),
      );
    const text = application({ name: 'servers[0].servicePort', value: '5353' });
    expect((await gate(application(), text)).found).toContain(
      `a.yaml:${lineOf(text, '5353')} deny dns-service`,
    );
  });

  it("do not make an office's DNS the cluster's", async () => {
    const plugins = [
      ...['health', 'ready', 'loop', 'reload'].map((name) => ({ name })),
      { name: 'forward', parameters: '. /etc/resolv.conf' },
    ];
    const values = { servers: servers({ plugins }), serviceType: 'LoadBalancer' };
    const office = (more) => flux({ ...values, ...more }, {}, { targetNamespace: 'office' });
    expect(
      (await gate(office({ isClusterService: false }), office({ isClusterService: false, replicaCount: 2 })))
        .found,
    ).toEqual([]);
    expect(denials(await check({ 'a.yaml': office({}) }, { distribution: 'helm' }))).toEqual([]);
  });
});

describe('on RKE2', () => {
  const policy = { distribution: 'rke2', images: { allow: ['mirror.example.com'] } };
  const image = { tag: 'v1.12.1-build20250401' };

  it.each([
    ['its registry', { image, global: { systemDefaultRegistry: 'mirror.example.com' } }, []],
    [
      'another registry',
      { image, global: { systemDefaultRegistry: 'other.example.com' } },
      ['a.yaml deny image-allowlist'],
    ],
    ['a registry that only the server knows', { image }, ['a.yaml warn image-allowlist']],
    ['no image', { replicaCount: 2 }, []],
  ])('the allowlist takes account of %s', async (_, values, expected) => {
    expect((await check({ 'a.yaml': rke2(values) }, { policy })).summary).toEqual(expected);
  });

  it('valuesSecrets override valuesContent', async () => {
    const text = rke2(
      { servers: servers({}, TYPO), ...LATEST },
      { valuesSecrets: [{ name: 'a', keys: ['b'] }] },
    );
    const result = await check({ 'a.yaml': text });
    expect([denials(result), result.notices]).toEqual([
      [],
      expect.stringContaining('Did not check valuesSecrets'),
    ]);
  });

  it('a HelmChartConfig overrides its HelmChart', async () => {
    const chart = yamlOf(
      object('helm.cattle.io/v1', 'HelmChart', { valuesContent: yamlOf(LATEST) }, 'rke2-coredns'),
    );
    const { summary, checked } = await check(
      { 'a.yaml': chart, 'b.yaml': rke2({ image }) },
      { distribution: 'rke2' },
    );
    expect([summary, checked]).toEqual([[], ['HelmChart/kube-system/rke2-coredns']]);
  });

  it('its NodeLocal DNSCache is said to be unchecked, and so is the removal of the values', async () => {
    const text = rke2({ nodelocal: { enabled: true } });
    expect((await check({ 'a.yaml': text })).notices).toContain('Did not check nodelocal of HelmChartConfig');
    const { found, notices } = await gate(text, null, { distribution: 'rke2' });
    expect([found, notices]).toEqual([
      [],
      expect.stringContaining('Did not check the removal of HelmChartConfig'),
    ]);
  });
});

describe('with neither Helm nor Kustomize', () => {
  beforeEach(() => void vi.stubEnv('PATH', ''));
  afterEach(() => vi.unstubAllEnvs());
  const denied = async (files) => denials(await checkIn(folderWith(files), ['.'], { distribution: 'helm' }));

  it.each([
    [{}, {}, true],
    [{ condition: 'coredns.enabled' }, {}, true],
    [{ condition: 'dns.up, other.up' }, { other: { up: false } }, false],
    [{ tags: ['a', 'b'] }, { tags: { a: false } }, false],
    [{ tags: ['a', 'b'] }, { tags: { a: false, b: true } }, true],
    [{ condition: 'dns.up', tags: ['a'] }, { dns: { up: true }, tags: { a: false } }, true],
  ])('a dependency with %j and the values %j is judged: %s', async (fields, values, isJudged) => {
    const chart = { name: 'coredns', dependencies: [{ name: 'coredns', version: '1.46.2', ...fields }] };
    const files = { 'Chart.yaml': yamlOf(chart), 'values.yaml': yamlOf({ ...values, coredns: LATEST }) };
    expect(await denied(files)).toEqual(isJudged ? ['version-match'] : []);
  });

  it.each([
    [{ valuesInline: LATEST }, true],
    [{ valuesInline: LATEST, valuesFile: 'good.yaml' }, true],
    [{ valuesInline: LATEST, valuesFile: 'good.yaml', valuesMerge: 'merge' }, false],
    [{ valuesInline: LATEST, valuesMerge: 'merge' }, false],
    [{ valuesInline: { replicaCount: 2 }, valuesFile: 'bad.yaml', valuesMerge: 'replace' }, false],
    [{ valuesFile: 'bad.yaml', valuesMerge: 'replace' }, true],
  ])('helmCharts with %j is denied: %s', async (fields, isDenied) => {
    const files = {
      'kustomization.yaml': yamlOf({ helmCharts: [{ name: 'coredns', version: '1.46.2', ...fields }] }),
      'good.yaml': yamlOf({ image: { tag: '1.13.1' } }),
      'bad.yaml': yamlOf(LATEST),
    };
    expect(await denied(files)).toEqual(isDenied ? ['version-match'] : []);
  });

  it('a chart that was asked for stops the run', async () => {
    await expect(check({ 'a.yaml': flux({}) }, { chart: '.' })).rejects.toThrow(
      /helm template failed .* it is not on PATH/,
    );
  });
});
