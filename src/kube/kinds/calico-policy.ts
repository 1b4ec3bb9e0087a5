// Sources: projectcalico/calico, api/pkg/apis/projectcalico/v3 and libcalico-go/lib/backend/syncersv1/updateprocessors.
import * as z from 'zod/mini';
import { listOfItems, maybe, optionalNumber, optionalText } from '../fields.js';
import { parseCalicoSelector } from '../network/calico-selector.js';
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
  not,
  OF_ACCOUNT,
  OF_NAMESPACE,
  YES,
} from '../network/conditions.js';
import {
  IN_EVERY_NAMESPACE,
  type Direction,
  LAST,
  OVERRULING,
  decoderOf,
  type Section,
  type TrafficRule,
} from '../network/sections.js';
import { portSchema } from '../pod-template.js';
import { defineKind } from './kind.js';

const entity = z.object({
  nets: listOfItems(z.string()),
  notNets: listOfItems(z.string()),
  selector: optionalText,
  notSelector: optionalText,
  namespaceSelector: optionalText,
  serviceAccounts: maybe(z.object({ names: listOfItems(z.string()), selector: optionalText })),
  services: maybe(z.object({ name: z.string(), namespace: optionalText })),
  ports: listOfItems(portSchema),
  notPorts: listOfItems(portSchema),
});

const rule = z.object({
  action: z.string(),
  ipVersion: optionalNumber,
  protocol: maybe(portSchema),
  notProtocol: maybe(portSchema),
  source: z.prefault(entity, {}),
  destination: z.prefault(entity, {}),
});

const specSchema = z.object({
  tier: optionalText,
  order: optionalNumber,
  selector: optionalText,
  namespaceSelector: optionalText,
  serviceAccountSelector: optionalText,
  types: listOfItems(z.string()),
  ingress: listOfItems(rule),
  egress: listOfItems(rule),
  preDNAT: maybe(z.boolean()),
  doNotTrack: maybe(z.boolean()),
});

type Spec = z.output<typeof specSchema>;
type Entity = z.output<typeof entity>;

// The labels that Calico adds to a pod, a namespace and an account.
const ADDED_LABELS = new Map([
  ['projectcalico.org/namespace', NAMESPACE_NAME],
  ['projectcalico.org/serviceaccount', ACCOUNT_NAME],
  [`${OF_NAMESPACE}projectcalico.org/name`, NAMESPACE_NAME],
  [`${OF_ACCOUNT}projectcalico.org/name`, ACCOUNT_NAME],
]);

const selectedBy = (text = '', prefix = ''): Condition =>
  parseCalicoSelector(text, (written, test, values) => {
    if (written === 'projectcalico.org/orchestrator')
      return Number(test === 'exists' || values.includes('k8s'));
    const key = prefix + written.replace(/^pcns\./, OF_NAMESPACE).replace(/^pcsa\./, OF_ACCOUNT);
    return ['label', ADDED_LABELS.get(key) ?? key, test, ...values];
  });

/** A selector also matches network sets and host endpoints, which are not read. */
function isOnlyForPods({ selector, namespaceSelector, serviceAccounts }: Entity): boolean {
  if (serviceAccounts !== undefined) return true;
  return selector?.includes('k8s-app') ?? namespaceSelector?.includes('global(') === false;
}

/** GetEntityRuleSelector in rules.go. */
function endpointsOf(fields: Entity): Condition {
  const { selector, notSelector, namespaceSelector, serviceAccounts } = fields;
  if ((selector ?? notSelector ?? namespaceSelector ?? serviceAccounts) === undefined) return YES;
  const { names = [], selector: ofAccount } = serviceAccounts ?? {};
  const pods = allOf([
    IS_POD,
    namespaceSelector === undefined ? IN_OWN_NAMESPACE : selectedBy(namespaceSelector, OF_NAMESPACE),
    selectedBy(selector),
    notSelector === undefined ? YES : not(selectedBy(notSelector)),
    selectedBy(ofAccount, OF_ACCOUNT),
    names.length === 0 ? YES : ['label', ACCOUNT_NAME, 'in', ...names],
  ]);
  return isOnlyForPods(fields) ? pods : anyOf([pods, allOf([not(IS_POD), MAYBE])]);
}

