// Keeps each state that really served, so that `restore` can bring it back.
import type { Logger } from 'pino';
import type { KubeApi } from '../cluster/api.js';
import { type KeptStates, MAX_STATE_BYTES } from '../cluster/kept-states.js';
import { decodeRead, type Read, type ReadableId, readRaw } from '../cluster/reads.js';
import type { ClusterView } from '../kube/change.js';
import { valueAt } from '../kube/fields.js';
import { fingerprintOf } from '../kube/fingerprint.js';
import { type KeptObject, keptFormOf } from '../kube/kept-object.js';
import { apiVersionOf, isWorkload, type KubeObject, type Workload } from '../kube/kinds/index.js';
import { configMapSources } from '../kube/pod-template.js';
import { objectKey } from '../kube/types.js';
import type { ObservedService } from '../model/observations.js';
import { isRunning } from '../model/path/service-path.js';
import { isDenial } from '../policy/finding.js';
import type { EventRecorder } from './events.js';
import type { AuditReport, Survey } from './report.js';

// A query may still be answered by what kube-proxy had before, and `loop` ends a pod soon after its start.
const SERVED_FOR_MS = 1500;
const RETRY_MS = 30_000;
// The Secret may have been deleted or emptied.
const CONFIRM_MS = 10 * 60_000;
// The controller manager keeps the cluster's CA in it.
const ROOT_CA = 'kube-root-ca.crt';
const KIB = 1024;

/** An object of a state, as the audit saw it. Only an optional ConfigMap may be absent. */
interface Member {
  readonly id: ReadableId;
  readonly object: KubeObject | undefined;
}

function hasServed(workload: Workload, { rollouts }: ObservedService): boolean {
  const { pods = [] } = rollouts.get(objectKey(workload)) ?? {};
  const serves = pods.every(({ isReady, corefile }) => isReady && (corefile?.state ?? 'loaded') === 'loaded');
  return workload.rolloutComplete && pods.length > 0 && serves;
}

/** In the order in which `restore` writes them. Undefined unless every pod is ready on just these objects. */
function servingMembers({ observed, findings }: AuditReport, { objects }: ClusterView): Member[] | undefined {
  if (observed === undefined || observed.query?.isAnswered === false) return undefined;
  if (findings.some((finding) => finding.rule === 'dns-outage' && isDenial(finding))) return undefined;
  const workloads = observed.backends.filter(isRunning).map(({ workload }) => workload);
  if (workloads.length === 0 || !workloads.every((each) => hasServed(each, observed))) return undefined;
  const mounted = workloads.flatMap(({ namespace, pod }) =>
    configMapSources(pod).flatMap(({ name, optional }) => {
      if (name === undefined || name === ROOT_CA) return [];
      const id = { kind: 'ConfigMap', namespace, name } as const;
      return { id, object: objects.find(id), optional };
    }),
  );
  if (mounted.some(({ object, optional }) => object === undefined && !optional)) return undefined;
  const others = [...workloads, ...(observed.service ? [observed.service] : [])];
  const all = [...mounted, ...others.map((object) => ({ id: object, object }))];
  return [...new Map(all.map((member) => [objectKey(member.id), member])).values()];
}

/** The rules do not read all of a pod template, so for a workload only the generation tells two apart. */
function versionOf(object: KubeObject | undefined): string {
  if (object === undefined) return 'absent';
  return isWorkload(object) ? `${object.metadata.uid} ${object.metadata.generation}` : fingerprintOf(object);
}

function lastManagerOf(members: readonly Member[]): string | undefined {
  const parts = [
    ['f:data'],
    ['f:binaryData'],
    ['f:spec', 'f:template'],
    ['f:spec', 'f:ports'],
    ['f:spec', 'f:selector'],
  ];
  return members
    .flatMap(({ object }) => object?.metadata.managedFields ?? [])
    .filter(({ fieldsV1 }) => parts.some((path) => valueAt(fieldsV1, path) !== undefined))
    .sort((a, b) => (a.time ?? '').localeCompare(b.time ?? ''))
    .at(-1)?.manager;
}

export interface StateKeeperParts {
  readonly api: KubeApi;
  readonly states: KeptStates;
  readonly events: Pick<EventRecorder, 'record'>;
  readonly log: Logger;
  readonly deadlineMs: number;
}

export class StateKeeper {
  readonly #parts: StateKeeperParts;
  #serving: { readonly version: string; dueAt: number } | undefined;

  constructor(parts: StateKeeperParts) {
    this.#parts = parts;
  }

  /** When an audit should next see whether the state still serves. */
  get dueAt(): number {
    return this.#serving?.dueAt ?? Infinity;
  }

  async keepIfServed(report: AuditReport, { view, queried }: Survey, now: number): Promise<void> {
    const members = servingMembers(report, view);
    const version = JSON.stringify(members?.map(({ id, object }) => [objectKey(id), versionOf(object)]));
    if (members === undefined) this.#serving = undefined;
    else if (version !== this.#serving?.version) this.#serving = { version, dueAt: now + SERVED_FOR_MS };
    // The last answer may be an earlier state's.
    else if (now >= this.#serving.dueAt && queried?.isPending !== true) {
      const kept = await this.#keep(members, now);
      this.#serving.dueAt = now + (kept.ok ? CONFIRM_MS : RETRY_MS);
      if (!kept.ok) await this.#complain(members, kept.reason);
      else if (kept.value > MAX_STATE_BYTES) await this.#complain(members, tooLarge(kept.value));
    }
  }

  /** The value is the state's size, or 0 if an object has changed since the audit. */
  async #keep(members: readonly Member[], now: number): Promise<Read<number>> {
    const { api, states, deadlineMs } = this.#parts;
    const objects: KeptObject[] = [];
    for (const { id, object } of members) {
      const raw = await readRaw(api, id, deadlineMs);
      if (!raw.ok) return raw;
      const fresh = raw.value === undefined ? undefined : decodeRead(raw.value, id);
      if (fresh?.ok === false) return fresh;
      if (versionOf(fresh?.value) !== versionOf(object)) return { ok: true, value: 0 };
      const { namespace, name } = id;
      const absent = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name }, absent: true };
      const kept = keptFormOf(raw.value ?? absent);
      if (kept === undefined) return { ok: false, reason: `${objectKey(id)} is of a kind that is not kept` };
      objects.push(kept);
    }
    return states.keep(
      objects,
      { time: new Date(now).toISOString(), manager: lastManagerOf(members) },
      deadlineMs,
    );
  }

  async #complain(members: readonly Member[], reason: string): Promise<void> {
    const { events, log } = this.#parts;
    const object = members.map((each) => each.object).find(isWorkload);
    const message = `The state that serves now was not kept, so restore cannot bring it back: ${reason}.`;
    log.warn(message);
    if (object === undefined) return;
    const { uid } = object.metadata;
    await events.record({
      reason: 'StateNotKept',
      object,
      apiVersion: apiVersionOf(object.kind),
      uid,
      message,
    });
  }
}

export const tooLarge = (bytes: number): string =>
  `it is too large, at ${Math.ceil(bytes / KIB)} KiB compressed against a limit of ${MAX_STATE_BYTES / KIB}`;
