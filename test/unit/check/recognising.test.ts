import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { corednsDeployment } from '../../../scripts/lab/objects.js';
import { checkIn, dnsService } from './repository.js';
import { check, configWith, folderWith, lineOf, renamed, running, yamlOf } from './support.js';

describe('CoreDNS under another name', () => {
  const metadata = { name: 'resolver', namespace: 'dns' };

  it('is judged with its Corefile and its Service, and said to be unguarded', async () => {
    const pods = renamed(running('1.13.1'), metadata);
    pods.spec.template.spec.volumes[0].configMap.name = 'zones';
    const config = renamed(configWith('loadbalence'), { ...metadata, name: 'zones' });
    const { checked, summary, notices } = await check({
      'a.yaml': yamlOf(config, pods, dnsService('front', 'dns')),
    });
    expect(checked).toEqual(['ConfigMap/dns/zones', 'Deployment/dns/resolver', 'Service/dns/front']);
    expect(summary).toEqual(['a.yaml deny corefile-syntax', 'a.yaml deny version-match']);
    expect(notices).toMatch(/^dns\/resolver is CoreDNS, but the webhook would not guard it.*targets\.$/);
  });

  it('is not a tool that is named after it', async () => {
    const tool = renamed(corednsDeployment('example.com/coredns-guard:0.1.0'), metadata);
    Object.assign(tool.spec.template.spec.containers[0], { name: 'guard', args: ['serve'] });
    const { checked, notices } = await check({ 'a.yaml': yamlOf(configWith(), tool) });
    expect([checked, notices]).toEqual([['ConfigMap/kube-system/coredns'], '']);
  });
});

describe('a known kind in the wrong group', () => {
  it.each(['v1', 'app/v1', 'apps.k8s.io/v1'])(
    'stops the run for %s, which cannot have it',
    async (apiVersion) => {
      await expect(check({ 'a.yaml': yamlOf({ ...running('1.11.3'), apiVersion }) })).rejects.toThrow(
        `Kubernetes has no Deployment in "${apiVersion}". Write "apiVersion: apps/v1".`,
      );
    },
  );

  it('is said where the group may be a custom one', async () => {
    const { notices } = await check({
      'a.yaml': yamlOf({ ...running('1.11.3'), apiVersion: 'example.com/v1' }, configWith()),
    });
    expect(notices).toContain('Did not check Deployment/kube-system/coredns at a.yaml:1: its apiVersion is');
  });
});

const head = (apiVersion, kind, name = 'coredns') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}, namespace: kube-system}\nspec:\n`;
const FLUX = `${head('helm.toolkit.fluxcd.io/v2', 'HelmRelease')}  chart: {spec: {chart: coredns}}\n`;
const ARGO = head('argoproj.io/v1alpha1', 'Application');
const ARGO_HELM = `${ARGO}  source:\n    chart: coredns\n    helm:\n`;
const RANCHER = `${head('helm.cattle.io/v1', 'HelmChart')}  chart: https://example.com/coredns-1.46.2.tgz\n`;
const checkText = (text, options?) => checkIn(folderWith({ 'a.yaml': text }), ['a.yaml'], options);

