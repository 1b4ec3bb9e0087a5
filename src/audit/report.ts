import { BREAK_GLASS_ANNOTATION } from '../kube/break-glass.js';
import type { ClusterView } from '../kube/change.js';
import { isControlPlane } from '../kube/kinds/index.js';
import type { ObjectId } from '../kube/types.js';
import type { ObservedService } from '../model/observations.js';
import { runningCoredns, type RunningCoredns } from '../model/running.js';
import { worldOf } from '../model/world.js';
import { type Engine, type JobInput, runJob } from '../policy/engine.js';
import { isDenial } from '../policy/evaluate.js';
import { currentDay, isExpired } from '../policy/exceptions.js';
import type { Finding } from '../policy/finding.js';
import type { Recovery } from '../policy/recovery.js';
import type { Exception, Settings } from '../settings/schema.js';
import type { Resolution } from '../versions/resolve.js';
import type { ObserverResult } from './observe.js';

export interface AuditReport {
  readonly resolution: Resolution;
  readonly running: readonly RunningCoredns[];
  readonly findings: readonly Finding[];
  /** The guarded objects that still carry a break-glass annotation. */
  readonly breakGlass: readonly { readonly object: ObjectId; readonly reason: string }[];
  readonly exceptions: readonly (Exception & { readonly expired: boolean })[];
  /** The control planes of other clusters that were judged. */
  readonly tenants: readonly ObjectId[];
  readonly observed: ObservedService | undefined;
  /** What the audit could not look at, and why. */
  readonly unchecked: readonly string[];
  /** Whether DNS would come back if every DNS pod died now. */
  readonly recovery?: Recovery;
  /** How many the running guard has seen begin. */
  readonly outages?: number;
}

/** What an audit has gathered. */
export interface Survey extends Partial<ObserverResult> {
  readonly view: ClusterView;
  readonly unchecked: readonly string[];
}

function jobOf({ view: cluster, observed }: Survey): JobInput<'audit'> {
  if (observed === undefined) return { cluster, observed };
  const { id, hasNodes, endpoints, rollouts, query, failedNames, wasServiceDeleted } = observed;
  return { cluster, observed: { id, hasNodes, endpoints, rollouts, query, failedNames, wasServiceDeleted } };
}

function reportOf(
  { view: cluster, observed, unchecked }: Survey,
  findings: Finding[],
  settings: Settings,
): AuditReport {
  const world = worldOf(settings, cluster);
  const today = currentDay();
  return {
    resolution: world.resolution,
    running: runningCoredns(world),
    findings: findings.sort((a, b) => Number(isDenial(b)) - Number(isDenial(a))),
    tenants: cluster.objects.all().filter(isControlPlane),
    exceptions: settings.exceptions.map((each) => ({ ...each, expired: isExpired(each, today) })),
    observed,
    unchecked,
    breakGlass: cluster.objects.all().flatMap((object) => {
      const reason = object.metadata.annotations.get(BREAK_GLASS_ANNOTATION);
      return reason === undefined || !world.scope.mayGuard(object) ? [] : { object, reason };
    }),
  };
}

export const auditReport = (survey: Survey, settings: Settings): AuditReport =>
  reportOf(survey, runJob('audit', jobOf(survey), settings), settings);

export async function auditReportBy(
  engine: Engine,
  survey: Survey,
  settings: Settings,
): Promise<AuditReport> {
  const findings = await engine('audit', jobOf(survey), settings);
  const recovery = await engine('recovery', { cluster: survey.view, findings }, settings);
  return { ...reportOf(survey, findings, settings), recovery };
}
