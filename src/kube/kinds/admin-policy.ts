// The policies of kubernetes-sigs/network-policy-api. Only which pods they are for is read.
import * as z from 'zod/mini';
import { listOfItems, maybe, NO_METADATA } from '../fields.js';
import { labelSelectorSchema } from '../label-selector.js';
import { allOf, OF_NAMESPACE, selectedBy } from '../network/conditions.js';
import { OVERRULING, policyFields } from '../network/sections.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const selector = maybe(labelSelectorSchema);

const schema = z.object({
  subject: maybe(
    z.object({
      namespaces: selector,
      pods: maybe(z.object({ namespaceSelector: selector, podSelector: selector })),
    }),
  ),
  ingress: listOfItems(z.unknown()),
  egress: listOfItems(z.unknown()),
});

export const adminPolicyKind = (version: string, resource: string) =>
  defineKind({
    group: 'policy.networking.k8s.io',
    version,
    resource,
    isClusterScoped: true,
    surroundings: { group: 'networkPolicies', skipsAdmission: true },
    decode(raw) {
      const { subject, ingress, egress } = readFields(schema, raw, ['spec']);
      const { namespaceSelector = subject?.namespaces ?? [], podSelector = [] } = subject?.pods ?? {};
      const section = {
        selects: allOf([selectedBy(namespaceSelector, OF_NAMESPACE), selectedBy(podSelector)]),
        ingress: ingress.length > 0 ? OVERRULING : undefined,
        egress: egress.length > 0 ? OVERRULING : undefined,
      };
      return { metadata: NO_METADATA, ...policyFields([section]) };
    },
  });
