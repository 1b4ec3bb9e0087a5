// The plugins that set up the process, and see no query.
import { parseDuration, SECOND } from '../../go/numbers.js';
import { changing } from '../release.js';
import { fixedCount, line, many, optional, type PluginSpec } from '../setup/spec.js';
import { any, duration, oneOf, satisfying, text } from '../setup/values.js';
import { transparent } from './configuring.js';

const jitter = duration({ min: '1s' });
const jitterOrNone = satisfying(`0, or ${jitter.expects}`, (word) => {
  const value = parseDuration(word) ?? -1;
  return value === 0 || value >= SECOND;
});
const reloadInterval = optional(duration({ min: '2s' }));

export const reload: PluginSpec = {
  effect: 'none',
  args: changing(line(reloadInterval, optional(jitter)), [
    '1.14.2',
    line(reloadInterval, optional(jitterOrNone)),
  ]),
  repeat: 'unread',
  configure: transparent,
};

export const root: PluginSpec = {
  args: fixedCount(any('a directory')),
  repeat: 'allowed',
  configure: transparent,
};

export const on: PluginSpec = {
  args: line(oneOf(['startup', 'shutdown', 'certrenew'], { ignoreCase: true }), any('a command'), many(text)),
  repeat: 'allowed',
  configure: transparent,
};
