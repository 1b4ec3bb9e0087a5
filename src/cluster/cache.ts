// Keeps one informer for each source that the settings, the version and the workloads call for.
import { isDeepStrictEqual } from 'node:util';
import type { ClusterView } from '../kube/change.js';
import { isWorkload, type KubeObject } from '../kube/kinds/index.js';
import type { SurroundingsGroup } from '../kube/kinds/kind.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import { type Scope, scopeFor } from '../model/scope.js';
import type { Settings } from '../settings/schema.js';
import { Informer } from './informer.js';
import type { Requester } from './reads.js';
import type { Watching } from './reflector.js';
import { Snapshot } from './snapshot.js';
import { fixedSources, MAX_MOUNTED, type WatchSource, sourceKey, sourcesNamedBy } from './sources.js';
import { SurroundingsCache } from './surroundings.js';

export const TOO_MANY_MOUNTED = `only ${MAX_MOUNTED} mounted ConfigMaps are read.`;

export class ClusterCache {
  readonly surroundings: SurroundingsCache;
  readonly #api: Requester;
  readonly #settings: Settings;
  readonly #snapshot = new Snapshot();
  readonly #informers = new Map<string, Informer>();
  #cluster: { readonly kubernetes: KubernetesVersion; readonly scope: Scope } | undefined;
  #skipped: readonly WatchSource[] = [];
  #watching: Watching | undefined;
  #view: ClusterView | undefined;

  constructor(api: Requester, settings: Settings, groups: readonly SurroundingsGroup[]) {
    this.surroundings = new SurroundingsCache(api, groups, () => (this.#view = undefined));
    this.#api = api;
    this.#settings = settings;
  }

  /** Undefined until the version is known. */
  get view(): ClusterView | undefined {
    if (this.#view !== undefined || this.#cluster === undefined) return this.#view;
    const unread = this.informers.flatMap((informer) =>
      informer.unread.map(([name, reason]) => [sourceKey({ ...informer.source, name }), reason] as const),
    );
    const skipped = this.#skipped.map((source) => [sourceKey(source), TOO_MANY_MOUNTED] as const);
    const { kubernetes } = this.#cluster;
    return (this.#view = this.#snapshot.viewOf({
      kubernetes,
      objects: this.objects,
      unread: new Map([...unread, ...skipped]),
      surroundings: this.surroundings.snapshot,
    }));
  }

  /** CoreDNS's own. Unlike those of the view, they always carry their latest resourceVersion. */
  get objects(): KubeObject[] {
    return this.informers.flatMap(({ objects }) => objects);
  }

  get scope(): Scope | undefined {
    return this.#cluster?.scope;
  }

  get informers(): Informer[] {
    return [...this.#informers.values()];
  }

  get isWatching(): boolean {
    return this.#watching !== undefined;
  }

  find(key: string): Informer | undefined {
    return this.#informers.get(key);
  }

  /** A source that is not cached gets an informer that nothing keeps. */
  informerFor(source: WatchSource): Informer {
    return this.find(sourceKey(source)) ?? new Informer(this.#api, source, () => undefined);
  }

  /** Call it before the version is set. */
  watch(watching: Watching): void {
    this.#watching = watching;
  }

  stop(): void {
    this.#watching = undefined;
    for (const informer of this.informers) informer.stop();
    this.surroundings.stop();
  }

  setVersion(kubernetes: KubernetesVersion): void {
    if (isDeepStrictEqual(kubernetes, this.#cluster?.kubernetes)) return;
    const scope = scopeFor(this.#settings, kubernetes);
    // Another distribution keeps other workloads, which the informers have dropped.
    if (!isDeepStrictEqual(scope.distribution, this.scope?.distribution)) this.#keepOnly(new Map());
    if (this.#cluster === undefined) this.surroundings.start(scope.namespaces, this.#watching);
    this.#cluster = { kubernetes, scope };
    this.update();
  }

  update(): void {
    this.#view = undefined;
    if (this.#cluster === undefined) return;
    const { scope, kubernetes } = this.#cluster;
    const named = sourcesNamedBy(this.objects.filter(isWorkload), scope);
    const sources = [...named.slice(0, MAX_MOUNTED), ...fixedSources(scope, kubernetes)];
    const wanted = new Map(sources.map((source) => [sourceKey(source), source]));
    this.#skipped = named.filter((source) => !wanted.has(sourceKey(source)));
    this.#keepOnly(wanted);
    for (const [key, source] of wanted) {
      if (this.#informers.has(key)) continue;
      const informer = new Informer(this.#api, source, () => this.update());
      this.#informers.set(key, informer);
      if (this.#watching) informer.watch(this.#watching);
    }
  }

  #keepOnly(wanted: ReadonlyMap<string, WatchSource>): void {
    for (const [key, informer] of this.#informers) {
      if (wanted.has(key)) continue;
      informer.stop();
      this.#informers.delete(key);
    }
  }
}
