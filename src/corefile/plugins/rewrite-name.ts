import type { Release } from '../release.js';
import type { Line } from '../setup/line.js';
import { checkRegexp } from '../setup/pattern-values.js';
import { oneOf } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { normalName } from '../zones.js';

export const MATCH_TYPES = ['exact', 'prefix', 'suffix', 'substring', 'regex'] as const;
export const matchType = oneOf(MATCH_TYPES, { ignoreCase: true });

const answerKeyword = oneOf(['answer']);
const answerField = oneOf(['name', 'value', 'auto']);
const oldAnswerField = oneOf(['name', 'value'], {
  ignoreCase: true,
  lifetimes: { value: { since: '1.8.2' } },
});

/** CoreDNS counts the different `{N}` in a replacement, whatever their numbers. */
function checkReplacement(pattern: Token, replacement: Token, rule: Line, compiled = pattern.text): void {
  const groups = checkRegexp(pattern, rule, { pattern: compiled });
  const used = new Set(replacement.text.match(/\{(\d|[1-9]\d|100)\}/g)).size;
  if (groups !== undefined && used > groups && rule.release.atLeast('1.2.5')) {
    rule.reject(replacement, 'put a group in the pattern for each {N}', {
      complaint: `uses ${used} {N} for a pattern with ${groups} groups`,
    });
  }
}

function lacksAnswerPart(rule: Line): void {
  rule.rejectLine('has an incomplete answer rule', 'write "answer name FROM TO"');
}

/** Until 1.8.4: groups of `answer FIELD FROM TO`, after a regex only, and one group until 1.8.2. */
function checkOldAnswers(type: string, words: readonly Token[], rule: Line): void {
  const [first] = words;
  if (first === undefined) return;
  if (type !== 'regex' || words.length % 4 !== 0 || (words.length > 4 && !rule.release.atLeast('1.8.2'))) {
    const subject = 'a rewrite answer rule other than one "answer name FROM TO" after a regex';
    rule.reject(first, 'use a regex rule with "answer name FROM TO"', { subject, covers: words });
    return;
  }
  for (let at = 0; at < words.length; at += 4) {
    const [keyword, field, from, to] = words.slice(at, at + 4);
    if (keyword === undefined || field === undefined || from === undefined || to === undefined) return;
    if (rule.check(answerKeyword, keyword) && rule.check(oldAnswerField, field))
      checkReplacement(from, to, rule);
  }
}

/** `answer auto`, `answer name FROM TO` or `answer value FROM TO`. Only the first needs the word `answer`. */
function checkAnswers(words: readonly Token[], rule: Line): void {
  const [first] = words;
  if (first === undefined || !rule.check(answerKeyword, first)) return;
  const fields = new Set<string>();
  const rest = words.values();
  for (const word of rest) {
    const named = word.text === 'answer' ? rest.next().value : word;
    if (named === undefined) lacksAnswerPart(rule);
    const field = named && answerField.read(named, rule);
    if (field === undefined) return;
    fields.add(field);
    if (field === 'auto') continue;
    const [from, to] = [rest.next().value, rest.next().value];
    if (from === undefined || to === undefined) lacksAnswerPart(rule);
    else checkReplacement(from, to, rule);
  }
  if (fields.has('auto') && fields.has('name'))
    rule.conflict('with both "answer auto" and "answer name"', 'keep one of the two');
}

function checkQuestion(type: string, from: Token, to: Token, rule: Line): void {
  if (type === 'regex') checkReplacement(from, to, rule);
  // The answer is rewritten back, with the new name as the pattern.
  if (type === 'exact' && to.unknown !== true && rule.release.atLeast('1.2.5')) {
    checkReplacement(to, from, rule, normalName(to.text));
  }
}

/** After a regex, this word lets `{plugin/label}` in the replacement stand for metadata (name_metadata.go). */
export const usesMetadata = (type: string, [first]: readonly Token[], release: Release): boolean =>
  type === 'regex' && first?.text.toLowerCase() === 'metadata' && release.atLeast('1.15.0');

/** `[MATCH_TYPE] FROM TO [metadata] [ANSWER_RULES...]`. */
export function checkNameRule(words: readonly Token[], rule: Line): void {
  const typed = words.length > 2;
  const [from, to, ...answers] = words.slice(typed ? 1 : 0);
  if (words[0] === undefined || from === undefined || to === undefined) {
    rule.rejectLine('lacks an argument', 'give the name to match, and its replacement');
    return;
  }
  const type = typed ? matchType.read(words[0], rule) : 'exact';
  if (type === undefined) return;
  checkQuestion(type, from, to, rule);
  if (rule.release.atLeast('1.8.4'))
    checkAnswers(answers.slice(Number(usesMetadata(type, answers, rule.release))), rule);
  else checkOldAnswers(type, answers, rule);
}
