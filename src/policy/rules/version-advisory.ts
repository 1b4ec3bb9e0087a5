// A version that runs today but has a known fault, or will stop the next `kubeadm upgrade`.
import gt from 'semver/functions/gt.js';
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import { isAddedRelease } from '../../image/release.js';
import { parseVersionTag } from '../../image/tag.js';
import { isWorkloadKind } from '../../kube/kinds/index.js';
import type { ImageUse } from '../../model/image-use.js';
import { type DnsPod, isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { whyKubeadmStops } from '../../versions/kubeadm-upgrade.js';
import { newlyExposed } from '../advisories/advisories.js';
import { type Check, defineRule, type Fault, forRoles } from '../rule.js';
import { versionIdentity } from './image-advice.js';

const advisory = (use: ImageUse, topic: string, message: string): Fault => ({
  identity: `${topic} ${versionIdentity(use)}`,
  place: use.place,
  message,
});

function versionAdvisories(coredns: ImageUse, { resolution, settings }: World): Fault[] {
  if (coredns.version === undefined) return [];
  const { version, reference } = coredns;
  const advisories: Fault[] = resolution.warnings.map((warning, index) => ({
    ...advisory(coredns, `resolver-${index}`, warning),
    isMinor: true,
  }));
  // For a version that version-match refuses, that finding says enough.
  if (!resolution.accepted.includes(version)) return advisories;
  if (gt(version, NEWEST_COREDNS) && !isAddedRelease(version, settings)) {
    const message = `CoreDNS ${version} is newer than the catalogue (${NEWEST_COREDNS}), so names in its Corefile that are not known only warn. Upgrade coredns-guard, or add it to catalog.releases.`;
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

/** They are about the image alone, so a restart or a new label need not hear them again. */
const checkImage: Check<ImageUse> = (image, world, before) =>
  before?.identity === image.identity ? [] : versionAdvisories(image, world);

const regressions: Check<DnsPod> = (pod, world, before) =>
  newlyExposed('version-advisory', pod, world, before);

export const versionAdvisory = defineRule({
  id: 'version-advisory',
  title: 'The CoreDNS version deserves a second look',
  severity: 'warn',
  on: {
    image: forRoles(['coredns'], checkImage),
    pod: (pod, world, before) => (isServer(pod) ? [] : regressions(pod, world, before)),
    server: regressions,
  },
});
