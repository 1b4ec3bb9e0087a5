import { line, type PluginSpec } from '../setup/spec.js';
import { duration } from '../setup/values.js';
import { address, checkListener, servesHttp } from './endpoints.js';

export const health: PluginSpec = {
  effect: 'none',
  args: address,
  repeat: 'allowed',
  // Its port could not be shared.
  oncePerProcess: { removedIn: '1.6.6' },
  checkAll: checkListener('exits'),
  options: { lameduck: { args: line(duration()) } },
  configure: servesHttp(':8080', '/health'),
};
