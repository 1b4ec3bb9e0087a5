// Follows one of the guard's own objects. A role that is limited to its name allows this.
import { valueAt } from '../kube/fields.js';
import type { KubeApi } from './api.js';
import { metadataText } from './reads.js';
import { PAGE_DEADLINE_MS, type Reflection, Reflector, WATCH_TIMING } from './reflector.js';

export interface ObjectPlace {
  /** Such as `/api/v1/namespaces`. */
  readonly collection: string;
  readonly name: string;
}

export const pathOf = ({ collection, name }: ObjectPlace): string =>
  `${collection}/${encodeURIComponent(name)}`;

export interface ObjectListener {
  /** Undefined if there is none. One version may come again. */
  readonly onObject: (object: unknown) => void;
  readonly onFailure?: (reason: string) => void;
}

export function watchObject(
  api: KubeApi,
  place: ObjectPlace,
  { onObject, onFailure }: ObjectListener,
  stop: AbortSignal,
): void {
  const fieldSelector = `metadata.name=${place.name}`;
  const path = (query = {}) =>
    `${place.collection}?${new URLSearchParams({ fieldSelector, ...query }).toString()}`;
  const reflection: Reflection = {
    async list() {
      const result = await api.request({ method: 'GET', path: path(), deadlineMs: PAGE_DEADLINE_MS });
      if (stop.aborted) return { ok: true, value: '' };
      if (!result.ok) {
        onFailure?.(result.reason);
        return result;
      }
      onObject(valueAt(result.body, ['items', 0]));
      return { ok: true, value: metadataText(result.body, 'resourceVersion') };
    },
    apply: (object, isDeleted) => onObject(isDeleted ? undefined : object),
    // The list that follows says whether the object can still be read.
    loseWatch: () => undefined,
  };
  const reflector = new Reflector(api, { label: pathOf(place), path }, reflection, WATCH_TIMING);
  stop.addEventListener('abort', () => reflector.stop());
  void reflector.run();
}
