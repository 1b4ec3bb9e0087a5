// Every write may pass and DNS still be down: a deletion, a role, a full node or a registry can do that.
import type { ObservedService } from '../../model/observations.js';
import type { World } from '../../model/world.js';
import {
  lostService,
  missingConfigMaps,
  noServer,
  noServiceNames,
  serviceGap,
} from '../outage/path-faults.js';
import { failedQuery, noReadyEndpoint } from '../outage/pod-faults.js';
import { type Check, defineRule, type Fault } from '../rule.js';

/** What the stored objects show. Unlike a symptom, it does not pass by itself. */
export function outageCauses(observed: ObservedService, world: World): Fault[] {
  const broken = [
    lostService(observed, world),
    noServer(observed, world) ?? serviceGap(observed, world) ?? noServiceNames(observed, world),
  ].filter((fault) => fault !== undefined);
  return [...broken, ...missingConfigMaps(observed, world)];
}

const check: Check<ObservedService> = (observed, world) => {
  const causes = outageCauses(observed, world);
  // Where a cause is known, its symptoms would only repeat it.
  if (causes.some(({ isMinor }) => !isMinor)) return causes;
  const symptom = noReadyEndpoint(observed, world) ?? failedQuery(observed, world);
  return symptom ? [symptom, ...causes] : causes;
};

export const dnsOutage = defineRule({
  id: 'dns-outage',
  title: 'DNS is down now',
  severity: 'deny',
  on: { observed: check },
});
