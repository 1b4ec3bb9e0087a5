export interface ObjectId {
  readonly kind: string;
  /** Empty for a cluster-scoped kind. */
  readonly namespace: string;
  readonly name: string;
}

/** Such as `Deployment/kube-system/coredns` or `ClusterRole/system:coredns`. */
export const objectKey = ({ kind, namespace, name }: ObjectId): string =>
  namespace === '' ? `${kind}/${name}` : `${kind}/${namespace}/${name}`;
