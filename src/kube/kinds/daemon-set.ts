import * as z from 'zod/mini';
import { maybe, objectMetadata, optionalNumber } from '../fields.js';
import { podTemplateSchema } from '../pod-template.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';
import { WORKLOAD_PARTS, type WorkloadFields } from './workload.js';

const schema = z.object({
  metadata: objectMetadata,
  spec: z.object({ template: podTemplateSchema }),
  status: maybe(
    z.object({
      observedGeneration: optionalNumber,
      desiredNumberScheduled: optionalNumber,
      updatedNumberScheduled: optionalNumber,
      numberAvailable: optionalNumber,
    }),
  ),
});

function isRolledOut({ metadata, status }: z.output<typeof schema>): boolean {
  if (status === undefined) return false;
  const {
    observedGeneration = 0,
    desiredNumberScheduled = 0,
    updatedNumberScheduled = 0,
    numberAvailable = 0,
  } = status;
  return (
    observedGeneration >= (metadata.generation ?? 0) &&
    Math.min(updatedNumberScheduled, numberAvailable) >= desiredNumberScheduled
  );
}

export const daemonSetKind = defineKind({
  group: 'apps',
  formerGroups: ['extensions'],
  version: 'v1',
  resource: 'daemonsets',
  judgedParts: WORKLOAD_PARTS,
  decode(raw): WorkloadFields {
    const fields = readFields(schema, raw);
    const { metadata, spec, status } = fields;
    return {
      metadata,
      pod: spec.template,
      replicas: undefined,
      podCount: status?.desiredNumberScheduled,
      hasAvailablePods: (status?.numberAvailable ?? 0) > 0,
      rolloutComplete: isRolledOut(fields),
    };
  },
});
