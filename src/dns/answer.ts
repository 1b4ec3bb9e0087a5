// What a DNS server does with one question. Rules, `explain`, `diff` and `migrate` all ask here.
import type { ServerConfig } from '../corefile/types.js';
import type { Word } from '../corefile/words.js';
import { withFinalDot } from '../corefile/zones.js';
import { AddressSet } from './address-set.js';
import { OutOfSteps, StepBudget, STEPS_BEHIND_A_DENIAL } from './budget.js';
import { isListening, route } from './route.js';
import type { Answer, Outcome, Question, Surroundings, TraceStep } from './types.js';
import { end, note, type Outcomes, type Walk } from './walk.js';

export const DNS_PORT = 53;

// Nobody chains more listeners than this on purpose, and each one deepens the stack.
const MAX_HOPS = 32;
// Each adds to the outcomes and to the trace, which this keeps within some megabytes.
const STEPS_PER_HOP = 50;

/** By default an A question over UDP, from any client, to port 53 of the server's own address. */
export const questionFor = (name: string, details: Partial<Question> = {}): Question => ({
  type: 'A',
  class: 'IN',
  protocol: 'udp',
  clients: AddressSet.ALL,
  destination: { ip: undefined, port: DNS_PORT, scheme: 'dns' },
  ...details,
  name: withFinalDot(name.toLowerCase()),
});

/** Equal for outcomes that a client cannot tell apart, wherever in the Corefile they come from. */
export function fateOf(outcome: Outcome): string {
  const { name, type } = outcome.question;
  switch (outcome.outcome) {
    case 'answered': {
      const data = outcome.records?.map((record) => `${record.type} ${record.data}`).sort();
      return `answered ${data?.join() ?? `${outcome.plugin ?? ''} ${type} ${outcome.service ?? name}`}`;
    }
    case 'forwarded':
      return `forwarded ${type} ${name} ${outcome.isInOrder === true ? outcome.to.join(' then ') : outcome.to.toSorted().join()}`;
    case 'rcode':
      return outcome.rcode;
    default:
      return outcome.outcome;
  }
}

export const isOverLimit = (outcome: Outcome): boolean =>
  outcome.outcome === 'unknown' && outcome.isOverLimit === true;

interface Hop {
  readonly via: Word;
  readonly state: string;
}

function walkAfter(hops: readonly Hop[], parts: Omit<Walk, 'resend'>): Walk {
  const walk: Walk = {
    ...parts,
    resend(question, via) {
      if (!isListening(question.destination, walk)) return undefined;
      const { name, type, protocol, clients } = question;
      const state = [name, type, question.class, protocol, clients.key].join(' ');
      const first = hops.findIndex((hop) => hop.via === via && hop.state === state);
      parts.budget.spend(first === -1 && hops.length >= MAX_HOPS ? Infinity : STEPS_PER_HOP);
      if (first === -1) return route(question, walkAfter([...hops, { via, state }], parts));
      note(walk, { at: via }, 'The question has been here before, unchanged, so it loops.');
      return end({ at: via }, question, { outcome: 'loops', cycle: hops.slice(first).map((hop) => hop.via) });
    },
  };
  return walk;
}

/** One outcome for all, if they agree. A standby upstream is asked only after a failure, so it has no say. */
function settle(possibilities: Outcomes, question: Question): Outcome {
  const usual = possibilities.filter(({ doubts }) => !doubts.some(({ about }) => about === 'standby'));
  const [first] = usual;
  if (first !== undefined && usual.every((each) => fateOf(each) === fateOf(first))) return first;
  const doubts = usual.flatMap((each) => each.doubts);
  const { reason = 'its ways end differently', at } =
    doubts.find(({ about }) => about === 'plugin') ?? doubts[0] ?? {};
  return { outcome: 'unknown', reason, at, question, doubts: [] };
}

export function answer(
  config: ServerConfig,
  question: Question,
  surroundings: Surroundings = {},
  budget = new StepBudget(question.isDecisive === true ? STEPS_BEHIND_A_DENIAL : undefined),
): Answer {
  const trace: TraceStep[] = [];
  let possibilities: Outcomes;
  try {
    possibilities = route(question, walkAfter([], { config, surroundings, budget, trace }));
  } catch (error) {
    if (!(error instanceof OutOfSteps)) throw error;
    possibilities = end({}, question, {
      outcome: 'unknown',
      reason: 'following it takes more than the step budget',
      isOverLimit: true,
    });
  }
  return { ...settle(possibilities, question), trace, possibilities };
}
