import { isLoopback, isUnspecified, parseIP, parsePort, splitHostPort } from '../go/net.js';
import { changing } from '../release.js';
import { line, optional, type PluginTable, type Use } from '../setup/spec.js';
import { any, duration, integer, oneOf, satisfying } from '../setup/values.js';
import { flag } from './common.js';

const address = line(
  optional(satisfying('host:port, such as :8080', (word) => splitHostPort(word) !== undefined)),
);

/** Loopback and wildcard addresses are in every pod. */
export function isAlwaysLocal(host: string): boolean {
  const ip = parseIP(host);
  return ip !== undefined && (isLoopback(ip) || isUnspecified(ip));
}

/** Only the last address given is listened on. Where that fails, some plugins exit and some go without. */
function checkListener(onFailure: 'exits' | 'goes on'): (uses: readonly Use[]) => void {
  return (uses) => {
    const first = uses.findLast((use) => use.line.args.length > 0)?.line;
    const word = first?.args[0];
    const parts = word === undefined || word.unknown === true ? undefined : splitHostPort(word.text);
    if (first === undefined || word === undefined || parts === undefined) return;
    const { host, port } = parts;
    const numbered = port === '' || parsePort(port) !== undefined;
    if (!numbered && !/^[a-z][a-z\d-]*$/i.test(port)) {
      const fix = 'use a port from 1 to 65535';
      if (onFailure === 'exits' && !first.scope.block.partial)
        first.reject(word, fix, { complaint: 'has a port that is not valid' });
      else first.lint(word, 'has a port that is not valid, so nothing listens', fix);
    } else if (
      onFailure === 'exits' &&
      !(numbered && (host === '' || host === 'localhost' || isAlwaysLocal(host)))
    ) {
      first.doubt(
        word,
        'may not exist in the pod, and CoreDNS exits if it cannot listen there',
        'give only a port, as in :8080',
      );
    }
  };
}

/** The plugins that serve HTTP. */
export const ENDPOINT_PLUGINS: PluginTable = {
  health: {
    args: address,
    repeat: 'allowed',
    checkAll: checkListener('exits'),
    options: { lameduck: { args: line(duration()) } },
  },
  ready: {
    since: '1.5.0',
    args: address,
    repeat: 'error',
    block: changing('unread', ['1.12.2', 'options']),
    otherLines: changing('ignored', ['1.14.4', 'error']),
    checkAll: checkListener('goes on'),
    options: { monitor: { since: '1.12.2', args: line(oneOf(['until-ready', 'continuously'])) } },
  },
  prometheus: {
    args: address,
    repeat: 'error',
    block: changing('unread', ['1.14.3', 'options']),
    checkAll: checkListener('goes on'),
    options: {
      runtime_metrics: { since: '1.14.3', ...flag },
      tls: { since: '1.14.3', args: line(any('the path of a web configuration file')), once: true },
    },
  },
  pprof: {
    args: address,
    repeat: 'error',
    checkAll: checkListener('exits'),
    options: { block: { since: '1.5.0', args: line(optional(integer())) } },
  },
};
