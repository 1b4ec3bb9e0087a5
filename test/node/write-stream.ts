import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { LabNode } from '../../scripts/lab/node.js';
import { COREDNS_REPOSITORY } from '../../scripts/lab/objects.js';
import { waitFor } from '../../scripts/lab/wait.js';
import { failedOpenCount } from '../support/chart.js';

const DRY_RUN = '/apis/apps/v1/namespaces/kube-system/deployments/coredns?dryRun=All';
/** Leaves the node enough processor time to start pods. */
const PAUSE_MS = 50;
/** Sent before and after the disturbance, so that the stream surely spans it. */
const MARGIN_ROUNDS = 5;

export const imagePatch = (image: string) => ({
  spec: { template: { spec: { containers: [{ name: 'coredns', image }] } } },
});

/** One good and one bad write. Returns the answers that were wrong. */
export async function writeRound(node: LabNode) {
  // Untagged, so that it needs the mutator as well.
  const good = await node.request(DRY_RUN, imagePatch(COREDNS_REPOSITORY));
  const bad = await node.request(DRY_RUN, imagePatch(`${COREDNS_REPOSITORY}:v1.13.1`));
  return [
    ...(good.status === 200 && good.text.includes(`"image":"${COREDNS_REPOSITORY}:v`) ? [] : [good]),
    ...(bad.status === 403 && bad.text.includes('[version-match]') ? [] : [bad]),
  ];
}

/** Fails if, during `disturb`, a call to any webhook fails or a write gets the wrong answer. */
export async function underSteadyWrites(node: LabNode, disturb: () => Promise<unknown>) {
  const failedOpen = async () => failedOpenCount((await node.request('/metrics')).text);
  const before = await failedOpen();
  const wrong: object[] = [];
  let rounds = 0;
  let running = true;
  const stream = (async () => {
    for (; running; rounds++) {
      wrong.push(...(await writeRound(node)));
      await sleep(PAUSE_MS);
    }
  })();
  const margin = (end = rounds + MARGIN_ROUNDS) => waitFor('the stream of writes', () => rounds >= end);

  try {
    await margin();
    await disturb();
    await margin();
  } finally {
    running = false;
    await stream;
  }
  expect(wrong, `of ${2 * rounds} writes`).toEqual([]);
  expect((await failedOpen()) - before, 'calls that failed open').toBe(0);
}
