import * as z from 'zod/mini';
import { listOfItems, maybe, NO_METADATA, optionalText } from '../fields.js';
import { type Amounts, amountsSchema } from '../quantity.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const item = z.object({
  type: optionalText,
  min: amountsSchema,
  max: amountsSchema,
  maxLimitRequestRatio: amountsSchema,
  default: amountsSchema,
  defaultRequest: amountsSchema,
});

const schema = z.object({ spec: maybe(z.object({ limits: listOfItems(item) })) });

/** A manifest must read as the stored object does (SetDefaults_LimitRangeItem in pkg/apis/core/v1). */
function withDefaults(limit: z.output<typeof item>): z.output<typeof item> {
  const limits: Amounts = new Map([...limit.max, ...limit.default]);
  return {
    ...limit,
    default: limits,
    defaultRequest: new Map([...limit.min, ...limits, ...limit.defaultRequest]),
  };
}

export const limitRangeKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'limitranges',
  surroundings: { group: 'placement' },
  decode(raw) {
    const limits = readFields(schema, raw).spec?.limits ?? [];
    return {
      metadata: NO_METADATA,
      perContainer: limits.filter(({ type }) => type === 'Container').map(withDefaults),
      perPod: limits.filter(({ type }) => type === 'Pod'),
    };
  },
});
