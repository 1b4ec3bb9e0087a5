import { changing } from '../release.js';
import type { Line, Value } from '../setup/line.js';
import { fixedCount, lastOption, line, many, type OptionSpec, type Use } from '../setup/spec.js';
import { ipWithOptionalPort, text, zone } from '../setup/values.js';
import { upstreamAddress } from './upstreams.js';

export const zones = line(many(zone));

/** Takes nothing, and objects to more on its line. */
export const flag: OptionSpec = { args: line() };

/** Takes nothing, so more on its line is read as the next option. */
export const bareFlag: OptionSpec = { args: fixedCount() };

export const fallthrough: OptionSpec = { effect: 'configured', args: zones };

/** Once named the resolvers for external names. CoreDNS now asks itself. */
export const upstream: OptionSpec = {
  effect: changing(undefined, ['1.6.0', 'none']),
  args: changing(line(many(upstreamAddress)), ['1.4.0', line(many(text))]),
  obsoleteFrom: '1.5.2',
};

export const transferPeer: Value = {
  expects: 'an IP address, or * for any',
  check(word, at) {
    if (word.text !== '*') at.check(ipWithOptionalPort, word);
  },
};

/** With any other first word, the second is read as the next option, and fails there. */
function checkTransferTo(option: Line): void {
  const [direction, ...peers] = option.args;
  if (direction === undefined || direction.unknown === true) return;
  if (direction.text === 'to') option.expect(line(many(transferPeer)), peers);
  else if (direction.text === 'from' || peers.length > 0)
    option.reject(direction, 'write "transfer to" and the addresses');
}

/** The option that the transfer plugin replaced. */
export const transferOption: OptionSpec = {
  args: line({ expects: '"to" and the addresses' }, many(text)),
  check: checkTransferTo,
  removedIn: '1.8.0',
  instead: 'use the transfer plugin',
};

export const setting: OptionSpec = { args: fixedCount(text) };

export const noReload: OptionSpec = {
  ...bareFlag,
  obsoleteFrom: '1.4.0',
  removedIn: '1.5.0',
  instead: 'write "reload 0"',
};

export function needs(name: string, fix: string): (use: Use) => void {
  return (use) => {
    if (use.isFullyRead && lastOption(use, name) === undefined)
      use.line.conflict(`without a "${name}" line`, fix);
  };
}

export const anything = line(many(text));
