// What is known of one source, from lists, watch events and single gets.
import { EventEmitter, once } from 'node:events';
import { isRecord, valueAt } from '../kube/fields.js';
import type { KubeObject } from '../kube/kinds/index.js';
import {
  decodeRead,
  type FailedRead,
  metadataText,
  type Read,
  readPages,
  readRaw,
  type Requester,
  selectionPath,
} from './reads.js';
import { isRefusal, PAGE_DEADLINE_MS, Reflector, type Watching, type WatchTarget } from './reflector.js';
import { type WatchSource, sourceKey } from './sources.js';

/** What a read says about one name. It has neither field if no such object matters. */
export interface CacheEntry {
  readonly object?: KubeObject;
  /** The `matchLabels` of a workload, as a label selector. */
  readonly selector?: string;
  /** Beside an object, it says that the object may be out of date. */
  readonly failure?: FailedRead;
}

function selectorOf(raw: unknown): string {
  const labels = valueAt(raw, ['spec', 'selector', 'matchLabels']);
  return Object.entries(isRecord(labels) ? labels : {})
    .map((pair) => pair.join('='))
    .join(',');
}

export class Informer {
  readonly source: WatchSource;
  readonly #api: Requester;
  readonly #onChange: () => void;
  readonly #lists = new EventEmitter().setMaxListeners(0);
  readonly #held = new Map<string, CacheEntry>();
  /** Reads overlap, and one that began earlier must not undo a later one. */
  readonly #heldSince = new Map<string, number>();
  #ticks = 0;
  #isListed = false;
  /** Why the last list or watch failed. */
  #failure: FailedRead | undefined;
  #reflector: Reflector | undefined;

  constructor(api: Requester, source: WatchSource, onChange: () => void) {
    this.#api = api;
    this.source = source;
    this.#onChange = onChange;
  }

