// Which of CoreDNS's own objects the guard reads.
import { POD_LABEL_KEY } from '../catalog/distributions.js';
import { DNS_PORT } from '../dns/answer.js';
import { valueAt } from '../kube/fields.js';
import { isWorkload, type KubeObject, type Workload, WORKLOAD_KINDS } from '../kube/kinds/index.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import { objectKey } from '../kube/types.js';
import { nodeCacheFlagsOf } from '../model/node-local/flags.js';
import { kubeletConfigsFor } from '../model/network.js';
import { mayBeDnsService } from '../model/path/dns-service.js';
import {
  nodeCacheContainer,
  isNodeLocalName,
  mayServeDns,
  readsCorefile,
  type Scope,
} from '../model/scope.js';
import { KUBEADM_CONFIG } from '../versions/kubeadm-config.js';
import { metadataText, type ReadableId, type ListSelector } from './reads.js';

// One review must not fan out into any number of reads.
export const MAX_MOUNTED = 16;

/** One object, or without a name a whole collection. */
export interface WatchSource extends ListSelector {
  /** What to get one by one where there is no watch. */
  readonly names: readonly string[];
  /** Those of the names without which nothing can be judged. A role may refuse the rest. */
  readonly required: readonly string[];
  /** A cheap test that passes at least what `keeps` does. */
  readonly mayKeep?: (raw: unknown) => boolean;
  readonly keeps?: (object: KubeObject) => boolean;
}

export const sourceKey = ({ kind, namespace, name = '*' }: ListSelector): string =>
  objectKey({ kind, namespace, name });

const named = (id: ReadableId, isRequired: boolean): WatchSource => ({
  ...id,
  names: [id.name],
  required: isRequired ? [id.name] : [],
});

const DNS_HINT = new RegExp(`dns|cache|\\b${DNS_PORT}\\b`, 'i');

function hintsAtDns(raw: unknown, scope: Scope): boolean {
  const template = valueAt(raw, ['spec', 'template']);
  if (valueAt(template, ['metadata', 'labels', POD_LABEL_KEY]) === scope.distribution.podLabel) return true;
  const containers = valueAt(template, ['spec', 'containers']);
  const traits = JSON.stringify(containers ?? [], ['name', 'image', 'ports', 'containerPort']);
  return DNS_HINT.test(`${metadataText(raw, 'name')} ${traits}`);
}

/** No selector can express the pods' label, so all are read and most are dropped at once. */
function workloadsIn(namespace: string, scope: Scope): WatchSource[] {
  const names = scope.targets.filter((target) => target.namespace === namespace).map(({ name }) => name);
  return WORKLOAD_KINDS.map((kind) => ({
    kind,
    namespace,
    names,
    required: kind === 'Deployment' ? names : [],
    mayKeep: (raw) => names.includes(metadataText(raw, 'name')) || hintsAtDns(raw, scope),
    keeps: (object) =>
      isWorkload(object) && (scope.roleOf(object) !== undefined || mayServeDns(object, scope)),
  }));
}

/** The DNS Service may have any name. */
const servicesIn = (namespace: string, scope: Scope): WatchSource => ({
  kind: 'Service',
  namespace,
  names: scope.servicesIn(namespace),
  required: [scope.distribution.service],
  keeps: (object) => object.kind === 'Service' && mayBeDnsService(object, scope),
});

/** What is read whatever the cluster holds. */
export function fixedSources(scope: Scope, { minor }: KubernetesVersion): WatchSource[] {
  const inNamespace = (namespace: string): WatchSource[] => [
    ...workloadsIn(namespace, scope),
    ...scope
      .configMapsIn(namespace)
      .map((name) => ({ kind: 'ConfigMap', namespace, name }) as const)
      .map((id) => named(id, !isNodeLocalName(id))),
    servicesIn(namespace, scope),
  ];
  return [
    ...scope.namespaces.flatMap(inNamespace),
    named(KUBEADM_CONFIG, true),
    ...kubeletConfigsFor(minor).map((id) => named(id, false)),
  ];
}

function namedBy(workload: Workload, scope: Scope): ReadableId[] {
  const { namespace, pod } = workload;
  const role = scope.roleOf(workload);
  if (!readsCorefile(role)) return [];
  const mounted = mountedConfigMaps(pod).map((name) => ({ kind: 'ConfigMap', namespace, name }) as const);
  const nodeLocal = role === 'node-local' ? nodeCacheContainer(pod) : undefined;
  if (nodeLocal === undefined) return mounted;
  return [...mounted, { kind: 'Service', namespace, name: nodeCacheFlagsOf(nodeLocal).upstreamService }];
}

/** What these workloads mount, and the Service that NodeLocal DNSCache forwards to. */
export function sourcesNamedBy(workloads: readonly Workload[], scope: Scope): WatchSource[] {
  const sources = workloads.flatMap((workload) => namedBy(workload, scope)).map((id) => named(id, false));
  return [...new Map(sources.map((source) => [sourceKey(source), source])).values()];
}
