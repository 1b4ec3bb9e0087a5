// What the chart needs to know of the kinds around CoreDNS. A row of the table is enough for a role and a
// webhook. An entry here only spares the guard calls that cannot matter.
import { COREDNS_ACCESS } from '../../src/catalog/access.js';
import { groupsOf, type KindName, KINDS, SURROUNDING_KINDS } from '../../src/kube/kinds/index.js';

interface Narrowing {
  readonly operations?: readonly string[];
  /** In CEL. The chart replaces DNS_NAMESPACES by a list, and DNS_ACCOUNTS by a pattern for `namespace:name`. */
  readonly condition?: string;
}

const differs = (field: string) =>
  `(has(object.${field}) ? object.${field} : null) != (has(oldObject.${field}) ? oldObject.${field} : null)`;

const changes = (...fields: string[]) =>
  `(request.operation != 'UPDATE' || ${fields.map(differs).join(' || ')})`;

/** The role `o` grants `need`. Go writes an empty list of rules as null. */
const grants = (o: string) =>
  `has(${o}.rules) && ${o}.rules != null && ${o}.rules.exists(rule, has(rule.resources) && has(rule.apiGroups)
  && !has(rule.resourceNames) && rule.verbs.exists(each, each in ['*', need[0]])
  && rule.apiGroups.exists(each, each in ['*', need[1]]) && rule.resources.exists(each, each in ['*', need[2]]))`;

const NEEDS = JSON.stringify(COREDNS_ACCESS.map(({ verb, group, resource }) => [verb, group, resource]));

/** A policy elsewhere matters only by its egress. `restrictsEgress` is about the policy `o`. */
const namespacedPolicy = (restrictsEgress: string, ...fields: string[]): Narrowing => ({
  condition: `${changes('spec', ...fields)}
&& (request.namespace in DNS_NAMESPACES || [object, oldObject].exists(o, o != null && (${restrictsEgress})))`,
});

// A new role, binding or PriorityClass can only give.
const NARROWINGS: Readonly<Record<string, Narrowing>> = {
  ClusterRole: {
    operations: ['UPDATE', 'DELETE'],
    // Labels decide into which other roles it is aggregated.
    condition: `${NEEDS}.exists(need, ${grants('oldObject')}
&& (${changes('aggregationRule', 'metadata.labels')} || !(${grants('object')})))`,
  },
  ClusterRoleBinding: {
    operations: ['UPDATE', 'DELETE'],
    condition: `${changes('subjects')} && has(oldObject.subjects) && oldObject.subjects.exists(each,
each.kind == 'ServiceAccount' && each['namespace'] in DNS_NAMESPACES && (
  (each['namespace'] + ':' + each.name).matches('^' + DNS_ACCOUNTS) || oldObject.roleRef.name.contains('dns'))
|| each.kind == 'User' && each.name.matches('^system:serviceaccount:' + DNS_ACCOUNTS)
|| each.kind == 'Group' && (each.name in ['system:serviceaccounts', 'system:authenticated']
  || DNS_NAMESPACES.exists(name, each.name == 'system:serviceaccounts:' + name)))`,
  },
  ServiceAccount: {
    condition: `(request.operation == 'CREATE' ? has(object.automountServiceAccountToken) : ${changes('automountServiceAccountToken')})
&& [object, oldObject].exists(o, o != null && (request.namespace + ':' + o.metadata.name).matches('^' + DNS_ACCOUNTS))`,
  },
  PriorityClass: { operations: ['DELETE'] },
  NetworkPolicy: namespacedPolicy(`'Egress' in o.spec.policyTypes`),
  CiliumNetworkPolicy: namespacedPolicy(
    `has(o.specs) || has(o.spec) && (has(o.spec.egress) || has(o.spec.egressDeny) || has(o.spec.enableDefaultDeny))`,
    'specs',
  ),
  CiliumClusterwideNetworkPolicy: { condition: changes('spec', 'specs') },
  CalicoNetworkPolicy: namespacedPolicy(
    `has(o.spec) && (has(o.spec.egress) || has(o.spec.types) && 'Egress' in o.spec.types)`,
  ),
};

export const narrowingOf = (kind: KindName): Narrowing => NARROWINGS[kind] ?? {};

export const ADMITTED_SURROUNDINGS = SURROUNDING_KINDS.filter(
  (kind) => !KINDS[kind].surroundings?.skipsAdmission,
);

/** An update of a kind with no entry above is sent if it changes the row's `judgedParts`, or else `spec`. */
function conditionOf(kind: KindName): string {
  const { resource, judgedParts = [['spec']] } = KINDS[kind];
  const { condition = changes(...judgedParts.map((path) => path.join('.'))) } = narrowingOf(kind);
  const isOfKind = `request.resource.resource == '${resource}' && request.resource.group in ${JSON.stringify(groupsOf(kind))}`;
  return `!(${isOfKind}) || (\n${condition})`;
}

export const surroundingsData = () =>
  SURROUNDING_KINDS.map((kind) => {
    const { resource, isClusterScoped, surroundings } = KINDS[kind];
    return {
      kind,
      group: surroundings?.group,
      read: { apiGroups: groupsOf(kind), resources: [resource], verbs: ['list', 'watch'] },
      isClusterScoped: isClusterScoped ?? false,
      inEveryNamespace: surroundings?.inEveryNamespace ?? false,
      condition: ADMITTED_SURROUNDINGS.includes(kind) ? conditionOf(kind) : undefined,
    };
  });
