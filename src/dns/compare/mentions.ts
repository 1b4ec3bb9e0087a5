// Everything by which a server block can tell one question from another.
import type {
  KubernetesConfig,
  NameMatch,
  PluginConfig,
  RewriteRule,
  ZoneContent,
} from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import type { Expression } from '../../go/expression-tree.js';
import { readExpression } from '../../go/expression.js';
import { type Cidr, parseCIDR, parseIP } from '../../go/net.js';
import { networksStartingWith } from '../client-prefix.js';
import { isReverseZone, under } from '../names.js';

export type Mention =
  | {
      readonly kind: 'key' | 'zone' | 'cluster-zone' | 'name' | 'type' | 'class' | 'protocol';
      readonly text: string;
    }
  /** `effect` is equal for two rules that do the same with what they match. */
  | { readonly kind: 'match'; readonly match: NameMatch; readonly effect: string }
  /** Names under `from` go on as names under `to`. */
  | { readonly kind: 'move'; readonly from: string; readonly to: string }
  /** `at` is the plugin's. */
  | { readonly kind: 'networks'; readonly networks: readonly Cidr[]; readonly at: Position };

type Named = Extract<Mention, { text: string }>['kind'];

const all = (kind: Named, texts: Iterable<string> = []): Mention[] =>
  Array.from(texts, (text) => ({ kind, text }));

const zoneOfSuffix = (suffix: string): string => suffix.replace(/^\.(?=.)/, '');

function ofMatch(match: NameMatch, effect = ''): Mention[] {
  if (match.how === 'exact') return all('name', [match.text]);
  if (match.how !== 'suffix') return [{ kind: 'match', match, effect }];
  const zone = all('zone', [zoneOfSuffix(match.text)]);
  return match.text.startsWith('.') ? zone : [...zone, { kind: 'match', match, effect }];
}

function ofRewrite(rule: RewriteRule): Mention[] {
  if (!('match' in rule)) return all(rule.field, [rule.from, rule.to]);
  if (rule.match === undefined) return [];
  const mentions = ofMatch(rule.match, `${rule.field} ${'to' in rule ? rule.to : ''}`);
  if (rule.field !== 'name' || rule.match.how !== 'suffix') return mentions;
  return [...mentions, { kind: 'move', from: zoneOfSuffix(rule.match.text), to: zoneOfSuffix(rule.to) }];
}

function ofKubernetes({ zones, namespaces = [] }: KubernetesConfig): Mention[] {
  const domains = zones.filter((zone) => !isReverseZone(zone));
  const labels = ['svc', 'pod'].flatMap((kind) => [kind, ...namespaces.map((each) => `${each}.${kind}`)]);
  return [
    ...all('cluster-zone', domains),
    ...domains.flatMap((zone) =>
      all(
        'zone',
        labels.map((each) => under(each, zone)),
      ),
    ),
  ];
}

function ofZoneFile(content: ZoneContent): Mention[] {
  if (typeof content === 'string') return [];
  const records = [...content.records.values()].flat();
  // These two decide what the names under them get.
  const cuts = records.filter(({ type }) => type === 'NS' || type === 'DNAME');
  return [
    ...all('name', [...content.records.keys(), ...content.parents]),
    ...all(
      'zone',
      cuts.map(({ name }) => name),
    ),
    ...all('type', new Set(records.map(({ type }) => type))),
  ];
}

const VIEW_MATCHES = new Map<string, NameMatch['how']>([
  ['matches', 'regex'],
  ['startsWith', 'prefix'],
  ['endsWith', 'suffix'],
  ['contains', 'substring'],
]);
const VIEW_FACTS = new Map<string, Named>([
  ['type', 'type'],
  ['class', 'class'],
  ['proto', 'protocol'],
]);

