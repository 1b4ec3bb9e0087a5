// Whether two answers to one question differ, and what their difference has in common with others.
import type { Directive, ServerConfig } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { fateOf } from '../answer.js';
import { labelsBefore } from '../names.js';
import type { Answer, Outcome, Question } from '../types.js';

export interface AnswerDifference {
  readonly question: Question;
  readonly before: Answer;
  readonly after: Answer;
  /** A clause that says why it may or may not change. Undefined where it certainly does. */
  readonly doubt: string | undefined;
  /** Equal for questions that changed alike. */
  readonly shape: string;
}

// Options that the model follows by itself, or that have no say in which records there are.
const NOT_ABOUT_DATA = new Set(
  `fallthrough namespaces ttl upstream reload reload_by_mtime refresh resyncperiod transfer startup_timeout
  apiserver_qps apiserver_burst apiserver_max_inflight min-lease-ttl max-lease-ttl`.split(/\s+/),
);

function textOfUse({ name, args, options }: Directive, isPodName: boolean): string {
  // The rest of hosts is in the model.
  if (name.text === 'hosts') return args[0]?.text ?? '';
  const kept = options.filter(
    ({ name }) => !NOT_ABOUT_DATA.has(name.text) && (isPodName || name.text !== 'pods'),
  );
  const lines = kept.map((option) => [option.name, ...option.args].map(({ text }) => text).join(' '));
  // The arguments of kubernetes are zones, which the model follows.
  if (name.text === 'kubernetes') return lines.sort().join('\n');
  return [...args.map(({ text }) => text), ...lines].join('\n');
}

const lineOf = ({ file, line }: Position): string => `${line} ${file}`;

/** The text behind what the model does not read. If it stays the same, so does what it does. */
export class UnreadText {
  readonly #uses = new Map<string, Directive[]>();
  readonly #texts = new Map<string, string>();

  constructor({ blocks }: ServerConfig) {
    for (const { directives, plugins } of blocks) {
      const firstLines = new Map(
        plugins.flatMap(({ kind, plugin, at }) => (kind === 'opaque' ? [[plugin, at] as const] : [])),
      );
      for (const use of directives) {
        const line = lineOf(firstLines.get(use.name.text) ?? use.name);
        if (this.#uses.get(line)?.push(use) === undefined) this.#uses.set(line, [use]);
      }
    }
  }

  #at(at: Position | undefined, isPodName = false): string {
    if (at === undefined) return '';
    const key = `${String(isPodName)} ${lineOf(at)}`;
    const uses = () => (this.#uses.get(lineOf(at)) ?? []).map((use) => textOfUse(use, isPodName));
    const text = this.#texts.get(key) ?? [...new Set(uses())].join('\n');
    this.#texts.set(key, text);
    return text;
  }

  behind(outcome: Outcome): string {
    const isUnread = outcome.outcome === 'unknown' || (outcome.outcome === 'answered' && !outcome.records);
    const doubts = outcome.doubts.filter(({ about }) => about === 'plugin');
    const own = isUnread ? this.#at(outcome.at, outcome.question.name.includes('.pod.')) : '';
    // Where no plugin is to blame, the reason quotes the key or the rule.
    const reason = outcome.outcome === 'unknown' && outcome.plugin === undefined ? outcome.reason : '';
    return [own, reason, ...doubts.map(({ at }) => this.#at(at))].join('\n');
  }
}

/** The fate with what it has from the question taken out. */
function shapeOf(outcome: Outcome, asked: Question): string {
  const from = labelsBefore('.', asked.name);
  const to = labelsBefore('.', outcome.question.name);
  const kept = [...from, ''].findIndex((label, at) => label !== to[at]);
  const name =
    outcome.question.name === asked.name ? '' : `${from.slice(kept).join()}>${to.slice(kept).join()}`;
  const type = outcome.question.type === asked.type ? '' : outcome.question.type;
  const question = { ...outcome.question, name, type };
  return fateOf(
    outcome.outcome === 'answered' ? { ...outcome, question, service: undefined } : { ...outcome, question },
  );
}

const setOf = (texts: readonly string[]): string => [...new Set(texts)].sort().join('\n');

/** The one way of a certain answer, or all the ways of another. */
const waysOf = (answer: Answer): readonly Outcome[] =>
  answer.outcome === 'unknown' ? answer.possibilities : [answer];

export function differenceOf(
  question: Question,
  [before, after]: readonly [Answer, Answer],
  [oldText, newText]: readonly [UnreadText, UnreadText],
): AnswerDifference | undefined {
  const fates = (answer: Answer) => setOf(waysOf(answer).map(fateOf));
  const texts = (answer: Answer, unread: UnreadText) =>
    setOf(waysOf(answer).map((way) => unread.behind(way)));
  const shapes = (answer: Answer) => setOf(waysOf(answer).map((way) => shapeOf(way, question)));
  const isAlike = fates(before) === fates(after) || shapes(before) === shapes(after);
  if (isAlike && texts(before, oldText) === texts(after, newText)) return undefined;
  const unknown = [after, before].find((answer) => answer.outcome === 'unknown');
  const doubt =
    unknown?.reason ??
    (isAlike
      ? `the settings of ${after.plugin ?? 'the plugin'} changed, and its data is not read`
      : undefined);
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
