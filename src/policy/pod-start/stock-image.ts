// How far what is known of the stock image holds for a pod's image.
import gt from 'semver/functions/gt.js';
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import { isStockImage } from '../../image/publication.js';
import type { DnsPod } from '../../model/server.js';
import type { Fault } from '../rule.js';

export const runsStockImage = ({ image: { reference } }: DnsPod): boolean =>
  reference !== undefined && isStockImage(reference);

export const runsKnownRelease = ({ image: { version } }: DnsPod): boolean =>
  version !== undefined && !gt(version, NEWEST_COREDNS);

/** For a fault that the stock image of a known release has. Another build may not have it. */
export function ifBuiltLikeStock(pod: DnsPod, fault: Fault): Fault {
  if (runsStockImage(pod) && runsKnownRelease(pod)) return fault;
  return { ...fault, isUncertain: true, message: `${fault.message} This image may be built differently.` };
}
