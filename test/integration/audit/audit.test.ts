import { expect, it } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { send } from '../../../scripts/lab/http.js';
import { COREDNS_REPOSITORY, corednsDeployment } from '../../../scripts/lab/objects.js';
import { run } from '../../../scripts/lab/process.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { expectAdmitted, expectDenied, image, running, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';

const describeOnCluster = await describeWith(...controlPlanePrograms());

describeOnCluster('the audit, Events and status', () => {
  const kubernetesVersion = '1.32.3';
  const { plane, guarded } = useControlPlane({}, { kubernetesVersion });

  async function events(text) {
    const { items } = await plane().mustRequest('/api/v1/namespaces/kube-system/events');
    return items.filter(
      ({ source, message }) => source.component === 'coredns-guard' && message.includes(text),
    );
  }
  const firstEvent = (text) => waitFor(`an Event with ${text}`, async () => (await events(text))[0]);

  async function status(...flags) {
    const cluster = ['--kubeconfig', plane().kubeconfig, '--kubernetes-version', kubernetesVersion];
    const { code, stdout } = await run(process.execPath, [GUARD_BUNDLE, 'status', ...cluster, ...flags]);
    return { code, stdout, json: () => JSON.parse(stdout) };
  }

  it('records a denial once, a default, and no dry run', async () => {
    const cluster = await guarded({ live: running(image('1.10.1')) });
    expectDenied(
      await cluster.apply(corednsDeployment(image('1.13.2')), '--dry-run=server'),
      'version-match',
    );
    for (let retry = 0; retry < 3; retry++)
      expectDenied(await cluster.apply(corednsDeployment(image('1.13.1'))), 'version-match');
    expectAdmitted(await cluster.apply(corednsDeployment(COREDNS_REPOSITORY)));

    expect(await firstEvent('Filled in')).toMatchObject({ reason: 'Defaulted', type: 'Normal' });
    const { uid } = await cluster.deployment();
    expect(await firstEvent('1.13.1')).toMatchObject({
      reason: 'Denied',
      type: 'Warning',
      involvedObject: { kind: 'Deployment', uid },
    });
    // The retries may straddle two windows of de-duplication.
    expect((await events('1.13.1')).length).toBeLessThan(3);
    expect(await events('1.13.2')).toEqual([]);
  });

  it('reports what break-glass let in, as an Event, in the metrics and in status', async () => {
    const cluster = await guarded({ live: running(image('1.11.3')) });
    const annotations = { 'coredns-guard.io/break-glass': 'outage 42' };
    expectAdmitted(await cluster.apply(corednsDeployment(image('1.14.2'), { annotations })));

    expect(await firstEvent('Break-glass: "outage 42"')).toMatchObject({
      reason: 'Drift',
      message: expect.stringContaining('[version-match]'),
    });
    const { text } = await send(`${cluster.guard.opsUrl}/metrics`);
    expect(text).toContain('coredns_guard_findings{rule="version-match",severity="deny"} 1');
    expect(text).toContain(
      'coredns_guard_running_version_info{namespace="kube-system",name="coredns",version="1.14.2"} 1',
    );
    expect(text).toContain('coredns_guard_expected_version_info{version="1.11.3",origin="kubeadm"} 1');

    const { code, json } = await status('--output', 'json');
    expect([code, json()]).toMatchObject([
      1,
      {
        healthy: false,
        webhook: { state: 'enforcing' },
        findings: [{ rule: 'version-match', severity: 'deny' }],
        breakGlass: [{ reason: 'outage 42' }],
      },
    ]);
  });

  it.each([
    ['enforce', running(image('1.11.3')), 0, 'enforcing'],
    ['enforce', [], 0, 'enforcing'],
    ['warn', running(image('1.11.3')), 1, 'warning'],
    ['audit', running(image('1.11.3')), 1, 'not enforcing'],
  ])('status, case %#: in %s mode', async (mode, live, code, state) => {
    const cluster = await guarded({ live, policy: { mode } });
    expect(await status()).toMatchObject({
      code,
      stdout: expect.stringMatching(new RegExp(`^Webhook: +${state}\\.`, 'm')),
    });
    if (live.length > 0) expect((await cluster.deployment()).generation).toBe(1);
  });

  it('status tells a webhook that is down from one that denies', async () => {
    const cluster = await guarded({ live: running(image('1.11.3')) });
    await cluster.guard.stop();
    const { code, json } = await status('--output', 'json');
    expect([code, json().webhook.state]).toEqual([1, 'down']);
  });
});
