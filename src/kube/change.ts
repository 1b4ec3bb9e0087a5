import type { KubeObject } from './kinds/index.js';
import type { KubernetesVersion } from './kubernetes-version.js';
import type { ObjectStore } from './store.js';
import type { ObjectId } from './types.js';

/** A digest of each object on DNS's path, by its key. */
export type Fingerprints = Readonly<Record<string, string>>;

/** A deleted object, and the cluster as it was just before. */
export interface Deletion {
  readonly key: string;
  readonly fingerprint: string;
  /** The fingerprints of the faults that the cluster had. */
  readonly faults: readonly string[];
  readonly worked: boolean;
  /** The CoreDNS image of a workload. */
  readonly image?: string | undefined;
  /** It went moments ago, as in a forced replace. */
  readonly isRecent: boolean;
}

/** What the running guard remembers. */
export interface History {
  /** `incomplete` is between a deletion and the object's return, when what is left cannot be judged as a whole. */
  readonly condition: 'working' | 'broken' | 'incomplete';
  /** The states in which DNS worked, oldest first. */
  readonly lastKnownGood: readonly Fingerprints[];
  readonly deleted: readonly Deletion[];
  /** The last admitted write, while the view does not show what became of it. */
  readonly pending?: { readonly key: string; readonly fingerprint: string } | undefined;
}

/** What is known of the cluster before a write. */
export interface ClusterView {
  readonly kubernetes: KubernetesVersion;
  readonly objects: ObjectStore;
  /** The kinds that were listed, as `wasRead` reads it. */
  readonly listed?: ReadonlySet<string> | undefined;
  readonly history?: History | undefined;
  /** The cluster could not be read for this write, so the objects are an earlier snapshot. */
  readonly isStale?: boolean;
  /** Why an object could not be read, by its key. Other absent objects do not exist. */
  readonly unread?: ReadonlyMap<string, string>;
  /** What a ServiceAccount (`namespace/name`) was refused, such as `list endpoints`. */
  readonly refusedAccess?: ReadonlyMap<string, ReadonlySet<string>>;
}

export interface Write {
  readonly object: KubeObject;
  /** The stored object, where the writer knows it better than the ClusterView. */
  readonly old?: KubeObject | undefined;
  /**
   * - `api`: from the API server, so with its defaults mixed in.
   * - `manifest`: from a file, so every field is meant.
   * - `corefile`: a bare Corefile, wrapped in a ConfigMap that its author never saw.
   */
  readonly origin: 'api' | 'manifest' | 'corefile';
  /** The API user. */
  readonly user?: string;
}

/** Writes and deletions that are judged together, against one cluster. */
export interface Change {
  /** Objects that are created or replaced. */
  readonly writes: readonly Write[];
  readonly deletes?: readonly ObjectId[];
  /** The API user who deletes. */
  readonly deletedBy?: string;
  /** After a denial the writer would uninstall CoreDNS. */
  readonly uninstallsIfDenied?: boolean;
  /** `restore` writes an object as it is in a state that the guard has kept. */
  readonly restoresKeptState?: boolean;
  readonly cluster: ClusterView;
  /** Judges every Corefile for this CoreDNS, whatever runs. */
  readonly corednsVersion?: string | undefined;
}

export function storedObject({ object, old }: Write, cluster: ClusterView): KubeObject | undefined {
  return old ?? cluster.objects.find(object);
}
