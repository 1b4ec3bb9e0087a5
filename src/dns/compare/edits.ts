// Where two servers differ in anything that may change an answer. Only if there is no such edit are they the same.
import { configsOf } from '../../corefile/config.js';
import type { ServerBlock, ServerKey } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { entryOf } from '../../text/maps.js';
import { quotedWord } from '../../text/printable.js';
import { hasNoChain } from '../chain.js';
import { wayBack } from '../handlers/forward.js';
import { hostsOf, isUnreachable } from '../listeners.js';
import type { ComparedServer } from './askers.js';
import { lineOf, type Setting, type SettingsContext, settingsOf } from './settings.js';

/** Before and after. */
export type Sides<Item> = readonly [Item, Item];

export const onSides = <Item, Result>(
  sides: Sides<Item>,
  make: (item: Item, side: 0 | 1) => Result,
): Sides<Result> => [make(sides[0], 0), make(sides[1], 1)];

export interface Edit {
  /** A clause, such as `"forward" changed`. */
  readonly what: string;
  readonly at: Sides<Position | undefined>;
  readonly lines: Sides<readonly string[]>;
  /** It is in words that the model does not follow, so no change that the model shows is all of it. */
  readonly isUnmodelled: boolean;
}

export interface ComparedSide {
  readonly server: ComparedServer;
  /** What the plugin there says that the model does not follow. */
  wordsAt(at: Position | undefined): string;
}

export class ServerSettings implements ComparedSide {
  readonly server: ComparedServer;
  readonly #blocks: ReadonlyMap<ServerBlock, ReadonlyMap<string, readonly Setting[]>>;
  readonly #words = new Map<string, string>();

