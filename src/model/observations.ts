// What an audit sees of DNS at work. The stored objects only say what is meant to run.
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { clusterDomainsOf } from './questions.js';
import type { ServicePath } from './path/service-path.js';

/** Why a pod, or a whole rollout, gets nowhere. */
export interface Obstacle {
  /** Kubernetes' own word, such as `CrashLoopBackOff` or `Unschedulable`. */
  readonly reason: string;
  readonly detail: string | undefined;
}

export interface ObservedPod {
  readonly name: string;
  /** Of the DNS container. */
  readonly image: string | undefined;
  readonly isRunning: boolean;
  readonly isReady: boolean;
  readonly obstacle: Obstacle | undefined;
}

export interface Rollout {
  /** Without those that are ending or have ended. Undefined if they could not be read. */
  readonly pods: readonly ObservedPod[] | undefined;
  /** What the workload's controller reports. */
  readonly obstacle: Obstacle | undefined;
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

/** Undefined stands for what was not seen, which is neither "down" nor "fine". */
export interface Observations {
  readonly hasNodes: boolean | undefined;
  /** Of the DNS Service. */
  readonly endpoints: EndpointCount | undefined;
  /** By the key of the workload. */
  readonly rollouts: ReadonlyMap<string, Rollout>;
  readonly query: QueryResult | undefined;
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
