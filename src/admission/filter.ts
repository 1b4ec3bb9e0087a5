// Which reviews are judged. It repeats the webhooks' own filters, since clusters before 1.28 have no match conditions.
import { type ClusterView, storedObject, type Write } from '../kube/change.js';
import { isKnownKind } from '../kube/decode.js';
import { isWorkload, isWorkloadKind } from '../kube/kinds/index.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import type { ObjectId } from '../kube/types.js';
import { mayBeDnsService } from '../model/path/dns-service.js';
import type { Scope } from '../model/scope.js';
import type { Review } from './review.js';

const isMounted = ({ kind, namespace, name }: ObjectId, { objects }: ClusterView, scope: Scope): boolean =>
  kind === 'ConfigMap' &&
  objects
    .workloads()
    .some(
      (each) =>
        each.namespace === namespace &&
        mountedConfigMaps(each.pod).includes(name) &&
        scope.roleOf(each) !== undefined,
    );

/** By the envelope alone. */
export function mayBeGuarded(
  { id, group, operation, subResource }: Review,
  view: ClusterView,
  scope: Scope,
): boolean {
  const isJudgedPart = subResource === undefined || (subResource === 'scale' && isWorkloadKind(id.kind));
  if (!isJudgedPart || operation === 'CONNECT' || !isKnownKind(group, id.kind)) return false;
  // The DNS Service may have any name.
  if (id.kind === 'Service') return scope.namespaces.includes(id.namespace);
  return scope.mayGuard(id) || isMounted(id, view, scope);
}

export function isGuarded(write: Write, view: ClusterView, scope: Scope): boolean {
  const { object } = write;
  const stored = storedObject(write, view);
  if (object.kind === 'Service')
    return [object, stored].some((each) => each?.kind === 'Service' && mayBeDnsService(each, scope));
  return !isWorkload(object) || scope.roleOf(object, stored) !== undefined;
}
