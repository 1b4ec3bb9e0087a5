// What crosses between the server and its engine thread. A copy between threads keeps data and loses classes.
import { type KindName, KINDS, type KubeObject } from '../kube/kinds/index.js';
import { areSameObjects } from '../kube/same-objects.js';
import { ObjectStore } from '../kube/store.js';
import type { JobInput, JobName, JobOutput } from '../policy/engine.js';
import type { Settings } from '../settings/schema.js';

export interface EngineJob {
  readonly name: JobName;
  readonly input: JobInput;
  readonly settings: Settings;
}

export interface JobMessage extends EngineJob {
  /** The cluster's objects, of those kinds that differ from the job before. A large cluster has many. */
  readonly changedKinds: ReadonlyMap<KindName, readonly KubeObject[]>;
  /** The content of each other store of the cluster's view, by its field. */
  readonly stores: readonly (readonly [string, readonly KubeObject[]])[];
}

export type JobResult = { readonly output: JobOutput } | { readonly error: unknown };

export type JobReply = JobResult & { readonly heapBytes: number };

/** `held` is the objects of the last job that the thread got. */
export function toMessage(job: EngineJob, held: ObjectStore): JobMessage {
  const { objects, ...rest } = job.input.cluster;
  const changed = (Object.keys(KINDS) as KindName[]).filter(
    (kind) => !areSameObjects(objects.ofKind(kind), held.ofKind(kind)),
  );
  const stores = Object.entries(rest).flatMap(([field, value]) =>
    value instanceof ObjectStore ? [[field, value.all()] as const] : [],
  );
  return { ...job, stores, changedKinds: new Map(changed.map((kind) => [kind, objects.ofKind(kind)])) };
}

export function fromMessage(
  { name, input, settings, stores, changedKinds }: JobMessage,
  held: ObjectStore,
): EngineJob {
  const objects = held
    .without([...changedKinds.keys()].flatMap((kind) => held.ofKind(kind)))
    .with([...changedKinds.values()].flat());
  const revived = Object.fromEntries(stores.map(([field, all]) => [field, new ObjectStore(all)]));
  return { name, input: { ...input, cluster: { ...input.cluster, ...revived, objects } }, settings };
}
