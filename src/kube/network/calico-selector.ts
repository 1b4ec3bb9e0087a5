// Calico's selector expressions (libcalico-go/lib/selector: tokenizer and parser).
import { allOf, anyOf, type Condition, type LabelTest, MAYBE, NO, not, YES } from './conditions.js';

// Calico's API takes 1,024 characters. This bounds the depth of the parser.
const MAX_LENGTH = 4096;

const LABEL = String.raw`[\w./-]+`;
const TEXT = `"[^"]*"|'[^']*'`;
const SET = String.raw`\{\s*(?:(?:${TEXT})\s*(?:,\s*)?)*\}`;
const OPERATOR = String.raw`==|!=|contains|starts\s*with|ends\s*with|not\s*in|in`;
const TOKEN = new RegExp(
  String.raw`\s*(?:(?<call>has|all|global)\(\s*(?<argument>${LABEL})?\s*\)|(?<key>${LABEL})(?![\w./-])\s*(?<operator>${OPERATOR})\s*(?<operand>${TEXT}|${SET})|(?<sign>&&|\|\||[!()]))`,
  'gy',
);

const TESTS: Readonly<Record<string, LabelTest>> = {
  contains: 'contains',
  startswith: 'startsWith',
  endswith: 'endsWith',
};

/** Makes the condition for a test of one label. */
type LabelReader = (key: string, test: LabelTest, values: readonly string[]) => Condition;

function tokenOf(groups: Partial<Record<string, string>>, label: LabelReader): Condition | string {
  const { sign, call, argument = '', key = '', operand = '' } = groups;
  if (sign !== undefined) return sign;
  // global() selects what is in no namespace, and so no pod.
  if (call !== undefined) return call === 'has' ? label(argument, 'exists', []) : call === 'all' ? YES : NO;
  const operator = groups.operator?.replace(/\s/g, '') ?? '';
  const values = [...operand.matchAll(new RegExp(TEXT, 'g'))].map(([text]) => text.slice(1, -1));
  const test = label(key, TESTS[operator] ?? 'in', values);
  return operator === '!=' || operator === 'notin' ? not(test) : test;
}

/** `MAYBE` for text that does not parse. */
export function parseCalicoSelector(written: string, label: LabelReader): Condition {
  const text = written.trim();
  if (text === '') return YES;
  const matches = text.length > MAX_LENGTH ? [] : [...text.matchAll(TOKEN)];
  const tokens = matches.map(({ groups = {} }) => tokenOf(groups, label));
  if (matches.map(([whole]) => whole).join('') !== text) return MAYBE;
  const takes = (sign: string) => tokens[0] === sign && tokens.shift() === sign;
  const series = (sign: string, part: () => Condition) => {
    const parts = [part()];
    while (takes(sign)) parts.push(part());
    return parts;
  };
  const expression = (): Condition => anyOf(series('||', () => allOf(series('&&', operand))));
  const operand = (): Condition => {
    let isNegated = false;
    while (takes('!')) isNegated = !isNegated;
    const isGroup = takes('(');
    const found = isGroup ? expression() : tokens.shift();
    if (found === undefined || typeof found === 'string' || (isGroup && !takes(')'))) {
      // No rule of the grammar takes this token, so it is left over at the end.
      tokens.unshift('fault');
      return MAYBE;
    }
    return isNegated ? not(found) : found;
  };
  const condition = expression();
  return tokens.length === 0 ? condition : MAYBE;
}
