// Reads a cluster: by watches for the running guard, and once for a command.
import { BREAK_GLASS_ACCESS } from '../kube/break-glass.js';
import type { ClusterView } from '../kube/change.js';
import { isWorkload, type KubeObject, type Workload } from '../kube/kinds/index.js';
import { SURROUNDINGS_GROUPS, type SurroundingsGroup } from '../kube/kinds/kind.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import type { User } from '../kube/user.js';
import type { Settings } from '../settings/schema.js';
import { AccountAccess, reviewAccess } from './access.js';
import type { KubeApi } from './api.js';
import { Counterparts } from './counterparts.js';
import type { Informer } from './informer.js';
import { ClusterCache } from './cache.js';
import type { ClusterReader, FreshRead, Permission, Reading } from './reader.js';
import { type Read, readList, readVersion, type Requester } from './reads.js';
import { WATCH_TIMING } from './reflector.js';
import { sharingGets } from './shared-gets.js';
import { sourceKey } from './sources.js';

const SURROUNDINGS_SHARE = 0.7;

/** One round of reads, under one deadline. */
interface Round {
  readonly remainingMs: () => number;
  readonly failures: string[];
}

export interface LiveClusterOptions {
  readonly api: KubeApi;
  readonly settings: Settings;
  /** Stands in for `/version`. */
  readonly kubernetes?: KubernetesVersion | undefined;
  /** Which parts of the cluster around CoreDNS to read. All, unless given. */
  readonly groups?: readonly SurroundingsGroup[] | undefined;
  readonly now?: () => number;
}

export class LiveCluster implements ClusterReader {
  readonly #api: KubeApi;
  readonly #gets: Requester;
  readonly #fixedVersion: KubernetesVersion | undefined;
  readonly #now: () => number;
  readonly #cache: ClusterCache;
  readonly #access: AccountAccess;
  readonly #versionReads = { begun: 0, applied: 0 };
  #isLoaded = false;
  #lastComplete: number;

  constructor({
    api,
    settings,
    kubernetes,
    groups = SURROUNDINGS_GROUPS,
    now = Date.now,
  }: LiveClusterOptions) {
    this.#api = api;
    this.#gets = sharingGets(api);
    this.#fixedVersion = kubernetes;
    this.#now = now;
    this.#cache = new ClusterCache(this.#gets, settings, groups);
    this.#access = new AccountAccess(api, now);
    this.#lastComplete = now();
  }

