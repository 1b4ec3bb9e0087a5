// The objects of `--delete`. Their manifests say what is there where the cluster does not.
import type { ClusterView } from '../../kube/change.js';
import { objectKey } from '../../kube/types.js';
import { decodeRelevant, isAround } from '../../manifests/decode.js';
import type { Input } from '../../manifests/read.js';
import type { Scope } from '../../model/scope.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { type Candidate, manifestCandidate } from './candidate.js';
import { selectSurroundings } from './surroundings.js';

export function deletionsIn(
  { manifests, corefiles }: Input,
  scope: Scope,
  cluster: ClusterView,
): Candidate[] {
  if (corefiles[0]) {
    throw new InputError(
      `--delete takes Kubernetes objects, but ${printable(corefiles[0].file)} is a bare Corefile. Name its ConfigMap's manifest.`,
    );
  }
  const decoded = decodeRelevant(manifests, scope, cluster.objects.workloads());
  return [
    ...decoded.filter(({ object }) => !isAround(object)).map(manifestCandidate),
    ...selectSurroundings(decoded, scope, cluster).candidates,
  ].map((candidate) => ({ ...candidate, isDeleted: true }));
}

export function withDeleted(cluster: ClusterView, deletions: readonly Candidate[]): ClusterView {
  const unseen = deletions.map(({ write }) => write.object).filter((object) => !cluster.objects.find(object));
  return { ...cluster, objects: cluster.objects.with(unseen) };
}

/** An object that is deleted and written, as by `kubectl replace --force`, ends up written. */
export function withoutRewritten(
  deletions: readonly Candidate[],
  written: readonly Candidate[],
): Candidate[] {
  const keys = new Set(written.map(({ write }) => objectKey(write.object)));
  return deletions.filter(({ write }) => !keys.has(objectKey(write.object)));
}
