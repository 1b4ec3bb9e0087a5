// What the guard holds, and asks of a real API server, when CoreDNS shares its namespace with much else.
import { setTimeout as sleep } from 'node:timers/promises';
import { ControlPlane } from '../scripts/lab/control-plane.js';
import { addLargeDeployments } from '../scripts/lab/crowd.js';
import { startGuard } from '../scripts/lab/guard.js';
import {
  COREDNS_REPOSITORY,
  corednsConfigMap,
  corednsDeployment,
  corednsRbac,
} from '../scripts/lab/objects.js';
import { usageOf } from '../scripts/lab/usage.js';
import { registerWebhooks } from '../scripts/lab/webhooks.js';
import type { Figure } from './measure.js';
import { KUBERNETES, patchImage } from './reviews.js';

const OTHERS = 300;
const IDLE_MS = 5000;
const AT_ONCE = 8;
const ROUNDS = 25;

/** Nothing else here reads these resources in a namespace. */
async function objectReads(plane: ControlPlane): Promise<number> {
  const { text } = await plane.request('/metrics');
  const counts = text.matchAll(
    /^apiserver_request_total{.*resource="(?:configmaps|deployments|daemonsets|networkpolicies)".*verb="(?:GET|LIST)".*} (\d+)$/gm,
  );
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

async function readsWhenIdle(plane: ControlPlane): Promise<number> {
  const before = await objectReads(plane);
  await sleep(IDLE_MS);
  return (await objectReads(plane)) - before;
}

export async function measureCrowdedNamespace(): Promise<Figure[]> {
  const plane = await ControlPlane.start({ version: KUBERNETES });
  try {
    const live = [corednsConfigMap(), corednsDeployment(`${COREDNS_REPOSITORY}:v1.12.1`)];
    await plane.mustKubectl(['apply', '-f', '-'], { input: [...corednsRbac(), ...live] });
    await addLargeDeployments(plane, OTHERS);

    const guard = await startGuard({ kubeconfig: plane.kubeconfig, args: ['--audit-interval', '3600'] });
    const registration = await registerWebhooks(plane, guard);
    for (let round = 0; round < ROUNDS; round++)
      await Promise.all(Array.from({ length: AT_ONCE }, () => patchImage(plane, '1.12.4')));
    const reads = await readsWhenIdle(plane);
    const { peakMib } = usageOf(guard.process.pid);
    await registration.remove();
    await guard.stop();
    return [
      {
        name: `Peak MiB beside ${OTHERS} other Deployments of 90 KB`,
        value: peakMib,
        target: { atMost: 110 },
      },
      { name: `Gets and lists in ${IDLE_MS / 1000} s between audits`, value: reads, target: { atMost: 0 } },
    ];
  } finally {
    await plane.stop();
  }
}
