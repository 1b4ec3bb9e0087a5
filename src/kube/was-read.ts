import type { KindName } from './kinds/index.js';
import type { ObjectStore } from './store.js';

export interface ReadObjects {
  readonly objects: ObjectStore;
  /** The `collectionKey` of each list that a cluster answered. Undefined offline. */
  readonly listed?: ReadonlySet<string> | undefined;
}

/** An empty namespace stands for the whole cluster. */
export const collectionKey = (kind: KindName, namespace = ''): string => `${kind}/${namespace}`;

/**
 * Whether an object of this kind that `objects` lacks is known not to exist, in one namespace or in all.
 * A kind that the cluster does not serve was read, and is empty. Offline, one object of a kind stands for all.
 */
export function wasRead({ objects, listed }: ReadObjects, kind: KindName, namespace?: string): boolean {
  if (listed === undefined) return objects.hasHeld(kind);
  return listed.has(collectionKey(kind)) || listed.has(collectionKey(kind, namespace));
}
