import { MAX_PORT, parseIP } from '../go/net.js';
import { entryOf } from '../text/maps.js';
import { quotedWord, shorten } from '../text/printable.js';
import { MAX_LISTENERS } from './limits.js';
import type { Objection, Sink } from './objection.js';
import type { Release } from './release.js';
import { usesOf } from './syntax/directive.js';
import { textOf, type Token } from './syntax/lexer.js';
import type { ParsedBlock } from './syntax/parser.js';
import type { Directive, ServerKey } from './types.js';
import { parseZone, zoneNames } from './zones.js';

interface BlockText {
  readonly block: ParsedBlock;
  readonly directives: readonly Directive[];
}

interface ComparableKey extends ServerKey {
  /** What CoreDNS compares: before 1.14.7, the zone keeps its case. */
  readonly compared: string;
}

const idOf = ({ scheme, compared, port }: ComparableKey): string => `${scheme}://${compared}:${port}`;

/** A block's wish to serve a key on some addresses. Two claims on the same key and address clash. */
interface Claim {
  readonly key: ComparableKey;
  readonly block: ParsedBlock;
  readonly addresses: readonly string[];
}

const LEADING_DOT = /^(?:\w+:\/\/)?\.[^.:]/;
const UNBOUND = ['every address'];

/** The addresses of one `bind`. The name of an interface or a variable counts as one address. */
function addressesOf({ args, options }: Directive): string[] {
  const excepted = options.flatMap((option) => option.args);
  // What is left once an interface or a variable is taken away cannot be known.
  if (excepted.some(({ text }) => parseIP(text) === undefined)) return [];
  const without = new Set(excepted.map(({ text }) => text));
  // `lo` always has this address. It may lack ::1.
  return args
    .map(({ text }) => (text === 'lo' ? '127.0.0.1' : text))
    .filter((text) => without.size === 0 || (parseIP(text) !== undefined && !without.has(text)));
}

function boundAddresses(server: BlockText): readonly string[] {
  const binds = usesOf(server, 'bind');
  return binds.length === 0 ? UNBOUND : binds.flatMap(addressesOf);
}

function keyFix(key: string): string {
  if (key.endsWith('{')) return 'put a space before the brace';
  return /^\.\w/.test(key)
    ? 'remove the leading dot'
    : 'write it as zone or zone:port, such as .:53 or example.com:53';
}

/** Reads the keys of every block, and finds those that cannot be served side by side. */
class Listeners {
  readonly #release: Release;
  readonly #sink: Sink;
  readonly #defaultPort: number;
  /** The first claim on each key. A claim without `bind` takes every address, so it clashes with any other. */
  readonly #firstClaims = new Map<string, Claim>();
  /** By key and address. */
  readonly #boundClaims = new Map<string, Claim>();
  #room = MAX_LISTENERS;

  constructor(release: Release, sink: Sink, defaultPort: number) {
    this.#release = release;
    this.#sink = sink;
    this.#defaultPort = defaultPort;
  }

  get full(): boolean {
    return this.#room < 0;
  }

  add(server: BlockText): ComparableKey[] {
    const addresses = boundAddresses(server);
    const hasView = usesOf(server, 'view').length > 0;
    const keys: ComparableKey[] = [];
    for (const word of server.block.keys) {
      for (const key of this.#read(word, Math.max(addresses.length, 1))) {
        keys.push(key);
        if (word.unknown !== true) this.#claim({ key, block: server.block, addresses }, hasView);
      }
    }
    return keys;
  }

