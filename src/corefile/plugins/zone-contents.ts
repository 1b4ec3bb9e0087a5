// What file, auto and secondary share. Source: plugin/file/{file,zone}.go.
import { quotedWord } from '../../text/printable.js';
import type { DnsRecord, PluginConfig, ZoneContent } from '../config.js';
import { type KnownFile, oncePerFile } from '../pod-files.js';
import type { Release } from '../release.js';
import type { Line } from '../setup/line.js';
import type { Uses } from '../setup/spec.js';
import type { Token } from '../syntax/lexer.js';
import { readZoneFile, type ZoneFile } from '../zone-file.js';
import { fallthroughOf, originOf, undecided } from './configuring.js';

/** A file is read again for each zone that it serves. This bounds the characters read: two full ConfigMaps. */
const MOST_READ_OF_A_FILE = 2 * 2 ** 20;

function parentsOf(names: Iterable<string>): Set<string> {
  const parents = new Set<string>();
  for (const name of names)
    for (const { index } of name.matchAll(/\./g)) parents.add(name.slice(index + 1) || '.');
  return parents;
}

// These releases stop reading at a faulty line, and never look at the parser's error.
const IGNORES_FAULTS = { since: '1.2.5', removedIn: '1.11.4' } as const;
// A fault is the same in whichever zone the file is read for.
const ANY_ZONE = 'any-zone.invalid.';

/** Why a file does not load, as a predicate of the file. With `isCutShort`, its lines before the fault do. */
interface LoadFault {
  readonly complaint: string;
  readonly fix: string;
  readonly isCutShort?: boolean;
}

function loadFaultOf({ records, isUnderstood, fault }: ZoneFile): LoadFault | undefined {
  const soa = records.find(({ type }) => type === 'SOA');
  if (soa !== undefined && Number(soa.data.split(' ')[2]) === 0)
    return { complaint: 'has the serial 0, which CoreDNS takes for a zone that it has', fix: 'start at 1' };
  const unsupported = records.find(({ type }) => type === 'NSEC3' || type === 'NSEC3PARAM');
  if (unsupported) return { complaint: `has an ${unsupported.type} record`, fix: 'sign the zone with NSEC' };
  const hasSoa = soa !== undefined || !isUnderstood;
  if (fault)
    return {
      complaint: `${fault.complaint}, in line ${fault.line}`,
      fix: 'correct that line',
      isCutShort: hasSoa,
    };
  return hasSoa ? undefined : { complaint: 'has no SOA record', fix: 'add an SOA record to the zone file' };
}

const soaOwnersOf = ({ records }: ZoneFile): string[] => [
  ...new Set(records.flatMap(({ type, name }) => (type === 'SOA' ? name : []))),
];

function ownerFault(
  owners: readonly string[],
  zones: readonly string[],
  release: Release,
): LoadFault | undefined {
  const zone = zones.find((each) => owners.some((owner) => owner !== ANY_ZONE && owner !== each));
  if (zone === undefined || !release.atLeast('1.15.0')) return undefined;
  return {
    complaint: `has an SOA record for another zone than ${quotedWord(zone)}`,
    fix: 'give the SOA record the name @, with no $ORIGIN above it',
  };
}

// Only this much is kept, since most zones are never asked a question.
const summaryOf = oncePerFile((text) => {
  const file = readZoneFile(text, ANY_ZONE);
  return { fault: loadFaultOf(file), owners: soaOwnersOf(file).slice(0, 2) };
});

interface NamedFile {
  readonly file: KnownFile;
  readonly zones: readonly string[];
  /** The word that names it, and a predicate of that word, such as `names a zone file`. */
  readonly word: Token;
  readonly subject: string;
}

/** `onFailure` is what the plugin does with a file that does not load. */
export function checkZoneFile(
  { file, zones, word, subject }: NamedFile,
  line: Line,
  onFailure: 'exits' | 'goes on',
): void {
  const summary = summaryOf(file);
  const fault = summary.fault ?? ownerFault(summary.owners, zones, line.release);
  if (fault === undefined) return;
  const complaint = `${subject} that ${fault.complaint}`;
  if (fault.isCutShort === true && line.release.has(IGNORES_FAULTS)) {
    const effect = 'so the rest of it is left out, and from CoreDNS 1.11.4 the file does not load';
    line.lint(word, `${complaint}, ${effect}`, fault.fix, { ignored: true });
  } else if (onFailure === 'exits') line.reject(word, fault.fix, { complaint, unknownName: true });
  else line.missingData(word, `${complaint}, so its zone is not served`, fault.fix);
}

function readZone(text: string, origin: string, release: Release): ZoneContent {
  const file = readZoneFile(text, origin);
  const fault = loadFaultOf(file) ?? ownerFault(soaOwnersOf(file), [origin], release);
  const loads = fault === undefined || (fault.isCutShort === true && release.has(IGNORES_FAULTS));
  const all = file.records;
  const soa = all.findLast(({ type }) => type === 'SOA');
  if (!loads || !file.isUnderstood || soa === undefined) return 'unread';
  const servers: DnsRecord[] = [];
  const records = new Map<string, DnsRecord[]>();
  for (const record of all) {
    const { name, type } = record;
    if (type === 'NS' && name === origin) servers.push(record);
    else if (type !== 'SOA')
      records
        .set(name, records.get(name) ?? [])
        .get(name)
        ?.push(record);
  }
  return { soa, servers, records, parents: parentsOf(records.keys()) };
}

const contentsOf = oncePerFile(() => new Map<string, () => ZoneContent>());

export function contentOf(file: KnownFile, origin: string, release: Release): () => ZoneContent {
  const contents = contentsOf(file);
  const known = contents.get(origin);
  if (known !== undefined) return known;
  if (contents.size * file.text.length > MOST_READ_OF_A_FILE) return () => 'unread';
  let content: ZoneContent | undefined;
  const read = () => (content ??= readZone(file.text, origin, release));
  contents.set(origin, read);
  return read;
}

export function zoneFiles(
  uses: Uses,
  contents: ReadonlyMap<string, () => ZoneContent>,
  zones: readonly string[] = [...contents.keys()],
): PluginConfig[] {
  const fallthrough = fallthroughOf(uses);
  if (fallthrough === undefined) return [undecided(uses[0], zones)];
  return [{ kind: 'zone-files', ...originOf(uses[0]), zones, fallthrough, contents }];
}
