import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { objectKey } from '../../../../src/kube/types.js';
import cases from '../../../fixtures/incidents-cluster.json' with { type: 'json' };
import { ALLOW_DNS, DENY_ALL, forApp } from '../../../support/network-policies.js';
import { checkIn, repositoryWith } from '../../check/repository.js';
import { check, configWith, folderWith, renamed, running, yamlOf } from '../../check/support.js';

const fileOf = ({ kind, metadata }) =>
  `${objectKey({ kind, namespace: '', ...metadata }).replaceAll('/', '-')}.yaml`;
const filesOf = (objects) => Object.fromEntries(objects.map((object) => [fileOf(object), yamlOf(object)]));

function withLive({ write, delete: deleted, live, policy, kubernetes }) {
  const options = { live, policy, kubernetesVersion: kubernetes };
  if (write) return check({ 'a.yaml': yamlOf(write) }, options);
  return check({}, { ...options, delete: [join(folderWith({ 'a.yaml': yamlOf(deleted) }), 'a.yaml')] });
}

function sinceBase({ write, delete: deleted, live, policy, kubernetes }) {
  const root = repositoryWith(filesOf(live), write ? filesOf([write]) : { [fileOf(deleted)]: null });
  const file = join(folderWith({ policy: JSON.stringify(policy ?? {}) }), 'policy');
  return checkIn(root, ['.'], { base: 'main', policy: file, kubernetesVersion: kubernetes });
}

describe.each([withLive, sinceBase])('the incidents around CoreDNS, %o', (checked) => {
  it.each(cases.filter(({ needs }) => needs === undefined))('$id: $expect', async (incident) => {
    const { findings } = await checked(incident);
    const { rules, quiet = [] } = incident;
    const told = findings.map(({ rule }) => rule);
    expect(told.filter((rule) => quiet.includes(rule))).toEqual([]);
    expect(told.some((rule) => rules.includes(rule))).toBe(incident.expect === 'warn');
  });
});

describe("other applications' objects", () => {
  const RBAC = 'rbac.authorization.k8s.io';
  const object = (apiVersion, kind, fields = {}, name = 'web') => ({
    apiVersion,
    kind,
    metadata: { name },
    ...fields,
  });
  const OTHERS = [
    object('v1', 'Namespace'),
    object('v1', 'ServiceAccount'),
    object(`${RBAC}/v1`, 'ClusterRole', { rules: 7 }),
    object(`${RBAC}/v1`, 'ClusterRoleBinding', {
      roleRef: { kind: 'ClusterRole', name: 'web' },
      subjects: [{ kind: 'User', name: 'a' }],
    }),
    object('v1', 'ResourceQuota', { spec: { hard: { pods: '0' } } }),
    object('v1', 'Pod'),
    object('networking.k8s.io/v1', 'NetworkPolicy', { spec: { podSelector: {} } }),
  ];

  it('are neither counted nor blamed beside CoreDNS', async () => {
    const files = { 'dns/a.yaml': yamlOf(configWith(), running('1.11.3')), 'web/a.yaml': yamlOf(...OTHERS) };
    const { checked, summary, notices } = await check(files, { folder: true });
    expect([checked.length, summary, notices]).toEqual([2, [], '']);
  });

  it('are nothing to check by themselves', async () => {
    expect((await check({ 'a.yaml': yamlOf(...OTHERS) })).notices).toMatch(/^Nothing to check/);
  });

  it("but CoreDNS's own role needs its Deployment", async () => {
    const role = object(`${RBAC}/v1`, 'ClusterRole', { rules: [] }, 'system:coredns');
    await expect(check({ 'a.yaml': yamlOf(role) })).rejects.toThrow(
      "CoreDNS's Deployment is not in the input",
    );
  });
});

describe('an egress policy', () => {
  const workload = (app) => {
    const pods = renamed(running('1.11.3'), { name: app, namespace: 'shop' });
    pods.spec.template = { metadata: { labels: { app } }, spec: { containers: [{ name: app, image: app }] } };
    return pods;
  };

  it.each([
    ['alone', [DENY_ALL], true],
    ['without a namespace', [renamed(DENY_ALL, { name: 'deny-all' })], true],
    ['beside one that allows DNS', [DENY_ALL, ALLOW_DNS], false],
    ['beside one for the only workload', [DENY_ALL, forApp('web', ALLOW_DNS), workload('web')], false],
    ['beside one for another workload', [DENY_ALL, forApp('web', ALLOW_DNS), workload('api')], true],
  ])('%s is warned of: %#', async (_, objects, isWarned) => {
    const { findings } = await check(filesOf(objects));
    expect(findings.some(({ rule }) => rule === 'network-policy')).toBe(isWarned);
  });
});
