import type { Place } from '../kube/place.js';
import type { ImageUse } from '../model/image-use.js';
import type { DnsPod } from '../model/server.js';
import type { ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';

/** What rules judge of one guarded object, at one moment. */
export interface Subjects {
  readonly world: World;
  readonly images: readonly ImageUse[];
  readonly pod?: DnsPod | undefined;
  readonly service?: ServicePath;
}

/** The state after a change, beside the state whose faults the change is not to blame for. */
export interface Comparison {
  readonly after: Subjects;
  readonly before: Subjects | undefined;
  /** The change returns a workload to an earlier image. */
  readonly isRollback?: boolean;
  /** Where a fault is reported when it lies in an object that the change leaves alone. Without one, it is not reported. */
  readonly fallbackPlace: Place | undefined;
}
