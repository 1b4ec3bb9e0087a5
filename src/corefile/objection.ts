import type { ProblemCode } from './problem-code.js';
import type { Token } from './syntax/lexer.js';
import type { Span } from './words.js';

/** `since` is the first later release that accepts it; `removedIn` the first that stopped. */
export type ReleaseBoundary = { readonly since: string } | { readonly removedIn: string };

/** What one release makes of some tokens. The `ProblemCollector` turns it into a `Problem`. */
export interface Objection {
  /** A `fault` stops this release. Whether that is `syntax` or `version` depends on the others. */
  readonly level: 'fault' | 'missing-import' | 'missing-data' | 'uncertain' | 'lint';
  readonly code: ProblemCode;
  /** Where it is reported. */
  readonly at: Token;
  /** What to mend, if that is not `at`. */
  readonly span?: Span;
  /** Its identity across edits. It is compared, never taken apart. */
  readonly token: string;
  /** `subject complaint` is a sentence, and `fix` a lower-case imperative. */
  readonly subject: string;
  readonly complaint: string;
  readonly fix: string;
  /** The names that `at` may be a misspelling of. A function, since most objections are never shown. */
  readonly choices?: () => readonly string[];
  /** It is about a name that is not known, so a release outside the catalogue may accept it. */
  readonly unknownName?: boolean;
  /** The release from which it starts or stops being a fault, if that is known without trying the others. */
  readonly change?: ReleaseBoundary;
  /** The first token of its line. */
  readonly head?: Token;
  /** The tokens that it is about, if more than `at`. */
  readonly covers?: readonly Token[];
  /** This release starts only because it does not read those tokens. */
  readonly ignored?: boolean;
}

export type Sink = (objection: Objection) => void;
