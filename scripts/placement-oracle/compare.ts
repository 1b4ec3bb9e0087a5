// Holds pod-placement against real admission and scheduling, and the permissions against SubjectAccessReviews.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { z } from 'zod';
import { type Access, accessKey, COREDNS_ACCESS } from '../../src/catalog/access.js';
import { decodeObject } from '../../src/kube/decode.js';
import { valueAt } from '../../src/kube/fields.js';
import { isKindName, type KubeObject, type Workload } from '../../src/kube/kinds/index.js';
import { ObjectStore } from '../../src/kube/store.js';
import { refusalsOf } from '../../src/model/permissions.js';
import { type World, worldOf } from '../../src/model/world.js';
import { defaultSettings } from '../../src/policy/policy-file.js';
import { placementFaults } from '../../src/policy/rules/pod-placement.js';
import { waitFor } from '../lab/wait.js';
import { permissionTrial, type PermissionTrial, placementTrial, type PlacementTrial } from './generate.js';
import { type Manifest, pathOf, type SchedulingLab } from './lab.js';

export interface Run {
  readonly seed: number;
  readonly count: number;
}

export interface Tally {
  /** How often the real thing was asked. */
  asked: number;
  /** How often it showed a fault. */
  faults: number;
  readonly missed: object[];
  readonly falseWarnings: object[];
}

// Admission, the scheduler and the authorizer each learn of a write from a watch.
const SETTLE_MS = 1500;

const limit = pLimit(16);
const settings = defaultSettings();
const indexes = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

function tallied(
  results: readonly { isFault: boolean; isWarned: boolean; isFalse?: boolean; subject: object }[],
): Tally {
  return {
    asked: results.length,
    faults: results.filter(({ isFault }) => isFault).length,
    missed: results.filter(({ isFault, isWarned }) => isFault && !isWarned).map(({ subject }) => subject),
    falseWarnings: results
      .filter(({ isFault, isWarned, isFalse }) => isFalse === true || (isWarned && !isFault))
      .map(({ subject }) => subject),
  };
}

function decoded(manifest: Manifest): KubeObject {
  const { kind, metadata } = manifest;
  const result = decodeObject(manifest, { kind, namespace: metadata.namespace ?? '', name: metadata.name });
  if (!result.ok) throw new Error(result.fault);
  return result.object;
}

function worldWith(manifests: readonly Manifest[], base = new ObjectStore()): World {
  const objects = base.with(manifests.filter(({ kind }) => isKindName(kind)).map(decoded));
  return worldOf(settings, { kubernetes: { minor: 34, patch: 0, text: 'v1.34.0' }, objects });
}

const PRIORITY_CLASS = {
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name: 'present' },
  value: 1,
};

async function setUp(lab: SchedulingLab, { id, nodes, others, limits }: PlacementTrial): Promise<void> {
  await lab.createNamespace(id);
  for (const node of nodes) await lab.createNode(node);
  for (const each of [...others, ...limits]) await lab.create(each);
}

/** A quota gets what the controller has counted. */
async function counted(lab: SchedulingLab, manifest: Manifest): Promise<Manifest> {
  if (manifest.kind !== 'ResourceQuota') return manifest;
  const status = await waitFor(`the usage of ${pathOf(manifest)}`, async () => {
    const found = valueAt(await lab.plane.mustRequest(pathOf(manifest)), ['status']);
    return valueAt(found, ['used']) !== undefined && { status: found };
  });
  return { ...manifest, ...status };
}

/** Does the ReplicaSet controller's part, one pod at a time, until one gets no place. */
async function podsPlaced(lab: SchedulingLab, { id, needed, deployment }: PlacementTrial): Promise<number> {
  const { metadata, spec } = deployment.spec.template;
  for (const placed of indexes(needed)) {
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, name: `dns-${placed}`, namespace: id },
      spec,
    };
    if (!(await lab.places(pod))) return placed;
  }
  return needed;
}

export async function comparePlacement(lab: SchedulingLab, { seed, count }: Run): Promise<Tally> {
  const trials = indexes(count).map((index) => placementTrial(seed, index));
  await lab.create(PRIORITY_CLASS);
  await Promise.all(trials.map((trial) => limit(setUp, lab, trial)));
  await sleep(SETTLE_MS);
  const judge = async (trial: PlacementTrial) => {
    const limits = await Promise.all(trial.limits.map((each) => counted(lab, each)));
    const world = worldWith([trial.deployment, PRIORITY_CLASS, ...trial.nodes, ...limits]);
    const faults = world.objects.workloads().flatMap((workload) => placementFaults(workload, world));
    const placed = await podsPlaced(lab, trial);
    return {
      isFault: placed < trial.needed,
      isWarned: faults.length > 0,
      isFalse: placed > 0 && faults.some(({ isMinor }) => isMinor !== true),
      subject: { ...trial, placed, warnings: faults.map(({ message }) => message) },
    };
  };
  return tallied(await Promise.all(trials.map((trial) => limit(judge, trial))));
}

const list = z.object({ items: z.array(z.looseObject({ metadata: z.looseObject({ name: z.string() }) })) });

async function builtIn(lab: SchedulingLab, kind: string): Promise<Manifest[]> {
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const { items } = list.parse(await lab.plane.mustRequest(`/apis/${apiVersion}/${kind.toLowerCase()}s`));
  return items.map((item) => ({ ...item, apiVersion, kind }));
}

async function isAllowed(
  lab: SchedulingLab,
  namespace: string,
  resourceAttributes: Access,
): Promise<boolean> {
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'];
  const body = { spec: { user: `system:serviceaccount:${namespace}:coredns`, groups, resourceAttributes } };
  const review = await lab.plane.mustRequest('/apis/authorization.k8s.io/v1/subjectaccessreviews', {
    method: 'POST',
    body,
  });
  return valueAt(review, ['status', 'allowed']) === true;
}

/** Until the aggregation controller has written for the last time. */
async function awaitAggregation(lab: SchedulingLab): Promise<void> {
  let last = '';
  await waitFor('the roles to settle', async () => {
    await sleep(SETTLE_MS);
    const [earlier, now] = [last, JSON.stringify(await builtIn(lab, 'ClusterRole'))];
    last = now;
    return now === earlier;
  });
}

export async function comparePermissions(lab: SchedulingLab, { seed, count }: Run): Promise<Tally> {
  const trials = indexes(count).map((index) => permissionTrial(seed, index));
  const base = worldWith([
    ...(await builtIn(lab, 'ClusterRole')),
    ...(await builtIn(lab, 'ClusterRoleBinding')),
  ]).objects;
  const write = async ({ id, objects }: PermissionTrial) => {
    await lab.createNamespace(id);
    for (const each of objects) await lab.create(each);
  };
  await Promise.all(trials.map((trial) => limit(write, trial)));
  await awaitAggregation(lab);
  const results = trials.flatMap((trial) => {
    // The roles as they were written, as `check` gets them, before the controller has aggregated any.
    const refused = refusalsOf(
      COREDNS_ACCESS,
      decoded(trial.deployment) as Workload,
      worldWith(trial.objects, base),
    )?.refused;
    return COREDNS_ACCESS.map((access) =>
      limit(async () => ({
        isFault: !(await isAllowed(lab, trial.id, access)),
        isWarned: refused?.includes(access) === true,
        subject: { access: accessKey(access), objects: trial.objects },
      })),
    );
  });
  return tallied(await Promise.all(results));
}
