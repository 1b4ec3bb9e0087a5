// Reads the format of /etc/hosts. Source: plugin/hosts/hostsfile.go.
import { parseIP, unmap } from '../../go/net.js';
import type { DnsRecord } from '../config.js';
import type { Release } from '../release.js';
import { isIP, withoutScope } from '../setup/values.js';
import { LONGEST_NAME, normalName, reverseZones } from '../zones.js';

interface HostsReading {
  readonly zones: readonly string[];
  readonly release: Release;
  readonly hasReverse: boolean;
  readonly hasWildcards: boolean;
}

function isInAny(served: ReadonlySet<string>, name: string): boolean {
  // No query can hold a longer name, and the search below is not linear.
  if (name.length > LONGEST_NAME) return false;
  for (let rest = name; rest !== ''; rest = rest.slice(rest.indexOf('.') + 1))
    if (served.has(rest)) return true;
  return served.has('.');
}

/** The records of one line. A name outside the plugin's zones gets none, not even a PTR. */
function recordsOf(entry: string, served: ReadonlySet<string>, reading: HostsReading): DnsRecord[] {
  const [first = '', ...names] = (entry.split('#', 1)[0] ?? '').trim().split(/\s+/);
  const written = withoutScope(first);
  const parsed = isIP(written, reading.release) ? parseIP(written) : undefined;
  if (parsed === undefined) return [];
  const bytes = unmap(parsed);
  const [type, data] = bytes.length === 4 ? ['A', bytes.join('.')] : ['AAAA', written.toLowerCase()];
  const [reverse = ''] = reverseZones({ ip: bytes, prefix: bytes.length * 8 }, reading.release);
  return names
    .map(normalName)
    .filter((name) => isInAny(served, name))
    .flatMap((name) => {
      const record = { name, type, data };
      const isWildcard = reading.hasWildcards && name.startsWith('*.');
      return reading.hasReverse && !isWildcard
        ? [record, { name: reverse, type: 'PTR', data: name }]
        : record;
    });
}

// Names times a wildcard's addresses must not outgrow the file.
const MOST_OF_A_WILDCARD = 16;

type ByName = Map<string, DnsRecord[]>;

function add(byName: ByName, record: DnsRecord): void {
  if (byName.get(record.name)?.push(record) === undefined) byName.set(record.name, [record]);
}

/** A wildcard stands in for each family of addresses that a name lacks, in the file and in the block apart. */
function wildcardRecords(name: string, source: ByName): DnsRecord[] {
  const own = source.get(name) ?? [];
  return (source.get(name.replace(/^[^.]+/, '*')) ?? [])
    .filter(({ type }) => !own.some((record) => record.type === type))
    .map((record) => ({ ...record, name }));
}

/** `texts` are the file's and the block's. */
export function readHostsRecords(texts: readonly string[], reading: HostsReading): ByName {
  const served = new Set(reading.zones);
  const all: ByName = new Map();
  const sources = texts.map((text) => {
    const source: ByName = new Map();
    for (const entry of text.split('\n'))
      for (const record of recordsOf(entry, served, reading)) {
        add(all, record);
        if (reading.hasWildcards) add(source, record);
      }
    return source;
  });
  for (const [name, records] of reading.hasWildcards ? all : [])
    all.set(name, [
      ...records,
      ...sources.flatMap((source) => wildcardRecords(name, source).slice(0, MOST_OF_A_WILDCARD)),
    ]);
  return all;
}
