// Whether the input needs a cluster at all, and what to ask of it.
import { DISTRIBUTIONS } from '../../catalog/distributions.js';
import { NEWEST_MINOR } from '../../catalog/kubeadm.js';
import type { ClusterView } from '../../kube/change.js';
import {
  isKindName,
  isSurroundingKind,
  isWorkload,
  KINDS,
  type Workload,
  WORKLOAD_KINDS,
} from '../../kube/kinds/index.js';
import type { KubernetesVersion } from '../../kube/kubernetes-version.js';
import { claimsToServeDns, decodeGuarded, decodeIfPossible } from '../../manifests/decode.js';
import type { Input } from '../../manifests/read.js';
import { hasCorefile } from '../../manifests/recognise.js';
import { Scope } from '../../model/scope.js';
import type { Settings } from '../../settings/schema.js';
import { isKubeadmConfig, readKubeadmConfig } from '../../versions/kubeadm-config.js';
import { clusterView, type LiveOptions, viewOfFile } from '../cluster-view.js';
import { offlineView, type Wanted } from '../environment.js';
import { corefileCandidate } from './candidate.js';

export interface ClusterOptions extends LiveOptions {
  readonly corednsVersion?: string;
}

/** Under `distribution: auto`, the names to guard are only known once the cluster's version is. */
export function possibleScopes(settings: Settings): Scope[] {
  const distributions =
    settings.distribution === 'auto'
      ? Object.values(DISTRIBUTIONS).filter(({ name, marker }) => name === 'kubeadm' || marker !== undefined)
      : [DISTRIBUTIONS[settings.distribution]];
  return distributions.map((distribution) => new Scope(settings, distribution));
}

function dnsWorkloads({ manifests }: Input, scopes: readonly Scope[]): Workload[] {
  return manifests
    .filter((manifest) => scopes.some((scope) => claimsToServeDns(manifest, scope)))
    .flatMap(decodeIfPossible)
    .map(({ object }) => object)
    .filter(isWorkload)
    .filter((workload) => scopes.some((scope) => scope.roleOf(workload) !== undefined));
}

const mayGuardSome = (kind: string, { manifests }: Input, scopes: readonly Scope[]): boolean =>
  manifests.some(({ id }) => id.kind === kind && scopes.some((scope) => scope.mayGuard(id)));

/** Of what can be judged without a cluster, only kubeadm-config depends on this, and it names its own. */
function standInVersion({ manifests }: Input): KubernetesVersion {
  const manifest = manifests.find(({ id }) => isKubeadmConfig(id));
  const object = manifest && decodeGuarded(manifest).object;
  const own = object?.kind === 'ConfigMap' ? readKubeadmConfig(object)?.kubernetes : undefined;
  return own ?? { minor: NEWEST_MINOR, patch: Infinity, text: `v1.${NEWEST_MINOR}` };
}

/** A write that takes the DNS label off a Deployment is guarded too, which only the live one shows. */
function needsVersion(
  input: Input,
  { corednsVersion, live }: ClusterOptions,
  scopes: readonly Scope[],
): boolean {
  const hasImages =
    dnsWorkloads(input, scopes).length > 0 ||
    input.overrides.length > 0 ||
    (live !== undefined && WORKLOAD_KINDS.some((kind) => mayGuardSome(kind, input, scopes)));
  const hasCorefiles = input.corefiles.length > 0 || mayGuardSome('ConfigMap', input, scopes);
  return hasImages || (hasCorefiles && corednsVersion === undefined);
}

export const namesCluster = ({ kubeconfig, context, kubernetesVersion }: ClusterOptions): boolean =>
  (kubeconfig ?? context ?? kubernetesVersion) !== undefined;

/** These are judged against a cluster if there is a kubeconfig, and by themselves if not. */
const gainsFromCluster = ({ manifests }: Input, scopes: readonly Scope[]): boolean =>
  manifests.some(
    (manifest) =>
      hasCorefile(manifest) ||
      ((manifest.id.kind === 'Service' || isSurroundingKind(manifest.id.kind)) &&
        manifest.id.kind !== 'Namespace' &&
        scopes.some((scope) => scope.mayGuard(manifest.id))),
  );

export async function usesCluster(
  input: Input,
  options: ClusterOptions,
  settings: Settings,
): Promise<boolean> {
  const scopes = possibleScopes(settings);
  if (namesCluster(options) || needsVersion(input, options, scopes)) return true;
  if ((options.live ?? options.corednsVersion) !== undefined || !gainsFromCluster(input, scopes))
    return false;
  return (await import('../../cluster/kubeconfig.js')).loadKubeconfig({}).ok;
}

/** As in the webhook, the API server is asked what the pods may do that read a written Corefile. */
function wantedFor(input: Input, scopes: readonly Scope[]): Wanted {
  const workloads = dnsWorkloads(input, scopes);
  const guarded = input.manifests.filter(({ id }) => scopes.some((scope) => scope.mayGuard(id)));
  const empty = offlineView(standInVersion(input));
  const configMaps = [
    ...guarded.filter(({ id }) => id.kind === 'ConfigMap').flatMap(decodeIfPossible),
    ...input.corefiles.flatMap((source) =>
      scopes.map((scope) => corefileCandidate(source, scope, empty).write),
    ),
  ];
  const policies = guarded.filter(
    ({ id }) => isKindName(id.kind) && KINDS[id.kind].surroundings?.inEveryNamespace,
  );
  return {
    workloads,
    accessOf: [...workloads, ...configMaps.map(({ object }) => object)],
    policiesIn: [...new Set(policies.map(({ id }) => id.namespace))],
  };
}

export async function clusterFor(
  input: Input,
  options: ClusterOptions,
  settings: Settings,
): Promise<ClusterView> {
  if (await usesCluster(input, options, settings))
    return clusterView(options, settings, wantedFor(input, possibleScopes(settings)));
  const kubernetes = standInVersion(input);
  return options.live === undefined
    ? offlineView(kubernetes)
    : viewOfFile(options.live, kubernetes, settings);
}
