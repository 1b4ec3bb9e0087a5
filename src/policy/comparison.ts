import type { Place } from '../kube/place.js';
import type { ImageUse } from '../model/image-use.js';
import type { ObservedService } from '../model/observations.js';
import type { DnsPod } from '../model/server.js';
import type { ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';

/** What rules judge of one guarded object, at one moment. */
export interface Subjects {
  readonly world: World;
  readonly images: readonly ImageUse[];
  readonly pod?: DnsPod | undefined;
  readonly service?: ServicePath;
  readonly observed?: ObservedService;
}

/** The state after a change, beside the state before it. */
export interface Comparison {
  readonly after: Subjects;
  readonly before: Subjects | undefined;
  /** The change writes or deletes a part of the subject. If not, a rule is asked only when what it `reads` changes. */
  readonly isTouched: boolean;
  /** The stored objects are judged, so a fault is reported in whichever of them it lies. */
  readonly isStanding?: boolean;
  /** Where a fault is reported when it lies in an object that the change leaves alone. */
  readonly fallbackPlace?: Place | undefined;
}
