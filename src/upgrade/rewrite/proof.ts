// Checks a migration against the answer model: the old text on a release that starts it, the new on the target.
import type { CorefileAnalysis } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { describeAnswer, describeClass, describeQuestion } from '../../dns/compare/wording.js';
import { type ChangedClass, modelledDifferences } from '../../dns/compare/compare.js';
import type { Answer } from '../../dns/types.js';
import { onStartingRelease } from './starting-release.js';

/** Something that keeps the result from being proved to mean the same. */
export interface Discrepancy {
  /** In the text that was given. */
  readonly at?: Position | undefined;
  readonly message: string;
  /** Otherwise it could not be decided, or it is the release that answers differently. */
  readonly losesMeaning: boolean;
}

const MAX_REPORTED = 10;
const NOT_COMPARED =
  'No single CoreDNS release starts the given text, so its answers were not compared with those of the result.';

const fails = (answer: Answer): boolean =>
  answer.outcome === 'dropped' ||
  (answer.outcome === 'rcode' && ['REFUSED', 'SERVFAIL'].includes(answer.rcode));

/** A name that fails in another way resolved for nobody, so nothing is lost. */
const matters = ({ before, after }: ChangedClass): boolean => !(fails(before) && fails(after));

function report(classes: readonly ChangedClass[], opening: string, losesMeaning: boolean): Discrepancy[] {
  const listed = classes.slice(0, MAX_REPORTED).map((each) => {
    const { question, before, after, doubt } = each;
    const example = `${describeQuestion(question)} was ${describeAnswer(before, question)}, and is now ${describeAnswer(after, question)}.`;
    const why = doubt === undefined ? '' : ` It is not certain, because ${doubt}.`;
    return {
      at: before.at,
      losesMeaning,
      message: `${opening} for ${describeClass(each)}. For example, ${example}${why}`,
    };
  });
  const rest = classes.length - listed.length;
  return rest > 0
    ? [...listed, { losesMeaning, message: `${opening} for ${rest} more classes of names.` }]
    : listed;
}

/** `given` and `result` are the two texts as the target reads them. `analyseGiven` reads the old for another release. */
export function discrepancies(
  given: CorefileAnalysis,
  result: CorefileAnalysis,
  analyseGiven: (version: string) => CorefileAnalysis,
): Discrepancy[] {
  const original = onStartingRelease(given, analyseGiven);
  if (original === undefined) return [{ message: NOT_COMPARED, losesMeaning: false }];
  const { changed, undecided, gaps } = modelledDifferences({ config: original }, { config: result });
  // What goes away once both are answered by the target's rules is the release's doing, not the rewriting's.
  const lost =
    changed.length > 0
      ? modelledDifferences({ config: { ...original, release: result.release } }, { config: result }).changed
      : [];
  const byRelease = lost.some(matters) ? [] : changed.filter((each) => each.isRare !== true && matters(each));
  return [
    ...report(lost.filter(matters), 'Answers change', true),
    ...report(
      byRelease,
      `CoreDNS ${result.release.version} itself answers differently from ${original.release.version}`,
      false,
    ),
    ...report(undecided, 'Answers may change', false),
    ...gaps.map(({ reason }) => ({ message: reason, losesMeaning: false })),
  ];
}
