// What keeps a pod from starting or becoming ready whatever its image is.
import { SAFE_SYSCTLS } from '../../catalog/sysctls.js';
import { configsOf } from '../../corefile/config.js';
import {
  type Container,
  containersOf,
  POD_SPEC_PATH,
  portNumber,
  PROBES,
  sourcesOf,
} from '../../kube/pod-template.js';
import { parseQuantity } from '../../kube/quantity.js';
import { objectKey } from '../../kube/types.js';
import { locate } from '../../model/corefile.js';
import type { DnsPod } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import type { Check, Fault } from '../rule.js';

// Where client-go's InClusterConfig reads it. In most images /var/run is a link to /run.
const TOKEN_PATHS = ['/var/run', '/run'].map((run) => `${run}/secrets/kubernetes.io/serviceaccount/token`);

// Below this CoreDNS is killed as it starts. A smaller program may run, if its runtime is frugal enough.
const LEAST_MEMORY = 6 * 1024 ** 2;
// Well below the 2Mi that are too little for runc, because crun needs less.
const LEAST_MEMORY_OF_ANY_PROGRAM = 256 * 1024;

// From here PodLevelResources is on by default. Without it, the API server drops the field.
const POD_RESOURCES_MINOR = 34;

// The controller manager publishes it in every namespace (pkg/controller/certificates/rootcacertpublisher).
const ROOT_CA = 'kube-root-ca.crt';

/** The plugin that needs the token which Kubernetes mounts, unless the pod mounts one of its own. */
export function tokenUser({ corefile, files, flavour }: DnsPod) {
  if (corefile === undefined || flavour !== 'coredns') return undefined;
  if (TOKEN_PATHS.some((path) => files.mountAt(path))) return undefined;
  return configsOf(corefile.blocks, 'kubernetes').find(({ isInCluster }) => isInCluster);
}

function tokenFaults(pod: DnsPod): Fault[] {
  const { workload, corefile } = pod;
  const user = workload.pod.refusesToken ? tokenUser(pod) : undefined;
  if (user === undefined || corefile === undefined) return [];
  return [
    {
      identity: 'token',
      place: { object: workload, path: `${POD_SPEC_PATH}/automountServiceAccountToken` },
      message: `"kubernetes" (${locate(corefile, user.at).label}) exits without a service account token, and ${workloadName(workload)} has automountServiceAccountToken: false. Remove that, or mount a projected token in its place.`,
    },
  ];
}

type ContainerFault = Omit<Fault, 'place'> & { readonly field: string };

function memoryFaults(resources: Container['resources'], name: string, isServer: boolean): ContainerFault[] {
  const limit = resources?.limits?.memory ?? 0;
  const bytes = parseQuantity(limit) ?? 0;
  // Zero means no limit.
  if (bytes <= 0 || bytes >= LEAST_MEMORY) return [];
  const text = String(limit);
  const isUncertain = !isServer && bytes >= LEAST_MEMORY_OF_ANY_PROGRAM;
  const enough = isServer ? 'kubeadm gives CoreDNS 170Mi.' : 'Give it 6Mi or more.';
  const fix = /^\d+m?$/.test(text)
    ? `"m" means thousandths of a byte, and no suffix means bytes. For mebibytes, write ${printable(text.replace(/m?$/, 'Mi'))}.`
    : enough;
  const message = `Container ${quoted(name)} ${isUncertain ? 'may not' : 'cannot'} start within a memory limit of ${printable(text)}. ${fix}`;
  return [{ identity: `memory ${name}`, field: 'resources/limits/memory', message, isUncertain }];
}

/** The kubelet discards the result of a probe that it cannot run (pkg/kubelet/prober/worker.go). */
function probeFaults(container: Container): ContainerFault[] {
  const { name = '' } = container;
  return PROBES.flatMap((field) => {
    const port = (container[field]?.httpGet ?? container[field]?.tcpSocket)?.port;
    if (typeof port !== 'string' || /^\d+$/.test(port) || portNumber(port, container) !== undefined)
      return [];
    const isMinor = field === 'livenessProbe';
    const effect = isMinor ? 'it never runs' : 'new pods never become ready';
    const message = `The ${field} of container ${quoted(name)} asks the port ${quoted(port)}, but the container has no port of that name, so ${effect}. Name one of its ports so, or give the probe a number.`;
    return [{ identity: `${field} ${name} ${port}`, field, message, isMinor }];
  });
}

