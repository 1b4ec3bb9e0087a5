// Sources: cilium/cilium, pkg/policy/api and pkg/k8s/apis/cilium.io/utils/utils.go.
import * as z from 'zod/mini';
import { listOfItems, maybe, optionalNumber, optionalText } from '../fields.js';
import { type LabelSelector, labelSelectorSchema } from '../label-selector.js';
import {
  ACCOUNT_NAME,
  allOf,
  anyListed,
  anyOf,
  type Condition,
  IN_OWN_NAMESPACE,
  inBlock,
  IS_POD,
  MAYBE,
  NAMESPACE_NAME,
  NO,
  not,
  OF_NAMESPACE,
  requirementOn,
  YES,
} from '../network/conditions.js';
import { IN_EVERY_NAMESPACE, FIRST, decoderOf, type Restriction, type Section } from '../network/sections.js';
import { portSchema } from '../pod-template.js';
import { defineKind } from './kind.js';

const IS_NODE: Condition = ['is', 'node'];

// Its other entities are neither pods nor on the way to DNS.
const ENTITIES = new Map<string, Condition>([
  ['all', YES],
  ['cluster', anyOf([IS_POD, IS_NODE, ['is', 'api-server']])],
  ['host', IS_NODE],
  ['remote-node', IS_NODE],
  ['kube-apiserver', ['is', 'api-server']],
  ['world', ['is', 'outside']],
  ['world-ipv4', ['is', 'outside']],
  ['world-ipv6', ['is', 'outside']],
  ['unmanaged', allOf([IS_POD, MAYBE])],
  ...['init', 'health', 'ingress', 'none'].map((name) => [name, NO] as const),
]);

const entityOf = (name: string): Condition => ENTITIES.get(name) ?? MAYBE;

const keyOf = (written: string): string =>
  written
    .replace(/^(?:k8s|any):/, '')
    .replace(/^io\.kubernetes\.pod\.namespace$/, NAMESPACE_NAME)
    .replace(/^io\.cilium\.k8s\.namespace\.labels\./, OF_NAMESPACE)
    .replace(/^io\.cilium\.k8s\.policy\.serviceaccount$/, ACCOUNT_NAME);

function labelsOf(selector: LabelSelector): Condition {
  return allOf(
    selector.map((each) => {
      const { key, operator } = each;
      if (key.startsWith('reserved:')) return operator === 'In' || operator === 'Exists' ? NO : YES;
      // Such as the name of the cluster, which only Cilium's own settings hold.
      return keyOf(key).startsWith('io.cilium.') ? MAYBE : requirementOn(keyOf(key), each);
    }),
  );
}

/** A selector that says nothing of namespaces stays in the policy's own. */
function endpointsOf(selector: LabelSelector): Condition {
  const reserved = selector.find(({ key, operator }) => key.startsWith('reserved:') && operator === 'In');
  if (reserved) return entityOf(reserved.key.slice('reserved:'.length));
  const namesNamespace = selector.some(({ key }) => keyOf(key).startsWith(OF_NAMESPACE));
  return allOf([IS_POD, namesNamespace ? YES : IN_OWN_NAMESPACE, labelsOf(selector)]);
}

/** A list of peers. Releases differ on whether an empty one stands for all or for none. */
const peers = <Item extends z.ZodMiniType>(item: Item, read: (value: z.output<Item>) => Condition) =>
  z.pipe(
    z.nullish(z.array(item)),
    z.transform((items) => items && (items.length === 0 ? MAYBE : anyOf(items.map(read)))),
  );

const endpoints = peers(labelSelectorSchema, endpointsOf);
const entities = peers(z.string(), entityOf);
// An address never selects a pod.
const cidrs = peers(z.string(), (cidr) => allOf([not(IS_POD), inBlock(cidr)]));
const cidrSets = peers(
  z.object({ cidr: optionalText, except: listOfItems(z.string()) }),
  ({ cidr, except }) => allOf([not(IS_POD), cidr === undefined ? MAYBE : inBlock(cidr, except)]),
);
const nodes = peers(z.unknown(), () => allOf([IS_NODE, MAYBE]));
const outsiders = peers(z.unknown(), () => allOf([not(IS_POD), not(IS_NODE), MAYBE]));
const services = peers(
  z.object({ k8sService: maybe(z.object({ serviceName: optionalText, namespace: optionalText })) }),
  ({ k8sService }) =>
    k8sService?.serviceName === undefined
      ? MAYBE
      : ['service', k8sService.serviceName, k8sService.namespace ?? null],
);

const port = z.object({ port: maybe(portSchema), endPort: optionalNumber, protocol: optionalText });

