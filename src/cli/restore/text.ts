// What `restore` shows: the list of states, and the difference that a plan makes.
import { stringify } from 'yaml';
import type { StateHistory } from '../../cluster/kept-states.js';
import { decodeObject } from '../../kube/decode.js';
import { valueAt } from '../../kube/fields.js';
import { idOf, type KeptObject, keptFormOf, substanceOf } from '../../kube/kept-object.js';
import { isWorkload } from '../../kube/kinds/index.js';
import { corednsContainer } from '../../model/scope.js';
import { labelOf } from '../../policy/outage/fault.js';
import { unifiedDiff } from '../../text/diff.js';
import { printable } from '../../text/printable.js';
import { columns } from '../status/table.js';
import type { LiveObjects } from './history.js';
import { differences, isSame, isScaledToZero, isWhole, keyOf, type Step } from './plan.js';

function imageOf(kept: KeptObject): string | undefined {
  const decoded = decodeObject(kept, idOf(kept));
  return decoded.ok && isWorkload(decoded.object) ? corednsContainer(decoded.object.pod)?.image : undefined;
}

/** A ConfigMap's keys, or the spec of another object. */
function textsOf(object: KeptObject | undefined): Map<string, string> {
  if (object === undefined) return new Map();
  const { spec, data, binaryData } = substanceOf(object);
  if (spec) return new Map([['spec', stringify(spec, { sortMapEntries: true })]]);
  return new Map(Object.entries({ ...binaryData, ...data }).map(([key, text]) => [key, String(text)]));
}

function changedTexts(from: KeptObject | undefined, to: KeptObject) {
  const [before, after] = [textsOf(from), textsOf(to)];
  return [...new Set([...after.keys(), ...before.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({ name, before: before.get(name) ?? '', after: after.get(name) ?? '' }));
}

function whatChanged(kept: KeptObject, earlier: readonly KeptObject[]): string[] {
  const before = earlier.find((each) => keyOf(each) === keyOf(kept));
  if (before && isSame(before, kept)) return [];
  if (kept.kind === 'ConfigMap') return changedTexts(before, kept).map(({ name }) => name);
  if (kept.kind === 'Service') return ['Service'];
  return [before && imageOf(before) !== imageOf(kept) ? 'image' : 'pod template'];
}

/** Newest first. `changed` is against the state that served before. */
export const listedStates = ({ states }: StateHistory, live: LiveObjects) =>
  states.filter(isWhole).map((state, index, all) => {
    const earlier = all[index + 1]?.objects;
    return {
      number: state.number,
      time: state.time,
      images: [...new Set(state.objects.flatMap((kept) => imageOf(kept) ?? []))],
      changed: earlier ? [...new Set(state.objects.flatMap((kept) => whatChanged(kept, earlier)))] : [],
      manager: state.manager ?? null,
      present: differences(state, live).length === 0,
    };
  });

export const inSeconds = (time: string): string => printable(time.replace(/\.\d+Z$/, 'Z'));

export const stateTable = (states: ReturnType<typeof listedStates>): string[] =>
  columns([
    ['STATE', 'SINCE', 'IMAGE', 'CHANGED', 'WRITTEN BY'],
    ...states.map(({ number, time, images, changed, manager, present }) => [
      present ? `${number} (now)` : String(number),
      inSeconds(time),
      images.join(','),
      changed.join(', ') || '-',
      manager ?? '-',
    ]),
  ]);

export function stepTitle({ kept, live, action, restarts }: Step): string {
  const label = labelOf(idOf(kept));
  if (action !== 'update') {
    const image = imageOf(kept);
    return `${action === 'create' ? 'Create' : 'Delete and create'} ${label}${image ? `, with ${printable(image)}` : ''}`;
  }
  const present = keptFormOf(live);
  const extras = [
    ...(present && isScaledToZero(present) ? [`scale it to ${kept.spec?.replicas ?? 1}`] : []),
    ...(valueAt(live, ['spec', 'paused']) === true ? ['resume its rollout'] : []),
    ...(restarts ? ['restart its pods, so that they read the Corefile'] : []),
  ];
  return [`Update ${label}`, ...extras].join(', and ');
}

/** A workload or a Service that is missing would only fill the screen. */
export function stepDiff({ kept, live }: Step): string[] {
  if (live === undefined && kept.kind !== 'ConfigMap') return [];
  return changedTexts(keptFormOf(live), kept)
    .flatMap(({ name, before, after }) => unifiedDiff(name, before, after).trimEnd().split('\n'))
    .map((line) =>
      line
        .split('\t')
        .map((part) => printable(part, Infinity))
        .join('\t'),
    );
}
