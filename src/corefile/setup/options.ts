import { quotedWord } from '../../text/printable.js';
import type { Objection } from '../objection.js';
import type { Release } from '../release.js';
import type { Token } from '../syntax/lexer.js';
import type { Dispenser } from './dispenser.js';
import { Line, type SetupContext, type Arguments } from './line.js';
import type { Effect, OptionSpec, PluginSpec } from './spec.js';

type OptionObjection = Pick<Objection, 'code' | 'complaint' | 'fix' | 'change' | 'choices'>;

export function takeArguments(tokens: Dispenser, { takes, required, optional }: Arguments): Token[] {
  return takes === 'line' ? tokens.takeLine() : tokens.takeArguments(required.length + optional.length);
}

/** What a word in the plugin's block stands for, in whichever releases have it. */
export function findOption(
  { options = {}, optionsIgnoreCase = false }: PluginSpec,
  word: string,
): { name: string; spec: OptionSpec } | undefined {
  const name = optionsIgnoreCase ? word.toLowerCase() : word;
  const spec = Object.hasOwn(options, name) ? options[name] : undefined;
  return spec && { name, spec };
}

/** Of a line in the plugin's block. */
export function effectOfOption(plugin: PluginSpec, word: string, release: Release): Effect | undefined {
  const option = findOption(plugin, word)?.spec;
  const isArgument = option === undefined && (plugin.options === undefined || plugin.otherLines === 'entry');
  const inherited = isArgument || plugin.effect !== 'configured' ? plugin.effect : undefined;
  return release.pick(option?.effect) ?? inherited;
}

/** Reads the block of one use of a plugin. */
export class OptionReader {
  readonly options: Line[] = [];
  /** The options that do not start a line, whether or not this release has them. */
  readonly inlineOptions: Token[] = [];
  /** False once a line was not understood. */
  isFullyRead = true;
  readonly #spec: PluginSpec;
  readonly #tokens: Dispenser;
  readonly #context: SetupContext;
  /** The option before this one on the same line. */
  #previous: Line | undefined;
  #onceOnly: Set<string> | undefined;
  #reportedMissingBrace = false;

  constructor(spec: PluginSpec, tokens: Dispenser, context: SetupContext) {
    this.#spec = spec;
    this.#tokens = tokens;
    this.#context = context;
  }

