// Puts a server in its cluster, so that it can be asked what a pod would ask.
import { configsOf } from '../corefile/config.js';
import type { ServerConfig, ServerKey } from '../corefile/types.js';
import { AddressSet } from '../dns/address-set.js';
import { answer, DNS_PORT, questionFor } from '../dns/answer.js';
import { isReverseZone } from '../dns/names.js';
import type { Alias, Answer, Question, Surroundings } from '../dns/types.js';
import { type IpAddress, parseIP } from '../go/net.js';
import type { Service } from '../kube/kinds/index.js';
import { hasSidecar, sidecarDeclares } from '../kube/pod-template.js';
import { printable } from '../text/printable.js';
import { dnsServiceIn, type ServicePort } from './path/dns-service.js';
import { networkOf } from './network.js';
import { resolversOf } from './resolv-conf.js';
import type { DnsServer } from './server.js';
import type { World } from './world.js';

export const addressesOf = ({ clusterIPs }: Service): IpAddress[] =>
  clusterIPs.map(parseIP).filter((ip) => ip !== undefined);

/** The domains that a configuration's `kubernetes` plugins serve. */
export const clusterDomainsOf = ({ blocks }: ServerConfig): string[] => [
  ...new Set(
    configsOf(blocks, 'kubernetes').flatMap(({ zones }) => zones.filter((zone) => !isReverseZone(zone))),
  ),
];

/** A key without a port takes `-dns.port`, which a variable or a wrapper script may decide. */
export const hasKnownPort = ({ word, scheme }: ServerKey, { process }: DnsServer): boolean =>
  /:\d+$/.test(word.text) || (word.unknown !== true && (process.isPortKnown || scheme !== 'dns'));

/** The Service port by which pods' questions come in. */
export function entranceOf({ services, workload }: DnsServer, world: World): ServicePort | undefined {
  const asked = dnsServiceIn(workload.namespace, world);
  const rank = ({ service, protocol }: ServicePort) =>
    Number(service === asked) * 2 + Number(protocol === 'UDP');
  return services
    .filter(({ port, target }) => port === DNS_PORT && target !== undefined)
    .sort((one, other) => rank(other) - rank(one))[0];
}

/** Where no Service says which port is asked: 53 if it is served, else that of the block with `kubernetes`. */
export function likelyPort({ blocks }: ServerConfig): number {
  const portsOf = (some: ServerConfig['blocks']) =>
    some.flatMap(({ keys }) => keys.filter(({ scheme }) => scheme === 'dns').map(({ port }) => port));
  const ports = portsOf(blocks);
  if (ports.includes(DNS_PORT)) return DNS_PORT;
  const main = blocks.filter(({ plugins }) => plugins.some(({ kind }) => kind === 'kubernetes'));
  return portsOf(main)[0] ?? ports[0] ?? DNS_PORT;
}

// Stands for the DNS Service's address where no object names it. It is in a reserved block (RFC 1112).
const UNNAMED_ADDRESS: IpAddress = [240, 0, 0, 53];

/** What NodeLocal DNSCache binds stays on the node, even the DNS Service's address. */
function nodeLocalAliases({ blocks }: ServerConfig): Alias[] {
  const own = {
    port: DNS_PORT,
    targetPort: DNS_PORT,
    isOwn: true,
    label: 'an address of NodeLocal DNSCache itself',
  };
  return configsOf(blocks, 'bind').flatMap(({ addresses }) => addresses.map((ip) => ({ ...own, ip })));
}

/** In both of the Corefile's spellings. Of two variables with one name, the last counts. */
function ownAddressVariables({ container, workload }: DnsServer): string[] {
  const fields = ['status.podIP', ...(workload.pod.hostNetwork ? ['status.hostIP'] : [])];
  return [
    ...new Map(container.env.map(({ name, valueFrom }) => [name, valueFrom?.fieldRef?.fieldPath ?? ''])),
  ]
    .filter(([, field]) => fields.includes(field))
    .flatMap(([name]) => [`{$${name}}`, `{%${name}%}`]);
}

export function surroundingsOf(server: DnsServer, world: World): Surroundings {
  const { workload, services, isAssumed } = server;
  const { pod } = workload;
  const aliases = services.flatMap(({ service, port, target }) => {
    const label = `the DNS Service ${printable(service.name)}`;
    return target === undefined
      ? []
      : addressesOf(service).map((ip) => ({ ip, port, targetPort: target, label }));
  });
  if (server.flavour === 'node-local') aliases.push(...nodeLocalAliases(server.corefile));
  const found = resolversOf(server, world);
  if (found.includes('own-service')) {
    const targetPort = entranceOf(server, world)?.target ?? likelyPort(server.corefile);
    aliases.push({ ip: UNNAMED_ADDRESS, port: DNS_PORT, targetPort, label: 'the DNS Service' });
  }
  const resolvers = found.map((each) => (each === 'own-service' ? UNNAMED_ADDRESS : each));
  const ownHosts = ownAddressVariables(server);
  if (pod.hostNetwork) return { aliases, resolvers, ownHosts, loopback: 'host' };
  const loopback = isAssumed || hasSidecar(pod) ? 'neighbours' : 'private';
  return { aliases, resolvers, ownHosts, loopback, ownAddresses: networkOf(world).pods };
}

/** The pods, as far as they can send to the Service's address. */
function clientsOf(entrance: ServicePort | undefined, world: World): AddressSet {
  const pods = networkOf(world).pods ?? AddressSet.ALL;
  const reaching = pods.intersect(AddressSet.familiesOf(entrance ? addressesOf(entrance.service) : []));
  return reaching.isEmpty ? pods : reaching;
}

/** Where the Service's port is a sidecar's, such as dnsdist's, the sidecar hands questions on to CoreDNS's own. */
export function portAsked(
  { workload, container, corefile }: DnsServer,
  target: number,
  usual = likelyPort(corefile),
): number {
  const isServed = corefile.blocks.some(({ keys }) => keys.some(({ port }) => port === target));
  if (isServed || !hasSidecar(workload.pod)) return target;
  return sidecarDeclares(workload.pod, container, target) ? likelyPort(corefile) : usual;
}

export type Ask = (name: string, details?: Partial<Question>, surroundings?: Surroundings) => Answer;

/** Asks as a pod does, through the Service. `port` stands in where there is none. */
export function askerOf(server: DnsServer, world: World, port = likelyPort(server.corefile)): Ask {
  const { corefile } = server;
  const entrance = entranceOf(server, world);
  const usual = {
    clients: clientsOf(entrance, world),
    destination: { ip: undefined, port: portAsked(server, entrance?.target ?? port, port), scheme: 'dns' },
  };
  const surroundings = surroundingsOf(server, world);
  // A block whose port is only guessed may be on any, which leaves as much open as one that was not read.
  const hasGuess = corefile.blocks.some(({ keys }) =>
    keys.some((key) => key.word.unknown !== true && !hasKnownPort(key, server)),
  );
  const config = hasGuess ? { ...corefile, hasAllBlocks: false } : corefile;
  return (name, details, more) =>
    answer(config, questionFor(name, { ...usual, ...details }), { ...surroundings, ...more });
}
