import { randomUUID } from 'node:crypto';

interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

/** An AdmissionReview as the API server sends it. `request` overrides its fields. */
export function reviewOf(object: Manifest, oldObject?: Manifest, request: object = {}) {
  const [version = '', group = ''] = object.apiVersion.split('/').reverse();
  const resource = { group, version, resource: `${object.kind.toLowerCase()}s` };
  const kind = { group, version, kind: object.kind };
  return {
    kind: 'AdmissionReview',
    apiVersion: 'admission.k8s.io/v1',
    request: {
      uid: randomUUID(),
      kind,
      resource,
      requestKind: kind,
      requestResource: resource,
      name: object.metadata.name,
      namespace: object.metadata.namespace,
      operation: oldObject ? 'UPDATE' : 'CREATE',
      userInfo: { username: 'kubernetes-admin', groups: ['kubeadm:cluster-admins', 'system:authenticated'] },
      object,
      oldObject: oldObject ?? null,
      dryRun: false,
      ...request,
    },
  };
}
