// What may change answers, and is not among the Corefile's settings.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { COREDNS_RELEASES } from '../../catalog/coredns-releases.js';
import type { Problem } from '../../corefile/types.js';
import type { Gap } from '../../dns/compare/compare.js';
import { onSides, type Sides } from '../../dns/compare/edits.js';
import type { DnsServer } from '../../model/server.js';

const usesOf = ({ corefile }: DnsServer) => corefile.blocks.flatMap(({ directives }) => directives);

const hasExternalPlugin = (server: DnsServer): boolean =>
  usesOf(server).some(({ tokens }) => tokens !== undefined);

function hasUnknownWord(server: DnsServer): boolean {
  const keys = server.corefile.blocks.flatMap((block) => block.keys.map(({ word }) => word));
  const lines = usesOf(server).flatMap((use) => [use, ...use.options]);
  return [...keys, ...lines.flatMap(({ args }) => args)].some(({ unknown }) => unknown === true);
}

const mayUseAnything = (server: DnsServer): boolean => !server.corefile.complete || hasExternalPlugin(server);

/** The mounts that hold files which are not in sight, with their volumes. */
const unseenMounts = ({ files, container, workload }: DnsServer) =>
  container.volumeMounts
    .filter(({ mountPath }) => files.mountAt(posix.resolve('/', mountPath))?.knowledge === 'open')
    .map((mount) => [mount, workload.pod.volumes.find(({ name }) => name === mount.name)]);

interface Surrounding {
  readonly reason: string;
  readonly read: (server: DnsServer) => unknown;
  /** By default it matters to every server. */
  readonly mattersTo?: (server: DnsServer) => boolean;
}

/** What is out of sight is taken to stay the same, as long as it comes from the same place. */
const AROUND: readonly Surrounding[] = [
  {
    reason:
      'The Service ports that lead to this CoreDNS changed. Only its own listeners were compared: run check as well.',
    read: ({ services }) =>
      services.map(({ port, protocol, target }) => [port, protocol, target].join()).sort(),
  },
  {
    reason:
      "The pod's own resolver, hosts or network changed, and with them its /etc/resolv.conf or /etc/hosts.",
    read: ({ workload: { pod } }) => [pod.dnsPolicy, pod.nameservers, pod.hostAliases, pod.hostNetwork],
  },
  {
    reason: "The container's command, arguments or account changed.",
    read: ({ container, workload: { pod } }) => [
      container.command,
      container.args,
      pod.serviceAccount,
      pod.refusesToken,
    ],
  },
  {
    reason: 'A volume changed whose files are not in sight. Give the ConfigMaps that it holds, if any.',
    read: unseenMounts,
    mattersTo: (server) =>
      mayUseAnything(server) ||
      [...server.corefile.pathsRead].some((path) => server.files.mountAt(path)?.knowledge === 'open'),
  },
  {
    reason: "The container's variables changed, and CoreDNS may use one whose value cannot be known.",
    read: ({ container }) => [container.env, container.envFrom],
    mattersTo: (server) => mayUseAnything(server) || hasUnknownWord(server) || !server.process.isPortKnown,
  },
  {
    reason: 'The image changed, and its release or one of its plugins is not known.',
    read: ({ image }) => image.text,
    mattersTo: (server) =>
      hasExternalPlugin(server) || !COREDNS_RELEASES.includes(server.image.version ?? ''),
  },
];

const identityOf = ({ plugin, token }: Problem): string => `${plugin} ${token}`;

/** A doubt about starting that only one side has. */
function doubtsOf(servers: Sides<DnsServer>): Gap[] {
  const doubts = onSides(servers, ({ corefile }) =>
    corefile.problems.filter(({ kind }) => kind === 'uncertain'),
  );
  return doubts.flatMap((own, side) => {
    const shared = new Set(doubts[1 - side]?.map(identityOf));
    return own
      .filter((each) => !shared.has(identityOf(each)))
      .flatMap((each) =>
        'message' in each
          ? { reason: each.message, at: side === 0 ? [each, undefined] : [undefined, each] }
          : [],
      );
  });
}

export function gapsAround(servers: Sides<DnsServer>): Gap[] {
  const differing = (servers.some(({ isAssumed }) => isAssumed) ? [] : AROUND).filter(
    ({ read, mattersTo = () => true }) =>
      servers.some(mattersTo) && !isDeepStrictEqual(...onSides(servers, read)),
  );
  return [...doubtsOf(servers), ...differing.map(({ reason }) => ({ reason }))];
}
