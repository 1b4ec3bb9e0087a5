import * as z from 'zod/mini';
import { maybe, NO_METADATA } from '../fields.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({ globalDefault: maybe(z.boolean()) });

export const priorityClassKind = defineKind({
  group: 'scheduling.k8s.io',
  version: 'v1',
  resource: 'priorityclasses',
  isClusterScoped: true,
  surroundings: { group: 'placement' },
  decode: (raw) => ({ metadata: NO_METADATA, isDefault: readFields(schema, raw).globalDefault === true }),
});
