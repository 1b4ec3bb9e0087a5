// How long a probe and a small review wait while the guard judges a Corefile that fills its ConfigMap.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../scripts/lab/control-plane.js';
import { type Guard, startGuard } from '../scripts/lab/guard.js';
import { CONFIG_MAP_PATH } from '../scripts/lab/guarded-cluster.js';
import { send } from '../scripts/lab/http.js';
import {
  COREDNS_REPOSITORY,
  corednsConfigMap,
  corednsDeployment,
  corefile,
  kubeadmConfigMap,
} from '../scripts/lab/objects.js';
import { reviewOf } from '../scripts/lab/review.js';
import { usageOf } from '../scripts/lab/usage.js';
import { waitFor } from '../scripts/lab/wait.js';
import { GROWING_COREFILES } from './corefiles.js';
import { elapsedMs, type Figure, printTable } from './measure.js';
import { KUBERNETES } from './reviews.js';

const LARGE = GROWING_COREFILES['stub zones'](25_000);
const LOOP = 'loop.test {\n  forward . 127.0.0.1\n}\n';
const PAUSE_MS = 10;
const QUEUEING_MS = 500;
const TIMEOUT_MS = 120_000;

const dryRun = (...objects: Parameters<typeof reviewOf>) =>
  reviewOf(objects[0], objects[1], { dryRun: true });

async function review({ url, ca }: Guard, path: string, body: object, expected: string): Promise<void> {
  const { text } = await send(url + path, { method: 'POST', ca, body, timeoutMs: TIMEOUT_MS });
  if (!text.includes(expected)) throw new Error(`expected ${expected} in ${text}`);
}

/** The time that `work` takes, and then the longest that each of the probes took meanwhile. */
async function waitsDuring(
  work: () => Promise<unknown>,
  probes: readonly (() => Promise<unknown>)[],
): Promise<number[]> {
  let isOver = false;
  const longestOf = async (probe: () => Promise<unknown>) => {
    let longest = 0;
    while (!isOver) {
      longest = Math.max(longest, await elapsedMs(probe));
      await sleep(PAUSE_MS);
    }
    return longest;
  };
  return Promise.all([elapsedMs(work).finally(() => (isOver = true)), ...probes.map(longestOf)]);
}

/** The time that a return from the stored large Corefile takes while large reviews fill the queue. */
async function repairAmid(guard: Guard, large: object): Promise<number> {
  const queue = Promise.allSettled(Array.from({ length: 4 }, () => review(guard, '/validate', large, '')));
  await sleep(QUEUEING_MS);
  const repair = dryRun(corednsConfigMap(), corednsConfigMap(LARGE + LOOP));
  const ms = await elapsedMs(() => review(guard, '/validate', repair, '"allowed":true'));
  await queue;
  return ms;
}

/** It leaves the large Corefile in the cluster. */
export async function measureLargeCorefile(plane: ControlPlane): Promise<Figure[]> {
  const guard = await startGuard({ kubeconfig: plane.kubeconfig });
  const small = dryRun(kubeadmConfigMap({ kubernetesVersion: `v${KUBERNETES}` }));
  const probes = [
    () => send(`${guard.opsUrl}/healthz`),
    () => review(guard, '/validate', small, '"allowed":true'),
  ];
  const change = dryRun(corednsConfigMap(LARGE + LOOP), corednsConfigMap(LARGE));
  // The running version is not accepted, so the default is tried on the Corefile.
  const untagged = dryRun(
    corednsDeployment(COREDNS_REPOSITORY),
    corednsDeployment(`${COREDNS_REPOSITORY}:v1.11.3`),
  );
  const cases = {
    'a review': () => review(guard, '/validate', change, 'corefile-loop'),
    'an audit': async () => {
      await plane.mergePatch(CONFIG_MAP_PATH, { data: { Corefile: LARGE + LOOP } });
      await waitFor('the audit', () => /corefile-loop.*"audit finding"/.test(guard.process.stdout));
    },
    'filling a tag': () => review(guard, '/mutate', untagged, '"patchType"'),
  };
  try {
    await waitsDuring(() => review(guard, '/validate', dryRun(corednsConfigMap(corefile())), 'true'), probes);
    const rows: (readonly [string, ...number[]])[] = [];
    for (const [name, work] of Object.entries(cases)) rows.push([name, ...(await waitsDuring(work, probes))]);
    printTable(`A Corefile of ${LARGE.length.toLocaleString('en')} bytes, in ms`, [
      ['judged in', 'takes', 'slowest /healthz', 'slowest small review'],
      ...rows,
    ]);
    const repairMs = await repairAmid(guard, change);
    const longest = Math.max(...rows.flatMap(([, , ...waits]) => waits));
    return [
      { name: 'Longest wait beside a large Corefile, ms', value: longest, target: { atMost: 100 } },
      // The chart's webhooks wait for 5 s.
      {
        name: 'A return to a small one, behind four large reviews, ms',
        value: repairMs,
        target: { atMost: 5000 },
      },
      // The chart's limit.
      { name: 'Peak RSS with it, MiB', value: usageOf(guard.process.pid).peakMib, target: { atMost: 320 } },
    ];
  } finally {
    await guard.stop();
  }
}
