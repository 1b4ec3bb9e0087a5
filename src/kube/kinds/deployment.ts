import * as z from 'zod/mini';
import { listOfItems, maybe, objectMetadata, optionalNumber, optionalText } from '../fields.js';
import { podTemplateSchema } from '../pod-template.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';
import { WORKLOAD_PARTS, type WorkloadFields } from './workload.js';

const countOrPercent = maybe(z.union([z.number(), z.string()]));

const strategy = z.object({
  type: optionalText,
  rollingUpdate: maybe(z.object({ maxSurge: countOrPercent, maxUnavailable: countOrPercent })),
});

const schema = z.object({
  metadata: objectMetadata,
  spec: z.object({ replicas: optionalNumber, strategy: maybe(strategy), template: podTemplateSchema }),
  status: maybe(
    z.object({
      observedGeneration: optionalNumber,
      replicas: optionalNumber,
      updatedReplicas: optionalNumber,
      availableReplicas: optionalNumber,
      conditions: listOfItems(z.object({ type: optionalText, reason: optionalText })),
    }),
  ),
});

function isRolledOut({ metadata, spec, status }: z.output<typeof schema>): boolean {
  const updated = status?.updatedReplicas ?? 0;
  return (
    (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0) &&
    updated >= Math.max(spec.replicas ?? 1, status?.replicas ?? 0) &&
    (status?.availableReplicas ?? 0) >= updated
  );
}

/** Once a rollout is complete, its reason stays through scaling and lost pods (controller/deployment/progress.go). */
function isRollingOut({ status }: z.output<typeof schema>): boolean {
  if (status === undefined) return false;
  const { replicas = 0, updatedReplicas = 0, conditions } = status;
  return (
    updatedReplicas < replicas ||
    conditions.some(({ type, reason }) => type === 'Progressing' && reason !== 'NewReplicaSetAvailable')
  );
}

/** maxUnavailable rounds down, and is 1 if maxSurge is 0 too (ResolveFenceposts in controller/deployment/util). */
function mustSurge({ replicas = 1, strategy }: z.output<typeof schema>['spec']): boolean {
  const { maxSurge = '25%', maxUnavailable = '25%' } = strategy?.rollingUpdate ?? {};
  const pods = (value: number | string) =>
    typeof value === 'number' ? value : (Number.parseInt(value, 10) * replicas) / 100;
  return strategy?.type !== 'Recreate' && pods(maxUnavailable) < 1 && pods(maxSurge) > 0;
}

export const deploymentKind = defineKind({
  group: 'apps',
  formerGroups: ['extensions'],
  version: 'v1',
  resource: 'deployments',
  judgedParts: WORKLOAD_PARTS,
  decode(raw): WorkloadFields {
    const fields = readFields(schema, raw);
    const { metadata, spec, status } = fields;
    return {
      metadata,
      pod: spec.template,
      replicas: spec.replicas ?? 1,
      omitsReplicas: spec.replicas === undefined,
      mustSurge: mustSurge(spec),
      podCount: status?.replicas,
      hasAvailablePods: (status?.availableReplicas ?? 0) > 0,
      rolloutComplete: isRolledOut(fields),
      isRollingOut: isRollingOut(fields),
    };
  },
});
