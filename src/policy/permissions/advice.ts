// A permission passes from a role through a binding to an account. The advice names the link that is broken.
import { type Access, accessKey, resourceName } from '../../catalog/access.js';
import { accountUser } from '../../kube/kinds/cluster-role-binding.js';
import type { Workload } from '../../kube/kinds/index.js';
import { type Binding, grantsOf, grantsTo, isBuiltInRole } from '../../model/permissions.js';
import type { World } from '../../model/world.js';
import { entryOf } from '../../text/maps.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { shellWord } from '../../text/shell.js';

const command = (...words: string[]): string => ['kubectl', ...words].map(shellWord).join(' ');

/** Such as `list and watch services and namespaces`. */
export function accessText(accesses: readonly Access[]): string {
  const verbsByResource = new Map<string, string[]>();
  for (const access of accesses) entryOf(verbsByResource, resourceName(access), () => []).push(access.verb);
  const resourcesByVerbs = new Map<string, string[]>();
  for (const [resource, verbs] of verbsByResource)
    entryOf(resourcesByVerbs, listOf(verbs, 'and'), () => []).push(resource);
  return [...resourcesByVerbs]
    .map(([verbs, resources]) => `${verbs} ${listOf(resources, 'and')}`)
    .join(', and to ');
}

function roleAdvice({ name, role }: Binding, { objects }: World): string {
  const found = objects.get('ClusterRole', '', role);
  if (found === undefined)
    return `ClusterRoleBinding ${printable(name)} names ClusterRole ${printable(role)}, so that role must exist and grant it.`;
  return found.aggregates
    ? `ClusterRole ${printable(role)} is aggregated, so add that to a role that it selects.`
    : `Add that to ClusterRole ${printable(role)}, without resourceNames.`;
}

/** A binding of the usual name may exist for another account, so the new one gets a name of its own. */
function bindingAdvice(missing: readonly string[], { namespace, pod }: Workload, world: World): string {
  const role = world.objects.ofKind('ClusterRole').find((each) => {
    const grants = each.name.includes('dns') && !isBuiltInRole(each.name) ? grantsOf(each, world) : undefined;
    return missing.every((access) => grants?.has(access));
  });
  if (role === undefined)
    return 'It has no ClusterRole of its own. Create one that grants this, and a ClusterRoleBinding: a RoleBinding is not enough.';
  const bind = command(
    ...['create', 'clusterrolebinding', `${role.name}:${namespace}:${pod.serviceAccount}`],
    ...[`--clusterrole=${role.name}`, `--serviceaccount=${namespace}:${pod.serviceAccount}`],
  );
  return `ClusterRole ${printable(role.name)} grants that, but no ClusterRoleBinding gives it to this account. Run: ${bind}`;
}

export function adviceFor(refused: readonly Access[], workload: Workload, world: World): string {
  const missing = refused.map(accessKey);
  const user = accountUser(workload.namespace, workload.pod.serviceAccount).name;
  const grants = grantsTo(workload, world);
  if (grants === undefined || missing.every((access) => grants.sources.has(access)))
    return `A ClusterRole must grant that, and a ClusterRoleBinding must give the role to this account. See what it has: ${command('auth', 'can-i', '--list', `--as=${user}`)}`;

  const earlier = world.before && grantsTo(workload, world.before)?.sources;
  const [source] = missing.flatMap((access) => earlier?.get(access) ?? []);
  if (source && !grants.bindings.some(({ name, role }) => name === source.name && role === source.role))
    return `It had that from ClusterRoleBinding ${printable(source.name)}, which must go on giving it ClusterRole ${printable(source.role)}.`;
  // Nobody should be told to widen a role that Kubernetes or a whole group uses.
  const own =
    source ?? grants.bindings.find(({ role, users }) => users.includes(user) && !isBuiltInRole(role));
  return own ? roleAdvice(own, world) : bindingAdvice(missing, workload, world);
}
