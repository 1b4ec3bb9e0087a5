// The plugins that attach data or a deadline to a query, and pass it on.
import { neededFile } from '../setup/file-values.js';
import { line, optional, type PluginSpec } from '../setup/spec.js';
import { duration } from '../setup/values.js';
import { bareFlag, zones } from './common.js';
import { transparent } from './configuring.js';

export const metadata: PluginSpec = {
  args: zones,
  repeat: 'error',
  block: 'options',
  configure: transparent,
};

export const cancel: PluginSpec = {
  since: '1.5.0',
  effect: 'tuning',
  args: line(optional(duration({ min: '1ns' }))),
  repeat: 'allowed',
  configure: transparent,
};

export const geoip: PluginSpec = {
  since: '1.8.5',
  args: line(neededFile('the path of a GeoIP database')),
  repeat: 'error',
  options: { 'edns-subnet': { since: '1.9.2', ...bareFlag } },
  configure: transparent,
};
