import upstream from './upstream.json' with { type: 'json' };

/** From this Kubernetes release on, until the next row, kubeadm installs this CoreDNS. */
export interface KubeadmRow {
  readonly minor: number;
  readonly fromPatch: number;
  readonly coredns: string;
}

interface Release {
  readonly minor: number;
  readonly patch: number;
}

/** A row as upstream.json and the policy write it. */
interface WrittenRow {
  readonly version: string;
  readonly coredns: string;
}

function rowOf({ version, coredns }: WrittenRow): KubeadmRow {
  const [, minor = 0, fromPatch = 0] = version.split('.').map(Number);
  return { minor, fromPatch, coredns };
}

// minikube's table begins with 1.16. Source: coredns/deployment, kubernetes/CoreDNS-k8s_version.md.
const OLDEST_ROW = rowOf({ version: '1.11', coredns: '1.1.3' });
const EARLY_ROWS = [
  { version: '1.12', coredns: '1.2.2' },
  { version: '1.13', coredns: '1.2.6' },
  { version: '1.14', coredns: '1.3.1' },
  { version: '1.15', coredns: '1.3.1' },
];

export const KUBEADM_ROWS: readonly KubeadmRow[] = [
  OLDEST_ROW,
  ...[...EARLY_ROWS, ...upstream.kubeadm].map(rowOf),
];

/** The table with the policy's rows. One of those comes after the table's row for the same release, and so wins. */
export const kubeadmRowsWith = (added: readonly WrittenRow[]): KubeadmRow[] =>
  [...KUBEADM_ROWS, ...added.map(rowOf)].sort((a, b) => a.minor - b.minor || a.fromPatch - b.fromPatch);

export const newestMinorOf = (rows: readonly KubeadmRow[]): number => (rows.at(-1) ?? OLDEST_ROW).minor;

export const OLDEST_MINOR = OLDEST_ROW.minor;
export const NEWEST_MINOR = newestMinorOf(KUBEADM_ROWS);

/** The row for a release; outside the table, the nearest one. */
export function kubeadmRow({ minor, patch }: Release, rows = KUBEADM_ROWS): KubeadmRow {
  const reached = (row: KubeadmRow) => row.minor < minor || (row.minor === minor && row.fromPatch <= patch);
  return rows.findLast(reached) ?? OLDEST_ROW;
}

export const LEGACY_REGISTRY = 'k8s.gcr.io';
export const KUBERNETES_REGISTRY = 'registry.k8s.io';

/** 1.25 moved to the new registry, and these patch releases of older minors followed. */
const FIRST_MOVED_MINOR = 25;
const FIRST_MOVED_PATCH: Readonly<Record<number, number>> = { 22: 17, 23: 15, 24: 9 };

export function kubeadmRegistry({ minor, patch }: Release): string {
  const first = minor >= FIRST_MOVED_MINOR ? 0 : FIRST_MOVED_PATCH[minor];
  return first !== undefined && patch >= first ? KUBERNETES_REGISTRY : LEGACY_REGISTRY;
}

/** With this CoreDNS, in Kubernetes 1.21, the image moved to `coredns/coredns` and its tags gained a `v`. */
export const NESTED_PATH_SINCE = '1.8.0';

/** kubeadm fails on a running version that coredns/corefile-migration (migration/versions.go) lacks. */
export const UNKNOWN_TO_KUBEADM_MIGRATION: readonly string[] = ['1.6.8', '1.8.1', '1.8.2', '1.11.2'];
