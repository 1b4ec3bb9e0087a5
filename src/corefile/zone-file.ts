// Reads a zone file as github.com/miekg/dns does (scan.go, generate.go), as far as people write them by hand.
// Throughout, a `ZoneFault` is what CoreDNS certainly refuses, and undefined is what is not understood here.
import { quotedWord } from '../text/printable.js';
import type { DnsRecord } from './config.js';
import { RECORD_TYPES } from './setup/record-values.js';
import { domain, isFault, isTtl, type Reading, readData, type ZoneFault } from './zone-data.js';

interface Entry {
  readonly line: number;
  /** It starts with a blank, and so has the name of the record before it. */
  readonly isIndented: boolean;
  readonly words: string[];
  /** Its parentheses do not match. */
  unbalanced?: '(' | ')';
  /** At the end of the file, the parser does not insist on what is missing. */
  isLast?: boolean;
}

export interface ZoneFile {
  /** Up to the fault. */
  readonly records: readonly DnsRecord[];
  /** False if `records` lacks something that CoreDNS may read. */
  readonly isUnderstood: boolean;
  /** The first one, at which the parser stops. */
  readonly fault?: ZoneFault & { readonly line: number };
}

const TOKEN = /;[^\n]*|"(?:[^"\\]|\\[^])*"?|(?:[^ \t\r\n;()"\\]|\\[^\n]?)+|[ \t]+|[^]/g;
const CLASS = /^(?:IN|CS|CH|HS|NONE|ANY|CLASS\d+)$/i;
// Bounds the memory that one short line can ask for.
const MOST_GENERATED = 10_000;

/** One for each line, but parentheses join lines. Only a blank or a comment ends a word. */
function* entriesOf(text: string): Generator<Entry> {
  let [line, depth, isInWord] = [1, 0, false];
  let open: Entry | undefined;
  for (const [token] of text.matchAll(TOKEN)) {
    open ??= { line, isIndented: /^[ \t]/.test(token), words: [] };
    depth += Number(token === '(') - Number(token === ')');
    if (depth < 0) break;
    if (/^[ \t;]/.test(token)) isInWord = false;
    else if (!/^[\r\n()]/.test(token)) {
      open.words.push((isInWord ? (open.words.pop() ?? '') : '') + token);
      isInWord = true;
    }
    if (token.includes('\n')) line += token.split('\n').length - 1;
    if (token !== '\n' || depth > 0) continue;
    yield open;
    [open, isInWord] = [undefined, false];
  }
  if (open) yield depth === 0 ? open : { ...open, unbalanced: depth > 0 ? '(' : ')' };
}

class ZoneReader {
  readonly records: DnsRecord[] = [];
  isUnderstood = true;
  #origin: string | undefined;
  #owner: string | undefined;
  #hasTtl: boolean;
  #generated = 0;

  constructor(origin: string, hasTtl: boolean) {
    this.#origin = origin;
    this.#hasTtl = hasTtl;
  }

