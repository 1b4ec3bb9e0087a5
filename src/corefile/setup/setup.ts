import { quotedWord, shorten } from '../../text/printable.js';
import type { Objection } from '../objection.js';
import type { ReleaseCheck } from '../other-releases.js';
import type { Token } from '../syntax/lexer.js';
import type { UseTokens } from '../syntax/parser.js';
import type { BlockContext } from './block-context.js';
import { Dispenser } from './dispenser.js';
import { Line, type SetupContext } from './line.js';
import { OptionReader, takeArguments } from './options.js';
import type { BlockMode, PluginSpec, Use } from './spec.js';

interface ReadUse extends Use {
  /** The names of the options that do not start a line. */
  readonly inlineOptions: readonly Token[];
}

const NO_BLOCK = { options: [], inlineOptions: [], isFullyRead: true };

function blockMode(spec: PluginSpec, line: Line): BlockMode {
  if (typeof spec.block === 'function') return spec.block(line);
  return line.release.pick(spec.block ?? (spec.options === undefined ? 'unread' : 'options'));
}

function takeBlockWords(tokens: Dispenser): Token[] {
  const words: Token[] = [];
  for (let word = tokens.nextInBlock(); word !== undefined; word = tokens.nextInBlock()) words.push(word);
  return words;
}

function readUse(head: Token, spec: PluginSpec, tokens: Dispenser, context: SetupContext): ReadUse {
  const args = context.release.pick(spec.args);
  const line = new Line(context, head, context.plugin, takeArguments(tokens, args));
  const mode = blockMode(spec, line);
  if (mode === 'arguments') line.args = line.args.concat(takeBlockWords(tokens));
  const fits = line.expect(args);

  const opensBlock = tokens.peekArgument()?.text === '{';
  const block = opensBlock && mode === 'options' ? new OptionReader(spec, tokens, context).run() : NO_BLOCK;
  if (opensBlock && mode === 'refused') {
    const brace = tokens.next() ?? head;
    context.sink({ level: 'fault', ...describeStray(brace, tokens, context) });
    tokens.skipUse();
  }
  const use = {
    line,
    options: block.options,
    inlineOptions: block.inlineOptions,
    isFullyRead: block.isFullyRead && !context.block.partial,
    followed: !tokens.atEnd,
  };
  if (fits) spec.check?.(use);
  return use;
}

/** For tokens that are left when the plugin has read all that it wants of one use. */
function describeStray(at: Token, tokens: Dispenser, { plugin }: SetupContext): Omit<Objection, 'level'> {
  const covers = tokens.restOfUse();
  if (at.text !== '{') {
    const subject = `${quotedWord(at.text)}, at the end of ${plugin},`;
    return {
      at,
      covers,
      code: 'stray-word',
      token: at.text,
      subject,
      complaint: 'is left over',
      fix: 'remove it, or give it a line of its own',
    };
  }
  if (tokens.atLineStart) {
    const subject = `a { on the line after ${plugin}`;
    return {
      at,
      covers,
      code: 'misplaced-brace',
      span: tokens.useName,
      token: '{ on the next line',
      subject,
      complaint: 'does not open its block',
      fix: `move it to the end of the ${plugin} line`,
    };
  }
  const [, option] = covers;
  const named: Pick<Objection, 'code' | 'span' | 'token' | 'subject'> =
    option === undefined || option.text === '}'
      ? { code: 'empty-block', span: tokens.useName, token: '{ }', subject: `an empty block on ${plugin}` }
      : {
          code: 'unread-block',
          span: option,
          token: option.text,
          subject: `${plugin} option ${quotedWord(option.text)}`,
        };
  return {
    at,
    covers,
    ...named,
    complaint: `is not read, since ${plugin} takes no block here`,
    fix: 'remove the block',
    unknownName: true,
  };
}

/** A plugin that can be repeated takes a stray token for its own name, and reads on from there. */
function failsAsMoreUses(first: Token, spec: PluginSpec, tokens: Dispenser, context: SetupContext): boolean {
  let faults = 0;
  const trial: SetupContext = { ...context, sink: ({ level }) => (faults += level === 'fault' ? 1 : 0) };
  for (let head: Token | undefined = first; head !== undefined; head = tokens.next()) {
    readUse(head, spec, tokens, trial);
    if (faults > 0 || tokens.atUseEnd) break;
  }
  return faults > 0;
}

