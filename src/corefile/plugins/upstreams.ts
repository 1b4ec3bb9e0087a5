import { parseIP, parsePort, splitHostPort, type IpAddress } from '../../go/net.js';
import type { Upstream } from '../config.js';
import { oncePerFile, type PodFiles } from '../pod-files.js';
import type { Release } from '../release.js';
import type { Line, Value } from '../setup/line.js';
import { isIP, withoutScope } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { splitScheme } from '../zones.js';

const DNS_PORT = 53;
const MOST_UPSTREAMS = 15;
const EXPECTED = 'an IP address, IP:port or the path of a resolv.conf file';

// What Go's resolver will look up: it refuses other characters, and a name that is all digits.
const HOST_NAME = /^(?=.*[a-z_-])\w[\w.-]*$/i;

const nameserversIn = oncePerFile((text) =>
  text.split('\n').flatMap((line) => /^\s*nameserver\s+(\S+)/.exec(line)?.[1] ?? []),
);

/** Both open without an error, and are then read as a resolv.conf without a nameserver line. */
const listsNoServer = (path: string, { kind }: ReturnType<PodFiles['find']>): boolean =>
  kind === 'directory' || (kind === 'present' && path === '/etc/hosts');

/** An address or a host name as written, or else the servers of a file: undefined if they cannot be counted. */
export type WrittenUpstream =
  | { readonly word: Token; readonly kind: 'address' | 'name'; readonly scheme: string; readonly servers: 1 }
  | { readonly word: Token; readonly kind: 'file'; readonly servers: number | undefined };

function addressIn(target: string, release: Release): IpAddress | undefined {
  const bracketed = target.startsWith('[') || target.endsWith(']');
  const bare = () => (bracketed && release.atLeast('1.14.2') ? (/[^[\]]+/.exec(target)?.[0] ?? '') : target);
  const host = splitHostPort(target)?.host ?? bare();
  const written = host.includes('%') && release.atLeast('1.6.7') ? withoutScope(host) : host;
  return isIP(written, release) ? parseIP(written) : undefined;
}

/** Any word could name a file in the working directory, but a mistyped address never does. */
export function isPlausiblePath(target: string): boolean {
  if (target.startsWith('/') || target.endsWith('.conf')) return true;
  return target.includes('/') && !target.includes('://') && !/^[\d.]+\/|^[\da-f]*:/i.test(target);
}

function isHostName(target: string, scheme: string, release: Release): boolean {
  const host = withoutScope(splitHostPort(target)?.host ?? target.replace(/^\[(.*)\]$/, '$1'));
  if (!HOST_NAME.test(host) || host.includes('..')) return false;
  if (scheme === 'quic') return release.atLeast('1.15.0');
  return scheme === 'https'
    ? release.atLeast('1.14.7')
    : (scheme === 'dns' || scheme === 'tls') && release.atLeast('1.14.4');
}

function fixFor(target: string): string {
  if (target.includes(',')) return 'separate upstreams with spaces, not commas';
  if (target.includes('://')) return 'use an IP address, with no scheme or with tls://';
  return `use ${EXPECTED}`;
}

function lintPort(word: Token, target: string, line: Line): void {
  const port = splitHostPort(target)?.port;
  if (port !== undefined && parsePort(port) === undefined) {
    line.lint(word, 'has a port that is not valid, so every query to it fails', 'correct the port');
  }
}

interface UpstreamOptions {
  /** Only forward looks up host names. */
  readonly takesNames?: boolean;
  /** The part of the word that names the upstream, if not all of it. */
  readonly target?: string;
}

