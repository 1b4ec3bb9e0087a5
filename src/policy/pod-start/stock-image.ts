// How far what is known of the stock image holds for a pod's image.
import gt from 'semver/functions/gt.js';
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import type { DnsPod } from '../../model/server.js';
import { isPublicImage } from '../../model/stock-image.js';
import type { Fault } from '../rule.js';

/** The way out of a denial that rests on a mirror's image being upstream's. */
export const ifOnlyTakenForStock = ({ isStock, image }: DnsPod): Pick<Fault, 'ifDenied'> =>
  isStock && !isPublicImage(image)
    ? { ifDenied: 'If this image is your own build, set images.custom in the policy.' }
    : {};

/** For a fault that the stock image of a known release has. Another build may not have it. */
export function ifBuiltLikeStock(pod: DnsPod, fault: Fault): Fault {
  const { version } = pod.image;
  const isKnown = pod.flavour === 'node-local' || (version !== undefined && !gt(version, NEWEST_COREDNS));
  if (pod.isStock && isKnown) return { ...fault, ...ifOnlyTakenForStock(pod) };
  return { ...fault, isUncertain: true, message: `${fault.message} This image may be built differently.` };
}
