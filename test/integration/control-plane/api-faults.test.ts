// The guard's own calls to the API fail, while the API server still sends it reviews. The webhooks fail closed,
// so an answer that missed their timeout would show here as a write that failed.
import { renameSync, writeFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { failWith } from '../../../scripts/lab/api-proxy.js';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { startGuard } from '../../../scripts/lab/guard.js';
import {
  CONFIG_MAP_PATH,
  DEPLOYMENT_PATH,
  type GuardedCluster,
} from '../../../scripts/lab/guarded-cluster.js';
import { answersOk, send } from '../../../scripts/lab/http.js';
import { corednsConfigMap, corednsDeployment, corefile, grant } from '../../../scripts/lab/objects.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { expectAdmitted, expectDenied, image, running, useControlPlane } from '../../support/lab-cluster.js';
import { startFaultProxy } from '../../support/lab-fault-proxy.js';
import { describeWith } from '../../support/lab-programs.js';
import { isLongRun } from '../../support/long-run.js';

const DRY_RUN = '--dry-run=server';
// No Kubernetes ships RUNNING or WRONG, so the verdicts are the same on whichever API server the suite gets.
const RUNNING = image('1.8.7');
const PINNED = image('1.11.3');
const WRONG = image('1.8.5');
const policy = { version: { pin: 'v1.11.3', match: 'exact' }, rules: { 'kubernetes-api': 'off' } };

const GOOD_COREFILE = corednsConfigMap(corefile({ plugins: ['log'] }));
// The pinned version starts this one. Only the running Deployment is a reason to deny it.
const TOO_NEW_COREFILE = corednsConfigMap(corefile({ plugins: ['timeouts {', 'idle 1m', '}'] }));

const FAULTS = {
  'never answers': () => {},
  'returns 429': failWith(429, 'TooManyRequests'),
  ...(isLongRun && {
    'stops in the middle of an answer': (response) => response.writeHead(200).write('{"kind":'),
    'drops the connection': (response) => response.destroy(),
    'answers with a web page': (response) => response.end('<html>Please sign in</html>'),
    'returns 500': failWith(500, 'InternalError'),
  }),
};

function expectUndecided(verdict) {
  expect(verdict).toMatchObject({
    result: 'failed',
    message: expect.stringContaining('cannot tell whether'),
  });
}

async function expectVerdictsOutOfSight(cluster: GuardedCluster) {
  const dryRun = (object) => cluster.apply(object, DRY_RUN);
  const annotations = { 'coredns-guard.io/break-glass': 'outage' };
  const [newCorefile, tooNewCorefile, typo, newImage, badImage, breakGlass] = await Promise.all([
    dryRun(GOOD_COREFILE),
    dryRun(TOO_NEW_COREFILE),
    dryRun(corednsConfigMap(corefile({ plugins: ['lgo'] }))),
    dryRun(corednsDeployment(PINNED)),
    dryRun(corednsDeployment(WRONG)),
    dryRun(corednsDeployment(WRONG, { annotations })),
  ]);
  [newCorefile, tooNewCorefile, newImage].forEach(expectUndecided);
  expectDenied(typo, 'corefile-syntax');
  expectDenied(badImage, 'version-match');
  expectDenied(breakGlass, 'version-match');
  expect(breakGlass.warnings.join()).toContain('could not be checked');
  expect(await answersOk(`${cluster.guard.opsUrl}/readyz`)).toBe(true);
}

async function expectRecovery(cluster: GuardedCluster) {
  await expect
    .poll(async () => (await cluster.apply(GOOD_COREFILE, DRY_RUN)).result, { timeout: 90_000 })
    .toBe('admitted');
  expectDenied(await cluster.apply(TOO_NEW_COREFILE, DRY_RUN), 'corefile-version');
}

const describeCluster = await describeWith(...controlPlanePrograms());

describeCluster('faults of the API server', () => {
  const users = { guard: [], 'guard-renewed': ['system:masters'] };
  const { plane, guarded } = useControlPlane({ users }, { live: running(RUNNING), policy });
  const adminProxy = () => startFaultProxy(plane(), { token: plane().tokenOf('admin') });

  it.each(Object.entries(FAULTS))('answers in time, and recovers, when it %s', async (_, fault) => {
    const proxy = await adminProxy();
    const cluster = await guarded({ kubeconfig: proxy.kubeconfig });

    proxy.fault = fault;
    await expectVerdictsOutOfSight(cluster);
    proxy.fault = undefined;
    await expectRecovery(cluster);
  });

  it('names the permission that a 403 is about', async () => {
    const everything = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
    const role = (rule) => grant('guard', { kind: 'User', name: 'guard' }, [rule]);
    const live = [...running(RUNNING), ...role(everything)];
    const cluster = await guarded({ live, kubeconfig: plane().kubeconfigOf('guard') });

    expectAdmitted(await cluster.apply(role({ ...everything, apiGroups: ['', 'authorization.k8s.io'] })));
    await expect
      .poll(async () => (await cluster.apply(GOOD_COREFILE, DRY_RUN)).message, {
        timeout: 30_000,
      })
      .toMatch(/\b(get|list)\b.*\bdeployments\b/);
    expectUndecided(await cluster.apply(TOO_NEW_COREFILE, DRY_RUN));
  });

  it('picks up a rotated token', async () => {
    const tokenFile = plane().file('token');
    writeFileSync(tokenFile, plane().tokenOf('admin'));
    const proxy = await startFaultProxy(plane(), { tokenFile });
    const cluster = await guarded({ kubeconfig: proxy.kubeconfig });

    proxy.revokedToken = plane().tokenOf('admin');
    await expectVerdictsOutOfSight(cluster);
    writeFileSync(`${tokenFile}.new`, plane().tokenOf('guard-renewed'));
    renameSync(`${tokenFile}.new`, tokenFile);
    await expectRecovery(cluster);
  });

  it('is alive but not ready until it has learnt the version', async () => {
    const proxy = await adminProxy();
    proxy.fault = failWith(503, 'ServiceUnavailable');
    const guard = await startGuard({ kubeconfig: proxy.kubeconfig, waitFor: '/healthz' });
    onTestFinished(() => guard.stop());

    await waitFor('a call to fail', () => proxy.requests.length > 0);
    expect((await send(`${guard.opsUrl}/readyz`)).status).toBe(503);
    proxy.fault = undefined;
    await guard.process.waitUntil(() => answersOk(`${guard.opsUrl}/readyz`));
  });

  it('makes no call for a write that changes nothing it judges', async () => {
    const proxy = await adminProxy();
    const cluster = await guarded({ kubeconfig: proxy.kubeconfig });
    let serial = 0;

    async function callsDuringRelabelling() {
      proxy.requests.length = 0;
      for (const path of [DEPLOYMENT_PATH, CONFIG_MAP_PATH]) {
        await plane().mergePatch(path, { metadata: { annotations: { serial: String(serial++) } } });
      }
      return [...proxy.requests];
    }

    // The guard's periodic poll may fall into some of the tries. A call for each write would fall into all.
    const tries = [];
    while (tries.length < 10) tries.push(await callsDuringRelabelling());
    expect(tries).toContainEqual([]);

    proxy.requests.length = 0;
    expectAdmitted(await cluster.apply(GOOD_COREFILE));
    expect(proxy.requests).toContainEqual(expect.stringContaining('/deployments'));
  });

  it('reuses its connections', async () => {
    const proxy = await adminProxy();
    await guarded({ kubeconfig: proxy.kubeconfig });
    proxy.requests.length = 0;
    proxy.connections = 0;
    const watchesBefore = proxy.openWatches();

    const writes = 40;
    for (let serial = 0; serial < writes; serial++) {
      const body = corednsConfigMap(`# ${serial}\n${corefile()}`);
      await plane().mustRequest(CONFIG_MAP_PATH, { method: 'PUT', body });
    }
    expect(proxy.requests.length).toBeGreaterThanOrEqual(writes);
    // A watch keeps a connection to itself, and an audit that overlaps a review needs a few more.
    const newWatches = proxy.openWatches() - watchesBefore;
    expect(proxy.connections - newWatches).toBeLessThan(writes / 2);
  });
});
