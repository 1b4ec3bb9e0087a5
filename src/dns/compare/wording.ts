// A changed class in words, for `diff` and `migrate`.
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { ChangedClass } from './compare.js';
import { shown, shownList } from '../names.js';
import type { Answer, Outcome, Question } from '../types.js';

const MAX_LISTED = 6;

function some(items: readonly string[]): string {
  const rest = items.length - MAX_LISTED;
  return [...items.slice(0, MAX_LISTED), ...(rest > 0 ? [`${rest} more`] : [])].join(', ');
}

/** Such as `names under corp.example.com, all types`. */
export function describeClass({ names, except, types, conditions, listeners }: ChangedClass): string {
  return [
    some(names) + (except.length > 0 ? ` (except ${some(except)})` : ''),
    types,
    ...(listeners.length > 0 ? [`on ${shownList(listeners, 'and')}`] : []),
    ...conditions,
  ].join(', ');
}

export const describeQuestion = ({ name, type }: Question): string => `${shown(name)} ${printable(type)}`;

function describeOutcome(outcome: Outcome, asked: Question): string {
  const { question, plugin } = outcome;
  const by = plugin === undefined ? '' : ` by ${printable(plugin)}`;
  const kept = outcome.keepsNewName === true ? ' (the reply keeps that name)' : '';
  const isAsked = question.name === asked.name && question.type === asked.type;
  const as = isAsked ? '' : ` as ${describeQuestion(question)}${kept}`;
  switch (outcome.outcome) {
    case 'answered': {
      const data = outcome.records?.map((record) => record.data);
      return `answered${by}${as}${data?.length ? ` with ${shownList(data, 'and')}` : ''}`;
    }
    case 'forwarded':
      return `forwarded to ${shownList(outcome.to, 'or')}${outcome.isInOrder === true ? ' in that order' : ''}${as}`;
    case 'rcode':
      return `${outcome.rcode === 'NOERROR' ? 'an empty reply' : printable(outcome.rcode)}${by}`;
    case 'dropped':
      return outcome.cause === 'no-listener' ? 'dropped: nothing listens' : `dropped${by}`;
    default:
      return outcome.outcome + by;
  }
}

/** For one that is not certain, every way that it can end. */
export function describeAnswer(answer: Answer, asked: Question): string {
  const ways = answer.outcome === 'unknown' ? answer.possibilities : [answer];
  return listOf([...new Set(ways.map((way) => describeOutcome(way, asked)))].slice(0, MAX_LISTED), 'or');
}
