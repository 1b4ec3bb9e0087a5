// What is read of the cluster for one write.
import type { FreshRead, Reading } from '../cluster/reader.js';
import type { ClusterView, Write } from '../kube/change.js';
import { isWorkload } from '../kube/kinds/index.js';
import type { Finding } from '../policy/finding.js';
import { haveSameImages, isUndo } from '../policy/subjects/rollback.js';

/** All that the write is judged by. */
export interface ReviewRead {
  readonly view: ClusterView;
  readonly failure: string | undefined;
  readonly notices: readonly string[];
  /** The version and the ReplicaSets were not read for this write. */
  readonly isPartial: boolean;
}

/** Leaves out three of an image change's four reads. They matter only if the image's version is refused. */
export const PARTIAL_READ: Partial<FreshRead> = { trustsVersion: true, replicaSetsIn: [] };

/** Whether a control plane that was upgraded a moment ago, or a rollback, would clear this finding. */
export const needsFullRead = ({ rule }: Finding): boolean =>
  rule === 'version-match' || rule === 'kubernetes-api';

export const movesImage = ({ object, old }: Write): boolean =>
  isWorkload(object) && isWorkload(old) && !haveSameImages(object, old);

export function readFor(write: Write, deadlineMs: number): FreshRead {
  const { object, old } = write;
  if (!isWorkload(object)) return { deadlineMs, accessOf: object.kind === 'ConfigMap' ? [object] : [] };
  if (!isWorkload(old)) return { deadlineMs, workloads: [object], accessOf: [object] };
  const mayRollBack =
    movesImage(write) && old.kind === 'Deployment' && (!old.rolloutComplete || isUndo(object, old));
  return {
    deadlineMs,
    workloads: [object],
    accessOf: movesImage(write) || old.pod.serviceAccount !== object.pod.serviceAccount ? [object] : [],
    replicaSetsIn: mayRollBack ? [object.namespace] : [],
  };
}

export function readNotices({ failure, unanswered }: Reading): string[] {
  if (failure !== undefined)
    return [`The cluster could not be read fresh, so the last snapshot was used: ${failure}`];
  if (unanswered === undefined) return [];
  return [`The check for a rollback or for CoreDNS's permissions was skipped: ${unanswered}`];
}
