// Old pods hide a rollout that gets nowhere, for as long as they live.
import { objectKey } from '../../kube/types.js';
import type { ObservedService } from '../../model/observations.js';
import { type Backend, isRunning } from '../../model/path/service-path.js';
import { corednsContainer } from '../../model/scope.js';
import type { World } from '../../model/world.js';
import { quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { kubectlIn, labelOf, RESTORE } from '../outage/fault.js';
import { hasNoReadyEndpoint, lastingCause } from '../outage/pod-faults.js';
import { type Check, defineRule, type Fault } from '../rule.js';

const MAX_IMAGES = 3;

function otherImages({ workload }: Backend, { rollouts }: ObservedService): string | undefined {
  const wanted = corednsContainer(workload.pod)?.image;
  const running = rollouts.get(objectKey(workload))?.pods?.filter((pod) => pod.isRunning) ?? [];
  const others = [...new Set(running.flatMap(({ image }) => (image === wanted ? [] : (image ?? []))))];
  if (others.length === 0 || !workload.rolloutComplete) return undefined;
  return `${labelOf(workload)} names ${quoted(wanted ?? '')}, but has pods that run ${listOf(others.slice(0, MAX_IMAGES).map(quoted), 'and')}. A mutating webhook may change them: see ${kubectlIn(workload, 'get pods -o yaml')}.`;
}

function faultsOf(backend: Backend, observed: ObservedService, world: World): Fault[] {
  const { workload } = backend;
  const about = { identity: objectKey(workload), place: { object: workload, path: '' } };
  const cause = lastingCause(backend, observed, world);
  if (cause !== undefined && observed.rollouts.get(objectKey(workload))?.isUnderWay)
    return [{ ...about, message: `The rollout of ${labelOf(workload)} is stuck. ${cause} ${RESTORE}` }];
  const message = cause ? `${labelOf(workload)} lacks a ready pod. ${cause}` : otherImages(backend, observed);
  return message === undefined ? [] : [{ ...about, message, isMinor: true }];
}

// Where no pod is ready, `dns-outage` gives the cause.
const check: Check<ObservedService> = (observed, world) =>
  hasNoReadyEndpoint(observed)
    ? []
    : observed.backends.filter(isRunning).flatMap((backend) => faultsOf(backend, observed, world));

export const stuckRollout = defineRule({
  id: 'stuck-rollout',
  title: 'A rollout of CoreDNS gets nowhere',
  severity: 'deny',
  on: { observed: check },
});
