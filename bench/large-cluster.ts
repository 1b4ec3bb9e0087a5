// What a large cluster around CoreDNS costs the guard: two guards side by side, each on a real API server.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../scripts/lab/control-plane.js';
import { type Guard, startGuard } from '../scripts/lab/guard.js';
import { CONFIG_MAP_PATH, DEPLOYMENT_PATH } from '../scripts/lab/guarded-cluster.js';
import { writeKubeconfig } from '../scripts/lab/kubeconfig.js';
import { fillCluster, nodeName } from '../scripts/lab/large-cluster.js';
import { COREDNS_REPOSITORY } from '../scripts/lab/objects.js';
import { reviewOf } from '../scripts/lab/review.js';
import { usageOf } from '../scripts/lab/usage.js';
import { waitFor } from '../scripts/lab/wait.js';
import { connect } from '../src/cluster/connect.js';
import { valueAt } from '../src/kube/fields.js';
import { onKubeadmCluster } from './kubeadm-cluster.js';
import { elapsedMs, type Figure, inTurns, median, printTable } from './measure.js';

const NAMESPACES = 1000;
const ROUNDS = 400;
const IDLE_MS = 10_000;
// Each of 5,000 kubelets reports an unchanged status every five minutes (nodeStatusReportFrequency).
const HEARTBEAT_MS = 60;

type Stored = Parameters<typeof reviewOf>[0];

/** Each sends the guard one review of a change that it has not seen, and gives the time in ms. */
async function reviewers(plane: ControlPlane, guard: Guard) {
  writeFileSync(plane.file('guard.crt'), guard.ca);
  const place = { server: guard.url, caFile: plane.file('guard.crt'), user: { token: 'unused' } };
  const connection = connect({ kubeconfig: writeKubeconfig(plane.file('guard.kubeconfig'), place) });
  if (!connection.ok) throw new Error(connection.reason);
  let count = 0;
  const reviewer = async (path: string, edit: (text: string) => string) => {
    const old = (await plane.mustRequest(path)) as Stored;
    return () => {
      const body = reviewOf(JSON.parse(edit(JSON.stringify(old))) as Stored, old, { dryRun: true });
      return elapsedMs(async () => {
        const result = await connection.api.request({ method: 'POST', path: '/validate', body });
        if (!result.ok || valueAt(result.body, ['response', 'allowed']) !== true)
          throw new Error(`The review failed: ${JSON.stringify(result)}`);
      });
    };
  };
  return {
    image: await reviewer(DEPLOYMENT_PATH, (text) =>
      text.replaceAll(
        `${COREDNS_REPOSITORY}:v1.12.1`,
        `mirror-${count++}.example.com/coredns/coredns:v1.12.4`,
      ),
    ),
    corefile: await reviewer(CONFIG_MAP_PATH, (text) => text.replaceAll('cache 30', `cache ${31 + count++}`)),
    close: () => connection.api.close(),
  };
}

/** The API server's own informers watch, and list nothing either. */
async function listCount(plane: ControlPlane): Promise<number> {
  const { text } = await plane.request('/metrics');
  const counts = text.matchAll(/^apiserver_request_total{.*verb="LIST".*} (\d+)$/gm);
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

function beat(plane: ControlPlane): () => void {
  let index = 0;
  const timer = setInterval(() => {
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
    const path = `/api/v1/nodes/${nodeName(index++ % (NAMESPACES * 5))}/status`;
    void plane.mergePatch(path, { status: { conditions } });
  }, HEARTBEAT_MS);
  return () => clearInterval(timer);
}

async function compareClusters(small: ControlPlane, large: ControlPlane): Promise<Figure[]> {
  const start = async (plane: ControlPlane) => {
    const guard = await startGuard({ kubeconfig: plane.kubeconfig, args: ['--audit-interval', '3600'] });
    return { guard, ...(await reviewers(plane, guard)) };
  };
  const sides = [await start(small), await start(large)];
  // The guard is ready before it has read all of a large cluster.
  let listsBefore = NaN;
  await waitFor('the first lists to end', async () => {
    await sleep(2000);
    const earlier = listsBefore;
    return (listsBefore = await listCount(large)) === earlier;
  });
  const stopBeating = beat(large);
  await sleep(IDLE_MS);
  const lists = (await listCount(large)) - listsBefore;
  const images = (
    await inTurns(
      ROUNDS,
      sides.map(({ image }) => image),
    )
  ).map(median);
  const corefiles = (
    await inTurns(
      ROUNDS,
      sides.map(({ corefile }) => corefile),
    )
  ).map(median);
  stopBeating();
  const peaks = sides.map(({ guard }) => usageOf(guard.process.pid).peakMib);
  for (const { guard, close } of sides) {
    close();
    await guard.stop();
  }
  printTable('5 nodes, and 5,000 nodes with 5,000 bindings and 10,000 NetworkPolicies', [
    ['', 'small', 'large'],
    ['Peak MiB', ...peaks],
    ['Image change, median ms', ...images],
    ['Corefile change, median ms', ...corefiles],
  ]);
  const ratio = ([before = NaN, after = NaN]: number[]) => after / before;
  return [
    {
      name: 'Peak MiB that a large cluster adds',
      value: (peaks[1] ?? NaN) - (peaks[0] ?? NaN),
      target: { atMost: 25 },
    },
    { name: 'Image change in a large cluster, small = 1', value: ratio(images), target: { atMost: 1.2 } },
    {
      name: 'Corefile change in a large cluster, small = 1',
      value: ratio(corefiles),
      target: { atMost: 1.2 },
    },
    {
      name: `Lists in ${IDLE_MS / 1000} s between audits of a large cluster`,
      value: lists,
      target: { atMost: 0 },
    },
  ];
}

export const measureLargeCluster = (): Promise<Figure[]> =>
  onKubeadmCluster((small) =>
    onKubeadmCluster(async (large) => {
      await Promise.all([fillCluster(small, 1), fillCluster(large, NAMESPACES)]);
      return compareClusters(small, large);
    }),
  );
