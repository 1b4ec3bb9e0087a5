// Installers pick a CoreDNS that belongs to another Kubernetes version, which nobody has tested or mirrored.
import { type ImageReference, isUntagged } from '../../image/reference.js';
import { isWorkload } from '../../kube/kinds/index.js';
import type { ImageUse } from '../../model/image-use.js';
import { lookOfWorkload } from '../../model/look.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { isBuildOf } from '../../versions/platform.js';
import { type Check, defineRule, forRoles } from '../rule.js';
import { suggestImage, versionIdentity } from './image-advice.js';

function found({ version }: ImageUse, { tag }: ImageReference, { resolution }: World): string {
  const cluster = `Kubernetes ${resolution.kubernetes.text}`;
  const takes = `takes ${printable(resolution.accepted.description)}`;
  if (version !== undefined) return `CoreDNS ${version} does not match ${cluster}, which ${takes}.`;
  const name =
    tag === undefined
      ? 'A digest that neither the catalogue nor images.allow pairs with a tag'
      : `The tag ${quoted(tag)}`;
  return `${name} names no CoreDNS version; ${cluster} ${takes}.`;
}

function fix(use: ImageUse, world: World): string {
  const suggestion = suggestImage(use, world);
  // A chart fills an empty tag itself. It gives the pods its release's name.
  const object = world.objects.find(use.place.object);
  const isCharts = isWorkload(object) && object.pod.labels.has('app.kubernetes.io/instance');
  const others = [
    ...(isCharts ? [] : ['leave the tag empty']),
    ...(use.version === undefined ? [] : ['widen version.allow']),
  ];
  const widen =
    others.length > 1 ? `, ${others.join(', or ')}` : others.map((other) => ` or ${other}`).join('');
  if (suggestion.kind === 'needs-suffix')
    return `Use a build of ${world.resolution.version}, or widen version.allow.`;
  if (use.setIn) return `Set ${use.setIn}.imageTag to ${printable(suggestion.tag)}${widen}.`;
  return `Use ${printable(suggestion.image)}${widen}.`;
}

/** The settings that suit a CoreDNS which is not meant to follow kubeadm. */
function otherPolicies({ place, version }: ImageUse, { objects, resolution }: World): string[] {
  if (version === undefined) return [];
  const object = objects.find(place.object);
  const look = isWorkload(object) ? lookOfWorkload(object) : undefined;
  const what = look?.name === 'helm' ? "CoreDNS's own Helm chart" : look?.name;
  return [
    ...(look && look !== resolution.distribution
      ? [`This looks like ${what}: if it is, set distribution: ${look.name}.`]
      : []),
    ...(resolution.match === 'newer' ? [] : ['To accept every later release, set version.match: newer.']),
  ];
}

const check: Check<ImageUse> = (coredns, world) => {
  const { version, reference, place } = coredns;
  if (reference === undefined || isUntagged(reference)) return [];
  const { accepted, distribution } = world.resolution;
  if (version !== undefined && accepted.includes(version)) return [];
  const isPlatformsChoice = distribution.mayShipAny ?? (distribution.omitsTag && reference.tag === undefined);
  if (isPlatformsChoice && isBuildOf(distribution, reference)) return [];

  const message = [
    found(coredns, reference, world),
    fix(coredns, world),
    ...otherPolicies(coredns, world),
  ].join(' ');
  return [
    { identity: versionIdentity(coredns), place, message, ifDenied: 'In an emergency, use break-glass.' },
  ];
};

export const versionMatch = defineRule({
  id: 'version-match',
  title: 'The CoreDNS version is not accepted on this Kubernetes',
  severity: 'deny',
  on: { image: forRoles(['coredns'], check) },
});
