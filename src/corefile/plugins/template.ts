import type { AnswerTemplate, PluginConfig } from '../config.js';
import { recordTemplate, regexp } from '../setup/pattern-values.js';
import { rcode, rcodeName, recordClass, recordType } from '../setup/record-values.js';
import {
  fixedCount,
  lastOption,
  line,
  many,
  oneOrMore,
  optional,
  type OptionSpec,
  type PluginSpec,
  type Use,
  type Uses,
} from '../setup/spec.js';
import { any, text, unsigned, zone } from '../setup/values.js';
import { fallthrough, upstream } from './common.js';
import {
  argumentsOf,
  fallthroughOf,
  hasUnknown,
  originOf,
  undecided,
  zonesOf,
  zonesOfAll,
} from './configuring.js';

const records: OptionSpec = { effect: 'configured', args: oneOrMore(recordTemplate) };

function checkTemplate(use: Use): void {
  const code = lastOption(use, 'rcode')?.args[0]?.text ?? 'NOERROR';
  const answers = lastOption(use, 'answer') ?? lastOption(use, 'authority');
  if (use.isFullyRead && code === 'NOERROR' && answers === undefined && !use.line.release.atLeast('1.5.1')) {
    use.line.conflict('with no answer, no authority and no error code', 'add one of the three');
  }
}

function readTemplate(use: Use): AnswerTemplate | undefined {
  const [queryClass, type] = use.line.args;
  const served = zonesOf(use, 2);
  const passedOn = fallthroughOf([use]);
  const patterns = argumentsOf(use, 'match');
  const answers = argumentsOf(use, 'answer');
  const code = lastOption(use, 'rcode')?.args ?? [];
  if (!queryClass || !type || !served || !passedOn) return undefined;
  if (hasUnknown([queryClass, type, ...patterns, ...answers, ...code])) return undefined;
  return {
    at: use.line.head,
    hasExpressions: (lastOption(use, 'expr') ?? lastOption(use, 'var')) !== undefined,
    class: queryClass.text,
    type: type.text.toUpperCase(),
    zones: served,
    patterns: patterns.map((word) => word.text),
    answers: answers.map((word) => word.text),
    otherRecords: [...argumentsOf(use, 'additional'), ...argumentsOf(use, 'authority')].map(
      ({ text }) => text,
    ),
    rcode: rcodeName(code[0]?.text ?? 'NOERROR'),
    fallthrough: passedOn,
  };
}

function configureTemplate(uses: Uses): PluginConfig[] {
  const templates = uses.map(readTemplate);
  if (templates.every((each) => each !== undefined))
    return [{ kind: 'template', ...originOf(uses[0]), templates }];
  return [undecided(uses[templates.indexOf(undefined)] ?? uses[0], zonesOfAll(uses, 2))];
}

export const template: PluginSpec = {
  effect: 'configured',
  args: line(recordClass, recordType, many(zone)),
  repeat: 'allowed',
  check: checkTemplate,
  options: {
    additional: records,
    answer: records,
    authority: records,
    ederror: { effect: 'tuning', since: '1.10.1', args: line(unsigned(16), optional(text)) },
    expr: { since: '1.15.0', args: oneOrMore(any('an expression')) },
    fallthrough,
    match: { effect: 'configured', args: oneOrMore(regexp) },
    rcode: { effect: 'configured', args: fixedCount(rcode) },
    upstream,
    var: { since: '1.15.0', args: line(any('a name'), any('an expression'), many(text)) },
  },
  configure: configureTemplate,
};
