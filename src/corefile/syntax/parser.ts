import { quotedWord } from '../../text/printable.js';
import { MAX_EXPANDED_CHARACTERS, MAX_WORDS } from '../limits.js';
import type { Objection } from '../objection.js';
import { substitute } from './environment.js';
import { Importer, type ParseContext } from './imports.js';
import { onSameLine, tokenise, withText, type Token } from './lexer.js';
import { TokenStream } from './token-stream.js';

/** One use of a plugin: its name, its arguments and its block, braces included. */
export type UseTokens = readonly [Token, ...Token[]];

export interface UnreadImport {
  /** As it is written, with the directory that it starts from. */
  readonly target: string;
  /** How many uses of plugins come before it in its block. */
  readonly usesBefore: number;
  /** If it stands inside the next use, how many of that one's words come before it. */
  readonly wordsBefore: number | undefined;
}

export interface ParsedBlock {
  /** The first key, or the brace of a block that has none. */
  readonly first: Token;
  readonly keys: readonly Token[];
  readonly braced: boolean;
  readonly uses: UseTokens[];
  /** Something in it could not be read, so what it seems to lack may be there. */
  partial: boolean;
  unreadImports?: UnreadImport[];
}

export interface ParsedCorefile {
  readonly blocks: readonly ParsedBlock[];
  readonly complete: boolean;
  readonly hasAllBlocks: boolean;
  readonly unreadParts: readonly string[];
}

type UseEnding = 'ends the block' | 'ends the line';

const PLUGIN_NAME = /^[a-z][\w-]*$/i;

/** Whether any build of CoreDNS could have a plugin of this name. */
export function isPluginName(text: string): boolean {
  return PLUGIN_NAME.test(text);
}

function snippetName(keys: readonly Token[]): string | undefined {
  const text = keys.length === 1 ? keys[0]?.text : undefined;
  return text?.startsWith('(') === true && text.endsWith(')') ? text.slice(1, -1) : undefined;
}

/** Groups tokens into server blocks and uses of plugins. It follows CoreDNS's grammar, and goes on after a fault. */
class Parser {
  readonly #stream: TokenStream;
  readonly #importer: Importer;
  readonly #context: ParseContext;
  readonly #blocks: ParsedBlock[] = [];
  readonly #unreadImports: string[] = [];
  #hasAllBlocks = true;

  constructor(text: string, path: string, context: ParseContext) {
    const tokens = tokenise(text, path, MAX_WORDS);
    context.budget.spend(tokens.length, 0);
    this.#stream = new TokenStream(tokens);
    this.#importer = new Importer(this.#stream, context, path);
    this.#context = context;
  }

