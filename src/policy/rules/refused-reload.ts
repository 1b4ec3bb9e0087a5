// A pod that refuses a Corefile stays Ready and answers from the earlier one. DNS ends when the pods restart.
import { objectKey } from '../../kube/types.js';
import { cannotStart, locate } from '../../model/corefile.js';
import type { ObservedService } from '../../model/observations.js';
import type { Backend } from '../../model/path/service-path.js';
import { abridged } from '../../text/abridged.js';
import { kubectlIn, labelOf, RESTORE } from '../outage/fault.js';
import { defineRule, type Fault } from '../rule.js';

export function reloadFaults({ workload, pod }: Backend, { rollouts }: ObservedService): Fault[] {
  // A rollout is replacing the others. If the new pods cannot start either, it is stuck.
  const pods = rollouts.get(objectKey(workload))?.pods?.filter(({ isCurrent }) => isCurrent) ?? [];
  const identity = objectKey(workload);
  const place = pod?.corefile ? locate(pod.corefile).place : { object: workload, path: '' };
  const [refusal, stale] = ['refused', 'needs-restart'].map(
    (state) => pods.find(({ corefile }) => corefile?.state === state)?.corefile?.detail,
  );
  if (refusal !== undefined) {
    const message = `Pods of ${labelOf(workload)} refused the stored Corefile, and still answer from an earlier one. CoreDNS said: ${abridged(refusal)}. Do not restart them, since new pods may not start. Correct the Corefile. ${RESTORE}`;
    return [{ identity, place, message }];
  }
  if (stale === undefined) return [];
  const restart = kubectlIn(workload, `rollout restart ${workload.kind.toLowerCase()}/${workload.name}`);
  const isFatal = pod?.corefile !== undefined && cannotStart(pod.corefile);
  const fix = isFatal
    ? `Do not restart it, since that Corefile does not start. ${RESTORE}`
    : `Run ${restart}.`;
  const message = `A pod of ${labelOf(workload)} will not load the stored Corefile: ${stale}. ${fix}`;
  return [{ identity, place, message, isMinor: true }];
}

export const refusedReload = defineRule({
  id: 'refused-reload',
  title: 'Running pods did not load the stored Corefile',
  severity: 'deny',
  on: { observed: (observed) => observed.backends.flatMap((backend) => reloadFaults(backend, observed)) },
});
