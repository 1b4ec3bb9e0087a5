// GitOps tools send the same unchanged objects for ever. Their answer is kept until the cluster changes.
import type { ClusterView } from '../kube/change.js';
import { valueAt } from '../kube/fields.js';
import { isKindName, KINDS } from '../kube/kinds/index.js';
import type { Review } from './review.js';
import type { Verdict } from './verdict.js';

// Callers are unauthenticated, so what they can make the guard hold is bounded.
const MAX_ENTRIES = 8;
// Deeper than any pod spec.
const MAX_DEPTH = 32;

/** Equality of parsed JSON. It may say no for equal values, which only costs time. */
function isSameJson(a: unknown, b: unknown, depth = 0): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null || depth > MAX_DEPTH)
    return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    return a.every((item, index) => isSameJson(item, b[index], depth + 1));
  }
  // The API server writes keys in one order.
  const [keys, otherKeys] = [Object.keys(a), Object.keys(b)];
  return (
    keys.length === otherKeys.length &&
    keys.every(
      (key, index) =>
        key === otherKeys[index] &&
        isSameJson((a as Record<string, unknown>)[key], (b as Record<string, unknown>)[key], depth + 1),
    )
  );
}

/** The parts of the object that rules read, if the write leaves them as they were. */
export function unchangedParts({ id, object, oldObject }: Review): unknown[] | undefined {
  const paths = isKindName(id.kind) ? KINDS[id.kind].judgedParts : undefined;
  if (paths === undefined || oldObject === undefined) return undefined;
  // Rules read these too. They are no judged parts, since scaling must work while the guard is down.
  const partsOf = (raw: unknown) => [
    ...paths.map((path) => valueAt(raw, path)),
    valueAt(raw, ['spec', 'replicas']),
    valueAt(raw, ['spec', 'strategy']),
  ];
  const parts = partsOf(object);
  return isSameJson(parts, partsOf(oldObject)) ? parts : undefined;
}

interface KeptVerdict {
  readonly id: Review['id'];
  readonly parts: readonly unknown[];
  readonly view: ClusterView;
  readonly verdict: Verdict;
}

const isFor = ({ id }: KeptVerdict, { kind, namespace, name }: Review['id']): boolean =>
  id.name === name && id.kind === kind && id.namespace === namespace;

export class ResyncCache {
  #entries: KeptVerdict[] = [];

  find(id: Review['id'], parts: readonly unknown[], view: ClusterView): Verdict | undefined {
    const entry = this.#entries.find((each) => isFor(each, id));
    return entry?.view === view && isSameJson(entry.parts, parts) ? entry.verdict : undefined;
  }

  keep(entry: KeptVerdict): void {
    const others = this.#entries.filter((each) => each.view === entry.view && !isFor(each, entry.id));
    this.#entries = [entry, ...others].slice(0, MAX_ENTRIES);
  }
}
