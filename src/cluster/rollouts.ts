// The pods of a DNS workload, and what keeps them from serving.
import * as z from 'zod/mini';
import { POD_LABEL_KEY } from '../catalog/distributions.js';
import { listOfItems, maybe, optionalNumber, optionalText } from '../kube/fields.js';
import type { Workload } from '../kube/kinds/index.js';
import type { ObservedPod, Obstacle } from '../model/observations.js';
import { corednsContainer } from '../model/scope.js';
import { inNamespace, type ListItems } from './items.js';
import { collectionPath, type Read } from './reads.js';

// A DaemonSet has a pod on every node. This many tell the cause, and fit in the guard's memory.
const MAX_PODS = 200;
// Every pod passes through these while it starts.
const ORDINARY_WAITS = new Set(['ContainerCreating', 'PodInitializing']);
// A new pod may have to wait for the node, or for the quota, that an old one holds until it has ended.
const ROOM_GRACE_MS = 15_000;
const START_GRACE_MS = 2 * 60_000;

const explained = { reason: optionalText, message: optionalText };
const conditions = listOfItems(
  z.object({ type: z.string(), status: z.string(), lastTransitionTime: optionalText, ...explained }),
);
const containerState = maybe(
  z.object({
    running: maybe(z.object({ startedAt: optionalText })),
    waiting: maybe(z.object(explained)),
    terminated: maybe(z.object({ ...explained, exitCode: z.number() })),
  }),
);
const containerStatus = z.object({
  name: z.string(),
  restartCount: optionalNumber,
  state: containerState,
  lastState: containerState,
});

export const podSchema = z.object({
  metadata: z.object({
    name: z.string(),
    uid: optionalText,
    creationTimestamp: optionalText,
    deletionTimestamp: optionalText,
    labels: maybe(z.object({ 'pod-template-hash': optionalText, 'controller-revision-hash': optionalText })),
    ownerReferences: listOfItems(z.object({ kind: z.string(), name: z.string() })),
  }),
  spec: z.object({ containers: listOfItems(z.object({ name: z.string(), image: optionalText })) }),
  status: z.object({
    phase: optionalText,
    ...explained,
    conditions,
    containerStatuses: listOfItems(containerStatus),
    initContainerStatuses: listOfItems(containerStatus),
  }),
});

type Termination = NonNullable<NonNullable<z.output<typeof containerStatus>['state']>['terminated']>;

export type ListedPod = z.output<typeof podSchema>;

const ageMs = (time: string | undefined): number => (time ? Date.now() - Date.parse(time) : Infinity);

/** Only a container that the runtime could not start has a message. */
const howItEnded = ({ reason = 'Error', exitCode, message }: Termination): string =>
  [`${reason}, exit code ${exitCode}`, message].filter(Boolean).join(': ');

function containerObstacle(status: z.output<typeof containerStatus>): Obstacle | undefined {
  const { state, lastState, restartCount } = status;
  const { waiting, terminated } = state ?? {};
  // Between two back-offs, a container that keeps crashing shows as terminated.
  const hasCrashed = terminated !== undefined && terminated.exitCode !== 0;
  const reason = hasCrashed ? 'CrashLoopBackOff' : waiting?.reason;
  if (reason === undefined || ORDINARY_WAITS.has(reason)) return undefined;
  const end = reason === 'CrashLoopBackOff' ? (terminated ?? lastState?.terminated) : undefined;
  return {
    reason,
    detail: end ? howItEnded(end) : waiting?.message,
    isLasting: !hasCrashed || restartCount !== 0,
  };
}

export const isReady = ({ status }: ListedPod): boolean =>
  status.conditions.some((each) => each.type === 'Ready' && each.status === 'True');

function slowStart({ metadata, status }: ListedPod): Obstacle | undefined {
  const since = status.conditions.find(({ type }) => type === 'Ready')?.lastTransitionTime;
  const waitedMs = ageMs(since ?? metadata.creationTimestamp);
  if (waitedMs < START_GRACE_MS || waitedMs === Infinity) return undefined;
  const waiting = status.containerStatuses.find(({ state }) => state?.waiting)?.state?.waiting;
  return {
    reason: waiting?.reason ?? 'NotReady',
    detail: 'for over two minutes',
    isLasting: true,
    isSlowStart: true,
  };
}

/** `isRoomComing` says that another pod is ending, and so may make room. */
export function podObstacle(pod: ListedPod, isRoomComing = false): Obstacle | undefined {
  const { status } = pod;
  if (isReady(pod)) return undefined;
  const unplaced = status.conditions.find((each) => each.type === 'PodScheduled' && each.status === 'False');
  if (unplaced) {
    const isLasting = !isRoomComing && ageMs(unplaced.lastTransitionTime) >= ROOM_GRACE_MS;
    return { reason: unplaced.reason ?? 'Unschedulable', detail: unplaced.message, isLasting };
  }
  const containers = [...status.initContainerStatuses, ...status.containerStatuses];
  return containers.map(containerObstacle).find(Boolean) ?? slowStart(pod);
}

/** A Deployment names each of its ReplicaSets after itself and a hash. */
function belongsTo({ metadata }: ListedPod, workload: Workload): boolean {
  return metadata.ownerReferences.every(({ kind, name }) =>
    kind === 'ReplicaSet'
      ? workload.kind === 'Deployment' && name.slice(0, name.lastIndexOf('-')) === workload.name
      : kind === workload.kind && name === workload.name,
  );
}

