// Which state to put back, and the writes that do it. It is pure.
import { isDeepStrictEqual } from 'node:util';
import type { KeptState, StateHistory } from '../../cluster/kept-states.js';
import { decodeObject } from '../../kube/decode.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import {
  digestOf,
  forWriting,
  idOf,
  type KeptObject,
  keptFormOf,
  RESTARTED_AT,
  RESTORING_ANNOTATION,
  withRestart,
} from '../../kube/kept-object.js';
import { isWorkload } from '../../kube/kinds/index.js';
import { mountedConfigMaps } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { InputError } from '../../text/errors.js';
import { listOf } from '../../text/sentences.js';
import type { LiveObjects } from './history.js';

// `kubectl rollout undo` can copy an old mark back from a ReplicaSet.
const RESUME_WITHIN_MS = 60 * 60_000;

export type WholeState = KeptState & { readonly objects: readonly KeptObject[] };

export interface Step {
  readonly kept: KeptObject;
  /** As the API server gave it. */
  readonly live: unknown;
  /** `replace` deletes first, since a field differs that cannot be updated. */
  readonly action: 'create' | 'update' | 'replace';
  /** The pods are replaced even where the template stays, so that they read the Corefile at once. */
  readonly restarts?: boolean;
}

export const keyOf = (kept: KeptObject): string => objectKey(idOf(kept));

export const isSame = (one: KeptObject, other: KeptObject): boolean => digestOf([one]) === digestOf([other]);

export const isScaledToZero = ({ spec }: KeptObject): boolean => spec?.replicas === 0;

function mustReplace(kept: KeptObject, live: KeptObject): boolean {
  if (kept.kind === 'ConfigMap') return live.immutable === true;
  const field = kept.kind === 'Service' ? 'clusterIP' : 'selector';
  return !isDeepStrictEqual(kept.spec?.[field], live.spec?.[field]);
}

function stepFor(kept: KeptObject, raw: unknown): Step | undefined {
  const live = keptFormOf(raw);
  if (live === undefined) return kept.absent ? undefined : { kept, live: raw, action: 'create' };
  if (isSame(kept, live) && !isScaledToZero(live)) return undefined;
  return { kept, live: raw, action: mustReplace(kept, live) ? 'replace' : 'update' };
}

/** None if the cluster is in that state. */
export const differences = ({ objects }: WholeState, live: LiveObjects): Step[] =>
  objects.flatMap((kept) => stepFor(kept, live.get(keyOf(kept))) ?? []);

export const markFor = ({ number }: KeptState, time: Date): string => `${number} ${time.toISOString()}`;

/** Whether an unfinished run has put this object back, and nobody has changed it since. */
function wasWritten(kept: KeptObject, { number }: KeptState, live: LiveObjects): boolean {
  const raw = live.get(keyOf(kept));
  const [marked, time = ''] = String(valueAt(raw, ['metadata', 'annotations', RESTORING_ANNOTATION])).split(
    ' ',
  );
  return Number(marked) === number && Date.now() - Date.parse(time) < RESUME_WITHIN_MS && !stepFor(kept, raw);
}

export const isUnfinished = (state: WholeState, live: LiveObjects): boolean =>
  state.objects.some((kept) => wasWritten(kept, state, live));

export const isWhole = (state: KeptState): state is WholeState => state.objects !== undefined;

/** Undefined if no state differs from the present one. Throws `InputError`. */
export function chooseState(
  { states }: StateHistory,
  live: LiveObjects,
  to: number | undefined,
): WholeState | undefined {
  const whole = states.filter(isWhole);
  if (to === undefined)
    return (
      whole.find((each) => isUnfinished(each, live)) ??
      whole.find((each) => differences(each, live).length > 0)
    );
  const chosen = whole.find(({ number }) => number === to);
  if (chosen) return chosen;
  const numbers = whole.map(({ number }) => String(number));
  throw new InputError(
    `state ${to} is not kept.${numbers.length > 0 ? ` Give ${listOf(numbers, 'or')} to --to.` : ''}`,
  );
}

/**
 * The ConfigMaps go first: a running pod survives a Corefile that it cannot load, and a new pod does not. The
 * Service goes last. `stillServe` holds the workloads whose pods all refused the present Corefile.
 */
export function planFor(state: WholeState, live: LiveObjects, stillServe: ReadonlySet<string>): Step[] {
  const steps = new Map(differences(state, live).map((step) => [keyOf(step.kept), step]));
  const written = state.objects.filter((kept) => steps.has(keyOf(kept)) || wasWritten(kept, state, live));
  const rank = ({ kind }: KeptObject) => (kind === 'ConfigMap' ? 0 : kind === 'Service' ? 2 : 1);
  return state.objects
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((kept): Step | Step[] => {
      const key = keyOf(kept);
      const step = steps.get(key);
      const isReadAgain = written.some((each) => mounts(kept, each));
      const restarts = isReadAgain && !stillServe.has(key) && !wasWritten(kept, state, live);
      if (!restarts || (step && step.action !== 'update')) return step ?? [];
      return { kept, live: live.get(key), action: 'update', restarts };
    });
}

function mounts(workload: KeptObject, { kind, metadata }: KeptObject): boolean {
  const decoded = decodeObject(workload, idOf(workload));
  if (kind !== 'ConfigMap' || !decoded.ok || !isWorkload(decoded.object)) return false;
  return (
    decoded.object.namespace === metadata.namespace &&
    mountedConfigMaps(decoded.object.pod).includes(metadata.name)
  );
}

const fieldsOf = (value: unknown) => (isRecord(value) ? value : {});

/** The live object with the kept parts in it. Its replicas stay, unless there are none, and so do its labels. */
function updated({ kept, restarts }: Step, live: unknown, time: Date): Record<string, unknown> {
  const { data, binaryData, spec } = forWriting(kept, keptFormOf(live));
  if (kept.kind === 'ConfigMap') return { ...fieldsOf(live), data, binaryData };
  if (kept.kind === 'Service') return { ...fieldsOf(live), spec };
  const liveSpec = fieldsOf(valueAt(live, ['spec']));
  // With the same time as now, a Deployment goes back to the ReplicaSet that it had, and keeps that one's pods.
  const lastRestart = valueAt(liveSpec, ['template', 'metadata', 'annotations', RESTARTED_AT]);
  const { template } = withRestart(spec, restarts ? time.toISOString() : lastRestart) ?? {};
  const replicas = liveSpec.replicas === 0 ? spec?.replicas : liveSpec.replicas;
  return { ...fieldsOf(live), spec: { ...liveSpec, template, replicas, paused: undefined } };
}

/** The object to send, with these annotations added. */
export function bodyOf(step: Step, live: unknown, annotations: object, time: Date): object {
  const object =
    step.action === 'update' ? updated(step, live, time) : forWriting(step.kept, keptFormOf(live));
  const metadata = fieldsOf(object.metadata);
  return {
    ...object,
    metadata: { ...metadata, annotations: { ...fieldsOf(metadata.annotations), ...annotations } },
  };
}
