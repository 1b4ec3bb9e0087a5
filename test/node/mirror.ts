// An air-gapped team's path: lock the mirror, and let the webhook hold CoreDNS to it.
import { expect } from 'vitest';
import { GUARD_BUNDLE } from '../../scripts/lab/guard.js';
import { ImageBuilder } from '../../scripts/lab/node-images.js';
import { LabRegistry } from '../../scripts/lab/registry.js';
import { CHART, RELEASE } from '../support/chart.js';
import { RUNNING_IMAGE } from './dns-objects.js';
import { COREDNS, denialBy, type GuardedNode, PATIENTLY } from './guarded-node.js';

export async function lockAndPull(lab: GuardedNode) {
  const [registry, images] = [await LabRegistry.start({ node: lab.node }), new ImageBuilder()];
  const mirror = `${registry.host}/k8s/coredns`;
  const [held, lacking] = [`${mirror}:v1.8.4`, `${mirror}:v1.11.3`];
  const cli = (...args: string[]) => lab.node.run(process.execPath, [GUARD_BUNDLE, 'images', ...args]);
  const setImage = (image: string, ...flags: string[]) =>
    lab.write(['set', 'image', 'deployment/coredns', `coredns=${image}`, ...flags]);
  const allow = (entries: string[]) =>
    lab.helm(
      'upgrade',
      RELEASE,
      CHART,
      '--reuse-values',
      `--set-json=policy.images.allow=${JSON.stringify(entries)}`,
    );
  try {
    const digest = await registry.pushArchive('k8s/coredns:v1.8.4', await images.coredns(held));
    const locked = await cli('lock', mirror, '--output=json');
    // It would warn if it had not learnt the platform from the node.
    expect(locked).toMatchObject({ code: 0, stderr: expect.not.stringContaining('--platform') });
    await allow(JSON.parse(locked.stdout).images.allow);
    await expect
      .poll(() => setImage(lacking, '--dry-run=server'), PATIENTLY)
      .toMatchObject(denialBy('image-allowlist'));
    expect(await cli('check', lacking)).toMatchObject({ code: 1 });

    const old = await lab.pods(COREDNS);
    expect(await setImage(held)).toMatchObject({ result: 'admitted' });
    await lab.settled(COREDNS, old);
    await lab.dnsAnswers();
    expect((await lab.eventMessages('reason=Pulled')).join()).toContain(
      `Successfully pulled image "${held}"`,
    );
    expect(JSON.parse(locked.stdout).images.allow).toEqual([`${held}@${digest}`]);

    await allow([]);
    await expect
      .poll(() => setImage(lacking, '--dry-run=server'), PATIENTLY)
      .toMatchObject({ result: 'admitted' });
    const mirrored = await lab.pods(COREDNS);
    await expect.poll(() => setImage(RUNNING_IMAGE), PATIENTLY).toMatchObject({ result: 'admitted' });
    await lab.settled(COREDNS, mirrored);
    await lab.expectRecovery();
  } finally {
    await Promise.all([registry.stop(), images.remove()]);
  }
}
