// Sends the writes of a plan, under the user's own credentials.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiRequest, ApiResult, KubeApi } from '../../cluster/api.js';
import { RESTORE_FIELD_MANAGER } from '../../cluster/kept-states.js';
import { collectionPath, objectPath, readRaw } from '../../cluster/reads.js';
import { BREAK_GLASS_ANNOTATION } from '../../kube/break-glass.js';
import { valueAt } from '../../kube/fields.js';
import { idOf, type KeptObject, RESTORING_ANNOTATION } from '../../kube/kept-object.js';
import { bodyOf, markFor, type Step, type WholeState } from './plan.js';

// Longer than two webhooks that do not answer may take.
const DEADLINE_MS = 65_000;
// A controller may write the status between the read and the update.
const MAX_CONFLICTS = 8;
const CONFLICT_PAUSE_MS = 250;
const REASON_PREFIX = 'coredns-guard restore to state ';

export interface WriteResult {
  readonly result: ApiResult;
  readonly usedBreakGlass: boolean;
}

export class StateWriter {
  readonly #api: KubeApi;
  readonly #state: WholeState;
  readonly #time = new Date();
  /** Those that the guard did not let through by themselves. */
  readonly #forced = new Set<Step>();

  constructor(api: KubeApi, state: WholeState) {
    this.#api = api;
    this.#state = state;
  }

  /** A guard that is down refuses changes to DNS, and one that cannot read its Secret may deny them. */
  async write(step: Step, isDryRun: boolean): Promise<WriteResult> {
    const result = await this.#writeOnce(step, isDryRun);
    const mayBeGuard = !result.ok && (result.status === 403 || result.status === 500);
    if (!mayBeGuard || this.#forced.has(step)) return { result, usedBreakGlass: this.#forced.has(step) };
    this.#forced.add(step);
    return this.write(step, isDryRun);
  }

  /** Takes off what marks a run as unfinished. One that stays lapses by itself. */
  async finish(): Promise<void> {
    await Promise.all(this.#state.objects.map((kept) => this.#unmark(kept)));
  }

  async #unmark(kept: KeptObject): Promise<void> {
    const read = await readRaw(this.#api, idOf(kept), DEADLINE_MS);
    const valueOf = (key: string) => valueAt(read.ok && read.value, ['metadata', 'annotations', key]);
    if (valueOf(RESTORING_ANNOTATION) === undefined) return;
    const isOurs = String(valueOf(BREAK_GLASS_ANNOTATION)).startsWith(REASON_PREFIX);
    const annotations = { [RESTORING_ANNOTATION]: null, ...(isOurs && { [BREAK_GLASS_ANNOTATION]: null }) };
    const patch = { contentType: 'application/merge-patch+json', body: { metadata: { annotations } } };
    await this.#send({ method: 'PATCH', path: objectPath(idOf(kept)), ...patch }, false);
  }

  async #writeOnce(step: Step, isDryRun: boolean): Promise<ApiResult> {
    const id = idOf(step.kept);
    const mark = markFor(this.#state, this.#time);
    const annotations = {
      [RESTORING_ANNOTATION]: mark,
      ...(this.#forced.has(step) && { [BREAK_GLASS_ANNOTATION]: REASON_PREFIX + mark }),
    };
    const create = () =>
      this.#send(
        {
          method: 'POST',
          path: collectionPath(id.kind, id.namespace),
          body: bodyOf(step, step.live, annotations, this.#time),
        },
        isDryRun,
      );
    if (step.action === 'create') return create();
    if (step.action === 'update')
      return withoutConflict(async () => {
        const live = await this.#api.request({
          method: 'GET',
          path: objectPath(id),
          deadlineMs: DEADLINE_MS,
        });
        if (!live.ok) return live;
        const body = bodyOf(step, live.body, annotations, this.#time);
        return this.#send({ method: 'PUT', path: objectPath(id), body }, isDryRun);
      });
    const deleted = await this.#send({ method: 'DELETE', path: objectPath(id) }, isDryRun);
    if (!deleted.ok && deleted.status !== 404) return deleted;
    if (!isDryRun) return withoutConflict(create);
    // The name is found to be taken only after the permission and admission have passed.
    const created = await create();
    return !created.ok && created.status === 409 ? deleted : created;
  }

  #send(request: ApiRequest, isDryRun: boolean): Promise<ApiResult> {
    const path = `${request.path}?fieldManager=${RESTORE_FIELD_MANAGER}${isDryRun ? '&dryRun=All' : ''}`;
    return this.#api.request({ ...request, path, deadlineMs: DEADLINE_MS });
  }
}

async function withoutConflict(attempt: () => Promise<ApiResult>): Promise<ApiResult> {
  for (let count = 1; ; count++) {
    const result = await attempt();
    if (result.ok || result.status !== 409 || count === MAX_CONFLICTS) return result;
    await sleep(CONFLICT_PAUSE_MS);
  }
}
