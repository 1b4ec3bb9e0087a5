import * as z from 'zod/mini';
import { listOfItems, maybe, objectMetadata, optionalNumber, optionalText } from '../fields.js';
import { labelSelectorSchema } from '../label-selector.js';
import { portSchema } from '../pod-template.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const peers = listOfItems(
  z.object({
    podSelector: maybe(labelSelectorSchema),
    namespaceSelector: maybe(labelSelectorSchema),
    ipBlock: maybe(z.object({ cidr: z.string(), except: listOfItems(z.string()) })),
  }),
);

const ports = listOfItems(
  z.object({ protocol: optionalText, port: maybe(portSchema), endPort: optionalNumber }),
);

const schema = z.object({
  metadata: objectMetadata,
  spec: z.prefault(
    z.object({
      podSelector: maybe(labelSelectorSchema),
      policyTypes: listOfItems(z.enum(['Ingress', 'Egress'])),
      ingress: listOfItems(z.object({ from: peers, ports })),
      egress: listOfItems(z.object({ to: peers, ports })),
    }),
    {},
  ),
});

/** What one entry of `ingress` or `egress` lets through. An empty list stands for all. */
export interface TrafficRule {
  readonly peers: z.output<typeof peers>;
  readonly ports: z.output<typeof ports>;
}

export const networkPolicyKind = defineKind({
  group: 'networking.k8s.io',
  version: 'v1',
  resource: 'networkpolicies',
  surroundings: { group: 'networkPolicies' },
  judgedParts: [['spec']],
  decode(raw) {
    const { metadata, spec } = readFields(schema, raw);
    const ingress = spec.ingress.map((rule): TrafficRule => ({ peers: rule.from, ports: rule.ports }));
    const egress = spec.egress.map((rule): TrafficRule => ({ peers: rule.to, ports: rule.ports }));
    // The API server's default (pkg/apis/networking/v1/defaults.go), which a manifest has not been through.
    const implied = egress.length > 0 ? ['Ingress', 'Egress'] : ['Ingress'];
    const types = spec.policyTypes.length > 0 ? spec.policyTypes : implied;
    // A direction that the policy does not restrict is undefined.
    return {
      metadata,
      podSelector: spec.podSelector ?? [],
      ingress: types.includes('Ingress') ? ingress : undefined,
      egress: types.includes('Egress') ? egress : undefined,
    };
  },
});
