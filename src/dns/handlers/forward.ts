// Source: plugin/forward/forward.go; proxy and grpc choose their names in the same way.
import { configsOf, type ForwardConfig, type Upstream } from '../../corefile/config.js';
import type { Word } from '../../corefile/words.js';
import { covers, LONGEST_NAME } from '../../corefile/zones.js';
import { isLoopback, isSameIP, isUnspecified, joinHostPort } from '../../go/net.js';
import { AddressSet } from '../address-set.js';
import { shown, shownList } from '../names.js';
import type { Destination, Doubt, Outcome, Question, Surroundings } from '../types.js';
import { end, given, type Handler, isIn, note, type Outcomes, type Turn } from '../walk.js';

const RESOLV_CONF = '/etc/resolv.conf';
const LOOPBACK = { 4: [127, 0, 0, 1], 16: [...new Array<number>(15).fill(0), 1] };

/** An upstream that leads to the server itself. */
export interface WayBack {
  readonly word: Word;
  readonly destination: Destination;
  /** Whom the server then sees asking. */
  readonly clients: AddressSet;
  /** Such as `this CoreDNS itself`. */
  readonly label: string;
}

function wayByVariable(
  word: Word,
  { ownHosts = [], ownAddresses = AddressSet.ALL }: Surroundings,
): WayBack | undefined {
  const [, host = '', port = '53'] = /^(\{[^:]*\})(?::(\d+))?$/.exec(word.text) ?? [];
  if (!ownHosts.includes(host)) return undefined;
  const destination = { scheme: 'dns', ip: undefined, port: Number(port) };
  return { word, destination, clients: ownAddresses, label: "the pod's own address" };
}

export function wayBack(upstream: Upstream, surroundings: Surroundings): WayBack | undefined {
  const { word } = upstream;
  const { aliases = [], resolvers: [resolver] = [], ownAddresses = AddressSet.ALL } = surroundings;
  if (upstream.kind === 'file' && upstream.path === RESOLV_CONF && resolver !== undefined)
    return wayBack({ word, kind: 'address', scheme: 'dns', ip: resolver, port: 53 }, surroundings);
  if (upstream.kind !== 'address') return wayByVariable(word, surroundings);
  const { scheme, ip, port } = upstream;
  if (isLoopback(ip) || isUnspecified(ip)) {
    // Linux sends to loopback what is addressed to the unspecified address, and from loopback's first address.
    const source = joinHostPort(ip, port).startsWith('[') ? LOOPBACK[16] : LOOPBACK[4];
    const destination = { scheme, ip: isUnspecified(ip) ? source : ip, port };
    return { word, destination, clients: AddressSet.only(source), label: 'this CoreDNS itself' };
  }
  const alias = aliases.find((each) => each.port === port && isSameIP(each.ip, ip));
  const destination = alias && { scheme, ip: alias.isOwn === true ? ip : undefined, port: alias.targetPort };
  return destination && { word, destination, clients: ownAddresses, label: alias.label };
}

export function upstreamText(upstream: Upstream): string {
  if (upstream.kind !== 'address') return upstream.kind === 'file' ? upstream.path : upstream.word.text;
  return `${upstream.scheme === 'dns' ? '' : `${upstream.scheme}://`}${joinHostPort(upstream.ip, upstream.port)}`;
}

const takes = ({ zone, except }: ForwardConfig, name: string, turn: Turn): boolean =>
  covers(zone, name) && (name === zone || !isIn(except, name, turn));

function sendOut(
  config: ForwardConfig,
  upstreams: readonly Upstream[],
  question: Question,
  turn: Turn,
): Outcomes {
  const to = upstreams.map(upstreamText);
  const isUnheard =
    turn.surroundings.loopback === 'private' && upstreams.every((each) => wayBack(each, turn.surroundings));
  const inFile = upstreams.every(({ kind }) => kind === 'file') ? 'the name servers in ' : '';
  const where = `${inFile}${shownList(to, 'or')}${isUnheard ? ', where nothing listens' : ''}`;
  note(turn, config, `${config.plugin} sends ${shown(question.name)} to ${where}.`);
  const inOrder = config.isSequential && upstreams.length > 1 ? { isInOrder: true } : {};
  return end(config, question, { outcome: 'forwarded', to, isUnheard, ...inOrder });
}

/** A reply to another question than the one that was sent is turned into FORMERR, except by proxy. */
function checked(outcome: Outcome, config: ForwardConfig, question: Question, turn: Turn): Outcome {
  const { plugin, at } = config;
  const isReply = ['answered', 'forwarded', 'rcode'].includes(outcome.outcome);
  if (outcome.hasWrongQuestion !== true || !isReply || plugin === 'proxy') return outcome;
  note(turn, config, `The reply holds the rewritten question, so ${plugin} turns it into FORMERR.`);
  const { doubts } = outcome;
  return { outcome: 'rcode', rcode: 'FORMERR', cause: 'bad-name', plugin, at, question, doubts };
}

const GIVES_UP = 'a forward that gets no reply sends SERVFAIL, about when the client gives up';

function afterSilence(outcome: Outcome, config: ForwardConfig, question: Question): Outcomes {
  // One that an inner forward has met is not doubted again at each hop.
  if (outcome.outcome !== 'dropped' || outcome.doubts.some(({ reason }) => reason === GIVES_UP))
    return [outcome];
  const failed = end(config, question, { outcome: 'rcode', rcode: 'SERVFAIL', cause: outcome.cause });
  return given({ about: 'upstream', reason: GIVES_UP, at: config.at }, [
    ...outcome.doubts.reduce((all, doubt) => given(doubt, all), failed),
    outcome,
  ]);
}

