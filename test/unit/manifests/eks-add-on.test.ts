import { describe, expect, it } from 'vitest';
import { corefile } from '../../../scripts/lab/objects.js';
import { checkIn, repositoryWith, withoutKubernetes } from '../check/repository.js';
import { check, lineOf, yamlOf } from '../check/support.js';
import { denials, object } from './helm/releases.js';

const json = (values) => JSON.stringify(values, undefined, 2);
const VERSION = 'v1.11.4-eksbuild.2';
const eksctl = (configurationValues) =>
  yamlOf({
    apiVersion: 'eksctl.io/v1alpha5',
    kind: 'ClusterConfig',
    metadata: { name: 'shop' },
    addons: [
      { name: 'vpc-cni', configurationValues: '{"corefile": "x"}' },
      { name: 'coredns', version: VERSION, configurationValues },
    ],
  });

describe.each([
  ["eksctl's YAML", 'a.yaml', (values) => eksctl(yamlOf(values))],
  ["eksctl's JSON", 'a.yaml', (values) => eksctl(json(values))],
  [
    "ACK's Addon",
    'a.yaml',
    (values) =>
      yamlOf(
        object('eks.services.k8s.aws/v1alpha1', 'Addon', {
          name: 'coredns',
          configurationValues: json(values),
        }),
      ),
  ],
  [
    "Crossplane's",
    'a.yaml',
    (values) =>
      yamlOf(
        object('eks.aws.upbound.io/v1beta1', 'Addon', {
          forProvider: { addonName: 'coredns', configurationValues: yamlOf(values) },
        }),
      ),
  ],
  ['the bare JSON', 'a.json', json],
])("EKS's add-on in %s", (_, file, written) => {
  it('passes with a good Corefile', async () => {
    const { summary, report } = await check(
      { [file]: written({ corefile: corefile(), replicaCount: 3 }) },
      { strict: true },
    );
    expect([summary, report.results.length, report.strictFailure]).toEqual([[], 1, undefined]);
  });

  it('is denied at the line of a typo', async () => {
    const text = written({ corefile: corefile({ plugins: ['loadbalence'] }) });
    expect((await check({ [file]: text })).findings).toMatchObject([
      { rule: 'corefile-syntax', severity: 'deny', line: lineOf(text, 'loadbalence') },
    ]);
  });

  it('must answer Service names and the probes', async () => {
    const text = withoutKubernetes(corefile()).replace('    ready\n', '');
    expect(denials(await check({ [file]: written({ corefile: text }) })).sort()).toEqual([
      'cluster-dns',
      'probe-target',
    ]);
  });
});

it("judges the Corefile for the add-on's version", async () => {
  const text = eksctl(json({ corefile: corefile({ plugins: ['multisocket'] }) }));
  expect(denials(await check({ 'a.yaml': text }))).toEqual(['corefile-version']);
});

it('judges its pod too', async () => {
  const files = (memory) => ({
    'a.yaml': eksctl(json({ resources: { limits: { memory }, requests: { memory } } })),
  });
  expect(
    denials(await checkIn(repositoryWith(files('170Mi'), files('4Mi')), ['.'], { base: 'main' })),
  ).toEqual(['pod-start']);
});
