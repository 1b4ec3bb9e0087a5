// Whether two answers to one question differ, and what their difference has in common with others.
import { fateOf } from '../answer.js';
import { labelsBefore } from '../names.js';
import type { Answer, Outcome, Question } from '../types.js';
import type { ComparedSide, Sides } from './edits.js';

export interface AnswerDifference {
  readonly question: Question;
  readonly before: Answer;
  readonly after: Answer;
  /** A clause that says why it may or may not change. Undefined where it certainly does. */
  readonly doubt: string | undefined;
  /** Equal for questions that changed alike. */
  readonly shape: string;
}

/** What is said on its way that the model does not follow. If that stays the same, so does what it does. */
function unmodelledOn(outcome: Outcome, settings: ComparedSide): string {
  // Where no plugin is to blame, the reason quotes the key or the rule.
  const reason = outcome.outcome === 'unknown' && outcome.plugin === undefined ? outcome.reason : '';
  const doubts = outcome.doubts.filter(({ about }) => about === 'plugin');
  return reason + [outcome, ...doubts].map(({ at }) => settings.wordsAt(at)).join('');
}

const replyOf = (outcome: Outcome): string =>
  fateOf(outcome) + (outcome.keepsNewName === true ? ' renamed' : '');

/** The fate with what it has from the question taken out. */
function shapeOf(outcome: Outcome, asked: Question): string {
  const from = labelsBefore('.', asked.name);
  const to = labelsBefore('.', outcome.question.name);
  const kept = [...from, ''].findIndex((label, at) => label !== to[at]);
  const name =
    outcome.question.name === asked.name ? '' : `${from.slice(kept).join()}>${to.slice(kept).join()}`;
  const type = outcome.question.type === asked.type ? '' : outcome.question.type;
  const question = { ...outcome.question, name, type };
  return replyOf(
    outcome.outcome === 'answered' ? { ...outcome, question, service: undefined } : { ...outcome, question },
  );
}

const setOf = (texts: readonly string[]): string => [...new Set(texts)].sort().join('\n');

/** The one way of a certain answer, or all the ways of another. */
const waysOf = (answer: Answer): readonly Outcome[] =>
  answer.outcome === 'unknown' ? answer.possibilities : [answer];

const isSameBy = (ways: Sides<readonly Outcome[]>, text: (way: Outcome, side: 0 | 1) => string): boolean =>
  setOf(ways[0].map((way) => text(way, 0))) === setOf(ways[1].map((way) => text(way, 1)));

/** Why two answers that usually end alike may yet differ. */
function doubtAboutAlike([before, after]: Sides<Answer>, settings: Sides<ComparedSide>): string | undefined {
  const ways = [before.possibilities, after.possibilities] as const;
  if (ways.some(({ length }) => length > 1) && !isSameBy(ways, replyOf) && after.outcome !== 'unknown')
    return 'another upstream is asked when the first fails, or lacks the name';
  if (isSameBy(ways, (way, side) => unmodelledOn(way, settings[side]))) return undefined;
  return `the settings of ${after.plugin ?? 'a plugin'} changed in a way that is not modelled`;
}

export function differenceOf(
  question: Question,
  answers: Sides<Answer>,
  settings: Sides<ComparedSide>,
): AnswerDifference | undefined {
  const [before, after] = answers;
  const ways = [waysOf(before), waysOf(after)] as const;
  const shapes = (answer: Answer) => setOf(waysOf(answer).map((way) => shapeOf(way, question)));
  const isAlike = isSameBy(ways, replyOf) || shapes(before) === shapes(after);
  const remaining = isAlike ? doubtAboutAlike(answers, settings) : undefined;
  if (isAlike && remaining === undefined) return undefined;
  const doubt = [after, before].find((answer) => answer.outcome === 'unknown')?.reason ?? remaining;
  // The ways that both have do not tell one difference from another.
  const own = (answer: Answer, other: Answer) => {
    const shared = new Set(shapes(other).split('\n'));
    return shapes(answer)
      .split('\n')
      .filter((shape) => !shared.has(shape));
  };
  return {
    question,
    before,
    after,
    doubt,
    shape: [own(before, after), own(after, before), doubt].join('\t'),
  };
}
