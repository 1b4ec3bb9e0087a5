import { pino } from 'pino';
import { expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { StateKeeper } from '../../../src/audit/state-keeper.js';
import { objectPath } from '../../../src/cluster/reads.js';
import { objectKey } from '../../../src/kube/types.js';
import { decoded, deployment, viewOf } from '../../support/engine.js';
import { fakeApi } from '../../support/fake-api.js';

const SERVER = { ...deployment('1.11.3'), status: { replicas: 2, updatedReplicas: 2, availableReplicas: 2 } };
const SERVING = { isReady: true, corefile: { state: 'loaded' } };

/** Two audits of the same scene, `ms` apart. `stored` is what the API server holds by then. */
async function audited({
  server = SERVER,
  pod = {},
  seen = {},
  findings = [],
  queried = {},
  ms = 2000,
  stored = corednsConfigMap(),
  bytes = 1,
}) {
  const [kept, reasons] = [[], []];
  const workload = decoded(server);
  const keeper = new StateKeeper({
    api: fakeApi(Object.fromEntries([server, stored].map((each) => [objectPath(decoded(each)), each]))),
    states: {
      keep: async (objects) => (kept.push(objects.map(({ kind }) => kind)), { ok: true, value: bytes }),
    },
    events: { record: async ({ reason }) => void reasons.push(reason) },
    log: pino({ level: 'silent' }),
    deadlineMs: 1000,
  });
  const rollouts = new Map([[objectKey(workload), { pods: [SERVING, { ...SERVING, ...pod }] }]]);
  const report = { findings, observed: { backends: [{ workload }], rollouts, ...seen } };
  const survey = { view: viewOf('1.32.3', [server, corednsConfigMap()]), queried };
  for (const now of [0, ms]) await keeper.keepIfServed(report, survey, now);
  return { kept, reasons };
}

it('keeps a state that has served for a while', async () => {
  expect(await audited({})).toEqual({ kept: [['ConfigMap', 'Deployment']], reasons: [] });
});

it.each([
  ['has only just begun to serve', { ms: 100 }],
  ['is still rolling out', { server: deployment('1.11.3') }],
  ['has a pod that is not ready', { pod: { isReady: false } }],
  ...['waiting', 'refused', 'needs-restart', 'unknown'].map((state) => [
    `has a pod that is ${state}`,
    { pod: { corefile: { state } } },
  ]),
  ['fails the query', { seen: { query: { isAnswered: false } } }],
  ['has yet to answer the query', { seen: { query: { isAnswered: true } }, queried: { isPending: true } }],
  ['is an outage', { findings: [{ rule: 'dns-outage', severity: 'deny' }] }],
  ['was written again since the audit', { stored: corednsConfigMap('.:53 {\n}\n') }],
])('keeps none that %s', async (_, scene) => {
  expect((await audited(scene)).kept).toEqual([]);
});

it('says so of a state that is too large', async () => {
  expect((await audited({ bytes: 200_000 })).reasons).toEqual(['StateNotKept']);
});
