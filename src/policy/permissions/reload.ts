// A reload throws the kubernetes plugin's cache away. If CoreDNS may not list Services or namespaces, every Service
// name then gets SERVFAIL. If it may not list something else, /ready fails, and the Service loses its endpoints.
// Both were seen on CoreDNS 1.8.4. Without "watch" alone it lists again and again, and goes on answering.
import { isDeepStrictEqual } from 'node:util';
import { type Access, BASE_ACCESS } from '../../catalog/access.js';
import { configsOf } from '../../corefile/config.js';
import { usesOf } from '../../corefile/syntax/directive.js';
import { fingerprintOf } from '../../kube/fingerprint.js';
import { serviceAccountKey } from '../../kube/kinds/index.js';
import { portNumber } from '../../kube/pod-template.js';
import { cannotStart } from '../../model/corefile.js';
import { accessFor, neededAccess, refusalsOf } from '../../model/permissions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import type { Check } from '../rule.js';
import { corefileFault } from '../rules/corefile-fault.js';
import { accessText, adviceFor } from './advice.js';

const wordsOf = ({ corefile }: DnsServer): string[] =>
  corefile.blocks
    .flatMap(({ keys, directives }) => [
      ...keys.map(({ word }) => word),
      ...directives.flatMap((each) => [each, ...each.options]).flatMap(({ name, args }) => [name, ...args]),
    ])
    .map(({ text }) => text);

/** Only the pods that run now reload. The kubelet never updates a file that is mounted by subPath. */
const willReload = (now: DnsServer, before: DnsServer): boolean =>
  fingerprintOf(now.workload) === fingerprintOf(before.workload) &&
  before.workload.isRollingOut !== true &&
  before.workload.replicas !== 0 &&
  !cannotStart(now.corefile) &&
  !cannotStart(before.corefile) &&
  before.corefile.blocks.some((block) => usesOf(block, 'reload').length > 0) &&
  before.files.mountAt(before.corefile.path)?.isWholeVolume === true &&
  !isDeepStrictEqual(wordsOf(now), wordsOf(before));

/** What the readiness probe waits for. Some releases ask only the last block that has "ready" (plugin/ready). */
function awaitedByProbe(server: DnsServer, world: World): Access[] {
  const { container, corefile } = server;
  const probe = container.readinessProbe?.httpGet;
  const block = corefile.blocks.findLast((each) => usesOf(each, 'ready').length > 0);
  if (probe === undefined || block === undefined) return [];
  const isProbed = configsOf([block], 'http-endpoint').some(
    ({ plugin, port, path }) =>
      plugin === 'ready' && port === portNumber(probe.port, container) && path === probe.path,
  );
  return isProbed ? configsOf([block], 'kubernetes').flatMap((use) => accessFor(use, server, world)) : [];
}

function fatalRefusals(server: DnsServer, world: World): readonly Access[] {
  const lists = neededAccess(server, world).filter(({ verb }) => verb === 'list');
  const refused = refusalsOf(lists, server.workload, world)?.confirmed ?? [];
  if (refused.length === 0) return [];
  const isAllInCluster = configsOf(server.corefile.blocks, 'kubernetes').every((use) => use.isInCluster);
  const fatal = [...(isAllInCluster ? BASE_ACCESS : []), ...awaitedByProbe(server, world)];
  return refused.filter((access) => fatal.includes(access));
}

export const refusedReloadFaults: Check<DnsServer, DnsPod> = (server, world, previous) => {
  const refused = isServer(previous) && !server.isAssumed ? fatalRefusals(server, world) : [];
  if (refused.length === 0 || !isServer(previous) || !willReload(server, previous)) return [];
  // Pods that were refused before and are not ready have nothing to lose. Ready ones still answer from their cache.
  const wasRefused = fatalRefusals(previous, world.before ?? world).length > 0;
  const isProbed = awaitedByProbe(previous, world).length > 0;
  if (wasRefused && !(isProbed && previous.workload.hasAvailablePods)) return [];
  const { corefile, workload } = server;
  return [
    corefileFault(corefile, configsOf(corefile.blocks, 'kubernetes')[0]?.at, {
      identity: 'refused on reload',
      message: `DNS stops when the pods reload this Corefile: CoreDNS must then ${accessText(refused)}, which the API server refuses to ServiceAccount ${printable(serviceAccountKey(workload))}. Grant that first. ${adviceFor(refused, workload, world)}`,
    }),
  ];
};
