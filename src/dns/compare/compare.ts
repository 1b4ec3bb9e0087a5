// Which questions two servers treat differently. One question of each class is followed through both.
import { quotedWord } from '../../text/printable.js';
import { OutOfSteps, StepBudget } from '../budget.js';
import { type ComparedServer, portClasses } from './askers.js';
import { type Mention, mentionsOf } from './mentions.js';
import { type NameClass, nameClasses } from './classes.js';
import { UnreadText } from './answers.js';
import { ClassComparer, type ClassDifference, groupsOf, keyOf, type ServerPair } from './class.js';
import { describeNames } from './names.js';
import type { Destination } from '../types.js';

/** Enough for some thousands of server blocks, or some hundreds of rewrite rules in one. */
export const STEPS_PER_COMPARISON = 5_000_000;

/** Questions that changed alike. `question` is one of them, and `before` and `after` are its answers. */
export interface ChangedClass extends Omit<ClassDifference, 'shape'> {
  /** Such as `names under corp.example.com`. */
  readonly names: readonly string[];
  readonly except: readonly string[];
  /** Such as `port 53`. None where it holds on all of them. */
  readonly listeners: readonly string[];
}

export interface ServerDifferences {
  readonly changed: readonly ChangedClass[];
  /** These may have changed, and each has a `doubt`. What is unknown in the same way on both sides is left out. */
  readonly undecided: readonly ChangedClass[];
  /** Sentences about what could not be compared at all. */
  readonly gaps: readonly string[];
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
  /** The patterns that one of their examples showed a change for. */
  readonly explained = new Set<string>();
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
      for (const { names } of found) if (names.match) this.explained.add(names.match.text);
      for (const alike of groupsOf(withoutRare(found), ({ difference }) => keyOf(difference))) {
        const described = describeNames(new Set(alike.map(({ names }) => names)), children);
        this.rows.push({ ...alike[0].difference, ...described, listeners: [label] });
      }
    }
  }
}

/** Examples cannot prove that two patterns match the same names, so an edit that they do not show is said. */
function unexplainedPatterns(
  sides: readonly (readonly Mention[])[],
  explained: ReadonlySet<string>,
): string[] {
  const [before = [], after = []] = sides.map((mentions) =>
    mentions.flatMap((each) =>
      each.kind === 'match' && each.match.how === 'regex'
        ? { text: each.match.text, key: `${each.match.text}\n${each.effect}` }
        : [],
    ),
  );
  const [old, current] = [before, after].map((rules) => new Set(rules.map(({ key }) => key)));
  const edited = [...before, ...after].filter(
    ({ key, text }) => old?.has(key) !== current?.has(key) && !explained.has(text),
  );
  return [...new Set(edited.map(({ text }) => text))].map(
    (text) =>
      `The rule with the pattern ${quotedWord(text)} changed, and no name was found that shows a difference.`,
  );
}

export function compare(
  before: ComparedServer,
  after: ComparedServer,
  steps = STEPS_PER_COMPARISON,
): ServerDifferences {
  const servers = [before, after] as const;
  const budget = new StepBudget(steps);
  const comparer = new Comparer({
    servers,
    budget,
    unread: [new UnreadText(before.config), new UnreadText(after.config)],
  });
  const mentions = new Map(
    servers.flatMap(({ config }) => config.blocks.map((block) => [block, mentionsOf(block)] as const)),
  );
  let gaps: string[];
  try {
    for (const { blocks, listeners } of portClasses(servers, budget))
      comparer.comparePort(
        blocks.map((block) => mentions.get(block) ?? []),
        listeners,
      );
    const sides = servers.map(({ config }) => config.blocks.flatMap((block) => mentions.get(block) ?? []));
    gaps = unexplainedPatterns(sides, comparer.explained);
  } catch (error) {
    if (!(error instanceof OutOfSteps)) throw error;
    gaps = [
      `The comparison stopped at its limit of ${steps.toLocaleString('en')} steps, or at that for one question, so changes may be missing. Compare fewer blocks or rules at a time.`,
    ];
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
  };
}
