import { parseIP, type IpAddress } from '../../go/net.js';
import type { PluginConfig } from '../config.js';
import { changing, type Release } from '../release.js';
import type { Line, Value } from '../setup/line.js';
import { lastOption, oneOrMore, type PluginSpec, type Uses } from '../setup/spec.js';
import { isIP } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { hasUnknown, originOf } from './configuring.js';
import { isAlwaysLocal } from './endpoints.js';

// Linux allows 15 bytes. A name without a letter is a mistyped address.
const INTERFACE_NAME = /^(?=.*[a-z])[\w.@-]{1,15}$/i;

const isBindable = (text: string, release: Release): boolean =>
  isIP(text, release) || (INTERFACE_NAME.test(text) && release.atLeast('1.8.4'));

const addressOrInterface: Value = {
  expects: 'an IP address or the name of an interface',
  check(word, at) {
    if (isBindable(word.text, at.release)) return;
    at.reject(word, at.release.atLeast('1.8.4') ? `use ${addressOrInterface.expects}` : 'use an IP address');
  },
};

/** One warning speaks for the whole line. */
function doubtPresence(at: Line): void {
  const mayBeAbsent = ({ text, unknown }: Token) =>
    unknown !== true &&
    isBindable(text, at.release) &&
    (isIP(text, at.release) ? at.name === 'bind' && !isAlwaysLocal(text) : text !== 'lo');
  const [first, ...more] = at.args.filter(mayBeAbsent);
  if (first === undefined) return;
  const others = more.length === 0 ? '' : `, like ${more.length} more on its line`;
  at.doubt(
    first,
    `may not exist in the pod${others}, and CoreDNS exits without it`,
    `make sure that every CoreDNS pod has ${more.length === 0 ? 'it' : 'them'}`,
  );
}

const LOOPBACK_ADDRESSES = ['127.0.0.1', '::1'];

function withLoopbackSpelledOut(words: readonly Token[]): string[] {
  return words.flatMap((word) => (word.text === 'lo' ? LOOPBACK_ADDRESSES : word.text));
}

/** Its uses add up. CoreDNS compares an `except` as text, so another spelling of an address takes nothing off. */
function configureBind(uses: Uses): PluginConfig[] {
  const addresses: IpAddress[] = [];
  const unresolved: string[] = [];
  for (const use of uses) {
    const exceptions = lastOption(use, 'except')?.args ?? [];
    const excepted = new Set(withLoopbackSpelledOut(exceptions));
    const exceptsVariable = hasUnknown(exceptions);
    const exceptsInterface = [...excepted].some((each) => parseIP(each) === undefined);
    for (const name of withLoopbackSpelledOut(use.line.args).filter((each) => !excepted.has(each))) {
      const parsed = parseIP(name);
      if (parsed === undefined || exceptsVariable || (exceptsInterface && !isAlwaysLocal(name)))
        unresolved.push(name);
      else addresses.push(parsed);
    }
  }
  return [{ kind: 'bind', ...originOf(uses[0]), addresses, unresolved }];
}

export const bind: PluginSpec = {
  effect: 'configured',
  args: oneOrMore(addressOrInterface),
  repeat: 'allowed',
  block: changing('unread', ['1.8.4', 'options']),
  check: (use) => doubtPresence(use.line),
  options: { except: { since: '1.8.4', args: oneOrMore(addressOrInterface), check: doubtPresence } },
  configure: configureBind,
};
