import { splitHostPort } from '../../go/net.js';
import type { ForwardConfig, OpaqueConfig, PluginConfig } from '../config.js';
import { clientTlsFiles } from '../setup/file-values.js';
import type { Line } from '../setup/line.js';
import {
  fixedCount,
  lastOption,
  line,
  many,
  oneOrMore,
  optional,
  type PluginSpec,
  type Use,
  type Uses,
} from '../setup/spec.js';
import { any, duration, integer, oneOf, satisfying, text, zone } from '../setup/values.js';
import { bareFlag } from './common.js';
import { checkUpstreams, configureForwarder, overGrpc, policies, zoneAndUpstreams } from './forwarder.js';

const proxyProtocol = oneOf(['dns', 'grpc']);

function checkProxyProtocol(option: Line): void {
  const [protocol, ...rest] = option.args;
  const name = protocol && proxyProtocol.read(protocol, option);
  if (name === 'dns') option.expect(line(optional(oneOf(['force_tcp'])), many(text)), rest);
  if (name === 'grpc' && rest[0]?.text !== 'insecure') option.expect(clientTlsFiles, rest);
}

function configureProxy(use: Use): ForwardConfig | OpaqueConfig {
  const config = configureForwarder(use);
  const [protocol, mode] = lastOption(use, 'protocol')?.args ?? [];
  if (protocol?.text === 'grpc') return overGrpc(config);
  return config.kind === 'forward' && mode?.text === 'force_tcp'
    ? { ...config, forcedProtocol: 'tcp' }
    : config;
}

/** Unlike forward, proxy picks the longest zone that matches. One that is not known could be the longest. */
function longestFirst(uses: Uses): PluginConfig[] {
  const rank = (config: ForwardConfig | OpaqueConfig) =>
    config.kind === 'forward' ? config.zone.length : Number.MAX_SAFE_INTEGER;
  return uses.map(configureProxy).sort((one, other) => rank(other) - rank(one));
}

export const proxy: PluginSpec = {
  removedIn: '1.5.0',
  effect: 'configured',
  instead: 'replace proxy with forward',
  args: zoneAndUpstreams,
  repeat: 'allowed',
  check: checkUpstreams,
  options: {
    except: { effect: 'configured', args: oneOrMore(zone) },
    fail_timeout: { args: fixedCount(duration()) },
    health_check: {
      args: fixedCount(
        satisfying('PATH:PORT', (word) => splitHostPort(word) !== undefined),
        optional(duration()),
      ),
    },
    max_fails: { args: fixedCount(integer()) },
    policy: { effect: 'configured', args: fixedCount(oneOf([...policies, 'least_conn', 'first'])) },
    protocol: { args: line(any(proxyProtocol.expects), many(text)), check: checkProxyProtocol },
    spray: bareFlag,
  },
  configure: longestFirst,
};
