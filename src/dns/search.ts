// A pod does not ask for the name that it was given, but for that name under each domain of its search path.
import { withFinalDot } from '../corefile/zones.js';
import { under } from './names.js';
import type { Answer, Outcome } from './types.js';

/** The kubelet's `ndots` for the ClusterFirst policy (pkg/kubelet/network/dns/dns.go). */
const NDOTS = 5;

/** The kubelet's search path, without the domains that the node adds. */
export const searchPathOf = (namespace: string, clusterDomain: string): string[] => [
  under(`${namespace}.svc`, clusterDomain),
  under('svc', clusterDomain),
  clusterDomain,
];

/** In the order that they are tried. A final dot, or five dots or more, skips the search path. */
export function namesToTry(written: string, searchPath: readonly string[]): string[] {
  const name = written.toLowerCase();
  const isAbsolute = name.endsWith('.') || name.split('.').length > NDOTS;
  return [...(isAbsolute ? [] : searchPath.map((domain) => under(name, domain))), withFinalDot(name)];
}

export const isEmpty = (outcome: Outcome): boolean =>
  outcome.outcome === 'rcode' && outcome.rcode === 'NOERROR';

/** An upstream is taken not to know the cluster's names. */
const isMiss = (outcome: Outcome): boolean =>
  outcome.outcome === 'forwarded'
    ? outcome.isUnheard !== true
    : outcome.outcome === 'rcode' && outcome.rcode === 'NXDOMAIN';

/**
 * Whether the resolver goes on to its next name. Any other error ends the look-up for musl and for Go's strict
 * resolver. For musl so does an empty reply, unless that for A or AAAA is NXDOMAIN (src/network/lookup_name.c).
 */
export function searchGoesOn(outcome: Outcome): boolean {
  return isMiss(outcome) || (isEmpty(outcome) && outcome.question.type !== 'A');
}

export interface LookUp {
  /** The names of the search path that came to nothing. */
  readonly missed: readonly Answer[];
  readonly last: Answer;
  /** The search ended before the name was asked as it is written. */
  readonly isCutShort: boolean;
}

export function followSearchPath(
  names: readonly string[],
  ask: (name: string, type: string) => Answer,
): LookUp {
  const missed: Answer[] = [];
  for (const name of names.slice(0, -1)) {
    const tried = ask(name, 'A');
    const goesOn = (way: Outcome) =>
      searchGoesOn(way) || (isEmpty(way) && ask(name, 'AAAA').possibilities.every(isMiss));
    if (!tried.possibilities.every(goesOn)) return { missed, last: tried, isCutShort: true };
    missed.push(tried);
  }
  return { missed, last: ask(names.at(-1) ?? '.', 'A'), isCutShort: false };
}
