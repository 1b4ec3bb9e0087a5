// Pairs what a change leaves with what was there before, for everything that it touches.
import { isDeepStrictEqual } from 'node:util';
import { pointerTo } from '../kube/fields.js';
import { type ConfigMap, isControlPlane, type Workload } from '../kube/kinds/index.js';
import type { Place } from '../kube/place.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { nodeLocalPodOf, unmountedNodeLocalPod } from '../model/node-local/pod.js';
import { COREFILE_KEY } from '../model/corefile.js';
import { isNodeLocalName, readsCorefile, type WorkloadRole } from '../model/scope.js';
import { type DnsPod, dnsPodOf, type JudgedRelease, objectsReadBy, runningRelease } from '../model/server.js';
import { unmountedPod } from '../model/unmounted.js';
import { imagesOf } from '../model/workload.js';
import type { World, Worlds } from '../model/world.js';
import { isKubeadmConfig } from '../versions/kubeadm-config.js';
import type { Comparison, Subjects } from './comparison.js';
import { controlPlaneComparisons } from './control-planes/compare.js';
import { dnsSettingsOf, kubeadmConfigImages } from './subjects/kubeadm-config.js';
import { haveSameImages, isRollback } from './subjects/rollback.js';
import { isStaged, stagedPod } from './subjects/staging.js';

function podOf(workload: Workload, world: World, release: Partial<JudgedRelease> = {}): DnsPod | undefined {
  if (world.scope.roleOf(workload) === 'node-local') return nodeLocalPodOf(workload, world, release.moving);
  return dnsPodOf(workload, world, (version) => ({
    ...runningRelease(workload, version, release.moving ?? 'neither'),
    ...release,
  }));
}

const corefilePlace = (object: ObjectId): Place => ({ object, path: pointerTo('data', COREFILE_KEY) });

const writtenConfigMaps = (workload: Workload, { objects, writtenKeys }: World): ConfigMap[] =>
  mountedConfigMaps(workload.pod)
    .flatMap((name) => objects.get('ConfigMap', workload.namespace, name) ?? [])
    .filter((configMap) => writtenKeys.has(objectKey(configMap)));

function writtenWorkload(workload: Workload, { before, after }: Worlds): Comparison[] {
  const old = before.objects.get(workload.kind, workload.namespace, workload.name);
  const role = after.scope.roleOf(workload, old);
  if (role === undefined) return [];
  const subjectsOf = (
    object: Workload,
    as: WorkloadRole,
    world: World,
    release?: Partial<JudgedRelease>,
  ) => ({
    world,
    images: imagesOf(object, as, world.settings),
    pod: readsCorefile(as) ? podOf(object, world, release) : undefined,
  });
  const imageMoves = old === undefined || !haveSameImages(workload, old);
  const moving = imageMoves && writtenConfigMaps(workload, after).length === 0 ? 'image' : 'neither';
  const now = subjectsOf(workload, role, after, { moving });
  return [
    {
      after: now,
      before: old && subjectsOf(old, before.scope.roleOf(old, workload) ?? role, before),
      isRollback: old !== undefined && isRollback(workload, old, before),
      fallbackPlace: now.pod?.image.place ?? { object: workload, path: '' },
    },
  ];
}

function runningSubjects(world: World, pod: DnsPod | undefined): Subjects {
  return { world, pod, images: pod?.flavour === 'coredns' ? [{ ...pod.image, role: 'running' }] : [] };
}

/** A workload that is not written is judged again if the change touches an object that it reads. */
function runningWorkload(workload: Workload, { before, after }: Worlds): Comparison[] {
  const role = after.scope.roleOf(workload);
  if (!readsCorefile(role)) return [];
  const read = [after, before].flatMap((world) => objectsReadBy(workload, world));
  const written = read.find((object) => after.writtenKeys.has(objectKey(object)));
  if (written === undefined && !read.some((object) => after.deletedKeys.has(objectKey(object)))) return [];

  const staged =
    role === 'coredns' &&
    after.corednsVersion === undefined &&
    writtenConfigMaps(workload, after).some((map) =>
      isStaged(map, before.objects.get('ConfigMap', map.namespace, map.name), workload),
    );
  const asRunning = podOf(workload, after, { moving: 'corefile', lenient: staged });
  const earlier = runningSubjects(before, podOf(workload, before));
  const fallbackPlace =
    written && (written.kind === 'ConfigMap' ? corefilePlace(written) : { object: written, path: '' });
  return (staged ? [stagedPod(workload, after), asRunning] : [asRunning]).map((pod) => ({
    after: runningSubjects(after, pod),
    before: earlier,
    fallbackPlace,
  }));
}

function unmountedConfigMap(configMap: ConfigMap, { before, after }: Worlds): Comparison[] {
  const old = before.objects.get('ConfigMap', configMap.namespace, configMap.name);
  const isKubeadm = isKubeadmConfig(configMap);
  if (isKubeadm && old && isDeepStrictEqual(dnsSettingsOf(configMap), dnsSettingsOf(old))) return [];
  const subjectsOf = (object: ConfigMap, world: World): Subjects =>
    isKubeadm
      ? { world, images: kubeadmConfigImages(object, world) }
      : {
          world,
          images: [],
          pod: (isNodeLocalName(object) ? unmountedNodeLocalPod : unmountedPod)(object, world),
        };
  return [
    {
      after: subjectsOf(configMap, after),
      before: old && subjectsOf(old, before),
      fallbackPlace: corefilePlace(configMap),
    },
  ];
}

export function comparisonsOf(worlds: Worlds): Comparison[] {
  const { after } = worlds;
  const { scope, objects, writtenKeys } = after;
  const workloads = objects.workloads();
  const mounted = new Set(
    workloads
      .filter((workload) => readsCorefile(scope.roleOf(workload)))
      .flatMap((workload) => writtenConfigMaps(workload, after)),
  );

  const ofWorkloads = workloads.flatMap((workload) =>
    writtenKeys.has(objectKey(workload))
      ? writtenWorkload(workload, worlds)
      : runningWorkload(workload, worlds),
  );
  const ofOthers = objects.all().flatMap((object) => {
    if (!writtenKeys.has(objectKey(object)) || !scope.mayGuard(object)) return [];
    if (isControlPlane(object)) return controlPlaneComparisons(object, worlds);
    return object.kind === 'ConfigMap' && !mounted.has(object) ? unmountedConfigMap(object, worlds) : [];
  });
  return [...ofWorkloads, ...ofOthers];
}
