import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../../scripts/lab/objects.js';
import { dnsService, withoutKubernetes } from '../../check/repository.js';
import { check, configWith, renamed, running, yamlOf } from '../../check/support.js';
import { flux } from '../../manifests/helm/releases.js';

const FOLDER = { folder: true };
const TEMPLATE = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: coredns}\ndata: {{ .Values.data }}\n';
const misplaced = (object) => yamlOf(renamed(object, { ...object.metadata, namespace: 'kube-sytem' }));

describe('a run that checked nothing', () => {
  it.each([
    ['an empty folder', {}, 'the input is empty'],
    ['an empty file', { 'a.yaml': '' }, 'the input is empty'],
    ['only comments', { 'a.yaml': '---\n# Source: a\n---\n' }, 'the input is empty'],
    ['an unrendered template', { 'a.yaml': TEMPLATE }, 'a.yaml:4: this is an unrendered template'],
    [
      "a slip in the ConfigMap's namespace",
      { 'a.yaml': misplaced(configWith()) },
      'ConfigMap/kube-sytem/coredns',
    ],
    ["one in the Service's", { 'a.yaml': misplaced(dnsService()) }, 'Service/kube-sytem/kube-dns'],
    [
      "a slip in a release's kind",
      { 'a.yaml': flux({}).replace('HelmRelease', 'Helmrelease') },
      'Write "HelmRelease"',
    ],
    ["a chart's values alone", { 'a.yaml': 'servers:\n- plugins: []\n' }, "values of CoreDNS's chart"],
  ])('stops with the cause for %s', async (_, files, cause) => {
    await expect(check(files, FOLDER)).rejects.toThrow(cause);
  });

  it.each([
    ['objects', { 'a.yaml': 'apiVersion: v1\nkind: Secret\n' }],
    ['other files', { 'package.json': '{"name": "web"}' }],
    ['an empty List', { 'a.yaml': 'apiVersion: v1\nkind: List\nitems: []\n' }],
    ['a template', { 'a.yaml': TEMPLATE.replace('coredns', 'web') }],
  ])('passes %s with nothing about DNS', async (_, files) => {
    expect((await check(files, FOLDER)).notices).toMatch(/^Nothing to check/);
  });
});

it('denies a first install that resolves no Service name', async () => {
  const objects = [corednsConfigMap(withoutKubernetes(corefile())), running('1.11.3'), dnsService()];
  expect((await check({ 'a.yaml': yamlOf(...objects) })).summary).toContain('a.yaml deny cluster-dns');
});

it("judges a chart's values that are named", async () => {
  const values = yamlOf({ servers: [{ port: 53, plugins: [{ name: 'helth' }] }] });
  const { findings } = await check({ 'a.yaml': values });
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: 'corefile-syntax', severity: 'deny', line: 4 }),
  );
});

describe('coredns-custom alone', () => {
  const custom = (data) => ({
    'a.yaml': yamlOf(renamed(corednsConfigMap(data), { name: 'coredns-custom' })),
  });
  const hosts = (...lines) => ({ 'a.override': `hosts {\n  192.0.2.1 a.example.com\n${lines.join('')}}\n` });
  const STUB = { 'a.server': 'corp.example.com:53 {\n  forward . 192.0.2.10\n}\n' };

  it.each([
    ['aks', hosts('  fallthrough\n'), []],
    [
      'aks',
      { 'a.override': 'hosts example.hosts example.org {\n  192.0.2.1 example.org\n  fallthrough\n}\n' },
      [],
    ],
    ['aks', hosts(), ['cluster-dns']],
    ['aks', STUB, []],
    ['k3s', STUB, []],
    ['k3s', { 'a.override': 'rewrite name exact a.example.com web.shop.svc.cluster.local\n' }, []],
    ['k3s', hosts('  fallthrough\n'), ['corefile-syntax']],
    ['k3s', { 'a.override': 'template IN A {\n  rcode NXDOMAIN\n}\n' }, ['cluster-dns']],
    ['k3s', { 'a.server': '.:53 {\n  forward . 192.0.2.10\n}\n' }, ['corefile-syntax']],
    ['auto', hosts('  fallthrough\n'), []],
  ])('is judged inside the Corefile of %s (%#)', async (distribution, data, rules) => {
    const { findings } = await check(custom(data), { distribution });
    const told = rules.length === 0 ? findings : findings.filter(({ severity }) => severity === 'deny');
    expect(told.map(({ rule }) => rule)).toEqual(rules);
  });

  it('loses no names where the real Corefile does not import it', async () => {
    const { summary } = await check(custom(hosts()), { live: [configWith(), running('1.11.3')] });
    expect(summary).not.toContain('a.yaml deny cluster-dns');
  });
});
