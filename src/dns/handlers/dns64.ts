// Source: plugin/dns64/dns64.go.
import type { Dns64Config, DnsRecord } from '../../corefile/config.js';
import { formatIP, parseIP } from '../../go/net.js';
import { AddressSet } from '../address-set.js';
import type { Ending, Outcome, Question } from '../types.js';
import { end, given, type Handler, isUnwritten, note, type Outcomes, type Turn } from '../walk.js';
import { askAgain } from './ask-again.js';

const ZEROS = new Array<number>(16).fill(0);
const IPV6_CLIENTS = AddressSet.familiesOf([ZEROS]);
// RFC 6052 keeps this byte zero.
const RESERVED_BYTE = 8;

function translated({ prefix: { ip, prefix } }: Dns64Config, record: DnsRecord): DnsRecord {
  if (record.type !== 'A') return record;
  const bytes = [...ip.slice(0, prefix / 8), ...(parseIP(record.data) ?? [])];
  if (prefix / 8 <= RESERVED_BYTE) bytes.splice(RESERVED_BYTE, 0, 0);
  return { ...record, type: 'AAAA', data: formatIP([...bytes, ...ZEROS].slice(0, ZEROS.length)) };
}

/** Before 1.15.0, the reply is NOERROR whatever the A question got. */
function synthesised(config: Dns64Config, found: Outcome, turn: Turn): Ending {
  if (found.outcome === 'unknown') return { outcome: 'unknown', reason: found.reason };
  if (found.outcome === 'dropped') return { outcome: 'unknown', reason: "dns64's own question is dropped" };
  if (found.outcome === 'rcode') {
    const rcode = turn.config.release.atLeast('1.15.0') ? found.rcode : 'NOERROR';
    return { outcome: 'rcode', rcode, cause: 'configured' };
  }
  if (found.outcome !== 'answered') return { outcome: 'answered', isLookup: true };
  const records = found.records?.map((record) => translated(config, record));
  return { outcome: 'answered', records, isLookup: found.isLookup === true };
}

/** It leaves alone an NXDOMAIN that has an SOA record, and never sees an error that a plugin does not write. */
function isLeftAlone({ translatesAll }: Dns64Config, outcome: Outcome, asked: Question): boolean {
  if (outcome.outcome === 'answered')
    return (
      outcome.records === undefined || (!translatesAll && outcome.records.some(({ type }) => type === 'AAAA'))
    );
  if (outcome.outcome !== 'rcode') return true;
  if (outcome.rcode === 'NXDOMAIN') return outcome.plugin !== 'template' && outcome.cause !== 'broken-cname';
  return isUnwritten(outcome, asked);
}

function translate(config: Dns64Config, outcome: Outcome, asked: Question, turn: Turn): Outcomes {
  note(turn, config, 'dns64 asks this server for the A records, and makes AAAA records of them.');
  const isError = outcome.outcome === 'rcode' && outcome.rcode !== 'NOERROR';
  const outcomes = isError
    ? end(config, asked, { outcome: 'unknown', reason: 'what dns64 makes of an error is not modelled' })
    : askAgain(config, { asked, own: { ...asked, type: 'A' } }, turn, (found) =>
        synthesised(config, found, turn),
      );
  return outcomes.map((each) => ({ ...each, doubts: [...outcome.doubts, ...each.doubts] }));
}

export const dns64: Handler<Dns64Config> = (config, question, turn) => {
  if (question.type !== 'AAAA' || question.class !== 'IN') return undefined;
  const clients = config.servesIpv4Clients ? question.clients : question.clients.intersect(IPV6_CLIENTS);
  if (clients.isEmpty) return undefined;
  const isForAll = question.clients.without(clients).isEmpty;
  const doubt = { about: 'client', reason: 'dns64 serves only IPv6 clients', at: config.at } as const;
  return turn.next(question).flatMap((outcome) => {
    if (isLeftAlone(config, outcome, question)) return outcome;
    const outcomes = translate(config, outcome, { ...question, clients }, turn);
    return isForAll ? outcomes : given(doubt, [outcome, ...outcomes]);
  });
};
