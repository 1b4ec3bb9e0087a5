import type { Permission } from '../cluster/reader.js';
import { isSetByUndo } from '../kube/authorship.js';
import { BREAK_GLASS_ACCESS, BREAK_GLASS_ANNOTATION } from '../kube/break-glass.js';
import { isWorkload, type KubeObject } from '../kube/kinds/index.js';
import type { User } from '../kube/user.js';
import type { Settings } from '../settings/schema.js';
import { printable, quoted } from '../text/printable.js';
import { EXEMPT, type Verdict } from './verdict.js';

export function isExempt({ name, groups }: User, { exempt }: Settings): boolean {
  return exempt.users.includes(name) || exempt.groups.some((group) => groups.includes(group));
}

/**
 * The reason, if this is the one write that sets or changes it. A lingering annotation exempts nothing, and nor
 * does one that `kubectl rollout undo` copies back from a ReplicaSet.
 */
export function breakGlassReason({ metadata }: KubeObject, old: KubeObject | undefined): string | undefined {
  const reason = metadata.annotations.get(BREAK_GLASS_ANNOTATION);
  if (!reason?.trim() || reason === old?.metadata.annotations.get(BREAK_GLASS_ANNOTATION)) return undefined;
  const isCopiedBack =
    isWorkload(old) && isSetByUndo(metadata, ['metadata', 'annotations', BREAK_GLASS_ANNOTATION]);
  return isCopiedBack ? undefined : reason;
}

const MAX_FAILURE_LENGTH = 500;

/** The verdict on a write that carries a reason, or why that reason does not count. */
export function breakGlassOutcome(
  permission: Permission | 'switched-off',
  reason: string,
  user: User,
): Verdict | string {
  const { verb, resource, group } = BREAK_GLASS_ACCESS;
  const prefix = `${BREAK_GLASS_ANNOTATION} was not honoured:`;
  if (permission === 'switched-off') return `${prefix} the policy sets breakGlass: false.`;
  if (permission === 'offline') return `${prefix} there is no cluster to ask for the permission.`;
  if (permission === 'refused')
    return `${prefix} ${quoted(user.name)} lacks the verb ${verb} on ${resource}.${group}.`;
  if (permission !== 'granted')
    return `${prefix} the permission could not be checked: ${printable(permission.failure, MAX_FAILURE_LENGTH)}`;
  return { ...EXEMPT, notices: ['Break-glass: coredns-guard did not check this write.'], breakGlass: reason };
}
