// One look-up by a pod, along its search path. No Service is read, so which of the names exists is a guess.
import { covers, withFinalDot } from '../../corefile/zones.js';
import { exampleUnder, under } from '../../dns/names.js';
import { namesToTry, searchGoesOn, searchPathOf } from '../../dns/search.js';
import type { Answer, Outcome, Surroundings } from '../../dns/types.js';

// Endings that are far more often a domain's than a namespace's name. "dev", "app" and "shop" are not.
const OUTSIDE_ENDINGS = new Set(
  `com org net edu gov mil int info biz io ai co arpa aws local localdomain internal lan example invalid
  at au be br ca ch cn cz de dk es eu fi fr in it jp kr me nl no nz pl ru se sh tv uk us xyz`.split(/\s+/),
);

export interface PodQuery {
  /** As the pod's program gives it, in lower case. */
  readonly written: string;
  readonly namespace: string;
  /** The cluster's, with the final dot. */
  readonly domain: string;
}

export interface TriedName {
  /** As it was asked, with the final dot. */
  readonly name: string;
  readonly answer: Answer;
}

export interface PodLookUp extends TriedName {
  /** The one name of the search path that is taken to exist. Undefined if the path is skipped. */
  readonly meant: string | undefined;
  readonly missed: readonly TriedName[];
  /** What the meant name would have got, had the search not ended before it. */
  readonly unreached: Answer | undefined;
}

type AskName = (name: string, surroundings: Surroundings) => Answer;

function meantName({ written, namespace, domain }: PodQuery, ask: AskName): string {
  const whole = withFinalDot(written);
  // The port and protocol of an SRV name say nothing about where the rest is.
  const labels = written.replace(/^_[^.]+\._[^.]+\./, '').split('.');
  const last = labels.at(-1) ?? '';
  if (covers(domain, whole)) return whole;
  if (labels.length === 1) return under(`${written}.${namespace}.svc`, domain);
  if (labels.length > 2 && (last === 'svc' || last === 'pod')) return under(written, domain);
  const isSingledOut = () => ask(whole, {}).at !== ask(exampleUnder('.'), {}).at;
  const isService =
    last === namespace || (labels.length === 2 && !OUTSIDE_ENDINGS.has(last) && !isSingledOut());
  return isService ? under(`${written}.svc`, domain) : whole;
}

const labelCount = (name: string): number => name.split('.').length;

/** Whether a name is still the search path's own making. A rewrite may have changed its beginning or its end. */
const isMadeUp = (name: string, tried: string, whole: string): boolean =>
  name !== whole &&
  (name.startsWith(whole) ||
    (covers(tried.slice(whole.length), name) && labelCount(name) >= labelCount(tried)));

interface Attempt extends TriedName {
  /** The ways on which the search ends here. */
  readonly stops: readonly Outcome[];
  readonly mayGoOn: boolean;
}

function attempt(name: string, meant: string | undefined, query: PodQuery, ask: AskName): Attempt {
  const whole = withFinalDot(query.written);
  const isAbsent = (each: string) =>
    name !== meant && name !== whole && each !== meant && isMadeUp(each, name, whole);
  const answer = ask(name, { clientNamespace: query.namespace, isAbsent });
  // An upstream may well know a name that is taken to exist.
  const stops = answer.possibilities.filter(
    (way) => !searchGoesOn(way) || (way.outcome === 'forwarded' && !isAbsent(way.question.name)),
  );
  const mayGoOn =
    stops.length === 0 ||
    (name !== meant && answer.outcome === 'unknown' && stops.length < answer.possibilities.length);
  return { name, answer, stops, mayGoOn: mayGoOn && name !== whole };
}

/** An earlier name that only may have ended the search leaves the last one's outcome open too. */
function afterDoubts(last: Answer, missed: readonly Attempt[]): Answer {
  const doubtful = missed.find(({ stops }) => stops.length > 0);
  if (doubtful === undefined) return last;
  const possibilities = [...missed.flatMap(({ stops }) => stops), ...last.possibilities];
  return { ...doubtful.answer, question: last.question, trace: last.trace, possibilities };
}

export function lookUpAsPod(query: PodQuery, ask: AskName): PodLookUp {
  const names = namesToTry(query.written, searchPathOf(query.namespace, query.domain));
  const meant = names.length > 1 ? meantName(query, ask) : undefined;
  const attempts = names.map((name) => attempt(name, meant, query, ask));
  const at = attempts.findIndex(({ mayGoOn }) => !mayGoOn);
  const [last, ...later] = attempts.slice(at);
  if (last === undefined) throw new Error('the search path has no name');
  const missed = attempts.slice(0, at);
  const unreached = later.find(({ name }) => name === meant)?.answer;
  return { name: last.name, answer: afterDoubts(last.answer, missed), meant, missed, unreached };
}
