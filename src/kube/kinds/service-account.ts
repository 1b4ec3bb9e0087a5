import * as z from 'zod/mini';
import { maybe, NO_METADATA } from '../fields.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({ automountServiceAccountToken: maybe(z.boolean()) });

export const serviceAccountKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'serviceaccounts',
  surroundings: { group: 'permissions' },
  decode: (raw) => ({
    metadata: NO_METADATA,
    refusesToken: readFields(schema, raw).automountServiceAccountToken === false,
  }),
});
