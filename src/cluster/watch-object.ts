// Follows one of the guard's own objects. A role that is limited to its name allows this.
import { setTimeout as sleep } from 'node:timers/promises';
import { valueAt } from '../kube/fields.js';
import type { KubeApi } from './api.js';

// A connection can die unnoticed, so each watch is given an end.
const WATCH_SECONDS = 60;
const REWATCH_MS = 2000;
const REWATCH_WHEN_FORBIDDEN_MS = 30_000;

export interface ObjectPlace {
  /** Such as `/api/v1/namespaces`. */
  readonly collection: string;
  readonly name: string;
}

export const pathOf = ({ collection, name }: ObjectPlace): string =>
  `${collection}/${encodeURIComponent(name)}`;

export interface ObjectListener {
  /** Each watch begins with the object as it is, so one version may come again. Undefined is a deletion. */
  readonly onObject: (object: unknown) => void;
  readonly onFailure?: (reason: string) => void;
}

/** Resolves once it is stopped. */
export async function watchObject(
  api: KubeApi,
  { collection, name }: ObjectPlace,
  { onObject, onFailure }: ObjectListener,
  stop: AbortSignal,
): Promise<void> {
  const fieldSelector = `metadata.name=${name}`;
  const query = new URLSearchParams({ watch: '1', fieldSelector, timeoutSeconds: String(WATCH_SECONDS) });
  while (!stop.aborted) {
    const began = performance.now();
    const watch = new AbortController();
    const abort = () => watch.abort();
    const limit = setTimeout(abort, (WATCH_SECONDS + 10) * 1000);
    stop.addEventListener('abort', abort);
    const end = await api.stream(
      { path: `${collection}?${query.toString()}`, signal: watch.signal },
      (event) => {
        const type = valueAt(event, ['type']);
        if (type === 'ADDED' || type === 'MODIFIED') onObject(valueAt(event, ['object']));
        if (type === 'DELETED') onObject(undefined);
      },
    );
    stop.removeEventListener('abort', abort);
    clearTimeout(limit);
    if (!end.ok) onFailure?.(end.reason);
    const intervalMs = !end.ok && end.status === 403 ? REWATCH_WHEN_FORBIDDEN_MS : REWATCH_MS;
    const pauseMs = Math.max(0, began + intervalMs - performance.now());
    await sleep(pauseMs, undefined, { signal: stop, ref: false }).catch(() => undefined);
  }
}
