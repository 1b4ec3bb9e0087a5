// Which objects are guarded.
import { type Distribution, DNS_NAMESPACE, POD_LABEL_KEY } from '../catalog/distributions.js';
import { NODE_LOCAL_UPSTREAM_SERVICE, NODE_LOCAL_NAMES } from '../catalog/node-local.js';
import { DNS_PORT } from '../dns/answer.js';
import { isLookAlike, isNamedLikeCoredns, isNodeCache } from '../image/publication.js';
import { type ImageReference, referenceOf } from '../image/reference.js';
import { CONTROL_PLANE_FIELDS, isControlPlaneKind } from '../kube/control-plane-fields.js';
import {
  isKindName,
  isWorkload,
  isWorkloadKind,
  KINDS,
  type KubeObject,
  type Workload,
} from '../kube/kinds/index.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import type { Container, PodTemplate } from '../kube/pod-template.js';
import type { ObjectId } from '../kube/types.js';
import type { Settings, Target } from '../settings/schema.js';
import { isKubeadmConfig } from '../versions/kubeadm-config.js';
import { distributionOf } from '../versions/platform.js';

/**
 * `other-dns` is a DNS server that is not CoreDNS, such as kube-dns. Only the allowlist applies to it.
 * `node-local` is NodeLocal DNSCache, which stands in front of the DNS Service and never behind it.
 */
export type WorkloadRole = 'coredns' | 'other-dns' | 'node-local';

/** Whether a workload in this role reads a Corefile from the ConfigMaps that it mounts. */
export const readsCorefile = (role: WorkloadRole | undefined): boolean =>
  role === 'coredns' || role === 'node-local';

function hasImage({ image }: Container, test: (reference: ImageReference) => boolean): boolean {
  const reference = referenceOf(image);
  return reference !== undefined && test(reference);
}

function recognisedContainer({ containers }: PodTemplate): Container | undefined {
  return (
    containers.find(({ name }) => name === 'coredns') ??
    containers.find((container) => hasImage(container, isNamedLikeCoredns))
  );
}

export const corednsContainer = (pod: PodTemplate): Container | undefined =>
  recognisedContainer(pod) ?? pod.containers[0];

const nodeCacheIn = ({ containers }: PodTemplate): Container | undefined =>
  containers.find((container) => hasImage(container, isNodeCache));

export const nodeCacheContainer = (pod: PodTemplate): Container | undefined =>
  nodeCacheIn(pod) ?? pod.containers.find(({ name }) => name === 'node-cache') ?? corednsContainer(pod);

export const isNodeLocalName = ({ namespace, name }: ObjectId): boolean =>
  namespace === DNS_NAMESPACE && NODE_LOCAL_NAMES.includes(name);

export const customConfigMapOf = (target: string): string => `${target}-custom`;

const fitsEntry = (name: string, entry: string): boolean =>
  entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : name === entry;

export const runsCoredns = ({ pod }: Workload): boolean => recognisedContainer(pod) !== undefined;

/** A command adds the CoreDNS that it finds in its input, which may be an application's own resolver. */
export type ScopeTarget = Target & { readonly mayBeForOthers?: boolean };

const isNamedBy = (target: Target, { namespace, name }: ObjectId): boolean =>
  target.namespace === namespace && target.name === name;

export class Scope {
  readonly targets: readonly ScopeTarget[];
  readonly distribution: Distribution;
  readonly #controlPlanes: Settings['controlPlanes'];

  constructor(settings: Settings, distribution: Distribution) {
    this.targets =
      settings.targets ??
      distribution.targets.map((name) => ({ namespace: DNS_NAMESPACE, name, configMaps: [] }));
    this.distribution = distribution;
    this.#controlPlanes = settings.controlPlanes;
  }

  get namespaces(): string[] {
    return [...new Set(this.targets.map(({ namespace }) => namespace))];
  }

