// One kind of the cluster around CoreDNS, in one namespace or in all: listed, then watched. Its CRD may be absent.
import { valueAt } from '../kube/fields.js';
import { apiVersionOf, type KindName, KINDS, type KubeObject } from '../kube/kinds/index.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import type { CompactStore } from './compact-store.js';
import {
  apiPath,
  decodeRead,
  type FailedRead,
  type ListSelector,
  metadataText,
  type Read,
  readPages,
  type Requester,
  selectionPath,
} from './reads.js';
import { PAGE_DEADLINE_MS, Reflector, type Watching, type WatchTarget } from './reflector.js';
import { sourceKey } from './sources.js';

// The pause is how long a new CRD may go unnoticed, unless a write of its kind comes first.
const NOT_SERVED: FailedRead = { ok: false, status: 404, reason: 'it is not served', retryAfterMs: 20_000 };

export class Collection {
  readonly selection: ListSelector;
  /** Undefined while the cluster does not serve the kind. */
  apiVersion: string | undefined;
  /** Resolves when the watch's first list has ended, however it ended. */
  firstList: Promise<unknown> = Promise.resolve();
  /** There is no watch, since the kind was not served when it was last tried. */
  awaitsCrd = false;
  readonly #api: Requester;
  readonly #store: CompactStore;
  readonly #onChange: () => void;
  /** Rules must not take the other objects for all that there are. */
  #undecodable = new Map<string, FailedRead>();
  #listFailure: FailedRead | undefined = { ok: false, reason: 'it has not been read yet' };
  #reflector: Reflector | undefined;

  /** `onChange` is called when `failure` may have changed. */
  constructor(api: Requester, selection: ListSelector, store: CompactStore, onChange: () => void) {
    this.selection = selection;
    this.apiVersion = apiVersionOf(selection.kind);
    this.#api = api;
    this.#store = store;
    this.#onChange = onChange;
  }

  /** Why the store may lack some of its objects. */
  get failure(): FailedRead | undefined {
    return this.#listFailure ?? [...this.#undecodable.values()][0];
  }

  watch({ api, timing }: Watching): void {
    const target: WatchTarget = {
      label: sourceKey(this.selection),
      path: (query) => selectionPath({ ...this.selection, apiVersion: this.apiVersion }, query),
    };
    this.firstList = new Promise((resolve) => {
      const list = async () => {
        const read = await this.list(() => PAGE_DEADLINE_MS);
        this.awaitsCrd = read === NOT_SERVED;
        resolve(read);
        return read;
      };
      // The list that follows a lost watch says whether the kind can still be read.
      const reflection = { list, apply: this.#apply.bind(this), loseWatch: () => undefined };
      this.#reflector = new Reflector(api, target, reflection, timing);
      void this.#reflector.run();
    });
  }

  stop(): void {
    this.#reflector?.stop();
  }

  async list(remainingMs: () => number): Promise<Read<string>> {
    const objects: KubeObject[] = [];
    const undecodable = new Map<string, FailedRead>();
    const list = await this.#readServed(remainingMs, (raw) => {
      const object = this.#decode(raw, undecodable);
      if (object) objects.push(object);
    });
    this.#listFailure = list.ok || list === NOT_SERVED ? undefined : list;
    if (this.#listFailure === undefined) this.#store.replace(this.selection, objects);
    this.#undecodable = undecodable;
    this.#onChange();
    return list;
  }

  #apply(raw: unknown, isDeleted: boolean): void {
    const id = idOf(raw, this.selection.kind);
    const wasUndecodable = this.#undecodable.delete(objectKey(id));
    this.#store.set(id, isDeleted ? undefined : this.#decode(raw, this.#undecodable));
    if (wasUndecodable || this.#undecodable.size > 0) this.#onChange();
  }

  #decode(raw: unknown, undecodable: Map<string, FailedRead>): KubeObject | undefined {
    const id = idOf(raw, this.selection.kind);
    const read = decodeRead(raw, id);
    if (read.ok) return this.#store.compact(read.value);
    undecodable.set(objectKey(id), read);
    return undefined;
  }

  async #readServed(remainingMs: () => number, onItem: (raw: unknown) => void): Promise<Read<string>> {
    const { kind } = this.selection;
    const lacksKind = (apiVersion: string) => lacks(this.#api, apiVersion, kind, remainingMs());
    for (const apiVersion of [apiVersionOf(kind), ...(KINDS[kind].alsoServedAs ?? [])]) {
      // An idle guard lists nothing, so it is discovery that tells it of a new CRD.
      if (this.apiVersion === undefined && (await lacksKind(apiVersion))) continue;
      const list = await readPages(this.#api, { ...this.selection, apiVersion }, remainingMs, onItem);
      const status = list.ok ? undefined : list.status;
      // A request is authorized before it is routed, so a 403 does not show that the kind exists.
      if (status === 404 || (status === 403 && (await lacksKind(apiVersion)))) continue;
      this.apiVersion = apiVersion;
      return list;
    }
    this.apiVersion = undefined;
    return NOT_SERVED;
  }
}

/** Whether discovery, which every user may read, says that the kind is not served in this version. */
async function lacks(
  api: Requester,
  apiVersion: string,
  kind: KindName,
  deadlineMs: number,
): Promise<boolean> {
  const result = await api.request({ method: 'GET', path: apiPath(apiVersion), deadlineMs });
  if (!result.ok) return result.status === 404;
  const resources = valueAt(result.body, ['resources']);
  return (
    Array.isArray(resources) && !resources.some((each) => valueAt(each, ['name']) === KINDS[kind].resource)
  );
}

const idOf = (raw: unknown, kind: KindName): ObjectId => ({
  kind,
  namespace: metadataText(raw, 'namespace'),
  name: metadataText(raw, 'name'),
});
