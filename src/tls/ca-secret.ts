import * as z from 'zod/mini';
import type { KubeApi } from '../cluster/api.js';
import { callApi, FIELD_MANAGER, LostRace } from './api-call.js';
import type { RotationStep } from './rotation.js';
import { encodeSecret } from './secret-layout.js';

export const ROTATE_ANNOTATION = 'coredns-guard.io/rotate';

const strings = z.prefault(z.record(z.string(), z.string()), {});
const secretSchema = z.object({
  metadata: z.object({ resourceVersion: z.string(), annotations: strings }),
  data: strings,
});
export type StoredSecret = z.infer<typeof secretSchema>;

/** The Secret that the replicas share. */
export class CaSecret {
  readonly #api: KubeApi;
  readonly #metadata: { readonly namespace: string; readonly name: string };
  readonly #path: string;

  constructor(api: KubeApi, namespace: string, name: string) {
    this.#api = api;
    this.#metadata = { namespace, name };
    this.#path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets/${encodeURIComponent(name)}`;
  }

  async readOrCreate(): Promise<StoredSecret> {
    const found = await callApi(this.#api, { method: 'GET', path: this.#path }, secretSchema);
    // Unlike a POST, an apply has the name in its URL, so RBAC can limit `create` to this one Secret. It
    // holds no data, so it changes nothing if another replica was quicker.
    const secret =
      found ??
      (await this.#patch('application/apply-patch+yaml', {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: this.#metadata,
      }));
    if (!secret) throw new Error(`the namespace ${this.#metadata.namespace} does not exist`);
    return secret;
  }

  /** The resourceVersion lets only the first writer win. */
  async write(seen: StoredSecret, step: RotationStep): Promise<void> {
    const written = await this.#patch('application/merge-patch+json', {
      metadata: {
        resourceVersion: seen.metadata.resourceVersion,
        annotations: step.createsAuthority ? { [ROTATE_ANNOTATION]: null } : {},
      },
      data: encodeSecret(step.authorities),
    });
    if (!written) throw new LostRace('the Secret was deleted');
  }

  #patch(contentType: string, body: unknown): Promise<StoredSecret | undefined> {
    const path = `${this.#path}?fieldManager=${FIELD_MANAGER}`;
    return callApi(this.#api, { method: 'PATCH', path, contentType, body }, secretSchema);
  }
}
