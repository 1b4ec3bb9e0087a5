// What CoreDNS reads from the Kubernetes API. Source: plugin/kubernetes/controller.go.

export interface Access {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
}

const watching = (group: string, resource: string): Access[] =>
  ['list', 'watch'].map((verb) => ({ verb, group, resource }));

export const BASE_ACCESS = [...watching('', 'services'), ...watching('', 'namespaces')];
export const ENDPOINTS_ACCESS = watching('', 'endpoints');
export const SLICES_ACCESS = watching('discovery.k8s.io', 'endpointslices');
/** For `pods verified`. */
export const PODS_ACCESS = watching('', 'pods');
/** For `multicluster`. */
export const IMPORTS_ACCESS = watching('multicluster.x-k8s.io', 'serviceimports');

/** All that some CoreDNS needs. It reads all namespaces at once, so only a ClusterRoleBinding can grant it. */
export const COREDNS_ACCESS: readonly Access[] = [
  ...BASE_ACCESS,
  ...ENDPOINTS_ACCESS,
  ...SLICES_ACCESS,
  ...PODS_ACCESS,
  ...IMPORTS_ACCESS,
];

export const resourceName = ({ group, resource }: Access): string => `${resource}${group && `.${group}`}`;

export const accessKey = (access: Access): string => `${access.verb} ${resourceName(access)}`;
