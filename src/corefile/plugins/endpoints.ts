// What the plugins that serve HTTP share.
import { isLoopback, isUnspecified, MAX_PORT, parseIP, parsePort, splitHostPort } from '../../go/net.js';
import type { PluginConfig } from '../config.js';
import type { Line } from '../setup/line.js';
import { lastOption, line, optional, type Use, type Uses } from '../setup/spec.js';
import { satisfying } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { originOf } from './configuring.js';

export const address = line(
  optional(satisfying('host:port, such as :8080', (word) => splitHostPort(word) !== undefined)),
);

/** Loopback and wildcard addresses are in every pod. */
export function isAlwaysLocal(host: string): boolean {
  const ip = parseIP(host);
  return ip !== undefined && (isLoopback(ip) || isUnspecified(ip));
}

const isInEveryPod = (host: string): boolean => host === '' || host === 'localhost' || isAlwaysLocal(host);

// Go looks a name up in /etc/services, which some images have.
const SERVICE_NAME = /^[a-z][a-z\d-]*$/i;

/** From 1.11.0, health also reads its address as a URL, where a port is all digits. */
const takesServiceNames = ({ name, release }: Line): boolean =>
  name !== 'health' || !release.atLeast('1.11.0');

function checkAddress(word: Token, first: Line, onFailure: 'exits' | 'goes on'): void {
  const { host = '', port = '' } = splitHostPort(word.text) ?? {};
  const numbered = port === '' || parsePort(port) !== undefined;
  const exits = onFailure === 'exits' && !first.context.block.partial;
  if (!numbered && !(takesServiceNames(first) && SERVICE_NAME.test(port))) {
    const fix = `use a port from 1 to ${MAX_PORT}`;
    if (exits) first.reject(word, fix, { complaint: 'has a port that is not valid' });
    else first.lint(word, 'has a port that is not valid, so nothing listens', fix);
  } else if (exits && !(numbered && isInEveryPod(host))) {
    first.doubt(
      word,
      'may not exist in the pod, and CoreDNS exits if it cannot listen there',
      'give only a port, as in :8080',
    );
  }
}

/** Only the last address given is listened on. Where that fails, some plugins exit and some go without. */
export function checkListener(onFailure: 'exits' | 'goes on'): (uses: readonly Use[]) => void {
  return (uses) => {
    const first = uses.findLast((use) => use.line.args.length > 0)?.line;
    const word = first?.args[0];
    if (first !== undefined && word !== undefined && word.unknown !== true)
      checkAddress(word, first, onFailure);
  };
}

/** The last address given is the one that is listened on. */
export function servesHttp(defaultAddress: string, path: string): (uses: Uses) => PluginConfig[] {
  return (uses) => {
    const use = uses.findLast((each) => each.line.args.length > 0) ?? uses[0];
    const { host = '', port = '' } = splitHostPort(use.line.args[0]?.text ?? defaultAddress) ?? {};
    const ip = parseIP(host);
    const number = parsePort(port);
    return [
      {
        kind: 'http-endpoint',
        ...originOf(use),
        host,
        // For port 0 the kernel picks one.
        port: number === 0 ? undefined : number,
        isLoopbackOnly: ip === undefined ? host === 'localhost' : isLoopback(ip),
        path,
        mayUseTls: lastOption(use, 'tls') !== undefined,
      },
    ];
  };
}
