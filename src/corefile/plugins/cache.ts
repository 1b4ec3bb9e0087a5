import { parseDuration, parseInteger, SECOND } from '../../go/numbers.js';
import { changing } from '../release.js';
import type { Line } from '../setup/line.js';
import {
  lastOption,
  line,
  many,
  optional,
  type OptionSpec,
  type PluginSpec,
  type Use,
} from '../setup/spec.js';
import { duration, integer, oneOf, satisfying, text, zone } from '../setup/values.js';
import { flag, zones } from './common.js';
import { transparent } from './configuring.js';

const notNegative = duration({ min: '0s' });
const shortWait = duration({ min: '0s', max: '5m' });
const maxTtl = optional(integer({ min: 1 }));

const capacity: OptionSpec = {
  args: changing(line(integer(), maxTtl, many(text)), [
    '1.2.3',
    line(integer(), maxTtl, optional(integer({ min: 0 })), many(text)),
  ]),
};

const percentage = satisfying('a percentage from 10% to 90%', (word) => {
  const value = word.endsWith('%') ? parseInteger(word.slice(0, -1)) : undefined;
  return value !== undefined && value >= 10 && value <= 90;
});

const staleFor = optional(notNegative);
const staleMode = optional(oneOf(['immediate', 'verify'], { ignoreCase: true }));
const staleTtl = optional(
  satisfying('a whole number of seconds that fits 32 bits, such as 30s', (word) => {
    const value = parseDuration(word) ?? -1;
    return value >= 0 && value % SECOND === 0 && value / SECOND < 2 ** 32;
  }),
);
const AFTER_MODE = {
  immediate: changing(line(), ['1.14.7', line(staleTtl, optional(shortWait))]),
  verify: changing(
    line(),
    ['1.14.4', line(optional(notNegative))],
    ['1.14.7', line(optional(notNegative), staleTtl, optional(shortWait))],
  ),
};

function checkAfterStaleMode(option: Line): void {
  const mode = option.args[1]?.text.toLowerCase();
  if (mode === 'immediate' || mode === 'verify')
    option.expect(option.release.pick(AFTER_MODE[mode]), option.args.slice(2));
}

/** Returns the zones that follow the TTL. A first argument that is not a whole number is a zone. */
function checkTtl(first: Line): Line['args'] {
  const [word, ...rest] = first.args;
  if (word === undefined || word.unknown === true) return rest;
  const ttl = parseInteger(word.text);
  if (ttl !== undefined && ttl <= 0)
    first.reject(word, 'use a TTL of at least 1 second, or remove the plugin to stop caching');
  if (ttl === undefined && /^\d+(\.\d+)?(ms|s|m|h|d)?[,;]?$/.test(word.text)) {
    first.lint(
      word,
      'is read as a zone, not as a TTL, so nothing is cached',
      'give whole seconds with no unit, as in cache 30',
    );
  }
  return ttl === undefined ? first.args : rest;
}

function checkCache(use: Use): void {
  const named = checkTtl(use.line);
  if (use.options.length === 0) return;
  // These two releases count the plugin's arguments when they mean to count the option's.
  if (named.length > 0 && !use.line.release.atLeast('1.11.1')) {
    lastOption(use, 'keepttl')?.conflict('with zones after "cache"', 'remove the zones or the option');
  }
  if (use.isFullyRead && lastOption(use, 'serve_stale') === undefined) {
    lastOption(use, 'serve_stale_policy')?.conflict('without serve_stale', 'add serve_stale');
  }
}

export const cache: PluginSpec = {
  effect: 'configured',
  args: zones,
  repeat: 'error',
  check: checkCache,
  options: {
    denial: { effect: 'none', ...capacity },
    disable: { effect: 'none', since: '1.9.4', args: line(oneOf(['success', 'denial']), many(zone)) },
    keepttl: { effect: 'none', since: '1.10.1', ...flag },
    prefetch: { effect: 'none', args: line(integer({ min: 0 }), optional(duration()), optional(percentage)) },
    serve_stale: {
      effect: 'tuning',
      since: '1.6.6',
      args: changing(line(staleFor), ['1.9.2', line(staleFor, staleMode, many(text))]),
      check: checkAfterStaleMode,
    },
    serve_stale_policy: {
      effect: 'tuning',
      since: '1.14.7',
      args: line(oneOf(['prefer_positive'], { ignoreCase: true })),
      once: true,
    },
    servfail: { effect: 'none', since: '1.9.4', args: line(shortWait) },
    success: { effect: 'none', ...capacity },
  },
  configure: transparent,
};
