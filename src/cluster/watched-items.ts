// Lists that a watch keeps current, so that the audit hears of a change at once and an idle guard lists nothing.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { listOfItems } from '../kube/fields.js';
import { entryOf } from '../text/maps.js';
import type { KubeApi } from './api.js';
import type { ListRequest } from './items.js';
import { metadataText, type Read } from './reads.js';
import { type Reflection, Reflector, WATCH_TIMING } from './reflector.js';

/** Like `ListItems`. Where the list is watched, `onChange` gets it again after each change. */
export type WatchItems = <Item extends z.ZodMiniType>(
  request: ListRequest,
  item: Item,
  onChange?: (items: z.output<Item>[]) => void,
) => Promise<Read<z.output<Item>[]>>;

const listSchema = z.object({ items: listOfItems(z.unknown()) });

class WatchedList<Item extends z.ZodMiniType> implements Reflection {
  isUsed = true;
  readonly reflector: Reflector;
  readonly #get: () => Promise<Read<unknown>>;
  readonly #item: Item;
  readonly #onChange: (items: z.output<Item>[]) => void;
  readonly #limit: number;
  #items = new Map<string, z.output<Item>>();
  #lastList: Promise<Read<string>> | undefined;
  #isWatched = false;

  constructor(
    { api, deadlineMs }: WatchedItemsParts,
    { path, query }: ListRequest,
    item: Item,
    onChange: (items: z.output<Item>[]) => void,
  ) {
    const { limit, ...selectors } = query ?? {};
    const pathWith = (more: object = {}) =>
      `${path}?${new URLSearchParams({ ...selectors, ...more }).toString()}`;
    this.#get = async () => {
      const result = await api.request({ method: 'GET', path: pathWith(query), deadlineMs });
      return result.ok ? { ok: true, value: result.body } : result;
    };
    this.#item = item;
    this.#onChange = onChange;
    this.#limit = Number(limit ?? Infinity);
    this.reflector = new Reflector(api, { label: path, path: pathWith }, this, WATCH_TIMING);
    void this.reflector.run();
  }

  /** Without a watch, it lists. */
  async read(): Promise<Read<z.output<Item>[]>> {
    this.isUsed = true;
    await this.#lastList;
    if (this.#isWatched) return { ok: true, value: [...this.#items.values()] };
    const read = await this.#fetch();
    return read.ok ? { ok: true, value: [...read.value.items.values()] } : read;
  }

  list(): Promise<Read<string>> {
    return (this.#lastList = this.#fetch().then((read) => {
      if (!read.ok) return read;
      const hasChanged = !isDeepStrictEqual(read.value.items, this.#items);
      this.#items = read.value.items;
      this.#isWatched = true;
      if (hasChanged) this.#onChange([...this.#items.values()]);
      return { ok: true, value: read.value.resourceVersion };
    }));
  }

  apply(raw: unknown, isDeleted: boolean): void {
    const name = metadataText(raw, 'name');
    const item = isDeleted ? undefined : z.safeParse(this.#item, raw).data;
    if (isDeepStrictEqual(item, this.#items.get(name))) return;
    if (item === undefined) this.#items.delete(name);
    else if (this.#items.has(name) || this.#items.size < this.#limit) this.#items.set(name, item);
    this.#onChange([...this.#items.values()]);
  }

  loseWatch(): void {
    this.#isWatched = false;
  }

  async #fetch(): Promise<Read<{ items: Map<string, z.output<Item>>; resourceVersion: string }>> {
    const read = await this.#get();
    if (!read.ok) return read;
    const list = listSchema.safeParse(read.value).data;
    if (list === undefined) return { ok: false, reason: 'the API server answered with no list' };
    const entries = list.items.flatMap((raw) => {
      const parsed = z.safeParse(this.#item, raw);
      return parsed.success ? [[metadataText(raw, 'name'), parsed.data] as const] : [];
    });
    const resourceVersion = metadataText(read.value, 'resourceVersion');
    return { ok: true, value: { items: new Map(entries), resourceVersion } };
  }
}

interface WatchedItemsParts {
  readonly api: KubeApi;
  readonly deadlineMs: number;
  /** Called after a change to any of the lists. */
  readonly onChange: () => void;
}

/** Watches each list from the first time that it is asked for. A request must always come with the same schema. */
export class WatchedItems {
  readonly #parts: WatchedItemsParts;
  readonly #lists = new Map<string, WatchedList<z.ZodMiniType>>();
  #isStopped = false;

  constructor(parts: WatchedItemsParts) {
    this.#parts = parts;
  }

  readonly list: WatchItems = <Item extends z.ZodMiniType>(
    request: ListRequest,
    item: Item,
    onChange?: (items: z.output<Item>[]) => void,
  ) => {
    if (this.#isStopped) return Promise.resolve({ ok: false, reason: 'the guard is stopping' });
    const notify = (items: unknown[]) => {
      onChange?.(items as z.output<Item>[]);
      this.#parts.onChange();
    };
    const watch = () => new WatchedList<z.ZodMiniType>(this.#parts, request, item, notify);
    return entryOf(this.#lists, JSON.stringify(request), watch).read() as Promise<Read<z.output<Item>[]>>;
  };

  /** Ends the watches of the lists that were not asked for since the last call. */
  dropUnused(): void {
    for (const [key, list] of this.#lists) {
      if (!list.isUsed) {
        list.reflector.stop();
        this.#lists.delete(key);
      }
      list.isUsed = false;
    }
  }

  stop(): void {
    this.#isStopped = true;
    for (const { reflector } of this.#lists.values()) reflector.stop();
  }
}
