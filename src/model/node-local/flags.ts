// The flags of node-cache, and the placeholders that are filled from them (cmd/node-cache/app/configmap.go).
import { posix } from 'node:path';
import { NODE_CACHE_DEFAULTS, USUAL_NODE_LOCAL_ADDRESS } from '../../catalog/node-local.js';
import { type IpAddress, formatIP, parseIP } from '../../go/net.js';
import type { Workload } from '../../kube/kinds/index.js';
import type { Container } from '../../kube/pod-template.js';
import { nodeCacheContainer } from '../scope.js';

export interface NodeCacheFlags {
  /** `-localip`, which node-cache puts on the node. Undefined where it is a placeholder or a variable. */
  readonly addresses: readonly IpAddress[] | undefined;
  readonly template: string;
  /** The file with kube-dns's stub domains, which node-cache appends to the Corefile as server blocks. */
  readonly stubDomains: string;
  readonly upstreamService: string;
  readonly prometheusAddress: string;
  /** `-setupinterface`, which is on unless it is switched off. */
  readonly makesInterface: boolean;
}

/** With the image's own entry point taken off, so that it is not mistaken for a wrapper script. */
export function withoutEntryPoint(container: Container): Container {
  const [program = '', ...rest] = container.command;
  if (posix.basename(program) !== 'node-cache') return container;
  return { ...container, command: [], args: [...rest, ...container.args] };
}

export function nodeCacheFlagsOf({ command, args }: Container): NodeCacheFlags {
  const line = [...command, ...args].join(' ');
  const flag = (name: string) =>
    [...line.matchAll(new RegExp(`(?:^| )--?${name}[= ](\\S+)`, 'g'))].at(-1)?.[1];
  const addresses = (flag('localip') ?? '').split(',').map(parseIP);
  return {
    addresses: addresses.every((ip) => ip !== undefined) ? addresses : undefined,
    template: posix.resolve('/', flag('basecorefile') ?? NODE_CACHE_DEFAULTS.basecorefile),
    stubDomains: posix.resolve('/', flag('kubednscm') ?? NODE_CACHE_DEFAULTS.kubednscm, 'stubDomains'),
    upstreamService: flag('upstreamsvc') ?? NODE_CACHE_DEFAULTS.upstreamsvc,
    prometheusAddress: flag('prometheus-listen-address') ?? NODE_CACHE_DEFAULTS.prometheusListenAddress,
    makesInterface: !/^(?:0|f|false)$/i.test(flag('setupinterface') ?? ''),
  };
}

/** The addresses that a NodeLocal DNSCache puts on the node. Empty where they are not known. */
export function nodeLocalAddresses({ pod }: Workload): readonly IpAddress[] {
  const container = nodeCacheContainer(pod);
  return (container && nodeCacheFlagsOf(container).addresses) ?? [];
}

/** The variable from which node-cache takes that Service's address, as a Corefile would name it. */
export const upstreamVariable = ({ upstreamService }: NodeCacheFlags): string =>
  `{$${upstreamService.replaceAll('-', '_').toUpperCase()}_SERVICE_HOST}`;

interface PlaceholderValues {
  readonly readsTemplate: boolean;
  readonly fillsPrometheus: boolean;
  readonly upstream: IpAddress | undefined;
  readonly domain: () => string;
}

/** Lines keep their numbers. What neither node-cache nor an installer will fill stays as it is. */
export function fillPlaceholders(text: string, flags: NodeCacheFlags, values: PlaceholderValues): string {
  // An installer fills the flags and the Corefile in one go, so real flags show that it has run.
  const awaitsInstaller = flags.addresses === undefined;
  if (!awaitsInstaller && !values.readsTemplate) return text;
  const filled = text
    .replaceAll(
      '__PILLAR__LOCAL__DNS__',
      flags.addresses?.map(formatIP).join(' ') ?? USUAL_NODE_LOCAL_ADDRESS,
    )
    .replaceAll('__PILLAR__DNS__SERVER__', '')
    .replaceAll('__PROMETHEUS__ENDPOINT__', (name) =>
      values.fillsPrometheus ? flags.prometheusAddress : name,
    )
    .replaceAll('__PILLAR__UPSTREAM__SERVERS__', '/etc/resolv.conf')
    .replaceAll('__PILLAR__CLUSTER__DNS__', () =>
      values.upstream ? formatIP(values.upstream) : upstreamVariable(flags),
    );
  if (!awaitsInstaller || !filled.includes('__PILLAR__DNS__DOMAIN__')) return filled;
  const domain = values.domain();
  return filled.replaceAll('__PILLAR__DNS__DOMAIN__', () => domain);
}
