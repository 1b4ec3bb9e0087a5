import { posix } from 'node:path';
import { type DirectoryListing, glob, hasWildcard } from '../../go/glob.js';
import { quotedWord } from '../../text/printable.js';
import {
  LONGEST_PATH,
  MAX_GLOB_COMPARISONS,
  MAX_IMPORT_DEPTH,
  MAX_WORDS,
  type ExpansionBudget,
} from '../limits.js';
import type { Objection } from '../objection.js';
import type { PodFiles } from '../pod-files.js';
import type { PodView } from '../pod-view.js';
import type { Release } from '../release.js';
import { substitute } from './environment.js';
import { startsLine, textOf, tokenise, type Token } from './lexer.js';
import type { Expansion, TokenStream } from './token-stream.js';

// CoreDNS's own limit, from 1.13.0.
const MAX_SNIPPET_IMPORTS = 10_000;

export interface ParseContext {
  readonly pod: PodView;
  readonly files: PodFiles;
  readonly release: Release;
  readonly budget: ExpansionBudget;
  readonly isStockPlugin: (name: string) => boolean;
  readonly report: (objection: Objection) => void;
}

type ImportObjection = Pick<Objection, 'level' | 'code' | 'complaint' | 'fix' | 'change'>;

/** The patterns that CoreDNS refuses from 1.2.3. */
function isTooWild(pattern: string): boolean {
  const twice = (wildcard: string) => pattern.indexOf(wildcard) !== pattern.lastIndexOf(wildcard);
  return twice('*') || twice('?') || (pattern.includes('[') && pattern.includes(']'));
}

/** Splices snippets and files into the token stream, in place of the `import` lines that name them. */
export class Importer {
  readonly #stream: TokenStream;
  readonly #context: ParseContext;
  readonly #snippets = new Map<string, readonly Token[]>();
  readonly #importedSnippets = new Set<string>();
  readonly #files = new Map<string, readonly Token[]>();
  readonly #listings = new Map<string, DirectoryListing>();
  #globComparisons = 0;
  #snippetImports = 0;
  /** Something at the top level was not read, and may have declared snippets. */
  snippetsUnknown = false;
  /** What the last import named, with the directory that it starts from. */
  lastTarget = '';

  constructor(stream: TokenStream, context: ParseContext, path: string) {
    this.#stream = stream;
    this.#context = context;
    this.#files.set(path, stream.source.tokens);
  }

