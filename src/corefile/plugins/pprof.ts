import { line, optional, type PluginSpec } from '../setup/spec.js';
import { integer } from '../setup/values.js';
import { address, checkListener, servesHttp } from './endpoints.js';

export const pprof: PluginSpec = {
  effect: 'none',
  args: address,
  repeat: 'error',
  checkAll: checkListener('exits'),
  options: { block: { since: '1.5.0', args: line(optional(integer())) } },
  configure: servesHttp('localhost:6053', '/debug/pprof/'),
};