  /** `unwatched` is for an informer that may not watch, or was never told to. */
  get state(): 'watching' | 'unwatched' | 'lost' {
    if (this.#reflector === undefined || (this.#failure && isRefusal(this.#failure))) return 'unwatched';
    return this.#isListed && this.#failure === undefined ? 'watching' : 'lost';
  }

  get objects(): KubeObject[] {
    return [...this.#held.values()].flatMap(({ object }) => object ?? []);
  }

  /** The names that are known to matter. */
  get names(): string[] {
    return [...new Set([...this.source.names, ...this.objects.map(({ name }) => name)])];
  }

  held(name: string): CacheEntry | undefined {
    return this.#held.get(name);
  }

  /** What must not pass for absent, with the reason, by name. `*` stands for the rest of a collection. */
  get unread(): (readonly [string, string])[] {
    const failed = [...this.#held].flatMap(([name, { object, failure }]) =>
      failure && !object ? [[name, failure.reason] as const] : [],
    );
    if (this.#isListed) return failed;
    const reason = this.#failure?.reason ?? this.#notYet;
    const unasked = this.source.names.filter((name) => !this.#held.has(name));
    const all = [...failed, ...unasked.map((name) => [name, reason] as const)];
    const hidesOthers = this.source.name === undefined && this.#failure?.status !== 404;
    return all.length === 0 && hidesOthers ? [['*', reason]] : all;
  }

  /** Why objects may have come or changed unseen. */
  get staleness(): string | undefined {
    if (this.#failure === undefined) return this.state === 'lost' ? this.#notYet : undefined;
    const needsWatch = this.#reflector !== undefined && this.source.required.length > 0;
    return needsWatch || !isRefusal(this.#failure) ? this.#failure.reason : undefined;
  }

  get #notYet(): string {
    return `${sourceKey(this.source)} has not been read yet`;
  }

  /** Why the object could not be read, unless it can be done without and the role refuses it. */
  faultIn(name: string, entry = this.#held.get(name)): string | undefined {
    const failure = entry?.failure;
    return failure && (failure.status !== 403 || this.source.required.includes(name))
      ? failure.reason
      : undefined;
  }

  watch({ api, timing }: Watching): void {
    const reflection = {
      list: () => this.list(() => PAGE_DEADLINE_MS),
      apply: (raw: unknown, isDeleted: boolean) => {
        const name = metadataText(raw, 'name');
        this.#hold(name, isDeleted ? {} : this.#entryOf(name, raw), ++this.#ticks);
      },
      loseWatch: (failure: FailedRead) => {
        this.#failure = failure;
      },
    };
    const target: WatchTarget = {
      label: sourceKey(this.source),
      path: (query) => selectionPath(this.source, query),
    };
    this.#reflector = new Reflector(api, target, reflection, timing);
    void this.#reflector.run();
  }

  stop(): void {
    this.#reflector?.stop();
  }

  /** Waits for the list that replaces a lost watch, unless the server has asked to be left alone. */
  async catchUp(deadlineMs: number): Promise<void> {
    if (this.state !== 'lost' || this.#reflector?.hurry() !== true) return;
    const signal = AbortSignal.timeout(Math.ceil(deadlineMs));
    await once(this.#lists, 'end', { signal }).catch(() => undefined);
  }

  async list(remainingMs: () => number): Promise<Read<string>> {
    const found = new Map<string, CacheEntry>();
    const list = await readPages(this.#api, this.source, remainingMs, (raw) => {
      const name = metadataText(raw, 'name');
      const entry = this.#entryOf(name, raw);
      if (entry.object ?? entry.failure) found.set(name, entry);
    });
    if (list.ok) this.#replace(found);
    else if (isRefusal(list)) {
      // A user may hold only `get`, on a few names.
      this.#isListed = false;
      await Promise.all(this.names.map((name) => this.get(name, remainingMs())));
    }
    this.#failure = list.ok ? undefined : list;
    this.#onChange();
    this.#lists.emit('end');
    return list;
  }

  /**
   * The object as it is now. While there is a watch, only that changes what is held: its events could not be
   * put in order with the answer.
   */
  async get(name: string, deadlineMs: number): Promise<CacheEntry> {
    const began = ++this.#ticks;
    const read = await readRaw(this.#api, { ...this.source, name }, deadlineMs);
    const held = this.#held.get(name);
    const entry = read.ok ? this.#entryOf(name, read.value) : this.#afterFailure(name, read);
    if ((this.#heldSince.get(name) ?? 0) > began) return entry;
    if (this.state !== 'watching') this.#hold(name, entry, began);
    else if (entry.failure === undefined && entry.object !== held?.object) this.#reflector?.expectEvent();
    return entry;
  }

  #afterFailure(name: string, failure: FailedRead): CacheEntry {
    return this.faultIn(name, { failure }) === undefined ? { failure } : { ...this.#held.get(name), failure };
  }

  #entryOf(name: string, raw: unknown): CacheEntry {
    const { mayKeep, keeps } = this.source;
    if (raw === undefined || mayKeep?.(raw) === false) return {};
    const { object, selector = '' } = this.#held.get(name) ?? {};
    if (object?.metadata.resourceVersion === metadataText(raw, 'resourceVersion'))
      return { object, selector };
    const read = decodeRead(raw, { ...this.source, name });
    if (!read.ok) return { failure: read };
    return keeps?.(read.value) === false ? {} : { object: read.value, selector: selectorOf(raw) };
  }

  #replace(found: ReadonlyMap<string, CacheEntry>): void {
    const tick = ++this.#ticks;
    for (const name of new Set([...this.source.names, ...this.#held.keys(), ...found.keys()]))
      this.#hold(name, found.get(name) ?? {}, tick);
    this.#isListed = true;
  }

  #hold(name: string, entry: CacheEntry, tick: number): void {
    const before = this.#held.get(name);
    const isAbsent = entry.object === undefined && entry.failure === undefined;
    const isUnrelated = isAbsent && !this.source.names.includes(name);
    if (isUnrelated && before === undefined) return;
    if (isUnrelated) this.#held.delete(name);
    else this.#held.set(name, entry);
    this.#heldSince.set(name, tick);
    this.#onChange();
  }
}
