// CoreDNS groups server blocks by the address that they listen on (core/dnsserver/register.go).
import { configsOf } from '../corefile/config.js';
import type { Release } from '../corefile/release.js';
import type { ServerBlock, ServerConfig, ServerKey } from '../corefile/types.js';
import { parseZone, zoneNames } from '../corefile/zones.js';
import { formatIP, isLoopback, isUnspecified, parseIP } from '../go/net.js';
import { entryOf } from '../text/maps.js';
import type { Destination, Surroundings } from './types.js';

export interface ServedZone {
  readonly key: ServerKey;
  readonly block: ServerBlock;
}

/** The blocks behind one socket. A zone has several, in file order, where views tell them apart. */
export interface Listener {
  /** An address, an interface or a variable. Empty for every address. */
  readonly host: string;
  /** A zone that no question can reach is in upper case. */
  readonly zones: ReadonlyMap<string, readonly ServedZone[]>;
}

interface ListenerTable {
  /** By scheme and port, then by host. */
  readonly ports: Map<
    string,
    Map<string, { readonly host: string; readonly zones: Map<string, ServedZone[]> }>
  >;
  /** Keys with a variable whose value cannot be known. */
  readonly unknownKeys: ServerKey[];
  hasUnreachableZone: boolean;
}

// The name that runtimes give a pod's own interface. CoreDNS exits if it is bound to one that does not exist.
const POD_INTERFACE = 'eth0';

const portKey = ({ scheme, port }: Pick<Destination, 'scheme' | 'port'>): string => `${scheme} ${port}`;

export function hostsOf(block: ServerBlock): string[] {
  const binds = configsOf([block], 'bind');
  if (binds.length === 0) return [''];
  return binds.flatMap(({ addresses, unresolved }) => [...addresses.map(formatIP), ...unresolved]);
}

/** An address at which the block gets the questions for this key. */
export function destinationOf({ key: { port, scheme }, block }: ServedZone): Destination {
  const ip = parseIP(hostsOf(block)[0] ?? '');
  return { port, scheme, ip: ip && isUnspecified(ip) ? undefined : ip };
}

export const CAPITAL_RULE = 'before CoreDNS 1.14.7, a zone with a capital letter serves no name';

/** Questions are put in lower case, and before 1.14.7 keys are not, so one with a capital serves no name. */
export function isUnreachable({ word, zone }: ServerKey, release: Release): boolean {
  if (!/[A-Z]/.test(word.text) || word.unknown === true || release.atLeast('1.14.7')) return false;
  return !zoneNames(parseZone(word.text, release), release).includes(zone);
}

function addTo(zones: Map<string, ServedZone[]>, zone: string, served: ServedZone): void {
  // An array that grows from empty takes room for 17.
  if (zones.get(zone)?.push(served) === undefined) zones.set(zone, [served]);
}

function buildTable({ blocks, release }: ServerConfig): ListenerTable {
  const table: ListenerTable = { ports: new Map(), unknownKeys: [], hasUnreachableZone: false };
  for (const block of blocks) {
    const hosts = hostsOf(block);
    for (const key of block.keys) {
      if (key.word.unknown === true) table.unknownKeys.push(key);
      const listeners = entryOf(table.ports, portKey(key), () => new Map());
      const zone = isUnreachable(key, release) ? key.zone.toUpperCase() : key.zone;
      table.hasUnreachableZone ||= zone !== key.zone;
      for (const host of hosts) {
        const { zones } = entryOf(listeners, host, () => ({ host, zones: new Map() }));
        addTo(zones, zone, { key, block });
      }
    }
  }
  return table;
}

// A configuration never changes, and rules ask it many questions.
const tables = new WeakMap<ServerConfig['blocks'], ListenerTable>();

const tableOf = (config: ServerConfig): ListenerTable =>
  entryOf(tables, config.blocks, () => buildTable(config));

export const unknownKeysOf = (config: ServerConfig): readonly ServerKey[] => tableOf(config).unknownKeys;

export const hasUnreachableZone = (config: ServerConfig): boolean => tableOf(config).hasUnreachableZone;

export const listenersOnPort = (config: ServerConfig, destination: Omit<Destination, 'ip'>): Listener[] => [
  ...(tableOf(config).ports.get(portKey(destination))?.values() ?? []),
];

function reach(
  { host }: Listener,
  { ip }: Destination,
  { ownHosts }: Surroundings,
): 'exact' | 'wildcard' | 'maybe' | 'never' {
  const bound = parseIP(host);
  if (host === '' || (bound !== undefined && isUnspecified(bound))) return 'wildcard';
  if (host === POD_INTERFACE || ownHosts?.includes(host) === true)
    return ip === undefined ? 'exact' : 'never';
  if (bound === undefined) return 'maybe';
  if (ip === undefined) return isLoopback(bound) ? 'never' : 'maybe';
  return formatIP(ip) === host ? 'exact' : 'never';
}

/**
 * The listeners that get what is sent there: one bound to that address wins over one on every address.
 * `maybe` holds those whose address may or may not be the one asked.
 */
export function listenersAt(listeners: readonly Listener[], destination: Destination, around: Surroundings) {
  const having = (wanted: ReturnType<typeof reach>) =>
    listeners.filter((listener) => reach(listener, destination, around) === wanted);
  const exact = having('exact');
  return exact.length > 0 ? { sure: exact, maybe: [] } : { sure: having('wildcard'), maybe: having('maybe') };
}
