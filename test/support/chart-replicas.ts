// The installed chart's replicas as plain processes, with its own arguments and ServiceAccount.
import { writeFileSync } from 'node:fs';
import { GUARD_BUNDLE } from '../../scripts/lab/guard.js';
import { answersOk } from '../../scripts/lab/http.js';
import { writeKubeconfig } from '../../scripts/lab/kubeconfig.js';
import { NODE_FLAGS } from '../../scripts/lab/node-flags.js';
import { freePort, LOOPBACK } from '../../scripts/lab/ports.js';
import { Child } from '../../scripts/lab/process.js';
import { CONFIGURATIONS, RELEASE } from './chart.js';

/** They reach the API server at `server`, which may be a proxy. */
export async function startReplicas(plane, namespace, count, server = plane.url) {
  const account = `/api/v1/namespaces/${namespace}/serviceaccounts/${RELEASE}`;
  const { token } = (await plane.mustRequest(`${account}/token`, { method: 'POST', body: {} })).status;
  const kubeconfig = writeKubeconfig(plane.file('guard.kubeconfig'), {
    server,
    caFile: plane.caFile,
    user: { token },
  });
  const { data } = await plane.mustRequest(`/api/v1/namespaces/${namespace}/configmaps/${RELEASE}`);
  writeFileSync(plane.file('policy.yaml'), data['policy.yaml']);
  const { spec } = await plane.mustRequest(`/apis/apps/v1/namespaces/${namespace}/deployments/${RELEASE}`);
  const start = async () => {
    const [port, opsPort] = [await freePort(), await freePort()];
    const opsUrl = `http://${LOOPBACK}:${opsPort}`;
    const child = new Child(process.execPath, [
      ...[...NODE_FLAGS, GUARD_BUNDLE, ...spec.template.spec.containers[0].args],
      ...[`--kubeconfig=${kubeconfig}`, `--policy=${plane.file('policy.yaml')}`, '--shutdown-delay=0'],
      ...[`--host=${LOOPBACK}`, `--port=${port}`, `--ops-port=${opsPort}`],
    ]);
    await child.waitUntil(() => answersOk(`${opsUrl}/readyz`));
    return { process: child, port, url: `https://${LOOPBACK}:${port}`, opsUrl };
  };
  return Promise.all(Array.from({ length: count }, start));
}

/** The API server dials the external name, and still checks the certificate against the Service's. */
export async function callThrough(plane, namespace, { port }) {
  const cleared = { clusterIP: null, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null };
  const spec = { type: 'ExternalName', externalName: 'localhost', ...cleared };
  await plane.mergePatch(`/api/v1/namespaces/${namespace}/services/${RELEASE}`, { spec });
  const { webhooks } = await plane.mustRequest(CONFIGURATIONS[0]);
  await plane.mustRequest(CONFIGURATIONS[0], {
    method: 'PATCH',
    headers: { 'content-type': 'application/json-patch+json' },
    body: webhooks.map((_, at) => ({
      op: 'replace',
      path: `/webhooks/${at}/clientConfig/service/port`,
      value: port,
    })),
  });
}

/** Undefined until the guard has filled it in. */
export const provingPath = async (plane) =>
  (await plane.mustRequest(CONFIGURATIONS[0])).webhooks[0].clientConfig.service.path;