  constructor(server: ComparedServer, changedFiles: SettingsContext['changedFiles']) {
    const { config, surroundings = {} } = server;
    const upstreams = configsOf(config.blocks, 'forward').flatMap((each) => each.upstreams);
    const context = {
      release: config.release,
      changedFiles,
      forwardsToItself: upstreams.some((each) => wayBack(each, surroundings) !== undefined),
      dnsPorts: new Set(config.blocks.flatMap(({ keys }) => keys.map(({ port }) => port))),
    };
    this.server = server;
    this.#blocks = new Map(config.blocks.map((block) => [block, settingsOf(block, context)]));
    for (const settings of this.#blocks.values())
      for (const { lines, words } of [...settings.values()].flat().filter(({ words }) => words.length > 0)) {
        const text = JSON.stringify(words);
        for (const line of lines) this.#words.set(line, text);
      }
  }

  of(block: ServerBlock): ReadonlyMap<string, readonly Setting[]> {
    return this.#blocks.get(block) ?? new Map();
  }

  wordsAt(at: Position | undefined): string {
    return (at && this.#words.get(lineOf(at))) ?? '';
  }
}

const editOf = (
  what: string,
  places: Sides<readonly Pick<Setting, 'at' | 'lines'>[]>,
  isUnmodelled = false,
): Edit => ({
  what,
  at: onSides(places, ([first]) => first?.at),
  lines: onSides(places, (each) => each.flatMap(({ lines }) => lines)),
  isUnmodelled,
});

/** The items that the other side has too, in their own order, and the rest. */
function matched<Item>(sides: Sides<readonly Item[]>, keyOf: (item: Item) => string) {
  const keyed = onSides(sides, (items) => items.map((item) => ({ item, key: keyOf(item) })));
  return onSides(keyed, (own, side) => {
    const left = new Map<string, number>();
    for (const { key } of keyed[1 - side] ?? []) left.set(key, (left.get(key) ?? 0) + 1);
    const [shared, alone]: Sides<typeof own> = [[], []];
    for (const each of own) {
      const count = left.get(each.key) ?? 0;
      left.set(each.key, count - 1);
      (count > 0 ? shared : alone).push(each);
    }
    return { shared, alone: alone.map(({ item }) => item) };
  });
}

function changeOf(plugin: string, before: Setting | undefined, after: Setting | undefined): Edit {
  const places = onSides([before, after], (each) => (each ? [each] : []));
  if (!before || !after) return editOf(`${plugin} was ${before ? 'removed' : 'added'}`, places);
  const [old, current] = matched([before.words, after.words], (line) => JSON.stringify(line));
  const [name, path = ''] = current.alone[0] ?? old.alone[0] ?? [];
  const isUnmodelled = JSON.stringify(before.words) !== JSON.stringify(after.words);
  if (name === 'file' && path.startsWith('/'))
    return editOf(`the file ${quotedWord(path)} changed, which ${plugin} may read`, places, true);
  const option = name === undefined || quotedWord(name) === plugin ? '' : `${quotedWord(name)} of `;
  return editOf(`${option}${plugin} changed`, places, isUnmodelled);
}

function pluginEdits(name: string, sides: Sides<readonly Setting[]>): Edit[] {
  const plugin = quotedWord(name);
  const [old, current] = matched(sides, ({ configured, words }) => configured + JSON.stringify(words));
  const edits = Array.from({ length: Math.max(old.alone.length, current.alone.length) }, (_, at) =>
    changeOf(plugin, old.alone[at], current.alone[at]),
  );
  const moved = onSides([old, current], ({ shared }) =>
    shared.filter((_, at) => old.shared[at]?.key !== current.shared[at]?.key).map(({ item }) => item),
  );
  return moved[0].length === 0
    ? edits
    : [...edits, editOf(`the order of the ${plugin} lines changed`, moved)];
}

const keysOf = ({ keys }: ServerBlock) => keys.map(({ word }) => ({ at: word, lines: [lineOf(word)] }));

function blockEdits(blocks: Sides<ServerBlock>, servers: Sides<ServerSettings>): Edit[] {
  const settings = onSides(blocks, (block, side) => servers[side].of(block));
  const names = new Set(settings.flatMap((each) => [...each.keys()]));
  const edits = [...names].flatMap((name) =>
    pluginEdits(
      name,
      onSides(settings, (each) => each.get(name) ?? []),
    ),
  );
  const imports = onSides(blocks, ({ unreadImports = [] }) =>
    unreadImports.map(({ target }) => target).join(),
  );
  if (imports[0] !== imports[1])
    edits.push(editOf('an import of files that are not in sight changed', onSides(blocks, keysOf), true));
  if (edits.length === 0 && hasNoChain(blocks[0]) !== hasNoChain(blocks[1]))
    edits.push(editOf('the server block got its first plugin, or lost its last', onSides(blocks, keysOf)));
  return edits;
}

/** By socket and zone, the blocks that are tried there in turn. */
function servedBy({ server: { config } }: ServerSettings) {
  const served = new Map<string, { key: ServerKey; block: ServerBlock }[]>();
  for (const block of config.blocks)
    for (const host of hostsOf(block))
      for (const key of block.keys) {
        const isPlain = key.word.unknown !== true && !isUnreachable(key, config.release);
        const id = [key.scheme, host, key.port, key.zone, isPlain ? '' : key.word.text].join(' ');
        entryOf(served, id, () => []).push({ key, block });
      }
  return served;
}

const viewOf = ({ block }: { block: ServerBlock }): string => configsOf([block], 'view')[0]?.name ?? '';

export function editsBetween(servers: Sides<ServerSettings>): Edit[] {
  const served = onSides(servers, servedBy);
  const edits: Edit[][] = [];
  const compared = new Map<ServerBlock, Set<ServerBlock>>();
  for (const id of new Set(served.flatMap((each) => [...each.keys()]))) {
    const lists = onSides(served, (each) => each.get(id) ?? []);
    const [old, current] = matched(lists, viewOf);
    if (JSON.stringify(lists[0].map(viewOf)) !== JSON.stringify(lists[1].map(viewOf))) {
      const places = onSides(lists, (each) =>
        each.map(({ key }) => ({ at: key.word, lines: [lineOf(key.word)] })),
      );
      const key = quotedWord((lists[1][0] ?? lists[0][0])?.key.word.text ?? '');
      edits.push([editOf(`which server blocks serve ${key}, or on which addresses, changed`, places)]);
    }
    const [before, after] = onSides([old, current], ({ shared }) =>
      shared.toSorted((one, other) => one.key.localeCompare(other.key)).map(({ item }) => item.block),
    );
    for (const [at, block] of before.entries()) {
      const [twin = block, done] = [after[at], entryOf(compared, block, () => new Set())];
      if (!done.has(twin)) edits.push(blockEdits([block, twin], servers));
      done.add(twin);
    }
  }
  const [old, current] = onSides(servers, ({ server }) => JSON.stringify(server.config.unreadParts ?? []));
  const unread = editOf(
    'an import of files that are not in sight, or a snippet that they may use, changed',
    [[], []],
    true,
  );
  return [...edits.flat(), ...(old === current ? [] : [unread])];
}
