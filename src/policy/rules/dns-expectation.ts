// Only the cluster's owners know which other names matter. They list them in `dns.expect`.
import { withFinalDot } from '../../corefile/zones.js';
import { DNS_PORT, isOverLimit } from '../../dns/answer.js';
import { shown, shownList } from '../../dns/names.js';
import type { Answer, Outcome, Question } from '../../dns/types.js';
import { parseAddress } from '../../go/address.js';
import { formatIP, parseIP } from '../../go/net.js';
import { addressGivenToPods, nodeLocalHopOf, mayBeAsked } from '../../model/node-local/questions.js';
import { cannotStart } from '../../model/corefile.js';
import { askerOf } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import type { Expectation } from '../../settings/schema.js';
import { fateText, seeThePath, usualWay } from '../answers/diagnosis.js';
import { type Check, defineRule, type Fault } from '../rule.js';
import { corefileFault, tooLargeText } from './corefile-fault.js';

/** `open`: it cannot be decided, or it holds in part. */
type Standing = 'met' | 'broken' | 'open';

function overlap(
  wanted: readonly string[],
  found: readonly string[],
  isSame: (want: string, have: string) => boolean,
): Standing {
  const hasAll = wanted.every((want) => found.some((have) => isSame(want, have)));
  const expected = found.filter((have) => wanted.some((want) => isSame(want, have)));
  if (expected.length === 0) return 'broken';
  return hasAll && expected.length === found.length ? 'met' : 'open';
}

const addressOf = (upstream: string) => parseAddress(upstream.replace(/^\w+:\/\//, ''));

/** An address without a port stands for plain DNS on 53, or for any encrypted transport. */
function isSameUpstream(want: string, have: string): boolean {
  const [a, b] = [addressOf(want), addressOf(have)];
  if (a.ip === undefined || b.ip === undefined) return want === have;
  const portFits = a.port === undefined ? b.port === DNS_PORT || have.includes('://') : a.port === b.port;
  return portFits && formatIP(a.ip) === formatIP(b.ip);
}

function canonicalData(data: string): string {
  const ip = parseIP(data);
  return ip ? formatIP(ip) : data.toLowerCase().replace(/^"|[".]$/g, '');
}

const isSameData = (want: string, have: string): boolean => canonicalData(want) === canonicalData(have);

function standingOf({ forwardsTo, answers }: Expectation, outcome: Outcome): Standing {
  if (outcome.outcome === 'unknown') return 'open';
  if (outcome.outcome === 'forwarded') {
    if (answers !== undefined || outcome.isUnheard === true) return 'broken';
    const standing = forwardsTo ? overlap(forwardsTo, outcome.to, isSameUpstream) : 'met';
    const isUnresolved = (upstream: string) =>
      !upstream.startsWith('/') && addressOf(upstream).ip === undefined;
    return standing === 'broken' && outcome.to.some(isUnresolved) ? 'open' : standing;
  }
  if (outcome.outcome !== 'answered' || forwardsTo !== undefined) return 'broken';
  if (answers === undefined) return 'met';
  if (outcome.records === undefined || outcome.isLookup === true) return 'open';
  const data = outcome.records
    .filter(({ type }) => type === outcome.question.type)
    .map((record) => record.data);
  // An alias alone leaves open what its target's records are.
  return data.length === 0 ? 'open' : overlap(answers, data, isSameData);
}

function wish({ forwardsTo, answers }: Expectation): string {
  if (forwardsTo) return `be sent to ${shownList(forwardsTo, 'and')}`;
  return answers ? `be answered with ${shownList(answers, 'and')}` : 'be answered or forwarded';
}

/** No answer where the server does not have the last word: the cache leaves a name that it sends on to CoreDNS. */
function deciderOf(
  server: DnsServer,
  world: World,
): (name: string, details: Partial<Question>) => Answer | undefined {
  if (server.flavour === 'coredns') return askerOf(server, world);
  if (!mayBeAsked(server, world)) return () => undefined;
  const ask = nodeLocalHopOf(server, world);
  return (name, details) => {
    const { answer, isSentOn } = ask(name, details);
    return isSentOn ? undefined : answer;
  };
}

const check: Check<DnsServer, DnsPod> = (server, world, previous) => {
  const { expect } = world.settings.dns;
  const { corefile } = server;
  if (expect.length === 0 || server.isStandIn || cannotStart(corefile)) return [];
  const ask = deciderOf(server, world);
  const isAsked = server.flavour === 'coredns' || addressGivenToPods(server, world) !== undefined;
  const wasMasked = isServer(previous) && cannotStart(previous.corefile);
  let isSpent = false;
  return expect.flatMap((expectation, index): Fault[] => {
    const { name, type } = expectation;
    const answer = ask(name, { type, isDecisive: !isSpent });
    if (answer === undefined) return [];
    if (isOverLimit(answer)) {
      // One is enough to deny, and each takes about a second.
      const message = tooLargeText(`dns.expect[${index}], ${shown(name)},`);
      const faults = isSpent
        ? []
        : [corefileFault(corefile, undefined, { identity: 'size limit', message, isUncertain: !isAsked })];
      isSpent = true;
      return faults;
    }
    const ways = answer.possibilities.filter(
      ({ doubts }) => !doubts.some(({ about }) => about === 'standby'),
    );
    const standings = ways.map((outcome) => standingOf(expectation, outcome));
    if (standings.every((standing) => standing === 'met')) return [];
    const isBroken = standings.every((standing) => standing === 'broken');
    const outcome = isBroken ? usualWay(answer) : answer;
    const { rewrittenAt, name: asked } = outcome.question;
    const rewritten =
      asked === withFinalDot(name.toLowerCase()) ? '' : ` is rewritten to ${shown(asked)}, which`;
    const subject = type === 'A' ? shown(name) : `the ${type} question for ${shown(name)}`;
    const fix = isBroken
      ? 'Restore its way, or change that entry of the policy first.'
      : 'Check that this is meant.';
    const message = `dns.expect[${index}] wants ${subject} to ${wish(expectation)}, but it${rewritten} ${fateText(outcome)}. ${fix} ${seeThePath(name, type)}`;
    const details = { identity: String(index), message, isUncertain: !isBroken || !isAsked, wasMasked };
    return [corefileFault(corefile, rewritten === '' ? outcome.at : rewrittenAt, details)];
  });
};

export const dnsExpectation = defineRule({
  id: 'dns-expectation',
  title: 'A name in dns.expect does not go where it should',
  severity: 'deny',
  on: { server: check },
});
