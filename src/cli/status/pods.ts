// The pods of a report, as both formats of `status` show them.
import { isOutage } from '../../audit/audit-events.js';
import type { AuditReport } from '../../audit/report.js';
import type { Workload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import type { QueryResult } from '../../model/observations.js';

/** The running pods, counted by image. Undefined if they were not read. */
export function imageCounts(workload: Workload, { observed }: AuditReport) {
  const pods = observed?.rollouts.get(objectKey(workload))?.pods?.filter(({ isRunning }) => isRunning);
  if (pods === undefined) return undefined;
  return [...new Set(pods.map(({ image }) => image))].map((image) => {
    const same = pods.filter((pod) => pod.image === image);
    return {
      image: image ?? null,
      running: same.length,
      ready: same.filter(({ isReady }) => isReady).length,
    };
  });
}

/** The guard's last result, unless it is an answer from before an outage. */
export const currentQuery = ({ observed, findings }: AuditReport): QueryResult | undefined =>
  observed?.query?.isAnswered && findings.some(isOutage) ? undefined : observed?.query;
