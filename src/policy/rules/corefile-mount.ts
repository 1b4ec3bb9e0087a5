// The Corefile and what it names reach the pod through volumes, which can point at nothing.
import { posix } from 'node:path';
import { configMapSources, mountedConfigMaps, POD_SPEC_PATH } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { defaultCorefilePath, mountedCorefilePath } from '../../model/corefile.js';
import { isWithin } from '../../model/mounts.js';
import type { DnsPod, DnsServer } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { type Check, defineRule, type Fault } from '../rule.js';
import { problemFaults } from './corefile-fault.js';

const MAX_LISTED = 5;

function describeMounted({ files }: DnsPod): string {
  const paths = files.mounts.flatMap((mount) => [...mount.files.keys()]).slice(0, MAX_LISTED);
  return paths.length === 0
    ? 'No ConfigMap key is mounted.'
    : `Mounted: ${listOf(
        paths.map((path) => printable(path)),
        'and',
      )}.`;
}

/** A custom image may hold the file itself, but not when its Corefile is plainly mounted elsewhere. */
function pointsAtNothing({ files }: DnsPod, path: string): boolean {
  const { kind } = files.read(path);
  if (kind !== 'unknown') return kind !== 'file';
  return (
    !files.mounts.some((mount) => isWithin(path, mount.path)) && mountedCorefilePath(files) !== undefined
  );
}

function confFaults(pod: DnsPod, previous: DnsPod | undefined): Fault[] {
  const { workload, process, path, corefile } = pod;
  const place = { object: workload, path: `${path}/args` };
  const name = workloadName(workload);
  if (process.conf === 'unknown') return [];
  if (process.conf === 'unset') {
    if (corefile === undefined || corefile.path === defaultCorefilePath(process)) return [];
    const message = `${name} has no -conf, so a stock CoreDNS would not read ${printable(corefile.path)} and would serve no cluster DNS. Add args: ["-conf", ${quoted(corefile.path)}].`;
    return [
      {
        identity: '-conf',
        place,
        message,
        isUncertain: pod.container.command.length > 0,
        neverWorked: typeof previous?.process.conf !== 'object',
      },
    ];
  }
  if (!pointsAtNothing(pod, process.conf.path)) return [];
  const message = `${name} reads -conf ${printable(process.conf.path)}, which no mounted ConfigMap key provides. ${describeMounted(pod)} Put the Corefile there, or correct -conf or the volume's items.`;
  return [{ identity: `-conf ${process.conf.path}`, place, message }];
}

function hadKey({ files: { mounts } }: DnsPod, name: string, key: string): boolean {
  const files = mounts.flatMap((mount) => [...mount.files.values()]);
  return files.some((file) => file.configMap.name === name && file.key === key);
}

/** k3s ships its ConfigMap without NodeHosts, and adds the key moments later (pkg/node/controller.go). */
function isAddedByK3s(key: string, { image, corefile }: DnsPod, { scope, writtenKeys }: World): boolean {
  const isItsManifest =
    image.text?.includes('rancher/') === true &&
    corefile !== undefined &&
    writtenKeys.has(objectKey(corefile.source.configMap));
  return key === 'NodeHosts' && (scope.distribution.name === 'k3s' || isItsManifest);
}

/** The kubelet does not start a pod while a key under `items` is missing. */
function keyFaults(pod: DnsPod, world: World, previous: DnsPod | undefined): Fault[] {
  const { workload } = pod;
  return configMapSources(workload.pod).flatMap(({ name = '', items, optional }) => {
    const configMap = world.objects.get('ConfigMap', workload.namespace, name);
    if (configMap === undefined || optional === true) return [];
    const isLost = (key: string) => previous !== undefined && hadKey(previous, name, key);
    return items
      .filter(({ key }) => !configMap.files.has(key) && (isLost(key) || !isAddedByK3s(key, pod, world)))
      .map(({ key }) => ({
        identity: `key ${name} ${key}`,
        place: { object: configMap, path: '/data' },
        message: `Key ${quoted(key)} is missing, and new pods of ${workloadName(workload)} cannot start without it. Add the key, or take it out of the volume's items first.`,
        neverWorked: !isLost(key),
      }));
  });
}

/** Running pods keep their files. */
function deletionFaults({ workload }: DnsPod, { deletedKeys }: World): Fault[] {
  const sources = configMapSources(workload.pod);
  return [...new Set(mountedConfigMaps(workload.pod))].flatMap((name) => {
    const object = { kind: 'ConfigMap', namespace: workload.namespace, name };
    if (!deletedKeys.has(objectKey(object))) return [];
    const isRequired = sources.some((source) => source.name === name && source.optional !== true);
    const effect = isRequired ? 'cannot start new pods' : 'loses what it configures';
    const message = `${workloadName(workload)} mounts ConfigMap ${printable(name)}, and without it ${effect}. Unless CoreDNS is being removed, create the ConfigMap again.`;
    return [{ identity: `deleted ${name}`, place: { object, path: '' }, message, isMinor: true }];
  });
}

function configMapsRead({ files, process, corefile }: DnsPod): Set<string> {
  const conf = typeof process.conf === 'string' ? defaultCorefilePath(process) : process.conf.path;
  const paths = [conf, ...(corefile?.pathsRead ?? [])];
  return new Set(paths.flatMap((path) => files.mountAt(path)?.configMaps ?? []));
}

/** The ConfigMaps that CoreDNS reads but the guard cannot see. */
function unseenFaults(pod: DnsPod, { unread, writtenKeys }: World): Fault[] {
  const { workload } = pod;
  if (!writtenKeys.has(objectKey(workload))) return [];
  const { namespace } = workload;
  const place = { object: workload, path: `${POD_SPEC_PATH}/volumes` };
  return [...configMapsRead(pod)].flatMap((name) => {
    const label = `ConfigMap ${printable(`${namespace}/${name}`)}`;
    const reason = unread?.get(objectKey({ kind: 'ConfigMap', namespace, name }));
    if (reason === undefined) return [];
    return {
      identity: `unread ${name}`,
      place,
      message: `${label} was not checked: ${reason}`,
      isUncertain: true,
    };
  });
}

const checkPod: Check<DnsPod> = (pod, world, previous) => [
  ...confFaults(pod, previous),
  ...keyFaults(pod, world, previous),
  ...deletionFaults(pod, world),
  ...unseenFaults(pod, world),
];

const checkServer: Check<DnsServer, DnsPod> = (server, world, previous) =>
  problemFaults(server, previous, (problem) => {
    if (problem.kind === 'missing-import') return { message: problem.message };
    return problem.kind === 'missing-data' && !isAddedByK3s(posix.basename(problem.token), server, world)
      ? { message: problem.message, isMinor: true }
      : undefined;
  });

export const corefileMount = defineRule({
  id: 'corefile-mount',
  title: 'CoreDNS would not find a file that it reads',
  severity: 'deny',
  on: { pod: checkPod, server: checkServer },
});
