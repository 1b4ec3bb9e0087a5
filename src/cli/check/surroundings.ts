// The cluster around CoreDNS. A repository is full of roles and policies, and few of them concern DNS.
import { dirname } from 'node:path';
import type { ClusterView } from '../../kube/change.js';
import { isWorkload, KINDS, type KubeObject, type Workload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import { wasRead } from '../../kube/was-read.js';
import { decodeClients, type DecodedManifest, isAround } from '../../manifests/decode.js';
import type { Input } from '../../manifests/read.js';
import type { Scope } from '../../model/scope.js';
import { type Candidate, manifestCandidate } from './candidate.js';
import type { AppliedSet } from './sets.js';

const groupOf = ({ kind }: KubeObject) => KINDS[kind].surroundings?.group;

const isPolicy = (object: KubeObject): boolean =>
  groupOf(object) === 'networkPolicies' && object.kind !== 'Namespace';

function concernsDns(
  { manifest, object }: DecodedManifest,
  pods: readonly Workload[],
  scope: Scope,
): boolean {
  const text = JSON.stringify(manifest.value);
  if (isPolicy(object)) return scope.namespaces.includes(object.namespace) || /"egress/i.test(text);
  if (groupOf(object) === 'placement') return pods.length > 0;
  const accounts = pods.map(({ pod }) => pod.serviceAccount).filter((name) => name !== 'default');
  return (
    groupOf(object) === 'permissions' &&
    (/(?:^|[:-])coredns$/.test(object.name) ||
      accounts.some((name) => text.includes(`"name":${JSON.stringify(name)}`)))
  );
}

/** `decoded` also holds the input's other objects. */
export function selectSurroundings(
  decoded: readonly DecodedManifest[],
  scope: Scope,
  cluster: ClusterView,
): { candidates: Candidate[]; podless: DecodedManifest[] } {
  const runsDns = (object: KubeObject): object is Workload =>
    isWorkload(object) && scope.roleOf(object) !== undefined;
  const pods = [...cluster.objects.workloads(), ...decoded.map(({ object }) => object)].filter(runsDns);
  const around = decoded.filter(({ object }) => isAround(object));
  const concerning = new Set(around.filter((each) => concernsDns(each, pods, scope)));
  const folderOf = ({ manifest }: DecodedManifest) => dirname(manifest.source.file);
  const folders = new Set(
    [...concerning, ...decoded.filter(({ object }) => runsDns(object))]
      .filter(({ object }) => !isPolicy(object))
      .map(folderOf),
  );
  // Offline, one role stands for all of the cluster's. Another application's, in a folder of its own, does not.
  const counts = (each: DecodedManifest) =>
    groupOf(each.object) !== 'permissions' ||
    (pods.length > 0 && (wasRead(cluster, each.object.kind) || folders.has(folderOf(each))));
  return {
    candidates: around
      .filter(counts)
      .map((each) => ({ ...manifestCandidate(each), isQuiet: !concerning.has(each) })),
    podless: around.filter((each) => concerning.has(each) && !counts(each)),
  };
}

const objectsIn = (candidates: readonly Candidate[]) => candidates.map(({ write }) => write.object);

/** Policies add up, and the one that allows DNS is often in another kustomization than the one that denies all. */
export function withSharedPolicies(sets: readonly AppliedSet[], input: Input, scope: Scope): AppliedSet[] {
  const policies = new Set(
    sets
      .filter(({ build }) => build?.isBase !== true)
      .flatMap(({ members }) => objectsIn(members.filter(({ isDeleted }) => isDeleted !== true)))
      .filter(isPolicy),
  );
  const clients = policies.size === 0 ? [] : decodeClients(input.manifests, scope);
  return sets.map((set) => {
    const own = objectsIn([...set.members, ...(set.before ?? [])]);
    if (!own.some(isPolicy)) return set;
    const keys = new Set(own.map(objectKey));
    return {
      ...set,
      beside: [...clients, ...[...policies].filter((policy) => !keys.has(objectKey(policy)))],
    };
  });
}
