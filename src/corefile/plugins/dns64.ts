import { parseCIDR } from '../../go/net.js';
import type { PluginConfig } from '../config.js';
import { fixedCount, lastOption, line, optional, type PluginSpec, type Uses } from '../setup/spec.js';
import { satisfying } from '../setup/values.js';
import { bareFlag } from './common.js';
import { argumentsOf, originOf, undecided } from './configuring.js';

// RFC 6052. Before 1.15.0, dns64 took the steps of 8 in between too.
const PREFIX_LENGTHS = [32, 40, 48, 56, 64, 96];

export const translationPrefix = satisfying(
  'an IPv6 network of /32, /40, /48, /56, /64 or /96',
  (word, release) => {
    const { ip = [], prefix = 0 } = parseCIDR(word) ?? {};
    const isBetween = [72, 80, 88].includes(prefix) && !release.atLeast('1.15.0');
    return ip.length === 16 && (PREFIX_LENGTHS.includes(prefix) || isBetween);
  },
);

// Source: plugin/dns64/setup.go.
const WELL_KNOWN_PREFIX = '64:ff9b::/96';

function configureDns64(uses: Uses): PluginConfig[] {
  const has = (option: string) => uses.some((use) => lastOption(use, option) !== undefined);
  const written = uses.flatMap((use) => [...use.line.args, ...argumentsOf(use, 'prefix')]).at(-1);
  const prefix = parseCIDR(written?.text ?? WELL_KNOWN_PREFIX);
  if (prefix === undefined) return [{ ...undecided(uses[0]), types: ['AAAA'] }];
  return [
    {
      kind: 'dns64',
      ...originOf(uses[0]),
      prefix,
      translatesAll: has('translate_all'),
      servesIpv4Clients: has('allow_ipv4'),
    },
  ];
}

export const dns64: PluginSpec = {
  since: '1.7.0',
  effect: 'configured',
  args: line(optional(translationPrefix)),
  repeat: 'allowed',
  block: ({ args }) => (args.length === 1 ? 'unread' : 'options'),
  options: {
    allow_ipv4: { effect: 'configured', since: '1.8.7', ...bareFlag },
    prefix: { effect: 'configured', args: fixedCount(translationPrefix) },
    translate_all: { effect: 'configured', ...bareFlag },
  },
  configure: configureDns64,
};
