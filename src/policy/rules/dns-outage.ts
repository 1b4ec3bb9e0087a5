// Every write may pass and DNS still be down: a deletion, a role, a full node or a registry can do that.
import type { ObservedService } from '../../model/observations.js';
import {
  lostService,
  missingConfigMaps,
  noServer,
  noServiceNames,
  serviceGap,
} from '../outage/path-faults.js';
import { failedQuery, noReadyEndpoint, rolloutWarnings } from '../outage/pod-faults.js';
import { type Check, defineRule } from '../rule.js';

const check: Check<ObservedService> = (observed, world) => {
  const unmountable = missingConfigMaps(observed, world);
  const broken = [
    lostService(observed, world),
    noServer(observed, world) ?? serviceGap(observed, world) ?? noServiceNames(observed, world),
  ].filter((fault) => fault !== undefined);
  const causes = [...broken, ...unmountable];
  // Where a cause is known, its symptoms would only repeat it.
  if (causes.some(({ isMinor }) => !isMinor)) return causes;
  const symptom = noReadyEndpoint(observed, world) ?? failedQuery(observed, world);
  return symptom ? [symptom, ...causes] : [...causes, ...rolloutWarnings(observed)];
};

export const dnsOutage = defineRule({
  id: 'dns-outage',
  title: 'DNS is down now',
  severity: 'deny',
  on: { observed: check },
});
