// The Secret in which the guard keeps the last states that served, for `restore`.
//
// Format 1. The key `index.json` holds the format's number and one entry for each state, newest first. A state's
// objects are in the key `NUMBER.json.gz`.
import { gunzipSync, gzipSync } from 'node:zlib';
import * as z from 'zod/mini';
import { decodeObject } from '../kube/decode.js';
import { maybe, textMap } from '../kube/fields.js';
import { fingerprintOf } from '../kube/fingerprint.js';
import type { KubeObject } from '../kube/kinds/index.js';
import { digestOf, forWriting, idOf, keptObjectSchema, type KeptObject } from '../kube/kept-object.js';
import { objectKey } from '../kube/types.js';
import type { ApiResult } from './api.js';
import { inNamespace } from './items.js';
import type { Read, Requester } from './reads.js';
import { parseJson } from './result.js';

/** By this name the guard knows the writes of `restore`. */
export const RESTORE_FIELD_MANAGER = 'coredns-guard-restore';

const FORMAT = 1;
const INDEX_KEY = 'index.json';
const MAX_STATES = 10;
/** Compressed. Ten fit in the 1 MiB of a Secret, so a large state never pushes out more than a small one does. */
export const MAX_STATE_BYTES = 100 * 1024;
const MAX_UNPACKED_BYTES = 32 * 1024 * 1024;
const MAX_ATTEMPTS = 5;

const entrySchema = z.object({
  /** It stays with its state, also when that serves again. */
  number: z.number(),
  digest: z.string(),
  /** When it last began to serve. */
  time: z.string(),
  /** The field manager of the last write before that. */
  manager: z.optional(z.string()),
});

const indexSchema = z.object({
  format: z.literal(FORMAT),
  states: z.array(entrySchema),
  /** The last state that served, if it was too large. */
  notKept: z.optional(z.object({ digest: z.string(), time: z.string(), bytes: z.number() })),
});

const secretSchema = z.object({ metadata: z.object({ resourceVersion: z.string() }), data: textMap });

export type StateEntry = z.output<typeof entrySchema>;
export type StateIndex = z.output<typeof indexSchema>;

export interface KeptState extends StateEntry {
  /** Undefined if its key is missing or damaged. */
  readonly objects: readonly KeptObject[] | undefined;
}

export interface StateHistory extends Pick<StateIndex, 'notKept'> {
  /** Newest first. */
  readonly states: readonly KeptState[];
}

/** The guard's namespace, and the name that its objects share. */
export interface GuardLocation {
  readonly namespace: string;
  readonly name: string;
}

interface StoredSecret {
  readonly resourceVersion: string;
  readonly index: StateIndex;
  readonly data: ReadonlyMap<string, string>;
}

const keyOf = ({ number }: StateEntry): string => `${number}.json.gz`;

function unpack(packed = ''): KeptObject[] | undefined {
  try {
    const text = gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MAX_UNPACKED_BYTES });
    return z.array(keptObjectSchema).parse(JSON.parse(text.toString()));
  } catch {
    return undefined;
  }
}

type ServedState = Omit<StateEntry, 'number'> & { readonly packed: Buffer };

/** The keys to set, and as null those to remove. Undefined if the Secret already says so. */
function changesFor({ packed, ...served }: ServedState, { index, data }: StoredSecret) {
  const { digest, time } = served;
  const encoded = (next: StateIndex) => ({
    [INDEX_KEY]: Buffer.from(JSON.stringify(next)).toString('base64'),
  });
  if (packed.length > MAX_STATE_BYTES) {
    const notKept = { digest, time, bytes: packed.length };
    return index.notKept?.digest === digest ? undefined : encoded({ ...index, notKept });
  }
  const known = index.states.find((each) => each.digest === digest);
  if (known && known === index.states[0] && data.has(keyOf(known)) && !index.notKept) return undefined;
  const number = known?.number ?? Math.max(0, ...index.states.map((each) => each.number)) + 1;
  const entry = { number, ...served };
  const states = [entry, ...index.states.filter((each) => each !== known)];
  return {
    ...Object.fromEntries(states.slice(MAX_STATES).map((each) => [keyOf(each), null])),
    [keyOf(entry)]: packed.toString('base64'),
    ...encoded({ format: FORMAT, states: states.slice(0, MAX_STATES) }),
  };
}

