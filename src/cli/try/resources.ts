// Creates the objects of a trial, and removes them.
import { setTimeout as sleep } from 'node:timers/promises';
import { reviewOwnAccess } from '../../cluster/access.js';
import type { ApiResult, KubeApi } from '../../cluster/api.js';
import { inNamespace } from '../../cluster/items.js';
import { podPath } from '../../cluster/pod-logs.js';
import { valueAt } from '../../kube/fields.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { READ_DEADLINE_MS } from '../environment.js';
import type { TriedChange } from './change.js';
import { configMapCopies, timerJob, type Trial, trialPod, TRY_LABEL } from './objects.js';

const GONE_WITHIN_MS = 30_000;
const PAUSE_MS = 250;

/** Kubernetes checks a port-forward over a WebSocket as `get`, and from 1.35 as `create` too. */
const permissionsFor = ({ copies }: Trial): string[] => [
  ...['create jobs.batch', 'delete jobs.batch', 'create pods', 'get pods', 'list pods', 'delete pods'],
  ...['get pods/log', 'get pods/portforward', 'create pods/portforward', 'list events'],
  ...(copies.size > 0 ? ['create configmaps', 'delete configmaps'] : []),
];

/** Throws an `InputError` that names each permission that the user lacks. */
export async function requirePermissions(api: KubeApi, trial: Trial): Promise<void> {
  const { namespace } = trial;
  const reviews = permissionsFor(trial).map(async (permission) => {
    const [, verb = '', resource = '', group, subresource] =
      /^(\w+) (\w+)(?:\.(\w+))?(?:\/(\w+))?$/.exec(permission) ?? [];
    const result = await reviewOwnAccess(
      api,
      { verb, resource, group, subresource, namespace },
      READ_DEADLINE_MS,
    );
    if (!result.ok) throw new InputError(`cannot ask the cluster for your permissions: ${result.reason}`);
    return result.value ? [] : [permission];
  });
  const missing = (await Promise.all(reviews)).flat();
  if (missing.length > 0)
    throw new InputError(
      `try needs these permissions in ${printable(namespace)}, which you lack: ${listOf(missing, 'and')}. Nothing was created.`,
    );
}

const jobsPath = ({ namespace }: Trial): string => inNamespace('/apis/batch/v1', namespace, 'jobs');
const corePath = ({ namespace }: Trial, resource: string): string =>
  inNamespace('/api/v1', namespace, resource);

/** Gives the last result, which is the first that failed. */
export async function createTrial(
  api: KubeApi,
  change: TriedChange,
  trial: Trial,
  lifeSeconds: number,
): Promise<ApiResult> {
  const create = (path: string, body: object) =>
    api.request({
      method: 'POST',
      path: `${path}?fieldManager=coredns-guard-try`,
      body,
      deadlineMs: READ_DEADLINE_MS,
    });
  const job = await create(jobsPath(trial), timerJob(change, trial, lifeSeconds));
  if (!job.ok) return job;
  const uid = valueAt(job.body, ['metadata', 'uid']);
  for (const copy of configMapCopies(change, trial, uid)) {
    const created = await create(corePath(trial, 'configmaps'), copy);
    if (!created.ok) return created;
  }
  return create(corePath(trial, 'pods'), trialPod(change, trial, uid));
}

/** Gives a sentence if something may be left. */
export async function removeTrial(api: KubeApi, trial: Trial): Promise<string | undefined> {
  const paths = [
    podPath(trial),
    ...[...trial.copies.values()].map((name) => `${corePath(trial, 'configmaps')}/${name}`),
    `${jobsPath(trial)}/${trial.name}`,
  ];
  // A Job's default is to orphan what it owns.
  const results = await Promise.all(
    paths.map((path) => api.request({ method: 'DELETE', path: `${path}?propagationPolicy=Background` })),
  );
  const mayBeLeft = results.some((result) => !result.ok && result.status !== 404);
  const end = performance.now() + GONE_WITHIN_MS;
  while (!mayBeLeft && performance.now() < end) {
    const pod = await api.request({ method: 'GET', path: podPath(trial) });
    if (!pod.ok && pod.status === 404) return undefined;
    await sleep(PAUSE_MS);
  }
  return `The trial is not all gone yet. The cluster will remove it, or run: kubectl -n ${printable(trial.namespace)} delete jobs,pods,configmaps -l ${TRY_LABEL}=${trial.name}`;
}
