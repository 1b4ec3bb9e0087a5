// The one form that the policies of Kubernetes, Cilium and Calico are decoded to.
import type { LabelSelector } from '../label-selector.js';

/** In this order, "and" is the least of its parts and "or" the greatest. */
export const [NO, MAYBE, YES] = [0, 0.5, 1] as const;
export type Truth = number;

/** What is at the other end of a connection. */
export type PeerRole = 'pod' | 'node' | 'api-server' | 'outside';

export type LabelTest = 'in' | 'exists' | 'contains' | 'startsWith' | 'endsWith';

export type Condition =
  | Truth
  | readonly ['and' | 'or', ...Condition[]]
  | readonly ['not', Condition]
  | readonly ['is', PeerRole]
  | readonly ['label', key: string, test: LabelTest, ...values: string[]]
  | readonly ['own-namespace']
  | readonly ['cidr', string]
  | readonly ['service', name: string, namespace: string | null]
  | readonly ['protocol', string]
  | readonly ['port', first: number, last: number]
  | readonly ['port-name', string];

// The labels of a pod's namespace, and its account, count among its own. No label's key holds a colon.
export const OF_NAMESPACE = 'namespace:';
export const OF_ACCOUNT = 'account:';
export const NAMESPACE_NAME = `${OF_NAMESPACE}kubernetes.io/metadata.name`;
export const ACCOUNT_NAME = OF_ACCOUNT;

export const IS_POD: Condition = ['is', 'pod'];
export const IN_OWN_NAMESPACE: Condition = ['own-namespace'];

function joined(operator: 'and' | 'or', neutral: Truth, conditions: readonly Condition[]): Condition {
  const parts = conditions.filter((each) => each !== neutral);
  return parts.length > 1 ? [operator, ...parts] : (parts[0] ?? neutral);
}

export const allOf = (conditions: readonly Condition[]): Condition => joined('and', YES, conditions);
export const anyOf = (conditions: readonly Condition[]): Condition => joined('or', NO, conditions);
export const not = (condition: Condition): Condition =>
  typeof condition === 'number' ? YES - condition : ['not', condition];

/** For a list that stands for everything while it is empty. */
export const anyListed = (conditions: readonly Condition[]): Condition =>
  conditions.length === 0 ? YES : anyOf(conditions);

export function requirementOn(key: string, { operator, values }: LabelSelector[number]): Condition {
  const isOfValues = operator === 'In' || operator === 'NotIn';
  const test: Condition = isOfValues ? ['label', key, 'in', ...values] : ['label', key, 'exists'];
  return operator === 'In' || operator === 'Exists' ? test : not(test);
}

export const selectedBy = (selector: LabelSelector, prefix = ''): Condition =>
  allOf(selector.map((each) => requirementOn(prefix + each.key, each)));

export const inBlock = (cidr: string, except: readonly string[] = []): Condition =>
  allOf([['cidr', cidr], ...except.map((each) => not(['cidr', each]))]);
