import { clientTlsFiles } from '../setup/file-values.js';
import { fixedCount, oneOrMore, type PluginSpec } from '../setup/spec.js';
import { oneOf, zone } from '../setup/values.js';
import { fallthrough } from './common.js';
import {
  checkUpstreams,
  configureForwarder,
  overGrpc,
  policies,
  serverName,
  zoneAndUpstreams,
} from './forwarder.js';

export const grpc: PluginSpec = {
  since: '1.5.0',
  effect: 'configured',
  args: zoneAndUpstreams,
  repeat: 'error',
  check: checkUpstreams,
  options: {
    except: { effect: 'configured', args: oneOrMore(zone) },
    fallthrough: { since: '1.12.3', ...fallthrough },
    policy: { effect: 'configured', args: fixedCount(oneOf(policies)) },
    tls: { args: clientTlsFiles },
    tls_servername: serverName,
  },
  configure: ([use]) => [overGrpc(configureForwarder(use))],
};
