import { isDeepStrictEqual } from 'node:util';
import type { ClusterView } from '../kube/change.js';
import { valueAt } from '../kube/fields.js';
import type { KubeObject } from '../kube/kinds/index.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import type { ObjectStore } from '../kube/store.js';
import { objectKey } from '../kube/types.js';
import type { SurroundingsSnapshot } from './surroundings.js';

export interface Contents {
  readonly kubernetes: KubernetesVersion;
  readonly objects: readonly KubeObject[];
  readonly unread: ReadonlyMap<string, string>;
  readonly surroundings: SurroundingsSnapshot;
}

/** Without what every update of the status changes. What rules read of the status is decoded, and stays. */
function substanceOf({ metadata, ...fields }: KubeObject) {
  const managedFields = metadata.managedFields.filter(({ fieldsV1 }) => !valueAt(fieldsV1, ['f:status']));
  return { ...fields, metadata: { ...metadata, resourceVersion: undefined, managedFields } };
}

function holdsSame(store: ObjectStore, objects: readonly KubeObject[]): boolean {
  const isHeld = (object: KubeObject) => {
    const held = store.find(object);
    return (
      held === object || (held !== undefined && isDeepStrictEqual(substanceOf(held), substanceOf(object)))
    );
  };
  return store.dnsObjects().length === new Set(objects.map(objectKey)).size && objects.every(isHeld);
}

/** Makes views, and keeps the last one for as long as no rule could tell a new one from it. */
export class Snapshot {
  #view: ClusterView | undefined;
  #surroundings: SurroundingsSnapshot | undefined;

  viewOf({ kubernetes, objects, surroundings, ...contents }: Contents): ClusterView {
    const unread = new Map([...contents.unread, ...surroundings.unread]);
    const last = this.#view;
    const isSame =
      last?.kubernetes === kubernetes &&
      this.#surroundings === surroundings &&
      holdsSame(last.objects, objects) &&
      isDeepStrictEqual(last.unread, unread);
    if (isSame) return last;
    this.#surroundings = surroundings;
    return (this.#view = {
      kubernetes,
      objects: surroundings.objects.with(objects),
      listed: surroundings.listed,
      unread,
    });
  }
}
