// A watch may lag behind a write that another replica has just admitted. So what a write is judged against is
// read again, by name, and laid over the cache.
import { isDeepStrictEqual } from 'node:util';
import type { ClusterView } from '../kube/change.js';
import { isWorkload, isWorkloadKind, type KubeObject, type Workload } from '../kube/kinds/index.js';
import { ObjectStore } from '../kube/store.js';
import { objectKey } from '../kube/types.js';
import { KUBEADM_CONFIG } from '../versions/kubeadm-config.js';
import type { Informer, CacheEntry } from './informer.js';
import { type ClusterCache, TOO_MANY_MOUNTED } from './cache.js';
import { MAX_MOUNTED, sourceKey, sourcesNamedBy } from './sources.js';

const apartFromImages = ({ metadata, replicas, pod }: Workload) => ({
  resourceVersion: metadata.resourceVersion,
  replicas,
  pod: { ...pod, containers: pod.containers.map((container) => ({ ...container, image: undefined })) },
});

/** One read of the counterparts, under one deadline. */
export class Counterparts {
  readonly failures: string[] = [];
  readonly #cache: ClusterCache;
  readonly #written: readonly Workload[];
  readonly #remainingMs: () => number;
  readonly #fresh = new Map<string, CacheEntry>();

  constructor(cache: ClusterCache, written: readonly Workload[], remainingMs: () => number) {
    this.#cache = cache;
    this.#written = written;
    this.#remainingMs = remainingMs;
  }

  /** All that is known to matter at once, then whatever those answers newly point to. */
  async read(trustsVersion: boolean): Promise<void> {
    // An image has no bearing on Services or other workloads.
    if (this.#changesImagesAlone()) {
      const watched = this.#cache.find(objectKey(KUBEADM_CONFIG));
      const kubeadm = trustsVersion && watched?.state === 'watching' ? undefined : watched;
      await Promise.all([
        this.readNamedBy(this.#written),
        kubeadm && this.#get(kubeadm, KUBEADM_CONFIG.name),
      ]);
      return;
    }
    const readNamed = () => this.readNamedBy([...this.#written, ...this.#objects().filter(isWorkload)]);
    await Promise.all([readNamed(), ...this.#cache.informers.map((informer) => this.#readAgain(informer))]);
    await readNamed();
  }

  async readNamedBy(workloads: readonly Workload[]): Promise<void> {
    const { scope } = this.#cache;
    const sources = scope ? sourcesNamedBy(workloads, scope) : [];
    for (const key of sources.slice(MAX_MOUNTED).map(sourceKey)) {
      if (!this.#cache.find(key)) this.#fresh.set(key, { failure: { ok: false, reason: TOO_MANY_MOUNTED } });
    }
    const informers = sources.slice(0, MAX_MOUNTED).map((source) => this.#cache.informerFor(source));
    await Promise.all(
      informers.flatMap((informer) => informer.names.map((name) => this.#get(informer, name))),
    );
  }

  over(view: ClusterView): ClusterView {
    const unread = new Map(view.unread);
    for (const [key, { object, failure }] of this.#fresh) {
      if (failure && !object) unread.set(key, failure.reason);
      else unread.delete(key);
    }
    return { ...view, objects: view.objects.surroundings().with(this.#objects()), unread };
  }

  #objects(): KubeObject[] {
    const others = this.#cache.objects.filter((object) => !this.#fresh.has(objectKey(object)));
    return [...others, ...[...this.#fresh.values()].flatMap(({ object }) => object ?? [])];
  }

  #changesImagesAlone(): boolean {
    const held = new ObjectStore(this.#cache.objects);
    const isImageChange = (written: Workload) => {
      const stored = held.find(written);
      return isWorkload(stored) && isDeepStrictEqual(apartFromImages(stored), apartFromImages(written));
    };
    return this.#written.length > 0 && this.#written.every(isImageChange);
  }

  async #readAgain(informer: Informer): Promise<void> {
    const { kind, required } = informer.source;
    const isWorthAsking = (each: string) => {
      const held = informer.held(each);
      if (required.includes(each) || held?.object) return true;
      if (held?.failure?.status === 403) return false;
      // A target may have been made again as the other kind of workload.
      return informer.state !== 'watching' || (isWorkloadKind(kind) && !this.#isRunning(informer, each));
    };
    await Promise.all(informer.names.filter(isWorthAsking).map((each) => this.#get(informer, each)));
  }

  #isRunning({ source }: Informer, name: string): boolean {
    return this.#cache.objects.some(
      (each) => isWorkload(each) && each.name === name && each.namespace === source.namespace,
    );
  }

  async #get(informer: Informer, name: string): Promise<void> {
    const key = sourceKey({ ...informer.source, name });
    if (this.#fresh.has(key)) return;
    const held = informer.held(name);
    this.#fresh.set(key, held ?? {});
    const entry = await informer.get(name, this.#remainingMs());
    const fault = informer.faultIn(name, entry);
    if (fault !== undefined) this.failures.push(fault);
    // What could not be read again stays as the cache has it.
    if (fault !== undefined && informer.state === 'watching') this.#fresh.set(key, informer.held(name) ?? {});
    else this.#fresh.set(key, entry);
  }
}
