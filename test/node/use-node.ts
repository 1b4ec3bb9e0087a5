// Starts the real node for a test file.
import { afterAll, beforeAll } from 'vitest';
import { LabNode, whyNoNode } from '../../scripts/lab/node.js';
import { ImageBuilder } from '../../scripts/lab/node-images.js';
import { whyUnavailable } from '../../scripts/lab/programs.js';
import { CHART, RELEASE, render } from '../support/chart.js';
import { describeUnless } from '../support/lab-programs.js';
import { dnsSurroundings, listOf, NON_ROOT_IMAGE, quickCoredns, RUNNING_IMAGE } from './dns-objects.js';
import { GUARD, GuardedNode } from './guarded-node.js';

export const describeNode = describeUnless(
  (await whyNoNode()) ?? (await whyUnavailable(['helm4', 'node24', 'coredns@1.8.4'])),
);

/** An empty node that holds the images. The argument says how the guard's is built. */
export async function startNode(guard: 'guard' | 'builtGuard') {
  const images = new ImageBuilder();
  let node: LabNode | undefined;
  try {
    const { image } = (await render()).one('Deployment').spec.template.spec.containers[0];
    const building = Promise.allSettled([
      images.pause(),
      images.coredns(RUNNING_IMAGE),
      images.nonRootCoredns(NON_ROOT_IMAGE),
      images[guard](`docker.io/library/${image}`),
    ]);
    node = await LabNode.start();
    for (const built of await building) {
      if (built.status === 'rejected') throw built.reason;
      await node.loadImage(built.value);
    }
    return new GuardedNode(node);
  } catch (error) {
    await node?.stop();
    throw error;
  } finally {
    await images.remove();
  }
}

/** One node for the enclosing suite, with DNS answering and the chart installed. */
export function useGuardedNode(policy: object = {}, objects = [...dnsSurroundings(), quickCoredns()]) {
  let lab: GuardedNode;
  beforeAll(async () => {
    lab = await startNode('builtGuard');
    await lab.node.mustKubectl(['apply', '-f-'], listOf(objects));
    const values = JSON.stringify({ version: { allow: '1.8.4 || 1.11.3' }, ...policy });
    const flags = ['--create-namespace', '--set=shutdownDelaySeconds=0', `--set-json=policy=${values}`];
    await lab.helm('install', RELEASE, CHART, ...flags);
    await lab.settled(GUARD);
    await lab.expectRecovery();
  });
  afterAll(() => lab?.node.stop());
  return () => lab;
}
