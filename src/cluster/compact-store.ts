// Holds tens of thousands of objects in little memory, and changes only when one of them really does.
import { isDeepStrictEqual } from 'node:util';
import { BREAK_GLASS_ANNOTATION } from '../kube/break-glass.js';
import { type Metadata, NO_METADATA } from '../kube/fields.js';
import { KINDS, type KubeObject } from '../kube/kinds/index.js';
import type { Surroundings } from '../kube/kinds/kind.js';
import { ObjectStore } from '../kube/store.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import type { ListSelector } from './reads.js';

/** What the audit needs to leave an Event beside an object, and to report its break-glass. */
function auditedPartOf({ uid, annotations }: Metadata): Metadata {
  const kept = [...annotations].filter(([key]) => key === BREAK_GLASS_ANNOTATION);
  return { ...NO_METADATA, uid, annotations: new Map(kept) };
}

/** `value`, made of the parts of `model` wherever they are equal. */
function sharedWith(model: unknown, value: unknown): unknown {
  if (isDeepStrictEqual(model, value)) return model;
  if (!(value instanceof Map && model instanceof Map)) return value;
  // Equal texts that were parsed apart are two strings.
  return new Map([...value].map(([key, each]) => [key, sharedWith(model.get(key), each)]));
}

export class CompactStore {
  readonly #dnsNamespaces: readonly string[];
  readonly #onChange: () => void;
  /** Changes come in bursts, and each edit of the store copies a map. */
  readonly #pending = new Map<string, { readonly id: ObjectId; readonly object: KubeObject | undefined }>();
  /** By kind. Lists are sorted by name, so the next object is likely to be of the same node pool or team. */
  readonly #latest = new Map<string, Readonly<Record<string, unknown>>>();
  #objects = new ObjectStore();

  constructor(dnsNamespaces: readonly string[], onChange: () => void) {
    this.#dnsNamespaces = dnsNamespaces;
    this.#onChange = onChange;
  }

  get objects(): ObjectStore {
    const changes = [...this.#pending.values()];
    this.#pending.clear();
    return (this.#objects = this.#objects
      .with(changes.flatMap(({ object }) => object ?? []))
      .without(changes.flatMap(({ id, object }) => (object ? [] : id))));
  }

  /** Gives the object that is held already, if no rule could tell the two apart. */
  compact(decoded: KubeObject): KubeObject | undefined {
    const { kind, namespace } = decoded;
    // TypeScript cannot tell that the object and the test come from the same row.
    const { keeps } = KINDS[kind].surroundings as Surroundings<KubeObject>;
    if (keeps?.(decoded, this.#dnsNamespaces, namespace) === false) return undefined;
    const metadata = this.#dnsNamespaces.includes(namespace) ? auditedPartOf(decoded.metadata) : NO_METADATA;
    const object: Record<string, unknown> = { ...decoded, metadata };
    const held = this.#find(decoded);
    if (isDeepStrictEqual(held, object)) return held;
    const model = this.#latest.get(kind);
    for (const [field, value] of Object.entries(object)) object[field] = sharedWith(model?.[field], value);
    this.#latest.set(kind, object);
    return object as KubeObject;
  }

  set(id: ObjectId, object: KubeObject | undefined): void {
    if (this.#find(id) === object) return;
    this.#pending.set(objectKey(id), { id, object });
    this.#onChange();
  }

  replace({ kind, namespace }: ListSelector, objects: readonly KubeObject[]): void {
    const store = this.objects;
    const found = new Set(objects);
    const outdated = store.ofKind(kind, namespace || undefined).filter((each) => !found.has(each));
    this.#objects = store.without(outdated).with(objects.filter((each) => store.find(each) !== each));
  }

  #find(id: ObjectId): KubeObject | undefined {
    const pending = this.#pending.size === 0 ? undefined : this.#pending.get(objectKey(id));
    return pending ? pending.object : this.#objects.find(id);
  }
}
