// Kept states and `restore` on a real API server. test/node/changes.test.ts has real pods.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { afterEach, expect, it, onTestFinished } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE, startGuard } from '../../../scripts/lab/guard.js';
import { CONFIG_MAP_PATH, DEPLOYMENT_PATH } from '../../../scripts/lab/guarded-cluster.js';
import { send } from '../../../scripts/lab/http.js';
import {
  corednsConfigMap,
  corednsDeployment,
  corefile,
  corednsRbac,
  grant,
} from '../../../scripts/lab/objects.js';
import { DNS_SERVICE, pretendRollout, removePods } from '../../../scripts/lab/pretend-pods.js';
import { run } from '../../../scripts/lab/process.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { connect } from '../../../src/cluster/connect.js';
import { KeptStates } from '../../../src/cluster/kept-states.js';
import { expectAdmitted, expectDenied, image, running, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';

const CORE = '/api/v1/namespaces/kube-system';
const SECRET_PATH = `${CORE}/secrets/coredns-guard-states`;
const PATIENCE = { timeout: 60_000, interval: 200 };

const describeOnCluster = await describeWith(...controlPlanePrograms());

describeOnCluster('on a real API server', () => {
  const kubernetesVersion = '1.32.3';
  const { plane, guarded } = useControlPlane({ users: { operator: [] } }, { kubernetesVersion });
  afterEach(() => Promise.all([removePods(plane()), plane().request(SECRET_PATH, { method: 'DELETE' })]));

  const command = (args, { user = 'admin', input = '' } = {}) =>
    run(
      process.execPath,
      [
        GUARD_BUNDLE,
        ...args,
        '--kubeconfig',
        plane().kubeconfigOf(user),
        '--kubernetes-version',
        kubernetesVersion,
      ],
      { input },
    );

  function openStore() {
    const { api } = connect({ kubeconfig: plane().kubeconfig });
    onTestFinished(() => api.close());
    const store = new KeptStates(api, { namespace: 'kube-system', name: 'coredns-guard' });
    return { store, numbers: async () => (await store.read(5000)).value?.states.map(({ number }) => number) };
  }

  /** It may write DNS's objects, and holds no verb break-glass. */
  const operator = (verbs) =>
    grant('operator', { kind: 'User', name: 'operator' }, [
      {
        apiGroups: ['', 'apps', 'discovery.k8s.io', 'networking.k8s.io'],
        resources: ['*'],
        verbs: ['get', 'list'],
      },
      { apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments', 'services'], verbs },
    ]);

  const eventsOf = async (reason) =>
    (await plane().mustRequest(`${CORE}/events?fieldSelector=reason=${reason}`)).items.map(
      ({ message }) => message,
    );

  it('two writers keep ten states between them, and a large one displaces none', async () => {
    const [one, other] = [openStore(), openStore()];
    const keep = ({ store }, text) => store.keep([corednsConfigMap(text)], { time: 'now' }, 5000);
    for (let round = 1; round <= 6; round++)
      await Promise.all([keep(one, `a${round}`), keep(other, `b${round}`)]);
    await Promise.all([keep(one, 'c'), keep(other, 'c')]);
    const ten = [13, 12, 11, 10, 9, 8, 7, 6, 5, 4];
    expect(await one.numbers()).toEqual(ten);
    expect(Object.keys((await plane().mustRequest(SECRET_PATH)).data)).toHaveLength(11);

    await keep(one, randomBytes(150_000).toString('base64'));
    expect(await one.numbers()).toEqual(ten);
    expect((await command(['restore', '--list'])).stderr).toMatch(
      /was not kept: it is too large, at 1\d\d KiB/,
    );

    const { states } = (await one.store.read(5000)).value;
    await keep(one, states.at(-1).objects[0].data.Corefile);
    expect((await one.store.read(5000)).value).toMatchObject({
      states: [4, ...ten.slice(0, -1)].map((number) => ({ number })),
      notKept: undefined,
    });

    const later = { 'index.json': btoa('{"format":2}') };
    await plane().mergePatch(SECRET_PATH, { data: later });
    expect(await keep(one, 'd')).toMatchObject({
      ok: false,
      reason: expect.stringContaining('has format 2'),
    });
    expect((await plane().mustRequest(SECRET_PATH)).data).toMatchObject(later);
  });

  it('keeps only what served, and restores a pair that the guard would deny, also after a refusal half way', async () => {
    const old = corefile({ kubernetes: ['upstream'] });
    const rbac = [...corednsRbac(), ...operator(['update', 'patch'])];
    const cluster = await guarded({
      live: [...running('registry.k8s.io/coredns:1.6.7', old), DNS_SERVICE],
      rbac,
    });
    const { numbers } = openStore();
    await pretendRollout(plane());
    await expect.poll(numbers, PATIENCE).toEqual([1]);

    const second = await startGuard({ kubeconfig: plane().kubeconfig, kubernetesVersion });
    onTestFinished(() => second.stop());
    await removePods(plane());
    expectAdmitted(await cluster.apply(corednsConfigMap(corefile({ plugins: ['log'] }))));
    expectAdmitted(await cluster.apply(running(image('1.11.3'))));
    await pretendRollout(plane());
    await expect.poll(numbers, PATIENCE).toEqual([2, 1]);
    expectDenied(await cluster.apply(corednsConfigMap(old)), 'corefile-version');
    expect((await command(['restore', '--list'])).stdout).toMatch(
      /^2 \(now\) .*v1.11.3 +Corefile, image +kubectl-client-side-apply\n1 .*1.6.7 +- /m,
    );

    const restore = (flags, input?) =>
      command(['restore', '--wait=0', ...flags], { user: 'operator', input });
    const [dry, declined, unanswered] = await Promise.all([
      restore(['--dry-run']),
      restore([], 'n\n'),
      restore([]),
    ]);
    expect(dry, dry.stdout + dry.stderr).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^\+ +upstream$.*^\+ +image: \S+1.6.7$/ms),
    });
    expect([declined.code, unanswered.code, (await cluster.configMap()).data.Corefile === old]).toEqual([
      1,
      2,
      false,
    ]);

    // As a run leaves it that ends after its first write. The mix then serves, and so becomes the newest state.
    const annotations = { 'coredns-guard.io/restoring': `1 ${new Date().toISOString()}` };
    await plane().mergePatch(`${CONFIG_MAP_PATH}?fieldManager=coredns-guard-restore`, {
      metadata: { annotations },
      data: { Corefile: old },
    });
    await pretendRollout(plane());
    await expect.poll(numbers, PATIENCE).toEqual([3, 2, 1]);
    const resumed = await restore([], 'y\n');
    expect(resumed, resumed.stdout + resumed.stderr).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('unfinished restore of state 1'),
    });
    expect([(await cluster.deployment()).image, (await cluster.configMap()).data.Corefile]).toEqual([
      'registry.k8s.io/coredns:1.6.7',
      old,
    ]);
    for (const path of [CONFIG_MAP_PATH, DEPLOYMENT_PATH])
      expect(Object.keys((await plane().mustRequest(path)).metadata.annotations)).not.toContain(
        'coredns-guard.io/restoring',
      );

    await cluster.kubectl(['delete', 'service/kube-dns']);
    const [refused, trial] = await Promise.all([
      restore(['--to=2', '--yes']),
      command(['try', '--image', image('1.11.3')], { user: 'operator' }),
    ]);
    expect(refused).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/create services.*Nothing was written/s),
    });
    expect((await cluster.configMap()).data.Corefile).toBe(old);
    expect(trial).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(
        /you lack: create jobs.batch, .*create pods\/portforward. Nothing was created/,
      ),
    });
  });

  it('replaces what cannot be updated, and empties an import that was added since', async () => {
    const deployment = corednsDeployment(image('1.11.3'));
    deployment.metadata.labels['kustomize.toolkit.fluxcd.io/name'] = 'dns';
    deployment.spec.template.spec.volumes.push({
      name: 'custom',
      configMap: { name: 'coredns-custom', optional: true },
    });
    const cluster = await guarded({
      live: [corednsConfigMap(), deployment, DNS_SERVICE],
      policy: { mode: 'warn' },
    });
    const addressOf = async () => (await plane().mustRequest(`${CORE}/services/kube-dns`)).spec.clusterIP;
    const address = await addressOf();
    await pretendRollout(plane());
    await expect.poll(openStore().numbers, PATIENCE).toEqual([1]);

    await cluster.kubectl(['scale', 'deployment/coredns', '--replicas=0']);
    await cluster.kubectl(['create', 'configmap', 'coredns-custom', '--from-literal=bad.server=nonsense {']);
    await cluster.kubectl(['replace', '--force', '-f-'], {
      input: { ...DNS_SERVICE, spec: { ...DNS_SERVICE.spec, clusterIP: 'None' } },
    });
    const { code, stdout, stderr } = await command(['restore', '--yes', '--wait=0']);
    expect(code, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/-nonsense \{.*scale it to 2.*Delete and create Service.*Flux's Kustomization/s);
    expect(await addressOf()).toBe(address);
    expect((await plane().mustRequest(`${CORE}/configmaps/coredns-custom`)).data).toBeUndefined();
    expect((await plane().mustRequest(DEPLOYMENT_PATH)).spec.replicas).toBe(2);
    expect(await command(['restore', '--yes'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('nothing to restore'),
    });
  });

  // Only root may listen on port 53.
  it.runIf(process.getuid?.() === 0)(
    "a query of the guard's that is dropped is no outage while a policy cuts the guard alone off",
    async () => {
      const clusterIP = '127.96.0.53';
      const silent = createSocket('udp4').bind(53, clusterIP);
      onTestFinished(() => void silent.close());
      await once(silent, 'listening');
      const policy = (namespace, type) => ({
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata: { namespace, name: 'deny-all' },
        spec: { podSelector: {}, policyTypes: [type] },
      });
      const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'guard' } };
      const service = { ...DNS_SERVICE, spec: { ...DNS_SERVICE.spec, clusterIP } };
      await plane().mustRequest(`${CORE}/events`, { method: 'DELETE' });
      const cluster = await guarded({
        live: [...running(image('1.11.3')), service, namespace, policy('guard', 'Egress')],
        args: ['--dns-query', '--namespace=guard'],
      });
      const status = async () => {
        const { code, stdout } = await command(['status', '--audit-only']);
        return { code, stdout, metrics: (await send(`${cluster.guard.opsUrl}/metrics`)).text };
      };

      await waitFor('the query to be given up', async () => (await eventsOf('QueryNotChecked')).length > 0);
      expect(await status()).toEqual({
        code: 0,
        stdout: expect.stringMatching(
          /^Not checked: A real DNS query: .*cut off from DNS by NetworkPolicy\/guard\/deny-all/m,
        ),
        metrics: expect.stringContaining('{rule="dns-outage",severity="deny"} 0'),
      });
      expect(await eventsOf('Outage')).toEqual([]);

      await plane().mustKubectl(['delete', '-f-'], { input: policy('guard', 'Egress') });
      await plane().mustKubectl(['apply', '-f-'], { input: policy('kube-system', 'Ingress') });
      await waitFor('the query to fail', async () => (await eventsOf('QueryFailed')).length > 0);
      expect(await status()).toMatchObject({
        code: 1,
        metrics: expect.stringContaining('{rule="dns-outage",severity="deny"} 1'),
      });
    },
  );
});
