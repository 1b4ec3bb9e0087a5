import type { PluginConfig } from './config.js';
import type { ReleaseBoundary } from './objection.js';
import type { ProblemCode } from './problem-code.js';
import type { Release } from './release.js';
import type { Token } from './syntax/lexer.js';
import type { UnreadImport, UseTokens } from './syntax/parser.js';
import type { Position, Span } from './words.js';

/** One option in a plugin's block. A line may hold several, such as `max_fails 3 expire 10s`. */
export interface Option {
  readonly name: Token;
  readonly args: readonly Token[];
}

/** One use of a plugin. */
export interface Directive extends Option {
  readonly options: readonly Option[];
  /** For a plugin that is not a stock one: every word, with the braces that nest them. */
  readonly tokens?: UseTokens;
  /** With `configuresEachUse`: what this use would do on its own, as far as it was read. */
  readonly configs?: readonly PluginConfig[];
}

/** An address that a block serves, after defaults. A CIDR key gives one for each reverse zone. */
export interface ServerKey {
  readonly word: Token;
  readonly scheme: string;
  /** Lower case, with the final dot. */
  readonly zone: string;
  readonly port: number;
}

export interface ServerBlock {
  readonly keys: readonly ServerKey[];
  /** In the order that the release asks them. Those that neither route, answer nor listen are left out. */
  readonly plugins: readonly PluginConfig[];
  /** The text in file order, with imports and snippets expanded. It serves rewriting: `plugins` has the meaning. */
  readonly directives: readonly Directive[];
  readonly unreadImports?: readonly UnreadImport[] | undefined;
}

interface ProblemBase extends Position {
  readonly code: ProblemCode;
  /** The token to mend: an argument, or the name of an option or a plugin, or a key. */
  readonly span: Span;
  /** With `token`, the problem's identity across edits and releases. Empty for grammar and keys. */
  readonly plugin: string;
  readonly token: string;
}

export type Problem =
  | (ProblemBase & {
      /**
       * - `syntax`: no release starts with it.
       * - `missing-import`: an import names a file that is certainly absent, so CoreDNS exits.
       * - `missing-data`: a hosts or zone file is absent; CoreDNS starts without its records.
       * - `uncertain`: it may not start, for a reason that the objects cannot decide.
       * - `lint`: it starts, but is probably not what was meant.
       */
      readonly kind: 'syntax' | 'missing-import' | 'missing-data' | 'uncertain' | 'lint';
      /** Whole sentences without the position: what was found, what is accepted, the fix. */
      readonly message: string;
    })
  | (ProblemBase & {
      /** Other releases start with it, this one does not. */
      readonly kind: 'version';
      /** A noun phrase, such as `forward option "max_concurrent"`. */
      readonly subject: string;
      readonly change: ReleaseBoundary;
      /** A lower-case imperative without a full stop, such as `remove the option`. */
      readonly fix: string;
    });

/** A stock plugin that a program with an embedded CoreDNS does not compile in. */
export interface PluginAbsence {
  readonly program: string;
  /** The program's own first release that has it. */
  readonly since: string | undefined;
  /** False for a build that may have more plugins than the known ones. */
  readonly isCertain: boolean;
}

export interface CorefileRequest {
  /** The Corefile's absolute path and text. */
  readonly path: string;
  readonly text: string;
  /** `1.11.3`. Undefined when the image names no version, which may be one newer than the catalogue. */
  readonly version: string | undefined;
  /** Plugins compiled into a custom image. Their arguments are not checked. */
  readonly extraPlugins: readonly string[];
  readonly lacks?: ((plugin: string) => PluginAbsence | undefined) | undefined;
  /** For rewriting, which must know what a faulty line means. A block's `plugins` merge uses, and hide faulty ones. */
  readonly configuresEachUse?: boolean;
}

/** One DNS server, as its own release sets it up. */
export interface ServerConfig {
  readonly release: Release;
  readonly blocks: readonly ServerBlock[];
  /** False when an unread import or a grammar fault may hide whole server blocks. */
  readonly hasAllBlocks: boolean;
  /** The unread imports between the blocks, and the text of the snippets that only an unread file may use. */
  readonly unreadParts?: readonly string[];
}

export interface CorefileAnalysis extends ServerConfig {
  /** Every problem that can be found, not only the one that CoreDNS would stop at. */
  readonly problems: readonly Problem[];
  /** False after a grammar fault or an import that could not be read: `blocks` may lack something. */
  readonly complete: boolean;
}
