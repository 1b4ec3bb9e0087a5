import type { ClusterView } from '../kube/change.js';
import type { KubeObject, Workload } from '../kube/kinds/index.js';
import type { ObjectId } from '../kube/types.js';
import type { User } from '../kube/user.js';

export interface FreshRead {
  readonly deadlineMs: number;
  /** Workloads about to be written: what they mount is read too. */
  readonly workloads?: readonly Workload[];
  /** Whose ServiceAccounts to ask about: workloads, and those that mount these ConfigMaps. */
  readonly accessOf?: readonly KubeObject[];
  /** Also asks about what the cached roles grant. */
  readonly rechecksGrants?: boolean;
  /** Namespaces whose ReplicaSets to read, to recognise a rollback. */
  readonly replicaSetsIn?: readonly string[];
  /** The version as it was last polled will do, and so will kubeadm's settings as they are watched. */
  readonly trustsVersion?: boolean;
  /** A written object of the cluster around CoreDNS. CoreDNS's own objects then do as they are watched. */
  readonly around?: ObjectId;
  /** Namespaces whose network policies a command needs, even if its user may not read those of all. */
  readonly policiesIn?: readonly string[];
}

export interface Reading {
  /** Undefined until the cluster's version has been read once. */
  readonly view: ClusterView | undefined;
  /** Why part of the view is older than this read, or missing. */
  readonly failure: string | undefined;
  /** Why `accessOf` or `replicaSetsIn` got no answer. The rest of the view is unaffected. */
  readonly unanswered?: string | undefined;
}

/** `offline` means that there is no cluster to ask, and a failure that the one there is did not answer. */
export type Permission = 'granted' | 'refused' | 'offline' | { readonly failure: string };

export interface ClusterReader {
  /** The same object for as long as nothing in it changes. It makes no API call. */
  snapshot(): ClusterView | undefined;
  readFresh(read: FreshRead): Promise<Reading>;
  mayBreakGlass(user: User, deadlineMs: number): Promise<Permission>;
}

/** Stands for a cluster of which only the version is known. */
export function offlineReader(view: ClusterView): ClusterReader {
  return {
    snapshot: () => view,
    readFresh: () => Promise.resolve({ view, failure: undefined }),
    mayBreakGlass: () => Promise.resolve('offline'),
  };
}
