// A cluster can have thousands, so of a role's rules only their effect on CoreDNS is kept.
import * as z from 'zod/mini';
import { type Access, accessKey, COREDNS_ACCESS } from '../../catalog/access.js';
import { listOfItems, maybe, NO_METADATA, textMap } from '../fields.js';
import { labelSelectorSchema } from '../label-selector.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const texts = listOfItems(z.string());

const rule = z.object({ verbs: texts, apiGroups: texts, resources: texts, resourceNames: texts });

const schema = z.object({
  metadata: maybe(z.object({ labels: textMap })),
  rules: listOfItems(rule),
  aggregationRule: maybe(z.object({ clusterRoleSelectors: listOfItems(labelSelectorSchema) })),
});

const covers = (list: readonly string[], item: string): boolean => list.includes('*') || list.includes(item);

/** As in pkg/apis/rbac/v1/evaluation_helpers.go. A whole collection has the empty name. */
const allows = (each: z.output<typeof rule>, { verb, group, resource }: Access): boolean =>
  covers(each.verbs, verb) &&
  covers(each.apiGroups, group) &&
  covers(each.resources, resource) &&
  (each.resourceNames.length === 0 || each.resourceNames.includes(''));

export const clusterRoleKind = defineKind({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  resource: 'clusterroles',
  isClusterScoped: true,
  surroundings: { group: 'permissions' },
  decode(raw) {
    const { metadata, rules, aggregationRule } = readFields(schema, raw);
    const granted = COREDNS_ACCESS.filter((access) => rules.some((each) => allows(each, access)));
    return {
      metadata: NO_METADATA,
      labels: metadata?.labels ?? new Map<string, string>(),
      /** The `accessKey` of all that it grants of what some CoreDNS needs. */
      grants: granted.map(accessKey),
      hasRules: rules.length > 0,
      /** With these, a controller replaces its rules by those of the roles that they select. */
      aggregates: aggregationRule?.clusterRoleSelectors,
    };
  },
});
