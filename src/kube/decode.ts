import { quoted } from '../text/printable.js';
import { listOf } from '../text/sentences.js';
import { pointerTo, valueAt } from './fields.js';
import { groupOf, isKindName, kindNamed, KINDS, type KubeObject } from './kinds/index.js';
import { Undecodable } from './read-fields.js';
import type { ObjectId } from './types.js';

export type Decoded =
  | { readonly ok: true; readonly object: KubeObject }
  | { readonly ok: false; /** A JSON pointer. */ readonly path: string; readonly fault: string };

export { groupOf };

export const isKnownKind = (group: string, kind: string): boolean => kindNamed(group, kind) !== undefined;

/** The id under which the guard knows an object of this API group: its row's name, and no stray namespace. */
export function idInGroup(group: string, id: ObjectId): ObjectId {
  const kind = kindNamed(group, id.kind);
  if (kind === undefined) return id;
  return { kind, namespace: KINDS[kind].isClusterScoped ? '' : id.namespace, name: id.name };
}

/** Reads what the rules need from a raw object. The items of a list have no `apiVersion`. */
export function decodeObject(raw: unknown, id: ObjectId): Decoded {
  const apiVersion = valueAt(raw, ['apiVersion']);
  const { kind, namespace, name } = typeof apiVersion === 'string' ? idInGroup(groupOf(apiVersion), id) : id;
  if (!isKindName(kind)) {
    const fault = `the kind ${quoted(kind)} is not known. Use ${listOf(Object.keys(KINDS), 'or')}.`;
    return { ok: false, path: '/kind', fault };
  }
  try {
    // TypeScript cannot tell that `kind` and the decoder come from the same row.
    return { ok: true, object: { kind, namespace, name, ...KINDS[kind].decode(raw) } as KubeObject };
  } catch (error) {
    if (!(error instanceof Undecodable)) throw error;
    return { ok: false, path: pointerTo(...error.path.map(String)), fault: error.message };
  }
}
