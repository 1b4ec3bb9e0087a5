import type { Finding } from '../finding.js';
import type { Token } from '../lexer.js';
import { PLUGINS } from '../plugins/index.js';
import { quote } from '../wording.js';
import type { Dispenser } from './dispenser.js';
import { Line, type Scope } from './line.js';
import type { Arguments, OptionSpec, PluginSpec } from './spec.js';

type Verdict = Pick<Finding, 'complaint' | 'fix' | 'change' | 'choices'>;

export function takeArguments(tokens: Dispenser, { takes, required, optional }: Arguments): Token[] {
  return takes === 'line' ? tokens.takeLine() : tokens.takeArguments(required.length + optional.length);
}

/** Reads the block of one use of a plugin. */
export class OptionReader {
  readonly options: Line[] = [];
  /** False once a line was not understood. */
  whole = true;
  readonly #spec: PluginSpec;
  readonly #tokens: Dispenser;
  readonly #scope: Scope;
  #previous: Line | undefined;
  #onceOnly: Set<string> | undefined;
  #swallowsPlugins = false;

  constructor(spec: PluginSpec, tokens: Dispenser, scope: Scope) {
    this.#spec = spec;
    this.#tokens = tokens;
    this.#scope = scope;
  }

  run(): this {
    const { options = {}, optionsIgnoreCase = false } = this.#spec;
    for (let head = this.#tokens.nextInBlock(); head !== undefined; head = this.#tokens.nextInBlock()) {
      if (this.#tokens.atLineStart) this.#previous = undefined;
      const name = optionsIgnoreCase ? head.text.toLowerCase() : head.text;
      const option = Object.hasOwn(options, name) ? options[name] : undefined;
      if (option !== undefined && this.#scope.release.has(option)) this.#option(head, name, option);
      else this.#otherLine(head, option);
    }
    return this;
  }

  #option(head: Token, name: string, option: OptionSpec): void {
    const { release } = this.#scope;
    const args = release.pick(option.args);
    const line = new Line(this.#scope, head, name, takeArguments(this.#tokens, args));
    if (line.expect(args)) option.check?.(line);
    if (option.once === true) this.#checkOnce(line);
    if (option.obsoleteFrom !== undefined && release.atLeast(option.obsoleteFrom)) {
      const fate = option.removedIn === undefined ? '' : `, and is an error from ${option.removedIn}`;
      const complaint = `is obsolete since CoreDNS ${option.obsoleteFrom}${fate}`;
      line.lint(head, complaint, option.instead ?? 'remove the option', this.#identity(head));
    }
    this.options.push(line);
    this.#previous = line;
    if (!line.faulty) return;
    this.whole = false;
    if (this.#tokens.atUseEnd) this.#tokens.skipUse();
    else this.#tokens.skipLine();
  }

  #checkOnce(line: Line): void {
    this.#onceOnly ??= new Set();
    if (this.#onceOnly.has(line.name)) line.conflict('more than once', 'keep one');
    this.#onceOnly.add(line.name);
  }

  #otherLine(head: Token, option: OptionSpec | undefined): void {
    const treatment = this.#scope.release.pick(this.#spec.otherLines ?? 'error');
    const line = new Line(this.#scope, head, '', []);
    if (treatment === 'entry') {
      line.args = this.#tokens.takeLine();
      this.options.push(line);
    } else if (head.unknown === true) {
      this.whole = false;
      this.#tokens.skipLine();
      this.#scope.sink({
        level: 'uncertain',
        at: head,
        ...this.#identity(head),
        complaint: 'holds a variable whose value cannot be known',
        fix: 'make sure that it names an option',
      });
    } else if (treatment === 'ignored') {
      this.#ignore(line, option);
    } else {
      this.whole = false;
      this.#reject(line, option);
    }
  }

  /** Each word after it is tried as an option too, so only the first of a line is worth a remark. */
  #ignore(line: Line, option: OptionSpec | undefined): void {
    if (this.#previous !== undefined) return;
    this.#previous = line;
    const needs = option?.since === undefined ? 'is not known' : `needs CoreDNS ${option.since}`;
    line.lint(line.head, `${needs}, and is ignored`, 'remove the option', {
      ...this.#identity(line.head),
      ignored: true,
      choices: () => this.#optionNames(),
    });
  }

  #reject(line: Line, option: OptionSpec | undefined): void {
    const { head } = line;
    const rest = this.#tokens.skipLine();
    if (this.#previous !== undefined && option === undefined) {
      this.#previous.rejectExtra([head, ...rest]);
      return;
    }
    const { token, subject } = this.#identity(head);
    const verdict = option === undefined ? this.#unknownOption(head) : this.#absentOption(option);
    if (verdict !== undefined)
      this.#scope.sink({ level: 'fault', at: head, head, token, subject, unknownName: true, ...verdict });
  }

  #absentOption({ since, removedIn, instead }: OptionSpec): Verdict {
    return removedIn !== undefined && this.#scope.release.atLeast(removedIn)
      ? { complaint: `was removed in CoreDNS ${removedIn}`, fix: instead ?? 'remove the option' }
      : { complaint: `needs CoreDNS ${since ?? ''}`, fix: 'remove the option' };
  }

  #unknownOption({ text }: Token): Verdict | undefined {
    if (text === 'import' && !this.#scope.release.atLeast('1.4.0')) {
      return { complaint: 'is not known', fix: 'copy the imported lines here', change: { since: '1.4.0' } };
    }
    if (!PLUGINS.has(text))
      return { complaint: 'is not known', fix: 'remove the option', choices: () => this.#optionNames() };
    // One missing brace turns every plugin after it into an option.
    if (this.#swallowsPlugins) return undefined;
    this.#swallowsPlugins = true;
    const fix = `close the block of ${this.#scope.plugin} above it, with a } on a line of its own`;
    return { complaint: 'is not known, but is a plugin', fix };
  }

  #identity(head: Token): { token: string; subject: string } {
    return { token: head.text, subject: `${this.#scope.plugin} option ${quote(head.text)}` };
  }

  #optionNames(): string[] {
    const { release } = this.#scope;
    return Object.entries(this.#spec.options ?? {})
      .filter(([, { obsoleteFrom }]) => obsoleteFrom === undefined || !release.atLeast(obsoleteFrom))
      .filter(([, option]) => release.has(option))
      .map(([name]) => name);
  }
}
