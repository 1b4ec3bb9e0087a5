// From the command's arguments to the two sets of objects.
import { NEWEST_MINOR } from '../../catalog/kubeadm.js';
import type { ClusterView } from '../../kube/change.js';
import type { KubeObject } from '../../kube/kinds/index.js';
import type { ObjectStore } from '../../kube/store.js';
import { objectKey } from '../../kube/types.js';
import { STANDARD_INPUT } from '../../manifests/read-text.js';
import { type Input, joined } from '../../manifests/read.js';
import { readApplied } from '../../manifests/repository.js';
import type { Source } from '../../manifests/source.js';
import { scopeFor } from '../../model/scope.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { corefileCandidate } from '../check/candidate.js';
import { clusterView, type LiveOptions, viewOfFile } from '../cluster-view.js';
import { corednsVersionFlag, kubernetesVersionFlag, offlineView } from '../environment.js';
import { givenObjects, passedOver, withGivenTargets } from '../given-objects.js';
import { settingsFor } from '../policy.js';
import { changesBetween, type ServerDiff } from './changes.js';

export interface DiffInputOptions extends LiveOptions {
  readonly corednsVersion?: string;
}

export interface DiffReport {
  readonly servers: readonly ServerDiff[];
  /** Sentences about input that was passed over. */
  readonly notices: readonly string[];
}

interface GivenSet {
  readonly objects: readonly KubeObject[];
  readonly corefile: Source | undefined;
  readonly notices: readonly string[];
}

const noCorefile = (path: string): InputError =>
  new InputError(
    `${printable(path)} holds no Corefile. Give a Corefile, or manifests with CoreDNS's ConfigMap. If that has another name, set targets in the policy.`,
  );

function setIn(path: string, input: Input, cluster: ClusterView, settings: Settings): GivenSet {
  const { corefiles } = input;
  const objects = givenObjects(input, cluster, settings);
  if (objects.length + corefiles.length === 0) throw noCorefile(path);
  const keys = [...objects.map(objectKey), ...corefiles.map(() => 'a bare Corefile')].sort();
  const twice = keys.find((key, at) => key === keys[at + 1]);
  if (twice !== undefined)
    throw new InputError(
      `${printable(path)} holds ${printable(twice)} more than once. Compare one cluster's files at a time.`,
    );
  return { objects, corefile: corefiles[0], notices: passedOver(input) };
}

/** A bare Corefile alone is laid over the other set. Otherwise, what only the other set holds is absent. */
function storeOf(own: GivenSet, other: GivenSet, cluster: ClusterView, settings: Settings): ObjectStore {
  const live = cluster.objects;
  const objects =
    own.objects.length === 0 ? live.with(other.objects) : live.without(other.objects).with(own.objects);
  if (own.corefile === undefined) return objects;
  const { write } = corefileCandidate(own.corefile, scopeFor(settings, cluster.kubernetes), {
    ...cluster,
    objects,
  });
  return objects.with([write.object]);
}

/** Throws `InputError`. A cluster is contacted only if a flag names one. */
export async function diffPaths(
  oldPath: string,
  newPath: string,
  options: DiffInputOptions,
): Promise<DiffReport> {
  const { policy, live, kubeconfig, context, kubernetesVersion } = options;
  if ([oldPath, newPath, policy, live].filter((path) => path === STANDARD_INPUT).length > 1)
    throw new InputError(
      'only one argument can be -, since standard input is read once. Give files to the others.',
    );
  const corednsVersion = corednsVersionFlag(options.corednsVersion);
  const isKubernetesAssumed = (kubeconfig ?? context ?? kubernetesVersion) === undefined;
  const given = await settingsFor(options, !isKubernetesAssumed);
  const newest = kubernetesVersionFlag('--kubernetes-version', `1.${NEWEST_MINOR}`);
  const offline = () => (live === undefined ? offlineView(newest) : viewOfFile(live, newest, given));
  const cluster = await (isKubernetesAssumed ? offline() : clusterView(options, given));

  const inputs = [await readApplied([oldPath], given), await readApplied([newPath], given)] as const;
  const settings = withGivenTargets(given, scopeFor(given, cluster.kubernetes), joined(inputs));
  const old = setIn(oldPath, inputs[0], cluster, settings);
  const current = setIn(newPath, inputs[1], cluster, settings);
  const servers = changesBetween(
    storeOf(old, current, cluster, settings),
    storeOf(current, old, cluster, settings),
    {
      settings,
      kubernetes: cluster.kubernetes,
      isKubernetesAssumed,
      corednsVersion,
    },
  );
  if (servers.every(({ before }) => before === undefined)) throw noCorefile(oldPath);
  if (servers.every(({ after }) => after === undefined)) throw noCorefile(newPath);
  return { servers, notices: [...new Set([...old.notices, ...current.notices])] };
}