// template writes a reply with one of these codes, and the server then writes another (plugin.ClientWrite).
const WRITTEN_TWICE = ['REFUSED', 'FORMERR', 'NOTIMP'];

/** On a TCP connection that is used again, the second copy of an earlier reply is taken for this one. */
function withStaleReply(outcomes: Outcomes, config: ForwardConfig, question: Question, turn: Turn): Outcomes {
  const { blocks } = turn.config;
  turn.budget.spend(blocks.length / 16);
  const twice = configsOf(blocks, 'template')
    .flatMap(({ templates }) => templates)
    .find(({ rcode }) => WRITTEN_TWICE.includes(rcode));
  if (twice === undefined) return outcomes;
  const reason = `a template's ${twice.rcode} is sent twice, and over TCP the copy may answer the next question`;
  const stale = end(config, question, { outcome: 'rcode', rcode: 'FORMERR', cause: 'bad-name' });
  return given({ about: 'upstream', reason, at: twice.at }, [...stale, ...outcomes]);
}

/** rewrite lets through a name that is one byte too long to be read back (miekg/dns, IsDomainName). */
function unreadable(config: ForwardConfig, question: Question, turn: Turn): Outcomes {
  const reason = 'the name is one byte too long, so its reply cannot be read and may be retried for seconds';
  note(turn, config, `The way is not certain, because ${reason}.`);
  return given({ about: 'upstream', reason, at: config.at }, [
    ...end(config, question, { outcome: 'rcode', rcode: 'FORMERR', cause: 'bad-name' }),
    ...end(config, question, { outcome: 'loops', cycle: [] }),
  ]);
}

/** Undefined for an upstream that is not this server. */
function sendBack(
  config: ForwardConfig,
  upstream: Upstream,
  question: Question,
  turn: Turn,
): Outcomes | undefined {
  const back = wayBack(upstream, turn.surroundings);
  if (back === undefined) return undefined;
  const { word, destination, clients, label } = back;
  const by = { plugin: config.plugin, at: word };
  const steps = turn.trace.length;
  note(
    turn,
    by,
    `${config.plugin} sends ${shown(question.name)} to ${shown(upstreamText(upstream))}, which is ${label}.`,
  );
  if (question.name.length === LONGEST_NAME) return unreadable(config, question, turn);
  const protocol = config.forcedProtocol ?? question.protocol;
  const replies = turn
    .resend({ ...question, destination, clients, protocol }, word)
    ?.flatMap((outcome) => afterSilence(checked(outcome, config, question, turn), config, question));
  const outcomes = replies && protocol === 'tcp' ? withStaleReply(replies, config, question, turn) : replies;
  if (outcomes === undefined) turn.trace.length = steps;
  const isOnLoopback = destination.ip !== undefined && isLoopback(destination.ip);
  if (outcomes === undefined || !isOnLoopback || turn.surroundings.loopback !== 'host') return outcomes;
  const reason = "on the node's network, another resolver may hold that loopback address";
  return given({ about: 'address', reason, at: word }, [
    ...outcomes,
    ...sendOut(config, [upstream], question, turn),
  ]);
}

function send(config: ForwardConfig, question: Question, turn: Turn): Outcomes {
  const { upstreams, isSequential, at } = config;
  turn.budget.spend(upstreams.length);
  const returned = upstreams.map((upstream) => sendBack(config, upstream, question, turn));
  const outside = upstreams.filter((_, index) => returned[index] === undefined);
  if (outside.length === upstreams.length) return sendOut(config, upstreams, question, turn);
  if (upstreams.length === 1) return returned[0] ?? [];
  const chosen = (isFirst: boolean, outcomes: Outcomes): Outcomes => {
    if (isSequential) return isFirst ? outcomes : given(standby(config), outcomes);
    return given({ about: 'upstream', reason: `${config.plugin} picks one of its upstreams`, at }, outcomes);
  };
  return [
    ...returned.flatMap((outcomes, index) => chosen(index === 0, outcomes ?? [])),
    ...(outside.length > 0
      ? chosen(returned[0] === undefined, sendOut(config, outside, question, turn))
      : []),
  ];
}

const standby = ({ at }: ForwardConfig): Doubt => ({
  about: 'standby',
  reason: 'an earlier upstream fails',
  at,
});

/** With `next`, some replies send the question on, if another forward comes right after this one. */
function withNext(config: ForwardConfig, outcomes: Outcomes, question: Question, turn: Turn): Outcomes {
  if (config.nextOn.length === 0 || turn.following?.plugin !== 'forward') return outcomes;
  note(turn, config, `If the reply is ${shownList(config.nextOn, 'or')}, the next forward is asked.`);
  const onward = turn.next(question);
  return outcomes.flatMap((outcome) => {
    if (outcome.outcome !== 'rcode') return [outcome, ...given(standby(config), onward)];
    const isEmpty = outcome.rcode === 'NOERROR' && config.nextOn.includes('NODATA');
    const goesOn = isEmpty || config.nextOn.includes(outcome.rcode);
    return goesOn ? outcome.doubts.reduce((all, doubt) => given(doubt, all), onward) : outcome;
  });
}

export const forward: Handler<ForwardConfig> = (config, question, turn) => {
  const { plugin, zone } = config;
  if (!takes(config, question.name, turn)) {
    const why = covers(zone, question.name) ? 'the name is excepted' : `it is for ${shown(zone)}`;
    note(turn, config, `${plugin} passes it on: ${why}.`);
    return undefined;
  }
  return withNext(config, send(config, question, turn), question, turn);
};
