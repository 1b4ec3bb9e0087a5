// A CoreDNS as the rules see it: its workload, its container's files and flags, and its Corefile.
import type { Workload } from '../kube/kinds/index.js';
import { type Container, mountedConfigMaps, POD_SPEC_PATH } from '../kube/pod-template.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { cannotStart, corefilePath, loadCorefile, type LoadedCorefile, type Pod } from './corefile.js';
import { type ServicePort, servicePorts, servicesSelecting } from './path/dns-service.js';
import type { ImageUse } from './image-use.js';
import { type ConfigMapLookup, MountedFiles, resolveMounts } from './mounts.js';
import { processOf } from './process.js';
import { runningCoredns } from './running.js';
import { corednsContainer } from './scope.js';
import { isPublicImage, looksLikeStock } from './stock-image.js';
import { imagesOf, workloadName } from './workload.js';
import type { World } from './world.js';

/** The CoreDNS release that a Corefile is judged for, and why that one. */
export interface JudgedRelease {
  readonly version: string | undefined;
  /** Completes "…needs CoreDNS 1.6.8, but": such as `kube-system/coredns runs 1.6.7`. */
  readonly reason: string;
  /** Which of the image and the Corefile the change moves. Advice names the half to apply first. */
  readonly moving: 'image' | 'corefile' | 'neither';
  /** Another release that will or may run starts the Corefile, so a mismatch with this one only warns. */
  readonly lenient?: boolean;
}

/** A pod that runs CoreDNS, whether or not its Corefile can be seen. */
export interface DnsPod extends Pod {
  /** `node-local` is NodeLocal DNSCache: another program, with its own flags, that embeds a CoreDNS. */
  readonly flavour: 'coredns' | 'node-local';
  readonly workload: Workload;
  /** No workload mounts the Corefile, so `workload` is made up. */
  readonly isAssumed: boolean;
  /** Only imported files are in sight, so the Corefile that imports them is made up too. */
  readonly isStandIn: boolean;
  /** The image is upstream's build or a copy of it. */
  readonly isStock: boolean;
  readonly container: Container;
  /** A JSON pointer to the container. */
  readonly path: string;
  readonly image: ImageUse;
  readonly release: JudgedRelease;
  /** The ports of the Services that send queries here. */
  readonly services: readonly ServicePort[];
  readonly corefile: LoadedCorefile | undefined;
}

/** A pod whose Corefile is in sight. */
export interface DnsServer extends DnsPod {
  readonly corefile: LoadedCorefile;
}

export const isServer = (pod: DnsPod | undefined): pod is DnsServer => pod?.corefile !== undefined;

export function runningRelease(
  workload: Workload,
  version: string | undefined,
  moving: JudgedRelease['moving'],
): JudgedRelease {
  const verb = moving === 'image' ? 'would run' : 'runs';
  return { version, moving, reason: `${workloadName(workload)} ${verb} ${version ?? 'an unknown version'}` };
}

export const requestedRelease = (version: string): JudgedRelease => ({
  version,
  moving: 'neither',
  reason: `it is checked for ${version}`,
});

export function configMapLookup({ objects, unread }: World, namespace: string): ConfigMapLookup {
  return (name) =>
    objects.get('ConfigMap', namespace, name) ??
    (unread?.has(objectKey({ kind: 'ConfigMap', namespace, name })) ? 'unread' : 'absent');
}

/** The other objects that a workload's model is built from. A change to one of them has it judged again. */
export function objectsReadBy(workload: Workload, world: World): ObjectId[] {
  const { namespace, pod } = workload;
  return [
    ...mountedConfigMaps(pod).map((name) => ({ kind: 'ConfigMap', namespace, name })),
    ...servicesSelecting(workload, world),
  ];
}

function podOf(workload: Workload, container: Container, isStock: boolean, world: World): Pod {
  const mounts = resolveMounts(workload.pod, container, configMapLookup(world, workload.namespace));
  return { files: new MountedFiles(mounts, isStock), process: processOf(container, isStock) };
}

/** A Corefile that upstream's image could not start shows that the mirror holds a build of the user's own. */
function ranWhatStockCannot({ kind, namespace, name }: Workload, { before }: World): boolean {
  const old = before?.objects.get(kind, namespace, name);
  const container = old && corednsContainer(old.pod);
  if (before === undefined || old === undefined || container === undefined) return false;
  const version = imagesOf(old, 'coredns', before.settings).find(({ role }) => role === 'coredns')?.version;
  const pod = podOf(old, container, true, before);
  const corefile = loadCorefile(pod, version, []);
  // A Corefile outside every mount is the image's own.
  return corefile ? cannotStart(corefile) : pod.files.mountAt(corefilePath(pod) ?? '/') === undefined;
}

/** Undefined for a workload without containers. `releaseFor` gets the version that the image names. */
export function dnsPodOf(
  workload: Workload,
  world: World,
  releaseFor: (version: string | undefined) => JudgedRelease,
): DnsPod | undefined {
  const { settings, corednsVersion } = world;
  const container = corednsContainer(workload.pod);
  const image = imagesOf(workload, 'coredns', settings).find(({ role }) => role === 'coredns');
  if (container === undefined || image === undefined) return undefined;

  const { extraPlugins } = settings.corefile;
  const isStock =
    looksLikeStock(image, world) && (isPublicImage(image) || !ranWhatStockCannot(workload, world));
  const pod = podOf(workload, container, isStock, world);
  const release = corednsVersion === undefined ? releaseFor(image.version) : requestedRelease(corednsVersion);
  let corefile: LoadedCorefile | undefined;
  return {
    ...pod,
    workload,
    flavour: 'coredns',
    isAssumed: false,
    isStandIn: false,
    isStock,
    container,
    path: `${POD_SPEC_PATH}/containers/${workload.pod.containers.indexOf(container)}`,
    image,
    release,
    services: servicePorts(servicesSelecting(workload, world), workload.pod),
    // The server's own thread looks at pods too, and leaves a large Corefile to another.
    get corefile() {
      return (corefile ??= loadCorefile(pod, release.version, extraPlugins));
    },
  };
}

/** Every guarded CoreDNS whose Corefile is in sight, set up as its own release or as `version` would. */
export function dnsServers(world: World, version?: string): DnsServer[] {
  return runningCoredns(world)
    .map(({ workload }) =>
      dnsPodOf(workload, world, (own) =>
        version === undefined ? runningRelease(workload, own, 'neither') : requestedRelease(version),
      ),
    )
    .filter(isServer);
}
