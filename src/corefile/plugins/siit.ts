import { fixedCount, line, type PluginSpec } from '../setup/spec.js';
import { ip } from '../setup/values.js';
import { opaque } from './configuring.js';
import { translationPrefix } from './dns64.js';

export const siit: PluginSpec = {
  since: '1.15.0',
  isUnconfirmed: true,
  args: line(),
  repeat: 'allowed',
  options: { eam: { args: line(ip, ip) }, ipv6_prefix: { args: fixedCount(translationPrefix) } },
  configure: ([use]) => [{ ...opaque(use, undefined, 'it may make A records of AAAA ones'), types: ['A'] }],
};
