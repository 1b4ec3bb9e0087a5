// A Go program exits on a command line that it does not understand. The parsing is that of Go's flag package.
import gte from 'semver/functions/gte.js';
import { EXITING_FLAGS } from '../../catalog/coredns-image.js';
import { processOf } from '../../model/process.js';
import type { DnsPod } from '../../model/server.js';
import { entryOf, remembering } from '../../text/maps.js';
import { quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { Fault } from '../rule.js';

const TRUE = /^(?:1|t|T|true|TRUE|True)$/;
const FALSE = /^(?:0|f|F|false|FALSE|False)$/;

interface Flag {
  readonly name: string;
  readonly takesValue: boolean;
  readonly since?: string;
  readonly removedIn?: string;
}

interface Program {
  readonly name: string;
  readonly version: string | undefined;
  readonly flags: readonly Flag[];
  /** Accepted too, but not worth naming. */
  readonly unlisted: readonly Flag[];
  readonly valueFault: (name: string, value: string) => string | undefined;
}

type Words = readonly (string | undefined)[];

interface Refusal {
  readonly index: number;
  readonly identity: string;
  readonly message: string;
}

const byVersion = new WeakMap<readonly Flag[], (version: string | undefined) => Flag[]>();

const isIn = ({ since, removedIn }: Flag, version: string | undefined): boolean =>
  version === undefined ||
  ((since === undefined || gte(version, since)) && (removedIn === undefined || !gte(version, removedIn)));

/** Those that this version has. An unknown version may have any. */
export const flagsOf = (flags: readonly Flag[], version: string | undefined): readonly Flag[] =>
  entryOf(byVersion, flags, () => remembering((each) => flags.filter((flag) => isIn(flag, each))))(version);

function unknownFlag(name: string, program: Program): string {
  const accepted = program.flags.map((flag) => `-${flag.name}`);
  const fix = /\s/.test(name)
    ? 'Give the flag and its value as two items of the list.'
    : `Remove it${name === 'log' ? ', and put "log" in the Corefile to log queries' : ''}.`;
  const release = [program.name, program.version].join(' ').trim();
  return `${release} has no flag ${quoted(`-${name}`)}, and exits on it. It takes ${listOf(accepted, 'and')}. ${fix}`;
}

function switchFault(name: string, program: Program, value = 'true'): string | undefined {
  if (FALSE.test(value)) return undefined;
  if (!TRUE.test(value))
    return `-${name} takes true or false, and ${program.name} exits on ${quoted(value)}. Remove the value.`;
  return EXITING_FLAGS.includes(name)
    ? `With -${name}, ${program.name} prints and exits instead of serving. Remove it.`
    : undefined;
}

function strayArgument(word: string, index: number, program: Program): Refusal {
  const fix =
    TRUE.test(word) || FALSE.test(word)
      ? `Join it to its flag, as in "-flag=${word}".`
      : 'Remove it, or put its flag before it, as in ["-conf", "/etc/coredns/Corefile"].';
  const message = `${program.name} takes only flags, and exits on the argument ${quoted(word)}. ${fix}`;
  return { index, identity: `argument ${word}`, message };
}

/** What is wrong with the flag at `index`, and how many words it takes up. */
function readFlag(words: Words, index: number, program: Program) {
  const [, name = '', inline] = /^--?([^=]*)(?:=(.*))?$/s.exec(words[index] ?? '') ?? [];
  const flag = EXITING_FLAGS.includes(name)
    ? { takesValue: false }
    : [...program.flags, ...program.unlisted].find((each) => each.name === name);
  if (flag === undefined) return { name, message: unknownFlag(name, program) };
  if (!flag.takesValue) return { name, length: 1, message: switchFault(name, program, inline) };
  const length = inline === undefined ? 2 : 1;
  if (index + length > words.length)
    return {
      name,
      message: `-${name} has no value, so ${program.name} exits. Add the value, or remove the flag.`,
    };
  const value = inline ?? words[index + 1];
  return { name, length, message: value === undefined ? undefined : program.valueFault(name, value) };
}

/** Nothing can be said past a word that a variable decides, or a flag that may or may not take a value. */
function refusals(words: Words, start: number, program: Program): Refusal[] {
  const found: Refusal[] = [];
  for (let index = start; index < words.length;) {
    const at = words[index] === '--' ? index + 1 : index;
    const word = words[at];
    if (word === undefined) break;
    if (at > index || !/^-./s.test(word)) return [...found, strayArgument(word, at, program)];
    const { name, message, length = Infinity } = readFlag(words, index, program);
    if (message !== undefined) found.push({ index, identity: `flag ${name}`, message });
    index += length;
  }
  return found;
}

export function flagFaults({ workload, container, path }: DnsPod, program: Program): Fault[] {
  const { length } = container.command;
  const { words } = processOf(container, false);
  return refusals(words, Math.min(length, 1), program).map(({ index, ...fault }) => {
    const field = index < length ? `command/${index}` : `args/${index - length}`;
    return { ...fault, place: { object: workload, path: `${path}/${field}` } };
  });
}