  read(entry: Entry): ZoneFault | undefined {
    const reading = this.#entry(entry);
    if (isFault(reading))
      return entry.unbalanced === '(' ? { complaint: 'has a ( that is never closed' } : reading;
    if (reading === undefined) [this.isUnderstood, this.#hasTtl] = [false, true];
    else for (const record of reading) this.records.push(record);
    return undefined;
  }

  #entry(entry: Entry): Reading<DnsRecord[]> {
    const { isIndented, words, unbalanced } = entry;
    const [first = '', ...rest] = words;
    if (unbalanced === ')') return { complaint: 'has a ) that closes nothing' };
    if (isIndented) return this.#record(this.#owner, words, entry);
    if (/^\$(?:TTL|ORIGIN|GENERATE|INCLUDE)$/i.test(first))
      return rest.length > 0 ? this.#directive(first.toUpperCase(), rest, entry) : undefined;
    const owner = domain(first, this.#origin);
    if (isFault(owner)) return owner;
    this.#owner = owner;
    const reading = this.#record(owner, rest, entry);
    if (!isFault(reading)) return reading;
    if (first.startsWith('\uFEFF')) return { complaint: 'starts with a byte order mark' };
    return /^(?:#|\/\/)/.test(first) ? { complaint: 'has a comment that does not start with ;' } : reading;
  }

  #directive(name: string, [value = '', ...rest]: readonly string[], entry: Entry): Reading<DnsRecord[]> {
    if (name === '$INCLUDE') return undefined;
    if (name === '$GENERATE') return this.#generate(value, rest, entry);
    if (rest.length > 0) return { complaint: `has more than one word after ${name}` };
    if (name === '$TTL') {
      this.#hasTtl = true;
      return isTtl(value) ? [] : { complaint: `has ${quotedWord(value)}, which is not a TTL` };
    }
    const origin = domain(value, this.#origin);
    if (isFault(origin)) return origin;
    this.#origin = origin;
    return origin === undefined ? undefined : [];
  }

  /** A plain `$` stands for each number of the range. Its modifiers and escapes are not understood. */
  #generate(range: string, words: readonly string[], entry: Entry): Reading<DnsRecord[]> {
    const [, start, stop, step = '1'] = /^(\d+)-(\d+)(?:\/([1-9]\d*))?$/.exec(range) ?? [];
    const count = Math.floor((Number(stop) - Number(start)) / Number(step)) + 1;
    if (count <= 0) return { complaint: `has the range ${quotedWord(range)}, which runs backwards` };
    if (Number.isNaN(count) || /\$[{$]|\\/.test(words.join(' '))) return undefined;
    this.#generated += count * Math.ceil(words.join(' ').length / 64);
    if (this.#generated > MOST_GENERATED || this.#origin === undefined) return undefined;
    const inner = new ZoneReader(this.#origin, true);
    for (let at = 0; at < count; at++) {
      const number = String(Number(start) + at * Number(step));
      const fault = inner.read({ ...entry, words: words.map((word) => word.replaceAll('$', number)) });
      if (fault) return fault;
    }
    return inner.isUnderstood ? inner.records : undefined;
  }

  /** `words` follow the name: a TTL and the class, each optional and in either order, then the type. */
  #record(name: string | undefined, words: readonly string[], entry: Entry): Reading<DnsRecord[]> {
    const isType = (word: string) => RECORD_TYPES.has(word.toUpperCase()) || /^TYPE\d+$/i.test(word);
    const at = words.findIndex((word) => !CLASS.test(word) && (isType(word) || !isTtl(word)));
    const [type, ...data] = at === -1 ? [] : words.slice(at);
    if (type === undefined) return entry.isLast ? undefined : { complaint: 'has no record type' };
    if (!isType(type)) return { complaint: `has ${quotedWord(type)}, which is no TTL, class or record type` };
    if (at === 0 && !entry.isIndented && !this.#hasTtl)
      return { complaint: 'has no TTL, and no $TTL line comes before it' };
    const classes = words.slice(0, at).filter((word) => CLASS.test(word));
    if (at - classes.length > 1) return { complaint: 'has two TTLs' };
    this.#hasTtl ||= at > classes.length;
    const record = readData(type.toUpperCase(), data, this.#origin, entry.isLast === true);
    if (isFault(record) || record === undefined) return record;
    const isPlain = ['', 'IN'].includes(classes.join().toUpperCase()) && entry.unbalanced === undefined;
    return name !== undefined && isPlain ? [{ name, ...record }] : undefined;
  }
}

/** `hasTtl`: a record may leave its TTL out, as in a template. */
export function readZoneFile(text: string, origin: string, hasTtl = false): ZoneFile {
  const reader = new ZoneReader(origin, hasTtl);
  const entries = [...entriesOf(text)].filter(({ words, unbalanced }) => words.length > 0 || unbalanced);
  for (const entry of entries) {
    entry.isLast = entry === entries.at(-1);
    const fault = reader.read(entry);
    if (fault)
      return {
        records: reader.records,
        isUnderstood: reader.isUnderstood,
        fault: { ...fault, line: entry.line },
      };
  }
  return { records: reader.records, isUnderstood: reader.isUnderstood };
}