function readStray(at: Token, spec: PluginSpec, tokens: Dispenser, context: SetupContext): void {
  const objection = describeStray(at, tokens, context);
  const repeat = spec.skipsStrayTokens === true ? 'unread' : context.release.pick(spec.repeat);
  const fails = repeat === 'error' || (repeat === 'allowed' && failsAsMoreUses(at, spec, tokens, context));
  context.sink({ level: fails ? 'fault' : 'lint', ignored: !fails, ...objection });
  tokens.skipUse();
}

/** For a second use in one server block. False if the plugin does not read it. */
function checkRepeat(head: Token, spec: PluginSpec, tokens: Dispenser, context: SetupContext): boolean {
  const repeat = context.release.pick(spec.repeat);
  if (repeat === 'allowed') return true;
  const { plugin, block, sink } = context;
  const common = {
    code: 'repeated-plugin' as const,
    at: head,
    head,
    token: `second ${plugin} in ${shorten(block.keys[0]?.text ?? '')}`,
    subject: `a second ${plugin} in one server block`,
    fix: 'merge the two, or move one to a server block of its own',
  };
  if (repeat === 'error') {
    sink({ level: 'fault', complaint: 'is an error', ...common });
    return true;
  }
  sink({ level: 'lint', complaint: 'is never read', ignored: true, covers: tokens.restOfUse(), ...common });
  tokens.skipUse();
  return false;
}

/** Before 1.13.0, a block that runs out of tokens is given its last one again and again. */
function checkRunaway(tokens: Dispenser, { plugin, release, sink }: SetupContext): void {
  const last = tokens.current;
  if (!tokens.inBlock || last === undefined || last.text === '}' || release.atLeast('1.13.0')) return;
  const subject = `a block of ${plugin} whose } is read as an argument`;
  sink({
    level: 'fault',
    code: 'brace-as-argument',
    at: last,
    token: '} as an argument',
    subject,
    complaint: 'never ends',
    fix: 'put the closing brace on a line of its own',
  });
}

function runSetup(spec: PluginSpec, tokens: Dispenser, context: SetupContext): ReadUse[] {
  const uses: ReadUse[] = [];
  for (let head = tokens.next(); head !== undefined; head = tokens.next()) {
    if (!tokens.atUseStart) readStray(head, spec, tokens, context);
    else if (uses.length === 0 || checkRepeat(head, spec, tokens, context))
      uses.push(readUse(head, spec, tokens, context));
  }
  // A block that the file never closes is already a fault of the grammar.
  if (!context.block.partial) checkRunaway(tokens, context);
  spec.checkAll?.(uses);
  return uses;
}

const doubted = (objection: Objection): Objection =>
  objection.level === 'fault'
    ? {
        ...objection,
        level: 'uncertain',
        complaint: `${objection.complaint}, as far as this plugin's grammar is known`,
      }
    : objection;

/** What a plugin's setup makes of all its uses in one server block. */
export function setupCheck(
  plugin: string,
  spec: PluginSpec,
  uses: readonly UseTokens[],
  block: BlockContext,
): ReleaseCheck<readonly ReadUse[]> {
  return {
    plugin,
    words: uses.reduce((sum, use) => sum + use.length, 0),
    run(release, sink) {
      const tokens = new Dispenser(uses);
      const [at] = tokens.tokens;
      const report = spec.isUnconfirmed === true ? (each: Objection) => sink(doubted(each)) : sink;
      if (release.has(spec)) return runSetup(spec, tokens, { plugin, release, block, sink: report });
      if (at !== undefined) {
        sink({
          level: 'fault',
          at,
          code: 'absent-plugin',
          covers: tokens.tokens,
          token: plugin,
          subject: plugin,
          complaint: 'is not built in',
          fix: 'remove the plugin',
        });
      }
      return [];
    },
  };
}
