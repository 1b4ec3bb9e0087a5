// The classes of where a question is sent, and of who sends it.
import { configsOf } from '../../corefile/config.js';
import type { ServerBlock, ServerConfig } from '../../corefile/types.js';
import { type Cidr, formatIP, isLoopback, isUnspecified, joinHostPort, parseIP } from '../../go/net.js';
import { AddressSet } from '../address-set.js';
import type { StepBudget } from '../budget.js';
import { wayBack } from '../handlers/forward.js';
import { hostsOf } from '../listeners.js';
import { shownList } from '../names.js';
import type { Destination, Surroundings } from '../types.js';

/** A server as `answer` takes it. */
export interface ComparedServer {
  readonly config: ServerConfig;
  readonly surroundings?: Surroundings;
  /** The text of the pod's files that are in sight, by path. */
  readonly files?: ReadonlyMap<string, string>;
}

export interface PortClass {
  /** Those that listen there on either side, and those that they forward to. */
  readonly blocks: readonly ServerBlock[];
  readonly listeners: readonly { readonly label: string; readonly destination: Destination }[];
}

// Stands for an address that no block is bound to. It is reserved for documentation.
const UNBOUND = [203, 0, 113, 254];

interface Port extends Pick<Destination, 'scheme' | 'port'> {
  readonly blocks: Set<ServerBlock>;
  readonly forwardsTo: Set<string>;
}

function listenersOf({ scheme, port, blocks }: Port): PortClass['listeners'] {
  const prefix = scheme === 'dns' ? '' : `${scheme}://`;
  const hosts = [...new Set([...blocks].flatMap(hostsOf))];
  const bound = hosts.map(parseIP).flatMap((ip) => (ip && !isUnspecified(ip) ? [ip] : []));
  // The pod's own address may be one of the bound ones, so it would decide nothing.
  const hasOwn = bound.every(isLoopback) || hosts.some((host) => host !== '' && !parseIP(host));
  const rest = { scheme, port, ip: hasOwn ? undefined : UNBOUND };
  return [
    {
      label: `${scheme === 'dns' ? '' : `${scheme} `}port ${port}${hasOwn ? '' : ' of other addresses'}`,
      destination: rest,
    },
    ...bound.map((ip) => ({ label: prefix + joinHostPort(ip, port), destination: { scheme, port, ip } })),
  ];
}

export function portClasses(servers: readonly ComparedServer[], budget: StepBudget): PortClass[] {
  const ports = new Map<string, Port>();
  const placed = servers.flatMap(({ config, surroundings = {} }) =>
    config.blocks.map((block) => ({ block, surroundings })),
  );
  for (const { block, surroundings } of placed) {
    const onward = configsOf([block], 'forward')
      .flatMap(({ upstreams }) => upstreams)
      .flatMap((upstream) => wayBack(upstream, surroundings)?.destination ?? []);
    for (const { scheme, port } of block.keys) {
      budget.spend(1 + onward.length);
      const entry = ports.get(`${scheme} ${port}`) ?? {
        scheme,
        port,
        blocks: new Set(),
        forwardsTo: new Set(),
      };
      entry.blocks.add(block);
      for (const each of onward) entry.forwardsTo.add(`${each.scheme} ${each.port}`);
      ports.set(`${scheme} ${port}`, entry);
    }
  }
  return [...ports.values()].map((port) => {
    const reached = new Set([port]);
    for (const { forwardsTo, blocks } of reached) {
      budget.spend(forwardsTo.size + blocks.size);
      for (const next of [...forwardsTo].flatMap((key) => ports.get(key) ?? [])) reached.add(next);
    }
    const blocks = new Set([...reached].flatMap((each) => [...each.blocks]));
    return { blocks: [...blocks], listeners: listenersOf(port) };
  });
}

/** The networks of one line, which treats them alike. */
export type NetworkGroup = readonly Cidr[];

/** Sets that none of the groups cuts through. */
export function clientClasses(groups: readonly NetworkGroup[], budget: StepBudget): AddressSet[] {
  return groups.reduce(
    (sets, group) => {
      const inside = AddressSet.of(group);
      budget.spend(sets.reduce((sum, { size }) => sum + size + group.length, 0));
      return sets
        .flatMap((set) => [set.intersect(inside), set.without(inside)])
        .filter(({ isEmpty }) => !isEmpty);
    },
    [AddressSet.ALL],
  );
}

/** Such as `clients outside 10.0.0.0/8`. Undefined for all of them. */
export function describeClients(clients: AddressSet, groups: readonly NetworkGroup[]): string | undefined {
  if (clients.key === AddressSet.ALL.key) return undefined;
  const where = (test: (network: AddressSet) => boolean) =>
    groups.flat().filter((each) => test(AddressSet.of([each])));
  const list = (networks: readonly Cidr[]) =>
    shownList([...new Set(networks.map(({ ip, prefix }) => `${formatIP(ip)}/${prefix}`))], 'and');
  const within = where((network) => network.without(clients).isEmpty);
  if (AddressSet.of(within).key === clients.key) return `clients in ${list(within)}`;
  const apart = where((network) => network.intersect(clients).isEmpty);
  const others = AddressSet.ALL.without(AddressSet.of(apart));
  if (others.key === clients.key) return `clients outside ${list(apart)}`;
  const around = where(
    (network) => network.intersect(others).without(clients).isEmpty && !network.intersect(clients).isEmpty,
  );
  const isExact = AddressSet.of(around).intersect(others).key === clients.key;
  return isExact ? `clients in ${list(around)} but outside ${list(apart)}` : 'some clients';
}
