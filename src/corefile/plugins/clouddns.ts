import type { PluginSpec } from '../setup/spec.js';
import { anything, fallthrough, setting, upstream } from './common.js';
import { zoneHolder } from './configuring.js';
import { checkDistinctZones, hostedZones, hostedZonesOf } from './hosted-zones.js';

export const clouddns: PluginSpec = {
  since: '1.6.3',
  args: hostedZones('ZONE:PROJECT_ID:HOSTED_ZONE_NAME'),
  check: checkDistinctZones,
  repeat: 'allowed',
  options: {
    credentials: setting,
    // The arguments of these two were not read in the source.
    endpoint: { since: '1.15.0', args: anything },
    refresh: { effect: 'none', since: '1.15.0', args: anything },
    fallthrough,
    upstream: { ...upstream, obsoleteFrom: '1.6.3' },
  },
  configure: (uses) => uses.flatMap((use) => zoneHolder([use], hostedZonesOf([use], 0))),
};