export function readUpstream(word: Token, line: Line, options: UpstreamOptions = {}): WrittenUpstream {
  const unread = { word, kind: 'file', servers: undefined } as const;
  if (word.unknown === true) {
    line.check(upstreamAddress, word);
    return unread;
  }
  const { scheme, rest: target } = splitScheme(options.target ?? word.text, line.release);
  if (
    (scheme === 'unix' && target !== '') ||
    (!target.startsWith('/') && addressIn(target, line.release) !== undefined)
  ) {
    lintPort(word, target, line);
    return { word, kind: 'address', scheme, servers: 1 };
  }
  const file = line.context.block.files.find(target);
  if (file.kind === 'file') return { word, kind: 'file', servers: nameserversIn(file).length };
  if (listsNoServer(target, file)) return { word, kind: 'file', servers: 0 };
  if (file.kind === 'present') return unread;
  if (options.takesNames === true && isHostName(target, scheme, line.release) && !isPlausiblePath(target)) {
    line.doubt(
      word,
      'is looked up when CoreDNS starts, and it exits if that fails',
      'make sure that the name resolves without cluster DNS',
    );
    return { word, kind: 'name', scheme, servers: 1 };
  }
  rejectUpstream(word, target, line, file.kind === 'unknown');
  return unread;
}

function rejectUpstream(word: Token, target: string, line: Line, mayExist: boolean): void {
  if (word.text.startsWith('https://') && /^[^/]+\//.test(target)) {
    const fix = line.release.atLeast('1.14.5')
      ? 'remove the path: /dns-query is always used'
      : 'use tls:// with an IP address: forward speaks DNS over HTTPS from CoreDNS 1.14.5';
    line.reject(word, fix, { complaint: 'is a URL with a path', unknownName: true });
  } else if (!isPlausiblePath(target)) {
    // Later releases have kept adding schemes, and host names behind them.
    const unknownName = word.text.includes('://');
    line.reject(word, fixFor(target), { complaint: 'is neither an IP address nor a file', unknownName });
  } else if (mayExist) {
    line.doubt(
      word,
      'names a file that cannot be seen, and CoreDNS exits without it',
      'make sure that the pod has it',
    );
  } else {
    line.reject(word, 'mount the file, or correct the path', {
      complaint: 'names a file that the pod does not have',
    });
  }
}

/** Stands in `args` for an upstream that the plugin's `check` reads. */
export const upstreamSlot: Value = { expects: `an upstream after the zone: ${EXPECTED}` };

export const upstreamAddress: Value = {
  expects: EXPECTED,
  check: (word, line) => void readUpstream(word, line),
};

/** With `perWord`, a file counts once, however many servers it lists. */
export function checkUpstreamCount(upstreams: readonly WrittenUpstream[], line: Line, perWord = false): void {
  const counts = upstreams.map(({ servers = 0 }) => (perWord ? Math.min(servers, 1) : servers));
  if (counts.reduce((sum, count) => sum + count, 0) > MOST_UPSTREAMS) {
    line.conflict(`with more than ${MOST_UPSTREAMS} upstreams`, 'list fewer');
  } else if (upstreams.every(({ servers }) => servers === 0) && line.release.atLeast('1.6.8')) {
    line.conflict(
      'to a file that has no nameserver line',
      'name a resolv.conf file that has one, or an address',
    );
  }
}

/** Where one argument sends queries. A file in the objects stands as its servers, on port 53 and without TLS. */
export function upstreamsOf(word: Token, { release, context }: Line): Upstream[] {
  const unresolved = { word, kind: 'unresolved' } as const;
  if (word.unknown === true) return [unresolved];
  const { scheme, rest: target, defaultPort = DNS_PORT } = splitScheme(word.text, release);
  const address = addressIn(target, release);
  if (address !== undefined) {
    const port = parsePort(splitHostPort(target)?.port ?? String(defaultPort));
    return [port === undefined ? unresolved : { word, kind: 'address', scheme, ip: address, port }];
  }
  if (scheme === 'unix') return [unresolved];
  const file = context.block.files.find(target);
  const unread = { word, kind: 'file', path: target } as const;
  if (listsNoServer(target, file)) return [];
  if (file.kind !== 'file') return [isPlausiblePath(target) ? unread : unresolved];
  const servers = nameserversIn(file);
  if (servers.length > MOST_UPSTREAMS || !context.block.budget.spend(servers.length, 0)) return [unread];
  return servers.map((server) => {
    const parsed = parseIP(withoutScope(server));
    return parsed === undefined
      ? unresolved
      : { word, kind: 'address', scheme: 'dns', ip: parsed, port: DNS_PORT };
  });
}
