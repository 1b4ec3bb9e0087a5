import { fixedCount, line, many, optional, type PluginSpec } from '../setup/spec.js';
import { any, text } from '../setup/values.js';
import { fallthrough, setting, upstream } from './common.js';
import { zoneHolder } from './configuring.js';
import { checkDistinctZones, hostedZones, hostedZonesOf, refresh } from './hosted-zones.js';

export const route53: PluginSpec = {
  args: hostedZones('ZONE:HOSTED_ZONE_ID'),
  check: checkDistinctZones,
  repeat: 'allowed',
  options: {
    aws_access_key: {
      args: line(any('a key id'), any('a secret key'), many(text)),
      obsoleteFrom: '1.9.2',
      instead: 'give the credentials through the environment or a role',
    },
    aws_endpoint: { since: '1.8.7', ...setting },
    credentials: { since: '1.2.3', args: fixedCount(any('a profile'), optional(text)) },
    fallthrough: { since: '1.2.3', ...fallthrough },
    refresh: { since: '1.6.2', ...refresh },
    upstream: { ...upstream, since: '1.2.3', obsoleteFrom: '1.4.0' },
  },
  configure: (uses) => uses.flatMap((use) => zoneHolder([use], hostedZonesOf([use], 0))),
};
