// The real kubeadm must get through the guard on its first try, unless it is about to break DNS.
import { expect, it, onTestFinished } from 'vitest';
import { ControlPlane, controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GuardedCluster } from '../../../scripts/lab/guarded-cluster.js';
import { runKubeadm, type KubeadmOptions } from '../../../scripts/lab/kubeadm.js';
import { corefile } from '../../../scripts/lab/objects.js';
import { image, running, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { isLongRun } from '../../support/long-run.js';
import { account, node, taint } from '../../support/surroundings.js';

/** The phases of `kubeadm init` and `kubeadm upgrade` that touch guarded objects, in their order. */
async function install({ plane }: GuardedCluster, options: KubeadmOptions) {
  const upload = await runKubeadm(plane, 'upload-config kubeadm', options);
  expect(upload.code, upload.stderr).toBe(0);
  return runKubeadm(plane, 'addon coredns', options);
}

/** kubeadm retries a denial and hides warnings, so its success alone would not show that there were none. */
async function expectSmoothInstall(
  cluster: GuardedCluster,
  options: KubeadmOptions,
  warnings: string[] = [],
) {
  const [rejected, counted] = [await rejections(cluster), await decisions(cluster)];
  const { code, stderr } = await install(cluster, options);
  expect(code, stderr).toBe(0);
  expect(await rejections(cluster)).toEqual(rejected);
  const risen = (await decisions(cluster)).filter((sample) => !counted.includes(sample));
  expect(new Set(risen.map((sample) => /rule="(.+?)"/.exec(sample)?.[1]))).toEqual(new Set(warnings));
}

/** The guard's counts of the reviews in which a rule had a finding. */
async function decisions({ guard }: GuardedCluster): Promise<string[]> {
  const metrics = await (await fetch(`${guard.opsUrl}/metrics`)).text();
  return metrics.match(/^coredns_guard_decisions_total\{.*$/gm) ?? [];
}

async function rejections({ plane }: GuardedCluster) {
  const { text } = await plane.request('/metrics');
  return text.match(/^apiserver_admission_webhook_rejection_count\{.*"\w+\.coredns-guard\.io".*$/gm);
}

const describeCurrent = await describeWith(...controlPlanePrograms('1.34.3'), 'kubeadm@1.34.3');

describeCurrent('kubeadm 1.34.3', () => {
  const version = '1.34.3';
  const { guarded } = useControlPlane({ version });

  it('installs CoreDNS, twice', async () => {
    // As in a real install, the one node is tainted and not yet ready.
    const live = [node('a', taint('node-role.kubernetes.io/control-plane')), account('default')];
    const cluster = await guarded({ rbac: [], live });
    onTestFinished(() => cluster.plane.mustRequest('/api/v1/nodes/a', { method: 'DELETE' }));

    await expectSmoothInstall(cluster, { version });
    await expectSmoothInstall(cluster, { version });
    expect((await cluster.deployment()).image).toBe(image('1.12.1'));
  });

  it('upgrades a 1.11.3 install', async () => {
    const cluster = await guarded({ live: running(image('1.11.3'), corefile()) });

    await expectSmoothInstall(cluster, { version });
    expect((await cluster.deployment()).image).toBe(image('1.12.1'));
  });

  it('migrates a 1.6.7 install whose Corefile has `upstream`', async () => {
    const old = corefile({ kubernetes: ['upstream'] });
    const cluster = await guarded({ live: running('registry.k8s.io/coredns:1.6.7', old) });

    // All three are about 1.6.7, which runs on while kubeadm swaps the Corefile under it.
    await expectSmoothInstall(cluster, { version }, ['corefile-version', 'corefile-lint', 'version-match']);
    expect(await cluster.deployment()).toMatchObject({ image: image('1.12.1'), mountedKey: 'Corefile' });
    const { data } = await cluster.configMap();
    expect(data['Corefile-backup']).toBe(old);
    expect(data.Corefile).not.toContain('upstream');
  });
});

function upgradeFromOldKubeadm() {
  async function upgradedControlPlane(dns?: object) {
    const plane = await ControlPlane.start({ version: '1.18.8' });
    onTestFinished(() => plane.stop());
    const cluster = await GuardedCluster.start(plane, { rbac: [] });
    onTestFinished(() => cluster.stop());
    await expectSmoothInstall(cluster, { version: '1.18.8', dns });
    await plane.restart('1.20.3');
    return cluster;
  }

  it('moves the Corefile and then the image', async () => {
    const cluster = await upgradedControlPlane();

    // Between the two writes, a restarted 1.6.7 would fail on max_concurrent.
    await expectSmoothInstall(cluster, { version: '1.20.3' }, ['corefile-version']);
    expect(await cluster.deployment()).toMatchObject({
      image: 'k8s.gcr.io/coredns:1.7.0',
      mountedKey: 'Corefile',
    });
    expect((await cluster.configMap()).data.Corefile).toContain('max_concurrent');
  });

  // Unguarded, kubeadm leaves 1.6.7 with a Corefile that only 1.6.8 and later can start.
  it('is refused before it changes anything when `dns.imageTag` pins 1.6.7', async () => {
    const dns = { imageTag: '1.6.7' };
    const cluster = await upgradedControlPlane(dns);
    const before = [await cluster.configMap(), await cluster.deployment()];

    const { code, stderr } = await install(cluster, { version: '1.20.3', dns });
    expect(code).not.toBe(0);
    expect(stderr).toMatch(/\[corefile-version\].*max_concurrent/);
    expect([await cluster.configMap(), await cluster.deployment()]).toEqual(before);
    expect(await rejections(cluster)).not.toBeNull();
  });
}

if (isLongRun) {
  const programs = ['kube-apiserver@1.20.3', 'kubeadm@1.18.8', 'kubeadm@1.20.3'] as const;
  const describeOld = await describeWith(...controlPlanePrograms('1.18.8'), ...programs);
  describeOld('kubeadm 1.20.3, upgrading what kubeadm 1.18.8 installed', upgradeFromOldKubeadm);
}
