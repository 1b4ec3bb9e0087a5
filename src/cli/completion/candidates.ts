// What may come next on a command line. It is read from the commands themselves, so it cannot go stale.
import type { Argument, Command, Option } from 'commander';

/** What the shell adds by itself. The numbers are Cobra's ShellCompDirective, which kubectl expects of a plugin. */
export const SHELL_ADDS = { files: 0, nothing: 4, folders: 16 } as const;

interface Candidates {
  readonly words: readonly { readonly word: string; readonly description?: string }[];
  readonly shellAdds: number;
}

/** By the value's name in the help, as in `--policy <file>`. */
const PATH_VALUES = new Map<string, number>([
  ['file', SHELL_ADDS.files],
  ['path', SHELL_ADDS.files],
  ['old', SHELL_ADDS.files],
  ['new', SHELL_ADDS.files],
  ['folder', SHELL_ADDS.folders],
]);

const only = (words: Candidates['words']): Candidates => ({ words, shellAdds: SHELL_ADDS.nothing });

function values(name: string, choices: readonly string[] = []): Candidates {
  return { words: choices.map((word) => ({ word })), shellAdds: PATH_VALUES.get(name) ?? SHELL_ADDS.nothing };
}

const valuesOfOption = ({ flags, argChoices }: Option) => values(/<(\w+)/.exec(flags)?.[1] ?? '', argChoices);

function optionWithValue(command: Command, flag: string | undefined): Option | undefined {
  if (flag === undefined) return undefined;
  return command.options.find(({ long, short, required }) => required && [long, short].includes(flag));
}

function flagsOf(command: Command): Candidates {
  const options = command.createHelp().visibleOptions(command);
  return only(options.flatMap(({ long, description }) => (long ? [{ word: long, description }] : [])));
}

function commandsOf(program: Command): Candidates {
  const commands = program.createHelp().visibleCommands(program);
  return only(commands.map((command) => ({ word: command.name(), description: command.description() })));
}

function nextArgument(command: Command, before: readonly string[]): Argument | undefined {
  const given = before.filter(
    (word, index) => !/^-./.test(word) && !optionWithValue(command, before[index - 1]),
  );
  return command.registeredArguments.find(({ variadic }, index) => variadic || index === given.length);
}

function withinCommand(command: Command, before: readonly string[], typed: string): Candidates {
  const option = optionWithValue(command, /^(--[^=]+)=/.exec(typed)?.[1] ?? before.at(-1));
  if (option) return valuesOfOption(option);
  const argument = typed.startsWith('-') ? undefined : nextArgument(command, before);
  return argument ? values(argument.name(), argument.argChoices) : flagsOf(command);
}

function candidates(program: Command, [name, ...rest]: readonly string[], typed: string): Candidates {
  if (name === undefined || name === 'help')
    return typed.startsWith('-') ? flagsOf(program) : commandsOf(program);
  const command = program.commands.find((known) => known.name() === name);
  if (command === undefined) return only([]);
  return command.commands.length > 0 ? candidates(command, rest, typed) : withinCommand(command, rest, typed);
}

/**
 * Completes the last of `words`, in Cobra's format: a line for each candidate, with a tab before its
 * description, and then a colon and what the shell adds. After `--flag=` the candidates are the bare values.
 */
export function completeLine(program: Command, words: readonly string[]): string {
  const typed = words.at(-1) ?? '';
  const found = candidates(program, words.slice(0, -1), typed);
  const start = typed.replace(/^--[^=]+=/, '');
  const lines = found.words
    .filter(({ word }) => word.startsWith(start))
    .map(({ word, description }) => (description ? `${word}\t${description}` : word));
  return [...lines, `:${found.shellAdds}`, ''].join('\n');
}
