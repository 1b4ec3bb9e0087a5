// Runs Helm on the chart.
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';
import type { ControlPlane } from '../../scripts/lab/control-plane.js';
import { startGuard } from '../../scripts/lab/guard.js';
import { writeKubeconfig } from '../../scripts/lab/kubeconfig.js';
import { corednsDeployment } from '../../scripts/lab/objects.js';
import { mustRun, run } from '../../scripts/lab/process.js';
import { program } from '../../scripts/lab/programs.js';
import { waitFor } from '../../scripts/lab/wait.js';

export const CHART = fileURLToPath(new URL('../../charts/coredns-guard', import.meta.url));
export const RELEASE = 'coredns-guard';
export const CONFIGURATIONS = ['validating', 'mutating'].map(
  (kind) => `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations/${RELEASE}`,
);

export interface ChartOptions {
  helm?: 'helm3' | 'helm4';
  namespace?: string;
  /** An object, or the text of a values file. */
  values?: object | string;
  /** The chart's folder, for `install`. */
  chart?: string;
}

const asText = (values: object | string) => (typeof values === 'string' ? values : JSON.stringify(values));

/** Needs no cluster, and is given none. */
export async function template(
  { helm = 'helm4', namespace = 'kube-system', values = {} }: ChartOptions = {},
  ...flags: string[]
) {
  const args = ['template', RELEASE, CHART, '--namespace', namespace, '--values=-', ...flags];
  return run(await program(helm), args, { input: asText(values), env: { KUBECONFIG: '/dev/null' } });
}

export async function render(options: ChartOptions = {}, ...flags: string[]) {
  const { code, stdout, stderr } = await template(options, ...flags);
  if (code !== 0) throw new Error(stderr);
  const objects = parseAllDocuments(stdout).map((document) => {
    if (document.errors.length > 0) throw document.errors[0];
    return document.toJS();
  });
  const all = (kind: string) => objects.filter((object) => object?.kind === kind);
  return { text: stdout, all, one: (kind: string) => all(kind)[0] };
}

/** Installs or upgrades. Returns what Helm printed. */
export async function install(
  plane: ControlPlane,
  { helm = 'helm4', namespace = 'kube-system', values = {}, chart = CHART }: ChartOptions = {},
  ...flags: string[]
) {
  const args = [
    'upgrade',
    '--install',
    RELEASE,
    chart,
    '--namespace',
    namespace,
    '--create-namespace',
    '--values=-',
    ...flags,
  ];
  return mustRun(await program(helm), args, { input: asText(values), env: environment(plane) });
}

export async function uninstall(
  plane: ControlPlane,
  { helm = 'helm4', namespace = 'kube-system' }: ChartOptions = {},
) {
  await mustRun(await program(helm), ['uninstall', RELEASE, '--namespace', namespace], {
    env: environment(plane),
  });
}

const environment = (plane: ControlPlane) => ({
  KUBECONFIG: plane.kubeconfig,
  KUBECACHEDIR: plane.file('helm-cache'),
});

/** From the API server's metrics: how often it failed to call this webhook, or any of ours, and went on. */
export function failedOpenCount(metrics: string, webhook = '') {
  const samples = metrics.matchAll(
    /^apiserver_admission_webhook_fail_open_count\{name="([^"]+)".*\} (\d+)$/gm,
  );
  return [...samples].reduce(
    (sum, [, name, count]) => sum + (name.startsWith(webhook) ? Number(count) : 0),
    0,
  );
}

/** How often the API server has called any webhook. */
export async function callCount(plane: ControlPlane) {
  const { text } = await plane.request('/metrics');
  const samples = text.matchAll(/^apiserver_admission_webhook_request_total\{.*\} (\d+)$/gm);
  return [...samples].reduce((sum, [, count]) => sum + Number(count), 0);
}

/**
 * No pod runs on a bare control plane, so the guard is a local process, with the installed chart's account and
 * behind its webhooks. Only their address differs.
 */
export async function startInstalledGuard(plane: ControlPlane) {
  const token = (await plane.mustKubectl(['-n', 'kube-system', 'create', 'token', RELEASE])).trim();
  const connection = { server: plane.url, caFile: plane.caFile, user: { token } };
  const guard = await startGuard({ kubeconfig: writeKubeconfig(plane.file('guard.kubeconfig'), connection) });
  for (const path of CONFIGURATIONS.toReversed()) {
    const body = JSON.parse((await plane.request(path)).text);
    for (const webhook of body.webhooks) {
      const url = guard.url + (webhook.clientConfig.service.path ?? '/validate');
      webhook.clientConfig = { url, caBundle: btoa(guard.ca) };
    }
    await plane.mustRequest(path, { method: 'PUT', body });
  }
  const probe = corednsDeployment('registry.k8s.io/coredns/coredns:latest');
  const body = { ...probe, metadata: { name: 'probe' } };
  await waitFor('the API server to reach the guard', async () => {
    const path = '/apis/apps/v1/namespaces/kube-system/deployments?dryRun=All';
    return (await plane.request(path, { method: 'POST', body })).status === 403;
  });
  return guard;
}
