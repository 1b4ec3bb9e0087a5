import { describeAnswer, describeClass } from '../../dns/compare/wording.js';
import type { ChangedClass } from '../../dns/compare/compare.js';
import type { Answer, Question } from '../../dns/types.js';
import { type DiffSide, isUnchanged, type ServerDiff } from './changes.js';
import type { DiffReport } from './run.js';
import { gapText } from './text.js';

function answerJson(answer: Answer, asked: Question, side: DiffSide | undefined) {
  const { outcome, plugin, at, question } = answer;
  return {
    outcome,
    plugin,
    to: answer.outcome === 'forwarded' ? answer.to : undefined,
    rcode: answer.outcome === 'rcode' ? answer.rcode : undefined,
    records: answer.outcome === 'answered' ? answer.records : undefined,
    reason: answer.outcome === 'unknown' ? answer.reason : undefined,
    rewrittenTo: question.name === asked.name ? undefined : question.name,
    file: at && side?.server.corefile.pod.files.fileAt(at.file)?.key,
    line: at?.line,
    text: describeAnswer(answer, asked),
  };
}

function classJson(each: ChangedClass, server: ServerDiff) {
  const { names, except, types, listeners, conditions, question, doubt } = each;
  return {
    server: server.name,
    class: describeClass(each),
    ...{ names, except, types, listeners, conditions },
    example: { name: question.name, type: question.type },
    before: answerJson(each.before, question, server.before),
    after: answerJson(each.after, question, server.after),
    reason: doubt,
  };
}

const sideJson = (side: DiffSide | undefined) =>
  side
    ? { version: side.version, reason: side.reason, starts: side.faults.length === 0, faults: side.faults }
    : null;

export const diffJson = ({ servers, notices }: DiffReport) => ({
  same: servers.every(isUnchanged),
  servers: servers.map(({ name, before, after }) => ({
    name,
    before: sideJson(before),
    after: sideJson(after),
  })),
  changes: servers.flatMap((server) => server.changed.map((each) => classJson(each, server))),
  undecided: servers.flatMap((server) => [
    ...server.undecided.map((each) => classJson(each, server)),
    ...server.gaps.map((gap) => ({ server: server.name, reason: gapText(gap, server) })),
  ]),
  notices,
});
