// What the policies of a pod do with one connection. They add up: one rule of one policy is enough.
import { KINDS, type KubeObject, SURROUNDING_KINDS } from '../../kube/kinds/index.js';
import { NO, type Truth, YES } from '../../kube/network/conditions.js';
import {
  type Direction,
  KUBERNETES_ORDER,
  type PolicyFields,
  type Restriction,
  type Section,
  sectionsOf,
  type TrafficRule,
} from '../../kube/network/sections.js';
import { wasRead } from '../../kube/was-read.js';
import { entryOf } from '../../text/maps.js';
import type { World } from '../world.js';
import { type Peer, type Traffic, truthOf } from './peers.js';

export type Policy = Extract<KubeObject, PolicyFields>;

export const POLICY_KINDS = SURROUNDING_KINDS.filter(
  (kind): kind is Policy['kind'] =>
    KINDS[kind].surroundings?.group === 'networkPolicies' && kind !== 'Namespace',
);

export interface PolicySection extends Section {
  readonly policy: Policy;
}

// Only those that every review needs are kept parsed: the cluster-wide ones, and those beside CoreDNS.
const parsed = new WeakMap<readonly Policy[], PolicySection[]>();

function sectionsIn(namespace: string, { objects, scope }: World): PolicySection[] {
  return POLICY_KINDS.flatMap((kind) => {
    const policies: readonly Policy[] = objects.ofKind(kind, namespace);
    // Calico may store the policy that is written as NAME as default.NAME.
    const isOlderCopy = ({ name }: Policy) =>
      KINDS[kind].group.includes('calico') &&
      name.startsWith('default.') &&
      objects.get(kind, namespace, name.slice('default.'.length)) !== undefined;
    const parse = () =>
      policies
        .filter((policy) => !isOlderCopy(policy))
        .flatMap((policy) => sectionsOf(policy).map((section) => ({ ...section, policy })));
    return namespace === '' || scope.namespaces.includes(namespace)
      ? entryOf(parsed, policies, parse)
      : parse();
  });
}

/** The policies that may apply to the pods of one namespace. */
export interface NamespacePolicies {
  readonly sections: readonly PolicySection[];
  /** The kinds of which a cluster may hold more. Files are taken to hold all. */
  readonly unread: readonly string[];
}

export function policiesIn(namespace: string, world: World): NamespacePolicies {
  const failures = [...(world.unread?.keys() ?? [])];
  const isUnread = (kind: Policy['kind']) =>
    world.listed !== undefined &&
    !wasRead(world, kind, namespace) &&
    (kind === 'NetworkPolicy' || failures.some((key) => key.startsWith(`${kind}/`)));
  return {
    sections: [...sectionsIn('', world), ...sectionsIn(namespace, world)],
    unread: POLICY_KINDS.filter(isUnread),
  };
}

/** The policies that apply to one pod in one direction, or may. */
export interface PodPolicies {
  readonly pod: Peer;
  readonly applying: readonly (Restriction & { readonly policy: Policy; readonly selects: Truth })[];
  readonly unread: readonly string[];
}

/** Pods on the node's network are not subject to policies. */
export function policiesOf(
  pod: Peer,
  direction: Direction,
  { sections, unread }: NamespacePolicies,
): PodPolicies {
  if (pod.roles.pod !== YES) return { pod, applying: [], unread: [] };
  const applying = sections.flatMap(({ policy, selects: condition, [direction]: restriction }) => {
    const selects = restriction ? truthOf(condition, { peer: pod, namespace: policy.namespace }) : NO;
    return restriction && selects !== NO ? { ...restriction, policy, selects } : [];
  });
  return { pod, applying, unread };
}

export interface Decision {
  readonly verdict: 'allowed' | 'denied' | 'unknown';
  /** The policies that apply, or may. */
  readonly policies: readonly Policy[];
  /** The rules that may let it through. */
  readonly allowing: readonly TrafficRule[];
  /** The policy with the rule that decides. Undefined where it is for want of one. */
  readonly by: Policy | undefined;
  /** There are rules, and all of them deny. Their author may not know that all else is dropped too. */
  readonly onlyDenies: boolean;
}

const byName = (one: Policy, other: Policy): number =>
  Number(one.name > other.name) - Number(one.name < other.name);

export function decide({ pod, applying, unread }: PodPolicies, peer: Peer, traffic: Traffic): Decision {
  const matching = applying
    .flatMap((source) =>
      source.rules.flatMap((rule) => {
        const { namespace } = source.policy;
        const ports = truthOf(rule.ports, { peer, namespace, traffic });
        if (ports === NO) return [];
        const own = truthOf(rule.own ?? YES, { peer: pod, namespace });
        const truth = Math.min(ports, own, truthOf(rule.peer, { peer, namespace }));
        return truth === NO ? [] : { rule, source, truth, order: rule.order ?? KUBERNETES_ORDER };
      }),
    )
    .sort((a, b) => a.order - b.order || byName(a.source.policy, b.source.policy));
  const last = matching.findIndex(({ truth, source }) => truth === YES && source.selects === YES);
  const reached = last === -1 ? matching : matching.slice(0, last + 1);
  const denials = new Set(reached.map(({ rule }) => rule.denies === true));
  if (last === -1) {
    // A policy with a rule that is certain to match never drops by default, whichever pods it selects.
    const isolating = applying.filter(
      (each) =>
        each.isAdditive !== true && !reached.some(({ source, truth }) => source === each && truth === YES),
    );
    if (isolating.length > 0) denials.add(true);
    if (isolating.every(({ selects }) => selects !== YES)) denials.add(false);
  }
  const isOpen = denials.has(false) || unread.length > 0;
  return {
    verdict: denials.has(true) ? (isOpen ? 'unknown' : 'denied') : 'allowed',
    policies: [...new Set(applying.map(({ policy }) => policy))],
    allowing: reached.flatMap(({ rule }) => (rule.denies ? [] : rule)),
    by: matching[last]?.source.policy,
    onlyDenies: applying.every(({ rules }) => rules.length > 0 && rules.every(({ denies }) => denies)),
  };
}

/** The client's egress, and the server's ingress. */
export function decideBothEnds(
  client: Peer,
  server: Peer,
  traffic: Traffic,
  world: World,
): Record<Direction, Decision> {
  const at = (pod: Peer, direction: Direction, other: Peer) =>
    decide(policiesOf(pod, direction, policiesIn(pod.namespace ?? '', world)), other, traffic);
  return { egress: at(client, 'egress', server), ingress: at(server, 'ingress', client) };
}
