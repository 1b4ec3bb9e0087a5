// The cluster around CoreDNS: every kind whose row has `surroundings`. It is large, and no failure to read it
// stops anything. The kind is then unknown.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ClusterView } from '../kube/change.js';
import { type KindName, KINDS, type KubeObject, SURROUNDING_KINDS } from '../kube/kinds/index.js';
import type { SurroundingsGroup } from '../kube/kinds/kind.js';
import type { ObjectId } from '../kube/types.js';
import { collectionKey } from '../kube/was-read.js';
import type { ObjectStore } from '../kube/store.js';
import { Collection } from './collection.js';
import { CompactStore } from './compact-store.js';
import { type ListSelector, readList, type Requester } from './reads.js';
import type { Watching } from './reflector.js';
import { sourceKey } from './sources.js';

// A command is short-lived and may be far from the cluster, so round trips cost it more than memory does.
const COMMAND_PAGE_BYTES = 4 * 1024 * 1024;

export interface SurroundingsSnapshot {
  readonly objects: ObjectStore;
  readonly listed: ReadonlySet<string>;
  /** Why a collection could not be read, by a key such as `Node/*`. */
  readonly unread: ReadonlyMap<string, string>;
}

const isReadEverywhere = (kind: KindName): boolean => KINDS[kind].surroundings?.inEveryNamespace === true;

function namespacesOf(
  kind: KindName,
  groups: readonly SurroundingsGroup[],
  dnsNamespaces: readonly string[],
) {
  const { isClusterScoped, surroundings } = KINDS[kind];
  if (surroundings && groups.includes(surroundings.group))
    return isClusterScoped || isReadEverywhere(kind) ? [''] : dnsNamespaces;
  // Those beside CoreDNS are part of the path to it, which no value switches off.
  return kind === 'NetworkPolicy' ? dnsNamespaces : [];
}

export class SurroundingsCache {
  readonly #api: Requester;
  readonly #groups: readonly SurroundingsGroup[];
  readonly #onChange: () => void;
  readonly #collections = new Map<string, Collection>();
  #store: CompactStore;
  #dnsNamespaces: readonly string[] = [];
  #watching: Watching | undefined;
  #last: SurroundingsSnapshot | undefined;
  #isLoaded = false;

  constructor(api: Requester, groups: readonly SurroundingsGroup[], onChange: () => void) {
    this.#api = api;
    this.#groups = groups;
    this.#onChange = onChange;
    this.#store = new CompactStore([], onChange);
  }

  /** The same object for as long as no rule could tell a new one from it. */
  get snapshot(): SurroundingsSnapshot {
    const all = [...this.#collections];
    const unread = all.flatMap(([, { selection, failure }]) =>
      failure ? [[sourceKey(selection), failure.reason] as const] : [],
    );
    const coverage = {
      listed: new Set(all.flatMap(([key, { failure }]) => (failure ? [] : key))),
      unread: new Map(unread),
    };
    const { objects } = this.#store;
    const last = this.#last;
    if (
      last?.objects === objects &&
      isDeepStrictEqual({ listed: last.listed, unread: last.unread }, coverage)
    )
      return last;
    return (this.#last = { objects, ...coverage });
  }

  start(dnsNamespaces: readonly string[], watching: Watching | undefined): void {
    this.#dnsNamespaces = dnsNamespaces;
    this.#watching = watching;
    this.#store = new CompactStore(dnsNamespaces, this.#onChange);
    for (const kind of SURROUNDING_KINDS)
      for (const namespace of namespacesOf(kind, this.#groups, dnsNamespaces)) this.#add(kind, namespace);
  }

  stop(): void {
    this.#watching = undefined;
    for (const collection of this.#collections.values()) collection.stop();
  }

  /** Lists everything once. Where watches do that, it only waits for them. */
  async load(deadlineMs: number): Promise<void> {
    if (this.#isLoaded || this.#collections.size === 0) return;
    this.#isLoaded = true;
    const end = performance.now() + deadlineMs;
    const remainingMs = () => Math.max(1, end - performance.now());
    const expiry = sleep(deadlineMs, undefined, { ref: false });
    const asked = new Set<Collection>();
    const unasked = () => [...this.#collections.values()].filter((each) => !asked.has(each));
    // A refusal may add narrower collections.
    for (let next = unasked(); next.length > 0; next = unasked()) {
      for (const each of next) asked.add(each);
      const lists = next.map((each) => (this.#watching ? each.firstList : each.list(remainingMs)));
      await Promise.race([Promise.all(lists), expiry]);
    }
  }

  /**
   * Gives the function that lays fresh lists of policies over a view. Policies add up, and the one before
   * `written` may have been stored a moment ago.
   */
  async readFresh(
    written: ObjectId | undefined,
    policiesIn: readonly string[],
    remainingMs: () => number,
  ): Promise<(view: ClusterView) => ClusterView> {
    const ofKind = [...this.#collections.values()].filter(
      ({ selection }) => selection.kind === written?.kind,
    );
    // The write shows that its CRD has come.
    await Promise.all(ofKind.filter(({ awaitsCrd }) => awaitsCrd).map((each) => each.list(remainingMs)));
    const isPolicy = ofKind.some(({ selection }) => isReadEverywhere(selection.kind));
    const namespaces = written && isPolicy ? [written.namespace] : policiesIn;
    const selections = [...this.#collections.values()]
      .filter(({ selection: { kind, namespace } }) => isReadEverywhere(kind) && namespace === '')
      // A command has just read what it may read everywhere.
      .filter(({ failure }) => this.#watching !== undefined || failure !== undefined)
      .flatMap(({ selection: { kind }, apiVersion }) =>
        apiVersion === undefined ? [] : namespaces.map((namespace) => ({ kind, namespace, apiVersion })),
      );
    const lists = await Promise.all(
      selections.map(async (selection) => {
        const list = await readList(this.#api, selection, remainingMs);
        return list.ok ? [{ ...selection, objects: list.value }] : [];
      }),
    );
    return (view) => lists.flat().reduce(withList, view);
  }

  #add(kind: KindName, namespace: string): void {
    const key = collectionKey(kind, namespace);
    if (this.#collections.has(key)) return;
    const pages = this.#watching ? {} : { pageBytes: COMMAND_PAGE_BYTES };
    const collection = new Collection(this.#api, { kind, namespace, ...pages }, this.#store, () => {
      // Whoever may not read every namespace may still read CoreDNS's.
      if (collection.failure?.status === 403 && isReadEverywhere(kind))
        for (const each of this.#dnsNamespaces) this.#add(kind, each);
      this.#onChange();
    });
    this.#collections.set(key, collection);
    if (this.#watching) collection.watch(this.#watching);
  }
}

function withList(
  view: ClusterView,
  { kind, namespace, objects }: ListSelector & { readonly objects: readonly KubeObject[] },
): ClusterView {
  return {
    ...view,
    objects: view.objects.without(view.objects.ofKind(kind, namespace)).with(objects),
    listed: new Set([...(view.listed ?? []), collectionKey(kind, namespace)]),
  };
}
