// What CoreDNS needs from the API, and what its ServiceAccount holds.
import gte from 'semver/functions/gte.js';
import {
  type Access,
  accessKey,
  BASE_ACCESS,
  ENDPOINTS_ACCESS,
  IMPORTS_ACCESS,
  PODS_ACCESS,
  SLICES_ACCESS,
} from '../catalog/access.js';
import { ENDPOINT_SLICES } from '../catalog/kubernetes-apis.js';
import { configsOf, type KubernetesConfig } from '../corefile/config.js';
import { accountUser } from '../kube/kinds/cluster-role-binding.js';
import { type ObjectOf, serviceAccountKey, type Workload } from '../kube/kinds/index.js';
import { selectsLabels } from '../kube/label-selector.js';
import type { ObjectStore } from '../kube/store.js';
import { type ReadObjects, wasRead } from '../kube/was-read.js';
import { entryOf } from '../text/maps.js';
import type { DnsPod } from './server.js';
import type { World } from './world.js';

export type ClusterRole = ObjectOf<'ClusterRole'>;
export type Binding = ObjectOf<'ClusterRoleBinding'>;

// The API server makes these (plugin/pkg/auth/authorizer/rbac/bootstrappolicy), so no manifest need hold them.
const BUILT_IN_ROLE = /^(cluster-admin$|admin$|edit$|view$|system:(?!core))/;

export const isBuiltInRole = (name: string): boolean => BUILT_IN_ROLE.test(name);

function endpointsAccess(version: string | undefined, minor: number): readonly Access[] {
  if (version === undefined) return [];
  const { corednsSince, fromMinor, v1CorednsSince, v1beta1RemovedInMinor } = ENDPOINT_SLICES;
  const watchesSlices =
    gte(version, corednsSince) &&
    minor >= fromMinor &&
    (gte(version, v1CorednsSince) || minor < v1beta1RemovedInMinor);
  return watchesSlices ? SLICES_ACCESS : ENDPOINTS_ACCESS;
}

type Use = Pick<KubernetesConfig, 'isInCluster' | 'watchesEndpoints' | 'pods' | 'multiclusterZones'>;

const USUAL_USE: Use = { isInCluster: true, watchesEndpoints: true, pods: 'insecure', multiclusterZones: [] };

/** The watches of one use of the kubernetes plugin (newdnsController in plugin/kubernetes/controller.go). */
export function accessFor(use: Use, { image }: DnsPod, { kubernetes }: World): Access[] {
  if (!use.isInCluster) return [];
  return [
    ...BASE_ACCESS,
    ...(use.watchesEndpoints ? endpointsAccess(image.version, kubernetes.minor) : []),
    ...(use.pods === 'verified' ? PODS_ACCESS : []),
    ...(use.multiclusterZones.length > 0 ? [...SLICES_ACCESS, ...IMPORTS_ACCESS] : []),
  ];
}

/** A Corefile that is out of sight or faulty is taken to be the usual one. */
export function neededAccess(pod: DnsPod, world: World): Access[] {
  const { corefile, flavour } = pod;
  if (flavour !== 'coredns') return [];
  const isFaulty =
    corefile && configsOf(corefile.blocks, 'opaque').some(({ plugin }) => plugin === 'kubernetes');
  const uses = corefile && !isFaulty ? configsOf(corefile.blocks, 'kubernetes') : [USUAL_USE];
  return [...new Set(uses.flatMap((use) => accessFor(use, pod, world)))];
}

type Cluster = ReadObjects & { readonly before?: ReadObjects | undefined };

function partsOf({ name, aggregates }: ClusterRole, objects: ObjectStore): ClusterRole[] {
  if (aggregates === undefined) return [];
  return objects
    .ofKind('ClusterRole')
    .filter(
      (each) => each.name !== name && aggregates.some((selector) => selectsLabels(selector, each.labels)),
    );
}

