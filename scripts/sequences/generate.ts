// Seeded sequences. No step depends on the outcome of another, so any of them can be left out.
import fc from 'fast-check';
import { API_FAULTS, type ApiFault } from './faulty-api.js';
import {
  brokenRules,
  CHOICES,
  FATAL_PAIRS,
  type FatalPair,
  type Kind,
  KINDS,
  OFF_SERIES,
  type Setup,
  STOCK,
} from './pool.js';

export type ReplicaIndex = 0 | 1;

/** Changes to fields of one object, over the form that it had last. With none, the object is written as it was. */
export interface Edit {
  readonly kind: Kind;
  readonly set: Partial<Setup>;
}

/** A step's first request goes to the replica `via`, and the next ones alternate. */
export type Step = { readonly via: ReplicaIndex } & (
  | {
      readonly do: 'apply' | 'apply at once' | 'force replace' | 'break glass';
      readonly edits: readonly Edit[];
    }
  /** Another webhook refuses the edit. A writer that retries goes on until the sequence ends. */
  | { readonly do: 'never stored' | 'keep retrying'; readonly edit: Edit }
  | { readonly do: 'delete' | 'restore'; readonly kinds: readonly Kind[] }
  | { readonly do: 'fault'; readonly fault: ApiFault }
  | { readonly do: 'revert' | 'rollout undo' | 'restart' | 'heal' }
);

export interface Sequence {
  readonly start: Setup;
  readonly steps: readonly Step[];
}

const weighted = <T>(...choices: [number, fc.Arbitrary<T>][]): fc.Arbitrary<T> =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));

export function editOf(set: Partial<Setup>): Edit {
  const kind = KINDS.find((each) => Object.keys(set).every((field) => field in CHOICES[each]));
  if (kind === undefined) throw new Error(`${JSON.stringify(set)} is not about one object.`);
  return { kind, set };
}

const ALL_EDITS = KINDS.flatMap((kind) =>
  Object.entries<readonly unknown[]>(CHOICES[kind]).flatMap(([field, values]) =>
    values.map((value): Edit => ({ kind, set: { [field]: value } })),
  ),
);

const via = fc.constantFrom<ReplicaIndex>(0, 1);
const anyEdit = fc.constantFrom(...ALL_EDITS);
const someKinds = fc.shuffledSubarray([...KINDS], { minLength: 1 });
const restore = fc.record({
  via,
  do: fc.constant('restore'),
  kinds: fc.shuffledSubarray([...KINDS], { minLength: 3 }),
});

/** Random edits seldom collide, so each sequence leans towards the halves of one pair. */
function stepAround({ halves }: FatalPair): fc.Arbitrary<Step> {
  const pair = halves.map(editOf);
  const one = weighted([1, fc.constantFrom(...pair)], [1, anyEdit]).map((edit) => [edit]);
  const two = weighted(
    [2, fc.shuffledSubarray(pair, { minLength: 2 })],
    [1, fc.uniqueArray(anyEdit, { minLength: 2, maxLength: 2, selector: ({ kind }) => kind })],
  );
  const unchanged = someKinds.map((kinds) => kinds.map((kind) => ({ kind, set: {} })));
  const offSeries = fc.constant([editOf({ image: OFF_SERIES })]);
  return weighted<Step>(
    [6, fc.record({ via, do: fc.constant('apply'), edits: one })],
    [3, fc.record({ via, do: fc.constant('apply'), edits: two })],
    [3, fc.record({ via, do: fc.constant('apply at once'), edits: two })],
    [
      3,
      fc.record({ via, do: fc.constant('force replace'), edits: fc.oneof(one, two, unchanged, offSeries) }),
    ],
    [3, fc.record({ via, do: fc.constant('delete'), kinds: someKinds })],
    [1, fc.record({ via, do: fc.constant('break glass'), edits: one })],
    [2, fc.record({ via, do: fc.constant('revert') })],
    [2, fc.record({ via, do: fc.constant('rollout undo') })],
    [1, restore],
  );
}

function startAround({ from }: FatalPair): fc.Arbitrary<Setup> {
  const base = weighted([5, fc.constant(from)], [1, fc.constant<Setup>({ ...STOCK, image: OFF_SERIES })]);
  return fc
    .tuple(base, fc.array(anyEdit, { maxLength: 2 }))
    .map(([setup, edits]) => edits.reduce<Setup>((sum, { set }) => ({ ...sum, ...set }), setup))
    .filter((setup) => brokenRules(setup, { mayBeOffSeries: true }).length === 0);
}

const restart = fc.record({ via, do: fc.constant('restart') });
const fault = fc.record({ via, do: fc.constant('fault'), fault: fc.constantFrom(...API_FAULTS) });

const unstored = fc.record({ via, do: fc.constantFrom('never stored', 'keep retrying'), edit: anyEdit });

/** Restarts, faults and writes that are never stored each cost a second or more, so few sequences have them. */
function disturbed(steps: readonly Step[]): fc.Arbitrary<readonly Step[]> {
  const onset = weighted<Step[]>(
    [3, fc.tuple(restart)],
    [4, fc.tuple(fault)],
    [1, fc.tuple(fault, restart)],
    [5, fc.tuple(unstored)],
    [1, fc.tuple(unstored, fault)],
  );
  const inserted = fc
    .tuple(onset, fc.integer({ min: 0, max: steps.length - 1 }), fc.integer({ min: 1, max: 2 }))
    .map(([first, at, length]): Step[] => [
      ...steps.slice(0, at),
      ...first,
      ...steps.slice(at, at + length),
      ...(first.some((step) => step.do === 'fault') ? [{ via: 0, do: 'heal' } as const] : []),
      ...steps.slice(at + length),
    ]);
  return weighted<readonly Step[]>([6, fc.constant(steps)], [1, inserted]);
}

const sequence: fc.Arbitrary<Sequence> = fc.constantFrom(...FATAL_PAIRS).chain((pair) =>
  fc.record({
    start: startAround(pair),
    steps: fc
      .tuple(fc.array(stepAround(pair), { minLength: 2, maxLength: 5 }), restore)
      .chain(([steps, last]) => disturbed([...steps, last])),
  }),
);

export const sequencesOf = (seed: number, count: number): Sequence[] =>
  fc.sample(fc.noBias(sequence), { seed, numRuns: count });
