// What follows the type in a record of a zone file. Source: scan_rr.go of github.com/miekg/dns.
import { formatIP, hasLeadingZero, parseIP } from '../go/net.js';
import { quotedWord } from '../text/printable.js';
import type { DnsRecord } from './config.js';
import { LONGEST_NAME } from './zones.js';

export interface ZoneFault {
  /** A predicate of the line, such as `has no record type`. */
  readonly complaint: string;
}

export type Reading<T> = T | ZoneFault | undefined;

export const isFault = (reading: Reading<unknown>): reading is ZoneFault =>
  typeof reading === 'object' && reading !== null && 'complaint' in reading;

/** The origin is undefined after an $ORIGIN line that was not understood. */
type Field = (word: string, origin: string | undefined) => Reading<string>;

const not = (word: string, what: string): ZoneFault => ({
  complaint: `has ${quotedWord(word)}, which is not ${what}`,
});

export const isTtl = (word: string): boolean => /^[\dsmhdw]+$/i.test(word);

export const domain: Field = (word, origin) => {
  if (word === '@') return origin;
  if (/^[^\\"]*(?:\.\.|[^.\\"]{64})/.test(word)) return not(word, 'a domain name');
  if (origin === undefined && !word.endsWith('.')) return undefined;
  const name = word.endsWith('.') ? word : `${word}.${origin === '.' ? '' : (origin ?? '')}`;
  const isPlain = name.length < LONGEST_NAME && /^(?:\.|(?:[\w*/-]{1,63}\.)+)$/.test(name);
  return isPlain ? name.toLowerCase() : undefined;
};

const address =
  (bytes: number, what: string): Field =>
  (word) => {
    const ip = parseIP(word);
    if (ip?.length !== bytes) return not(word, what);
    return hasLeadingZero(word) ? undefined : formatIP(ip);
  };

const upTo =
  (largest: number): Field =>
  (word) =>
    /^\d+$/.test(word) && Number(word) <= largest ? word : not(word, `a number from 0 to ${largest}`);

const short = upTo(65_535);
const duration: Field = (word) => (isTtl(word) ? word : not(word, 'a time such as 3600 or 1h'));
const quoted: Field = (word) => {
  if (word.replace(/\\[^]/g, '').split('"').length % 2 === 0)
    return { complaint: 'has a " that is never closed' };
  return word.startsWith('"') ? word : `"${word}"`;
};

const FIELDS: ReadonlyMap<string, readonly Field[]> = new Map(
  Object.entries({
    A: [address(4, 'an IPv4 address')],
    AAAA: [address(16, 'an IPv6 address')],
    CAA: [upTo(255), (word) => word, quoted],
    CNAME: [domain],
    DNAME: [domain],
    MX: [short, domain],
    NS: [domain],
    PTR: [domain],
    SOA: [domain, domain, upTo(2 ** 32 - 1), duration, duration, duration, duration],
    SRV: [short, short, short, domain],
  } satisfies Record<string, Field[]>),
);

/** A type whose fields are not known keeps its words, and the origin that any name among them is under. */
export function readData(
  type: string,
  words: readonly string[],
  origin: string | undefined,
  isLast: boolean,
): Reading<Omit<DnsRecord, 'name'>> {
  if (words[0] === '\\#' || type.startsWith('TYPE') || origin === undefined) return undefined;
  const fields = type === 'TXT' ? words.map(() => quoted) : FIELDS.get(type);
  const readings = (fields ?? []).slice(0, words.length).map((field, at) => field(words[at] ?? '', origin));
  const fault = readings.find(isFault);
  if (fault) return fault;
  if (words.length < Math.max(1, fields?.length ?? 0))
    return isLast ? undefined : { complaint: `has too few values for ${type}` };
  if (fields === undefined) return { type, data: words.join(' '), origin };
  if (words.length > fields.length) return { complaint: `has too many values for ${type}` };
  const texts = readings.filter((each) => typeof each === 'string');
  return texts.length === words.length ? { type, data: texts.join(' ') } : undefined;
}
