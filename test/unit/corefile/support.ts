import { COREFILE_PATH, podOf, type Sample } from '../../../scripts/corefile-oracle/sample.js';
import { analyseCorefile } from '../../../src/corefile/analyse.js';
import type { PodView } from '../../../src/corefile/pod-view.js';
import type { Problem } from '../../../src/corefile/types.js';

export interface Setting extends Omit<Sample, 'corefile'> {
  /** `undefined` is an image with no version. Left out, it is 1.11.3. */
  readonly version?: string | undefined;
  readonly extraPlugins?: readonly string[];
  readonly pod?: Partial<PodView>;
}

/** A pod of which nothing is known. */
export const UNKNOWN_POD: Partial<PodView> = {
  read: () => ({ kind: 'unknown' }),
  list: () => ({ names: [], complete: false }),
  env: () => undefined,
};

export function analyse(corefile: string, setting: Setting = {}) {
  const version = 'version' in setting ? setting.version : '1.11.3';
  const request = { path: COREFILE_PATH, text: corefile, version, extraPlugins: setting.extraPlugins ?? [] };
  return analyseCorefile(request, { ...podOf({ ...setting, corefile }), ...setting.pod });
}

/** Writes a Corefile on one line, with ` ; ` for each line break. */
export function lines(text: string): string {
  return `${text.replaceAll(' ; ', '\n')}\n`;
}

export function inBlock(text: string): string {
  return lines(`.:53 { ; ${text} ; }`);
}

function summarise(problem: Problem): string {
  const kind = problem.kind === 'version' ? Object.entries(problem.change).flat().join(' ') : problem.kind;
  return `${kind}: ${problem.token}`;
}

/** Each problem as `syntax: ttl 30s`, `since 1.6.8: max_concurrent` or `removedIn 1.7.0: upstream`. */
export function verdict(corefile: string, setting: Setting = {}): string[] {
  return analyse(corefile, setting).problems.map(summarise);
}

export const STOCK = lines(
  `.:53 { ; errors ; health { ; lameduck 5s ; } ; ready ; kubernetes cluster.local in-addr.arpa ip6.arpa { ; pods insecure ; fallthrough in-addr.arpa ip6.arpa ; ttl 30 ; } ; prometheus :9153 ; forward . /etc/resolv.conf { ; max_concurrent 1000 ; } ; cache 30 ; loop ; reload ; loadbalance ; }`,
);
