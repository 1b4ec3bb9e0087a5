// The dry run of the next pod, for `status` and `check`.
import { isDeepStrictEqual } from 'node:util';
import { dryRunNextPod } from '../cluster/next-pod.js';
import type { Requester } from '../cluster/reads.js';
import type { Change } from '../kube/change.js';
import type { Workload } from '../kube/kinds/index.js';
import type { DryRun } from '../kube/next-pod.js';
import { POD_SPEC_PATH } from '../kube/pod-template.js';
import { objectKey } from '../kube/types.js';
import { runningCoredns } from '../model/running.js';
import { workloadName } from '../model/workload.js';
import { type World, worldsOf } from '../model/world.js';
import type { Finding } from '../policy/finding.js';
import { type Recovery, recoveryOf, weighedDryRun } from '../policy/recovery.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import { READ_DEADLINE_MS } from './environment.js';

export async function askRecovery(
  api: Requester,
  world: World,
  findings: readonly Finding[],
): Promise<Recovery> {
  const dryRuns = runningCoredns(world).map(
    async ({ workload }) =>
      [objectKey(workload), await dryRunNextPod(api, workload, READ_DEADLINE_MS)] as const,
  );
  return recoveryOf(world, findings, new Map(await Promise.all(dryRuns)));
}

// Admission reads these from the cluster, where the change has not yet put them.
const ADMISSION_KINDS = ['Namespace', 'ServiceAccount', 'PriorityClass', 'LimitRange', 'ResourceQuota'];

export interface NextPods {
  readonly findings: readonly Finding[];
  /** Sentences about the pods that could not be tried. */
  readonly unchecked: readonly string[];
}

/** For each CoreDNS that a change writes. `rawOf` gives its manifest, with any tag that was filled in. */
export async function checkNextPods(
  api: Requester,
  change: Change,
  settings: Settings,
  rawOf: (workload: Workload) => unknown,
): Promise<NextPods> {
  const { before, after, written, deleted } = worldsOf(change, settings);
  const pending = [
    ...written.filter((each) => !isDeepStrictEqual(each, before.objects.find(each))),
    ...deleted,
  ].find(
    ({ kind, namespace }) =>
      ADMISSION_KINDS.includes(kind) && (namespace === '' || after.scope.namespaces.includes(namespace)),
  );
  const dryRunOf = async (workload: Workload): Promise<DryRun> => {
    const dryRun = await dryRunNextPod(api, workload, READ_DEADLINE_MS, rawOf(workload));
    if (dryRun.outcome !== 'refused' || pending === undefined) return weighedDryRun(dryRun, workload, after);
    return {
      outcome: 'unknown',
      reason: `${printable(objectKey(pending))} is not applied yet, and without it: ${dryRun.reason}`,
    };
  };
  const workloads = runningCoredns(after)
    .map(({ workload }) => workload)
    .filter(
      (workload) =>
        settings.rules['pod-placement'] !== 'off' &&
        written.includes(workload) &&
        rawOf(workload) !== undefined,
    );
  const results = await Promise.all(
    workloads.map(async (workload) => ({ workload, ...(await dryRunOf(workload)) })),
  );
  return {
    findings: results.flatMap((each) =>
      each.outcome === 'refused' ? refusalFinding(each.workload, each.reason) : [],
    ),
    unchecked: results.flatMap((each) =>
      each.outcome === 'unknown'
        ? `The next pod of ${workloadName(each.workload)} was not tried: ${each.reason}.`
        : [],
    ),
  };
}

const refusalFinding = (workload: Workload, reason: string): Finding => ({
  rule: 'pod-placement',
  identity: 'dry run',
  severity: 'warn',
  standingSeverity: 'warn',
  introduced: true,
  place: { object: workload, path: POD_SPEC_PATH },
  message: `In a dry run, the API server refuses the next pod of ${workloadName(workload)}: ${reason}. Change the pod, or what refuses it.`,
});
