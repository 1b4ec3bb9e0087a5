import { changing } from '../release.js';
import { line, type PluginSpec } from '../setup/spec.js';
import { oneOf } from '../setup/values.js';
import { address, checkListener, servesHttp } from './endpoints.js';

export const ready: PluginSpec = {
  since: '1.5.0',
  effect: 'none',
  args: address,
  repeat: 'error',
  block: changing('unread', ['1.12.2', 'options']),
  otherLines: changing('ignored', ['1.14.4', 'error']),
  checkAll: checkListener('goes on'),
  options: { monitor: { since: '1.12.2', args: line(oneOf(['until-ready', 'continuously'])) } },
  configure: servesHttp(':8181', '/ready'),
};
