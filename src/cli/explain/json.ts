import { withFinalDot } from '../../corefile/zones.js';
import { fateOf } from '../../dns/answer.js';
import type { Answer, Outcome } from '../../dns/types.js';
import { objectKey } from '../../kube/types.js';
import type { PathQuery, QuestionPath } from './hops.js';
import type { ExplainReport, Explanation } from './run.js';

/** The different ways that an `unknown` can end. Empty if nothing at all is known. */
export function waysOf({ outcome, possibilities }: Answer): Outcome[] {
  if (outcome !== 'unknown' || possibilities.every((way) => way.outcome === 'unknown')) return [];
  return [...new Map(possibilities.map((way) => [fateOf(way), way])).values()];
}

const outcomeJson = (outcome: Outcome, asked: string) => ({
  outcome: outcome.outcome,
  plugin: outcome.plugin,
  to: outcome.outcome === 'forwarded' ? outcome.to : undefined,
  rcode: outcome.outcome === 'rcode' ? outcome.rcode : undefined,
  reason: outcome.outcome === 'unknown' ? outcome.reason : undefined,
  records: outcome.outcome === 'answered' ? outcome.records : undefined,
  isLookup: outcome.outcome === 'answered' ? outcome.isLookup : undefined,
  sentAs: outcome.question.name === asked ? undefined : outcome.question.name,
});

function pathJson({ name, answer, missed, hops, servers }: QuestionPath, { type }: PathQuery) {
  const steps = hops.flatMap((hop) => hop.steps);
  return {
    name,
    type,
    ...outcomeJson(answer, name),
    possibilities:
      answer.outcome === 'unknown' ? waysOf(answer).map((way) => outcomeJson(way, name)) : undefined,
    trace: steps.flatMap(({ step, source }) =>
      source ? { file: source.file, line: source.line, step } : [],
    ),
    notes: steps.filter(({ source }) => source === undefined).map(({ step }) => step),
    searched: missed.map((each) => ({ name: each.name, ...outcomeJson(each.answer, each.name) })),
    servers,
    policies: [...new Set(hops.flatMap(({ passage }) => passage?.policies.map(objectKey) ?? []))],
  };
}

function queryJson({ query, paths }: Explanation) {
  const possibilities = paths.map((path) => pathJson(path, query));
  const [first] = possibilities;
  if (first && paths.length === 1) return first;
  return {
    name: first && paths.every(({ name }) => name === first.name) ? first.name : withFinalDot(query.written),
    type: query.type,
    outcome: 'unknown',
    reason: 'the servers behind the Service treat it differently',
    possibilities,
    trace: possibilities.flatMap(({ trace }) => trace),
  };
}

export const explainJson = ({ explanations, notices, caveats }: ExplainReport) => ({
  queries: explanations.map(queryJson),
  notices: [...notices, ...caveats],
});
