// Each read of the API that the guard makes, decoded.
import { decodeObject } from '../kube/decode.js';
import { valueAt } from '../kube/fields.js';
import { apiVersionOf, type KindName, KINDS, type KubeObject } from '../kube/kinds/index.js';
import { emulating, type KubernetesVersion, parseKubernetesVersion } from '../kube/kubernetes-version.js';
import type { ObjectId } from '../kube/types.js';
import { describeValue } from '../text/schema-wording.js';
import type { KubeApi } from './api.js';

// A page that is small enough is collected as young garbage, and never makes the heap grow.
const PAGE_BYTES = 128 * 1024;
// One object can be over a megabyte, so pages start small and at most double.
const FIRST_PAGE_ITEMS = 4;

export interface FailedRead {
  readonly ok: false;
  readonly status?: number | undefined;
  readonly reason: string;
  readonly retryAfterMs?: number;
}

export type Read<Value> = { readonly ok: true; readonly value: Value } | FailedRead;

export type Requester = Pick<KubeApi, 'request'>;

/** A collection, or the part of it that its selectors match. */
export interface ListSelector {
  readonly kind: KindName;
  /** Empty for the whole cluster. */
  readonly namespace: string;
  /** In place of the one in the kind's row. */
  readonly apiVersion?: string | undefined;
  readonly name?: string | undefined;
  readonly labelSelector?: string;
  /** About how large a page may be. */
  readonly pageBytes?: number;
}

export interface ReadableId extends ObjectId {
  readonly kind: KindName;
}

export const apiPath = (apiVersion: string): string =>
  `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

export function collectionPath(kind: KindName, namespace: string, apiVersion = apiVersionOf(kind)): string {
  const { resource } = KINDS[kind];
  const prefix = apiPath(apiVersion);
  return `${prefix}${namespace === '' ? '' : `/namespaces/${encodeURIComponent(namespace)}`}/${resource}`;
}

export const objectPath = ({ kind, namespace, name }: ReadableId): string =>
  `${collectionPath(kind, namespace)}/${encodeURIComponent(name)}`;

export async function readVersion(api: Requester, deadlineMs: number): Promise<Read<KubernetesVersion>> {
  const result = await api.request({ method: 'GET', path: '/version', deadlineMs });
  if (!result.ok) return result;
  const gitVersion = valueAt(result.body, ['gitVersion']);
  const version = typeof gitVersion === 'string' ? parseKubernetesVersion(gitVersion) : undefined;
  if (version === undefined) {
    return {
      ok: false,
      reason: `/version reports gitVersion ${describeValue(gitVersion)}. Pass --kubernetes-version.`,
    };
  }
  const emulated = Number.parseInt(String(valueAt(result.body, ['emulationMinor'])), 10);
  return { ok: true, value: Number.isNaN(emulated) ? version : emulating(version, emulated) };
}

export function selectionPath(selection: ListSelector, query: Readonly<Record<string, string>>): string {
  const { kind, namespace, apiVersion, name, labelSelector } = selection;
  const search = new URLSearchParams(query);
  // With this selector, a role that is limited by `resourceNames` allows list and watch.
  if (name !== undefined) search.set('fieldSelector', `metadata.name=${name}`);
  if (labelSelector) search.set('labelSelector', labelSelector);
  return `${collectionPath(kind, namespace, apiVersion)}?${search.toString()}`;
}

export function metadataText(
  raw: unknown,
  field: 'name' | 'namespace' | 'resourceVersion' | 'continue',
): string {
  const value = valueAt(raw, ['metadata', field]);
  return typeof value === 'string' ? value : '';
}

export function decodeRead(raw: unknown, id: ObjectId): Read<KubeObject> {
  const decoded = decodeObject(raw, id);
  return decoded.ok
    ? { ok: true, value: decoded.object }
    : { ok: false, reason: `${id.kind} ${id.name}: ${decoded.fault}` };
}

/** The value is undefined for an object that does not exist. */
export async function readRaw(api: Requester, id: ReadableId, deadlineMs: number): Promise<Read<unknown>> {
  const result = await api.request({ method: 'GET', path: objectPath(id), deadlineMs });
  if (result.ok) return { ok: true, value: result.body };
  return result.status === 404 ? { ok: true, value: undefined } : result;
}

/** Hands over each item as its page arrives. The value is the resourceVersion from which to watch. */
export async function readPages(
  api: Requester,
  selection: ListSelector,
  remainingMs: () => number,
  onItem: (raw: unknown) => void,
): Promise<Read<string>> {
  let query: Record<string, string> = { limit: String(FIRST_PAGE_ITEMS) };
  for (;;) {
    const path = selectionPath(selection, query);
    const page = await api.request({ method: 'GET', path, deadlineMs: remainingMs() });
    if (!page.ok) return page;
    // Go writes an empty list as null.
    const items = valueAt(page.body, ['items']);
    if (items !== null && !Array.isArray(items))
      return { ok: false, reason: `GET ${path} answered without items` };
    for (const item of items ?? []) onItem(item);
    const count = Number(query.limit);
    const growth = Math.min(2, (selection.pageBytes ?? PAGE_BYTES) / (page.size ?? 1));
    query = {
      limit: String(Math.max(1, Math.floor(count * growth))),
      continue: metadataText(page.body, 'continue'),
    };
    if (query.continue === '') return { ok: true, value: metadataText(page.body, 'resourceVersion') };
  }
}

export async function readList(
  api: Requester,
  selection: ListSelector,
  remainingMs: () => number,
): Promise<Read<KubeObject[]>> {
  const objects: KubeObject[] = [];
  const list = await readPages(api, selection, remainingMs, (raw) => {
    const read = decodeRead(raw, { ...selection, name: metadataText(raw, 'name') });
    if (read.ok) objects.push(read.value);
  });
  return list.ok ? { ok: true, value: objects } : list;
}
