// The table of kinds, and the types that follow from it.
import { CONTROL_PLANE_FIELDS, type ControlPlaneKind, isControlPlaneKind } from '../control-plane-fields.js';
import type { ObjectId } from '../types.js';
import { clusterRoleBindingKind } from './cluster-role-binding.js';
import { clusterRoleKind } from './cluster-role.js';
import { adminPolicyKind } from './admin-policy.js';
import { calicoGlobalPolicyKind, calicoPolicyKind } from './calico-policy.js';
import { ciliumClusterwidePolicyKind, ciliumPolicyKind } from './cilium-policy.js';
import { configMapKind } from './config-map.js';
import { controlPlaneKind } from './control-plane.js';
import { daemonSetKind } from './daemon-set.js';
import { deploymentKind } from './deployment.js';
import { limitRangeKind } from './limit-range.js';
import { priorityClassKind } from './priority-class.js';
import { namespaceKind } from './namespace.js';
import { networkPolicyKind } from './network-policy.js';
import { nodeKind } from './node.js';
import { podKind } from './pod.js';
import { replicaSetKind } from './replica-set.js';
import { resourceQuotaKind } from './resource-quota.js';
import { serviceAccountKind } from './service-account.js';
import { serviceKind } from './service.js';
import { WORKLOAD_PARTS, type WorkloadFields } from './workload.js';

const { TenantControlPlane, KamajiControlPlane, KubeadmControlPlane } = CONTROL_PLANE_FIELDS;

/** The key is the `kind` of a decoded object, and of its id. */
export const KINDS = {
  Deployment: deploymentKind,
  DaemonSet: daemonSetKind,
  ReplicaSet: replicaSetKind,
  ConfigMap: configMapKind,
  Service: serviceKind,
  Pod: podKind,
  NetworkPolicy: networkPolicyKind,
  CiliumNetworkPolicy: ciliumPolicyKind,
  CiliumClusterwideNetworkPolicy: ciliumClusterwidePolicyKind,
  CalicoNetworkPolicy: calicoPolicyKind,
  GlobalNetworkPolicy: calicoGlobalPolicyKind,
  AdminNetworkPolicy: adminPolicyKind('v1alpha1', 'adminnetworkpolicies'),
  BaselineAdminNetworkPolicy: adminPolicyKind('v1alpha1', 'baselineadminnetworkpolicies'),
  ClusterNetworkPolicy: adminPolicyKind('v1alpha2', 'clusternetworkpolicies'),
  Namespace: namespaceKind,
  Node: nodeKind,
  PriorityClass: priorityClassKind,
  LimitRange: limitRangeKind,
  ResourceQuota: resourceQuotaKind,
  ServiceAccount: serviceAccountKind,
  ClusterRole: clusterRoleKind,
  ClusterRoleBinding: clusterRoleBindingKind,
  TenantControlPlane: controlPlaneKind(TenantControlPlane, 'v1alpha1', 'tenantcontrolplanes'),
  KamajiControlPlane: controlPlaneKind(KamajiControlPlane, 'v1alpha1', 'kamajicontrolplanes'),
  KubeadmControlPlane: controlPlaneKind(KubeadmControlPlane, 'v1beta1', 'kubeadmcontrolplanes'),
};

export type KindName = keyof typeof KINDS;

/** A decoded object of one of these kinds. */
export type ObjectOf<Name extends KindName> = {
  [Each in Name]: Readonly<
    Omit<ObjectId, 'kind'> & { kind: Each } & ReturnType<(typeof KINDS)[Each]['decode']>
  >;
}[Name];

export type KubeObject = ObjectOf<KindName>;
export type Workload = Extract<KubeObject, WorkloadFields>;
export type ReplicaSet = ObjectOf<'ReplicaSet'>;
export type ConfigMap = ObjectOf<'ConfigMap'>;
export type Service = ObjectOf<'Service'>;
export type Node = ObjectOf<'Node'>;
export type ControlPlane = ObjectOf<ControlPlaneKind>;

const KIND_NAMES = Object.keys(KINDS) as KindName[];

export const isKindName = (kind: string): kind is KindName => Object.hasOwn(KINDS, kind);

export const isWorkloadKind = (kind: string): kind is Workload['kind'] =>
  isKindName(kind) && KINDS[kind].judgedParts === WORKLOAD_PARTS;

export const WORKLOAD_KINDS = KIND_NAMES.filter(isWorkloadKind);

export const isWorkload = (object: KubeObject | undefined): object is Workload =>
  object !== undefined && isWorkloadKind(object.kind);

export const isControlPlane = (object: KubeObject): object is ControlPlane => isControlPlaneKind(object.kind);

export const isSurroundingKind = (kind: string): boolean =>
  isKindName(kind) && KINDS[kind].surroundings !== undefined;

export const SURROUNDING_KINDS = KIND_NAMES.filter(isSurroundingKind);

export const groupOf = (apiVersion: string): string =>
  apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';

/** The groups that serve a kind today. */
export const groupsOf = (kind: KindName): string[] => [
  ...new Set([KINDS[kind].group, ...(KINDS[kind].alsoServedAs ?? []).map(groupOf)]),
];

const isServedBy = (kind: KindName, group: string): boolean =>
  groupsOf(kind).includes(group) || KINDS[kind].formerGroups?.includes(group) === true;

/** What an object of this row has in its `kind` field. */
export const apiKindOf = (kind: KindName): string => KINDS[kind].apiKind ?? kind;

/** The row for a kind of the API. Other groups may reuse a name, as Knative does with Service. */
export const kindNamed = (group: string, name: string): KindName | undefined =>
  KIND_NAMES.find((kind) => (kind === name || apiKindOf(kind) === name) && isServedBy(kind, group));

/** The kind behind a resource such as `deployments`. */
export const kindOfResource = (group: string, resource: string): KindName | undefined =>
  KIND_NAMES.find((kind) => KINDS[kind].resource === resource && isServedBy(kind, group));

export function apiVersionOf(kind: KindName): string {
  const { group, version } = KINDS[kind];
  return group === '' ? version : `${group}/${version}`;
}

export const serviceAccountKey = ({ namespace, pod }: Workload): string =>
  `${namespace}/${pod.serviceAccount}`;
