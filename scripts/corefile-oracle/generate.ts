// Makes Corefiles that are mostly right, and then damages most of them a little.
import { createHash } from 'node:crypto';
import type { Sample } from './sample.js';
import { COMMON_PLUGINS, FILES, KEYS, ODD_WORDS, RARE_PLUGINS, type PluginSample } from './vocabulary.js';

class Dice {
  readonly #seed: string;
  #throws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(limit: number): number {
    return createHash('sha256').update(`${this.#seed}/${this.#throws++}`).digest().readUInt32BE() % limit;
  }

  oneIn(times: number): boolean {
    return this.below(times) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    const choice = choices[this.below(choices.length)];
    if (choice === undefined) throw new Error('Nothing to choose from.');
    return choice;
  }

  /** Up to `most` different choices, and at least one. */
  some<T>(choices: readonly T[], most: number): T[] {
    return [...new Set(Array.from({ length: 1 + this.below(most) }, () => this.pick(choices)))];
  }
}

/** A Corefile as lines of words, while it is being made. */
interface Draft {
  readonly lines: string[][];
  readonly files: Record<string, string>;
  readonly env: Record<string, string>;
}

function words(line: string): string[] {
  return line.match(/"(\\.|[^"\\])*"|\S+/g) ?? [];
}

function render(lines: readonly string[][]): string {
  return lines.map((line) => `${line.join(' ')}\n`).join('');
}

function pluginLines({ heads, options }: PluginSample, dice: Dice): string[] {
  const head = dice.pick(heads);
  return options === undefined || dice.oneIn(5) ? [head] : [`${head} {`, ...dice.some(options, 3), '}'];
}

function serverBlock(key: string, dice: Dice): string[] {
  const plugins = [...dice.some(COMMON_PLUGINS, 3), ...(dice.oneIn(4) ? [dice.pick(RARE_PLUGINS)] : [])];
  return [`${key} {`, ...plugins.flatMap((plugin) => pluginLines(plugin, dice)), '}'];
}

interface Spot {
  readonly row: number;
  readonly line: string[];
  readonly column: number;
  readonly word: string;
}

type Mutation = (draft: Draft, spot: Spot, dice: Dice) => unknown;

const replaceWord: Mutation = (_, { line }, dice) =>
  line.splice(1 + dice.below(Math.max(line.length - 1, 1)), 1, dice.pick(ODD_WORDS));
const addWord: Mutation = (_, { line, column }, dice) => line.splice(column + 1, 0, dice.pick(ODD_WORDS));
const dropWord: Mutation = (_, { line, column }) => line.splice(column, 1);
const mistype: Mutation = (_, { line, column, word }, dice) => {
  const at = dice.below(word.length + 1);
  line[column] =
    word.slice(0, at) +
    dice.pick(['', '', 'x', '.', ':', ',', '"', '(', '-', '1', '#']) +
    word.slice(at + dice.below(2));
};

// Faults in values are listed more than once: those in the layout would otherwise hide most of them.
const MUTATIONS: readonly Mutation[] = [
  ...[
    replaceWord,
    replaceWord,
    replaceWord,
    replaceWord,
    addWord,
    addWord,
    dropWord,
    dropWord,
    mistype,
    mistype,
    mistype,
  ],
  (_, { line, column, word }) => (line[column] = word.toUpperCase()),
  (_, { line, column, word }) => (line[column] = `"${word}"`),
  (_, { line, column }) => line.splice(column, 2, line.slice(column, column + 2).join('')),
  ({ lines }, { row }) => lines.splice(row, 1),
  ({ lines }, { row, line }, dice) => lines.splice(row + dice.below(3), 0, [...line]),
  ({ lines }, { row }, dice) => lines.splice(dice.below(lines.length), 0, ...lines.splice(row, 1)),
  ({ lines }, { row }, dice) => lines.splice(row, 0, lines.splice(row, 2 + dice.below(2)).flat()),
  ({ lines }, { row, line, column }) => lines.splice(row + 1, 0, line.splice(column)),
  ({ lines }, { row, line }, dice) =>
    lines.splice(row, 1, [...line, '{'], ...(dice.oneIn(2) ? [[dice.pick(ODD_WORDS)]] : []), ['}']),
  ({ env }, { line, column, word }, dice) => {
    line[column] = '{$VALUE}';
    if (!dice.oneIn(3)) env.VALUE = word.includes('{') ? 'text' : word;
  },
  ({ lines }, { row }, dice) => {
    const name = `part${lines.length}`;
    const body = lines.splice(row, 1 + dice.below(3), ['import', name]);
    lines.unshift([`(${name})`, '{'], ...body, ['}']);
  },
  ({ lines, files }, { row }, dice) => {
    const name = `custom/${lines.length}.part`;
    const body = lines.splice(row, 1 + dice.below(3), [
      'import',
      dice.pick([name, `/etc/coredns/${name}`, name.replace('part', '*')]),
    ]);
    if (!dice.oneIn(6)) files[`/etc/coredns/${name}`] = render(body);
  },
];

function mutate(draft: Draft, dice: Dice): void {
  const rows = [...draft.lines.keys()];
  if (rows.length === 0) return;
  // Lines of one word are mostly braces, so the longer of two is taken.
  const [row = 0] = [dice.pick(rows), dice.pick(rows)].sort(
    (a, b) => (draft.lines[b]?.length ?? 0) - (draft.lines[a]?.length ?? 0),
  );
  const line = draft.lines[row] ?? [];
  const column = dice.below(Math.max(line.length, 1));
  dice.pick(MUTATIONS)(draft, { row, line, column, word: line[column] ?? '' }, dice);
}

/** The same seed and index always give the same sample. */
export function generateSample(seed: number, index: number): Sample {
  const dice = new Dice(`${seed}/${index}`);
  const keys = dice.oneIn(3) ? dice.some(KEYS, 3) : ['.:53'];
  const lines = keys.flatMap((key) => serverBlock(key, dice)).map(words);
  const draft: Draft = { lines, files: { ...FILES }, env: { WORD: 'word' } };
  for (let count = dice.pick([0, 1, 1, 1, 1, 1, 2, 2]); count > 0; count--) mutate(draft, dice);
  return { corefile: render(draft.lines), files: draft.files, env: draft.env };
}
