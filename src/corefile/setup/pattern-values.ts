import type { CorednsRelease } from '../../catalog/coredns-releases.js';
import { labelSelectorFault } from '../../go/label-selector.js';
import { unicodeClassSupport } from '../../go/regexp-classes.js';
import { readRegexp } from '../../go/regexp.js';
import { templateFault } from '../../go/template.js';
import { quotedWord } from '../../text/printable.js';
import { type Token, textOf } from '../syntax/lexer.js';
import type { Line, Value } from './line.js';

const LONGEST_REGEXP = 10_000;
// Source: `maxSize` in Go's regexp/syntax/parse.go, 128 MiB at 40 bytes for each instruction.
const MOST_INSTRUCTIONS = (128 * 2 ** 20) / 40;

interface RegexpOptions {
  /** What CoreDNS compiles, if it is not the word as written. */
  readonly pattern?: string;
  readonly limitedFrom?: CorednsRelease;
}

/** False if a class is certainly not valid. */
function checkUnicodeClasses(names: Iterable<string>, word: Token, line: Line): boolean {
  for (const name of names) {
    const support = unicodeClassSupport(name);
    if (support === 'known') continue;
    const fix = 'name a category or a script as Unicode spells it, such as Lu or Greek';
    const found = `the Unicode class ${quotedWord(name)}`;
    if (support === 'unknown')
      line.reject(word, fix, { complaint: `is not a valid regular expression: ${found} does not exist` });
    else line.doubt(word, `has ${found}, which not every build of CoreDNS knows`, fix);
    return support !== 'unknown';
  }
  return true;
}

/** The number of capture groups. Undefined, and reported, if the pattern is not certainly valid. */
export function checkRegexp(word: Token, line: Line, options: RegexpOptions = {}): number | undefined {
  const { pattern = word.text, limitedFrom = '1.14.0' } = options;
  if (word.unknown === true) {
    line.check(regexp, word);
    return undefined;
  }
  if (pattern.length > LONGEST_REGEXP && line.release.atLeast(limitedFrom)) {
    line.reject(word, `keep the pattern within ${LONGEST_REGEXP} bytes`, { complaint: 'is too long' });
    return undefined;
  }
  const result = readRegexp(pattern);
  if ('fault' in result) {
    const complaint = `is not a valid regular expression: it has ${result.fault}`;
    line.reject(word, "correct the pattern, in Go's RE2 syntax", { complaint });
    return undefined;
  }
  if (!checkUnicodeClasses(result.unicodeClasses, word, line)) return undefined;
  if (result.size > MOST_INSTRUCTIONS)
    line.doubt(word, 'may be too large for Go to compile', 'shorten the pattern, or lower its counts');
  // 1.11.4 is the first release that needs Go 1.22, but vendors rebuild older ones.
  if (result.needsGo122 && !line.release.atLeast('1.11.4')) {
    line.doubt(
      word,
      'has a (?<name>...) group, which only a build with Go 1.22 or later accepts',
      'write (?P<name>...)',
    );
  }
  return result.groups;
}

export const regexp: Value = {
  expects: 'a regular expression',
  check: (word, line) => void checkRegexp(word, line),
};

// Source: `templateData` in plugin/template/template.go. Some releases lack a few.
const TEMPLATE_FIELDS = 'Zone Name Regex Match Group Class Type Message Question Remote Meta Var'.split(' ');

/** A field that makes every run of the template fail. Inside a section it may be skipped, or be another value's. */
export function missingFieldOf(template: string): string | undefined {
  const [unconditional = ''] = template.split(/\{\{-?\s*(?:if|range|with|define|block)\b/, 1);
  return [...unconditional.matchAll(/\{\{-?\s*(?:index\s+)?\.([A-Za-z_]\w*)/g)]
    .map(([, field = '']) => field)
    .find((field) => !TEMPLATE_FIELDS.includes(field));
}

export const recordTemplate: Value = {
  expects: 'a record, as a Go template in double quotes',
  check(word, line) {
    const fault = templateFault(word.text, (name) => name === 'parseInt' && line.release.atLeast('1.10.0'));
    const field = fault === undefined ? missingFieldOf(word.text) : undefined;
    if (field !== undefined) {
      const complaint = `has the unknown field ${quotedWord(`.${field}`)}, so every name that it matches gets SERVFAIL`;
      line.lint(word, complaint, 'use a field such as .Name, .Zone or .Group, with its capital');
    }
    if (fault === undefined) return;
    if ('unknownFunction' in fault) {
      const complaint = `calls the unknown function ${quotedWord(fault.unknownFunction)}`;
      line.reject(word, 'remove the call, or write a field with a dot, as in .Name', {
        complaint,
        unknownName: true,
      });
    } else {
      const complaint = `is not a valid Go template: it has ${fault.syntax}`;
      line.reject(word, 'correct it, and put the whole record in double quotes', { complaint });
    }
  },
};

/** For a text that is all the arguments of a line, joined by spaces. */
export function checkJoined(
  line: Line,
  expects: string,
  faultIn: (text: string) => string | undefined,
): void {
  const unknown = line.args.find((word) => word.unknown === true);
  const fault = unknown === undefined ? faultIn(textOf(line.args)) : undefined;
  if (unknown !== undefined) {
    line.doubt(
      unknown,
      'holds a variable whose value cannot be known',
      `make sure that the line is ${expects}`,
    );
  } else if (fault !== undefined) {
    line.rejectLine(fault, `use ${expects}`);
  }
}

export function checkLabelSelector(line: Line): void {
  checkJoined(line, 'a label selector such as app=web,tier in (a, b)', labelSelectorFault);
}
