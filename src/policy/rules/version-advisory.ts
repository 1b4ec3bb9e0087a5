// A version that runs today but has a known fault, or will stop the next `kubeadm upgrade`.
import gt from 'semver/functions/gt.js';
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import { KNOWN_FAULTS } from '../../catalog/known-faults.js';
import { parseVersionTag } from '../../image/tag.js';
import { isWorkloadKind } from '../../kube/kinds/index.js';
import type { ImageUse } from '../../model/image-use.js';
import type { World } from '../../model/world.js';
import { whyKubeadmStops } from '../../versions/kubeadm-upgrade.js';
import { type Check, defineRule, type Fault, forRoles } from '../rule.js';
import { versionIdentity } from './image-advice.js';

const advisory = (use: ImageUse, topic: string, message: string): Fault => ({
  identity: `${topic} ${versionIdentity(use)}`,
  place: use.place,
  message,
});

/** Also for a running image, since reloading the Corefile is what sets some of these faults off. */
const knownFaults: Check<ImageUse> = (coredns, _world, before) => {
  const moves = before !== undefined && before.version !== coredns.version;
  return KNOWN_FAULTS.filter(
    (known) => known.coredns === coredns.version && (moves || known.mention === 'always'),
  ).map(({ coredns: version, fault, source, fixedIn }) =>
    advisory(coredns, 'fault', `CoreDNS ${version} ${fault} (${source}). Prefer ${fixedIn} or later.`),
  );
};

function versionAdvisories(coredns: ImageUse, { resolution }: World): Fault[] {
  if (coredns.version === undefined) return [];
  const { version, reference } = coredns;
  const advisories: Fault[] = resolution.warnings.map((warning, index) => ({
    ...advisory(coredns, `resolver-${index}`, warning),
    isMinor: true,
  }));
  // For a version that version-match refuses, that finding says enough.
  if (!resolution.accepted.includes(version)) return advisories;
  if (gt(version, NEWEST_COREDNS)) {
    const message = `CoreDNS ${version} is newer than the catalogue (${NEWEST_COREDNS}), so names in its Corefile that are not known only warn. Upgrade coredns-guard.`;
    advisories.push(advisory(coredns, 'uncatalogued', message));
  }
  const isKubeadm = isWorkloadKind(coredns.place.object.kind) && resolution.distribution.name === 'kubeadm';
  const obstacle = isKubeadm ? whyKubeadmStops(version, reference?.tag, resolution) : undefined;
  if (obstacle !== undefined) {
    const message = `"kubeadm upgrade" stops on ${obstacle}. Return to kubeadm's tag before the next upgrade, or skip its addon/coredns phase.`;
    // A suffix stops kubeadm where the plain tag of the same version does not.
    const topic = parseVersionTag(reference?.tag)?.suffix ? 'kubeadm-suffix' : 'kubeadm';
    advisories.push(advisory(coredns, topic, message));
  }
  return advisories;
}

const check: Check<ImageUse> = (image, world, before) => [
  ...(image.role === 'coredns' ? versionAdvisories(image, world) : []),
  ...knownFaults(image, world, before),
];

export const versionAdvisory = defineRule({
  id: 'version-advisory',
  title: 'The CoreDNS version deserves a second look',
  severity: 'warn',
  on: { image: forRoles(['coredns', 'running'], check) },
});