const isOver = ({ metadata, status }: ListedPod): boolean =>
  metadata.deletionTimestamp !== undefined || status.phase === 'Failed' || status.phase === 'Succeeded';

const createdAt = ({ metadata }: ListedPod): number => Date.parse(metadata.creationTimestamp ?? '') || 0;

const revisionOf = ({ metadata: { labels }, spec }: ListedPod): string =>
  labels?.['pod-template-hash'] ??
  labels?.['controller-revision-hash'] ??
  spec.containers.map(({ image }) => image).join();

function observedPod(pod: ListedPod, containerName: string | undefined) {
  const { metadata, spec, status } = pod;
  const container = spec.containers.find(({ name }) => name === containerName) ?? spec.containers[0];
  const { state, restartCount = 0 } =
    status.containerStatuses.find(({ name }) => name === container?.name) ?? {};
  return {
    name: metadata.name,
    createdAt: createdAt(pod),
    startedAt: Date.parse(state?.running?.startedAt ?? '') || 0,
    container: container?.name ?? '',
    run: `${metadata.uid ?? metadata.name} ${restartCount}`,
    image: container?.image,
    isRunning: isReady(pod) || state?.running !== undefined,
    isReady: isReady(pod),
  };
}

/** Older pods lack a label that the template gained since, so the DNS label alone is asked for if it is there. */
function labelSelectorFor({ pod: { labels } }: Workload): string {
  const chosen = [...labels].filter(([key]) => key === POD_LABEL_KEY || !labels.has(POD_LABEL_KEY));
  return chosen.map(([key, value]) => `${key}=${value}`).join();
}

export interface WorkloadPods {
  readonly pods: readonly ObservedPod[];
  readonly hasSeveralRevisions: boolean;
  /** A pod is being deleted. */
  readonly isRoomComing: boolean;
}

export async function readPods(list: ListItems, workload: Workload): Promise<Read<WorkloadPods>> {
  const query = { labelSelector: labelSelectorFor(workload), limit: String(MAX_PODS) };
  const read = await list({ path: inNamespace('/api/v1', workload.namespace, 'pods'), query }, podSchema);
  if (!read.ok) return read;
  const all = read.value.filter((pod) => belongsTo(pod, workload));
  const own = all.filter((pod) => !isOver(pod));
  // The time of a deletion is the end of its grace period. A pod on a lost node stays long past that.
  const isRoomComing = all.some(({ metadata }) => ageMs(metadata.deletionTimestamp) < ROOM_GRACE_MS);
  const newest = Math.max(...own.map(createdAt));
  const current = new Set(own.filter((pod) => createdAt(pod) === newest).map(revisionOf));
  const pods = own.map((pod) => ({
    ...observedPod(pod, corednsContainer(workload.pod)?.name),
    isCurrent: current.has(revisionOf(pod)),
    obstacle: podObstacle(pod, isRoomComing),
  }));
  return {
    ok: true,
    value: { pods, isRoomComing, hasSeveralRevisions: new Set(own.map(revisionOf)).size > 1 },
  };
}

const workloadSchema = z.object({
  metadata: maybe(z.object({ generation: optionalNumber })),
  status: maybe(
    z.object({
      observedGeneration: optionalNumber,
      updatedReplicas: optionalNumber,
      updatedNumberScheduled: optionalNumber,
      conditions,
    }),
  ),
});

export interface RolloutProgress {
  /** Pods that are refused, by a quota for one, leave no trace but a condition of the workload. */
  readonly obstacle: Obstacle | undefined;
  /** The controller has yet to make a pod of the stored template. */
  readonly hasOnlyOldPods: boolean;
}

export async function readProgress(
  list: ListItems,
  { kind, namespace, name, rolloutComplete }: Workload,
  isRoomComing: boolean,
): Promise<Read<RolloutProgress>> {
  if (rolloutComplete) return { ok: true, value: { obstacle: undefined, hasOnlyOldPods: false } };
  const query = { fieldSelector: `metadata.name=${name}` };
  const read = await list({ path: collectionPath(kind, namespace), query }, workloadSchema);
  if (!read.ok) return read;
  const { metadata, status } = read.value[0] ?? {};
  const { observedGeneration, updatedReplicas, updatedNumberScheduled, conditions = [] } = status ?? {};
  if ((observedGeneration ?? Infinity) < (metadata?.generation ?? 0))
    return { ok: true, value: { obstacle: undefined, hasOnlyOldPods: true } };
  const hasOnlyOldPods = observedGeneration !== undefined && !(updatedReplicas ?? updatedNumberScheduled);
  return { ok: true, value: { obstacle: controllerObstacle(conditions, isRoomComing), hasOnlyOldPods } };
}

function controllerObstacle(all: z.output<typeof conditions>, isRoomComing: boolean): Obstacle | undefined {
  const refused = all.find(({ type, status }) => type === 'ReplicaFailure' && status === 'True');
  const found = refused ?? all.find(({ type, status }) => type === 'Progressing' && status === 'False');
  const isLasting = !refused || (!isRoomComing && ageMs(refused.lastTransitionTime) >= ROOM_GRACE_MS);
  return found && { reason: found.reason ?? found.type, detail: found.message, isLasting };
}
