// CoreDNS opens every socket with SO_REUSEPORT, so lines that ask for one port in different words do not fail.
// Each gets a socket of its own, which serves only its own zones or its own path.
import { configsOf, type HttpEndpointConfig } from '../../corefile/config.js';
import type { ServerConfig } from '../../corefile/types.js';
import { DNS_PORT } from '../../dns/answer.js';
import { hostsOf, type Listener, listenersAt, listenersOnPort } from '../../dns/listeners.js';
import { shown } from '../../dns/names.js';
import type { Destination } from '../../dns/types.js';
import { isLoopback, isUnspecified, parseIP } from '../../go/net.js';
import { portNumber, PROBES } from '../../kube/pod-template.js';
import { addressGivenToPods } from '../../model/node-local/questions.js';
import { entranceOf, likelyPort, surroundingsOf } from '../../model/questions.js';
import type { DnsServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { quotedWord } from '../../text/printable.js';
import type { Lint } from './lint.js';

// Each is compared with every socket.
const MOST_ADDRESSES = 8;
const DNS = 'DNS over TCP';

const isOnLoopback = ({ host }: Listener): boolean => {
  const ip = parseIP(host);
  return ip !== undefined && isLoopback(ip);
};

/** Pods ask CoreDNS at its own address, and NodeLocal DNSCache at one of those that it binds. */
function addressesAsked(server: DnsServer, sockets: readonly Listener[], world: World): Destination['ip'][] {
  const bound = sockets.flatMap(({ host }) => [parseIP(host)]).filter((ip) => ip && !isUnspecified(ip));
  if (server.flavour === 'coredns' || bound.length === 0) return [undefined];
  const given = addressGivenToPods(server, world);
  return given ? [given] : bound;
}

const bindOf = (host: string): string => (host === '' ? 'without "bind"' : `with "bind ${shown(host)}"`);

function missingZone(sockets: readonly Listener[], { sure, maybe }: ReturnType<typeof listenersAt>): Lint[] {
  const served = sockets.flatMap(({ host, zones }) =>
    [...zones].map(([zone, blocks]) => ({ host, zone, blocks })),
  );
  const count = new Set(served.map(({ zone }) => zone)).size;
  const lacking = [...maybe, ...sure].find(({ zones }) => zones.size < count);
  const missing = served.find(({ zone }) => lacking?.zones.has(zone) === false);
  const key = missing?.blocks[0]?.key;
  if (sure.length === 0 || !lacking || !missing || !key) return [];
  const share = maybe.length > 0 ? 'may get' : sure.length > 1 ? 'gets a share of' : 'gets';
  const message = `blocks on port ${key.port} bind differently, so CoreDNS opens a socket for each kind. The one for the blocks ${bindOf(lacking.host)} ${share} the pods' questions, and lacks the block ${quotedWord(key.word.text)}, which is ${bindOf(missing.host)}. Give every block on the port the same bind line, or none.`;
  return [{ at: key.word, identity: `socket without ${missing.zone}`, message }];
}

/** A zone that is missing from a socket at which the pods' questions arrive. */
export function splitSockets(server: DnsServer, world: World): Lint[] {
  const { corefile, flavour } = server;
  const port = flavour === 'coredns' ? (entranceOf(server, world)?.target ?? likelyPort(corefile)) : DNS_PORT;
  const sockets = listenersOnPort(corefile, { scheme: 'dns', port }).filter((each) => !isOnLoopback(each));
  if (sockets.length < 2) return [];
  const around = surroundingsOf(server, world);
  return addressesAsked(server, sockets, world)
    .slice(0, MOST_ADDRESSES)
    .flatMap((ip) => missingZone(sockets, listenersAt(sockets, { scheme: 'dns', port, ip }, around)))
    .slice(0, 1);
}

const addressOf = (host: string, port: number | undefined): string => {
  const ip = parseIP(host);
  return `${ip && isUnspecified(ip) ? '' : host.replace(/^localhost$/, '127.0.0.1')} ${port ?? ''}`;
};

function rivalsOf({ blocks }: ServerConfig): [HttpEndpointConfig, string][] {
  const holders = new Map<string, string>();
  for (const block of blocks)
    for (const host of hostsOf(block))
      for (const { port } of block.keys) holders.set(addressOf(host, port), DNS);
  return configsOf(blocks, 'http-endpoint').flatMap((endpoint): [HttpEndpointConfig, string][] => {
    const [address, own] = [addressOf(endpoint.host, endpoint.port), quotedWord(endpoint.plugin)];
    const holder = holders.get(address) ?? own;
    holders.set(address, holder);
    return holder === own || endpoint.port === undefined ? [] : [[endpoint, holder]];
  });
}

/** `probe-target` reports two plugins on a port that a probe asks. */
export function portClashes({ corefile, container }: DnsServer): Lint[] {
  const probed = PROBES.flatMap((name) => container[name]?.httpGet ?? [])
    .filter(({ host }) => host === undefined)
    .map(({ port }) => portNumber(port, container));
  return rivalsOf(corefile)
    .filter(([{ port, isLoopbackOnly }, rival]) => !probed.includes(port) || isLoopbackOnly || rival === DNS)
    .map(([{ plugin, port = 0, at }, rival]) => ({
      at,
      identity: `${plugin} shares ${port}`,
      message: `${quotedWord(plugin)} shares port ${port} with ${rival}, so each takes about half of the other's connections, and fails them. Give it a port of its own.`,
    }));
}
