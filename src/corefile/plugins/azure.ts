import { fixedCount, type PluginSpec } from '../setup/spec.js';
import { oneOf } from '../setup/values.js';
import { fallthrough, setting } from './common.js';
import { zoneHolder } from './configuring.js';
import { checkDistinctZones, hostedZones, hostedZonesOf, refresh } from './hosted-zones.js';

export const azure: PluginSpec = {
  since: '1.6.2',
  args: hostedZones('RESOURCE_GROUP:ZONE'),
  check: checkDistinctZones,
  repeat: 'allowed',
  options: {
    access: { since: '1.6.8', args: fixedCount(oneOf(['public', 'private'])) },
    client: setting,
    environment: setting,
    fallthrough,
    refresh: { since: '1.15.0', ...refresh },
    secret: setting,
    subscription: setting,
    tenant: setting,
  },
  configure: (uses) => zoneHolder(uses, hostedZonesOf(uses, 1)),
};
