// All that a server block says, less what its plugins' specs declare to have no effect on answers.
// Two blocks with the same settings answer alike. A word counts unless a spec says otherwise, so a plugin or an
// option that nobody has thought about is never taken for harmless.
import { posix } from 'node:path';
import {
  configsOf,
  type DnsRecord,
  type ForwardConfig,
  type NameMatch,
  type PluginConfig,
} from '../../corefile/config.js';
import { PLUGINS } from '../../corefile/plugins/index.js';
import type { Release } from '../../corefile/release.js';
import { effectOfOption } from '../../corefile/setup/options.js';
import type { Effect } from '../../corefile/setup/spec.js';
import type { Directive, Option, ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { entryOf } from '../../text/maps.js';
import { upstreamText } from '../handlers/forward.js';
import { ancestry, isReverseZone } from '../names.js';

/** One use of a plugin. */
export interface Setting {
  readonly at: Position;
  /** Where the model's trace and outcomes may place it, as `lineOf` gives. */
  readonly lines: string[];
  /** The part that the model follows. */
  readonly configured: string;
  /** The rest, line by line. Each starts with the name of its plugin or option. */
  readonly words: readonly (readonly string[])[];
  /** If given, it leaves every name outside these zones alone. */
  readonly zones?: readonly string[] | undefined;
}

/** What a block's settings depend on, beside the block. */
export interface SettingsContext {
  readonly release: Release;
  readonly forwardsToItself: boolean;
  readonly dnsPorts: ReadonlySet<number>;
  /** The pod's files that differ between the two sides, each with a word that stands for its text on this side. */
  readonly changedFiles: ReadonlyMap<string, string>;
}

export const lineOf = ({ file, line }: Position): string => `${line} ${file}`;

const compareText = (one: string, other: string): number => Number(one > other) - Number(one < other);

// The fields whose order means nothing.
const SETS = new Set(['fallthrough', 'except', 'namespaces', 'nextOn', 'types', 'networks', 'servers']);

/** Of several aliases, the first is used. */
const rankOf = ({ type, data }: DnsRecord): string => (type.endsWith('NAME') ? type : `${type} ${data}`);

const inOrder = (records: readonly DnsRecord[]): DnsRecord[] =>
  records.toSorted((one, other) => compareText(rankOf(one), rankOf(other)));

/** A word's `%name` or `%interface` is not in its address. */
function upstreamsOf({ upstreams, isSequential }: ForwardConfig) {
  const texts = upstreams.map((each) => upstreamText(each) + (/%.*/.exec(each.word.text)?.[0] ?? ''));
  const hasChoice = upstreams.length > 1 || upstreams.some(({ kind }) => kind !== 'address');
  return { upstreams: isSequential ? texts : texts.sort(), isSequential: isSequential && hasChoice };
}

function canonical(key: string, value: unknown): unknown {
  if (typeof value === 'function') return (value as () => unknown)();
  if (key === 'at' || typeof value !== 'object' || value === null) return key === 'at' ? undefined : value;
  if (value instanceof Set) return [...value].sort();
  if (value instanceof Map)
    return [...(value as Map<string, unknown>)]
      .sort(([one], [other]) => compareText(one, other))
      .map(([name, each]) => [name, key === 'records' ? inOrder(each as DnsRecord[]) : each]);
  return Array.isArray(value) ? canonicalList(key, value) : canonicalObject(value);
}

/** Reverse look-ups point into one of the first zones, at the latest into the first that is no reverse one. */
function canonicalList(key: string, items: unknown[]): unknown[] {
  if (key === 'zones') {
    const first = (items as string[]).findIndex((zone) => !isReverseZone(zone));
    return [items.slice(0, first + 1), items.toSorted()];
  }
  return SETS.has(key) ? items.map(textOfConfig).sort() : items;
}

function canonicalObject(value: object): unknown {
  if ('line' in value && 'text' in value) return value.text;
  return 'upstreams' in value ? { ...value, ...upstreamsOf(value as ForwardConfig) } : value;
}

/** Equal for two parts of a configuration that mean the same, wherever they stand. */
export const textOfConfig = (part: unknown): string => JSON.stringify(part, canonical);

interface Part {
  readonly value: { readonly at: Position };
  readonly zones?: readonly string[] | undefined;
}

// A pattern without alternatives or unusual escapes, which ends in whole labels.
const ENDS_IN_ZONE = /^(?!.*(?:\||\\[\\Q])).*?\\\.((?:[a-z\d-]+\\\.){1,20})\$$/;

function zonesOfMatch({ how, text }: NameMatch): string[] | undefined {
  if (how === 'exact') return [text];
  if (how === 'suffix') return /^\../.test(text) ? [text.slice(1)] : undefined;
  const zone = how === 'regex' ? ENDS_IN_ZONE.exec(text)?.[1] : undefined;
  return zone === undefined ? undefined : [zone.replaceAll('\\', '')];
}

/** A configuration that gathers many uses is taken apart again, so that an edit is placed at its own line. */
function partsOf(config: PluginConfig): Part[] {
  if (config.kind === 'template') return config.templates.map((value) => ({ value, zones: value.zones }));
  if (config.kind === 'forward')
    return [
      {
        value: config,
        zones: config.nextOn.length + config.fallthrough.length > 0 ? undefined : [config.zone],
      },
    ];
  if (config.kind !== 'rewrite') return [{ value: config }];
  return config.rules.map((value) => ({
    value,
    zones: value.then === 'stop' && 'match' in value && value.match ? zonesOfMatch(value.match) : undefined,
  }));
}

/** Sorts each run of uses of which no two can take the same name, since their order then means nothing. */
function inCanonicalOrder(settings: readonly Setting[]): Setting[] {
  const runs: Setting[][] = [];
  let [taken, above] = [new Set<string>(), new Set<string>()];
  for (const setting of settings) {
    const { zones = ['.'] } = setting;
    const overlaps = zones.some((zone) => above.has(zone) || ancestry(zone).some((each) => taken.has(each)));
    if (overlaps || runs.length === 0) {
      runs.push([]);
      [taken, above] = [new Set(), new Set()];
    }
    runs.at(-1)?.push(setting);
    for (const zone of zones) taken.add(zone);
    for (const zone of zones.flatMap(ancestry)) above.add(zone);
  }
  return runs.flatMap((run) => run.sort((one, other) => compareText(one.configured, other.configured)));
}

const isUnread = (config: PluginConfig): boolean =>
  config.kind === 'opaque' ||
  (config.kind === 'zone-files' && [...config.contents.values()].some((read) => read() === 'unread'));

/** The reply that one client or type got is kept for others. */
const dependsOnAsker = (config: PluginConfig): boolean =>
  config.kind === 'rewrite'
    ? config.rules.some(({ field }) => field !== 'name' && field !== 'ttl')
    : ['acl', 'autopath', 'fixed', 'opaque'].includes(config.kind);

/** Whether a plugin that has no effect by itself has one here. */
function mattersHere(
  name: string,
  configs: readonly PluginConfig[],
  block: ServerBlock,
  context: SettingsContext,
) {
  if (name === 'cache') return block.plugins.some(dependsOnAsker);
  // It ends the process on a loop, and as the last plugin it keeps `file` from being the last.
  if (name === 'loop') return context.forwardsToItself || block.plugins.at(-1)?.kind === 'loop';
  return configsOf([{ plugins: configs }], 'http-endpoint').some(({ port = -1 }) =>
    context.dnsPorts.has(port),
  );
}

const wordsOfLine = ({ name, args }: Option): string[] => [name, ...args].map(({ text }) => text);
const counts = (effect: Effect | undefined): boolean => effect !== 'none' && effect !== 'configured';

function wordsOf(use: Directive, isVerbatim: boolean, { release }: SettingsContext): string[][] {
  const spec = PLUGINS.get(use.name.text);
  const whole = use.tokens ? [use.tokens.map(({ text }) => text)] : [];
  if (spec === undefined || isVerbatim) return [...[use, ...use.options].map(wordsOfLine), ...whole];
  const options = use.options.filter(({ name }) => counts(effectOfOption(spec, name.text, release)));
  if (spec.effect === 'configured') options.sort((one, other) => compareText(one.name.text, other.name.text));
  return [...(counts(spec.effect) ? [use] : []), ...options].map(wordsOfLine);
}

/** What is not read may open any file. Otherwise a word names it, perhaps without its ending. */
function filesRead(
  words: readonly string[][],
  readsAny: boolean,
  { changedFiles }: SettingsContext,
): string[][] {
  const text = words.flat().join(' ');
  return [...changedFiles]
    .filter(([path]) => readsAny || text.includes(posix.parse(path).name))
    .map(([path, version]) => ['file', path, version]);
}

/** An import that was not read may hold more lines of a use, or another use that comes first. */
const importsAround = (index: number, mayRepeat: boolean, { unreadImports = [] }: ServerBlock) =>
  unreadImports.filter(({ usesBefore, wordsBefore }) =>
    wordsBefore === undefined ? mayRepeat && usesBefore <= index : usesBefore === index,
  );

/** What is placed at no use of the plugin goes with the first. */
function partsByUse(
  configs: readonly PluginConfig[],
  uses: readonly Directive[],
): Map<Position | undefined, Part[]> {
  const parts = new Map<Position | undefined, Part[]>(uses.map(({ name }) => [name, []]));
  for (const part of configs.flatMap(partsOf))
    (parts.get(part.value.at) ?? parts.get(uses[0]?.name))?.push(part);
  return parts;
}

/** `uses` are by their place among the block's directives. */
function pluginSettings(
  name: string,
  uses: ReadonlyMap<number, Directive>,
  block: ServerBlock,
  context: SettingsContext,
): Setting[] {
  const { effect, repeat } = PLUGINS.get(name) ?? {};
  const configs = block.plugins.filter(({ plugin }) => plugin === name);
  const isOpen = !PLUGINS.has(name) || configs.some(isUnread);
  const isNeeded = mattersHere(name, configs, block, context);
  if (effect === 'none' && !isOpen && !isNeeded) return [];
  const parts = partsByUse(configs, [...uses.values()]);
  // Where a line names no zones, they are the block's keys.
  const keys = counts(effect) || isOpen ? block.keys.map(({ zone }) => zone).join(' ') : '';
  const settings: Setting[] = [];
  uses.forEach((use, index) => {
    const imports = importsAround(index, context.release.pick(repeat) !== 'error', block);
    const own = wordsOf(use, isOpen || imports.some(({ wordsBefore }) => wordsBefore !== undefined), context);
    const words = [
      // A TTL is the only number that these plugins take.
      ...(isNeeded ? [wordsOfLine(use).filter((word) => !/^\d+$/.test(word))] : []),
      ...own,
      ...imports.map(({ target, wordsBefore }) => ['import', target, String(wordsBefore)]),
      ...filesRead(own, isOpen, context),
    ];
    const [part, ...more] = parts.get(use.name) ?? [];
    const lines = [use, ...use.options].map((each) => lineOf(each.name));
    const configured = textOfConfig([part?.value, more, keys]);
    if (part === undefined && words.length === 0) for (const line of lines) settings[0]?.lines.push(line);
    else
      settings.push({
        at: use.name,
        lines,
        configured,
        words,
        zones: more.length === 0 ? part?.zones : undefined,
      });
  });
  return inCanonicalOrder(settings);
}

/** By plugin, in the order in which they take effect. */
export function settingsOf(block: ServerBlock, context: SettingsContext): Map<string, Setting[]> {
  const uses = new Map<string, Map<number, Directive>>();
  for (const [index, use] of block.directives.entries())
    entryOf(uses, use.name.text, () => new Map()).set(index, use);
  return new Map([...uses].map(([name, each]) => [name, pluginSettings(name, each, block, context)]));
}