  #read(word: Token, addresses: number): ComparableKey[] {
    if (this.full) return [];
    const release = this.#release;
    // A port that is a variable is taken for the default.
    const spec = parseZone(word.unknown === true ? word.text.replace(/:\{[^:]*$/, '') : word.text, release);
    if (word.unknown === true) {
      this.#report(word, {
        level: 'uncertain',
        code: 'unknown-variable',
        complaint: 'holds a variable whose value cannot be known',
        fix: 'make sure that it is set',
      });
    } else if (spec.fault !== undefined) {
      this.#report(word, {
        level: 'fault',
        code: LEADING_DOT.test(word.text) ? 'leading-dot' : 'bad-key',
        complaint: spec.fault,
        fix: keyFix(word.text),
      });
    }
    if (spec.fault !== undefined) return [];
    const { scheme } = spec;
    const port = spec.port ?? spec.defaultPort ?? this.#defaultPort;
    if (port < 0 || port > MAX_PORT) {
      this.#report(word, {
        level: 'fault',
        code: 'bad-key',
        complaint: 'has a port that is out of range',
        fix: `use a port from 0 to ${MAX_PORT}`,
      });
      return [];
    }
    const names = zoneNames(spec, release);
    this.#room -= names.length * addresses;
    if (this.#room < 0) return [];
    return names.map((name) => {
      const zone = name.toLowerCase();
      const compared = zone === name || release.atLeast('1.14.7') ? zone : name;
      return { word, scheme, zone, port, compared };
    });
  }

  /** A block with a view takes no address, but must not clash with one that is taken. */
  #claim(claim: Claim, hasView: boolean): void {
    const { key, addresses } = claim;
    const id = idOf(key);
    const first = this.#firstClaims.get(id);
    if (addresses.length === 0) return;
    if (first === undefined && !hasView) this.#firstClaims.set(id, claim);
    const overlaps = first !== undefined && (first.addresses === UNBOUND) !== (addresses === UNBOUND);
    const same = addresses === UNBOUND ? first : this.#claimAddresses(claim, hasView);
    if (overlaps) this.#reportClash(claim, first, hasView);
    else if (same !== undefined && !(hasView && this.#release.atLeast('1.14.3')))
      this.#reportClash(claim, same, hasView);
  }

  /** Returns the claim that already holds one of the addresses. */
  #claimAddresses(claim: Claim, hasView: boolean): Claim | undefined {
    for (const address of claim.addresses) {
      const id = `${idOf(claim.key)} ${shorten(address)}`;
      const holder = this.#boundClaims.get(id);
      if (holder !== undefined) return holder;
      if (!hasView) this.#boundClaims.set(id, claim);
    }
    return undefined;
  }

  #reportClash({ key, block }: Claim, rival: Claim, hasView: boolean): void {
    const other = rival.key.word;
    const place =
      other.file === key.word.file ? `line ${other.line}` : `${quotedWord(other.file)}, line ${other.line}`;
    // A part that was not read may hold a bind or a view that tells the blocks apart.
    const certain = block === rival.block || !(block.partial || rival.block.partial);
    const merge =
      other === key.word ? 'bind each address once' : 'merge the blocks, or change the zone or the port';
    this.#sink({
      level: certain ? 'fault' : 'uncertain',
      code: 'duplicate-key',
      at: key.word,
      token: `second ${key.scheme}://${key.zone}:${key.port}`,
      subject: `a second server for ${quotedWord(idOf(key))}${hasView ? ', with a view,' : ''} after the one at ${place}`,
      complaint: certain ? 'cannot be served' : 'cannot be served unless an import gives it a bind or a view',
      fix: hasView ? 'move the block with the view above the one without' : merge,
    });
  }

  /** Blocks on one port share a listener, so any of them may bring the certificate. */
  checkCertificates(servers: readonly BlockText[], keys: readonly (readonly ComparableKey[])[]): void {
    const needy = keys.flat().filter(({ scheme }) => this.#needsCertificate(scheme));
    if (needy.length === 0) return;
    const secured = servers.flatMap((server, at) =>
      server.block.partial || usesOf(server, 'tls').length > 0 ? (keys[at] ?? []) : [],
    );
    const ports = new Set(secured.map(({ port }) => port));
    for (const { word } of needy.filter(({ port }) => !ports.has(port))) {
      this.#sink({
        level: word.unknown === true ? 'uncertain' : 'fault',
        at: word,
        code: 'key-without-tls',
        token: `${word.text} without tls`,
        subject: `the key ${quotedWord(word.text)} without the tls plugin`,
        complaint: 'cannot be served',
        fix: 'add tls with a certificate and its key',
      });
    }
  }

  /** From 1.15.0 they must agree (core/dnsserver/tlsconfig.go). Which listeners that is checked for was not read. */
  checkSharedTls(servers: readonly BlockText[], keys: readonly (readonly ComparableKey[])[]): void {
    const firstSettings = new Map<string, string>();
    for (const [at, server] of this.#release.atLeast('1.15.0') ? servers.entries() : []) {
      const lines = usesOf(server, 'tls').flatMap((use) => [use, ...use.options]);
      const settings = lines.map(({ name, args }) => textOf([name, ...args])).join('\n');
      const bound = boundAddresses(server).join();
      const key = keys[at]?.find(
        ({ scheme, port }) =>
          scheme !== 'dns' &&
          entryOf(firstSettings, `${scheme} ${port} ${bound}`, () => settings) !== settings,
      );
      if (key === undefined) continue;
      this.#report(key.word, {
        level: 'uncertain',
        code: 'conflict',
        complaint:
          'shares its listener with a block whose tls lines differ, and CoreDNS exits unless they mean the same',
        fix: 'give both blocks the same tls lines',
      });
    }
  }

  /** CoreDNS makes no server for a `unix://` key, and exits if it has no other. */
  checkSomeServer(keys: readonly ComparableKey[]): void {
    const [first] = keys;
    if (first === undefined || keys.some(({ scheme }) => scheme !== 'unix')) return;
    this.#report(first.word, {
      // An import that was not read may hold another block.
      level: 'uncertain',
      code: 'bad-key',
      complaint: 'starts no server, and CoreDNS exits if it has no other',
      fix: 'remove unix://, which only an upstream may have',
    });
  }

  #needsCertificate(scheme: string): boolean {
    return (
      scheme === 'https3' ||
      scheme === 'quic' ||
      (scheme === 'https' && this.#release.has({ since: '1.8.0', removedIn: '1.8.7' }))
    );
  }

  #report(word: Token, verdict: Pick<Objection, 'level' | 'code' | 'complaint' | 'fix'>): void {
    this.#sink({ at: word, token: word.text, subject: `the key ${quotedWord(word.text)}`, ...verdict });
  }
}

/** The keys of each server, in order. `complete` is false if there were too many to read. */
export function readListeners(
  servers: readonly BlockText[],
  release: Release,
  sink: Sink,
  defaultPort: number,
): { keys: ServerKey[][]; complete: boolean } {
  const listeners = new Listeners(release, sink, defaultPort);
  const keys = servers.map((server) => listeners.add(server));
  if (!listeners.full && keys.some((each) => each.some(({ scheme }) => scheme !== 'dns'))) {
    listeners.checkCertificates(servers, keys);
    listeners.checkSharedTls(servers, keys);
    listeners.checkSomeServer(keys.flat());
  }
  return { keys, complete: !listeners.full };
}
