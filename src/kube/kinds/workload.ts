// What the kinds that run pods share, so that no rule needs to tell them apart.
import type { Metadata } from '../fields.js';
import type { PodTemplate } from '../pod-template.js';

export interface WorkloadFields {
  readonly metadata: Metadata;
  readonly pod: PodTemplate;
  /** How many pods are wanted. Undefined for a DaemonSet, where the nodes decide. */
  readonly replicas: number | undefined;
  /** A manifest without a count leaves the stored one, which may be an autoscaler's. */
  readonly omitsReplicas?: boolean;
  /** A rollout removes no old pod before a new one is ready, so it needs room for one more. */
  readonly mustSurge?: boolean;
  /** How many pods its status counts. Undefined for a manifest. */
  readonly podCount?: number | undefined;
  readonly hasAvailablePods?: boolean;
  /** The test that `kubectl rollout status` applies. */
  readonly rolloutComplete: boolean;
  /** The controller reports that it is replacing pods. Pods that are merely unavailable are no rollout. */
  readonly isRollingOut?: boolean;
}

export const WORKLOAD_PARTS = [
  ['spec', 'template', 'spec'],
  ['spec', 'template', 'metadata', 'labels'],
];
