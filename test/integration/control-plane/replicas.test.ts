// Two replicas, and the Lease that they share. The API server calls one for workloads and one for ConfigMaps.
import { expect, it, onTestFinished } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { startGuard } from '../../../scripts/lab/guard.js';
import { CONFIG_MAP_PATH, DEPLOYMENT_PATH } from '../../../scripts/lab/guarded-cluster.js';
import { corednsConfigMap, corednsDeployment, corefile } from '../../../scripts/lab/objects.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { send } from '../../../scripts/lab/http.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { expectAdmitted, expectDenied, image, running, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { isLongRun } from '../../support/long-run.js';

const ROUNDS = isLongRun ? 100 : 6;
const VALIDATING = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/coredns-guard';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/coredns-guard-record';
const [OLDER, NEWER] = [image('1.12.1'), image('1.12.4')];
const NEEDS_NEWER = corefile({ kubernetes: ['startup_timeout 10s'] });
const kubernetesVersion = '1.34.3';

const describeCluster = await describeWith(...controlPlanePrograms());

describeCluster('replicas', () => {
  const { plane, guarded } = useControlPlane({}, { kubernetesVersion });

  async function anotherReplica() {
    const guard = await startGuard({ kubeconfig: plane().kubeconfig, kubernetesVersion });
    onTestFinished(() => guard.stop());
    return guard;
  }

  async function sendConfigMapsTo({ url, ca, opsUrl }) {
    const body = await plane().mustRequest(VALIDATING);
    const [first] = body.webhooks;
    const isForConfigMaps = ({ resources }) => resources.includes('configmaps');
    const clientConfig = { url: `${url}/validate`, caBundle: btoa(ca) };
    const rules = first.rules.filter(isForConfigMaps);
    body.webhooks.push({ ...first, name: 'second.coredns-guard.io', clientConfig, rules });
    first.rules = first.rules.filter((rule) => !isForConfigMaps(rule));
    await plane().mustRequest(VALIDATING, { method: 'PUT', body });
    await waitFor(`the replica at ${opsUrl} to be called`, async () => {
      const { text } = await put(`${CONFIG_MAP_PATH}?dryRun=All`, corednsConfigMap('. {\nlgo\n}'));
      return text.includes('second.coredns-guard.io');
    });
  }

  const put = (path, body) => plane().request(path, { method: 'PUT', body });
  const statusesOf = async (...writes) => (await Promise.all(writes)).map(({ status }) => status);

  it.each([1, 2])(
    'lets in one of two halves that are written at once through %i',
    async (replicas) => {
      await guarded({ live: running(NEWER) });
      if (replicas === 2) await sendConfigMapsTo(await anotherReplica());

      for (let round = 0; round < ROUNDS; round++) {
        const statuses = await statusesOf(
          put(DEPLOYMENT_PATH, corednsDeployment(OLDER)),
          put(CONFIG_MAP_PATH, corednsConfigMap(NEEDS_NEWER)),
        );
        expect(statuses.toSorted(), `round ${round}`).toEqual([200, 403]);
        expect(
          await statusesOf(
            put(DEPLOYMENT_PATH, corednsDeployment(NEWER)),
            put(CONFIG_MAP_PATH, corednsConfigMap()),
          ),
        ).toEqual([200, 200]);
      }
    },
    300_000,
  );

  it('denies a forced replace with a fatal pair in either order, also once the Lease is deleted', async () => {
    const cluster = await guarded({ live: running(NEWER) });
    const fatal = running(OLDER, NEEDS_NEWER);

    for (const input of [fatal, fatal.toReversed()]) {
      const { stderr } = await plane().kubectl(['replace', '--force', '-f', '-'], { input });
      expect(stderr).toMatch(/denied the request: \[corefile-version\]/);
      await plane().mustRequest(LEASE, { method: 'DELETE' });
      expectAdmitted(await cluster.apply(running(NEWER)));
    }
  });

  it('lets a replica that has just started restore what was deleted, and nothing that would not run', async () => {
    const stale = image('1.11.3');
    const cluster = await guarded({ live: running(stale) });
    expectAdmitted(await cluster.kubectl(['delete', 'deployment/coredns']));

    const { url, ca } = await anotherReplica();
    const body = reviewOf(corednsDeployment(stale), undefined, { dryRun: true });
    const headers = { 'content-type': 'application/json' };
    const { text } = await send(`${url}/validate`, { method: 'POST', body, headers, ca });
    expect(JSON.parse(text).response.allowed, text).toBe(true);
    expectDenied(await cluster.apply(corednsDeployment(image('1.11.2'))), 'image-reference');
  });
});
