// The plugins that edit a message's flags, options or extra sections, and never its outcome.
import {
  line,
  many,
  oneOrMore,
  optional,
  type OptionSpec,
  type PluginSpec,
  type Use,
} from '../setup/spec.js';
import { integer, oneOf } from '../setup/values.js';
import { anything } from './common.js';
import { transparent } from './configuring.js';

const headerFlag = oneOf(['aa', 'ra', 'rd'], { ignoreCase: true });
const headerRule: OptionSpec = {
  since: '1.9.4',
  args: line(oneOf(['set', 'clear'], { ignoreCase: true }), headerFlag, many(headerFlag)),
};
const bareHeaderRule: OptionSpec = {
  args: oneOrMore(headerFlag),
  obsoleteFrom: '1.9.4',
  removedIn: '1.12.4',
  instead: 'put "response" before it',
};

function checkHeader({ line: first, options, isFullyRead }: Use): void {
  if (isFullyRead && options.length === 0 && first.context.block.count('header') === 1)
    first.conflict('without a rule', 'add one, or remove the plugin');
}

export const bufsize: PluginSpec = {
  since: '1.6.6',
  effect: 'tuning',
  args: line(optional(integer({ min: 512, max: 4096 }))),
  repeat: 'unread',
  configure: transparent,
};

export const minimal: PluginSpec = {
  since: '1.8.4',
  effect: 'tuning',
  args: line(),
  repeat: 'unread',
  block: 'refused',
  configure: transparent,
};

export const nsid: PluginSpec = { args: anything, repeat: 'error', configure: transparent };

export const header: PluginSpec = {
  since: '1.8.5',
  args: anything,
  repeat: 'unread',
  optionsIgnoreCase: true,
  check: checkHeader,
  options: { clear: bareHeaderRule, query: headerRule, response: headerRule, set: bareHeaderRule },
  configure: transparent,
};