  /** Since every part of the snapshot was last known to be current. */
  get ageSeconds(): number {
    return (this.#now() - this.#lastComplete) / 1000;
  }

  /** Undefined until everything has been read once. */
  snapshot(): ClusterView | undefined {
    return this.#isLoaded ? this.#cache.view : undefined;
  }

  /** Makes the first poll open watches, which last until `stop`. */
  watch(timing = WATCH_TIMING): void {
    this.#cache.watch({ api: this.#api, timing });
  }

  stop(): void {
    this.#cache.stop();
  }

  /** Reads the version, and all else unless it is watched. */
  async poll(deadlineMs: number): Promise<Reading> {
    const began = this.#now();
    const round = newRound(deadlineMs);
    await this.#readVersion(round);
    // What is not read in time is unknown, and must leave time for the reads that follow.
    const surroundings = this.#cache.surroundings.load(round.remainingMs() * SURROUNDINGS_SHARE);
    const asked = new Set<Informer>();
    const unasked = () => this.#cache.informers.filter((informer) => !asked.has(informer));
    // The version names the workloads to read, and those name the ConfigMaps.
    for (let informers = unasked(); informers.length > 0; informers = unasked()) {
      for (const informer of informers) asked.add(informer);
      await Promise.all(informers.map((informer) => this.#refresh(informer, round)));
    }
    await surroundings;
    const faults = this.#cache.informers.flatMap((informer) => [
      informer.staleness,
      ...informer.names.map((name) => informer.faultIn(name)),
    ]);
    const failure = round.failures[0] ?? faults.find(Boolean);
    if (failure === undefined) {
      this.#isLoaded = true;
      this.#lastComplete = Math.max(this.#lastComplete, began);
    }
    this.#cache.update();
    return { view: this.snapshot(), failure };
  }

  async readFresh({
    deadlineMs,
    workloads = [],
    accessOf = [],
    rechecksGrants = false,
    replicaSetsIn = [],
    trustsVersion = false,
    around,
    policiesIn = [],
  }: FreshRead): Promise<Reading> {
    const round = newRound(deadlineMs);
    // These two are not part of the snapshot, so their failures do not make it stale.
    const extras: Round = { ...round, failures: [] };
    const counterparts = new Counterparts(this.#cache, workloads, round.remainingMs);
    const isWatched = this.#isLoaded && this.#cache.isWatching;
    if (!isWatched) {
      const { failure } = await this.poll(deadlineMs);
      if (failure !== undefined) round.failures.push(failure);
    }
    const [refusedAccess, replicaSets, withPolicies] = await Promise.all([
      this.#readAccess(extras, accessOf, !rechecksGrants),
      this.#readReplicaSets(extras, replicaSetsIn, workloads),
      this.#cache.surroundings.readFresh(around, policiesIn, round.remainingMs),
      isWatched && !around
        ? this.#readBesideWatches(round, counterparts, trustsVersion)
        : counterparts.readNamedBy(workloads),
    ]);
    const known = this.snapshot();
    const view = known && withPolicies(counterparts.over(known));
    return {
      view: view && { ...view, objects: view.objects.with(replicaSets), refusedAccess },
      failure: counterparts.failures[0] ?? round.failures[0],
      unanswered: extras.failures[0],
    };
  }

  async mayBreakGlass(user: User, deadlineMs: number): Promise<Permission> {
    const answer = await reviewAccess(this.#api, user, BREAK_GLASS_ACCESS, deadlineMs);
    if (!answer.ok) return { failure: answer.reason };
    return answer.value ? 'granted' : 'refused';
  }

  async #readBesideWatches(round: Round, counterparts: Counterparts, trustsVersion: boolean): Promise<void> {
    await Promise.all([trustsVersion || this.#readVersion(round), counterparts.read(trustsVersion)]);
    if (round.failures.length + counterparts.failures.length > 0) return;
    // No get can find an object whose name is not known.
    const collections = this.#cache.informers.filter(({ source }) => source.name === undefined);
    const lost = collections.filter(({ state }) => state === 'lost');
    if (lost.length === 0) return;
    await Promise.all(lost.map((informer) => informer.catchUp(round.remainingMs())));
    round.failures.push(...lost.flatMap(({ staleness }) => staleness ?? []));
    await counterparts.readNamedBy(this.#cache.objects.filter(isWorkload));
  }

  async #readVersion(round: Round): Promise<void> {
    const number = ++this.#versionReads.begun;
    const version = this.#fixedVersion ?? valueOf(round, await readVersion(this.#gets, round.remainingMs()));
    if (version === undefined || number < this.#versionReads.applied) return;
    this.#versionReads.applied = number;
    this.#cache.setVersion(version);
  }

  async #refresh(informer: Informer, { remainingMs, failures }: Round): Promise<void> {
    const { name } = informer.source;
    if (this.#cache.isWatching) {
      if (failures.length === 0) await informer.catchUp(remainingMs());
    } else if (name === undefined) await informer.list(remainingMs);
    else await informer.get(name, remainingMs());
  }

  async #readAccess(round: Round, subjects: readonly KubeObject[], reusesGrants: boolean) {
    const cluster = this.snapshot();
    if (cluster === undefined || subjects.length === 0) return undefined;
    const deadlineMs = round.remainingMs();
    return valueOf(round, await this.#access.read({ subjects, cluster, deadlineMs, reusesGrants }));
  }

  /** Those of the written Deployments, or with none written, of all that are held. */
  async #readReplicaSets(
    round: Round,
    namespaces: readonly string[],
    written: readonly Workload[],
  ): Promise<KubeObject[]> {
    const owners = (written.length > 0 ? written : this.#cache.objects.filter(isWorkload)).filter(
      ({ kind, namespace }) => kind === 'Deployment' && namespaces.includes(namespace),
    );
    const lists = await Promise.all(
      owners.map(({ kind, namespace, name, pod }) => {
        const labelSelector =
          this.#cache.find(sourceKey({ kind, namespace }))?.held(name)?.selector ??
          [...pod.labels].map((pair) => pair.join('=')).join(',');
        return readList(this.#gets, { kind: 'ReplicaSet', namespace, labelSelector }, round.remainingMs);
      }),
    );
    return lists.flatMap((list) => valueOf(round, list) ?? []);
  }
}

function newRound(deadlineMs: number): Round {
  const end = performance.now() + deadlineMs;
  return { remainingMs: () => Math.max(1, end - performance.now()), failures: [] };
}

function valueOf<Value>(round: Round, read: Read<Value>): Value | undefined {
  if (read.ok) return read.value;
  round.failures.push(read.reason);
  return undefined;
}
