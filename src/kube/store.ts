import { entryOf } from '../text/maps.js';
import {
  isSurroundingKind,
  type KindName,
  type KubeObject,
  type ObjectOf,
  type Workload,
  WORKLOAD_KINDS,
} from './kinds/index.js';
import type { ObjectId } from './types.js';

type ByName = ReadonlyMap<string, KubeObject>;
type ByNamespace = ReadonlyMap<string, ByName>;

const NONE: readonly KubeObject[] = [];
const lists = new WeakMap<ByName | ByNamespace, readonly KubeObject[]>();

const inNamespace = (objects: ByName | undefined) =>
  objects ? entryOf(lists, objects, () => [...objects.values()]) : NONE;

const inAllNamespaces = (namespaces: ByNamespace | undefined) =>
  namespaces
    ? entryOf(lists, namespaces, () => [...namespaces.values()].flatMap((objects) => [...objects.values()]))
    : NONE;

/** An unchanging set of objects. An edited copy shares every kind and namespace that the edit leaves alone. */
export class ObjectStore {
  readonly #kinds = new Map<string, ByNamespace>();

  /** Of two objects with one name, the later wins. */
  constructor(objects: Iterable<KubeObject> = []) {
    this.#edit(objects, (names, object) => names.set(object.name, object));
  }

  with(objects: readonly KubeObject[]): ObjectStore {
    if (objects.length === 0) return this;
    return this.#copy().#edit(objects, (names, object) => names.set(object.name, object));
  }

  without(ids: readonly ObjectId[]): ObjectStore {
    const held = ids.filter((id) => this.find(id));
    return held.length === 0 ? this : this.#copy().#edit(held, (names, { name }) => names.delete(name));
  }

  /** Only the cluster around CoreDNS: the kinds whose row has `surroundings`. */
  surroundings(): ObjectStore {
    return this.#copy(isSurroundingKind);
  }

  /** All but the surroundings, so a few objects however large the cluster is. */
  dnsObjects(): KubeObject[] {
    return this.#copy((kind) => !isSurroundingKind(kind)).all();
  }

  /** Tens of thousands in a large cluster. */
  all(): KubeObject[] {
    return [...this.#kinds.values()].flatMap(inAllNamespaces);
  }

  workloads(): Workload[] {
    return WORKLOAD_KINDS.flatMap((kind) => this.ofKind(kind));
  }

  find({ kind, namespace, name }: ObjectId): KubeObject | undefined {
    return this.#kinds.get(kind)?.get(namespace)?.get(name);
  }

  get<Kind extends KindName>(kind: Kind, namespace: string, name: string): ObjectOf<Kind> | undefined {
    return this.find({ kind, namespace, name }) as ObjectOf<Kind> | undefined;
  }

  /** The same array for as long as those objects stay the same, so it can be the key of a WeakMap. */
  ofKind<Kind extends KindName>(kind: Kind, namespace?: string): readonly ObjectOf<Kind>[] {
    const namespaces = this.#kinds.get(kind);
    const objects =
      namespace === undefined ? inAllNamespaces(namespaces) : inNamespace(namespaces?.get(namespace));
    return objects as readonly unknown[] as readonly ObjectOf<Kind>[];
  }

  /** Whether it holds an object of the kind, or did before `without`. */
  hasHeld(kind: KindName): boolean {
    return this.#kinds.has(kind);
  }

  #copy(keeps: (kind: string) => boolean = () => true): ObjectStore {
    const copy = new ObjectStore();
    for (const [kind, namespaces] of this.#kinds) if (keeps(kind)) copy.#kinds.set(kind, namespaces);
    return copy;
  }

  /** Only for a store that nobody has seen yet. A shared map is copied before its first edit. */
  #edit<Id extends ObjectId>(
    ids: Iterable<Id>,
    edit: (names: Map<string, KubeObject>, id: Id) => void,
  ): this {
    const copies = new Set<unknown>();
    const editable = <Value>(parent: Map<string, ReadonlyMap<string, Value>>, key: string) => {
      const shared = parent.get(key);
      if (copies.has(shared)) return shared as Map<string, Value>;
      const copy = new Map(shared);
      copies.add(copy);
      parent.set(key, copy);
      return copy;
    };
    for (const id of ids) edit(editable(editable(this.#kinds, id.kind), id.namespace), id);
    return this;
  }
}