  run(): ParsedCorefile {
    const first = this.#stream.peek();
    // The lexer stops at the limit. Parsing what it got would report blocks as never closed.
    const tooLong = this.#context.budget.exhausted;
    while (!tooLong && this.#stream.peek() !== undefined) this.#topLevel();
    this.#importer.checkUnusedSnippets();
    if (first !== undefined && this.#context.budget.exhausted) this.#reportBudget(first);
    const complete = this.#hasAllBlocks && !this.#blocks.some(({ partial }) => partial);
    return {
      blocks: this.#blocks,
      hasAllBlocks: this.#hasAllBlocks,
      complete,
      unreadParts: complete ? [] : [...this.#unreadImports, ...this.#importer.unusedSnippets],
    };
  }

  #topLevel(): void {
    const keys = this.#keys();
    const next = this.#stream.peek();
    const brace = next?.text === '{' ? this.#stream.take() : undefined;
    const first = keys[0] ?? brace ?? next;
    if (first === undefined) return;
    const snippet = next === undefined ? undefined : snippetName(keys);
    if (snippet !== undefined) {
      this.#snippet(snippet, first, brace);
      return;
    }
    const block: ParsedBlock = { first, keys, braced: brace !== undefined, uses: [], partial: false };
    this.#blocks.push(block);
    if (!this.#directives(block) && brace !== undefined) this.#unclosedBlock(block, brace);
  }

  /** Keys run to a brace or the end of the line. A trailing comma carries them on to the next line. */
  #keys(): Token[] {
    const stream = this.#stream;
    const keys: Token[] = [];
    let comma: Token | undefined;
    for (let next = stream.peek(); next !== undefined && next.text !== '{'; next = stream.peek()) {
      if (next.text === 'import' && stream.atLineStart) {
        if (this.#importer.expand(next)) continue;
        this.#hasAllBlocks = false;
        this.#importer.snippetsUnknown = true;
        this.#unreadImports.push(this.#importer.lastTarget);
        // What was not read may hold the key that the comma asks for.
        comma = undefined;
        continue;
      }
      const key = this.#take(next);
      if (key.text !== '') {
        comma = key.text.endsWith(',') ? key : undefined;
        keys.push(comma === undefined ? key : withText(key, key.text.slice(0, -1), key.unknown));
      }
      if (comma === undefined && stream.atLineStart) break;
    }
    if (comma !== undefined) {
      this.#fault({
        code: 'trailing-comma',
        at: comma,
        token: comma.text,
        subject: `the key ${quotedWord(comma.text)}`,
        complaint: 'ends in a comma, but no key follows',
        fix: 'remove the comma',
      });
    }
    return keys;
  }

  #snippet(name: string, key: Token, brace: Token | undefined): void {
    const snippet = { code: 'bad-snippet', at: key, subject: `the snippet ${quotedWord(key.text)}` } as const;
    if (brace === undefined) {
      this.#fault({
        ...snippet,
        token: key.text,
        complaint: 'has no block',
        fix: 'put its lines between { and }',
      });
      this.#directives({ first: key, keys: [], braced: false, uses: [], partial: true });
      this.#importer.declare(name, []);
      return;
    }
    const tokens: Token[] = [];
    let depth = 1;
    for (let token = this.#stream.take(); token !== undefined; token = this.#stream.take()) {
      if (token.text === '{') depth++;
      if (token.text === '}' && --depth === 0) break;
      tokens.push(token);
    }
    if (depth > 0) {
      this.#fault({
        ...snippet,
        code: 'unclosed-block',
        at: brace,
        token: `${key.text} {`,
        complaint: 'is never closed',
        fix: 'add the missing }',
      });
    }
    if (!this.#importer.declare(name, tokens)) {
      this.#fault({
        ...snippet,
        token: `second ${key.text}`,
        complaint: 'is declared twice',
        fix: 'rename or remove one',
      });
    }
  }

  /** False if the file ends before the block does. */
  #directives(block: ParsedBlock): boolean {
    const stream = this.#stream;
    for (let next = stream.peek(); next !== undefined; next = stream.peek()) {
      if (next.text === '}') {
        stream.take();
        return true;
      }
      if (next.text === 'import') this.#import(block, next);
      else if (this.#use(block, next) === 'ends the block') return true;
    }
    return false;
  }

  #use(block: ParsedBlock, name: Token): UseEnding {
    const use: [Token, ...Token[]] = [this.#take(name)];
    if (use[0].unknown === true || !isPluginName(use[0].text)) block.partial = true;
    const ending = this.#restOfUse(block, use);
    block.uses.push(use);
    return ending;
  }

  #restOfUse(block: ParsedBlock, use: [Token, ...Token[]]): UseEnding {
    const stream = this.#stream;
    const [name] = use;
    let depth = name.text === '{' ? 1 : 0;
    for (let next = stream.peek(); next !== undefined; next = stream.peek()) {
      // An opening brace belongs to the plugin even from the next line.
      if (next.text === '{') depth++;
      else if (depth === 0 && stream.atLineStart) break;
      else if (next.text === '}' && depth-- === 0) return this.#misplacedBrace(block, name, next);
      if (this.#isImportInPlugin(next)) this.#import(block, next, use.length);
      else use.push(this.#take(next));
    }
    if (depth === 0) return 'ends the line';
    block.partial = true;
    this.#fault({
      code: 'unclosed-block',
      at: name,
      token: `${name.text} {`,
      subject: `the block of ${quotedWord(name.text)}`,
      complaint: 'is never closed',
      fix: this.#closingFix(),
    });
    return 'ends the block';
  }

  #isImportInPlugin(next: Token): boolean {
    return next.text === 'import' && this.#stream.atLineStart && this.#context.release.atLeast('1.4.0');
  }

  #misplacedBrace(block: ParsedBlock, name: Token, brace: Token): UseEnding {
    this.#stream.take();
    this.#fault({
      code: 'misplaced-brace',
      at: brace,
      token: `${name.text} }`,
      subject: `the } on the line of ${quotedWord(name.text)}`,
      complaint: 'closes no block of that plugin',
      fix: "put a server block's closing brace on a line of its own",
    });
    // Guess what was meant, so that the lines after it are not blamed too.
    const next = this.#stream.peek()?.text ?? '';
    const blockGoesOn =
      !onSameLine(block.first, brace) && (next === '}' || this.#context.isStockPlugin(next));
    return blockGoesOn ? 'ends the line' : 'ends the block';
  }

  /** CoreDNS only asks whether the last token was a `}`, even if that one closed a plugin's block. */
  #unclosedBlock(block: ParsedBlock, brace: Token): void {
    const starts = this.#stream.last?.text === '}';
    // A brace that is glued to something else is reported as that word.
    if (!starts && block.uses.some(([name]) => name.text.includes('}'))) return;
    if (!starts) this.#hasAllBlocks = false;
    this.#context.report({
      level: starts ? 'lint' : 'fault',
      code: 'unclosed-block',
      at: brace,
      token: `${block.first.text} {`,
      subject: `the server block ${quotedWord(block.first.text)}`,
      complaint: 'is never closed',
      fix: this.#closingFix(),
    });
  }

  #closingFix(): string {
    const { last } = this.#stream;
    const runsOn = last !== undefined && last.lastLine > last.line;
    return runsOn ? `close the quote that opens on line ${last.line}` : 'add the missing }';
  }

  #import(block: ParsedBlock, keyword: Token, wordsBefore?: number): void {
    if (this.#importer.expand(keyword)) return;
    block.partial = true;
    const target = this.#importer.lastTarget;
    (block.unreadImports ??= []).push({ target, usesBefore: block.uses.length, wordsBefore });
  }

  #take(next: Token): Token {
    this.#stream.take();
    return substitute(next, this.#context.pod, this.#context.budget);
  }

  #fault(objection: Omit<Objection, 'level'>): void {
    this.#hasAllBlocks = false;
    this.#context.report({ level: 'fault', ...objection });
  }

  /** A fault rather than a doubt: otherwise, padding a Corefile would get any fault admitted unread. */
  #reportBudget(at: Token): void {
    this.#fault({
      code: 'over-limit',
      at,
      token: 'size limit',
      subject: 'the Corefile',
      complaint: `has more than ${MAX_WORDS} words, or grows by more than ${MAX_EXPANDED_CHARACTERS} characters through imports and variables, which is too much to check`,
      fix: 'make it smaller',
    });
  }
}

export function parse(text: string, path: string, context: ParseContext): ParsedCorefile {
  return new Parser(text, path, context).run();
}
