// A version that runs today but has a known fault, or will stop the next `kubeadm upgrade`.
import gt from 'semver/functions/gt.js';
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import { KNOWN_FAULTS } from '../../catalog/known-faults.js';
import { kubeadmRow, NEWEST_MINOR, UNKNOWN_TO_KUBEADM_MIGRATION } from '../../catalog/kubeadm.js';
import { parseVersionTag } from '../../image/tag.js';
import type { Fault } from '../finding.js';
import type { Resolution } from '../resolver/resolve.js';
import type { ImageUse, Rule } from '../subjects/subject.js';
import { quoted } from '../text.js';

const advisory = ({ identity, place }: ImageUse, topic: string, message: string): Fault => ({
  rule: 'version-advisory',
  identity: `${topic} ${identity}`,
  place,
  message,
});

/** Also on a Corefile write, since a reload is what sets some of these faults off. */
export const knownFaultAdvisory: Rule = ({ coredns }, _world, previous) => {
  if (coredns === undefined) return [];
  const moves = previous?.coredns !== undefined && previous.coredns.version !== coredns.version;
  return KNOWN_FAULTS.filter(
    (known) => known.coredns === coredns.version && (moves || known.mention === 'always'),
  ).map(({ coredns: version, fault, source, fixedIn }) =>
    advisory(coredns, 'fault', `CoreDNS ${version} ${fault} (${source}). Prefer ${fixedIn} or later.`),
  );
};

export function whyKubeadmStops(
  version: string,
  tag: string | undefined,
  resolution: Resolution,
): string | undefined {
  const { kubernetes, upcoming } = resolution;
  if (tag === undefined) return 'an image without a tag';
  if (parseVersionTag(tag)?.suffix) return `the suffix of ${quoted(tag)}`;
  if (UNKNOWN_TO_KUBEADM_MIGRATION.includes(version))
    return `CoreDNS ${version}, which its migration library lacks`;
  const own = upcoming?.version ?? kubeadmRow(kubernetes).coredns;
  if (kubernetes.minor > NEWEST_MINOR || !gt(version, own)) return undefined;
  return `CoreDNS ${version} while that is newer than its own (${own} for Kubernetes ${kubernetes.text})`;
}

export const versionAdvisory: Rule = ({ coredns, workload }, { resolution }) => {
  if (coredns?.version === undefined) return [];
  const { version, reference } = coredns;
  const advisories: Fault[] = resolution.warnings.map((warning, index) => ({
    ...advisory(coredns, `resolver-${index}`, warning),
    onlyWarns: true,
  }));
  // For a version that version-match refuses, that finding says enough.
  if (!resolution.accepted.includes(version)) return advisories;
  if (gt(version, NEWEST_COREDNS)) {
    const message = `CoreDNS ${version} is newer than the catalogue (${NEWEST_COREDNS}), so names in its Corefile that are not known only warn. Upgrade coredns-guard.`;
    advisories.push(advisory(coredns, 'uncatalogued', message));
  }
  const isKubeadm = workload !== undefined && resolution.distribution.name === 'kubeadm';
  const obstacle = isKubeadm ? whyKubeadmStops(version, reference?.tag, resolution) : undefined;
  if (obstacle !== undefined) {
    const message = `"kubeadm upgrade" stops on ${obstacle}. Return to kubeadm's tag before the next upgrade, or skip its addon/coredns phase.`;
    advisories.push(advisory(coredns, 'kubeadm', message));
  }
  return advisories;
};
