// What an audit sees of DNS at work. The stored objects only say what is meant to run.
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { clusterDomainsOf } from './questions.js';
import type { ServicePath } from './path/service-path.js';

/** Why a pod, or a whole rollout, gets nowhere. */
export interface Obstacle {
  /** Kubernetes' own word, such as `CrashLoopBackOff` or `Unschedulable`. */
  readonly reason: string;
  readonly detail: string | undefined;
  /** A healthy rollout can meet it for a moment, but not for this long. */
  readonly isLasting: boolean;
  /** Nothing has failed but the time. */
  readonly isSlowStart?: boolean;
}

/** The reasons of pkg/kubelet/images/types.go. */
export const PULL_FAILURES = ['ImagePullBackOff', 'ErrImagePull', 'ErrImageNeverPull', 'InvalidImageName'];

/** How a running pod stands to the stored Corefile. */
export type PodCorefile =
  | { readonly state: 'loaded' | 'waiting'; readonly detail?: undefined }
  | { readonly state: 'refused' | 'needs-restart' | 'unknown'; readonly detail: string };

export interface ObservedPod {
  readonly name: string;
  readonly createdAt: number;
  /** The DNS container's name. */
  readonly container: string;
  /** When that container last started, or 0. */
  readonly startedAt: number;
  /** Another for each start of that container. */
  readonly run: string;
  readonly image: string | undefined;
  /** It is of the revision that the controller started last. */
  readonly isCurrent: boolean;
  readonly isRunning: boolean;
  readonly isReady: boolean;
  readonly obstacle: Obstacle | undefined;
  /** Undefined if it does not run, or its Corefile is in no ConfigMap. */
  readonly corefile?: PodCorefile | undefined;
  /** The end of the log of a container that crashed. */
  readonly lastLine?: string | undefined;
}

export interface Rollout {
  /** Without those that are ending or have ended. Undefined if they could not be read. */
  readonly pods: readonly ObservedPod[] | undefined;
  /** What the workload's controller reports. */
  readonly obstacle: Obstacle | undefined;
  /** Pods are being replaced. Pods that are merely unavailable are no rollout. */
  readonly isUnderWay: boolean;
  /** Some of the cordoned nodes. They are read only when a pod finds no node. */
  readonly cordoned: readonly string[];
}

export interface EndpointCount {
  readonly ready: number;
  readonly notReady: number;
}

/** The result of a real question to the DNS Service. */
export interface QueryResult {
  readonly isAnswered: boolean;
  /** A sentence that says who asked what, and what came back. */
  readonly detail: string;
}

/** A name of `dns.expect` that a real question got no result for. */
export interface FailedName {
  readonly name: string;
  readonly type: string;
  /** Such as `SERVFAIL` or `no answer`. */
  readonly reply: string;
}

/** Undefined stands for what was not seen, which is neither "down" nor "fine". */
export interface Observations {
  readonly hasNodes: boolean | undefined;
  /** Of the DNS Service. */
  readonly endpoints: EndpointCount | undefined;
  /** By the key of the workload. */
  readonly rollouts: ReadonlyMap<string, Rollout>;
  readonly query: QueryResult | undefined;
  /** Undefined if the names were not asked for. */
  readonly failedNames: readonly FailedName[] | undefined;
  /** The running guard saw the DNS Service exist, and then go. */
  readonly wasServiceDeleted: boolean;
}

/** The Service that pods ask, with what was seen of it. */
export interface ObservedService extends ServicePath, Observations {}

/** A CoreDNS in another namespace may be there for other names than the cluster's. */
export const servesClusterNames = ({ id, backends }: ServicePath): boolean =>
  id.namespace === DNS_NAMESPACE ||
  backends.some(({ pod }) => pod?.corefile !== undefined && clusterDomainsOf(pod.corefile).length > 0);

/** Whether anything here would start pods and list them as endpoints. A bare API server does neither. */
export const runsPods = ({ hasNodes, endpoints }: Observations): boolean =>
  hasNodes === true || (endpoints !== undefined && endpoints.ready + endpoints.notReady > 0);

export const podsOf = ({ rollouts }: Observations): ObservedPod[] =>
  [...rollouts.values()].flatMap(({ pods }) => pods ?? []);
