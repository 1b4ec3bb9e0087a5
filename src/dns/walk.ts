// One question's way through a server, and the words that every handler uses to describe it.
import type { PluginConfig } from '../corefile/config.js';
import type { ServerBlock, ServerConfig } from '../corefile/types.js';
import type { Word } from '../corefile/words.js';
import { covers } from '../corefile/zones.js';
import { type CompiledPattern, compilePattern } from '../go/regexp-engine.js';
import { mayMatch, type RequiredText, requiredText } from '../go/regexp-literals.js';
import { entryOf } from '../text/maps.js';
import type { StepBudget } from './budget.js';
import type { Decider, Doubt, Ending, Outcome, Question, Surroundings, TraceStep } from './types.js';

// A pattern runs in its size times the name's length. This many of those units cost about one step.
const PATTERN_UNITS_PER_STEP = 64;
// Zones, rules and strings are compared as text, which is far cheaper than a step.
export const ZONES_PER_STEP = 16;
export const CHARACTERS_PER_STEP = 256;

/** Each way that a question can end. There is one, unless something on the way cannot be decided. */
export type Outcomes = readonly Outcome[];

export interface Walk {
  readonly config: ServerConfig;
  readonly surroundings: Surroundings;
  readonly budget: StepBudget;
  readonly trace: TraceStep[];
  /** Sends a question to one of the server's own listeners. Undefined if there is none. */
  readonly resend: (question: Question, via: Word) => Outcomes | undefined;
}

/** A plugin's turn in the chain of a server block. */
export interface Turn extends Walk {
  readonly block: ServerBlock;
  readonly following: PluginConfig | undefined;
  /** Asks the rest of the chain. */
  readonly next: (question: Question) => Outcomes;
}

/** Undefined passes the question on as it is. */
export type Handler<Config> = (config: Config, question: Question, turn: Turn) => Outcomes | undefined;

export function note({ trace }: Walk, { plugin, at }: Decider, step: string): void {
  trace.push({ plugin, at, step });
}

export const end = ({ plugin, at }: Decider, question: Question, ending: Ending): Outcomes => [
  { ...ending, plugin, at, question, doubts: [] },
];

/** Outcomes that hold only if something undecided goes one way. */
export const given = (doubt: Doubt, outcomes: Outcomes): Outcomes =>
  outcomes.map((outcome) => ({ ...outcome, doubts: [doubt, ...outcome.doubts] }));

/** For what may take the question, or may let it go on to `otherwise`. */
export function undecided(by: Decider, question: Question, reason: string, otherwise: Outcomes): Outcomes {
  const doubt = { about: 'plugin', reason, at: by.at } as const;
  return given(doubt, [...end(by, question, { outcome: 'unknown', reason }), ...otherwise]);
}

/** Whether a plugin only returned the code, so that the server writes the reply past the earlier plugins. */
export const isUnwritten = (outcome: Outcome, { destination }: Question): boolean =>
  outcome.outcome === 'rcode' &&
  (outcome.rcode === 'SERVFAIL' || outcome.cause === 'end-of-chain') &&
  outcome.question.destination === destination;

/** The longest of the zones that holds the name. */
export function zoneFor(zones: readonly string[], name: string, { budget }: Walk): string | undefined {
  budget.spend(zones.length / ZONES_PER_STEP);
  let longest: string | undefined;
  for (const zone of zones) if (zone.length > (longest?.length ?? 0) && covers(zone, name)) longest = zone;
  return longest;
}

export const isIn = (zones: readonly string[], name: string, walk: Walk): boolean =>
  zoneFor(zones, name, walk) !== undefined;

// By server, since a large Corefile has more patterns than stay compiled.
const requiredTexts = new WeakMap<ServerConfig['blocks'], Map<string, RequiredText>>();

export interface PatternMatch extends Pick<CompiledPattern, 'groupNames'> {
  readonly groups: readonly (string | undefined)[];
}

export const NOT_RUN = Symbol('a pattern that cannot be run');

/** Undefined where the pattern does not match. */
export function search(text: string, name: string, walk: Walk): PatternMatch | typeof NOT_RUN | undefined {
  const { config, budget } = walk;
  const known = entryOf(requiredTexts, config.blocks, () => new Map());
  const required = entryOf(known, text, () => requiredText(text));
  budget.spend(text.length / CHARACTERS_PER_STEP);
  if (!mayMatch(required, name)) return undefined;
  budget.compile(text);
  const pattern = compilePattern(text);
  if (pattern === undefined) return NOT_RUN;
  budget.spend(1 + (pattern.size * name.length) / PATTERN_UNITS_PER_STEP);
  const groups = pattern.find(name);
  return groups && { groups, groupNames: pattern.groupNames };
}
