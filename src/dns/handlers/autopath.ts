// Source: plugin/autopath/autopath.go and plugin/kubernetes/autopath.go. The name is first tried as it was asked,
// so only a name that gets no reply of its own is changed. The node's search domains are taken not to hold it.
import { type AutopathConfig, configsOf } from '../../corefile/config.js';
import { quotedWord } from '../../text/printable.js';
import { labelsBefore, shown, under } from '../names.js';
import type { Doubt, Outcome, Question } from '../types.js';
import {
  end,
  given,
  type Handler,
  isIn,
  note,
  type Outcomes,
  type Turn,
  undecided,
  zoneFor,
} from '../walk.js';

// A plugin that returns one of these has written no reply (plugin.ClientWrite).
const UNWRITTEN = ['SERVFAIL', 'REFUSED', 'FORMERR', 'NOTIMP'];

/** A plugin's error ends the search, and so does a failure that another listener has replied with. */
const endsSearch = (outcome: Outcome, { destination }: Question): boolean =>
  outcome.outcome !== 'rcode' ||
  (outcome.rcode !== 'NXDOMAIN' &&
    (!UNWRITTEN.includes(outcome.rcode) ||
      outcome.question.destination !== destination ||
      outcome.cause === 'bad-record' ||
      outcome.plugin === 'kubernetes' ||
      (outcome.cause === 'end-of-chain' && outcome.rcode === 'SERVFAIL')));

const resting = (doubts: readonly Doubt[], outcomes: Outcomes): Outcomes =>
  doubts.reduce((all, doubt) => given(doubt, all), outcomes);

/** It reads the reply of a plugin that returns as if it had written one, and panics where there is none. */
function tryName(config: AutopathConfig, question: Question, turn: Turn): Outcomes {
  return turn.next(question).flatMap((outcome) => {
    const isLocal = outcome.question.destination === question.destination;
    if (outcome.outcome !== 'dropped' || outcome.plugin === 'kubernetes' || !isLocal) return outcome;
    note(turn, config, 'autopath gets no reply to read, so its own is SERVFAIL.');
    return resting(
      outcome.doubts,
      end(config, question, { outcome: 'rcode', rcode: 'SERVFAIL', cause: 'bad-record' }),
    );
  });
}

/** Asks the rest of the chain, and searches on where that finds nothing. An upstream may find nothing too. */
function onMiss(
  config: AutopathConfig,
  question: Question,
  turn: Turn,
  search: (miss: Outcome) => Outcomes,
): Outcomes {
  const reason = 'autopath searches on if the upstream replies NXDOMAIN';
  return tryName(config, question, turn).flatMap((outcome) => {
    if (outcome.outcome === 'forwarded')
      return given({ about: 'data', reason, at: config.at }, [outcome, ...search(outcome)]);
    return endsSearch(outcome, question) ? outcome : search(outcome);
  });
}

/** What comes of trying the names in turn. If none gets a reply, the client gets the first miss. */
function tryNames(
  [name, ...rest]: readonly string[],
  firstMiss: Outcome,
  config: AutopathConfig,
  turn: Turn & { readonly asked: Question },
): Outcomes {
  if (name === undefined) return [firstMiss];
  note(turn, config, `autopath tries ${shown(name)}.`);
  const question = { ...turn.asked, name };
  const searchOn = (miss: Outcome) =>
    resting(
      miss.doubts,
      turn.budget.nest(() => tryNames(rest, firstMiss, config, turn)),
    );
  if (rest.length > 0) return onMiss(config, question, turn, searchOn);
  return tryName(config, question, turn).flatMap((outcome) =>
    endsSearch(outcome, question) ? outcome : searchOn(outcome),
  );
}

/** The search path of a pod that may be asking, if the name is in its first domain. */
function podSearchPath({ name }: Question, turn: Turn): { namespace: string; search: string[] } | undefined {
  const [source] = configsOf([turn.block], 'kubernetes');
  const zone = source?.pods === 'verified' ? zoneFor(source.zones, name, turn) : undefined;
  if (zone === undefined) return undefined;
  const [kind, namespace] = labelsBefore(zone, name).toReversed();
  const { clientNamespace = namespace } = turn.surroundings;
  if (kind !== 'svc' || namespace === undefined || namespace !== clientNamespace) return undefined;
  return { namespace, search: [under(`${namespace}.svc`, zone), under('svc', zone), zone] };
}

/** `ifSearching` adds what the search rests on, and how the question ends without one. */
function follow(
  config: AutopathConfig,
  [first = '.', ...later]: readonly string[],
  turn: Turn & { readonly asked: Question },
  ifSearching: (searched: Outcomes, otherwise: () => Outcomes) => Outcomes = (searched) => searched,
): Outcomes | undefined {
  const { asked } = turn;
  if (!isIn([first], asked.name, turn)) return undefined;
  if (asked.name === first) {
    note(turn, config, 'autopath finds no name before the search domain, so the reply is SERVFAIL.');
    const failed = end(config, asked, { outcome: 'rcode', rcode: 'SERVFAIL', cause: 'bad-name' });
    return ifSearching(failed, () => turn.next(asked));
  }
  const base = labelsBefore(first, asked.name).join('.');
  turn.budget.spend(later.length);
  const names = [...later, '.'].map((domain) => under(base, domain));
  return onMiss(config, asked, turn, (miss) =>
    ifSearching(resting(miss.doubts, tryNames(names, { ...miss, doubts: [] }, config, turn)), () => [miss]),
  );
}

export const autopath: Handler<AutopathConfig> = (config, question, turn) => {
  if (!isIn(config.zones, question.name, turn)) return undefined;
  const asking = { ...turn, asked: question };
  if (config.search) return follow(config, config.search, asking);
  if (!config.followsPods)
    return turn
      .next(question)
      .flatMap((first) =>
        endsSearch(first, question)
          ? first
          : undecided(config, question, "autopath's search path is not modelled", [first]),
      );
  const pod = podSearchPath(question, turn);
  if (pod === undefined) return undefined;
  const isSelected = configsOf([turn.block], 'kubernetes').some(({ hasSelector }) => hasSelector);
  if (turn.surroundings.clientNamespace !== undefined && !isSelected)
    return follow(config, pod.search, asking);
  const which = isSelected ? ' that kubernetes selects' : '';
  const reason = `autopath searches on only for pods${which} in the namespace ${quotedWord(pod.namespace)}`;
  return follow(config, pod.search, asking, (searched, otherwise) =>
    given({ about: 'client', reason, at: config.at }, [...otherwise(), ...searched]),
  );
};
