// Source: plugin/template/template.go.
import type { AnswerTemplate, DnsRecord, TemplateConfig } from '../../corefile/config.js';
import { changing } from '../../corefile/release.js';
import { shown, shownList } from '../names.js';
import type { Question } from '../types.js';
import {
  end,
  type Handler,
  note,
  type Outcomes,
  NOT_RUN,
  search,
  type Turn,
  undecided,
  zoneFor,
} from '../walk.js';
import { miss } from './look-up.js';
import { renderRecord, type TemplateData } from './template-records.js';

// Before 1.9.3 it returned NXDOMAIN without writing a reply, and the server writes none for that code either.
const UNMATCHED_RCODE = changing<string | undefined>(undefined, ['1.9.3', 'SERVFAIL']);

const fits = (wanted: string, asked: string): boolean =>
  wanted === asked || wanted === 'ANY' || asked === 'ANY';

function match({ patterns }: AnswerTemplate, name: string, turn: Turn): ReturnType<typeof search> {
  if (patterns.length === 0) return { groups: [name], groupNames: new Map() };
  for (const text of patterns) {
    const found = search(text, name, turn);
    if (found !== undefined) return found;
  }
  return undefined;
}

function reply(template: AnswerTemplate, data: TemplateData, turn: Turn): Outcomes {
  const { question } = data;
  const { rcode, answers, otherRecords, at } = template;
  const by = { plugin: 'template', at };
  const texts = rcode === 'SERVFAIL' ? [] : [...answers, ...otherRecords];
  turn.budget.spend(texts.reduce((sum, text) => sum + text.length / 16, 0));
  const all = texts.map((text) => renderRecord(text, data));
  const rendered = all.slice(0, answers.length);
  if (all.includes('invalid')) {
    note(turn, by, 'template matches, but makes a record that is not valid, so the reply is SERVFAIL.');
    return end(by, question, { outcome: 'rcode', rcode: 'SERVFAIL', cause: 'bad-record' });
  }
  if (rcode !== 'NOERROR' || answers.length === 0) {
    note(turn, by, `template matches, and replies ${rcode === 'NOERROR' ? 'with no record' : rcode}.`);
    return end(by, question, { outcome: 'rcode', rcode, cause: 'configured' });
  }
  const known = rendered.filter((record): record is DnsRecord => typeof record === 'object');
  const records = known.length === rendered.length ? known : undefined;
  const what = records?.map((record) => record.data) ?? ['records that it computes'];
  note(turn, by, `template matches, and answers with ${shownList(what, 'and')}.`);
  return end(by, question, { outcome: 'answered', records });
}

function unmatched(
  { at, fallthrough }: AnswerTemplate,
  question: Question,
  turn: Turn,
): Outcomes | undefined {
  const holder = { plugin: 'template', at, fallthrough };
  const rcode = turn.config.release.pick(UNMATCHED_RCODE);
  const clause = `has no pattern that matches ${shown(question.name)}`;
  const outcomes = miss(holder, question, turn, {
    clause,
    rcode: rcode ?? 'never sent',
    cause: 'no-fallthrough',
  });
  return outcomes && rcode === undefined
    ? end(holder, question, { outcome: 'dropped', cause: 'no-fallthrough' })
    : outcomes;
}

export const template: Handler<TemplateConfig> = (config, question, turn) => {
  for (const each of config.templates) {
    turn.budget.spend(1);
    const zone = zoneFor(each.zones, question.name, turn);
    if (zone === undefined || !fits(each.class, question.class) || !fits(each.type, question.type)) continue;
    const found = match(each, question.name, turn);
    if (found === NOT_RUN)
      return undecided(config, question, 'a pattern of template cannot be run', turn.next(question));
    if (found !== undefined && each.hasExpressions)
      return undecided(config, question, 'the expressions of template are not modelled', turn.next(question));
    const type = question.type === 'ANY' ? each.type : question.type;
    const outcomes =
      found === undefined
        ? unmatched(each, question, turn)
        : reply(each, { ...found, question, zone, type }, turn);
    if (outcomes) return outcomes;
  }
  return undefined;
};
