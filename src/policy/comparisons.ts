// Pairs each subject in the world after a change with the same subject in the world before it.
import { isDeepStrictEqual } from 'node:util';
import { pointerTo } from '../kube/fields.js';
import { type ConfigMap, isControlPlane, type Workload } from '../kube/kinds/index.js';
import type { Place } from '../kube/place.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { COREFILE_KEY } from '../model/corefile.js';
import { nodeLocalPodOf, unmountedNodeLocalPod } from '../model/node-local/pod.js';
import { nodeLocalUpstreamOf } from '../model/node-local/upstream.js';
import { dnsServiceIds, servicePathOf } from '../model/path/service-path.js';
import { isNodeLocalName, mayServeDns, readsCorefile, type WorkloadRole } from '../model/scope.js';
import { type DnsPod, dnsPodOf, type JudgedRelease, objectsReadBy, runningRelease } from '../model/server.js';
import { unmountedPod, whileAbsent } from '../model/unmounted.js';
import { imagesOf } from '../model/workload.js';
import type { World, Worlds } from '../model/world.js';
import { isKubeadmConfig } from '../versions/kubeadm-config.js';
import type { Comparison, Subjects } from './comparison.js';
import { controlPlaneComparisons } from './control-planes/compare.js';
import { dnsSettingsOf, kubeadmConfigImages } from './subjects/kubeadm-config.js';
import { haveSameImages } from './subjects/rollback.js';
import { isStaged, stagedPod } from './subjects/staging.js';

const placeIn = (object: ObjectId): Place => ({
  object,
  path: object.kind === 'ConfigMap' ? pointerTo('data', COREFILE_KEY) : '',
});

/** Whether the change writes or deletes any of the objects that a subject is built from. */
function touching(inputs: readonly ObjectId[], { writtenKeys, deletedKeys }: World) {
  const written = inputs.find((object) => writtenKeys.has(objectKey(object)));
  return {
    isTouched: written !== undefined || inputs.some((object) => deletedKeys.has(objectKey(object))),
    fallbackPlace: written && placeIn(written),
  };
}

function podOf(workload: Workload, role: WorkloadRole, world: World, release: Partial<JudgedRelease> = {}) {
  const { moving = 'neither' } = release;
  if (role === 'node-local') return nodeLocalPodOf(workload, world, release.moving);
  return readsCorefile(role)
    ? dnsPodOf(workload, world, (version) => ({ ...runningRelease(workload, version, moving), ...release }))
    : undefined;
}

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
    pod: podOf(object, as, world, release),
  });
  const imageMoves = old === undefined || !haveSameImages(workload, old);
  const moving = imageMoves && writtenConfigMaps(workload, after).length === 0 ? 'image' : 'neither';
  const now = subjectsOf(workload, role, after, { moving });
  return [
    {
      after: now,
      before: old && subjectsOf(old, before.scope.roleOf(old, workload) ?? role, before),
      isTouched: true,
      fallbackPlace: now.pod?.image.place ?? placeIn(workload),
    },
  ];
}

function runningSubjects(world: World, pod: DnsPod | undefined): Subjects {
  return { world, pod, images: pod?.flavour === 'coredns' ? [{ ...pod.image, role: 'running' }] : [] };
}

function runningWorkload(workload: Workload, role: WorkloadRole, { before, after }: Worlds): Comparison[] {
  const staged =
    role === 'coredns' &&
    after.corednsVersion === undefined &&
    writtenConfigMaps(workload, after).some((map) =>
      isStaged(map, before.objects.get('ConfigMap', map.namespace, map.name), workload),
    );
  const asRunning = podOf(workload, role, after, { moving: 'corefile', lenient: staged });
  const shared = {
    before: runningSubjects(before, podOf(workload, role, before)),
    ...touching([...objectsReadBy(workload, after), ...objectsReadBy(workload, before)], after),
  };
  const pods = staged ? [stagedPod(workload, after), asRunning] : [asRunning];
  return pods.map((pod) => ({ after: runningSubjects(after, pod), ...shared }));
}

function unmountedConfigMap(configMap: ConfigMap, { before, after }: Worlds): Comparison[] {
  const old =
    before.objects.get('ConfigMap', configMap.namespace, configMap.name) ?? whileAbsent(configMap, before);
  const isKubeadm = isKubeadmConfig(configMap);
  if (isKubeadm && old && isDeepStrictEqual(dnsSettingsOf(configMap), dnsSettingsOf(old))) return [];
  const assumePod = isNodeLocalName(configMap) ? unmountedNodeLocalPod : unmountedPod;
  const subjectsOf = (object: ConfigMap, world: World): Subjects =>
    isKubeadm
      ? { world, images: kubeadmConfigImages(object, world) }
      : { world, images: [], pod: assumePod(object, world) };
  return [
    {
      after: subjectsOf(configMap, after),
      before: old && subjectsOf(old, before),
      ...touching([configMap], after),
    },
  ];
}

function objectsOnPath(service: ObjectId, { objects, scope }: World): ObjectId[] {
  const { namespace } = service;
  const workloads = objects
    .workloads()
    .filter((each) => each.namespace === namespace && mayServeDns(each, scope));
  const names = workloads.flatMap(({ pod }) => mountedConfigMaps(pod));
  return [service, ...workloads, ...names.map((name) => ({ kind: 'ConfigMap', namespace, name }))];
}

function services({ before, after }: Worlds): Comparison[] {
  const nodeLocals = [before, after].flatMap(({ objects, scope }) =>
    objects.workloads().filter((each) => scope.roleOf(each) === 'node-local'),
  );
  const upstream = nodeLocalUpstreamOf(after);
  // A Service that neither world holds may only be unread.
  const upstreams =
    upstream && (after.objects.find(upstream) ?? before.objects.find(upstream)) ? [upstream] : [];
  return [...dnsServiceIds(after, before), ...upstreams].map((id) => {
    const subjectsIn = (world: World) => ({ world, images: [], service: servicePathOf(id, world) });
    const inputs = [...objectsOnPath(id, after), ...objectsOnPath(id, before), ...nodeLocals];
    return { after: subjectsIn(after), before: subjectsIn(before), ...touching(inputs, after) };
  });
}

export function comparisonsOf(worlds: Worlds): Comparison[] {
  const { after, written } = worlds;
  const { scope, objects, writtenKeys } = after;
  const mounted = new Set<ConfigMap>();
  const ofWorkloads = objects.workloads().flatMap((workload) => {
    const role = scope.roleOf(workload);
    if (readsCorefile(role)) for (const each of writtenConfigMaps(workload, after)) mounted.add(each);
    if (writtenKeys.has(objectKey(workload))) return writtenWorkload(workload, worlds);
    return role !== undefined && readsCorefile(role) ? runningWorkload(workload, role, worlds) : [];
  });
  const ofOthers = written.flatMap((object) => {
    if (objects.find(object) !== object || !scope.mayGuard(object)) return [];
    if (isControlPlane(object)) return controlPlaneComparisons(object, worlds);
    return object.kind === 'ConfigMap' && !mounted.has(object) ? unmountedConfigMap(object, worlds) : [];
  });
  return [...ofWorkloads, ...ofOthers, ...services(worlds)];
}
