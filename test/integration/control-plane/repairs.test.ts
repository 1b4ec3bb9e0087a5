// The ways out of an outage, and the writes around the Deployment and its Corefile.
import { expect, it, describe } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import {
  corednsConfigMap,
  corednsDeployment,
  corefile,
  grant,
  kubeadmConfigMap,
} from '../../../scripts/lab/objects.js';
import {
  expectAdmitted,
  expectClean,
  expectDenied,
  expectWarned,
  image,
  running,
  useControlPlane,
} from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';

const SHIPPED = image('1.11.3');
const TOO_NEW = image('1.13.1');

const EDIT = { apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments'], verbs: ['*'] };
const BREAK_GLASS = { apiGroups: ['coredns-guard.io'], resources: ['policies'], verbs: ['break-glass'] };
const ROLES = [
  ...grant('developer', { kind: 'User', name: 'developer' }, [EDIT]),
  ...grant('on-call', { kind: 'Group', name: 'on-call' }, [EDIT, BREAK_GLASS]),
];

const describeCluster = await describeWith(...controlPlanePrograms());

describeCluster('repairs', () => {
  const users = { developer: [], responder: ['on-call'] };
  const { guarded } = useControlPlane({ users }, { kubernetesVersion: '1.32.3' });

  describe('a forced replace, which deletes before it creates', () => {
    const replace = ['replace', '--force', '-f', '-'];

    it('may bring back a Deployment that was already out of policy', async () => {
      const cluster = await guarded({ live: running(TOO_NEW) });
      const before = await cluster.deployment();

      expectWarned(await cluster.kubectl(replace, { input: corednsDeployment(TOO_NEW) }), '[version-match]');
      expect((await cluster.deployment()).uid).not.toBe(before.uid);
    });

    it('may bring back a Corefile that was already wrong', async () => {
      const wrong = corefile({ plugins: ['lgo'] });
      const cluster = await guarded({ live: running(SHIPPED, wrong) });

      expectWarned(await cluster.kubectl(replace, { input: corednsConfigMap(wrong) }), '[corefile-syntax]');
    });

    it('may not bring in a new fault, and the old object can then be put back', async () => {
      const cluster = await guarded({ live: running(TOO_NEW) });

      const input = corednsDeployment(image('1.13.2'));
      input.spec.template.spec.containers[0].args = ['-config', '/etc/coredns/Corefile'];
      expectDenied(await cluster.kubectl(replace, { input }), 'pod-start', 'coredns-guard restore');
      expectAdmitted(await cluster.apply(corednsDeployment(TOO_NEW)));
    });
  });

  describe('break-glass', () => {
    const apply = ['apply', '-f', '-'];
    const withReason = (reference, reason) =>
      corednsDeployment(reference, { annotations: { 'coredns-guard.io/break-glass': reason } });

    it('exempts only the write that sets or changes the annotation', async () => {
      const cluster = await guarded({ live: [...running(SHIPPED), ...ROLES] });
      const write = (input) => cluster.kubectl(apply, { input, user: 'responder' });

      expectDenied(await write(corednsDeployment(TOO_NEW)), 'version-match');
      expectAdmitted(await write(withReason(TOO_NEW, 'outage')));
      expectDenied(await write(withReason(image('1.13.2'), 'outage')), 'version-match');
      expectAdmitted(await write(withReason(image('1.13.2'), 'outage, second try')));
    });

    it('does nothing for a user without the verb', async () => {
      const cluster = await guarded({ live: [...running(SHIPPED), ...ROLES] });

      const verdict = await cluster.kubectl(apply, {
        input: withReason(TOO_NEW, 'outage'),
        user: 'developer',
      });
      expectDenied(verdict, 'version-match');
      expect([verdict.message, ...verdict.warnings].join('\n')).toContain('break-glass');
    });

    it('does nothing when the policy switches it off', async () => {
      const cluster = await guarded({ live: running(SHIPPED), policy: { breakGlass: false } });

      expectDenied(await cluster.apply(withReason(TOO_NEW, 'outage')), 'version-match');
    });
  });

  it('exempts the groups that the policy names, and nobody else', async () => {
    const policy = { exempt: { groups: ['on-call'] } };
    const cluster = await guarded({ live: [...running(SHIPPED), ...ROLES], policy });
    const setImage = ['set', 'image', 'deployment/coredns', `coredns=${TOO_NEW}`];

    expectDenied(await cluster.kubectl(setImage, { user: 'developer' }), 'version-match');
    expectAdmitted(await cluster.kubectl(setImage, { user: 'responder' }));
  });

  it('warns when the ConfigMap is deleted, but only while it is mounted', async () => {
    const cluster = await guarded({ live: running(SHIPPED) });

    expectWarned(await cluster.kubectl(['delete', 'configmap/coredns']), 'kube-system/coredns');
    expectAdmitted(await cluster.apply(corednsConfigMap()));
    expectAdmitted(await cluster.kubectl(['delete', 'deployment/coredns']));
    expectClean(await cluster.kubectl(['delete', 'configmap/coredns']));
  });

  it('holds the image that kubeadm-config implies to the allowlist', async () => {
    const config = (fields) => kubeadmConfigMap({ kubernetesVersion: 'v1.32.3', ...fields });
    const policy = { images: { allow: ['mirror.example.com/k8s/'] } };
    const mirror = { imageRepository: 'mirror.example.com/k8s' };
    const elsewhere = { imageRepository: 'other.example.com' };
    const cluster = await guarded({ live: [config(mirror)], policy });

    expectDenied(await cluster.apply(config(elsewhere)), 'image-allowlist', 'other.example.com/coredns');
    expectDenied(await cluster.apply(config({ ...mirror, dns: elsewhere })), 'image-allowlist');
    expectDenied(await cluster.apply(config({ ...mirror, dns: { imageTag: 'v1 11' } })), 'image-reference');
    expectAdmitted(await cluster.apply(config({ ...mirror, dns: { imageTag: 'v1.11.4' } })));
    expectClean(await cluster.apply(config({ ...elsewhere, dns: { disabled: true } })));
  });

  it.each([
    { mode: 'warn', warnings: [expect.stringContaining('[version-match]')] },
    { mode: 'audit', warnings: [] },
  ])('admits a wrong image in $mode mode, and logs it', async ({ mode, warnings }) => {
    const cluster = await guarded({ live: running(SHIPPED), policy: { mode } });

    const verdict = await cluster.apply(corednsDeployment(TOO_NEW));
    expectAdmitted(verdict);
    expect(verdict.warnings.filter((warning) => !warning.includes('[version-advisory]'))).toEqual(warnings);
    await expect
      .poll(() => cluster.guard.logs(), { timeout: 30_000 })
      .toContainEqual(
        expect.objectContaining({ user: 'admin', rules: expect.arrayContaining(['version-match']) }),
      );
  });
});
