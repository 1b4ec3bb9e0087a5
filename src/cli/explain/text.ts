// Draws each path from the pod to the reply.
import { covers, withFinalDot } from '../../corefile/zones.js';
import { shown } from '../../dns/names.js';
import type { Outcome } from '../../dns/types.js';
import { formatIP } from '../../go/net.js';
import type { PathQuery, PathStep, QuestionPath } from './hops.js';
import { fateText } from '../../policy/answers/diagnosis.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { Colours } from '../colours.js';
import { waysOf } from './json.js';
import type { ExplainReport, Explanation } from './run.js';

const MAX_SOURCE_LENGTH = 100;

function assumption(meant: string, { written, domain }: PathQuery): string {
  if (meant === withFinalDot(written) && !covers(domain, meant))
    return `${shown(meant)} is taken to be a name outside the cluster.`;
  return `No Services are read, so ${shown(meant)} is taken to exist.`;
}

function stepLines(steps: readonly PathStep[], paint: Colours): string[] {
  return steps.flatMap(({ step, source }, at) => {
    if (source === undefined) return step;
    const before = steps[at - 1]?.source;
    if (before?.file === source.file && before.line === source.line) return `  ${step}`;
    const text = printable(source.text.trim().replaceAll('\t', ' '), MAX_SOURCE_LENGTH);
    return [`${paint.cyan(`${printable(source.file)}:${source.line}`)}  ${paint.dim(text)}`, `  ${step}`];
  });
}

function searchLines(path: QuestionPath, query: PathQuery, paint: Colours): string[] {
  const { meant, missed, meantMiss, name, unreached } = path;
  if (meant === undefined) return [];
  const tried = missed.flatMap(({ name: each, answer }, at) => {
    const fate = answer.outcome === 'unknown' ? 'may come to nothing' : fateText(answer);
    const aside = answer.outcome === 'forwarded' ? ', which is taken not to know it' : '';
    const line = `${at + 1}. ${shown(each)} ${fate}${aside}.`;
    if (each !== meant || meantMiss === undefined) return paint.dim(line);
    return [paint.yellow(line), ...stepLines([meantMiss], paint).map((why) => `   ${why}`)];
  });
  return [
    assumption(meant, query),
    'With fewer than five dots and no final one, the pod tries its search path:',
    ...tried,
    `${missed.length + 1}. ${shown(name)} ${unreached ? 'already ends the search, and ' : ''}takes the way below.`,
  ];
}

function endingText(outcome: Outcome, asked: string, type: string): string {
  const { question } = outcome;
  const isChanged = question.name !== asked || question.type !== type;
  const change = isChanged
    ? `becomes ${shown(question.name)}${question.type === type ? '' : ` ${printable(question.type)}`}, which `
    : '';
  const condition = outcome.outcome === 'answered' && outcome.isLookup === true ? ', if it exists' : '';
  return `${change}${fateText(outcome)}${condition}`;
}

function colourOf(outcome: Outcome): 'green' | 'yellow' | 'red' {
  if (outcome.outcome === 'answered') return 'green';
  if (outcome.outcome === 'forwarded') return outcome.isUnheard === true ? 'red' : 'green';
  const isEmpty = outcome.outcome === 'rcode' && outcome.rcode === 'NOERROR';
  return isEmpty || outcome.outcome === 'unknown' ? 'yellow' : 'red';
}

function outcomeLines(path: QuestionPath, { type }: PathQuery, paint: Colours): string[] {
  const { name, answer, meant, unreached, servers } = path;
  const label = answer.outcome === 'rcode' ? printable(answer.rcode) : answer.outcome;
  const ways = waysOf(answer).filter(({ outcome }) => outcome !== 'unknown');
  const details = [
    ...ways.map((way) => `Possibly it ${endingText(way, name, type)}.`),
    ...(meant !== undefined && unreached
      ? [`Asked as "${shown(meant)}.", it ${endingText(unreached, meant, type)}.`]
      : []),
    ...(servers.length > 1 ? [`It ends so on ${listOf(servers, 'and')}.`] : []),
  ];
  return [
    `${paint[colourOf(answer)](paint.bold(`└ ${label}`))}  ${shown(name)} ${endingText(answer, name, type)}.`,
    ...details.map((line) => `    ${line}`),
  ];
}

function pathLines(path: QuestionPath, query: PathQuery, paint: Colours): string[] {
  const { namespace, client, protocol, pod } = query;
  const from = `${pod ? `${printable(pod.name)} ` : ''}in the namespace ${namespace}${client ? ` at ${formatIP(client)}` : ''}`;
  const hops = [
    { kind: 'Pod', name: `${from}, over ${protocol.toUpperCase()}`, lines: searchLines(path, query, paint) },
    ...path.hops.map((hop) => ({ ...hop, lines: stepLines(hop.steps, paint) })),
  ];
  return [
    ...hops.flatMap(({ kind, name, lines }, at) => [
      `${paint.dim(at === 0 ? '┌' : '├')} ${paint.bold(kind)} ${name}`.trimEnd(),
      ...lines.map((line) => `${paint.dim('│')}   ${line}`),
    ]),
    ...outcomeLines(path, query, paint),
  ];
}

function explanationText({ query, paths }: Explanation, paint: Colours): string {
  const differ = paint.yellow('The servers behind the Service differ, so a pod gets any of these replies.');
  return [
    paint.bold(`${query.written} ${query.type}`),
    ...(paths.length > 1 ? [differ] : []),
    ...paths.flatMap((path) => pathLines(path, query, paint)),
  ].join('\n');
}

export const explainText = ({ explanations, caveats }: ExplainReport, paint: Colours): string =>
  [
    ...explanations.map((each) => explanationText(each, paint)),
    ...caveats.map((text) => paint.yellow(text)),
  ].join('\n\n');
