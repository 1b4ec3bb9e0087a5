import { isRecord, valueAt } from './fields.js';
import type { ObjectId } from './types.js';

type Fields = Readonly<Record<string, unknown>>;

export interface RawPod {
  readonly apiVersion: 'v1';
  readonly kind: 'Pod';
  readonly metadata: Fields & { readonly namespace: string };
  readonly spec: Fields;
}

/** The pod that a raw workload's controller would create, but for its owner (GetPodFromTemplate in pkg/controller). */
export function podFrom(workload: unknown, { namespace, name }: ObjectId): RawPod {
  const [labels, annotations, spec] = [['metadata', 'labels'], ['metadata', 'annotations'], ['spec']].map(
    (path) => valueAt(workload, ['spec', 'template', ...path]),
  );
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, generateName: `${name}-`, labels, annotations },
    spec: isRecord(spec) ? spec : {},
  };
}

/** What the API server makes of a pod. Only a refusal by validation or admission is `refused`. */
export type DryRun =
  { readonly outcome: 'admitted' } | { readonly outcome: 'refused' | 'unknown'; readonly reason: string };
