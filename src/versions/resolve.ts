// The one answer to "which CoreDNS belongs on this cluster, and why".
import gte from 'semver/functions/gte.js';
import type { Distribution, Match } from '../catalog/distributions.js';
import {
  type KubeadmRow,
  kubeadmRow,
  kubeadmRowsWith,
  newestMinorOf,
  OLDEST_MINOR,
} from '../catalog/kubeadm.js';
import { parseVersionTag } from '../image/tag.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import { AcceptedVersions, type Band, bandOf } from './accepted.js';
import type { KubeadmConfig } from './kubeadm-config.js';
import { distributionOf } from './platform.js';

export type Origin = 'pin' | 'kubeadm-config' | 'distribution' | 'kubeadm';

interface DefaultVersion {
  readonly version: string;
  /** The tag as a person wrote it, for a pin or kubeadm-config. */
  readonly tag?: string;
  readonly origin: Origin;
  /** The origin in words, such as `kubeadm's default for Kubernetes v1.32.3`. */
  readonly reason: string;
}

export interface Resolution extends DefaultVersion {
  readonly kubernetes: KubernetesVersion;
  readonly distribution: Distribution;
  readonly kubeadm: KubeadmConfig | undefined;
  /** kubeadm's table, with the rows that the policy adds. */
  readonly kubeadmRows: readonly KubeadmRow[];
  readonly match: Match;
  readonly accepted: AcceptedVersions;
  /** The default of the next minor, while kubeadm-config says that an upgrade to it is under way. */
  readonly upcoming: DefaultVersion | undefined;
  /** Why the answer deserves a second look. */
  readonly warnings: readonly string[];
}

function override(tag: string | undefined, origin: Origin, reason: string): DefaultVersion | undefined {
  const version = parseVersionTag(tag)?.version;
  return tag === undefined || version === undefined ? undefined : { version, tag, origin, reason };
}

const BUILD_NUMBER = /\+(?:k3s|rke2r)(\d+)/;

/** What this very release ships, or else the last that was shipped for its minor. */
function shippedVersion(
  { ships, releases = [] }: Distribution,
  kubernetes: KubernetesVersion,
): string | undefined {
  const { minor, patch, text } = kubernetes;
  const build = Number(BUILD_NUMBER.exec(text)?.[1] ?? Infinity);
  const rows = releases.filter((row) => row.minor === minor);
  const reached = rows.findLast((row) => row.patch < patch || (row.patch === patch && row.build <= build));
  return (reached ?? rows[0])?.coredns ?? ships[minor]?.at(-1);
}

function tableDefault(
  distribution: Distribution,
  kubernetes: KubernetesVersion,
  rows: readonly KubeadmRow[],
): DefaultVersion {
  const version = shippedVersion(distribution, kubernetes);
  const reason = (whose: string) => `${whose}'s default for Kubernetes ${kubernetes.text}`;
  return version === undefined
    ? { version: kubeadmRow(kubernetes, rows).coredns, origin: 'kubeadm', reason: reason('kubeadm') }
    : { version, origin: 'distribution', reason: reason(distribution.name) };
}

function kubeadmBands(kubernetes: KubernetesVersion, match: Match, rows: readonly KubeadmRow[]): Band[] {
  const ofMinor = rows.filter(({ minor }) => minor === kubernetes.minor);
  if (ofMinor.length > 0) return ofMinor.map(({ coredns }) => bandOf(coredns, match));
  return [
    bandOf(kubeadmRow(kubernetes, rows).coredns, kubernetes.minor > newestMinorOf(rows) ? 'newer' : match),
  ];
}

function distributionBands({ ships }: Distribution, minor: number, match: Match): Band[] {
  const lastMinor = Math.max(...Object.keys(ships).map(Number));
  // Past its table a distribution may ship anything from its last known release on.
  const [from, through = from] = ships[Math.min(minor, lastMinor)] ?? [];
  if (from === undefined || through === undefined) return [];
  return [{ from, through, match: minor > lastMinor ? 'newer' : match }];
}

function outsideTable({ minor, text }: KubernetesVersion, newestMinor: number): string[] {
  if (minor > newestMinor) {
    return [
      `Kubernetes ${text} is newer than the catalogue, so the CoreDNS of 1.${newestMinor} and every newer one is accepted. Upgrade coredns-guard, add a row to catalog.kubernetes, or set version.pin.`,
    ];
  }
  if (minor >= OLDEST_MINOR) return [];
  return [
    `Kubernetes ${text} is older than the catalogue, so the CoreDNS of 1.${OLDEST_MINOR} is expected. Set version.pin to choose another.`,
  ];
}

function departure(chosen: DefaultVersion, table: DefaultVersion, shipped: readonly Band[]): string[] {
  if (chosen.origin !== 'kubeadm-config') return [];
  if (shipped.some(({ from, through }) => gte(chosen.version, from) && gte(through, chosen.version)))
    return [];
  return [
    `dns.imageTag in kubeadm-config selects CoreDNS ${printable(chosen.version)}, but ${table.reason} is ${table.version}. If that is not meant, remove the tag or set version.honorKubeadmConfig: false.`,
  ];
}

/** `look` is the distribution that the cluster's CoreDNS looks like. */
export function resolve(
  settings: Settings,
  kubernetes: KubernetesVersion,
  kubeadm?: KubeadmConfig,
  look?: Distribution,
): Resolution {
  const distribution = distributionOf(settings, kubernetes, look);
  const { pin, allow, honorKubeadmConfig, match = distribution.match } = settings.version;
  const overridden =
    override(pin, 'pin', 'version.pin') ??
    override(
      honorKubeadmConfig ? kubeadm?.dnsTag : undefined,
      'kubeadm-config',
      'dns.imageTag in kubeadm-config',
    );
  const kubeadmRows = kubeadmRowsWith(settings.catalog.kubernetes);
  const table = tableDefault(distribution, kubernetes, kubeadmRows);
  const chosen = overridden ?? table;

  const next = kubeadm?.kubernetes?.minor === kubernetes.minor + 1 ? kubeadm.kubernetes : undefined;
  const shipped = (next ? [kubernetes, next] : [kubernetes]).flatMap((version) => [
    ...kubeadmBands(version, match, kubeadmRows),
    ...distributionBands(distribution, version.minor, match),
  ]);
  return {
    ...chosen,
    kubernetes,
    distribution,
    kubeadm,
    kubeadmRows,
    match,
    accepted: new AcceptedVersions([...shipped, bandOf(chosen.version, 'exact')], allow),
    upcoming: next && overridden === undefined ? tableDefault(distribution, next, kubeadmRows) : undefined,
    warnings: [...outsideTable(kubernetes, newestMinorOf(kubeadmRows)), ...departure(chosen, table, shipped)],
  };
}
