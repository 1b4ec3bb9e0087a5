import { parseInteger, parsePrefixed, parseUnsigned } from '../../go/numbers.js';
import { changing } from '../release.js';
import type { Line, Value } from '../setup/line.js';
import { checkRegexp } from '../setup/pattern-values.js';
import { rcodeInAnyCase, recordClassInAnyCase, recordTypeInAnyCase } from '../setup/record-values.js';
import { line, many, type PluginSpec, type Use } from '../setup/spec.js';
import { any, oneOf, satisfying, text } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { checkNameRule, matchType } from './rewrite-name.js';
import { configureRewrite, splitRule } from './rewrite-rules.js';

type RuleCheck = (words: readonly Token[], rule: Line) => void;

const MAX_UINT32 = 2 ** 32 - 1;
const MAX_INT32 = 2 ** 31 - 1;
const HIGHEST_RCODE = 23;

const plainTtl = satisfying('a number of seconds', (word) => {
  const seconds = parseInteger(word) ?? -1;
  return seconds >= 0 && seconds <= MAX_INT32;
});
const ttlOrRange = satisfying('a number of seconds, or a range such as 5-30', (word) => {
  const [, low = '', dash, high = ''] = /^(\d*)(?:(-)(\d*))?$/.exec(word) ?? [];
  const max = dash === undefined ? Number(low) : high === '' ? MAX_INT32 : Number(high);
  return low + high !== '' && Number(low) <= max && max <= MAX_UINT32;
});
const ttl = changing(plainTtl, ['1.9.4', ttlOrRange]);

const rcodeOrNumber: Value = {
  expects: rcodeInAnyCase.expects,
  check(word, rule) {
    if ((parseUnsigned(word.text) ?? Infinity) > HIGHEST_RCODE) rule.check(rcodeInAnyCase, word);
  },
};

/** `[MATCH_TYPE] NAME VALUES...`. Returns the name if it is a regular expression. */
function checkMatch(words: readonly Token[], rule: Line, values: readonly Value[]): Token | undefined {
  const typed = words.length > values.length + 1;
  const [first, second] = words;
  const type = typed && first !== undefined ? matchType.read(first, rule) : 'exact';
  if (type === undefined) return undefined;
  return rule.expect(line(any('a name'), ...values), words.slice(typed ? 1 : 0)) && type === 'regex'
    ? second
    : undefined;
}

function atMost(max: number): Value {
  return satisfying(`a number from 0 to ${max}`, (word) => (parsePrefixed(word) ?? Infinity) <= max);
}

const optionCode = atMost(0xffff);
const optionData = satisfying(
  'text, 0x and pairs of hexadecimal digits, or a variable such as {client_ip}',
  (word) => {
    if (word.startsWith('0x')) return word.length % 2 === 0 && /^0x[\da-fA-F]*$/.test(word);
    const variable = word.startsWith('{') && word.endsWith('}') ? word.slice(1, -1) : undefined;
    return (
      variable === undefined || /^(qname|qtype|protocol|(client|server)_(ip|port))$|^[^/]+\/./.test(variable)
    );
  },
);
const EDNS0_ARGUMENTS = {
  local: { set: line(optionCode, optionData), unset: line(optionCode) },
  nsid: { set: line(), unset: line() },
  subnet: { set: line(atMost(32), atMost(128)), unset: line() },
};
const edns0Option = oneOf(Object.keys(EDNS0_ARGUMENTS), { ignoreCase: true });
const edns0Action = oneOf(['set', 'append', 'replace', 'unset'], {
  ignoreCase: true,
  lifetimes: { unset: { since: '1.12.3' } },
});

function checkEdns0Rule(words: readonly Token[], rule: Line): void {
  const [first, second, ...rest] = words;
  if (first === undefined || second === undefined) {
    rule.rejectLine('lacks an argument', 'write edns0 local, nsid or subnet, then set, append or replace');
    return;
  }
  const option = edns0Option.read(first, rule);
  const action = edns0Action.read(second, rule);
  if ((option !== 'local' && option !== 'nsid' && option !== 'subnet') || action === undefined) return;
  const reverts = action !== 'unset' && rest.at(-1)?.text === 'revert' && rule.release.atLeast('1.11.4');
  rule.expect(
    EDNS0_ARGUMENTS[option][action === 'unset' ? 'unset' : 'set'],
    reverts ? rest.slice(0, -1) : rest,
  );
}

const RULES: Readonly<Record<string, RuleCheck>> = {
  name: checkNameRule,
  type: (words, rule) => rule.expect(line(recordTypeInAnyCase, recordTypeInAnyCase), words),
  class: (words, rule) => rule.expect(line(recordClassInAnyCase, recordClassInAnyCase), words),
  edns0: checkEdns0Rule,
  ttl(words, rule) {
    const pattern = checkMatch(words, rule, [rule.release.pick(ttl)]);
    if (pattern !== undefined) checkRegexp(pattern, rule);
  },
  rcode(words, rule) {
    const pattern = checkMatch(words, rule, [rcodeOrNumber, rcodeOrNumber]);
    if (pattern !== undefined) checkRegexp(pattern, rule);
  },
  cname(words, rule) {
    const pattern = checkMatch(words, rule, [any('the new target')]);
    if (pattern !== undefined && rule.release.atLeast('1.13.2'))
      checkRegexp(pattern, rule, { pattern: pattern.text.toLowerCase() });
  },
};

const ruleType = oneOf(Object.keys(RULES), {
  ignoreCase: true,
  lifetimes: { ttl: { since: '1.2.3' }, cname: { since: '1.11.0' }, rcode: { since: '1.11.2' } },
});

function checkRule({ line: rule }: Use): void {
  const [first, ...words] = splitRule(rule).words;
  if (first === undefined) {
    rule.rejectLine('has no rule', 'add one, such as: name old.example.com new.example.com');
    return;
  }
  RULES[ruleType.read(first, rule) ?? '']?.(words, rule);
}

export const rewrite: PluginSpec = {
  effect: 'configured',
  args: line(many(text)),
  repeat: 'allowed',
  block: ({ args }) => (args.length < 2 ? 'arguments' : 'unread'),
  check: checkRule,
  configure: configureRewrite,
};
