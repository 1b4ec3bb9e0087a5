// Finds a name in one zone. Source: plugin/file/lookup.go, which is looser about wildcards than RFC 4592.
import type { DnsRecord, ZoneRecords } from '../../corefile/config.js';
import type { Release } from '../../corefile/release.js';
import { covers } from '../../corefile/zones.js';
import { ancestry, under } from '../names.js';
import type { Question } from '../types.js';

export interface LoadedZone extends ZoneRecords {
  readonly origin: string;
}

export const ofType = (records: readonly DnsRecord[], wanted: string): DnsRecord[] =>
  records.filter(({ type }) => type === wanted);

/** From the name up to the zone's own. */
const pathOf = ({ origin }: LoadedZone, name: string): string[] =>
  ancestry(name).filter((each) => covers(origin, each));

/** The zone below this one that the name is handed to. A DS record stays with the parent. */
export function delegationOf(
  zone: LoadedZone,
  { name, type }: Pick<Question, 'name' | 'type'>,
): string | undefined {
  return pathOf(zone, name)
    .slice(type === 'DS' ? 1 : 0)
    .findLast((each) => zone.records.get(each)?.some((record) => record.type === 'NS'));
}

export const hasDnameAbove = (zone: LoadedZone, name: string): boolean =>
  pathOf(zone, name)
    .slice(1)
    .some((each) => zone.records.get(each)?.some(({ type }) => type === 'DNAME'));

function wildcardFor(zone: LoadedZone, name: string, release: Release): readonly DnsRecord[] | undefined {
  const { records, parents } = zone;
  const path = pathOf(zone, name);
  const isStrict = release.atLeast('1.14.7');
  for (const [at, parent] of path.slice(1).entries()) {
    // replaceWithAsteriskLabel (plugin/file/wildcard.go) never gives the root's own wildcard.
    if (parent === '.') break;
    const wildcard = under('*', parent);
    const exists = records.has(wildcard) || (isStrict && parents.has(wildcard));
    if (exists && !records.has(path[at] ?? '')) return records.get(wildcard) ?? [];
    if (isStrict && parents.has(parent)) return undefined;
  }
  return undefined;
}

/** Its records of every type, or a wildcard's under its name. Undefined if neither exists. */
export function recordsAt(
  zone: LoadedZone,
  name: string,
  release: Release,
): readonly DnsRecord[] | undefined {
  return zone.records.get(name) ?? wildcardFor(zone, name, release)?.map((record) => ({ ...record, name }));
}
