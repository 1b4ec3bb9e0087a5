import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { diffJson } from '../../../src/cli/diff/json.js';
import { diffPaths } from '../../../src/cli/diff/run.js';
import { explainJson } from '../../../src/cli/explain/json.js';
import { explainNames } from '../../../src/cli/explain/run.js';
import { checkIn, repositoryWith } from './repository.js';
import { configWith, folderWith, lineOf, yamlOf } from './support.js';

const indented = (text, width) => text.replace(/^(?=.)/gm, ' '.repeat(width));
const head = (apiVersion, kind, name = 'coredns') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}, namespace: kube-system}\n`;
const RELEASE = `${head('helm.toolkit.fluxcd.io/v2', 'HelmRelease')}spec:\n`;
const flux = (values, rest = '') =>
  `${RELEASE}  chart: {spec: {chart: coredns}}\n${rest}  values:\n${indented(values, 4)}`;
const argo = (source) => `${head('argoproj.io/v1alpha1', 'Application')}spec:\n${source}`;
const rke2 = (values) =>
  `${head('helm.cattle.io/v1', 'HelmChartConfig', 'rke2-coredns')}spec:\n  valuesContent: |\n${indented(values, 4)}`;
const holder = (values) => `${head('v1', 'ConfigMap', 'v')}data:\n  values.yaml: |\n${indented(values, 4)}`;
const FROM_MAP = '{kind: ConfigMap, name: v}';

const TAG = 'image: {tag: 1.11.3}\n';
const KUBERNETES = `  - name: kubernetes
    parameters: cluster.local in-addr.arpa ip6.arpa
    configBlock: |-
      pods insecure
      fallthrough in-addr.arpa ip6.arpa
`;
const SERVERS = `servers:
- zones: [{zone: ., scheme: 'dns://'}]
  port: 53
  plugins:
  - name: errors
  - name: health
  - name: ready
${KUBERNETES}  - {name: forward, parameters: . /etc/resolv.conf}
  - {name: cache, parameters: 30}
  - name: loop
  - name: reload
