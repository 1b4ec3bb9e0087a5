// A large Corefile takes seconds to judge, and probes and other reviews must not wait for it.
import type { QueueingEngine } from '../admission/call.js';
import type { Change, ClusterView, Write } from '../kube/change.js';
import { isControlPlane, type KubeObject } from '../kube/kinds/index.js';
import { type JobName, runJob } from '../policy/engine.js';
import { isKubeadmConfig } from '../versions/kubeadm-config.js';
import type { EngineThread, Urgency } from './engine-thread.js';

/** In characters of ConfigMaps. A usual cluster has a few thousand, and needs no second thread. */
const LARGEST_SMALL_JOB = 16 * 1024;

/** Imports multiply, so a short text with many of them can be a large Corefile. */
function weightOf(object: KubeObject | undefined): number {
  if (object?.kind !== 'ConfigMap') return 0;
  const texts = [...object.files.values()];
  const length = texts.reduce((sum, text) => sum + text.length, 0);
  if (length > LARGEST_SMALL_JOB) return length;
  const imports = texts.join().split('import').length - 1;
  return length * Math.max(1, imports / 2);
}

const needsNoCorefile = (object: KubeObject): boolean => isControlPlane(object) || isKubeadmConfig(object);

const sizeOf = (objects: readonly (KubeObject | undefined)[]): number =>
  objects.reduce((sum, object) => sum + weightOf(object), 0);

function isLarge({ objects }: ClusterView, writes: readonly Write[]): boolean {
  if (writes.length > 0 && writes.every(({ object }) => needsNoCorefile(object))) return false;
  const before = objects.with(writes.flatMap(({ old }) => (old?.kind === 'ConfigMap' ? old : [])));
  return sizeOf([...before.ofKind('ConfigMap'), ...writes.map(({ object }) => object)]) > LARGEST_SMALL_JOB;
}

function urgencyOf(name: JobName, waiter: Parameters<QueueingEngine>[3]): Urgency {
  // Reviews wait for the stored state to be judged.
  if (waiter === undefined) return name === 'state' ? 'review' : 'background';
  if (waiter.call.caller === 'without-proof') return 'review without proof';
  return waiter.isRepair === true ? 'repair' : 'review';
}

/** Does small jobs at once, and hands large ones to the thread. */
export const serverEngine =
  (thread: Pick<EngineThread, 'run'>): QueueingEngine =>
  (name, input, settings, waiter) => {
    const { cluster, writes = [] }: Pick<Change, 'cluster'> & Partial<Pick<Change, 'writes'>> = input;
    if (!isLarge(cluster, writes)) return runJob(name, input, settings);
    const size = Math.max(LARGEST_SMALL_JOB, sizeOf(writes.map(({ object }) => object)));
    return thread.run(
      { name, input, settings },
      { size, urgency: urgencyOf(name, waiter), signal: waiter?.call.signal },
    );
  };
