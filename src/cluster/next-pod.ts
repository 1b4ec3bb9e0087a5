// Pod Security and other webhooks are not modelled: the API server is asked. Only commands do this, as their user.
import { randomUUID } from 'node:crypto';
import type { Workload } from '../kube/kinds/index.js';
import { type DryRun, podFrom, type RawPod } from '../kube/next-pod.js';
import { printable } from '../text/printable.js';
import { reviewOwnAccess } from './access.js';
import { readRaw, type Requester } from './reads.js';

// A webhook's denial, admission's, and validation's.
const REFUSALS = [400, 403, 422];

/** Admission and RBAC both answer 403, so the user's own right is asked for apart. */
async function whyNotAsked(
  api: Requester,
  namespace: string,
  deadlineMs: number,
): Promise<string | undefined> {
  const allowed = await reviewOwnAccess(api, { verb: 'create', resource: 'pods', namespace }, deadlineMs);
  if (!allowed.ok) return allowed.reason;
  return allowed.value
    ? undefined
    : `you may not create pods in ${printable(namespace)}, which a dry run needs`;
}

async function dryRunPod(api: Requester, pod: RawPod, deadlineMs: number): Promise<DryRun> {
  const { namespace } = pod.metadata;
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods?dryRun=All`;
  const result = await api.request({ method: 'POST', path, body: pod, deadlineMs });
  if (result.ok) return { outcome: 'admitted' };
  if (!REFUSALS.includes(result.status ?? 0)) return { outcome: 'unknown', reason: result.reason };
  const obstacle = result.status === 403 ? await whyNotAsked(api, namespace, deadlineMs) : undefined;
  if (obstacle !== undefined) return { outcome: 'unknown', reason: obstacle };
  return { outcome: 'refused', reason: result.message ?? result.reason };
}

/** Of `raw`, or else of the stored workload. */
export async function dryRunNextPod(
  api: Requester,
  workload: Workload,
  deadlineMs: number,
  raw?: unknown,
): Promise<DryRun> {
  const read =
    raw === undefined ? await readRaw(api, workload, deadlineMs) : ({ ok: true, value: raw } as const);
  if (!read.ok) return { outcome: 'unknown', reason: read.reason };
  if (read.value === undefined) return { outcome: 'unknown', reason: 'it has just been deleted' };
  const pod = podFrom(read.value, workload);
  // Some policies refuse a pod that no controller owns.
  const kind = workload.kind === 'Deployment' ? 'ReplicaSet' : workload.kind;
  const owner = { apiVersion: 'apps/v1', kind, name: workload.name, uid: randomUUID(), controller: true };
  return dryRunPod(api, { ...pod, metadata: { ...pod.metadata, ownerReferences: [owner] } }, deadlineMs);
}