  /** False if the name is taken. */
  declare(name: string, tokens: readonly Token[]): boolean {
    if (this.#snippets.has(name)) return false;
    this.#snippets.set(name, tokens);
    return true;
  }

  /** Takes the `import` line that is next. False if some of what it stands for is not in the stream. */
  expand(keyword: Token): boolean {
    const stream = this.#stream;
    const before = stream.last;
    stream.take();
    const parent = stream.source;
    const target = this.#takeTarget(keyword);
    stream.last = before;
    if (target === undefined || this.#context.budget.exhausted) return false;
    const snippet = this.#snippets.get(target.text);
    return snippet === undefined
      ? this.#importFiles(target, parent)
      : this.#importSnippet(target, snippet, parent);
  }

  /** The text of those that nothing in sight imports. */
  get unusedSnippets(): string[] {
    return [...this.#snippets]
      .filter(([name]) => !this.#importedSnippets.has(name))
      .map(([name, tokens]) => `(${name}) ${textOf(tokens)}`);
  }

  /** From 1.13.0, a snippet that imports itself is refused even if nothing uses it. */
  checkUnusedSnippets(): void {
    for (const [name, tokens] of this.#snippets) {
      if (this.#importedSnippets.has(name) || !this.#context.release.atLeast('1.13.0')) continue;
      const target = tokens.find((token, at) => {
        const keyword = tokens[at - 1];
        return token.text === name && keyword?.text === 'import' && startsLine(tokens[at - 2], keyword);
      });
      if (target === undefined) continue;
      const complaint = 'makes the snippet import itself';
      this.#report(target, {
        level: 'fault',
        code: 'import-cycle',
        complaint,
        fix: 'remove the line',
        change: { removedIn: '1.13.0' },
      });
    }
  }

  #takeTarget(keyword: Token): Token | undefined {
    const stream = this.#stream;
    const written = stream.peekArgument();
    if (written !== undefined) stream.take();
    const target = written && substitute(written, this.#context.pod, this.#context.budget);
    this.lastTarget = posix.resolve('/', posix.dirname(keyword.file), target?.text ?? '');
    if (target === undefined || target.text === '') {
      const fix = 'name one file, pattern or snippet';
      this.#context.report({
        level: 'fault',
        code: 'bad-import',
        at: keyword,
        token: 'import',
        subject: 'import',
        complaint: 'has no argument',
        fix,
      });
      return undefined;
    }
    if (stream.peekArgument() !== undefined) {
      while (stream.peekArgument() !== undefined && stream.peek()?.text !== '}') stream.take();
      const fix = 'give each import a line of its own';
      this.#report(target, {
        level: 'fault',
        code: 'bad-import',
        complaint: 'is followed by more on its line',
        fix,
      });
      return undefined;
    }
    if (target.unknown !== true) return target;
    const complaint = 'holds a variable whose value cannot be known, so it was not followed';
    this.#report(target, {
      level: 'uncertain',
      code: 'unknown-variable',
      complaint,
      fix: 'make sure that it names a file',
    });
    return undefined;
  }

  #importSnippet(target: Token, tokens: readonly Token[], parent: Expansion): boolean {
    this.#importedSnippets.add(target.text);
    if (++this.#snippetImports <= MAX_SNIPPET_IMPORTS || !this.#context.release.atLeast('1.13.0')) {
      return this.#insert(target, tokens, parent);
    }
    if (this.#snippetImports > MAX_SNIPPET_IMPORTS + 1) return false;
    this.#context.report({
      level: 'fault',
      at: target,
      code: 'over-limit',
      token: 'too many snippet imports',
      subject: `a Corefile with more than ${MAX_SNIPPET_IMPORTS} snippet imports`,
      complaint: 'is refused',
      fix: 'import fewer snippets',
      change: { removedIn: '1.13.0' },
    });
    return false;
  }

  #importFiles(target: Token, parent: Expansion): boolean {
    const { budget, release } = this.#context;
    const pattern = posix.resolve('/', posix.dirname(target.file), target.text);
    if (isTooWild(pattern) && release.atLeast('1.2.3')) {
      const fix = 'use at most one * and one ?, and no [...]';
      return this.#report(target, {
        level: 'fault',
        code: 'bad-import',
        complaint: 'has too many wildcards',
        fix,
        change: { removedIn: '1.2.3' },
      });
    }
    if (isTooWild(pattern) || /[[\]\\]/.test(pattern) || pattern.length > LONGEST_PATH) {
      return this.#report(target, {
        level: 'uncertain',
        code: 'unresolved-import',
        complaint: 'is an unusual pattern, and was not followed',
        fix: 'use a plain path, or one *',
      });
    }
    if (!hasWildcard(pattern)) return this.#importNamedFile(target, pattern, parent);

    const matches = glob(pattern, (directory) => this.#list(directory, target));
    // A match costs a look-up even if it brings no words.
    if (!budget.spend(matches.names.length, 0)) return false;
    // The stream is a stack, so the first match goes in last.
    const read = matches.names.toReversed().map((path) => this.#importMatch(target, path, parent));
    return matches.complete && !read.includes(false);
  }

  /** Patterns times files can be far more than the size of the input, so that has a limit of its own. */
  #list(directory: string, target: Token): DirectoryListing {
    const unread = { names: [], complete: false };
    if (this.#globComparisons > MAX_GLOB_COMPARISONS) return unread;
    const listing = this.#listings.get(directory) ?? this.#context.pod.list(directory);
    this.#listings.set(directory, listing);
    this.#globComparisons += listing.names.length + 1;
    if (this.#globComparisons <= MAX_GLOB_COMPARISONS) return listing;
    this.#context.report({
      level: 'fault',
      code: 'over-limit',
      at: target,
      token: 'size limit',
      subject: 'the Corefile',
      complaint: `has import patterns that must be compared with more than ${MAX_GLOB_COMPARISONS} file names in all, which is too much to check`,
      fix: 'name the files, or use fewer patterns',
    });
    return unread;
  }

  #importNamedFile(target: Token, path: string, parent: Expansion): boolean {
    const { kind } = this.#context.files.read(path);
    if (kind === 'file' || kind === 'directory') return this.#importMatch(target, path, parent);
    if (kind === 'unknown' || (this.snippetsUnknown && !target.text.includes('/'))) {
      const complaint = 'cannot be read from the objects, and CoreDNS exits if it is missing';
      return this.#report(target, {
        level: 'uncertain',
        code: 'unresolved-import',
        complaint,
        fix: `make sure that the pod has ${quotedWord(path)}`,
      });
    }
    return this.#report(target, {
      level: 'missing-import',
      code: 'unresolved-import',
      complaint: `names no snippet declared above it, and the pod has no file ${quotedWord(path)}`,
      fix: 'add the file, declare the snippet first, or use a pattern with * to make it optional',
    });
  }

  #importMatch(target: Token, path: string, parent: Expansion): boolean {
    if (this.#context.budget.exhausted) return false;
    const found = this.#context.files.read(path);
    if (found.kind === 'directory') {
      const fix = 'name files only, with a pattern such as *.server';
      return this.#report(target, {
        level: 'fault',
        code: 'bad-import',
        complaint: `matches the directory ${quotedWord(path)}`,
        fix,
      });
    }
    if (found.kind !== 'file') return found.kind === 'missing';
    if (found.text === '' && !this.#context.release.atLeast('1.8.0')) {
      this.#context.report({
        level: 'fault',
        at: target,
        code: 'empty-import',
        span: { file: path, start: 0, end: 0 },
        token: `import ${path}`,
        subject: `an import of the empty file ${quotedWord(path)}`,
        complaint: 'is refused',
        fix: 'put a comment in the file',
        change: { since: '1.8.0' },
      });
    }
    const tokens = this.#files.get(path) ?? tokenise(found.text, path, MAX_WORDS);
    this.#files.set(path, tokens);
    return this.#insert(target, tokens, parent);
  }

  #insert(target: Token, tokens: readonly Token[], parent: Expansion): boolean {
    if (this.#closesCycle(tokens, parent)) {
      return this.#report(target, {
        level: 'fault',
        code: 'import-cycle',
        complaint: 'leads back to itself, so CoreDNS never starts',
        fix: 'break the cycle',
      });
    }
    if (parent.depth >= MAX_IMPORT_DEPTH) {
      const complaint = `is nested more than ${MAX_IMPORT_DEPTH} deep, which is too much to check`;
      return this.#report(target, {
        level: 'fault',
        code: 'over-limit',
        complaint,
        fix: 'flatten the imports',
      });
    }
    const characters = tokens.reduce((sum, token) => sum + token.text.length, 0);
    if (!this.#context.budget.spend(tokens.length + 1, characters)) return false;
    this.#stream.insert({ tokens, parent, depth: parent.depth + 1, snippets: this.#snippets.size });
    return true;
  }

  /**
   * Whether these tokens are already being imported. If a snippet was declared since, it is not yet a
   * cycle: an import that named a file the first time may name that snippet now.
   */
  #closesCycle(tokens: readonly Token[], parent: Expansion): boolean {
    for (let open: Expansion | undefined = parent; open !== undefined; open = open.parent) {
      if (open.tokens === tokens && open.snippets === this.#snippets.size) return true;
    }
    return false;
  }

  #report(target: Token, verdict: ImportObjection): false {
    this.#context.report({
      at: target,
      token: `import ${target.text}`,
      subject: `import ${quotedWord(target.text)}`,
      ...verdict,
    });
    return false;
  }
}
