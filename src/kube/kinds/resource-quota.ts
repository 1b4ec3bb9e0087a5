import * as z from 'zod/mini';
import { listOfItems, maybe, NO_METADATA } from '../fields.js';
import { LABEL_OPERATORS } from '../label-selector.js';
import { amountsSchema } from '../quantity.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const scope = z.object({
  scopeName: z.string(),
  operator: z.enum(LABEL_OPERATORS),
  values: listOfItems(z.string()),
});

const spec = z.object({
  hard: amountsSchema,
  scopes: listOfItems(z.string()),
  scopeSelector: maybe(z.object({ matchExpressions: listOfItems(scope) })),
});

const schema = z.object({ spec: z.prefault(spec, {}), status: maybe(z.object({ used: amountsSchema })) });

export const resourceQuotaKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'resourcequotas',
  surroundings: { group: 'placement' },
  decode(raw) {
    const fields = readFields(schema, raw);
    const { hard, scopes, scopeSelector } = fields.spec;
    return {
      metadata: NO_METADATA,
      hard,
      /** Undefined until the controller has counted. */
      used: fields.status?.used,
      /** It counts the pods that are in all of these. */
      scopes: [
        ...scopes.map((scopeName): z.output<typeof scope> => ({ scopeName, operator: 'Exists', values: [] })),
        ...(scopeSelector?.matchExpressions ?? []),
      ],
    };
  },
});
