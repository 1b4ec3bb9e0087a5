// The record lives in an annotation of a Lease, a kind that none of the guard's webhooks is called for.
import { valueAt } from '../kube/fields.js';
import type { ObjectId } from '../kube/types.js';
import type { ApiResult, KubeApi } from './api.js';
import { inNamespace } from './items.js';
import { parseRecord, type RecordStore, type SharedRecord } from './record.js';
import { type ObjectPlace, pathOf, watchObject } from './watch-object.js';

const ANNOTATION = 'coredns-guard.io/record';
const API_VERSION = 'coordination.k8s.io/v1';

export type RecordLocation = Omit<ObjectId, 'kind'>;

function textAt(lease: unknown, ...path: string[]): string | undefined {
  const value = valueAt(lease, ['metadata', ...path]);
  return typeof value === 'string' ? value : undefined;
}

export class LeaseRecord implements RecordStore {
  readonly #api: KubeApi;
  readonly #location: RecordLocation;
  readonly #place: ObjectPlace;
  readonly #warn: (message: string) => void;
  #current = parseRecord(undefined);
  /** Undefined while no Lease is known to exist. */
  #resourceVersion: string | undefined;
  #isShared = true;

  constructor(api: KubeApi, location: RecordLocation, warn: (message: string) => void) {
    this.#api = api;
    this.#location = location;
    this.#place = {
      collection: inNamespace(`/apis/${API_VERSION}`, location.namespace, 'leases'),
      name: location.name,
    };
    this.#warn = warn;
  }

  get current(): SharedRecord {
    return this.#current;
  }

  /** Keeps `current` up to date, so that a swap seldom loses. No verdict rests on it. */
  follow(stop: AbortSignal): void {
    watchObject(this.#api, this.#place, { onObject: (lease) => this.#adopt(lease) }, stop);
  }

  async refresh(deadlineMs: number): Promise<void> {
    const result = await this.#api.request({ method: 'GET', path: pathOf(this.#place), deadlineMs });
    if (result.ok) this.#adopt(result.body);
  }

  async swap(seen: SharedRecord, next: SharedRecord, deadlineMs: number): Promise<boolean> {
    if (this.#current !== seen) return false;
    const resourceVersion = this.#resourceVersion;
    const result = await (resourceVersion === undefined
      ? this.#create(deadlineMs)
      : this.#write(next, resourceVersion, deadlineMs));
    if (result.ok) {
      this.#adopt(result.body);
      if (resourceVersion !== undefined) this.#isShared = true;
      return resourceVersion !== undefined;
    }
    if (result.status === 409) await this.refresh(deadlineMs);
    else if (result.status === 404 && resourceVersion !== undefined) this.#resourceVersion = undefined;
    else return this.#swapAlone(seen, next, result.reason);
    return false;
  }

  #swapAlone(seen: SharedRecord, next: SharedRecord, reason: string): boolean {
    if (this.#isShared) {
      const { namespace, name } = this.#location;
      this.#warn(
        `cannot write the Lease ${namespace}/${name}, so this replica orders writes and remembers deletions alone: ${reason}`,
      );
    }
    this.#isShared = false;
    if (this.#current !== seen) return false;
    this.#current = next;
    return true;
  }

  #adopt(lease: unknown): void {
    const resourceVersion = textAt(lease, 'resourceVersion');
    if (resourceVersion === undefined || resourceVersion === this.#resourceVersion) return;
    this.#resourceVersion = resourceVersion;
    this.#current = parseRecord(textAt(lease, 'annotations', ANNOTATION));
  }

  /** An apply names the Lease in its URL, so RBAC can limit `create`. It sets nothing, so it undoes nothing. */
  #create(deadlineMs: number): Promise<ApiResult> {
    const body = { apiVersion: API_VERSION, kind: 'Lease', metadata: this.#location };
    return this.#patch('application/apply-patch+yaml', body, deadlineMs);
  }

  #write(record: SharedRecord, resourceVersion: string, deadlineMs: number): Promise<ApiResult> {
    const metadata = { resourceVersion, annotations: { [ANNOTATION]: JSON.stringify(record) } };
    return this.#patch('application/merge-patch+json', { metadata }, deadlineMs);
  }

  #patch(contentType: string, body: unknown, deadlineMs: number): Promise<ApiResult> {
    const path = `${pathOf(this.#place)}?fieldManager=coredns-guard`;
    return this.#api.request({ method: 'PATCH', path, contentType, body, deadlineMs });
  }
}