const entityOf = (fields: Entity): Condition =>
  allOf([
    endpointsOf(fields),
    anyListed(fields.nets.map((net) => inBlock(net))),
    not(anyOf(fields.notNets.map((net) => inBlock(net)))),
    fields.services ? ['service', fields.services.name, fields.services.namespace ?? null] : YES,
  ]);

function portOf(written: number | string): Condition {
  const [, first, last = first] = /^(\d+)(?::(\d+))?$/.exec(String(written)) ?? [];
  return first === undefined ? ['port-name', String(written)] : ['port', Number(first), Number(last)];
}

const PROTOCOL_NUMBERS = new Map([
  ['6', 'TCP'],
  ['17', 'UDP'],
]);

const protocolOf = (written: number | string): Condition => [
  'protocol',
  PROTOCOL_NUMBERS.get(String(written)) ?? String(written).toUpperCase(),
];

/** `Pass` leaves the default tier for the namespace's profile, which allows everything. */
function ruleOf(fields: z.output<typeof rule>, direction: Direction, order = LAST): TrafficRule[] {
  const { action, ipVersion, protocol, notProtocol, source, destination } = fields;
  if (action === 'Log') return [];
  const [own, peer] = direction === 'egress' ? [source, destination] : [destination, source];
  const ports = allOf([
    protocol === undefined ? YES : protocolOf(protocol),
    notProtocol === undefined ? YES : not(protocolOf(notProtocol)),
    anyListed(destination.ports.map(portOf)),
    not(anyOf(destination.notPorts.map(portOf))),
    source.ports.length + source.notPorts.length === 0 ? YES : MAYBE,
  ]);
  const family = ipVersion === undefined ? YES : inBlock(ipVersion === 6 ? '::/0' : '0.0.0.0/0');
  const denial = action === 'Deny' ? { denies: true as const } : {};
  return [{ ...denial, order, peer: allOf([entityOf(peer), family]), ports, own: entityOf(own) }];
}

function typesOf({ types, ingress, egress }: Spec): readonly string[] {
  if (types.length > 0) return types.map((type) => type.toLowerCase());
  if (egress.length === 0) return ['ingress'];
  return ingress.length === 0 ? ['egress'] : ['ingress', 'egress'];
}

function sectionOf(spec: Spec): Section[] {
  // These are for hosts alone.
  if (spec.preDNAT === true || spec.doNotTrack === true) return [];
  const restriction = (direction: Direction) => {
    if (!typesOf(spec).includes(direction)) return undefined;
    // The order of tiers is in objects that are not read.
    if ((spec.tier ?? 'default') !== 'default') return OVERRULING;
    return { rules: spec[direction].flatMap((each) => ruleOf(each, direction, spec.order)) };
  };
  const selects = allOf([
    selectedBy(spec.selector),
    selectedBy(spec.namespaceSelector, OF_NAMESPACE),
    selectedBy(spec.serviceAccountSelector, OF_ACCOUNT),
  ]);
  return [{ selects, ingress: restriction('ingress'), egress: restriction('egress') }];
}

const decode = decoderOf(z.object({ spec: z.prefault(specSchema, {}) }), ({ spec }) => sectionOf(spec));

export const calicoPolicyKind = defineKind({
  group: 'crd.projectcalico.org',
  version: 'v1',
  alsoServedAs: ['projectcalico.org/v3'],
  apiKind: 'NetworkPolicy',
  resource: 'networkpolicies',
  surroundings: IN_EVERY_NAMESPACE,
  judgedParts: [['spec']],
  decode,
});

export const calicoGlobalPolicyKind = defineKind({
  ...calicoPolicyKind,
  apiKind: 'GlobalNetworkPolicy',
  resource: 'globalnetworkpolicies',
  isClusterScoped: true,
  surroundings: { group: 'networkPolicies' },
});