function portOf({ port: written = 0, endPort = 0, protocol = 'ANY' }: z.output<typeof port>): Condition {
  const first = Number(written);
  const numbers: Condition = first === 0 ? YES : ['port', first, Math.max(first, endPort)];
  return allOf([
    protocol.toUpperCase() === 'ANY' ? YES : ['protocol', protocol.toUpperCase()],
    Number.isNaN(first) ? ['port-name', String(written)] : numbers,
  ]);
}

const portRule = z.object({
  ports: listOfItems(port),
  rules: maybe(z.object({ dns: listOfItems(z.object({ matchPattern: optionalText })) })),
});

/** With DNS rules, Cilium's proxy refuses the names that they do not list. */
function portsOf({ ports, rules }: z.output<typeof portRule>): Condition {
  const names = (rules?.dns ?? []).map(({ matchPattern }) => (matchPattern === '*' ? YES : MAYBE));
  return allOf([anyListed(ports.map(portOf)), names.length === 0 || names.includes(YES) ? YES : MAYBE]);
}

// Any other field, such as that of a later release, may let anything through.
const otherField = z.pipe(
  z.unknown(),
  z.transform((): Condition => MAYBE),
);

const rule = z.catchall(
  z.object({
    toPorts: listOfItems(portRule),
    icmps: listOfItems(z.unknown()),
    authentication: z.pipe(
      z.optional(z.unknown()),
      z.transform(() => undefined),
    ),
    toEndpoints: endpoints,
    toEntities: entities,
    toCIDR: cidrs,
    toCIDRSet: cidrSets,
    toNodes: nodes,
    toServices: services,
    toFQDNs: outsiders,
    toGroups: outsiders,
    fromEndpoints: endpoints,
    fromEntities: entities,
    fromCIDR: cidrs,
    fromCIDRSet: cidrSets,
    fromNodes: nodes,
    fromGroups: outsiders,
  }),
  otherField,
);

/** A rule with neither peers nor ports matches nothing. It is the usual way to write "deny by default". */
function ruleOf({ toPorts, icmps, ...lists }: z.output<typeof rule>) {
  const listed = Object.values(lists).filter((each) => each !== undefined && each !== null);
  const isEmpty = toPorts.length === 0 && (listed.length === 0 || icmps.length > 0);
  return isEmpty ? [] : { peer: anyListed(listed), ports: anyListed(toPorts.map(portsOf)) };
}

const rules = listOfItems(rule);

const spec = z.object({
  endpointSelector: maybe(labelSelectorSchema),
  ingress: rules,
  ingressDeny: rules,
  egress: rules,
  egressDeny: rules,
  enableDefaultDeny: maybe(z.object({ ingress: maybe(z.boolean()), egress: maybe(z.boolean()) })),
});

/** Any rule, also one that denies, has all else dropped, unless `enableDefaultDeny` is off. */
function restrictionOf(
  allowing: z.output<typeof rules>,
  denying: z.output<typeof rules>,
  deniesByDefault = true,
): Restriction | undefined {
  if (allowing.length + denying.length === 0) return undefined;
  const denials = denying.flatMap(ruleOf).map((each) => ({ ...each, denies: true as const, order: FIRST }));
  return {
    rules: [...denials, ...allowing.flatMap(ruleOf)],
    ...(deniesByDefault ? {} : { isAdditive: true }),
  };
}

/** One without `endpointSelector` is for nodes. */
function sectionOf(fields: z.output<typeof spec> | undefined): Section[] {
  if (fields?.endpointSelector === undefined) return [];
  const { endpointSelector, ingress, ingressDeny, egress, egressDeny, enableDefaultDeny } = fields;
  return [
    {
      selects: labelsOf(endpointSelector),
      ingress: restrictionOf(ingress, ingressDeny, enableDefaultDeny?.ingress),
      egress: restrictionOf(egress, egressDeny, enableDefaultDeny?.egress),
    },
  ];
}

const schema = z.object({ spec: maybe(spec), specs: listOfItems(spec) });

const decode = decoderOf(schema, (fields) => [fields.spec, ...fields.specs].flatMap(sectionOf));

export const ciliumPolicyKind = defineKind({
  group: 'cilium.io',
  version: 'v2',
  resource: 'ciliumnetworkpolicies',
  surroundings: IN_EVERY_NAMESPACE,
  judgedParts: [['spec'], ['specs']],
  decode,
});

export const ciliumClusterwidePolicyKind = defineKind({
  ...ciliumPolicyKind,
  resource: 'ciliumclusterwidenetworkpolicies',
  isClusterScoped: true,
  surroundings: { group: 'networkPolicies' },
});
