// Which questions two servers treat differently. The edits between them say whether any may be. One question of
// each class of names then shows which are, and an edit that none of them shows is left as not decided.
import { isDeepStrictEqual } from 'node:util';
import type { ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { capitalise } from '../../text/sentences.js';
import { OutOfSteps, StepBudget } from '../budget.js';
import { type ComparedServer, portClasses } from './askers.js';
import { type Mention, mentionsOf, withoutBulk } from './mentions.js';
import { type NameClass, nameClasses } from './classes.js';
import { type ComparedSide, type Edit, editsBetween, onSides, ServerSettings, type Sides } from './edits.js';
import { lineOf } from './settings.js';
import { ClassComparer, type ClassDifference, groupsOf, keyOf, type ServerPair } from './class.js';
import { describeNames } from './names.js';
import type { Answer, Destination } from '../types.js';

/** Enough for some thousands of server blocks. */
const STEPS_PER_COMPARISON = 5_000_000;

const MOST_EDITS_LISTED = 20;

/** Questions that changed alike. `question` is one of them, and `before` and `after` are its answers. */
export interface ChangedClass extends Omit<ClassDifference, 'shape'> {
  /** Such as `names under corp.example.com`. */
  readonly names: readonly string[];
  readonly except: readonly string[];
  /** Such as `port 53`. None where it holds on all of them. */
  readonly listeners: readonly string[];
}

/** Something that may change answers, for names that are not known. */
export interface Gap {
  /** Whole sentences. */
  readonly reason: string;
  /** Its line before and after. */
  readonly at?: Sides<Position | undefined>;
}

export interface ServerDifferences {
  readonly changed: readonly ChangedClass[];
  /** These may have changed, and each has a `doubt`. What is unknown in the same way on both sides is left out. */
  readonly undecided: readonly ChangedClass[];
  readonly gaps: readonly Gap[];
}

type Row = ClassDifference & Pick<ChangedClass, 'names' | 'except' | 'listeners'>;

interface Found {
  readonly names: NameClass;
  readonly difference: ClassDifference;
}

/** What is rarely asked for is left out where the names around it, or under it, change too. */
function withoutRare(found: readonly Found[]): Found[] {
  const usual = found.filter(({ names, difference }) => !names.isRare && difference.isRare !== true);
  const zones = new Set(usual.flatMap(({ names }) => (names.kind === 'zone' ? names.text : [])));
  const matched = new Set(usual.map(({ names }) => names.match));
  const isSpokenFor = ({ match, text, parent }: NameClass) =>
    zones.has(parent?.text ?? '') || (match ? matched.has(match) : zones.has(text));
  return found.filter(
    ({ names, difference }) => !(names.isRare || difference.isRare === true) || !isSpokenFor(names),
  );
}

class Comparer {
  readonly rows: Row[] = [];
  /** Also those that `rows` merges or leaves out. */
  readonly differences: ClassDifference[] = [];
  listenerCount = 0;
  readonly #pair: ServerPair;

  constructor(pair: ServerPair) {
    this.#pair = pair;
  }

  comparePort(
    blocks: readonly Mention[][],
    listeners: readonly { label: string; destination: Destination }[],
  ): void {
    const { budget } = this.#pair;
    const mentions = blocks.flat();
    budget.spend(mentions.length);
    const classes = nameClasses(blocks, budget);
    const children = new Map<NameClass | undefined, NameClass[]>();
    for (const each of classes)
      if (children.get(each.parent)?.push(each) === undefined) children.set(each.parent, [each]);
    const comparer = new ClassComparer(this.#pair, mentions);
    for (const { label, destination } of listeners) {
      this.listenerCount++;
      const found = classes.flatMap((names) =>
        comparer.differences(names.example, destination).map((difference) => ({ names, difference })),
      );
      for (const { difference } of found) this.differences.push(difference);
      for (const alike of groupsOf(withoutRare(found), ({ difference }) => keyOf(difference))) {
        const described = describeNames(new Set(alike.map(({ names }) => names)), children);
        this.rows.push({ ...alike[0].difference, ...described, listeners: [label] });
      }
    }
  }
}

/** The lines that end a question's way, or have a say on it that they do not have on the other side. */
function linesBehind(own: Answer, other: Answer): string[] {
  const shared = new Set(other.trace.map(({ step }) => step));
  const ends = own.possibilities.flatMap((way) => [way, ...way.doubts]);
  return [...ends, ...own.trace.filter(({ step }) => !shared.has(step))].flatMap(({ at }) =>
    at ? lineOf(at) : [],
  );
}

function unshownEdits(edits: readonly Edit[], differences: readonly ClassDifference[]): Gap[] {
  const linesOf = (some: readonly ClassDifference[]): Sides<Set<string>> => [
    new Set(some.flatMap(({ before, after }) => linesBehind(before, after))),
    new Set(some.flatMap(({ before, after }) => linesBehind(after, before))),
  ];
  const [shown, doubted] = [
    linesOf(differences),
    linesOf(differences.filter(({ doubt }) => doubt !== undefined)),
  ];
  const left = edits.filter(({ lines, isUnmodelled }) =>
    onSides(isUnmodelled ? doubted : shown, (known, side) =>
      lines[side].some((line) => known.has(line)),
    ).every((is) => !is),
  );
  const gaps = groupsOf(left, ({ what, lines }) => [what, ...lines.flat()].join()).map(
    ([{ what, at, isUnmodelled }]) => ({
      at,
      reason: `${capitalise(what)}, and ${isUnmodelled ? 'what that does is not modelled' : 'no name was found that shows what that does'}.`,
    }),
  );
  const rest = gaps.length - MOST_EDITS_LISTED;
  return rest > 1 ? [...gaps.slice(0, MOST_EDITS_LISTED), { reason: `${rest} more edits.` }] : gaps;
}

/** The files that the Corefile is made of are compared by what they say. */
function changedFiles(servers: Sides<ComparedServer>): string[] {
  const words = servers.flatMap(({ config }) =>
    config.blocks.flatMap(({ keys, directives }) => [
      ...keys.map(({ word }) => word),
      ...directives.map(({ name }) => name),
    ]),
  );
  const sources = new Set(words.map(({ file }) => file));
  const paths = new Set(servers.flatMap(({ files }) => [...(files?.keys() ?? [])]));
  return [...paths].filter(
    (path) => !sources.has(path) && servers[0].files?.get(path) !== servers[1].files?.get(path),
  );
}

function settingsOn(servers: Sides<ComparedServer>): Sides<ServerSettings> {
  const paths = changedFiles(servers);
  return onSides(
    servers,
    (server, side) => new ServerSettings(server, new Map(paths.map((path) => [path, String(side)]))),
  );
}

function followClasses(settings: Sides<ComparedSide>, steps: number) {
  const servers = onSides(settings, ({ server }) => server);
  const budget = new StepBudget(steps);
  const comparer = new Comparer({ servers: settings, budget });
  const blocks = onSides(servers, ({ config }) => config.blocks);
  const mentions = new Map<ServerBlock, Mention[]>(blocks.flat().map((block) => [block, mentionsOf(block)]));
  const isOneRelease = servers[0].config.release.version === servers[1].config.release.version;
  const narrow = withoutBulk(
    onSides(blocks, (each) => each.flatMap((block) => mentions.get(block) ?? [])),
    isOneRelease,
  );
  const gaps: Gap[] = [];
  try {
    for (const port of portClasses(servers, budget))
      comparer.comparePort(
        port.blocks.map((block) => narrow(mentions.get(block) ?? [])),
        port.listeners,
      );
  } catch (error) {
    if (!(error instanceof OutOfSteps)) throw error;
    const reason = `The comparison stopped at its limit of ${steps.toLocaleString('en')} steps, or at that for one question, so changes may be missing. Compare fewer blocks or rules at a time.`;
    gaps.push({ reason });
  }
  const merged = groupsOf(comparer.rows, (row) =>
    [keyOf(row), ...row.names, '', ...row.except].join('\t'),
  ).map((alike) => ({
    ...alike[0],
    listeners: alike.length === comparer.listenerCount ? [] : alike.flatMap(({ listeners }) => listeners),
  }));
  return {
    changed: merged.filter(({ doubt }) => doubt === undefined),
    undecided: merged.filter(({ doubt }) => doubt !== undefined),
    gaps,
    differences: comparer.differences,
  };
}

/** What the model shows, for a caller that knows its own edits. An empty result proves nothing. */
export const modelledDifferences = (before: ComparedServer, after: ComparedServer): ServerDifferences =>
  followClasses(
    onSides([before, after], (server) => ({ server, wordsAt: () => '' })),
    STEPS_PER_COMPARISON,
  );

/** The result is empty only if no edit may change an answer, and the model finds that nothing else does. */
export function compare(
  before: ComparedServer,
  after: ComparedServer,
  steps = STEPS_PER_COMPARISON,
): ServerDifferences {
  const settings = settingsOn([before, after]);
  const edits = editsBetween(settings);
  const [old, current] = onSides([before, after], ({ config, surroundings }) => [
    config.release.version,
    surroundings,
  ]);
  if (edits.length === 0 && isDeepStrictEqual(old, current)) return { changed: [], undecided: [], gaps: [] };
  const { changed, undecided, gaps, differences } = followClasses(settings, steps);
  return { changed, undecided, gaps: [...gaps, ...unshownEdits(edits, differences)] };
}