/** The kubelet's verifyRunAsNonRoot. For CoreDNS's own container the image's user counts too, in `privileges.ts`. */
function rootFaults(container: Container, pod: DnsPod): ContainerFault[] {
  const [own, shared] = [container.securityContext, pod.workload.pod.securityContext];
  const isRefused =
    (own?.runAsNonRoot ?? shared?.runAsNonRoot) === true && (own?.runAsUser ?? shared?.runAsUser) === 0;
  if (!isRefused || (container === pod.container && pod.flavour === 'coredns')) return [];
  const { name = '' } = container;
  const message = `The kubelet does not start container ${quoted(name)}, which has runAsNonRoot and runAsUser: 0. Set runAsNonRoot: false in that container, or give it another user.`;
  return [{ identity: `runAsNonRoot ${name}`, field: 'securityContext', message }];
}

function containerFaults(pod: DnsPod): Fault[] {
  return containersOf(pod.workload.pod).flatMap(({ container, path }) => {
    const { name = '', resources } = container;
    return [
      ...memoryFaults(resources, name, container === pod.container),
      ...probeFaults(container),
      ...rootFaults(container, pod),
    ].map(({ field, ...fault }) => ({ ...fault, place: { object: pod.workload, path: `${path}/${field}` } }));
  });
}

function podMemoryFaults({ workload, container }: DnsPod, { kubernetes }: World): Fault[] {
  return memoryFaults(workload.pod.resources, container.name ?? '', true).map(({ field, message }) => ({
    identity: 'memory of the pod',
    place: { object: workload, path: `${POD_SPEC_PATH}/${field}` },
    message,
    isUncertain: kubernetes.minor < POD_RESOURCES_MINOR,
  }));
}

/** Only a warning: the kubelets may have been told to allow it. */
export function sysctlFaults({ workload }: DnsPod): Fault[] {
  return (workload.pod.securityContext?.sysctls ?? [])
    .filter(({ name }) => !SAFE_SYSCTLS.includes(name.replaceAll('/', '.')))
    .map(({ name }) => ({
      identity: `sysctl ${name}`,
      place: { object: workload, path: `${POD_SPEC_PATH}/securityContext/sysctls` },
      message: `A kubelet rejects a pod with the sysctl ${printable(name)} unless its allowedUnsafeSysctls lists it. List it on every node, or remove it.`,
      isUncertain: true,
    }));
}

/** The kubelet leaves out a volume that no container mounts. */
function requiredConfigMaps({ workload: { pod } }: DnsPod): Set<string> {
  const mounts = [...pod.containers, ...pod.initContainers].flatMap(({ volumeMounts }) => volumeMounts);
  const mounted = new Set(mounts.map(({ name }) => name));
  const sources = pod.volumes.filter(({ name }) => mounted.has(name)).flatMap(sourcesOf);
  return new Set(sources.flatMap((source) => (source?.optional === true ? [] : (source?.name ?? []))));
}

/** The ConfigMaps that an update moves to and that do not exist. Where the old Corefile is unseen, so may they be. */
function absentConfigMaps(pod: DnsPod, { objects, unread }: World, previous: DnsPod | undefined): string[] {
  if (previous?.corefile === undefined) return [];
  const earlier = requiredConfigMaps(previous).add(ROOT_CA);
  return [...requiredConfigMaps(pod)].filter((name) => {
    const id = { kind: 'ConfigMap', namespace: pod.workload.namespace, name };
    return !earlier.has(name) && objects.find(id) === undefined && unread?.has(objectKey(id)) !== true;
  });
}

/** Only a warning: an installer may write the ConfigMap next, and a dry run of both never stores it. */
const volumeFaults: Check<DnsPod> = (pod, world, previous) =>
  absentConfigMaps(pod, world, previous).map((name) => ({
    identity: `ConfigMap ${name}`,
    place: { object: pod.workload, path: `${POD_SPEC_PATH}/volumes` },
    message: `ConfigMap ${printable(`${pod.workload.namespace}/${name}`)} does not exist, and new pods wait until it does. Create it, or correct the volume's name for it.`,
    isUncertain: true,
  }));

export const podSpecFaults: Check<DnsPod> = (pod, world, previous) => [
  ...tokenFaults(pod),
  ...containerFaults(pod),
  ...podMemoryFaults(pod, world),
  ...volumeFaults(pod, world, previous),
];