export class KeptStates {
  readonly secret: GuardLocation;
  readonly #api: Requester;
  readonly #path: string;

  constructor(api: Requester, { namespace, name }: GuardLocation) {
    this.#api = api;
    this.secret = { namespace, name: `${name}-states` };
    this.#path = `${inNamespace('/api/v1', namespace, 'secrets')}/${encodeURIComponent(this.secret.name)}`;
  }

  get label(): string {
    return objectKey({ kind: 'Secret', ...this.secret });
  }

  /** The value is undefined if there is no such Secret. */
  async read(deadlineMs: number): Promise<Read<StateHistory | undefined>> {
    const read = await this.#get(deadlineMs);
    if (!read.ok) return read;
    if (read.value === undefined) return { ok: true, value: undefined };
    const { index, data } = read.value;
    const states = index.states.map((entry) => ({ ...entry, objects: unpack(data.get(keyOf(entry))) }));
    return { ok: true, value: { states, notKept: index.notKept } };
  }

  /** Whether the object is as in one of the states. False if that cannot be read. */
  async isKept(object: KubeObject, deadlineMs: number): Promise<boolean> {
    const read = await this.read(deadlineMs);
    const kept = read.ok ? (read.value?.states.flatMap(({ objects }) => objects ?? []) ?? []) : [];
    const files = object.kind === 'ConfigMap' ? Object.fromEntries(object.files) : undefined;
    return kept
      .filter((each) => objectKey(idOf(each)) === objectKey(object))
      .map((each) => decodeObject(forWriting(each, files && { data: files }), object))
      .some((each) => each.ok && fingerprintOf(each.object) === fingerprintOf(object));
  }

  /** Makes these objects the newest state, unless they are too large. The value is their compressed size. */
  async keep(
    objects: readonly KeptObject[],
    origin: Pick<StateEntry, 'time' | 'manager'>,
    deadlineMs: number,
  ): Promise<Read<number>> {
    const state = { digest: digestOf(objects), ...origin, packed: gzipSync(JSON.stringify(objects)) };
    const done = { ok: true, value: state.packed.length } as const;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const read = await this.#get(deadlineMs);
      if (!read.ok) return read;
      const stored = read.value;
      const data = stored && changesFor(state, stored);
      if (stored && data === undefined) return done;
      const result = await (stored
        ? this.#patch(
            'merge-patch+json',
            { metadata: { resourceVersion: stored.resourceVersion }, data },
            deadlineMs,
          )
        : // An apply names the Secret in its URL, so RBAC can limit `create`. It sets nothing, so it undoes nothing.
          this.#patch(
            'apply-patch+yaml',
            { apiVersion: 'v1', kind: 'Secret', metadata: this.secret },
            deadlineMs,
          ));
      if (result.ok && stored) return done;
      if (!result.ok && result.status !== 409) return result;
    }
    return { ok: false, reason: `${this.label} changed during each of ${MAX_ATTEMPTS} attempts to write it` };
  }

  async #get(deadlineMs: number): Promise<Read<StoredSecret | undefined>> {
    const result = await this.#api.request({ method: 'GET', path: this.#path, deadlineMs });
    if (!result.ok) return result.status === 404 ? { ok: true, value: undefined } : result;
    const secret = secretSchema.safeParse(result.body).data;
    const encoded = secret?.data.get(INDEX_KEY);
    const written =
      encoded === undefined
        ? { format: FORMAT, states: [] }
        : parseJson(Buffer.from(encoded, 'base64').toString());
    const index = indexSchema.safeParse(written).data;
    if (secret && index) return { ok: true, value: { ...secret.metadata, index, data: secret.data } };
    const format = z.object({ format: maybe(z.number()) }).safeParse(written).data?.format ?? FORMAT;
    const { namespace, name } = this.secret;
    const reason =
      format > FORMAT
        ? `${this.label} has format ${format}, and this release knows ${FORMAT}. Use a later coredns-guard`
        : `the key ${INDEX_KEY} of ${this.label} is damaged. To start afresh: kubectl -n ${namespace} delete secret ${name}`;
    return { ok: false, reason };
  }

  #patch(type: string, body: unknown, deadlineMs: number): Promise<ApiResult> {
    const path = `${this.#path}?fieldManager=coredns-guard`;
    return this.#api.request({ method: 'PATCH', path, contentType: `application/${type}`, body, deadlineMs });
  }
}
