// CoreDNS by what it is, whatever it is named and wherever it runs.
import { NODE_LOCAL_CACHE } from '../catalog/repositories.js';
import { DNS_PORT } from '../dns/answer.js';
import { isNamedLikeCoredns } from '../image/publication.js';
import { type ImageReference, lastSegment, referenceOf } from '../image/reference.js';
import { valueAt } from '../kube/fields.js';
import { isWorkload, isWorkloadKind, type Workload } from '../kube/kinds/index.js';
import { type Container, mountedConfigMaps } from '../kube/pod-template.js';
import type { ObjectId } from '../kube/types.js';
import { COREFILE_KEY } from '../model/corefile.js';
import { selects } from '../model/path/dns-service.js';
import type { Scope, ScopeTarget } from '../model/scope.js';
import type { Settings } from '../settings/schema.js';
import { decodeIfPossible } from './decode.js';
import type { Manifest } from './manifest.js';

/** Tools for CoreDNS, this one included, have its name at the start of theirs. */
export const isCorednsImage = (image: ImageReference): boolean =>
  isNamedLikeCoredns(image) && lastSegment(image).endsWith('coredns');

function isCoredns({ name, image, command, args }: Container): boolean {
  const reference = referenceOf(image);
  if (reference && isCorednsImage(reference)) return true;
  const isNamedSo = name === 'coredns' || (reference !== undefined && isNamedLikeCoredns(reference));
  return isNamedSo && [...command, ...args].some((word) => /^--?conf(?:=|$)/.test(word));
}

export const hasCorefile = ({ value }: Manifest): boolean =>
  valueAt(value, ['data', COREFILE_KEY]) !== undefined;

const workloadsIn = (manifests: readonly Manifest[]): Workload[] =>
  manifests
    .filter(({ id }) => isWorkloadKind(id.kind))
    .flatMap(decodeIfPossible)
    .map(({ object }) => object)
    .filter(isWorkload);

/** The workloads that run CoreDNS where the policy does not look. */
export const unguardedCoredns = (manifests: readonly Manifest[], scope: Scope): Workload[] =>
  workloadsIn(manifests).filter(
    (workload) => scope.roleOf(workload) === undefined && workload.pod.containers.some(isCoredns),
  );

/** The Corefiles that Kustomize put into ConfigMaps which the policy does not name and no workload mounts. */
export function unguardedCorefiles(manifests: readonly Manifest[], scope: Scope): ObjectId[] {
  const ids = manifests
    .filter(
      (manifest) =>
        manifest.origin !== undefined && manifest.installer === undefined && hasCorefile(manifest),
    )
    .map(({ id }) => id)
    .filter((id) => !scope.mayGuard(id) && !NODE_LOCAL_CACHE.test(id.name));
  const mounted = new Set(
    ids.length === 0 ? [] : workloadsIn(manifests).flatMap(({ pod }) => mountedConfigMaps(pod)),
  );
  return ids.filter(({ name }) => !mounted.has(name));
}

/** The policy, with targets for all of those, and for each DNS Service in front of such a workload. */
export function withRecognised(settings: Settings, scope: Scope, manifests: readonly Manifest[]): Settings {
  const workloads = unguardedCoredns(manifests, scope);
  const corefiles = unguardedCorefiles(manifests, scope);
  if (workloads.length + corefiles.length === 0) return settings;
  const services = manifests
    .filter(({ id }) => id.kind === 'Service')
    .flatMap(decodeIfPossible)
    .map(({ object }) => object)
    .filter(
      (object) =>
        object.kind === 'Service' &&
        object.ports.some(({ port }) => port === DNS_PORT) &&
        workloads.some((workload) => selects(object, workload)),
    );
  const found = new Map<string, ScopeTarget>(
    [...workloads, ...services, ...corefiles].map(({ namespace, name }) => [
      `${namespace}/${name}`,
      { namespace, name, configMaps: [], mayBeForOthers: !name.startsWith('coredns') },
    ]),
  );
  return { ...settings, targets: [...scope.targets, ...found.values()] };
}
