import { formatReference } from '../../image/reference.js';
import { type ControlPlane, isControlPlane } from '../../kube/kinds/index.js';
import { imageUse } from '../../model/image-use.js';
import type { World, Worlds } from '../../model/world.js';
import type { Comparison, Subjects } from '../comparison.js';
import { isHeldUp } from './fill.js';
import { deployedRepository, deployedTag, dnsFieldName, dnsPointer, resolveTenant } from './tenant.js';
import { followsTopology, isProvidersCopy, isRestored } from './writers.js';

function subjectsOf(plane: ControlPlane, management: World): Subjects | undefined {
  const resolution = resolveTenant(plane, management.settings);
  if (resolution === undefined) return undefined;
  const text = formatReference(deployedRepository(plane, resolution), { tag: deployedTag(plane) });
  const coredns = imageUse(text, management.settings, {
    role: deployedTag(plane) === undefined ? 'unpinned' : 'coredns',
    place: { object: plane, path: dnsPointer(plane, 'imageTag') },
    holder: `this ${plane.kind}`,
    setIn: dnsFieldName(plane),
  });
  return { world: { ...management, resolution }, images: [coredns] };
}

function storedPlane(plane: ControlPlane, { objects }: World): ControlPlane | undefined {
  const stored = objects.find(plane);
  return stored && isControlPlane(stored) ? stored : undefined;
}

/** Whether the write only passes on what was decided in another object, or in another cluster. */
export function decidesNothing(plane: ControlPlane, { before, after }: Comparison, world: World): boolean {
  const old = storedPlane(plane, world);
  if (isProvidersCopy(plane, old)) return true;
  if (old === undefined) return isRestored(plane);
  const keepsImage = before?.images[0]?.text === after.images[0]?.text;
  return keepsImage && (followsTopology(plane) || isHeldUp(plane, after.world.resolution));
}

export function controlPlaneComparisons(plane: ControlPlane, { before, after }: Worlds): Comparison[] {
  const [now, old] = [subjectsOf(plane, after), storedPlane(plane, before)];
  if (now === undefined) return [];
  const fallbackPlace = { object: plane, path: dnsPointer(plane) };
  return [{ after: now, before: old && subjectsOf(old, before), isTouched: true, fallbackPlace }];
}
