// What a write through a real API server costs with nothing, a ValidatingAdmissionPolicy, and the guard.
import type { ControlPlane } from '../scripts/lab/control-plane.js';
import { startGuard } from '../scripts/lab/guard.js';
import { COREDNS_REPOSITORY } from '../scripts/lab/objects.js';
import { waitFor } from '../scripts/lab/wait.js';
import { registerWebhooks } from '../scripts/lab/webhooks.js';
import { elapsedMs, type Figure, inTurns, median, printTable } from './measure.js';
import { patchImage } from './reviews.js';

const WARM_UP = 100;
const WRITES = 300;

const apiVersion = 'admissionregistration.k8s.io/v1';
const metadata = { name: 'coredns-image' };
const POLICY = [
  {
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata,
    spec: {
      matchConstraints: {
        resourceRules: [
          {
            apiGroups: ['apps'],
            apiVersions: ['v1'],
            operations: ['CREATE', 'UPDATE'],
            resources: ['deployments'],
          },
        ],
      },
      validations: [
        {
          expression: `object.spec.template.spec.containers.all(c, c.image.startsWith('${COREDNS_REPOSITORY}:v1.12.'))`,
        },
      ],
    },
  },
  {
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata,
    spec: { policyName: metadata.name, validationActions: ['Deny'] },
  },
];

async function writeTimes(plane: ControlPlane): Promise<number[]> {
  const tasks = ['1.12.1', '1.12.4'].map((version) => () => elapsedMs(() => patchImage(plane, version)));
  return (await inTurns(WARM_UP + WRITES, tasks)).map((times) => median(times.slice(WARM_UP)));
}

async function withPolicy(plane: ControlPlane): Promise<number[]> {
  const admitsBadImage = () =>
    patchImage(plane, '1.14.2').then(
      () => true,
      () => false,
    );
  await plane.mustKubectl(['apply', '-f', '-'], { input: POLICY });
  await waitFor('the policy to apply', async () => !(await admitsBadImage()));
  const times = await writeTimes(plane);
  await plane.mustKubectl(['delete', '-f', '-'], { input: POLICY });
  await waitFor('the policy to go', admitsBadImage);
  return times;
}

/** Nothing else here reads ConfigMaps, and each read of the cluster by the guard does. */
async function configMapReads(plane: ControlPlane): Promise<number> {
  const { text } = await plane.request('/metrics');
  const counts = text.matchAll(/^apiserver_request_total{.*resource="configmaps".*verb="GET".*} (\d+)$/gm);
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** The least of several tries, since the guard's own polling falls into some of them. */
async function readsPerResync(plane: ControlPlane): Promise<number> {
  const [reads = []] = await inTurns(10, [
    async () => {
      const before = await configMapReads(plane);
      await patchImage(plane, '1.12.1');
      return (await configMapReads(plane)) - before;
    },
  ]);
  return Math.min(...reads);
}

export async function measureAddedLatency(plane: ControlPlane): Promise<Figure[]> {
  await writeTimes(plane);
  const bare = await writeTimes(plane);
  const ofPolicy = await withPolicy(plane);
  const guard = await startGuard({ kubeconfig: plane.kubeconfig });
  try {
    await registerWebhooks(plane, guard);
    const ofGuard = await writeTimes(plane);
    const added = (times: number[]) => times.map((time, at) => time - (bare[at] ?? NaN));
    printTable(`A dry-run write through kube-apiserver, in ms (median of ${WRITES})`, [
      ['', 're-sync', 'image change'],
      ['no admission', ...bare],
      ['added by a ValidatingAdmissionPolicy', ...added(ofPolicy)],
      ['added by coredns-guard, both webhooks', ...added(ofGuard)],
    ]);
    return [
      { name: 'API reads for an unchanged write', value: await readsPerResync(plane), target: { atMost: 0 } },
    ];
  } finally {
    await guard.stop();
  }
}
