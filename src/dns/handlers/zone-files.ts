// Source: plugin/file/{file,lookup}.go and plugin/auto/auto.go.
import type { DnsRecord, ZoneFilesConfig } from '../../corefile/config.js';
import { ancestry, shown, shownList } from '../names.js';
import type { Question } from '../types.js';
import { end, type Handler, isIn, note, type Outcomes, type Turn, undecided } from '../walk.js';
import { followCname } from './cname.js';
import { emptyReply, lookUpOrPassOn, miss } from './look-up.js';
import { delegationOf, hasDnameAbove, type LoadedZone, ofType, recordsAt } from './zone-search.js';

// CoreDNS gives up a chain of CNAMEs soon after this many.
const LONGEST_CHAIN = 8;

interface Search {
  readonly config: ZoneFilesConfig;
  readonly zone: LoadedZone;
  readonly question: Question;
  readonly turn: Turn;
}

function answerWith({ config, question, turn }: Search, records: readonly DnsRecord[]): Outcomes {
  note(
    turn,
    config,
    `${config.plugin} answers with ${shownList(
      records.map(({ data }) => data),
      'and',
    )}.`,
  );
  return end(config, question, { outcome: 'answered', records });
}

function followChain(search: Search, chain: readonly DnsRecord[]): Outcomes {
  const { config, zone, question, turn } = search;
  const { release } = turn.config;
  const { type } = question;
  const name = chain.at(-1)?.data ?? '.';
  const found = zone.records.get(name);
  if (release.atLeast('1.14.7') && delegationOf(zone, { name, type })) return answerWith(search, chain);
  const isFollowed = found !== undefined || release.atLeast('1.8.1');
  const mayWantApex = found !== undefined && (type === 'NS' || type === 'SOA');
  if (!isFollowed || chain.length > LONGEST_CHAIN || mayWantApex) {
    note(turn, config, `${config.plugin} answers with a CNAME to ${shown(name)}.`);
    return end(config, question, { outcome: 'answered', records: chain, isLookup: true });
  }
  if (found === undefined) {
    const { plugin, at } = config;
    return followCname({ plugin, at, question, records: chain, adopts: ['NXDOMAIN', 'SERVFAIL'] }, turn);
  }
  const [cname] = ofType(found, 'CNAME');
  return cname
    ? followChain(search, [...chain, cname])
    : answerWith(search, [...chain, ...ofType(found, type)]);
}

/** The zone's own SOA and NS records. Before 1.7.0 every name in it had the SOA record. */
function apexRecords({ zone, question: { name, type }, turn }: Search): readonly DnsRecord[] {
  if (type === 'SOA' && (name === zone.origin || !turn.config.release.atLeast('1.7.0'))) return [zone.soa];
  return type === 'NS' && name === zone.origin ? zone.servers : [];
}

function serve(search: Search): Outcomes | undefined {
  const { config, zone, question, turn } = search;
  const { name, type } = question;
  const own = apexRecords(search);
  if (own.length > 0) return answerWith(search, own);
  if (hasDnameAbove(zone, name))
    return end(config, question, { outcome: 'unknown', reason: 'a DNAME record is not followed' });
  const child = delegationOf(zone, question);
  if (child) return emptyReply(config, question, turn, `only names the servers of ${shown(child)}`);
  const found = recordsAt(zone, name, turn.config.release);
  if (found === undefined) {
    const clause = `has no record for ${shown(name)}`;
    const rcode = zone.parents.has(name) ? 'NOERROR' : 'NXDOMAIN';
    return miss(config, question, turn, { clause, rcode, cause: 'no-such-name' });
  }
  turn.budget.spend(found.length / 16);
  const [cname] = ofType(found, 'CNAME');
  if (cname && type !== 'CNAME') return followChain(search, [cname]);
  const records = ofType(found, type);
  if (records.length > 0) return answerWith(search, records);
  return emptyReply(config, question, turn, `has ${shown(name)}, but with no ${type} record`);
}

function withoutZone(config: ZoneFilesConfig, question: Question, turn: Turn): Outcomes | undefined {
  const { release } = turn.config;
  const isAuto = config.plugin === 'auto';
  if (isAuto && !isIn(config.zones, question.name, turn)) return undefined;
  const fails = isAuto && !release.atLeast('1.8.0');
  if (!fails && (turn.following !== undefined || !release.atLeast('1.12.3'))) return undefined;
  const rcode = fails ? 'SERVFAIL' : 'REFUSED';
  const last = fails ? '' : ' and is the last plugin';
  note(
    turn,
    config,
    `${config.plugin} has no zone for ${shown(question.name)}${last}, so the reply is ${rcode}.`,
  );
  return end(config, question, { outcome: 'rcode', rcode, cause: fails ? 'missing-file' : 'end-of-chain' });
}

export const zoneFiles: Handler<ZoneFilesConfig> = (config, question, turn) => {
  const { name, type } = question;
  const origin = isIn(config.zones, name, turn)
    ? ancestry(name).find((each) => config.contents.has(each))
    : undefined;
  if (origin === undefined) return withoutZone(config, question, turn);
  if (type === 'AXFR' || type === 'IXFR')
    return end(config, question, { outcome: 'unknown', reason: 'zone transfers are not modelled' });
  const content = config.contents.get(origin)?.();
  if (typeof content === 'object') return serve({ config, zone: { ...content, origin }, question, turn });
  if (config.plugin === 'auto') {
    const reason = `auto passes over the file for ${shown(origin)} if it has a fault, which cannot be told`;
    note(turn, config, `${reason}.`);
    return undecided(config, question, reason, turn.next(question));
  }
  if (content !== 'missing') return lookUpOrPassOn(config, question, turn, `the zone ${shown(origin)}`);
  note(turn, config, `The zone file for ${shown(origin)} is missing, so the reply is SERVFAIL.`);
  return end(config, question, { outcome: 'rcode', rcode: 'SERVFAIL', cause: 'missing-file' });
};
