import { BREAK_GLASS_ANNOTATION } from '../admission/exemptions.js';
import type { ClusterView } from '../policy/change.js';
import { standingFindings } from '../policy/evaluate.js';
import type { Finding } from '../policy/finding.js';
import type { ObjectId } from '../policy/objects/types.js';
import type { Resolution } from '../policy/resolver/resolve.js';
import { type RunningCoredns, runningCoredns } from '../policy/running.js';
import type { Settings } from '../policy/settings/schema.js';
import { worldOf } from '../policy/worlds.js';

export interface AuditReport {
  readonly resolution: Resolution;
  readonly running: readonly RunningCoredns[];
  readonly findings: readonly Finding[];
  /** The guarded objects that still carry a break-glass annotation. */
  readonly breakGlass: readonly { readonly object: ObjectId; readonly reason: string }[];
}

export function auditReport(cluster: ClusterView, settings: Settings): AuditReport {
  const world = worldOf(settings, cluster);
  return {
    resolution: world.resolution,
    running: runningCoredns(world),
    findings: standingFindings(cluster, settings),
    breakGlass: cluster.objects.all().flatMap((object) => {
      const reason = object.metadata.annotations.get(BREAK_GLASS_ANNOTATION);
      return reason === undefined || !world.scope.mayGuard(object) ? [] : { object, reason };
    }),
  };
}
