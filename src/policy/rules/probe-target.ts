// A probe that nothing answers keeps every new pod unready, or has it killed.
import { configsOf } from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import { hostsOf } from '../../dns/listeners.js';
import { formatIP, isLoopback, parseIP } from '../../go/net.js';
import { hasSidecar, portNumber, type Probe, PROBES } from '../../kube/pod-template.js';
import { nodeCacheFlagsOf } from '../../model/node-local/flags.js';
import { isUnreadable, locate } from '../../model/corefile.js';
import { hasKnownPort } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import { type Check, defineRule, type Fault } from '../rule.js';

// The plugins that probes are meant for, by their path.
const PROBED_PLUGINS = new Map([
  ['/health', 'health'],
  ['/ready', 'ready'],
  ['/metrics', 'prometheus'],
  ['/debug/pprof/', 'pprof'],
]);

interface ProbeRequest {
  readonly port: number;
  /** Undefined for a TCP probe. */
  readonly path: string | undefined;
  readonly isHttps: boolean;
  /** It names an address, and a socket on that address takes every request. */
  readonly isAtHost: boolean;
}

/** NodeLocal DNSCache is probed at an address that it adds to the node. Any other host is not this pod. */
function isOwnHost(host: string | undefined, { flavour, container }: DnsServer): boolean {
  if (host === undefined) return true;
  return (
    flavour === 'node-local' && (nodeCacheFlagsOf(container).addresses ?? []).map(formatIP).includes(host)
  );
}

function requestOf({ httpGet, tcpSocket }: Probe, server: DnsServer): ProbeRequest | undefined {
  const action = httpGet ?? tcpSocket;
  const port =
    action && isOwnHost(action.host, server) ? portNumber(action.port, server.container) : undefined;
  if (port === undefined) return undefined;
  const path = httpGet && `/${(httpGet.path ?? '').replace(/^\/+|\?.*$/gs, '')}`;
  return { port, path, isHttps: httpGet?.scheme === 'HTTPS', isAtHost: action?.host !== undefined };
}

const isOnLoopbackOnly = (block: ServerBlock): boolean =>
  hostsOf(block)
    .map(parseIP)
    .every((ip) => ip !== undefined && isLoopback(ip));

const servesPath = (served: string, path: string): boolean =>
  path === served || (served.endsWith('/') && path.startsWith(served));

function isAnswered({ port, path, isHttps }: ProbeRequest, server: DnsServer): boolean {
  const { blocks } = server.corefile;
  const byPlugin = configsOf(blocks, 'http-endpoint').some(
    (endpoint) =>
      (endpoint.port ?? port) === port &&
      !endpoint.isLoopbackOnly &&
      (!isHttps || endpoint.mayUseTls) &&
      (path === undefined || servesPath(endpoint.path, path)),
  );
  const byKey = (block: ServerBlock) =>
    block.keys.some(
      (key) =>
        (key.port === port || !hasKnownPort(key, server)) &&
        (path === undefined || key.scheme.startsWith('http')),
    );
  return byPlugin || blocks.some((block) => byKey(block) && !isOnLoopbackOnly(block));
}

/** Each plugin opens its own socket with SO_REUSEPORT, so the kernel deals the requests out among them. */
function rivalOf({ port, path, isAtHost }: ProbeRequest, { corefile }: DnsServer) {
  if (path === undefined || isAtHost) return undefined;
  return configsOf(corefile.blocks, 'http-endpoint').find(
    (endpoint) => endpoint.port === port && !endpoint.isLoopbackOnly && !servesPath(endpoint.path, path),
  );
}

/** A sidecar, an external plugin or an unread part of the Corefile may answer instead. */
function isCertain({ workload, corefile }: DnsServer, { settings }: World): boolean {
  const { extraPlugins } = settings.corefile;
  const hasExternal = configsOf(corefile.blocks, 'opaque').some(({ plugin }) =>
    extraPlugins.includes(plugin),
  );
  return corefile.complete && !hasSidecar(workload.pod) && !hasExternal;
}

function advice(request: ProbeRequest, server: DnsServer): string {
  if (request.isHttps && isAnswered({ ...request, isHttps: false }, server))
    return 'It speaks plain HTTP there: remove "scheme: HTTPS" from the probe.';
  const plugin = PROBED_PLUGINS.get(request.path ?? '');
  if (plugin === undefined)
    return 'Point the probe at /health of the health plugin or /ready of the ready plugin.';
  return `Put "${plugin} :${request.port}" in the Corefile before the probe asks for it, and change the probe before removing that.`;
}

const check: Check<DnsServer, DnsPod> = (server, world, previous) => {
  const { corefile } = server;
  if (isUnreadable(corefile)) return [];
  return PROBES.flatMap((name): Fault[] => {
    const probe = server.container[name];
    const request = probe && requestOf(probe, server);
    if (request === undefined) return [];
    const target = printable(`:${request.port}${request.path ?? ''}${request.isHttps ? ' over HTTPS' : ''}`);
    if (isAnswered(request, server)) {
      const rival = rivalOf(request, server);
      if (rival === undefined) return [];
      const { label, place } = locate(corefile, rival.at);
      const message = `${label}: "${rival.plugin}" also listens on port ${request.port}, so it takes a share of the requests of the ${name} for ${target}, and answers 404. Give it a port of its own.`;
      return [{ identity: `${name} shares ${request.port}`, place, message, isUncertain: true }];
    }
    const { label } = locate(corefile);
    return [
      {
        identity: `${name} ${target}`,
        place: { object: server.workload, path: `${server.path}/${name}` },
        message: `The ${name} of ${workloadName(server.workload)} asks ${target}, which no plugin in ${label} answers on the pod's address. ${advice(request, server)}`,
        isUncertain: !isCertain(server, world),
        wasMasked: isServer(previous) && isUnreadable(previous.corefile) && !isAnswered(request, previous),
      },
    ];
  });
};

export const probeTarget = defineRule({
  id: 'probe-target',
  title: 'No plugin answers a probe',
  severity: 'deny',
  on: { server: check },
});
