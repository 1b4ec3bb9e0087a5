import { parseCIDR, type Cidr } from '../../go/net.js';
import type { AclPolicy, PluginConfig } from '../config.js';
import { changing } from '../release.js';
import type { Line, Value } from '../setup/line.js';
import { recordType } from '../setup/record-values.js';
import { line, many, type OptionSpec, type PluginSpec, type Uses } from '../setup/spec.js';
import { isCIDR, isIP, oneOf, satisfying, text } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { zones } from './common.js';
import { hasUnknown, originOf, undecided, zonesOf, zonesOfAll } from './configuring.js';

const sectionName = oneOf(['type', 'net'], { ignoreCase: true });
const source = satisfying('an IP address, a network such as 192.0.2.0/24, or *', (word, release) =>
  word.includes('/') ? isCIDR(word, release) : isIP(word, release),
);

function sectionValue({ text: word }: Token): Value | undefined {
  const name = word.toLowerCase();
  return name === 'type' ? recordType : name === 'net' ? source : undefined;
}

/** `[type QTYPE...] [net SOURCE...]`, in any order. Nothing after a `*` is looked at. */
function checkRule(rule: Line): void {
  const [first] = rule.args;
  if (first === undefined || sectionName.read(first, rule) === undefined) return;
  let value: Value | undefined;
  for (const [at, word] of rule.args.entries()) {
    const section = sectionValue(word);
    if (section === undefined) {
      if (word.text === '*') value = undefined;
      // A variable could be the name of the next section.
      else if (value !== undefined && !rule.check(value, word) && word.unknown === true) return;
      continue;
    }
    value = section;
    const next = rule.args[at + 1];
    if (next === undefined || sectionValue(next) !== undefined) {
      rule.reject(word, `follow it with ${section.expects}`, { complaint: 'has no value' });
    }
  }
}

const rule: OptionSpec = { effect: 'configured', args: line(many(text)), check: checkRule };

const ACTIONS = ['allow', 'block', 'filter', 'drop'] as const;

/** The values of every `type` or `net` section of a line. Undefined for all: there is none, or one has a `*`. */
function valuesOf({ args }: Line, section: Value): string[] | undefined {
  let current: Value | undefined;
  const values = args.flatMap((word) => {
    const opened = sectionValue(word);
    current = opened ?? current;
    return opened === undefined && current === section ? word.text : [];
  });
  return values.length === 0 || values.includes('*') ? undefined : values;
}

function toNetwork(word: string): Cidr[] {
  const network = parseCIDR(word.includes('/') ? word : `${word}/${word.includes(':') ? 128 : 32}`);
  return network === undefined ? [] : [network];
}

function readPolicy(option: Line): AclPolicy {
  const types = valuesOf(option, recordType);
  return {
    at: option.head,
    action: ACTIONS.find((action) => action === option.name) ?? 'allow',
    // CoreDNS stores `*` as the type None.
    types: types?.includes('None') === true ? undefined : types,
    networks: valuesOf(option, source)?.flatMap(toNetwork),
  };
}

function configureAcl(uses: Uses): PluginConfig[] {
  const rules = [];
  for (const use of uses) {
    const guarded = zonesOf(use);
    if (guarded === undefined || use.options.some(({ args }) => hasUnknown(args)))
      return [undecided(use, zonesOfAll(uses))];
    rules.push({ zones: guarded, policies: use.options.map(readPolicy) });
  }
  return [{ kind: 'acl', ...originOf(uses[0]), rules }];
}

export const acl: PluginSpec = {
  since: '1.6.4',
  effect: 'configured',
  follows: changing('dns64', ['1.14.2', 'rewrite'], ['1.14.7', 'autopath']),
  args: zones,
  repeat: 'allowed',
  optionsIgnoreCase: true,
  options: {
    allow: rule,
    block: rule,
    drop: { since: '1.10.1', ...rule },
    filter: { since: '1.8.2', ...rule },
  },
  configure: configureAcl,
};