`;
const GOOD = TAG + SERVERS;
const TYPO = GOOD.replace('fallthrough', 'falthrough');

const checked = (files, options?) => checkIn(folderWith(files), ['.'], options);
const changed = (before, after) =>
  checkIn(repositoryWith({ 'a.yaml': before }, { 'a.yaml': after }), ['.'], { base: 'main' });
const denials = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'deny').map(({ rule }) => rule);

describe("the Corefile in a chart's values", () => {
  it.each([
    ['a HelmRelease', (values) => ({ 'a.yaml': flux(values) })],
    [
      'one that refers to its chart',
      (values) => ({
        'a.yaml': `${RELEASE}  chartRef: {kind: OCIRepository, name: dns}\n  values:\n${indented(values, 4)}`,
        'b.yaml': `${head('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'dns')}spec: {url: 'oci://example.com/coredns'}\n`,
      }),
    ],
    [
      'valuesFrom',
      (values) => ({
        'a.yaml': holder(values),
        'b.yaml': flux('replicaCount: 2\n', `  valuesFrom: [${FROM_MAP}]\n`),
      }),
    ],
    [
      'an Application',
      (values) => ({
        'a.yaml': argo(`  source:\n    chart: coredns\n    helm:\n      values: |\n${indented(values, 8)}`),
      }),
    ],
    [
      'a file of another source',
      (values) => ({
        'dns/a.yaml': values,
        'apps/b.yaml': argo(
          '  sources: [{ref: git}, {chart: coredns, helm: {valueFiles: [$git/dns/a.yaml]}}]\n',
        ),
      }),
    ],
    [
      'a chart that depends on it',
      (values) => ({
        'values.yaml': `dns:\n${indented(values, 2)}`,
        'Chart.yaml': 'name: platform\ndependencies: [{name: coredns, alias: dns}]\n',
      }),
    ],
    ['a HelmChartConfig', (values) => ({ 'a.yaml': rke2(values) })],
  ])('is judged in %s', async (_, filesWith) => {
    const good = await checked(filesWith(GOOD), { strict: true });
    expect([good.found, good.report.results.length, good.report.strictFailure]).toEqual([[], 1, undefined]);
    const [[file, text]] = Object.entries(filesWith(TYPO));
    expect((await checked(filesWith(TYPO))).found).toEqual([
      `${file}:${lineOf(text, 'falthrough')} deny corefile-syntax`,
    ]);
  });

  it('is judged in helmCharts, which is not built', async () => {
    const { found } = await checked({
      'kustomization.yaml': 'helmCharts: [{name: coredns, valuesFile: v.yaml}]\n',
      'v.yaml': TYPO,
    });
    expect(found).toEqual([`v.yaml:${lineOf(TYPO, 'falthrough')} deny corefile-syntax`]);
  });

  it.each([flux, rke2])('is judged without a tag (%#)', async (release) => {
    expect(denials(await checked({ 'a.yaml': release(TYPO.replace(TAG, '')) }))).toEqual(['corefile-syntax']);
  });

  it.each([
    ['its own servers', GOOD],
    ["the chart's defaults", 'replicaCount: 2\n'],
  ])('must not lose the Service names of %s', async (_, before) => {
    expect(denials(await changed(flux(before), flux(GOOD.replace(KUBERNETES, ''))))).toEqual(['cluster-dns']);
  });

  it('gets the cluster domain from RKE2', async () => {
    const after = GOOD.replace('cluster.local ', '');
    expect(denials(await changed(rke2(GOOD), rke2(after)))).toEqual([]);
    expect(denials(await changed(flux(GOOD), flux(after)))).toEqual(['cluster-dns']);
  });

  it("must answer the chart's probes, unless they are off", async () => {
    const values = GOOD.replace('  - name: ready\n', '');
    expect(denials(await checked({ 'a.yaml': flux(values) }))).toEqual(['probe-target']);
    expect((await checked({ 'a.yaml': flux(`${values}readinessProbe: {enabled: false}\n`) })).found).toEqual(
      [],
    );
  });

  it('is not judged where the chart does not write it', async () => {
    const config = yamlOf(configWith());
    const { found } = await checked({
      'a.yaml': flux(`${TYPO}deployment: {skipConfig: true}\n`),
      'b.yaml': config,
    });
    expect(found).toEqual([]);
  });

  it.each([
    ['a later Secret', `[${FROM_MAP}, {kind: Secret, name: s}]`],
    ['a targetPath', `[{kind: Secret, name: s, targetPath: 'servers[0].plugins'}, ${FROM_MAP}]`],
  ])('is not denied where %s may override it', async (_, from) => {
    const result = await checked({ 'a.yaml': holder(TYPO), 'b.yaml': flux(TAG, `  valuesFrom: ${from}\n`) });
    expect([denials(result), result.notices]).toEqual([
      [],
      expect.stringContaining('Did not check valuesFrom'),
    ]);
  });

  it('is said to be unchecked where Go would print a value in its own way', async () => {
    const text = flux(GOOD.replace('parameters: 30', 'parameters: [30]'));
    const { found, notices } = await checked({ 'a.yaml': text });
    expect([found, notices]).toEqual([
      [],
      expect.stringMatching(`servers of .* at a.yaml:${lineOf(text, '[30]')}`),
    ]);
  });
});

describe('the other commands read the same Corefile', () => {
  const root = () =>
    folderWith({ 'good.yaml': flux(GOOD), 'broken.yaml': flux(GOOD.replace(KUBERNETES, '')) });

  it.each([
    ['good.yaml', 'answered'],
    ['broken.yaml', 'forwarded'],
  ])('explain -f %s', async (file, outcome) => {
    const report = await explainNames(['web.shop.svc.cluster.local.'], { filename: [join(root(), file)] });
    expect(explainJson(report).queries).toMatchObject([{ outcome }]);
  });

  it('diff', async () => {
    const folder = root();
    const { changes } = diffJson(await diffPaths(join(folder, 'good.yaml'), join(folder, 'broken.yaml'), {}));
    expect(changes).toContainEqual(
      expect.objectContaining({
        before: expect.objectContaining({ plugin: 'kubernetes' }),
        after: expect.objectContaining({ outcome: 'forwarded' }),
      }),
    );
  });
});
