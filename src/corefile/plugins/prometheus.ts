import { changing } from '../release.js';
import { line, type PluginSpec } from '../setup/spec.js';
import { any } from '../setup/values.js';
import { flag } from './common.js';
import { address, checkListener, servesHttp } from './endpoints.js';

export const prometheus: PluginSpec = {
  effect: 'none',
  args: address,
  repeat: 'error',
  block: changing('unread', ['1.14.3', 'options']),
  checkAll: checkListener('goes on'),
  options: {
    runtime_metrics: { since: '1.14.3', ...flag },
    tls: { since: '1.14.3', args: line(any('the path of a web configuration file')), once: true },
  },
  configure: servesHttp('localhost:9153', '/metrics'),
};
