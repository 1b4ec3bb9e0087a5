// The plugins that tune how a server listens.
import { parseInteger } from '../../go/numbers.js';
import { changing } from '../release.js';
import { line, many, optional, type OptionSpec, type PluginSpec, type Use } from '../setup/spec.js';
import { cidr, duration, integer, oneOf, satisfying } from '../setup/values.js';
import { splitScheme } from '../zones.js';
import { anything, flag } from './common.js';
import { transparent } from './configuring.js';

const timeout: OptionSpec = { args: line(duration({ min: '1s', max: '24h', bareSeconds: true })) };
const queryLimit = satisfying('a whole number of at least 1, or -1 for no limit', (word) => {
  const value = parseInteger(word) ?? 0;
  return value >= 1 || value === -1;
});

function limit(min: number): OptionSpec {
  return { args: line(integer({ min })), once: true };
}

function checkPlainDnsOnly(uses: readonly Use[]): void {
  const first = uses[0]?.line;
  if (
    first?.context.block.keys.some((key) => splitScheme(key.text, first.release).scheme !== 'dns') === true
  ) {
    first.conflict('in a block that is not plain DNS', 'remove it from this block');
  }
}

export const multisocket: PluginSpec = {
  since: '1.12.0',
  effect: 'none',
  args: changing(line(optional(integer({ min: 1 }))), [
    '1.13.2',
    line(optional(integer({ min: 1, max: 1024 }))),
  ]),
  repeat: 'error',
  configure: transparent,
};

export const shed: PluginSpec = {
  since: '1.14.7',
  effect: 'tuning',
  args: line(),
  repeat: 'error',
  block: 'options',
  checkAll: checkPlainDnsOnly,
  configure: transparent,
};

export const timeouts: PluginSpec = {
  since: '1.10.1',
  effect: 'tuning',
  args: line(),
  repeat: 'allowed',
  check(use) {
    if (use.isFullyRead && use.options.length === 0)
      use.line.conflict('without an option', 'set read, write or idle');
  },
  options: {
    idle: timeout,
    maxtcpqueries: { since: '1.14.7', args: line(queryLimit) },
    read: timeout,
    write: timeout,
  },
  configure: transparent,
};

export const quic: PluginSpec = {
  since: '1.12.2',
  effect: 'tuning',
  args: line(),
  repeat: 'unread',
  options: {
    // Its argument was not read in the source.
    max_connections: { since: '1.15.0', args: anything },
    max_streams: limit(1),
    worker_pool_size: limit(1),
  },
  configure: transparent,
};

export const grpcServer: PluginSpec = {
  since: '1.14.0',
  effect: 'tuning',
  args: line(),
  repeat: 'unread',
  options: { max_connections: limit(0), max_streams: limit(0) },
  configure: transparent,
};

export const https: PluginSpec = {
  since: '1.14.0',
  effect: 'tuning',
  args: line(),
  repeat: 'unread',
  options: { max_connections: limit(0), max_streams: { since: '1.15.0', ...limit(0) } },
  configure: transparent,
};

export const https3: PluginSpec = {
  since: '1.14.0',
  effect: 'tuning',
  args: line(),
  repeat: 'unread',
  options: { max_connections: { since: '1.14.7', ...limit(0) }, max_streams: limit(0) },
  configure: transparent,
};

export const proxyproto: PluginSpec = {
  since: '1.14.2',
  args: line(),
  repeat: 'allowed',
  options: {
    allow: { args: line(many(cidr)) },
    default: { args: line(oneOf(['use', 'ignore', 'reject', 'skip'], { ignoreCase: true })) },
    tlv_metadata: { since: '1.15.0', ...flag },
    udp_session_tracking: {
      effect: 'tuning',
      since: '1.14.3',
      args: line(duration(), optional(integer({ min: 1 }))),
    },
  },
  configure: transparent,
};
