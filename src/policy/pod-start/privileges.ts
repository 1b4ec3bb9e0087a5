// The user and the capabilities that CoreDNS needs to be executed, to read its Corefile and to listen.
import gte from 'semver/functions/gte.js';
import { NON_ROOT_SINCE, NON_ROOT_USER, NUMERIC_USER_SINCE } from '../../catalog/coredns-image.js';
import { type Container, POD_SPEC_PATH } from '../../kube/pod-template.js';
import { hasKnownPort } from '../../model/questions.js';
import { type DnsPod, isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { lookOf } from '../../versions/platform.js';
import { printable } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { ifBuiltLikeStock } from './stock-image.js';

const BIND = 'NET_BIND_SERVICE';
const PORT_SYSCTL = 'net.ipv4.ip_unprivileged_port_start';
const KERNEL_FIRST_FREE_PORT = 1024;

/** Runtimes grant it by default. They apply ALL first, then single additions, then single drops. */
function losesBind({ securityContext }: Container, spellings: readonly string[]): boolean {
  const { add = [], drop = [] } = securityContext?.capabilities ?? {};
  const holds = (list: readonly string[], names: readonly string[]) =>
    list.some((name) => names.includes(name.toUpperCase()));
  if (securityContext?.privileged === true) return false;
  return holds(drop, spellings) || (holds(drop, ['ALL']) && !holds(add, spellings));
}

/** containerd puts CAP_ before every name, so it ignores one that has it (WithCapabilities). CRI-O takes both. */
function bindLoss(container: Container): 'certain' | 'by-runtime' | undefined {
  const losses = [[BIND], [BIND, `CAP_${BIND}`]].map((spellings) => losesBind(container, spellings));
  if (!losses.includes(true)) return undefined;
  return losses.includes(false) ? 'by-runtime' : 'certain';
}

/** The value that counts for the container, and where it is set. */
function runAs<Field extends 'runAsUser' | 'runAsGroup' | 'runAsNonRoot'>(
  { workload, container, path }: DnsPod,
  field: Field,
) {
  const own = container.securityContext?.[field];
  return {
    value: own ?? workload.pod.securityContext?.[field],
    place: { object: workload, path: `${own === undefined ? POD_SPEC_PATH : path}/securityContext/${field}` },
  };
}

const capabilitiesPlace = ({ workload, path }: DnsPod) => ({
  object: workload,
  path: `${path}/securityContext/capabilities`,
});

/** The kubelet's verifyRunAsNonRoot, in pkg/kubelet/kuberuntime. */
function userFaults(pod: DnsPod, { scope }: World): Fault[] {
  const { value: isDemanded, place } = runAs(pod, 'runAsNonRoot');
  const user = runAs(pod, 'runAsUser').value;
  const { version } = pod.image;
  if (isDemanded !== true) return [];
  const fault = (cause: string): Fault => ({
    identity: 'runAsNonRoot',
    place,
    message: `The kubelet starts no container with runAsNonRoot ${cause}. Set runAsUser: ${NON_ROOT_USER}, or remove runAsNonRoot.`,
  });
  if (user !== undefined) return user === 0 ? [fault('and runAsUser: 0')] : [];
  // k0s gives its builds a numeric user (k0sproject/image-builder, images/coredns), and then demands it.
  const isOfK0s = !pod.isStock && (lookOf(pod.image.reference) ?? scope.distribution).name === 'k0s';
  if (version === undefined || gte(version, NUMERIC_USER_SINCE) || isOfK0s) return [];
  const runs = gte(version, NON_ROOT_SINCE)
    ? 'names its user "nonroot" instead of giving a number'
    : 'runs as root';
  return [ifBuiltLikeStock(pod, fault(`whose image ${runs}, as that of CoreDNS ${version} does`))];
}

/** Linux refuses to execute a file whose effective capability the process may not have (capabilities(7)). */
function execFaults(pod: DnsPod, version: string): Fault[] {
  const loss = bindLoss(pod.container);
  if (loss === undefined) return [];
  return [
    ifBuiltLikeStock(pod, {
      identity: BIND,
      place: capabilitiesPlace(pod),
      message: `CoreDNS ${version} cannot be executed without ${BIND}, whatever its port: from ${NON_ROOT_SINCE} the program carries that capability. List ${BIND}, spelled so, under capabilities.add and not under drop.`,
      isUncertain: loss === 'by-runtime',
    }),
  ];
}

/** Before the program carried the capability, only root had it: Kubernetes passes none on to other users. */
function lowPortFaults(pod: DnsPod, version: string): Fault[] {
  if (!isServer(pod)) return [];
  const user = runAs(pod, 'runAsUser');
  const isRoot = (user.value ?? 0) === 0;
  const loss = isRoot ? bindLoss(pod.container) : 'certain';
  const { securityContext, hostNetwork } = pod.workload.pod;
  const sysctl = securityContext?.sysctls.find(({ name }) => name.replaceAll('/', '.') === PORT_SYSCTL);
  const firstFree = Number(sysctl?.value ?? KERNEL_FIRST_FREE_PORT);
  const low = pod.corefile.blocks
    .flatMap(({ keys }) => keys)
    .find((key) => key.port > 0 && key.port < firstFree && hasKnownPort(key, pod));
  if (loss === undefined || low === undefined) return [];
  const [who, fix, place] = isRoot
    ? [`without ${BIND}`, `Add ${BIND} to its capabilities`, capabilitiesPlace(pod)]
    : [
        `as user ${user.value}, even with ${BIND} added`,
        `Run it as root or upgrade to ${NON_ROOT_SINCE}`,
        user.place,
      ];
  // Without the sysctl the default counts, which is 0 from containerd 2.0 and Docker 20.10. A node may set it too.
  const unless = sysctl
    ? ''
    : `, unless the ${hostNetwork ? 'node' : 'container runtime'} opens low ports to all`;
  return [
    ifBuiltLikeStock(pod, {
      identity: 'low port',
      place,
      message: `CoreDNS ${version} cannot listen on port ${low.port} ${who}${unless}. ${fix}, or set the sysctl ${PORT_SYSCTL} to ${low.port}.`,
      isUncertain: sysctl === undefined || loss === 'by-runtime',
    }),
  ];
}

const [GROUP_READS, OTHERS_READ, ALL_BITS] = [0o040, 0o004, 0o777];

/** A ConfigMap's files belong to root:root, unless fsGroup hands them over (pkg/volume/volume_linux.go). */
function mayRead(pod: DnsPod, user: number, mode: number): boolean {
  const { fsGroup, supplementalGroups = [] } = pod.workload.pod.securityContext ?? {};
  if (user === 0 || fsGroup !== undefined || pod.container.securityContext?.privileged === true) return true;
  // A user that the image does not list gets group 0.
  const usualGroup = runAs(pod, 'runAsUser').value === undefined ? NON_ROOT_USER : 0;
  const groups = [runAs(pod, 'runAsGroup').value ?? usualGroup, ...supplementalGroups];
  return (mode & (groups.includes(0) ? GROUP_READS | OTHERS_READ : OTHERS_READ)) !== 0;
}

function fileModeFaults(pod: DnsPod, version: string): Fault[] {
  const { corefile, workload } = pod;
  const mode = corefile?.source.mode;
  const user = runAs(pod, 'runAsUser').value ?? (gte(version, NON_ROOT_SINCE) ? NON_ROOT_USER : 0);
  if (corefile === undefined || mode === undefined || mode > ALL_BITS || mayRead(pod, user, mode)) return [];
  return [
    ifBuiltLikeStock(pod, {
      identity: 'file mode',
      place: { object: workload, path: `${POD_SPEC_PATH}/volumes` },
      message: `CoreDNS ${version} runs as user ${user} and cannot read ${printable(corefile.path)}, which belongs to root with mode 0${mode.toString(8)} (${mode} in decimal). Set the volume's mode to 420, which is 0644, or give the pod an fsGroup.`,
    }),
  ];
}

/** The pod template alone decides these. */
export function privilegeFaults(pod: DnsPod, world: World): Fault[] {
  const { version } = pod.image;
  const hasCapability = version !== undefined && gte(version, NON_ROOT_SINCE);
  return [...userFaults(pod, world), ...(hasCapability ? execFaults(pod, version) : [])];
}

/** What keeps CoreDNS from reading this Corefile, or from listening on its ports. */
export function corefileAccessFaults(pod: DnsPod): Fault[] {
  const { version } = pod.image;
  if (version === undefined) return [];
  return [
    ...(gte(version, NON_ROOT_SINCE) ? [] : lowPortFaults(pod, version)),
    ...fileModeFaults(pod, version),
  ];
}
