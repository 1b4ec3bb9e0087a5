// Between its admission and its storage, a write is seen by nobody. Its reservation makes the next one wait.
import type { SharedRecord } from '../cluster/record.js';
import type { ClusterView } from '../kube/change.js';
import { fingerprintOf } from '../kube/fingerprint.js';
import type { KubeObject } from '../kube/kinds/index.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import type { Deadline } from './deadline.js';

type Reservation = NonNullable<SharedRecord['reservation']>;

// No replica reserves for so long, so a later end comes from a clock that is wrong.
const MAX_HOLD_MS = 5000;
// From admission to storage.
const USUAL_STORAGE_MS = 100;

const versionIn = ({ objects }: ClusterView, id: ObjectId): string =>
  objects.find(id)?.metadata.resourceVersion ?? '';

export function reservationFor(object: KubeObject, view: ClusterView, holdMs: number): Reservation {
  const { kind, namespace, name } = object;
  return {
    object: { kind, namespace, name },
    replaces: versionIn(view, object),
    fingerprint: fingerprintOf(object),
    until: Date.now() + holdMs,
  };
}

/**
 * The last admitted write, unless the view shows what became of it. Once its object has another resourceVersion,
 * the write is stored or must be admitted anew. The API server itself orders two writes to one object in that way.
 */
export const unseenWrite = ({ reservation }: SharedRecord, view: ClusterView): Reservation | undefined =>
  reservation && versionIn(view, reservation.object) === reservation.replaces ? reservation : undefined;

/** One write's wait for its turn. */
export class Turn {
  readonly #key: string;
  readonly #deadline: Deadline;
  #firstAwaited: string | undefined;

  constructor(written: ObjectId, deadline: Deadline) {
    this.#key = objectKey(written);
    this.#deadline = deadline;
  }

  /**
   * Whether a write to another object may still be stored. A writer that retries renews its reservation for ever.
   * So once this write has waited for as long as one lasts, a renewal counts only while it is brand new.
   */
  mustWait(record: SharedRecord, view: ClusterView): boolean {
    const unseen = unseenWrite(record, view);
    const { holdMs, elapsedMs, isOver } = this.#deadline;
    if (unseen === undefined || objectKey(unseen.object) === this.#key || isOver) return false;
    const awaited = `${objectKey(unseen.object)} ${unseen.replaces}`;
    const isRenewal = (this.#firstAwaited ??= awaited) === awaited && elapsedMs >= holdMs;
    const leftMs = unseen.until - Date.now();
    return leftMs > (isRenewal ? holdMs - USUAL_STORAGE_MS : 0) && leftMs <= MAX_HOLD_MS;
  }
}
