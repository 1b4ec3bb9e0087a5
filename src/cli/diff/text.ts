import { describeAnswer, describeClass, describeQuestion } from '../../dns/compare/wording.js';
import type { ChangedClass, Gap } from '../../dns/compare/compare.js';
import type { Answer } from '../../dns/types.js';
import { locate } from '../../model/corefile.js';
import type { Colours } from '../colours.js';
import { type DiffSide, isUnchanged, type ServerDiff } from './changes.js';

const MAX_FAULTS = 5;

const releaseOf = (side: DiffSide | undefined): string =>
  side ? `CoreDNS ${side.version} (${side.reason})` : 'absent';

function heading({ name, before, after }: ServerDiff): string {
  const [old, current] = [releaseOf(before), releaseOf(after)];
  return `${name}: ${old === current ? old : `before, ${old}; after, ${current}`}`;
}

function faultLines(side: DiffSide | undefined, which: string, { red }: Colours): string[] {
  if (side === undefined || side.faults.length === 0) return [];
  const rest = side.faults.length - MAX_FAULTS;
  const faults = [
    ...side.faults.slice(0, MAX_FAULTS),
    ...(rest > 0 ? [`${rest} more. Run check to see them.`] : []),
  ];
  return [
    '',
    red(`The ${which} Corefile does not start on CoreDNS ${side.version}.`),
    ...faults.map((fault) => `  ${fault}`),
  ];
}

function classLines(
  each: ChangedClass,
  server: ServerDiff,
  { bold, dim, red, green, yellow }: Colours,
): string[] {
  const { question, doubt } = each;
  const place = ({ at }: Answer, side: DiffSide | undefined) =>
    side && at ? `  ${dim(locate(side.server.corefile, at).label)}` : '';
  return [
    '',
    `${doubt === undefined ? '' : `${yellow('Not decided:')} `}${bold(describeClass(each))}`,
    `  example  ${describeQuestion(question)}`,
    `  before   ${red(describeAnswer(each.before, question))}${place(each.before, server.before)}`,
    `  after    ${green(describeAnswer(each.after, question))}${place(each.after, server.after)}`,
    ...(doubt === undefined ? [] : [`  because  ${doubt}`]),
  ];
}

export function gapText(
  { reason, at: [old, current] = [undefined, undefined] }: Gap,
  server: ServerDiff,
): string {
  const [side, at, which] = current ? [server.after, current, ''] : [server.before, old, ' of the old side'];
  return side && at ? `${locate(side.server.corefile, at).label}${which}: ${reason}` : reason;
}

function summary(server: ServerDiff): string {
  const { before, after, changed, undecided, gaps } = server;
  if (isUnchanged(server)) return 'No answer changes.';
  if (before?.faults.length || after?.faults.length) return 'The answers were not compared.';
  const open = undecided.length + gaps.length;
  if (changed.length === 0) return `Answers may change: ${open} could not be decided.`;
  const certain =
    changed.length === 1 ? '1 class of names changes' : `${changed.length} classes of names change`;
  return `${certain}${open > 0 ? `, and ${open} could not be decided` : ''}.`;
}

export const diffLines = (servers: readonly ServerDiff[], colours: Colours): string[] =>
  servers.flatMap((server, at) => [
    ...(at > 0 ? [''] : []),
    heading(server),
    ...faultLines(server.before, 'old', colours),
    ...faultLines(server.after, 'new', colours),
    ...[...server.changed, ...server.undecided].flatMap((each) => classLines(each, server, colours)),
    ...server.gaps.flatMap((gap) => ['', `${colours.yellow('Not decided:')} ${gapText(gap, server)}`]),
    '',
    summary(server),
  ]);
