import type { CorednsRelease } from '../../catalog/coredns-releases.js';
import type { Token } from '../lexer.js';
import type { ByRelease, Lifetime } from '../release.js';
import type { Line } from './line.js';

/** What one argument may be. */
export interface Value {
  /** A noun phrase, such as `a duration`. */
  readonly expects: string;
  /** Absent if any text will do. Never called for a word with an unknown variable. */
  readonly check?: (word: Token, line: Line) => void;
}

/** What follows the name of a plugin or an option. */
export interface Arguments {
  /**
   * `line` takes the rest of the line, a closing brace included. `counted` takes only as many tokens
   * as there are values, and leaves the others to be read as the next option.
   */
  readonly takes: 'line' | 'counted';
  readonly required: readonly Value[];
  readonly optional: readonly Value[];
  /** For any number of further arguments. */
  readonly rest: Value | undefined;
}

export interface OptionSpec extends Lifetime {
  readonly args: ByRelease<Arguments>;
  /** For what `args` cannot say. It runs only if they fit. */
  readonly check?: (line: Line) => void;
  /** A second one in the block is an error. */
  readonly once?: boolean;
  /** The first release in which it is deprecated, or has no effect. */
  readonly obsoleteFrom?: CorednsRelease;
  /** The fix where it is obsolete or removed. */
  readonly instead?: string;
}

/** One use of a plugin, as its setup read it. */
export interface Use {
  readonly line: Line;
  readonly options: readonly Line[];
  /** Every line was understood, and no import was missed. Only then can an option be said to be absent. */
  readonly whole: boolean;
  /** The plugin has more tokens after this use. */
  readonly followed: boolean;
}

/**
 * - `options`: its lines are options.
 * - `arguments`: its tokens are more arguments.
 * - `unread`: the plugin never looks for one, so `repeat` decides what the `{` does.
 * - `refused`: the `{` is taken as an argument, and is an error.
 */
export type BlockMode = 'options' | 'arguments' | 'unread' | 'refused';

export interface PluginSpec extends Lifetime {
  readonly args: ByRelease<Arguments>;
  /** A second use in one server block. `unread` starts, whatever it holds. */
  readonly repeat: ByRelease<'allowed' | 'error' | 'unread'>;
  /** By default `options` if it has any, and else `unread`. */
  readonly block?: ByRelease<BlockMode> | ((line: Line) => BlockMode);
  readonly options?: Readonly<Record<string, OptionSpec>>;
  readonly optionsIgnoreCase?: boolean;
  /** Any other line of the block: by default an `error`. An `entry` is left to `check`. */
  readonly otherLines?: ByRelease<'error' | 'ignored' | 'entry'>;
  /** Releases whose source suggests that a second setup, in any block, fails. This was not run. */
  readonly oncePerProcess?: Lifetime;
  /** It passes over tokens between its uses. */
  readonly skipsStrayTokens?: boolean;
  /** The fix where it is removed. */
  readonly instead?: string;
  /** For what spans several arguments or options. It runs only if the arguments fit. */
  readonly check?: (use: Use) => void;
  /** For what spans all its uses in a block. */
  readonly checkAll?: (uses: readonly Use[]) => void;
}

export type PluginTable = Readonly<Record<string, PluginSpec>>;

type Slot = Value | { readonly optional: Value } | { readonly many: Value };

export function optional(value: Value): Slot {
  return { optional: value };
}

/** Zero or more. */
export function many(value: Value): Slot {
  return { many: value };
}

function toArguments(takes: Arguments['takes'], slots: readonly Slot[]): Arguments {
  return {
    takes,
    required: slots.filter((slot) => 'expects' in slot),
    optional: slots.filter((slot) => 'optional' in slot).map((slot) => slot.optional),
    rest: slots.find((slot) => 'many' in slot)?.many,
  };
}

/** Where the Go source calls `RemainingArgs`. */
export function line(...slots: Slot[]): Arguments {
  return toArguments('line', slots);
}

/** Where the Go source calls `NextArg` once for each value. */
export function counted(...slots: Slot[]): Arguments {
  return toArguments('counted', slots);
}

export function oneOrMore(value: Value): Arguments {
  return line(value, many(value));
}

export function lastOption(use: Use, name: string): Line | undefined {
  return use.options.findLast((option) => option.name === name);
}
