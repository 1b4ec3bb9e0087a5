import type { ClusterView } from '../kube/change.js';
import type { KubernetesVersion } from '../kube/kubernetes-version.js';
import { ObjectStore } from '../kube/store.js';
import { decodeClients, decodeRelevant } from '../manifests/decode.js';
import { readApplied } from '../manifests/repository.js';
import { scopeFor } from '../model/scope.js';
import type { Settings } from '../settings/schema.js';
import { InputError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import {
  type CommonOptions,
  openCluster,
  READ_DEADLINE_MS,
  readCluster,
  type Wanted,
} from './environment.js';
import { warn } from './output.js';

export interface LiveOptions extends CommonOptions {
  readonly live?: string;
}

/** A cluster that holds what `path` holds. */
export async function viewOfFile(
  path: string,
  kubernetes: KubernetesVersion,
  settings: Settings,
): Promise<ClusterView> {
  const { manifests, corefiles, skipped } = await readApplied([path], settings);
  if (corefiles[0]) {
    throw new InputError(
      `--live takes Kubernetes objects, but ${printable(corefiles[0].file)} is a bare Corefile. Save them with kubectl get deployments,configmaps,services -n kube-system -o yaml.`,
    );
  }
  const scope = scopeFor(settings, kubernetes);
  const objects = decodeRelevant(manifests, scope).map(({ object }) => object);
  skipped.forEach(warn);
  if (objects.length === 0)
    warn(`--live ${printable(path)} holds no CoreDNS object, so the cluster is taken to be empty.`);
  return { kubernetes, objects: new ObjectStore([...decodeClients(manifests, scope), ...objects]) };
}

/** Asks the cluster for nothing else, so that it needs no permissions. */
async function versionOf(options: CommonOptions): Promise<KubernetesVersion> {
  const { api, kubernetes } = await openCluster(options);
  if (api === undefined) return kubernetes;
  try {
    if (kubernetes) return kubernetes;
    const read = await (await import('../cluster/reads.js')).readVersion(api, READ_DEADLINE_MS);
    if (read.ok) return read.value;
    throw new InputError(
      `cannot read the cluster's version: ${read.reason}. Check the kubeconfig, or give --kubernetes-version.`,
    );
  } finally {
    api.close();
  }
}

/** The objects of `--live` if it is given, else the cluster's; offline, none. */
export async function clusterView(
  options: LiveOptions,
  settings: Settings,
  wanted?: Wanted,
): Promise<ClusterView> {
  if (options.live === undefined) return readCluster(options, settings, wanted);
  return viewOfFile(options.live, await versionOf(options), settings);
}
