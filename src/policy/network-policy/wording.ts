import { shownList } from '../../dns/names.js';
import { apiKindOf } from '../../kube/kinds/index.js';
import type { Place } from '../../kube/place.js';
import { objectKey } from '../../kube/types.js';
import type { Decision, Policy } from '../../model/network-policy/decide.js';
import type { World } from '../../model/world.js';
import { listOf } from '../../text/sentences.js';

/** Such as `NetworkPolicy a and b`. */
export function policyNames(policies: readonly Policy[]): string {
  const kinds = [...new Set(policies.map(({ kind }) => kind))];
  const ofKinds = kinds.map((kind) => {
    const names = policies.filter((policy) => policy.kind === kind).map(({ name }) => name);
    return `${kind === 'CalicoNetworkPolicy' ? "Calico's " : ''}${apiKindOf(kind)} ${shownList(names, 'and')}`;
  });
  return listOf(ofKinds, 'and');
}

/** Completes "The egress of some pods", and is completed by what is not let through. */
export const restrictedBy = ({ by, policies, onlyDenies }: Decision): string =>
  by
    ? `meets a deny rule of ${policyNames([by])} first, so no policy lets`
    : `is restricted by ${policyNames(policies)}${onlyDenies ? ', whose deny rules have all else dropped too' : ''}, and no policy lets`;

/** The policy that the change writes, if it is among those that apply. */
export function placeOf({ by, policies }: Decision, { writtenKeys }: World): Place | undefined {
  const object = policies.find((policy) => writtenKeys.has(objectKey(policy))) ?? by ?? policies[0];
  return object && { object, path: '/spec' };
}
