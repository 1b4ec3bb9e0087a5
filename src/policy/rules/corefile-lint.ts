// Corefiles that start, but are probably not what was meant.
import { configsOf, type PluginConfig } from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import { covers } from '../../corefile/zones.js';
import { answer, DNS_PORT, questionFor } from '../../dns/answer.js';
import { StepBudget } from '../../dns/budget.js';
import { CAPITAL_RULE, destinationOf, isUnreachable } from '../../dns/listeners.js';
import { exampleUnder, isReverseZone, shown } from '../../dns/names.js';
import { pointerTo } from '../../kube/fields.js';
import { hasSidecar } from '../../kube/pod-template.js';
import { cannotStart, type LoadedCorefile } from '../../model/corefile.js';
import { clusterDomainsOf, hasKnownPort } from '../../model/questions.js';
import { customConfigMapOf } from '../../model/scope.js';
import type { DnsPod, DnsServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { Lint } from '../answers/lint.js';
import { bypassLints } from '../answers/node-local-bypass.js';
import { portClashes, splitSockets } from '../answers/sockets.js';
import { type Check, defineRule, type Fault } from '../rule.js';
import { corefileFault, problemFaults } from './corefile-fault.js';

const MAX_LISTED = 5;

// Each is searched for in every file that is read.
const MAX_CUSTOM_KEYS = 200;

// For each block with a hosts plugin.
const MAX_STEPS = 500;

function zonesServedBy(plugin: PluginConfig): readonly string[] {
  if (plugin.kind === 'forward') return [plugin.zone];
  return plugin.kind === 'kubernetes' ? plugin.zones.filter((zone) => !isReverseZone(zone)) : [];
}

/** hosts runs before kubernetes and forward, whatever the order in the file, and never before another block. */
function hostsLints(block: ServerBlock, corefile: LoadedCorefile): Lint[] {
  const [hosts] = configsOf([block], 'hosts');
  const [key] = block.keys;
  if (hosts === undefined || key === undefined) return [];
  const alone = { ...corefile, blocks: [block], hasAllBlocks: true };
  const [destination, budget] = [destinationOf({ key, block }), new StepBudget(MAX_STEPS)];
  const causesIn = (zone: string) =>
    answer(alone, questionFor(exampleUnder(zone), { destination }), {}, budget).possibilities.flatMap(
      (each) =>
        each.outcome === 'rcode' && (each.at === hosts.at || each.at === key.word) ? each.cause : [],
    );
  for (const later of block.plugins) {
    const shares = zonesServedBy(later).map((zone) => (covers(zone, key.zone) ? key.zone : zone));
    const lost = shares.find((zone) => !budget.isSpent && causesIn(zone).includes('no-fallthrough'));
    if (lost === undefined) continue;
    const names = lost === key.zone ? 'every name of the block' : `every name under ${shown(lost)}`;
    const [found, fix] =
      hosts.fallthrough.length > 0
        ? ['falls through for other zones only', 'Remove the zones after "fallthrough".']
        : ['has no "fallthrough"', 'Add "fallthrough" as the last line of its block.'];
    const message = `hosts ${found}, so it answers for ${names} and ${later.plugin} is never asked. ${fix}`;
    return [{ at: hosts.at, identity: 'hosts fallthrough', message }];
  }
  if (block.plugins.at(-1) !== hosts || !causesIn(key.zone).includes('end-of-chain')) return [];
  const message = `hosts falls through to nothing: a question never moves on to another server block, so names under ${shown(key.zone)} that hosts does not list get SERVFAIL. Add a forward line to this block.`;
  return [{ at: hosts.at, identity: `hosts falls through to nothing ${key.zone}`, message }];
}

function reverseZonesOnly(block: ServerBlock): Lint[] {
  const [kubernetes] = configsOf([block], 'kubernetes');
  if (kubernetes === undefined || block.keys.every(({ zone }) => isReverseZone(zone))) return [];
  if (zonesServedBy(kubernetes).length > 0) return [];
  const message =
    'kubernetes has only reverse zones, so no Service name resolves. Put the cluster domain, such as cluster.local, first.';
  return [{ at: kubernetes.at, identity: 'kubernetes zones', message }];
}

function capitalZones({ blocks, release }: LoadedCorefile): Lint[] {
  return blocks
    .flatMap(({ keys }) => keys.filter((key) => isUnreachable(key, release)))
    .slice(0, MAX_LISTED)
    .map(({ word, zone }) => ({
      at: word,
      identity: `capital ${zone}`,
      message: `the key ${quoted(word.text)} gets no questions: ${CAPITAL_RULE}. Write it in lower case.`,
    }));
}

/** glibc takes only the records of the name that it asked for (resolv/nss_dns/dns-host.c). */
function renamedReplies({ blocks, release }: LoadedCorefile): Lint[] {
  const fix = release.atLeast('1.8.4')
    ? 'Add "answer auto" to the rule.'
    : 'Use a regex rule with "answer name FROM TO".';
  return configsOf(blocks, 'rewrite')
    .flatMap(({ rules }) => {
      const named = rules.flatMap((rule) => (rule.field === 'name' ? rule : []));
      // A rule that applies along with it may give the name back.
      const firstGoingOn = named.findIndex((rule) => rule.rewritesAnswer && rule.then === 'continue');
      const last = named.findLastIndex((rule) => rule.rewritesAnswer && rule.match.how !== 'exact');
      return named
        .slice(0, firstGoingOn === -1 ? undefined : firstGoingOn)
        .filter(
          (rule, at) =>
            !rule.rewritesAnswer && rule.to !== rule.match.text && (rule.then === 'stop' || at > last),
        );
    })
    .slice(0, MAX_LISTED)
    .map(({ at, match }) => ({
      at,
      identity: `renamed reply ${match.text}`,
      message: `the reply to a name that this ${match.how} rule rewrites keeps the new name, so glibc and some other resolvers discard it. ${fix}`,
    }));
}

/** The zones that the file gives an answer of their own: keys, forwarded zones and cluster domains. */
function namedZones(corefile: LoadedCorefile): Set<string> {
  const { blocks } = corefile;
  return new Set([
    ...blocks.flatMap(({ keys }) => keys.map(({ zone }) => zone)),
    ...clusterDomainsOf(corefile),
    ...configsOf(blocks, 'forward').map(({ zone }) => zone),
  ]);
}

function droppedZones(corefile: LoadedCorefile, before: LoadedCorefile | undefined): Lint[] {
  // A faulty old file's "zones" are as likely to be stray words.
  if (
    !corefile.complete ||
    cannotStart(corefile) ||
    !before?.complete ||
    before.problems.some(({ plugin }) => plugin === '')
  )
    return [];
  const kept = namedZones(corefile);
  const dropped = [...namedZones(before)].filter((zone) => !kept.has(zone));
  if (dropped.length === 0) return [];
  const first = dropped.slice(0, MAX_LISTED).map(quoted);
  const zones = listOf(dropped.length > MAX_LISTED ? [...first, 'more'] : first, 'and');
  const message = `this write drops the zone ${zones}. If that is not meant, "coredns-guard restore" brings the earlier Corefile back.`;
  return [{ identity: 'dropped zones', message }];
}

function unservedServicePort(server: DnsServer): Lint[] {
  const { workload, isAssumed, corefile, services } = server;
  const keys = corefile.blocks.flatMap((block) => block.keys);
  if (isAssumed || hasSidecar(workload.pod) || !corefile.complete) return [];
  if (
    corefile.problems.some(({ kind }) => kind === 'uncertain') ||
    keys.some((key) => !hasKnownPort(key, server))
  )
    return [];
  const unserved = services.find(
    ({ port, target }) =>
      port === DNS_PORT && target !== undefined && !keys.some((key) => key.port === target),
  );
  if (unserved?.target === undefined) return [];
  const message = `Service ${printable(unserved.service.name)} sends queries to port ${unserved.target}, on which no server block listens. Use that port in a block's key, or change the Service's targetPort.`;
  return [{ identity: 'service port', message }];
}

/** The imports of coredns-custom are patterns, so a key with a slip in its ending is passed over in silence. */
function unreadCustomKeys({ corefile, files }: DnsServer, { scope }: World): Fault[] {
  if (!corefile.complete || cannotStart(corefile)) return [];
  const custom = scope.targets.map(({ name }) => customConfigMapOf(name));
  const read = [...corefile.pathsRead].flatMap((path) => files.fileAt(path) ?? []);
  // A plugin may name a file that the analyser does not open.
  const isUsed = (key: string) => read.some((file) => file.key === key || file.text.includes(key));
  return files.mounts
    .flatMap((mount) => [...mount.files.values()])
    .filter(({ configMap, text }) => custom.includes(configMap.name) && /^[ \t]*[^#\s]/m.test(text))
    .slice(0, MAX_CUSTOM_KEYS)
    .filter(({ key }) => !isUsed(key))
    .slice(0, MAX_LISTED)
    .map(({ configMap, key }) => ({
      identity: `unread key ${key}`,
      place: { object: configMap, path: pointerTo('data', key) },
      message: `Nothing imports the key ${quoted(key)}, so CoreDNS ignores it. Give it a name that an import matches, usually NAME.server for server blocks or NAME.override for lines of the main block, or remove it.`,
    }));
}

const check: Check<DnsServer, DnsPod> = (subject, world, previous) => {
  const { corefile } = subject;

  const lints = [
    ...corefile.blocks.flatMap((block) => [...hostsLints(block, corefile), ...reverseZonesOnly(block)]),
    ...capitalZones(corefile),
    ...renamedReplies(corefile),
    ...splitSockets(subject, world),
    ...portClashes(subject).slice(0, MAX_LISTED),
    ...droppedZones(corefile, previous?.corefile),
    ...unservedServicePort(subject),
    ...bypassLints(subject, world),
  ];
  return [
    ...problemFaults(subject, previous, (problem) =>
      problem.kind === 'lint' ? { message: problem.message } : undefined,
    ),
    ...unreadCustomKeys(subject, world),
    ...lints.map(({ at, identity, message }) => corefileFault(corefile, at, { identity, message })),
  ];
};

export const corefileLint = defineRule({
  id: 'corefile-lint',
  title: 'The Corefile starts, but is probably wrong',
  severity: 'warn',
  on: { server: check },
});
