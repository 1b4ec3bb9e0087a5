import type { CorednsRelease } from '../../catalog/coredns-releases.js';
import type { PluginConfig } from '../config.js';
import type { ByRelease, Lifetime } from '../release.js';
import type { Arguments, Line, Value } from './line.js';

/**
 * What a line does to answers. Without one, `diff` takes any change of its words for undecided, and `migrate`
 * takes dropping it for a loss.
 * - `none`: it decides logs, metrics, TTLs or speed.
 * - `tuning`: the same names resolve while nothing fails, so `migrate` may drop it.
 * - `configured`: `configure` returns all that it does, so `diff` compares that and not its words.
 */
export type Effect = 'none' | 'tuning' | 'configured';

export interface OptionSpec extends Lifetime {
  readonly effect?: ByRelease<Effect | undefined>;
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
  readonly isFullyRead: boolean;
  /** The plugin has more tokens after this use. */
  readonly followed: boolean;
}

/** The uses of one plugin in a server block, in the order written. */
export type Uses = readonly [Use, ...Use[]];

/**
 * - `options`: its lines are options.
 * - `arguments`: its tokens are more arguments.
 * - `unread`: the plugin never looks for one, so `repeat` decides what the `{` does.
 * - `refused`: the `{` is taken as an argument, and is an error.
 */
export type BlockMode = 'options' | 'arguments' | 'unread' | 'refused';

export interface PluginSpec extends Lifetime {
  /** Of its own line. `none` and `tuning` also hold for the options that have no effect of their own. */
  readonly effect?: Effect;
  /** Its source was read as it stood before its first release, so a fault in its lines only warns. */
  readonly isUnconfirmed?: boolean;
  /** The plugin that it comes after, for one that answers and whose place in the order has moved. */
  readonly follows?: ByRelease<string>;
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
  /** What it is set up to do. It also runs on uses with faults. Without it, the plugin may take any name. */
  readonly configure?: (uses: Uses) => readonly PluginConfig[];
}

type ArgumentSlot = Value | { readonly optional: Value } | { readonly many: Value };

export function optional(value: Value): ArgumentSlot {
  return { optional: value };
}

/** Zero or more. */
export function many(value: Value): ArgumentSlot {
  return { many: value };
}

function toArguments(takes: Arguments['takes'], slots: readonly ArgumentSlot[]): Arguments {
  return {
    takes,
    required: slots.filter((slot) => 'expects' in slot),
    optional: slots.filter((slot) => 'optional' in slot).map((slot) => slot.optional),
    rest: slots.find((slot) => 'many' in slot)?.many,
  };
}

/** Where the Go source calls `RemainingArgs`. */
export function line(...slots: ArgumentSlot[]): Arguments {
  return toArguments('line', slots);
}

/** Where the Go source calls `NextArg` once for each value. */
export function fixedCount(...slots: ArgumentSlot[]): Arguments {
  return toArguments('fixed-count', slots);
}

export function oneOrMore(value: Value): Arguments {
  return line(value, many(value));
}

export function lastOption(use: Use, name: string): Line | undefined {
  return use.options.findLast((option) => option.name === name);
}
