// The input, as the sets of objects that one cluster would hold together.
import { isControlPlane, type KubeObject } from '../../kube/kinds/index.js';
import type { KustomizeBuild } from '../../manifests/kustomize/units.js';
import { type Candidate, installerOf } from './candidate.js';
import { groupsOf } from './groups.js';

export interface AppliedSet {
  readonly members: readonly Candidate[];
  readonly build?: KustomizeBuild | undefined;
  /** What the base revision had in its place. */
  readonly before?: readonly Candidate[];
  /** What other parts of the input put into the same cluster. */
  readonly beside?: readonly KubeObject[];
}

/** A control plane is a cluster of its own. A bare Corefile and an image's override are applied with no manifest. */
const standsAlone = (each: Candidate): boolean =>
  each.write.origin === 'corefile' ||
  installerOf(each)?.isImageOnly === true ||
  isControlPlane(each.write.object);

export function setsOf(candidates: readonly Candidate[], build?: KustomizeBuild): AppliedSet[] {
  const groups = groupsOf(candidates.filter((candidate) => !standsAlone(candidate)));
  return [...groups, ...candidates.filter(standsAlone).map((lone) => [lone])]
    .filter((members) => members.length > 0)
    .map((members) => ({ members, build }));
}