  #configMapEntries(namespace: string): string[] {
    return this.targets
      .filter((target) => target.namespace === namespace)
      .flatMap(({ name, configMaps }) => [name, customConfigMapOf(name), ...configMaps])
      .concat(namespace === DNS_NAMESPACE && this.namespaces.includes(namespace) ? NODE_LOCAL_NAMES : []);
  }

  isTarget(id: ObjectId): boolean {
    return this.targets.some((target) => isNamedBy(target, id));
  }

  mayBeForOthers(id: ObjectId): boolean {
    return this.targets.some((target) => target.mayBeForOthers && isNamedBy(target, id));
  }

  #isNodeLocal(workload: Workload): boolean {
    if (workload.kind !== 'DaemonSet') return false;
    return nodeCacheIn(workload.pod) !== undefined || (isNodeLocalName(workload) && !this.isTarget(workload));
  }

  /** The ConfigMaps that are guarded by their whole name, but for kubeadm-config. */
  configMapsIn(namespace: string): string[] {
    return this.#configMapEntries(namespace).filter((entry) => !entry.endsWith('*'));
  }

  /** The distribution's DNS Service, and one named after each target, as the Helm chart names it. */
  servicesIn(namespace: string): string[] {
    const names = this.targets.filter((target) => target.namespace === namespace).map(({ name }) => name);
    return names.length === 0 ? [] : [...new Set([this.distribution.service, ...names])];
  }

  /** Judged by the name alone. A workload that passes may still turn out to have no role. */
  mayGuard(id: ObjectId): boolean {
    const row = isKindName(id.kind) ? KINDS[id.kind] : undefined;
    if (row?.surroundings)
      return (
        row.isClusterScoped ?? row.surroundings.inEveryNamespace ?? this.namespaces.includes(id.namespace)
      );
    if (id.kind === 'Service')
      return (
        this.servicesIn(id.namespace).includes(id.name) ||
        (id.name === NODE_LOCAL_UPSTREAM_SERVICE && this.namespaces.includes(id.namespace))
      );
    if (isWorkloadKind(id.kind) || id.kind === 'NetworkPolicy')
      return this.targets.some(({ namespace }) => namespace === id.namespace);
    if (id.kind === 'ConfigMap')
      return (
        isKubeadmConfig(id) || this.#configMapEntries(id.namespace).some((entry) => fitsEntry(id.name, entry))
      );
    return isControlPlaneKind(id.kind) && this.#controlPlanes[CONTROL_PLANE_FIELDS[id.kind].controller];
  }

  /** `old` is the stored object: a write that takes the DNS label off is guarded too. */
  roleOf(workload: Workload, old?: KubeObject): WorkloadRole | undefined {
    const { pod } = workload;
    if (!this.mayGuard(workload)) return undefined;
    if (this.#isNodeLocal(workload)) return 'node-local';
    if (this.isTarget(workload)) return 'coredns';
    const servesDns = (each?: KubeObject) =>
      isWorkload(each) && each.pod.labels.get(POD_LABEL_KEY) === this.distribution.podLabel;
    if (!servesDns(workload) && !servesDns(old)) return undefined;
    const main = corednsContainer(pod);
    if (main === undefined || hasImage(main, isLookAlike)) return undefined;
    return recognisedContainer(pod) ? 'coredns' : 'other-dns';
  }
}

/** Whether the DNS Service could be pointed at it, guarded or not. NodeLocal DNSCache is no such server. */
export function mayServeDns(workload: Workload, scope: Scope): boolean {
  const { containers } = workload.pod;
  const [main] = containers;
  if (!scope.mayGuard(workload) || (main !== undefined && hasImage(main, isLookAlike))) return false;
  const hasDnsPort = containers.some(({ ports }) =>
    ports.some(
      ({ name = '', containerPort, protocol }) =>
        containerPort === DNS_PORT || name === 'dns' || (protocol === 'UDP' && name.includes('dns')),
    ),
  );
  const role = scope.roleOf(workload);
  return role !== 'node-local' && (role !== undefined || runsCoredns(workload) || hasDnsPort);
}

export const scopeFor = (settings: Settings, kubernetes: KubernetesVersion): Scope =>
  new Scope(settings, distributionOf(settings, kubernetes));