describe('an object that installs CoreDNS', () => {
  it.each([
    ['Flux values', `${FLUX}  values:\n    image:\n      tag: latest\n`],
    [
      'a Flux image override',
      `${head('kustomize.toolkit.fluxcd.io/v1', 'Kustomization')}  images:\n  - name: coredns/coredns\n    newTag: latest\n`,
    ],
    [
      'Argo CD values',
      `${ARGO_HELM}      values: |\n        replicaCount: 2\n        image:\n          tag: latest\n`,
    ],
    [
      'valuesObject, over values',
      `${ARGO_HELM}      values: 'image: {tag: 1.11.3}'\n      valuesObject: {image: {tag: latest}}\n`,
    ],
    [
      'a parameter, over both',
      `${ARGO_HELM}      valuesObject: {image: {tag: 1.11.3}}\n      parameters:\n      - {name: image.tag, value: latest}\n`,
    ],
    [
      'one of several sources',
      `${ARGO}  sources:\n  - {ref: values}\n  - chart: coredns\n    helm: {valuesObject: {image: {tag: latest}}}\n`,
    ],
    [
      "Argo CD's Kustomize images",
      `${ARGO}  source:\n    kustomize:\n      images:\n      - nginx:1\n      - coredns=example.com:5000/dns:latest\n`,
    ],
    [
      'an ApplicationSet',
      `${head('argoproj.io/v1alpha1', 'ApplicationSet')}  template:\n    spec:\n      source: {chart: coredns, helm: {valuesObject: {image: {tag: latest}}}}\n`,
    ],
    ['valuesContent', `${RANCHER}  valuesContent: |-\n    image:\n      tag: latest\n`],
    [
      'set, over valuesContent',
      `${RANCHER}  valuesContent: 'image: {tag: 1.11.3}'\n  set: {image.tag: latest}\n`,
    ],
  ])('has its tag judged in %s', async (_, text) => {
    expect((await checkText(text)).found).toEqual([`a.yaml:${lineOf(text, 'latest')} deny version-match`]);
    const good = await checkText(text.replace('latest', '1.11.3'), { strict: true });
    expect([good.found, good.report.strictFailure]).toEqual([[], undefined]);
  });

  it('has its repository judged without a tag', async () => {
    const files = { 'a.yaml': `${FLUX}  values: {image: {repository: example.com/coredns}}\n` };
    const { summary, notices } = await check(files, { policy: { images: { allow: ['registry.k8s.io'] } } });
    expect(summary).toEqual(['a.yaml deny image-allowlist']);
    expect(notices).toContain('may be newer than those that this coredns-guard knows');
  });

  it('is not denied for a repository that unseen values may set', async () => {
    const files = { 'a.yaml': `${FLUX}  valuesFrom: [{name: a}]\n  values: {image: {tag: 1.11.3}}\n` };
    expect((await check(files, { policy: { images: { allow: ['example.com'] } } })).summary).toEqual([]);
  });

  it.each([
    [`${FLUX}  valuesFrom: [{name: a}]\n`, 'valuesFrom of HelmRelease/kube-system/coredns at a.yaml:6'],
    [`${FLUX}  values: {servers: 5}\n`, 'servers of HelmRelease'],
    [`${FLUX}  values: {image: {tag: '\${TAG}'}}\n`, 'the placeholder in image.tag of HelmRelease'],
    [`${ARGO_HELM}      valueFiles: [a.yaml]\n`, 'valueFiles of Application'],
    [`${RANCHER}  valuesContent: 'image: ['\n`, 'valuesContent, which is not valid YAML,'],
  ])('says what it could not judge (%#)', async (text, said) => {
    const { found, notices, report } = await checkText(text, { strict: true });
    expect(found).toEqual([]);
    expect(notices).toContain(said);
    expect(report.strictFailure).toContain('something was not checked');
  });

  it("leaves other charts alone, the guard's own included", async () => {
    const text = `${FLUX.replaceAll('coredns', 'coredns-guard')}  values: {image: {repository: a/coredns-guard, tag: latest}}\n`;
    expect((await checkText(text)).notices).toMatch(/^Nothing to check/);
  });
});

it.each([
  ['a clean input', yamlOf(configWith()), undefined],
  ['one about something else', 'kind: Secret', 'there was nothing to check'],
  ['a warning', readFileSync('test/fixtures/check/inputs/coredns-custom.yaml'), 'there are warnings'],
])('--strict on %s', async (_, text, reason) => {
  const { report } = await checkText(text, { strict: true });
  expect(report.strictFailure).toEqual(reason && expect.stringContaining(reason));
});

describe('patches to manifests that lie elsewhere', () => {
  const patches = (name) => [{ target: { kind: 'Deployment', name }, patch: '[]' }];

  it.each([
    ['kustomize.toolkit.fluxcd.io/v1', 'Kustomization', (name) => ({ patches: patches(name) })],
    [
      'argoproj.io/v1alpha1',
      'Application',
      (name) => ({ source: { kustomize: { patches: patches(name) } } }),
    ],
  ])('in a %s %s are said to be unchecked if they mention CoreDNS', async (apiVersion, kind, specFor) => {
    const noticesFor = async (name) =>
      (
        await check({
          'a.yaml': yamlOf(
            { apiVersion, kind, metadata: { name: 'infra' }, spec: specFor(name) },
            configWith(),
          ),
        })
      ).notices;
    expect(await noticesFor('coredns')).toContain(`Did not check patches of ${kind}/`);
    expect(await noticesFor('web')).not.toContain('patches');
  });
});
