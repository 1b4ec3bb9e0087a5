// What a write through a real API server costs with nothing, a ValidatingAdmissionPolicy, and the guard.
import type { ControlPlane } from '../scripts/lab/control-plane.js';
import { type Guard, startGuard } from '../scripts/lab/guard.js';
import { COREDNS_REPOSITORY } from '../scripts/lab/objects.js';
import { waitFor } from '../scripts/lab/wait.js';
import { registerWebhooks } from '../scripts/lab/webhooks.js';
import { elapsedMs, type Figure, inTurns, median, printTable } from './measure.js';
import { patchImage, versionWith } from './reviews.js';

const ROUNDS = 3;
const WRITES = 30;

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

let changes = 0;

/** A re-sync and an image change as dry runs, then an image change that is stored. No two changes are alike. */
async function writeTimes(plane: ControlPlane): Promise<number[]> {
  const change = (dryRun: boolean) => () =>
    elapsedMs(() => patchImage(plane, versionWith(String(++changes)), { dryRun }));
  const dryRuns = await inTurns(WRITES, [() => elapsedMs(() => patchImage(plane, '1.12.1')), change(true)]);
  const stored = await inTurns(WRITES, [change(false)]);
  await patchImage(plane, '1.12.1', { dryRun: false });
  return [...dryRuns, ...stored].map(median);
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

/** The least of several tries, since the guard's own audit falls into some of them. */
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

async function withGuard<Result>(
  plane: ControlPlane,
  guard: Guard,
  measure: (plane: ControlPlane) => Promise<Result>,
  narrowsMutator = true,
): Promise<Result> {
  const registration = await registerWebhooks(plane, guard, { narrowsMutator });
  return measure(plane).finally(() => registration.remove());
}

export async function measureAddedLatency(plane: ControlPlane): Promise<Figure[]> {
  const guard = await startGuard({ kubeconfig: plane.kubeconfig });
  try {
    const results = await inTurns(ROUNDS + 1, [
      () => writeTimes(plane),
      () => withPolicy(plane),
      () => withGuard(plane, guard, writeTimes),
      () => withGuard(plane, guard, writeTimes, false),
    ]);
    // The first round only warms up.
    const [bare = [], ofPolicy = [], ofGuard = [], ofBoth = []] = results.map(([, ...rounds]) =>
      [0, 1, 2].map((at) => median(rounds.map((times) => times[at] ?? NaN))),
    );
    const added = (times: number[]) => times.map((time, at) => time - (bare[at] ?? NaN));
    printTable(`A write through kube-apiserver, in ms (median of ${ROUNDS} rounds of ${WRITES})`, [
      ['', 're-sync, dry run', 'image change, dry run', 'image change, stored'],
      ['no admission', ...bare],
      ['added by a ValidatingAdmissionPolicy', ...added(ofPolicy)],
      ['added by coredns-guard', ...added(ofGuard)],
      ['with the mutator called too, as before 1.28', ...added(ofBoth)],
    ]);
    const reads = await withGuard(plane, guard, readsPerResync);
    return [
      { name: 'API reads for an unchanged write', value: reads, target: { atMost: 0 } },
      {
        name: 'Added to a stored image change (the bare write = 1)',
        value: (added(ofGuard)[2] ?? NaN) / (bare[2] ?? NaN),
        target: { atMost: 0.7 },
      },
    ];
  } finally {
    await guard.stop();
  }
}
