import { POD_LABEL_KEY } from '../catalog/distributions.js';
import { isNodeCache } from '../image/publication.js';
import { type ImageReference, referenceOf } from '../image/reference.js';
import { type Decoded, decodeObject } from '../kube/decode.js';
import { stepsOf, valueAt } from '../kube/fields.js';
import {
  isSurroundingKind,
  isWorkload,
  isWorkloadKind,
  type KubeObject,
  type Workload,
} from '../kube/kinds/index.js';
import { mountedConfigMaps, POD_SPEC_PATH } from '../kube/pod-template.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { isKubeletConfig } from '../model/network.js';
import { isNodeLocalName, mayServeDns, readsCorefile, type Scope } from '../model/scope.js';
import { InputError } from '../text/errors.js';
import { entryOf } from '../text/maps.js';
import { printable } from '../text/printable.js';
import { placeOf } from './locate.js';
import type { Manifest } from './manifest.js';

export interface DecodedManifest<Object extends KubeObject = KubeObject> {
  readonly manifest: Manifest;
  readonly object: Object;
}

// Recognising, selecting and judging each ask for the same manifest.
const decodedOnce = new WeakMap<Manifest, Decoded>();

function decode(manifest: Manifest): Decoded {
  const { apiVersion, value, id } = manifest;
  if (apiVersion === undefined) return { ok: false, path: '', fault: 'apiVersion is missing.' };
  return entryOf(decodedOnce, manifest, () => decodeObject(value, id));
}

function fixFor(path: string, found: unknown): string {
  if (path === '') return ' Add it.';
  if (found === undefined || found === null)
    return ' Add it; or, if this file is a patch, check the output of kustomize build instead.';
  // The decoder has its own advice for these.
  if (typeof found === 'number' || typeof found === 'boolean') return '';
  return typeof found === 'string' && /^(?:\d+|true|false)$/.test(found)
    ? ' Remove the quotes.'
    : ' Correct it.';
}

/** For an object that is guarded: if it does not decode, the command stops with its file and line. */
export function decodeGuarded(manifest: Manifest): DecodedManifest {
  const decoded = decode(manifest);
  if (decoded.ok) return { manifest, object: decoded.object };
  const { path, fault } = decoded;
  const place = placeOf(manifest, path);
  const fix = fixFor(path, valueAt(manifest.value, stepsOf(path)));
  throw new InputError(`${place}: in ${printable(objectKey(manifest.id))}, ${fault}${fix}`);
}

export function decodeIfPossible(manifest: Manifest): DecodedManifest[] {
  const decoded = decode(manifest);
  return decoded.ok ? [{ manifest, object: decoded.object }] : [];
}

const POD_LABEL_PATH = ['spec', 'template', 'metadata', 'labels', POD_LABEL_KEY];

/** Whether a workload has a target's name or the DNS Service's label. It need not decode. */
export function claimsToServeDns({ id, value }: Manifest, scope: Scope): boolean {
  if (!isWorkloadKind(id.kind) || !scope.mayGuard(id)) return false;
  return (
    scope.targets.some(({ namespace, name }) => namespace === id.namespace && name === id.name) ||
    valueAt(value, POD_LABEL_PATH) === scope.distribution.podLabel
  );
}

/** A workload that is not guarded, but that the DNS Service could be pointed at. */
const otherServer = (manifest: Manifest, scope: Scope): DecodedManifest[] =>
  (scope.mayGuard(manifest.id) ? decodeIfPossible(manifest) : []).filter(
    ({ object }) => isWorkload(object) && mayServeDns(object, scope),
  );

/** The cluster around CoreDNS, with the Pods that are its clients. */
export const isAround = ({ kind }: ObjectId): boolean => isSurroundingKind(kind) || kind === 'Pod';

/** Only what is certainly part of DNS stops the run if it does not decode. */
function surrounding(manifest: Manifest, scope: Scope): DecodedManifest[] {
  const { id } = manifest;
  if (id.kind === 'Pod') return decodeIfPossible(manifest);
  if (!scope.mayGuard(id)) return [];
  const isDns =
    id.kind === 'NetworkPolicy' ? scope.namespaces.includes(id.namespace) : id.name.includes('coredns');
  return isDns ? [decodeGuarded(manifest)] : decodeIfPossible(manifest);
}

/** Whether a workload, which need not decode, has a container with such an image. */
export function runsImage({ id, value }: Manifest, test: (reference: ImageReference) => boolean): boolean {
  const containers = valueAt(value, [...stepsOf(POD_SPEC_PATH), 'containers']);
  if (!isWorkloadKind(id.kind) || !Array.isArray(containers)) return false;
  return containers.some((container) => {
    const image = valueAt(container, ['image']);
    const reference = typeof image === 'string' ? referenceOf(image) : undefined;
    return reference !== undefined && test(reference);
  });
}

function claimsToCache(manifest: Manifest, scope: Scope): boolean {
  const { id } = manifest;
  return (
    id.kind === 'DaemonSet' && scope.mayGuard(id) && (isNodeLocalName(id) || runsImage(manifest, isNodeCache))
  );
}

/**
 * The guarded objects, the ConfigMaps that they mount, the Services and ReplicaSets beside them, and the
 * cluster around them, in the order of the input. All else is dropped unread. `live` are the guarded workloads that already exist.
 */
export function decodeRelevant(
  manifests: readonly Manifest[],
  scope: Scope,
  live: readonly Workload[] = [],
): DecodedManifest[] {
  const liveKeys = new Set(live.map(objectKey));
  const workloads = new Map(
    manifests
      .filter(
        (manifest) =>
          claimsToServeDns(manifest, scope) ||
          claimsToCache(manifest, scope) ||
          liveKeys.has(objectKey(manifest.id)),
      )
      .map((manifest) => [manifest, decodeGuarded(manifest)]),
  );
  const mounted = new Set(
    [...live, ...[...workloads.values()].map(({ object }) => object).filter(isWorkload)]
      .filter((workload) => readsCorefile(scope.roleOf(workload)))
      .flatMap(({ namespace, pod }) =>
        mountedConfigMaps(pod).map((name) => objectKey({ kind: 'ConfigMap', namespace, name })),
      ),
  );
  return manifests.flatMap((manifest) => {
    const { id } = manifest;
    if (isWorkloadKind(id.kind)) return workloads.get(manifest) ?? otherServer(manifest, scope);
    if (isAround(id)) return surrounding(manifest, scope);
    if (scope.mayGuard(id) || mounted.has(objectKey(id))) return [decodeGuarded(manifest)];
    const isContext = id.kind === 'ReplicaSet' || id.kind === 'Service';
    if (isKubeletConfig(id)) return decodeIfPossible(manifest);
    return isContext && scope.namespaces.includes(id.namespace) ? decodeIfPossible(manifest) : [];
  });
}

/** The workloads that policies may select. One that names no namespace is an application's. */
export const decodeClients = (manifests: readonly Manifest[], scope: Scope): KubeObject[] =>
  manifests
    .filter(({ id }) => isWorkloadKind(id.kind))
    .filter((manifest) => !claimsToServeDns(manifest, scope) && !claimsToCache(manifest, scope))
    .map((manifest) => {
      const isAssumed =
        valueAt(manifest.value, ['metadata', 'namespace']) === undefined &&
        scope.namespaces.includes(manifest.id.namespace);
      return isAssumed ? { ...manifest, id: { ...manifest.id, namespace: 'default' } } : manifest;
    })
    .filter(({ id }) => !scope.mayGuard(id))
    .flatMap(decodeIfPossible)
    .map(({ object }) => object);
