import { parseCIDR, type Cidr } from '../go/net.js';
import { parseInteger } from '../go/numbers.js';
import type { ExpansionBudget } from './limits.js';
import type { Lifetime, Release } from './release.js';
import type { Word } from './words.js';

const SCHEMES = new Map<string, Lifetime & { readonly port?: number }>([
  ['dns', {}],
  ['tls', { port: 853 }],
  ['grpc', { port: 443 }],
  ['https', { port: 443 }],
  ['quic', { port: 853, since: '1.11.0' }],
  ['unix', { since: '1.11.0' }],
  ['https3', { port: 443, since: '1.13.2' }],
]);

export const LONGEST_NAME = 255;
const LONGEST_LABEL = 63;

export interface Schemed {
  readonly scheme: string;
  readonly rest: string;
  /** Undefined where the port is the server's default. */
  readonly defaultPort?: number | undefined;
}

/** A scheme that the release does not know stays part of the rest. */
export function splitScheme(text: string, release: Release): Schemed {
  const end = text.indexOf('://');
  const scheme = end === -1 ? undefined : SCHEMES.get(text.slice(0, end));
  if (scheme === undefined || !release.has(scheme)) return { scheme: 'dns', rest: text };
  return { scheme: text.slice(0, end), rest: text.slice(end + 3), defaultPort: scheme.port };
}

export function withFinalDot(name: string): string {
  return name.endsWith('.') ? name : `${name}.`;
}

/** In lower case, with the final dot. */
export function normalName(name: string): string {
  return withFinalDot(name.toLowerCase());
}

/** Both in lower case, with the final dot. */
export function covers(zone: string, name: string): boolean {
  return (
    zone === '.' || name === zone || (name[name.length - zone.length - 1] === '.' && name.endsWith(zone))
  );
}

/** Why a name is not a domain name, as a predicate such as `is empty`. Any character is allowed. */
export function domainNameFault(name: string, release: Release): string | undefined {
  if (name === '') return 'is empty';
  if (name.length > LONGEST_NAME) return `is longer than ${LONGEST_NAME} bytes`;
  // An escape changes what counts as a dot or a byte.
  if (name === '.' || name.includes('\\')) return undefined;
  if (name.includes('..')) return 'has an empty label';
  if (name.startsWith('.') && release.atLeast('1.9.4')) return 'starts with a dot';
  const mayBeLong = name.length * 3 > LONGEST_LABEL;
  const long = mayBeLong && name.split('.').some((label) => Buffer.byteLength(label) > LONGEST_LABEL);
  return long ? `has a label of more than ${LONGEST_LABEL} bytes` : undefined;
}

/** From 1.8.4, a mask off a label's boundary stands for every zone under it. Before, for one. */
export function reverseZones({ ip, prefix }: Cidr, release: Release): string[] {
  const ipv4 = ip.length === 4;
  const bits = ipv4 ? 8 : 4;
  const digits = ipv4 ? ip : ip.flatMap((byte) => [byte >> 4, byte & 0xf]);
  const name = (labels: readonly number[]) =>
    [
      ...labels.map((label) => label.toString(ipv4 ? 10 : 16)).reverse(),
      ipv4 ? 'in-addr.arpa.' : 'ip6.arpa.',
    ].join('.');

  if (!release.atLeast('1.8.4')) {
    const hostBits = digits.length * bits - prefix;
    const dropped = Math.floor((hostBits + (hostBits % bits)) / bits);
    return [name(digits.slice(0, Math.max(digits.length - dropped, 0)))];
  }
  const whole = digits.slice(0, Math.floor(prefix / bits));
  if (prefix % bits === 0) return [name(whole)];
  const count = 2 ** (bits - (prefix % bits));
  const first = (digits[whole.length] ?? 0) & -count;
  const parent = name(whole);
  return Array.from({ length: count }, (_, at) => `${(first + at).toString(ipv4 ? 10 : 16)}.${parent}`);
}

export type ZoneSpec =
  | { readonly fault: string }
  | (Schemed & {
      readonly fault?: undefined;
      readonly cidr: Cidr | undefined;
      readonly port: number | undefined;
    });

/** Reads `[scheme://]zone[:port]`, as a server key or as a plugin's argument. `rest` is the zone. */
export function parseZone(text: string, release: Release): ZoneSpec {
  const { scheme, rest, defaultPort } = splitScheme(text, release);
  if (rest.endsWith(':')) return { fault: 'has nothing after its colon' };
  const colon = rest.lastIndexOf(':');
  const port = colon === -1 ? undefined : parseInteger(rest.slice(colon + 1));
  const zone = port === undefined ? rest : rest.slice(0, colon);
  const fault = domainNameFault(zone, release);
  if (fault !== undefined) return { fault: `names a zone that ${fault}` };
  const cidr = parseCIDR(zone);
  if (cidr?.ip.length === 16 && /^[:0]/.test(zone) && release.atLeast('1.8.5')) {
    return { fault: 'is an IPv6 network that starts with zero' };
  }
  return { scheme, rest: zone, defaultPort, cidr, port };
}

/** Each with its final dot, in the case that it was written in. */
export function zoneNames(spec: ZoneSpec, release: Release): string[] {
  if (spec.fault !== undefined) return [];
  return spec.cidr === undefined ? [withFinalDot(spec.rest)] : reverseZones(spec.cidr, release);
}

/** The zones that one argument or key stands for, in lower case. None if it is not valid. */
export function zonesNamedBy({ text }: Pick<Word, 'text'>, release: Release): string[] {
  return zoneNames(parseZone(text, release), release).map((name) => name.toLowerCase());
}

interface ZoneContext {
  readonly release: Release;
  readonly block: { readonly keys: readonly Word[]; readonly budget: ExpansionBudget };
}

/**
 * A plugin's zone arguments. Undefined if one holds an unknown variable, or the Corefile has too many.
 * Source: `Host.Normalize` and `NormalizeExact` in plugin/normalize.go.
 */
export function readZones(words: readonly Word[], { release, block }: ZoneContext): string[] | undefined {
  const zones: string[] = [];
  for (const word of words) {
    // The port plays no part, so it may be a variable.
    const text = word.unknown === true ? /^([^{]*):\{[^:]*$/.exec(word.text)?.[1] : word.text;
    if (text === undefined || !block.budget.hasWords) return undefined;
    const names = zonesNamedBy({ text }, release);
    block.budget.spend(names.length, 0);
    // Early releases took an argument that is not valid for the root.
    zones.push(...(names.length === 0 && !release.atLeast('1.6.5') ? ['.'] : names));
  }
  return zones;
}

/** Any number of plugins may share a block's keys, so they are read once. */
const zonesOfKeys = new WeakMap<ZoneContext['block'], readonly string[] | undefined>();

/** The arguments, or else all the block's keys: also in releases that set a block up once for each key. */
export function readZonesOrKeys(words: readonly Word[], context: ZoneContext): readonly string[] | undefined {
  const { block } = context;
  if (words.length > 0) return readZones(words, context);
  if (!zonesOfKeys.has(block)) zonesOfKeys.set(block, readZones(block.keys, context));
  return zonesOfKeys.get(block);
}
