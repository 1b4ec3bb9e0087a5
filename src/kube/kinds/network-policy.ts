import * as z from 'zod/mini';
import { listOfItems, maybe, objectMetadata, optionalNumber, optionalText } from '../fields.js';
import { labelSelectorSchema } from '../label-selector.js';
import {
  allOf,
  anyListed,
  type Condition,
  IN_OWN_NAMESPACE,
  inBlock,
  IS_POD,
  OF_NAMESPACE,
  selectedBy,
  YES,
} from '../network/conditions.js';
import { IN_EVERY_NAMESPACE, policyFields } from '../network/sections.js';
import { portSchema } from '../pod-template.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const peer = z.object({
  podSelector: maybe(labelSelectorSchema),
  namespaceSelector: maybe(labelSelectorSchema),
  ipBlock: maybe(z.object({ cidr: z.string(), except: listOfItems(z.string()) })),
});

const port = z.object({ protocol: optionalText, port: maybe(portSchema), endPort: optionalNumber });

const schema = z.object({
  metadata: objectMetadata,
  spec: z.prefault(
    z.object({
      podSelector: maybe(labelSelectorSchema),
      policyTypes: listOfItems(z.enum(['Ingress', 'Egress'])),
      ingress: listOfItems(z.object({ from: listOfItems(peer), ports: listOfItems(port) })),
      egress: listOfItems(z.object({ to: listOfItems(peer), ports: listOfItems(port) })),
    }),
    {},
  ),
});

function peerOf({ podSelector = [], namespaceSelector, ipBlock }: z.output<typeof peer>): Condition {
  if (ipBlock) return inBlock(ipBlock.cidr, ipBlock.except);
  const namespace = namespaceSelector ? selectedBy(namespaceSelector, OF_NAMESPACE) : IN_OWN_NAMESPACE;
  return allOf([IS_POD, namespace, selectedBy(podSelector)]);
}

function portOf({ protocol = 'TCP', port: first, endPort }: z.output<typeof port>): Condition {
  if (typeof first === 'string')
    return allOf([
      ['protocol', protocol],
      ['port-name', first],
    ]);
  return allOf([['protocol', protocol], first === undefined ? YES : ['port', first, endPort ?? first]]);
}

const ruleOf = (peers: readonly z.output<typeof peer>[], ports: readonly z.output<typeof port>[]) => ({
  peer: anyListed(peers.map(peerOf)),
  ports: anyListed(ports.map(portOf)),
});

export const networkPolicyKind = defineKind({
  group: 'networking.k8s.io',
  version: 'v1',
  resource: 'networkpolicies',
  surroundings: IN_EVERY_NAMESPACE,
  judgedParts: [['spec']],
  decode(raw: unknown) {
    const { metadata, spec } = readFields(schema, raw);
    const ingress = { rules: spec.ingress.map(({ from, ports }) => ruleOf(from, ports)) };
    const egress = { rules: spec.egress.map(({ to, ports }) => ruleOf(to, ports)) };
    // The API server's default (pkg/apis/networking/v1/defaults.go), which a manifest has not been through.
    const implied = egress.rules.length > 0 ? ['Ingress', 'Egress'] : ['Ingress'];
    const types = spec.policyTypes.length > 0 ? spec.policyTypes : implied;
    const section = {
      selects: selectedBy(spec.podSelector ?? []),
      ingress: types.includes('Ingress') ? ingress : undefined,
      egress: types.includes('Egress') ? egress : undefined,
    };
    return { metadata, ...policyFields([section]) };
  },
});
