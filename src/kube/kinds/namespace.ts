// Network policies select pods by the labels of their namespace.
import * as z from 'zod/mini';
import { NO_METADATA, textMap } from '../fields.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({ labels: textMap });

export const namespaceKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'namespaces',
  isClusterScoped: true,
  surroundings: { group: 'networkPolicies', skipsAdmission: true },
  decode: (raw) => ({ metadata: NO_METADATA, ...readFields(schema, raw, ['metadata']) }),
});