function ofComparison(fact: string, operator: string, text: string, at: Position): Mention[] {
  if (fact === 'name') return ofMatch({ how: VIEW_MATCHES.get(operator) ?? 'exact', text });
  const kind = VIEW_FACTS.get(fact);
  if (kind !== undefined) return all(kind, text.match(/\w+/g) ?? []);
  const networks = fact === 'client_ip' ? networksStartingWith(operator, text) : undefined;
  if (networks !== undefined) return [{ kind: 'networks', networks, at }];
  const ip = parseIP(text);
  const network = ip ? { ip, prefix: ip.length * 8 } : parseCIDR(text);
  return network ? [{ kind: 'networks', networks: [network], at }] : [];
}

function ofOperands(operator: string, operands: readonly Expression[], at: Position): Mention[] {
  const fact = operands.find((each) => each.kind === 'call')?.name ?? '';
  return operands
    .flatMap((each) => (each.kind === 'list' ? each.items : each))
    .flatMap((each) => (each.kind === 'string' ? ofComparison(fact, operator, each.value, at) : []));
}

function ofExpression(node: Expression, at: Position): Mention[] {
  if (node.kind === 'not') return ofExpression(node.operand, at);
  if ('operands' in node) return node.operands.flatMap((each) => ofExpression(each, at));
  if (node.kind === 'binary') return ofOperands(node.operator, [node.left, node.right], at);
  return node.kind === 'call' ? ofOperands(node.name, node.args, at) : [];
}

function ofRules(plugin: PluginConfig): Mention[] {
  const { at } = plugin;
  switch (plugin.kind) {
    case 'acl':
      return plugin.rules.flatMap(({ zones, policies }) => [
        ...all('zone', zones),
        ...policies.flatMap(({ types }) => all('type', types)),
        ...policies.flatMap(({ networks }): Mention[] =>
          networks ? [{ kind: 'networks', networks, at }] : [],
        ),
      ]);
    case 'dns64':
      return [{ kind: 'networks', networks: [{ ip: [0, 0, 0, 0], prefix: 0 }], at }];
    case 'fixed':
      return plugin.replies.flatMap(({ match, type }) => [
        ...(match ? ofMatch(match) : []),
        ...all('type', type === undefined ? [] : [type]),
      ]);
    case 'k8s-external':
      return all(
        'zone',
        plugin.zones.map((zone) => under(plugin.apex, zone)),
      );
    case 'zone-files':
      return [
        ...all('zone', plugin.contents.keys()),
        ...[...plugin.contents.values()].flatMap((read) => ofZoneFile(read())),
      ];
    case 'forward':
      return all('zone', [plugin.zone, ...plugin.except]);
    case 'hosts':
      return all('name', plugin.records.keys());
    case 'kubernetes':
      return ofKubernetes(plugin);
    case 'rewrite':
      return plugin.rules.flatMap(ofRewrite);
    case 'template':
      return plugin.templates.flatMap((each) => [
        ...all('zone', [...each.zones, ...each.fallthrough]),
        ...all('type', each.type === 'ANY' ? [] : [each.type]),
        ...all('class', each.class === 'ANY' ? [] : [each.class]),
        ...each.patterns.flatMap((text) =>
          ofMatch({ how: 'regex', text }, [each.rcode, ...each.answers].join()),
        ),
      ]);
    case 'view':
      return plugin.expressions.flatMap(({ text }) => ofExpression(readExpression(text).tree, at));
    default:
      return [];
  }
}

function ofPlugin(plugin: PluginConfig): Mention[] {
  return [
    ...all('zone', 'zones' in plugin ? plugin.zones : []),
    ...all('zone', 'fallthrough' in plugin ? plugin.fallthrough : []),
    ...all('type', 'types' in plugin ? plugin.types : []),
    ...ofRules(plugin),
  ];
}

export const mentionsOf = ({ keys, plugins }: ServerBlock): Mention[] => [
  // Of a key with a variable, only what follows it is known.
  ...all(
    'key',
    keys.map(({ zone }) => zone.replace(/^.*\}[^.]*\./, '') || '.'),
  ),
  ...plugins.flatMap(ofPlugin),
];
