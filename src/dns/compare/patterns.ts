// Makes up names that a rule matches. They are guesses, and each is checked against the rule before it is used.
import type { NameMatch } from '../../corefile/config.js';
import { compilePattern } from '../../go/regexp-engine.js';
import { under } from '../names.js';

const MAX_SAMPLES = 16;
const LONGEST_SAMPLE = 253;
// In the order that makes the most natural names.
const NAME_CHARACTERS = 'a1bcdefghijklmnopqrstuvwxyz023456789-_.'.split('');

const TOKEN =
  /\(\?[a-zA-Z-]*\)|\((?:\?P?<\w+>|\?[a-zA-Z-]*:)?|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pP]\{\w+\}|\\.|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gs;
const MATCHES_NO_TEXT = /^(?:[$^]|\\[AzbBQE]|\(\?.*\))$/;

/** Every choice is used at least once, which takes far fewer samples than every combination. */
function joined(heads: readonly string[], tails: readonly string[]): string[] {
  return Array.from({ length: Math.min(MAX_SAMPLES, Math.max(heads.length, tails.length)) }, (_, at) =>
    `${heads[at % heads.length] ?? ''}${tails[at % tails.length] ?? ''}`.slice(0, LONGEST_SAMPLE),
  );
}

function characterFor(token: string): string {
  if (/^[\w-]$/.test(token)) return token.toLowerCase();
  const pattern = compilePattern(token);
  return NAME_CHARACTERS.find((character) => pattern?.find(character) !== undefined) ?? '';
}

function repeated(samples: readonly string[], quantifier: string): string[] {
  const times = Math.max(1, Number(/\d+/.exec(quantifier)?.[0] ?? 1));
  const present = samples.map((sample) => sample.repeat(times).slice(0, LONGEST_SAMPLE));
  return /^(?:[*?]|\{0)/.test(quantifier) ? [...present, ''] : present;
}

interface OpenGroup {
  /** The samples of its finished alternatives. */
  done: string[];
  /** Those of the current alternative without its last item, and of that item. */
  head: string[];
  last: string[];
}

function samplesOf(pattern: string): string[] {
  const open = (): OpenGroup => ({ done: [], head: [''], last: [''] });
  const close = ({ done, head, last }: OpenGroup) => [...done, ...joined(head, last)].slice(0, MAX_SAMPLES);
  const outer: OpenGroup[] = [];
  let group = open();
  const append = (to: OpenGroup, last: string[]) => ({ ...to, head: joined(to.head, to.last), last });
  for (const token of pattern.match(TOKEN) ?? []) {
    if (MATCHES_NO_TEXT.test(token)) continue;
    if (token.startsWith('(')) {
      outer.push(group);
      group = open();
    } else if (token === ')') group = append(outer.pop() ?? open(), close(group));
    else if (token === '|') group = { ...open(), done: close(group) };
    else if (/^(?:[*+?]|\{\d)/.test(token)) group.last = repeated(group.last, token);
    // People write a bare dot between labels, and `.*` for a label.
    else group = append(group, token === '.' ? ['.', 'a'] : [characterFor(token)]);
  }
  return close(group);
}

export function matches({ how, text }: NameMatch, name: string): boolean {
  if (how === 'regex') return compilePattern(text)?.find(name) !== undefined;
  if (how === 'prefix') return name.startsWith(text);
  return how === 'suffix' ? name.endsWith(text) : name.includes(text);
}

function stemsOf({ how, text }: NameMatch): string[] {
  if (how !== 'regex') return [text];
  if (compilePattern(text) === undefined) return [];
  // Reading every dot as a dot, and every run of any character as a label, gives the name that was meant.
  const asMeant = text.replace(/\\.|\[[^\]]*\]|\.[*+]?/g, (token) =>
    token.startsWith('.') ? (token === '.' ? '\\.' : 'a') : token,
  );
  return [...new Set([...samplesOf(asMeant), ...samplesOf(text)])];
}

const isUsualName = (name: string): boolean =>
  name.length <= LONGEST_SAMPLE && /^(?:[\w-]{1,63}\.)+$/.test(name);

/** Gives names that may match: the rule's text as the start of a name in a zone, which may be the root. */
export function guessesFor(match: NameMatch): (zone: string) => string[] {
  const stems = stemsOf(match).map((stem) =>
    stem.startsWith('.') || match.how === 'suffix' ? `a${stem}` : stem,
  );
  return (zone) => stems.map((stem) => under(stem.replace(/\.$/, ''), zone)).filter(isUsualName);
}
