import type { Distribution } from '../catalog/distributions.js';
import { type Change, type ClusterView, storedObject } from '../kube/change.js';
import type { KubeObject } from '../kube/kinds/index.js';
import type { ObjectStore } from '../kube/store.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import type { Settings } from '../settings/schema.js';
import { type KubeadmConfig, kubeadmConfigIn } from '../versions/kubeadm-config.js';
import { type Resolution, resolve } from '../versions/resolve.js';
import { lookOfCluster } from './look.js';
import { type Scope, scopeFor } from './scope.js';

/** The cluster at one moment, before a change or after it, with the policy that applies to it. */
export interface World extends ClusterView {
  readonly settings: Settings;
  readonly scope: Scope;
  readonly resolution: Resolution;
  /** Judges every Corefile for this CoreDNS, whatever runs. */
  readonly corednsVersion?: string | undefined;
  /** The keys of the objects that the change writes, in the worlds on both sides of it. */
  readonly writtenKeys: ReadonlySet<string>;
  /** The keys of the objects that the change deletes, in the world after it. */
  readonly deletedKeys: ReadonlySet<string>;
  /** In the world after a change, the one before it: the cluster as it was read. */
  readonly before?: World;
}

const NO_KEYS: ReadonlySet<string> = new Set();

// A server asks the same question on every write, and compiling the accepted range is not free.
const lastAnswer = new WeakMap<Settings, { look: Distribution | undefined; resolution: Resolution }>();

function resolveOnce(
  settings: Settings,
  { kubernetes }: ClusterView,
  kubeadm: KubeadmConfig | undefined,
  look: Distribution | undefined,
): Resolution {
  const last = lastAnswer.get(settings);
  if (last?.resolution.kubernetes === kubernetes && last.resolution.kubeadm === kubeadm && last.look === look)
    return last.resolution;
  const resolution = resolve(settings, kubernetes, kubeadm, look);
  lastAnswer.set(settings, { look, resolution });
  return resolution;
}

/** The platform is recognised from `states`, so that both sides of a change agree on it. */
export function worldOf(
  settings: Settings,
  cluster: ClusterView,
  objects = cluster.objects,
  states: readonly ObjectStore[] = [cluster.objects, objects],
): World {
  const scope = scopeFor(settings, cluster.kubernetes);
  const resolution = resolveOnce(settings, cluster, kubeadmConfigIn(objects), lookOfCluster(states, scope));
  return { ...cluster, objects, settings, resolution, scope, writtenKeys: NO_KEYS, deletedKeys: NO_KEYS };
}

export interface Worlds {
  readonly before: World;
  readonly after: World;
  readonly written: readonly KubeObject[];
  readonly deleted: readonly ObjectId[];
}

export function worldsOf(
  { writes, deletes = [], cluster, corednsVersion }: Change,
  settings: Settings,
): Worlds {
  const written = writes.map(({ object }) => object);
  const before = cluster.objects.with(writes.flatMap((write) => storedObject(write, cluster) ?? []));
  const after = before.with(written).without(deletes);
  const shared = { corednsVersion, writtenKeys: new Set(written.map(objectKey)) };
  const states = [before, after];
  const earlier = { ...worldOf(settings, cluster, before, states), ...shared };
  const deletedKeys = new Set(deletes.map(objectKey));
  return {
    before: earlier,
    after: { ...worldOf(settings, cluster, after, states), ...shared, deletedKeys, before: earlier },
    written,
    deleted: deletes,
  };
}
