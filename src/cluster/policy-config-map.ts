// The ConfigMap in which the chart keeps the policy.
import * as z from 'zod/mini';
import { textMap } from '../kube/fields.js';

export const POLICY_KEY = 'policy.yaml';

/** Present while the ConfigMap's own policy is not in force. It holds the text of the one that is. */
export const POLICY_IN_FORCE_ANNOTATION = 'coredns-guard.io/policy-in-force';

export const policyConfigMap = z.pipe(
  z.object({
    metadata: z.object({
      namespace: z.string(),
      name: z.string(),
      uid: z.optional(z.string()),
      resourceVersion: z.optional(z.string()),
      annotations: textMap,
    }),
    data: textMap,
  }),
  z.transform(({ metadata, data }) => ({
    metadata,
    text: data.get(POLICY_KEY),
    lastGoodText: metadata.annotations.get(POLICY_IN_FORCE_ANNOTATION),
  })),
);

export type PolicyConfigMap = z.output<typeof policyConfigMap>;
