import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { checkIn } from './repository.js';
import { check, configWith, folderWith, running, yamlOf } from './support.js';

const annotated = (object, annotations) => ({ ...object, metadata: { ...object.metadata, annotations } });
const edited = (from, to) => corednsConfigMap(corefile().replace(from, to));

describe('a variable that the sync fills in', () => {
  it('only warns, and hides no other fault', async () => {
    const text = yamlOf(configWith('loadbalence')).replace('/etc/resolv.conf', '${UPSTREAM}');
    const { findings } = await check({ 'a.yaml': text });
    expect(findings.map(({ severity, message }) => `${severity} ${message}`)).toEqual([
      expect.stringMatching(/^deny .*loadbalence/),
      expect.stringMatching(/^warn .*The sync may fill in \$\{UPSTREAM\}/),
    ]);
  });

  it('is not taken for another cluster domain', async () => {
    const live = [configWith(), running('1.11.3')];
    const { summary } = await check({ 'a.yaml': yamlOf(edited('cluster.local', '${DOMAIN}')) }, { live });
    expect(summary).toContain('a.yaml warn cluster-dns');
  });

  it('is denied where substitution is switched off', async () => {
    const off = annotated(edited('/etc/resolv.conf', '${UPSTREAM}'), {
      'kustomize.toolkit.fluxcd.io/substitute': 'disabled',
    });
    expect((await check({ 'a.yaml': yamlOf(off) })).summary).toEqual(['a.yaml deny corefile-syntax']);
  });

  it('may stand for the replicas', async () => {
    const pods = running('1.13.1');
    pods.spec.replicas = '${REPLICAS}';
    expect((await check({ 'a.yaml': yamlOf(pods) })).summary).toEqual(['a.yaml deny version-match']);
  });
});

const partial = { ...running('1.11.3'), spec: { replicas: 3 } };
const withPort = running('1.11.3');
withPort.spec.template.spec.containers[0].ports = [{ containerPort: '${PORT}' }];

it.each([
  ['SOPS has encrypted it', { ...corednsConfigMap('ENC[AES256_GCM,data:a]'), sops: { version: '3.9.0' } }],
  ['only a part', annotated(partial, { 'kustomize.toolkit.fluxcd.io/ssa': 'merge' })],
  ['only a part', annotated(partial, { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' })],
  ['only a part', partial],
  ['it needs "${PORT}"', withPort],
])('passes over an object and says: %s', async (said, object) => {
  await expect(check({ 'a.yaml': yamlOf(object) })).rejects.toThrow(said);
  const { summary, notices } = await check({ 'a.yaml': yamlOf(object), Corefile: corefile() });
  expect([summary, notices]).toEqual([[], expect.stringContaining(said)]);
});

it('does not count the policy as a skipped manifest', async () => {
  const root = folderWith({ 'a.yaml': yamlOf(configWith()), 'values.yaml': 'policy: {mode: warn}\n' });
  const { report } = await checkIn(root, ['.'], { strict: true, policy: join(root, 'values.yaml') });
  expect([report.notices, report.strictFailure]).toEqual([[], undefined]);
});

it('tells in one sentence of all that does not concern DNS, which --strict lets pass', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const files = Object.fromEntries(names.map((name) => [`templates/${name}.yaml`, '{{ .Values.a }}']));
  const root = folderWith({
    ...files,
    'Chart.yaml': 'name: a\n',
    'package.json': '{"a": 1}',
    Corefile: corefile(),
  });
  const { notices, report } = await checkIn(root, ['.'], { strict: true });
  expect(notices).toMatch(/^Passed over .*: templates\/a\.yaml, .* and 5 more\.$/);
  expect(report.strictFailure).toBeUndefined();
});
