import * as z from 'zod/mini';
import { listOfItems, NO_METADATA, optionalText } from '../fields.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({
  roleRef: z.object({ name: z.string() }),
  subjects: listOfItems(z.object({ kind: z.string(), name: z.string(), namespace: optionalText })),
});

/** Who a ServiceAccount is to the API server (apiserver, pkg/authentication/serviceaccount/util.go). */
export const accountUser = (namespace: string, name: string) => ({
  name: `system:serviceaccount:${namespace}:${name}`,
  groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'],
});

interface Subjects {
  readonly users: readonly string[];
  readonly groups: readonly string[];
}

/** Whether some ServiceAccount of these namespaces could be among the binding's subjects. */
export const mayNameAccountIn = ({ users, groups }: Subjects, namespaces: readonly string[]): boolean =>
  namespaces
    .map((namespace) => accountUser(namespace, ''))
    .some(
      (any) =>
        users.some((user) => user.startsWith(any.name)) || groups.some((group) => any.groups.includes(group)),
    );

export const clusterRoleBindingKind = defineKind({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  resource: 'clusterrolebindings',
  isClusterScoped: true,
  surroundings: { group: 'permissions', keeps: mayNameAccountIn },
  decode(raw: unknown) {
    const { roleRef, subjects } = readFields(schema, raw);
    return {
      metadata: NO_METADATA,
      role: roleRef.name,
      /** A ServiceAccount stands as its user name. */
      users: subjects.flatMap(({ kind, name, namespace = '' }) => {
        if (kind === 'ServiceAccount') return accountUser(namespace, name).name;
        return kind === 'User' ? name : [];
      }),
      groups: subjects.filter(({ kind }) => kind === 'Group').map(({ name }) => name),
    };
  },
});
