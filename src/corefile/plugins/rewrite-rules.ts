// What each rewrite rule does. Source: plugin/rewrite.
import type { NameMatch, NameReplacement, PluginConfig, RewriteRule } from '../config.js';
import type { Release } from '../release.js';
import type { Line } from '../setup/line.js';
import { rcodeName } from '../setup/record-values.js';
import type { Use, Uses } from '../setup/spec.js';
import { textOf, type Token } from '../syntax/lexer.js';
import { normalName } from '../zones.js';
import { hasUnknown, originOf, undecided } from './configuring.js';
import { MATCH_TYPES, usesMetadata } from './rewrite-name.js';

type RuleBase = Pick<RewriteRule, 'at' | 'then'>;

/** `[stop|continue] TYPE ARGUMENTS...`. */
export function splitRule({ args }: Line): { then: RewriteRule['then']; words: readonly Token[] } {
  const mode = args[0]?.text.toLowerCase();
  return mode === 'stop' || mode === 'continue'
    ? { then: mode, words: args.slice(1) }
    : { then: 'stop', words: args };
}

/** `[MATCH_TYPE] NAME`, then at least `values` more words. Even a prefix or a substring gets a final dot. */
function readMatch(
  words: readonly Token[],
  values: number,
): { match: NameMatch; rest: readonly Token[] } | undefined {
  const typed = words.length > values + 1;
  const how = typed ? MATCH_TYPES.find((type) => type === words[0]?.text.toLowerCase()) : 'exact';
  const [name, ...rest] = words.slice(typed ? 1 : 0);
  if (how === undefined || name === undefined || name.unknown === true) return undefined;
  return { match: { how, text: how === 'regex' ? name.text : normalName(name.text) }, rest };
}

const valueRulesIn = (answers: readonly Token[]): NameReplacement[] =>
  answers.flatMap(({ text }, at) => {
    const [from, to] = answers.slice(at + 1, at + 3);
    return text === 'value' && from && to
      ? [{ match: { how: 'regex', text: from.text }, to: normalName(to.text) }]
      : [];
  });

function readNameRule(words: readonly Token[], base: RuleBase, release: Release): RewriteRule | undefined {
  const { match, rest: [to, ...answers] = [] } = readMatch(words, 1) ?? {};
  if (match === undefined || to === undefined || to.unknown === true) return undefined;
  const rewritesAnswer =
    (match.how === 'exact' && release.atLeast('1.2.5')) ||
    answers.some((word) => /^(auto|name)$/i.test(word.text));
  const revertsValues =
    release.atLeast('1.8.4') && (match.how === 'exact' || answers.some(({ text }) => text === 'auto'));
  const values = valueRulesIn(answers);
  const reply = {
    rewritesAnswer,
    revertsValues,
    values,
    rest: textOf(answers),
    isConditional: usesMetadata(match.how, answers, release),
  };
  return { ...base, field: 'name', match, to: normalName(to.text), ...reply };
}

function readRcodeRule(words: readonly Token[], base: RuleBase): RewriteRule | undefined {
  const { match, rest: [from, to] = [] } = readMatch(words, 2) ?? {};
  if (!match || !from || !to || hasUnknown(words)) return undefined;
  return { ...base, field: 'rcode', match, from: rcodeName(from.text), to: rcodeName(to.text) };
}

/** `replace` needs the option to be in the query, and a metadata label needs a value. */
function isConditional(words: readonly Token[]): boolean {
  const [, action, , data] = words;
  return hasUnknown(words) || action?.text.toLowerCase() === 'replace' || /^\{[^/]+\//.test(data?.text ?? '');
}

function readRule({ line: rule }: Use): RewriteRule | undefined {
  const {
    then,
    words: [first, ...words],
  } = splitRule(rule);
  const base = { at: rule.head, then };
  const field = first?.text.toLowerCase();
  switch (field) {
    case 'name':
      return readNameRule(words, base, rule.release);
    case 'rcode':
      return readRcodeRule(words, base);
    case 'type':
    case 'class': {
      const [from, to] = words.map((word) => word.text.toUpperCase());
      return from === undefined || to === undefined || hasUnknown(words)
        ? undefined
        : { ...base, field, from, to };
    }
    case 'ttl': {
      const match = readMatch(words, 1)?.match;
      return match && { ...base, field, match, isConditional: false };
    }
    // It matches the targets in the reply, so it applies to every question.
    case 'cname':
      return { ...base, field, match: undefined, isConditional: false, rest: textOf(words) };
    case 'edns0':
      return { ...base, field, match: undefined, isConditional: isConditional(words), rest: textOf(words) };
    default:
      return undefined;
  }
}

export function configureRewrite(uses: Uses): PluginConfig[] {
  const rules = uses.map(readRule);
  if (rules.every((rule) => rule !== undefined)) return [{ kind: 'rewrite', ...originOf(uses[0]), rules }];
  return [undecided(uses[rules.indexOf(undefined)] ?? uses[0])];
}
