// The chart as it is installed by default, with two replicas, under the conditions that have kept writes out.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ApiProxy, failWith } from '../../../scripts/lab/api-proxy.js';
import { ControlPlane, controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { CONFIG_MAP_PATH, DEPLOYMENT_PATH } from '../../../scripts/lab/guarded-cluster.js';
import { send } from '../../../scripts/lab/http.js';
import { corednsConfigMap, corednsRbac, corefile, grant } from '../../../scripts/lab/objects.js';
import { Child, run } from '../../../scripts/lab/process.js';
import { NEWEST_KUBERNETES, program } from '../../../scripts/lab/programs.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { usageOf } from '../../../scripts/lab/usage.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { manifestOf, STOCK } from '../../../scripts/sequences/pool.js';
import { CONFIGURATIONS, install, RELEASE, render } from '../../support/chart.js';
import { callThrough, provingPath, startReplicas } from '../../support/chart-replicas.js';
import { post } from '../../support/https.js';
import { image, running } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';

const CONTROLLER_MANAGER = `kube-controller-manager@${NEWEST_KUBERNETES}` as const;
const describeInstalled = await describeWith(
  'helm4',
  CONTROLLER_MANAGER,
  ...controlPlanePrograms(NEWEST_KUBERNETES),
);

const namespace = 'guard';
const POLICY = `/api/v1/namespaces/${namespace}/configmaps/${RELEASE}`;
const LEASE = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/${RELEASE}-record`;
const SERVICE_PATH = '/api/v1/namespaces/kube-system/services/kube-dns';
const DRY_RUN = '?dryRun=All';

const withCorefile = (Corefile) => ({ data: { Corefile } });
const TYPO = corefile({ plugins: ['lgo'] });
const withImage = (version) => ({
  spec: { template: { spec: { containers: [{ name: 'coredns', image: image(version) }] } } },
});

describeInstalled('the installed guard', () => {
  let plane, proxy, server, replicas, ca;

  async function patch(path, body, user = 'admin') {
    const headers = {
      authorization: `Bearer ${plane.tokenOf(user)}`,
      'content-type': 'application/strategic-merge-patch+json',
    };
    const options = { method: 'PATCH', headers, body, ca: readFileSync(plane.caFile, 'utf8') };
    const { status, text } = await send(plane.url + path, options);
    return status === 200 ? 'admitted' : JSON.parse(text).message;
  }

  const ask = async (replica, path, review, options = {}) =>
    (await post({ ...replica, ca }, path, review, { servername: `${RELEASE}.${namespace}.svc`, ...options }))
      .body.response;

  const eventWith = (reason, text = '') =>
    waitFor(`a ${reason} Event`, async () =>
      (await plane.mustRequest('/api/v1/events')).items.find(
        (event) => event.reason === reason && event.message.includes(text),
      ),
    );

  beforeAll(async () => {
    plane = await ControlPlane.start({ version: NEWEST_KUBERNETES, users: { developer: [] } });
    const mayPatch = [{ apiGroups: [''], resources: ['configmaps', 'services'], verbs: ['patch'] }];
    await plane.mustKubectl(['create', '--validate=false', '-f-'], {
      input: [
        ...running(image('1.12.1')),
        manifestOf('Service', STOCK),
        ...corednsRbac(),
        ...grant('developer', { kind: 'User', name: 'developer' }, mayPatch),
      ],
    });
    // The Service's address is on no interface here.
    await install(plane, { namespace, values: { audit: { dnsQuery: false } } });
    proxy = new ApiProxy(plane);
    server = await proxy.listen();
    replicas = await startReplicas(plane, namespace, 2, server);
    await waitFor('the proof', () => provingPath(plane));
    await callThrough(plane, namespace, replicas[0]);
    ca = atob((await plane.mustRequest(CONFIGURATIONS[0])).webhooks[0].clientConfig.caBundle);
    await waitFor('a denial', async () =>
      (await patch(CONFIG_MAP_PATH + DRY_RUN, withCorefile(TYPO))).includes('[corefile-syntax]'),
    );
  });
  afterAll(async () => {
    await Promise.all(replicas?.map(({ process }) => process.stop()) ?? []);
    proxy?.stop();
    await plane?.stop();
  });

  describe('and a caller that is not the API server', () => {
    const byAlice = (text) =>
      reviewOf(corednsConfigMap(text), corednsConfigMap(), { userInfo: { username: 'alice' } });

    it('gives it right verdicts, and keeps nothing that it says', async () => {
      const before = await plane.mustRequest(LEASE);
      const deletion = { operation: 'DELETE', object: null };
      for (const replica of replicas) {
        for (const path of ['/validate', '/', '/break-glass', `/validate/${'0'.repeat(32)}`]) {
          expect((await ask(replica, path, byAlice(corefile({ plugins: ['log'] })))).allowed).toBe(true);
          expect((await ask(replica, path, byAlice(TYPO))).allowed).toBe(false);
          await ask(replica, path, reviewOf(corednsConfigMap(), corednsConfigMap(), deletion));
        }
      }
      expect(await plane.mustRequest(LEASE)).toEqual(before);
      expect((await eventWith('Denied', 'alice')).message).toMatch(/^Write reported as by alice: /);
    });

    it('tells the API server from it, in both replicas', async () => {
      expect(await patch(CONFIG_MAP_PATH, withCorefile(TYPO))).toContain('[corefile-syntax]');
      expect((await eventWith('Denied', 'admin')).message).toMatch(/^Write by admin: /);
      await ask(replicas[1], await provingPath(plane), byAlice(TYPO));
      await eventWith('Denied', 'Write by alice');
    });

    it.each([[[]], [['--server-side', '--force-conflicts', '--field-manager=gitops']]])(
      'has its proof and its owner left alone by kubectl apply %j',
      async (flags) => {
        const { one } = await render({ namespace }, `--kube-version=${NEWEST_KUBERNETES}`);
        const input = one('ValidatingWebhookConfiguration');
        const filledIn = ({ metadata, webhooks }) => [
          metadata.ownerReferences,
          webhooks.map(({ clientConfig }) => clientConfig.service.path),
        ];
        const applied = await plane.mustKubectl(['apply', ...flags, '--dry-run=server', '-ojson', '-f-'], {
          input,
        });
        expect(filledIn(JSON.parse(applied))).toEqual(filledIn(await plane.mustRequest(CONFIGURATIONS[0])));
      },
    );
  });

  it('lets only a holder of the verb break the glass while it cannot check the permission', async () => {
    Object.assign(proxy, { fault: failWith(429, 'TooManyRequests'), faultyPaths: /subjectaccessreviews/ });
    onTestFinished(() => void (proxy.fault = undefined));
    const metadata = { annotations: { 'coredns-guard.io/break-glass': 'outage' } };
    // The first goes to the webhook that fails closed, and the second to one that fails open.
    const writes = [
      [CONFIG_MAP_PATH, { metadata, ...withCorefile(TYPO) }],
      [SERVICE_PATH, { metadata, spec: { selector: { 'k8s-app': 'other' } } }],
    ];
    for (const [path, body] of writes) {
      expect(await patch(path, body, 'developer')).toContain('denied the request');
      expect(await patch(path + DRY_RUN, body)).toBe('admitted');
    }
    expect(await patch(CONFIG_MAP_PATH, { metadata, ...withCorefile(TYPO) })).toBe('admitted');
    expect((await eventWith('BreakGlass')).message).toContain('admin');
    expect(await patch(CONFIG_MAP_PATH, withCorefile(corefile()))).toBe('admitted');
  });

  describe('and its policy', () => {
    const setPolicy = (text) => plane.mergePatch(POLICY, { data: { 'policy.yaml': text } });
    const bad = reviewOf(corednsConfigMap(TYPO), corednsConfigMap(), { dryRun: true });
    const verdicts = (all = replicas) =>
      Promise.all(all.map(async (each) => (await ask(each, '/', bad)).allowed));
    const untilVerdicts = (allowed) => expect.poll(verdicts, { timeout: 60_000 }).toEqual([allowed, allowed]);
    const reloadMetrics = (all = replicas) =>
      Promise.all(
        all.map(async ({ opsUrl }) => {
          const { text } = await send(`${opsUrl}/metrics`);
          return /^coredns_guard_policy_last_reload_successful (\d)$/m.exec(text)[1];
        }),
      );
    const noteInForce = async () =>
      (await plane.mustRequest(POLICY)).metadata.annotations['coredns-guard.io/policy-in-force'];

    it('applies a new one in every replica', async () => {
      await setPolicy('mode: warn');
      await untilVerdicts(true);
      expect(await patch(CONFIG_MAP_PATH + DRY_RUN, withCorefile(TYPO))).toBe('admitted');
      await eventWith('PolicyApplied', 'warn mode');
    });

    it('keeps the last good one, also in a replica that starts later, and says so', async () => {
      await setPolicy('mode: enforce\nimages: { alow: [] }');
      expect((await eventWith('PolicyRefused')).message).toMatch(/in warn mode.*policy\.yaml:2: .*alow/);
      expect(await waitFor('the note', noteInForce)).toBe('mode: warn');

      const [late] = await startReplicas(plane, namespace, 1, server);
      onTestFinished(() => late.process.stop());
      await expect
        .poll(() => reloadMetrics([...replicas, late]), { timeout: 60_000 })
        .toEqual(['0', '0', '0']);
      expect(await verdicts([...replicas, late])).toEqual([true, true, true]);
      const status = await run(process.execPath, [
        GUARD_BUNDLE,
        'status',
        '--kubeconfig',
        plane.kubeconfig,
        '-o',
        'json',
      ]);
      expect(JSON.parse(status.stdout)).toMatchObject({
        policy: { mode: 'warn' },
        webhook: { state: 'warning' },
      });
    });

    it('takes up the next good one', async () => {
      await setPolicy('{}');
      await untilVerdicts(false);
      await expect.poll(noteInForce, { timeout: 60_000 }).toBeUndefined();
      expect(await reloadMetrics()).toEqual(['1', '1']);
    });
  });

  describe('and large Corefiles', () => {
    const zones = (count, upstream) =>
      corefile() +
      Array.from({ length: count }, (_, at) => `zone${at}.test {\n  forward . ${upstream}\n}\n`).join('');

    it('puts a small write before them, drops those that nobody waits for, and stays in its memory', async () => {
      const stored = zones(600, '192.0.2.1');
      expect(await patch(CONFIG_MAP_PATH, withCorefile(stored))).toBe('admitted');
      const path = await provingPath(plane);
      const callers = new AbortController();
      const answered = [];
      const large = [1, 2, 3, 4, 5, 6].map(async (at) => {
        const review = reviewOf(corednsConfigMap(zones(24_000, `192.0.2.${at}`)), corednsConfigMap(stored));
        const response = await ask(replicas[0], path, review, { signal: callers.signal }).catch(
          () => undefined,
        );
        answered.push(response?.allowed);
      });
      await waitFor('the queue to be full', () => answered.length >= 2);

      expect(await patch(CONFIG_MAP_PATH, withCorefile(zones(500, '192.0.2.2')))).toBe('admitted');
      expect(await patch(CONFIG_MAP_PATH, withCorefile(corefile()))).toBe('admitted');
      expect(answered.length).toBeLessThan(6);

      callers.abort();
      await Promise.all(large);
      // A job that is as large goes before no other, so it is judged only if they are gone.
      const next = reviewOf(corednsConfigMap(zones(13_000, '192.0.2.1')), undefined, { dryRun: true });
      expect((await ask(replicas[0], path, next)).allowed).toBe(true);
      const { text } = await send(`${replicas[0].opsUrl}/metrics`);
      const errors = /reviews_total\{webhook="validate",decision="error"\} (\d+)/.exec(text)[1];
      expect(Number(errors)).toBe(answered.filter((allowed) => allowed === undefined).length);
      if (process.platform === 'linux') expect(usageOf(replicas[0].process.pid).peakMib).toBeLessThan(256);
    });
  });

  it('takes its webhook configurations with it when its namespace is deleted', async () => {
    const owners = async (path) => (await plane.mustRequest(path)).metadata.ownerReferences;
    expect(await owners(CONFIGURATIONS[0])).toMatchObject([{ kind: 'Namespace', name: namespace }]);
    // Argo CD would never delete an object that has an owner.
    const annotations = { 'argocd.argoproj.io/tracking-id': 'guard' };
    await plane.mergePatch(CONFIGURATIONS[1], { metadata: { annotations } });
    await expect.poll(() => owners(CONFIGURATIONS[1]), { timeout: 60_000 }).toBeUndefined();

    const flags = ['--controllers=namespace,garbagecollector', '--leader-elect=false', '--secure-port=0'];
    const controller = new Child(await program(CONTROLLER_MANAGER), [
      ...flags,
      '--kubeconfig',
      plane.kubeconfig,
    ]);
    onTestFinished(() => controller.stop());
    await plane.mustRequest(`/api/v1/namespaces/${namespace}`, { method: 'DELETE' });

    for (const path of CONFIGURATIONS)
      await waitFor(`${path} to go`, async () => (await plane.request(path)).status === 404);
    await waitFor('a write', async () => (await patch(DEPLOYMENT_PATH, withImage('1.12.2'))) === 'admitted');
  });
});
