// A guarded ConfigMap that no workload mounts is judged in the layout that installers use.
import gte from 'semver/functions/gte.js';
import { COREDNS_RELEASES } from '../catalog/coredns-releases.js';
import { AKS_COREFILE, IMPORTING_COREFILE, K3S_COREFILE } from '../catalog/stock-corefiles.js';
import type { Problem } from '../corefile/types.js';
import type { ConfigMap } from '../kube/kinds/index.js';
import { mountedConfigMaps, POD_SPEC_PATH } from '../kube/pod-template.js';
import { objectKey } from '../kube/types.js';
import { assumedPod } from './assumed.js';
import { COREFILE_KEY, loadCorefile, type LoadedCorefile } from './corefile.js';
import { dnsServiceIn, servicePorts } from './path/dns-service.js';
import { imageUse } from './image-use.js';
import { networkOf } from './network.js';
import { customConfigMapOf } from './scope.js';
import { type DnsPod, type JudgedRelease, requestedRelease } from './server.js';
import type { World } from './world.js';

function importsCustom(main: ConfigMap): boolean {
  return /^\s*import\s+\S*custom\//m.test(main.files.get(COREFILE_KEY) ?? '');
}

/** The Corefile that the platform keeps for itself, and that imports the keys of coredns-custom. */
function stockCorefile(world: World): string {
  const { name } = world.resolution.distribution;
  const text = { k3s: K3S_COREFILE, aks: AKS_COREFILE }[name as string] ?? IMPORTING_COREFILE;
  return text.replace('cluster.local', () => networkOf(world).domain ?? 'cluster.local');
}

const ownerOf = ({ namespace, name }: ConfigMap, { scope }: World) =>
  scope.targets.find((target) => target.namespace === namespace && customConfigMapOf(target.name) === name);

/** A cluster without coredns-custom runs as if it had an empty one. */
export const whileAbsent = (configMap: ConfigMap, world: World): ConfigMap | undefined =>
  ownerOf(configMap, world) && { ...configMap, files: new Map() };

function conventionalPod(configMap: ConfigMap, world: World) {
  const { namespace, name } = configMap;
  const owner = ownerOf(configMap, world);
  const other = world.objects.get('ConfigMap', namespace, owner?.name ?? customConfigMapOf(name));
  if (owner === undefined) return { ...assumedPod(configMap, other), isStandIn: false };
  if (other && importsCustom(other)) return { ...assumedPod(other, configMap), isStandIn: false };
  const files = new Map([
    [COREFILE_KEY, stockCorefile(world)],
    // k3s fills this with the nodes' names.
    ['NodeHosts', ''],
  ]);
  const stock = { ...configMap, name: owner.name, files };
  // Where the real Corefile or its pods are in sight, they do not read these keys.
  const isStandIn =
    other !== undefined ||
    world.unread?.has(objectKey(stock)) === true ||
    world.objects
      .workloads()
      .some((workload) => world.scope.isTarget(workload) && !mountedConfigMaps(workload.pod).includes(name));
  return { ...assumedPod(stock, configMap), isStandIn };
}

const isFatal = ({ kind }: Problem): boolean => kind === 'syntax' || kind === 'version';

/** Whether a problem seen on `seenOn` shows that `candidate` fails as well. */
function rulesOut(problem: Problem, seenOn: string, candidate: string): boolean {
  if (problem.kind !== 'version') return problem.kind === 'syntax';
  return 'since' in problem.change
    ? gte(candidate, seenOn) && !gte(candidate, problem.change.since)
    : gte(candidate, problem.change.removedIn) && gte(seenOn, candidate);
}

function startsOnAnyAccepted(onDefault: LoadedCorefile, { resolution, settings }: World): boolean {
  let candidates = COREDNS_RELEASES.filter((release) => resolution.accepted.includes(release));
  let version: string | undefined = resolution.version;
  let problems = onDefault.problems;
  while (version !== undefined && problems.some(isFatal)) {
    const seenOn: string = version;
    candidates = candidates.filter(
      (candidate) =>
        candidate !== seenOn && !problems.some((problem) => rulesOut(problem, seenOn, candidate)),
    );
    version = candidates[0];
    if (version !== undefined) {
      problems = loadCorefile(onDefault.pod, version, settings.corefile.extraPlugins)?.problems ?? [];
    }
  }
  return version !== undefined;
}

function defaultRelease(corefile: LoadedCorefile | undefined, world: World): JudgedRelease {
  const { version, reason } = world.resolution;
  const lenient = corefile?.problems.some(isFatal) === true && startsOnAnyAccepted(corefile, world);
  return { version, moving: 'neither', reason: `${reason} is ${version}`, lenient };
}

export function unmountedPod(configMap: ConfigMap, world: World): DnsPod {
  const { resolution, corednsVersion, settings } = world;
  const pod = conventionalPod(configMap, world);
  const corefile = loadCorefile(pod, corednsVersion ?? resolution.version, settings.corefile.extraPlugins);
  const service = dnsServiceIn(configMap.namespace, world);
  const path = `${POD_SPEC_PATH}/containers/0`;
  const place = { object: pod.workload, path: `${path}/image` };
  return {
    ...pod,
    flavour: 'coredns',
    isAssumed: true,
    isStock: false,
    path,
    image: imageUse(undefined, settings, { role: 'running', place, holder: pod.workload.name }),
    release:
      corednsVersion === undefined ? defaultRelease(corefile, world) : requestedRelease(corednsVersion),
    services: servicePorts(service ? [service] : [], pod.workload.pod),
    corefile,
  };
}