  run(): this {
    for (let head = this.#tokens.nextInBlock(); head !== undefined; head = this.#tokens.nextInBlock()) {
      const option = findOption(this.#spec, head.text);
      if (this.#tokens.atLineStart) this.#previous = undefined;
      else if (option !== undefined) this.inlineOptions.push(head);
      if (option !== undefined && this.#context.release.has(option.spec))
        this.#option(head, option.name, option.spec);
      else this.#otherLine(head, option?.spec);
    }
    return this;
  }

  #option(head: Token, name: string, option: OptionSpec): void {
    const { release } = this.#context;
    const args = release.pick(option.args);
    const line = new Line(this.#context, head, name, takeArguments(this.#tokens, args));
    if (line.expect(args)) option.check?.(line);
    if (option.once === true) this.#checkOnce(line);
    if (option.obsoleteFrom !== undefined && release.atLeast(option.obsoleteFrom)) {
      const fate = option.removedIn === undefined ? '' : `, and is an error from ${option.removedIn}`;
      const complaint = `is obsolete since CoreDNS ${option.obsoleteFrom}${fate}`;
      line.lint(head, complaint, option.instead ?? 'remove the option', {
        code: 'obsolete-option',
        ...this.#identity(head),
      });
    }
    this.options.push(line);
    this.#previous = line;
    if (!line.faulty) return;
    this.isFullyRead = false;
    if (this.#tokens.atUseEnd) this.#tokens.skipUse();
    else this.#skipOption(0);
  }

  /** After a fault: passes the rest of the line, unless another option follows the words that this one still takes. */
  #skipOption(words: number | undefined): Token[] {
    return this.#tokens.skipLine(
      (next, passed) => passed === words && findOption(this.#spec, next.text) !== undefined,
    );
  }

  #checkOnce(line: Line): void {
    this.#onceOnly ??= new Set();
    if (this.#onceOnly.has(line.name)) line.conflict('more than once', 'keep one');
    this.#onceOnly.add(line.name);
  }

  #otherLine(head: Token, option: OptionSpec | undefined): void {
    const treatment = this.#context.release.pick(this.#spec.otherLines ?? 'error');
    const line = new Line(this.#context, head, '', []);
    if (treatment === 'entry') {
      line.args = this.#tokens.takeLine();
      this.options.push(line);
    } else if (head.unknown === true) {
      this.isFullyRead = false;
      this.#tokens.skipLine();
      this.#context.sink({
        level: 'uncertain',
        code: 'unknown-variable',
        at: head,
        ...this.#identity(head),
        complaint: 'holds a variable whose value cannot be known',
        fix: 'make sure that it names an option',
      });
    } else if (treatment === 'ignored') {
      this.#ignore(line, option);
    } else {
      this.isFullyRead = false;
      this.#reject(line, option);
    }
  }

  /** CoreDNS tries each word of an ignored line as an option. Only the first is reported. */
  #ignore(line: Line, option: OptionSpec | undefined): void {
    if (this.#previous !== undefined) return;
    this.#previous = line;
    const needs = option?.since === undefined ? 'is not known' : `needs CoreDNS ${option.since}`;
    line.lint(line.head, `${needs}, and is ignored`, 'remove the option', {
      code: option === undefined ? 'unknown-option' : 'absent-option',
      ...this.#identity(line.head),
      ignored: true,
      choices: () => this.#optionNames(),
    });
  }

  #reject(line: Line, option: OptionSpec | undefined): void {
    const { head } = line;
    const args = option && this.#context.release.pick(option.args);
    const rest = this.#skipOption(args?.takes === 'fixed-count' ? args.required.length : undefined);
    if (this.#previous !== undefined && option === undefined) {
      this.#previous.rejectExtra([head, ...rest]);
      return;
    }
    const { token, subject } = this.#identity(head);
    const verdict = option === undefined ? this.#unknownOption(head) : this.#absentOption(option);
    if (verdict !== undefined)
      this.#context.sink({ level: 'fault', at: head, head, token, subject, unknownName: true, ...verdict });
  }

  #absentOption({ since, removedIn, instead }: OptionSpec): OptionObjection {
    return removedIn !== undefined && this.#context.release.atLeast(removedIn)
      ? {
          code: 'absent-option',
          complaint: `was removed in CoreDNS ${removedIn}`,
          fix: instead ?? 'remove the option',
        }
      : { code: 'absent-option', complaint: `needs CoreDNS ${since ?? ''}`, fix: 'remove the option' };
  }

  #unknownOption({ text }: Token): OptionObjection | undefined {
    if (text === 'import' && !this.#context.release.atLeast('1.4.0')) {
      return {
        code: 'absent-option',
        complaint: 'is not known',
        fix: 'copy the imported lines here',
        change: { since: '1.4.0' },
      };
    }
    if (!this.#context.block.isStockPlugin(text))
      return {
        code: 'unknown-option',
        complaint: 'is not known',
        fix: 'remove the option',
        choices: () => this.#optionNames(),
      };
    // One missing brace turns every plugin after it into an option.
    if (this.#reportedMissingBrace) return undefined;
    this.#reportedMissingBrace = true;
    const fix = `close the block of ${this.#context.plugin} above it, with a } on a line of its own`;
    return { code: 'unclosed-block', complaint: 'is not known, but is a plugin', fix };
  }

  #identity(head: Token): { token: string; subject: string } {
    return { token: head.text, subject: `${this.#context.plugin} option ${quotedWord(head.text)}` };
  }

  #optionNames(): string[] {
    const { release } = this.#context;
    return Object.entries(this.#spec.options ?? {})
      .filter(([, { obsoleteFrom }]) => obsoleteFrom === undefined || !release.atLeast(obsoleteFrom))
      .filter(([, option]) => release.has(option))
      .map(([name]) => name);
  }
}