/** The role itself is among them only if its parts lead back to it. */
function allPartsOf(role: ClusterRole, objects: ObjectStore): Set<ClusterRole> {
  const parts = new Set(partsOf(role, objects));
  for (const part of parts) for (const each of partsOf(part, objects)) parts.add(each);
  return parts;
}

/**
 * The result of aggregation, which a manifest lacks and a stored role shows only a moment later. A role's own rules
 * stay until the controller has others to put there, and may go round a cycle for ever (seen on Kubernetes 1.34).
 */
export function grantsOf(role: ClusterRole, { objects, before }: Cluster): Set<string> {
  const isReplaced = (each: ClusterRole) =>
    [objects, before?.objects ?? objects].some((store) =>
      partsOf(each, store).some(({ aggregates, hasRules }) => hasRules && aggregates === undefined),
    ) && !allPartsOf(each, objects).has(each);
  return new Set(
    [role, ...allPartsOf(role, objects)].flatMap((each) => (isReplaced(each) ? [] : each.grants)),
  );
}

export interface Grants {
  /** Those that name the account, or a group that it is in. */
  readonly bindings: readonly Binding[];
  /** Each `accessKey`, with a binding that gives it. */
  readonly sources: ReadonlyMap<string, Binding>;
  /** A built-in role that is not in sight may give more. */
  readonly isComplete: boolean;
}

function readGrants({ namespace, pod }: Workload, cluster: Cluster): Grants {
  const { objects } = cluster;
  const { name, groups } = accountUser(namespace, pod.serviceAccount);
  const bindings = objects
    .ofKind('ClusterRoleBinding')
    .filter((each) => each.users.includes(name) || each.groups.some((group) => groups.includes(group)));
  const sources = new Map<string, Binding>();
  let isComplete = true;
  for (const binding of bindings) {
    const role = objects.get('ClusterRole', '', binding.role);
    if (role) for (const access of grantsOf(role, cluster)) sources.set(access, binding);
    else if (isBuiltInRole(binding.role)) isComplete = false;
  }
  return { bindings, sources, isComplete };
}

// By the bindings and then the roles, of which there may be thousands. Callers name the account, so few are kept.
const kept = new WeakMap<object, WeakMap<object, Map<string, Grants>>>();
const MAX_ACCOUNTS = 16;

/** What RBAC gives the workload's account. Undefined unless the roles and the bindings were read. */
export function grantsTo(workload: Workload, cluster: Cluster): Grants | undefined {
  if (!wasRead(cluster, 'ClusterRole') || !wasRead(cluster, 'ClusterRoleBinding')) return undefined;
  const { objects } = cluster;
  const byRoles = entryOf(kept, objects.ofKind('ClusterRoleBinding'), () => new WeakMap());
  const byAccount = entryOf(byRoles, objects.ofKind('ClusterRole'), () => new Map());
  if (byAccount.size > MAX_ACCOUNTS) byAccount.clear();
  return entryOf(byAccount, serviceAccountKey(workload), () => readGrants(workload, cluster));
}

export interface Refusals {
  readonly refused: readonly Access[];
  /** Those of them that the API server itself refused, and that the change does not touch. */
  readonly confirmed: readonly Access[];
}

/**
 * What the account lacks of `needed`. The API server knows of other authorizers too, so its answer holds unless
 * the change moves what the roles grant. Undefined if neither can tell.
 */
export function refusalsOf(
  needed: readonly Access[],
  workload: Workload,
  world: World,
): Refusals | undefined {
  const reviewed = world.refusedAccess?.get(serviceAccountKey(workload));
  const [now, before] = [grantsTo(workload, world), grantsTo(workload, world.before ?? world)];
  if (reviewed === undefined && now?.isComplete !== true) return undefined;
  const isReviewed = (key: string) =>
    reviewed !== undefined && now?.sources.has(key) === before?.sources.has(key);
  const refused = needed.filter((access) => {
    const key = accessKey(access);
    return isReviewed(key) ? reviewed?.has(key) : now?.isComplete === true && !now.sources.has(key);
  });
  return { refused, confirmed: refused.filter((access) => isReviewed(accessKey(access))) };
}
