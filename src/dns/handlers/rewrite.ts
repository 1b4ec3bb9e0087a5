// Source: plugin/rewrite/{rewrite,name,type,class}.go.
import type { RewriteConfig, RewriteRule } from '../../corefile/config.js';
import { usesOf } from '../../corefile/syntax/directive.js';
import { domainNameFault, withFinalDot } from '../../corefile/zones.js';
import { shown } from '../names.js';
import type { Outcome, Question } from '../types.js';
import {
  end,
  type Handler,
  isUnwritten,
  NOT_RUN,
  note,
  type Outcomes,
  type Turn,
  undecided,
  ZONES_PER_STEP,
} from '../walk.js';
import { replaced } from './rewrite-match.js';
import { type AppliedRule, restoresQuestion, rewrittenReply } from './rewrite-reply.js';

/** The question after the rule. Undefined where the rule does not apply. */
function applied(rule: RewriteRule, question: Question, turn: Turn): Question | typeof NOT_RUN | undefined {
  const rewrittenAt = rule.at;
  if (!('match' in rule))
    return question[rule.field] === rule.from
      ? { ...question, [rule.field]: rule.to, rewrittenAt }
      : undefined;
  const name = rule.match
    ? replaced(rule.match, rule.field === 'name' ? rule.to : '', question.name, turn)
    : '';
  if (typeof name !== 'string') return name;
  if ('isConditional' in rule && rule.isConditional) return NOT_RUN;
  return rule.field === 'name' ? { ...question, name: name.toLowerCase(), rewrittenAt } : question;
}

function describe(rule: RewriteRule, before: Question, after: Question): string {
  if (rule.field === 'type' || rule.field === 'class')
    return `rewrite changes the ${rule.field} from ${rule.from} to ${rule.to}.`;
  if (rule.field !== 'name')
    return `rewrite's ${rule.field} rule applies${rule.then === 'stop' ? ', and no later rule is tried' : ''}.`;
  const caveat = rule.rewritesAnswer ? '' : ' The reply keeps the new name, which some clients refuse.';
  return `rewrite changes ${shown(before.name)} to ${shown(after.name)}.${caveat}`;
}

const applyRules: Handler<RewriteConfig> = ({ plugin, rules }, asked, turn) => {
  let question = asked;
  const used: AppliedRule[] = [];
  const finish = (): Outcomes => {
    const isChanged = question.name !== asked.name || question.type !== asked.type;
    const usedRules = used.map(({ rule }) => rule);
    const isRenamed =
      question.name !== asked.name && !usedRules.some((rule) => rule.field === 'name' && rule.rewritesAnswer);
    return turn.next(question).map((outcome) => {
      const mayHaveRecords = outcome.outcome === 'answered' || outcome.outcome === 'forwarded';
      const reply = rewrittenReply(
        isRenamed && mayHaveRecords ? { ...outcome, keepsNewName: true } : outcome,
        used,
        turn,
      );
      const isWrong = isChanged && !restoresQuestion(usedRules, isUnwritten(outcome, question), turn);
      return isWrong ? { ...reply, hasWrongQuestion: true } : reply;
    });
  };
  for (const rule of rules) {
    turn.budget.spend(1 / ZONES_PER_STEP);
    const changed = applied(rule, question, turn);
    if (changed === undefined) continue;
    turn.budget.spend(1);
    const by = { plugin, at: rule.at };
    if (changed === NOT_RUN) {
      // A rule that changes no question matters only by keeping later ones from being tried.
      if (rule.field !== 'name' && (rule.then === 'continue' || rule === rules.at(-1))) continue;
      return undecided(by, question, 'whether this rewrite rule applies is not modelled', finish());
    }
    note(turn, by, describe(rule, question, changed));
    if (domainNameFault(changed.name, turn.config.release) !== undefined) {
      note(turn, by, 'That is not a domain name, so the reply is SERVFAIL.');
      return end(by, changed, { outcome: 'rcode', rcode: 'SERVFAIL', cause: 'bad-name' });
    }
    if (changed.name !== withFinalDot(changed.name))
      return end(by, changed, { outcome: 'unknown', reason: 'the rewritten name has no final dot' });
    used.push({ rule, before: question, after: changed });
    question = changed;
    if (rule.then === 'stop') break;
  }
  return used.length === 0 ? undefined : finish();
};

/** A cache in front files a reply under the type that it then has, so one type's reply can serve for another. */
export const rewrite: Handler<RewriteConfig> = (config, asked, turn) => {
  const outcomes = applyRules(config, asked, turn);
  const isChanged = ({ question }: Outcome) => question.type !== asked.type || question.name !== asked.name;
  if (outcomes?.some(isChanged) !== true) return outcomes;
  const feeder = config.rules.find(
    (rule) => rule.field === 'type' && rule.to === asked.type && !restoresQuestion([rule], false, turn),
  );
  if (feeder === undefined || usesOf(turn.block, 'cache').length === 0) return outcomes;
  const reason = `another type is rewritten to ${asked.type}, and cache may hold that reply`;
  return undecided({ plugin: config.plugin, at: feeder.at }, asked, reason, outcomes);
};
