// An installer writes its own manifest over what users added. DNS still works, so nothing else would tell them.
import { isDeepStrictEqual } from 'node:util';
import { INSTALLERS } from '../../catalog/installer-resets.js';
import { type Additions, additionsOf, memoryLimitOf, someOf, zoneText } from '../../model/additions.js';
import { cannotStart, isUnreadable, locate } from '../../model/corefile.js';
import {
  eligibleNodes,
  isPassing,
  taintText,
  tolerationsOf,
  untoleratedTaints,
} from '../../model/placement/nodes.js';
import { askerOf } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import { API_SERVICE, clusterDomains, mayReach, serviceName } from '../answers/service-names.js';
import { placeInPod } from '../placement/room.js';
import { type Check, defineRule, type Fault } from '../rule.js';

function advice({ resolution }: World, where: 'keepsCorefileIn' | 'keepsPodIn'): string {
  const place = INSTALLERS[resolution.distribution.name]?.[where] ?? "the installer's own settings";
  return `If an installer did that, keep your setting in ${place}.`;
}

type ByFile = ReadonlyMap<string, Additions>;

const zonesIn = (files: ByFile): string[] => [...files.values()].flatMap(({ zones }) => [...zones]);

function lostZones(now: ByFile, before: ByFile): string[] {
  const left = new Set(zonesIn(now));
  // A parent zone that takes their place still sends the names somewhere of its own.
  const isCovered = (zone: string) =>
    left.has(zone) || [...zone.matchAll(/\./g)].some(({ index }) => left.has(zone.slice(index + 1)));
  return zonesIn(before).filter((zone) => !isCovered(zone));
}

/** What was in the files that now hold nothing but what installers ship, unless it has moved to another. */
const lostWithFiles = (now: ByFile, before: ByFile): string[] =>
  [...before]
    .flatMap(([file, { settings }]) => (now.has(file) ? [] : [...settings]))
    .filter((text) => ![...now.values()].some(({ settings }) => settings.has(text)));

/** What seems to go may have moved into one. */
const readsUnseenFiles = ({ corefile, files }: DnsServer): boolean =>
  !corefile.complete &&
  [...corefile.pathsRead].some((path) => !files.fileAt(path) && files.mountAt(path)?.knowledge === 'open');

function resolvesServices(server: DnsServer, world: World): boolean {
  const name = serviceName(API_SERVICE, clusterDomains(world, [server])[0]);
  return (
    server.flavour !== 'coredns' || server.isStandIn || mayReach(askerOf(server, world)(name.name), name)
  );
}

const corefileFaults: Check<DnsServer, DnsPod> = (now, world, before) => {
  if (!isServer(before) || now.corefile.blocks === before.corefile.blocks) return [];
  if (
    readsUnseenFiles(now) ||
    [now, before].some(({ corefile }) => isUnreadable(corefile) || cannotStart(corefile))
  )
    return [];
  const [left, held] = [additionsOf(now.corefile), additionsOf(before.corefile)];
  const lostOfZones = lostZones(left, held);
  const lost = [
    ...lostOfZones.map(zoneText),
    ...(now.flavour === 'coredns' ? lostWithFiles(left, held) : []),
  ];
  // What is taken out of a broken Corefile is a repair, and a newly broken one has a finding of its own.
  if (lost.length === 0 || ![now, before].every((each) => resolvesServices(each, world))) return [];
  const { path } = now.corefile;
  const isReset = held.has(path) && !left.has(path);
  const message = `This change ${isReset ? 'returns to a stock Corefile, and ' : ''}takes away ${someOf([...new Set(lost)])}. ${advice(world, 'keepsCorefileIn')}`;
  // The file that held it, which may be one that is being deleted.
  const [file] =
    [...held].find(
      ([, { zones, settings }]) =>
        lostOfZones.some((zone) => zones.has(zone)) || lost.some((text) => settings.has(text)),
    ) ?? [];
  const { place } = locate(before.corefile, file === undefined ? undefined : { file, line: 1 });
  return [{ identity: 'Corefile', place: { object: place.object, path: place.path }, message }];
};

function memoryFaults({ workload, container, path }: DnsPod, before: DnsPod): Fault[] {
  const [now, old] = [memoryLimitOf(container), memoryLimitOf(before.container)];
  if (now.bytes <= 0 || now.bytes * 2 >= old.bytes) return [];
  const message = `The memory limit of ${workloadName(workload)} falls from ${printable(old.text)} to ${printable(now.text)}. CoreDNS is killed if the cluster's Services need more.`;
  return [
    { identity: 'memory', place: { object: workload, path: `${path}/resources/limits/memory` }, message },
  ];
}

/** Scaling to zero is dns-removal's. */
function replicaFaults({ workload }: DnsPod, before: DnsPod): Fault[] {
  const [now = 0, old = 0] = [workload.replicas, before.workload.replicas];
  if (workload.omitsReplicas || now === 0 || now * 2 >= old) return [];
  const message = `The replicas of ${workloadName(workload)} fall from ${old} to ${now}, so fewer than half of the pods take all queries. Leave replicas out of a manifest whose count is set elsewhere.`;
  return [{ identity: 'replicas', place: { object: workload, path: '/spec/replicas' }, message }];
}

function tolerationFaults({ workload }: DnsPod, before: DnsPod, world: World): Fault[] {
  const { scheduling } = workload.pod;
  const old = before.workload.pod.scheduling.tolerations;
  if (old.every((each) => scheduling.tolerations.some((other) => isDeepStrictEqual(each, other)))) return [];
  const tolerant = { ...workload, pod: { ...workload.pod, scheduling: { ...scheduling, tolerations: old } } };
  const left = new Set(eligibleNodes(workload, world));
  const lost = eligibleNodes(tolerant, world)?.filter((node) => !left.has(node)) ?? [];
  const [taint] = untoleratedTaints(
    lost[0]?.taints.filter((each) => !isPassing(each)) ?? [],
    tolerationsOf(workload),
  );
  if (taint === undefined) return [];
  const message = `The pods of ${workloadName(workload)} no longer tolerate ${printable(taintText(taint))}, which takes away ${lost.length} of the ${lost.length + left.size} nodes that they could run on.`;
  return [{ identity: 'tolerations', place: placeInPod(workload, 'tolerations'), message }];
}

const podFaults: Check<DnsPod> = (now, world, before) => {
  if (before === undefined || before.workload === now.workload) return [];
  const resets = [...memoryFaults(now, before), ...tolerationFaults(now, before, world)];
  return [
    ...resets.map((fault) => ({ ...fault, message: `${fault.message} ${advice(world, 'keepsPodIn')}` })),
    ...replicaFaults(now, before),
  ];
};

export const lostSettings = defineRule({
  id: 'lost-settings',
  title: 'A write takes away what users added',
  severity: 'warn',
  on: { pod: podFaults, server: corefileFaults },
});
