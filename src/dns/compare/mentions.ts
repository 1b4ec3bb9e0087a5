// The names, types and clients that a server block mentions, from which examples are made. A configuration's
// fields are found by their names, so a new plugin needs nothing here. What is missed is "not decided".
import type { KubernetesConfig, NameMatch, PluginConfig } from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import type { Expression } from '../../go/expression-tree.js';
import { readExpression } from '../../go/expression.js';
import { type Cidr, parseCIDR, parseIP } from '../../go/net.js';
import { networksStartingWith } from '../client-prefix.js';
import { isReverseZone, under } from '../names.js';
import { onSides, type Sides } from './edits.js';
import { textOfConfig } from './settings.js';

export type Mention =
  | {
      readonly kind: 'key' | 'zone' | 'cluster-zone' | 'type' | 'class' | 'protocol';
      readonly text: string;
    }
  /** `owner` is the rule or the records that say what becomes of it. */
  | { readonly kind: 'name'; readonly text: string; readonly owner?: unknown }
  | { readonly kind: 'match'; readonly match: NameMatch; readonly owner?: unknown }
  /** Names under `from` go on as names under `to`. */
  | { readonly kind: 'move'; readonly from: string; readonly to: string }
  /** `at` is the plugin's. */
  | { readonly kind: 'networks'; readonly networks: readonly Cidr[]; readonly at: Position };

type Named = Extract<Mention, { text: string }>['kind'];

const all = (kind: Named, texts: Iterable<string> = []): Mention[] =>
  Array.from(texts, (text) => ({ kind, text }));

const zoneOfSuffix = (suffix: string): string => suffix.replace(/^\.(?=.)/, '');

function ofMatch(match: NameMatch, owner?: unknown): Mention[] {
  if (match.how === 'exact') return [{ kind: 'name', text: match.text, owner }];
  if (match.how !== 'suffix') return [{ kind: 'match', match, owner }];
  const zone = all('zone', [zoneOfSuffix(match.text)]);
  return match.text.startsWith('.') ? zone : [...zone, { kind: 'match', match, owner }];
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

const TEXT_FIELDS = new Map<string, Named>([
  ...['zone', 'zones', 'except', 'fallthrough'].map((field) => [field, 'zone'] as const),
  ['type', 'type'],
  ['types', 'type'],
  ['class', 'class'],
  ['parents', 'name'],
]);

function ofField(field: string, value: unknown, owner: object, at: Position): Mention[] {
  if (typeof value === 'string') {
    const kind = TEXT_FIELDS.get(field);
    if (field === 'patterns') return ofMatch({ how: 'regex', text: value }, owner);
    return kind === undefined || (kind === 'class' && value === 'ANY') ? [] : all(kind, [value]);
  }
  if (typeof value === 'function') return ofField(field, (value as () => unknown)(), owner, at);
  // The patterns for a reply's values match no question.
  if (typeof value !== 'object' || value === null || field === 'values' || field === 'at') return [];
  if (field === 'match') return ofMatch(value as NameMatch, owner);
  return field === 'networks'
    ? [{ kind: 'networks', networks: value as Cidr[], at }]
    : ofItems(field, value, owner, at);
}

/** A map is by zone, or holds records by name. */
function ofItems(field: string, value: object, owner: object, at: Position): Mention[] {
  if (value instanceof Map)
    return [...(value as Map<string, unknown>)].flatMap(([text, each]): Mention[] => [
      field === 'records' ? { kind: 'name', text, owner: each } : { kind: 'zone', text },
      ...ofField('', each, owner, at),
    ]);
  if (Symbol.iterator in value)
    return [...(value as Iterable<unknown>)].flatMap((each) => ofField(field, each, owner, at));
  return [
    ...Object.entries(value).flatMap(([name, each]) => ofField(name, each, value, at)),
    ...ofRuleOrRecord(value),
  ];
}

/** What a rewrite rule or a record implies, beyond its fields. */
function ofRuleOrRecord(
  value: Partial<Record<'field' | 'from' | 'to' | 'name' | 'type', string> & { match: NameMatch }>,
): Mention[] {
  const { field, from = '', to = '', match, name, type } = value;
  if (field === 'type' || field === 'class') return all(field, [from, to]);
  if (field === 'name' && match?.how === 'suffix')
    return [{ kind: 'move', from: zoneOfSuffix(match.text), to: zoneOfSuffix(to) }];
  // These two decide what the names under them get.
  return name !== undefined && (type === 'NS' || type === 'DNAME') ? all('zone', [name]) : [];
}

/** What a plugin tells apart without saying so. */
function implied(plugin: PluginConfig): Mention[] {
  const { kind, at } = plugin;
  if (kind === 'kubernetes') return ofKubernetes(plugin);
  if (kind === 'dns64') return [{ kind: 'networks', networks: [{ ip: [0, 0, 0, 0], prefix: 0 }], at }];
  if (kind === 'k8s-external')
    return all(
      'zone',
      plugin.zones.map((zone) => under(plugin.apex, zone)),
    );
  return kind === 'view'
    ? plugin.expressions.flatMap(({ text }) => ofExpression(readExpression(text).tree, at))
    : [];
}

export const mentionsOf = ({ keys, plugins }: ServerBlock): Mention[] => [
  // Of a key with a variable, only what follows it is known.
  ...all(
    'key',
    keys.map(({ zone }) => zone.replace(/^.*\}[^.]*\./, '') || '.'),
  ),
  ...plugins.flatMap((plugin) => [...ofField('', plugin, plugin, plugin.at), ...implied(plugin)]),
];

// Each pattern is tried on the examples of every other, and each name takes some dozens of questions.
const BULK = { match: 100, name: 1000 };

/** Of very many patterns or names, only those that were edited get examples. A new release may treat any differently. */
export function withoutBulk(sides: Sides<readonly Mention[]>, isOneRelease: boolean) {
  const isBulk = (kind: keyof typeof BULK) =>
    isOneRelease && sides.some((side) => side.filter((each) => each.kind === kind).length > BULK[kind]);
  const kinds: string[] = (['match', 'name'] as const).filter(isBulk);
  const texts = onSides(
    sides,
    (side) =>
      new Map(side.filter(({ kind }) => kinds.includes(kind)).map((each) => [each, textOfConfig(each)])),
  );
  const [old, current] = onSides(texts, (each) => new Set(each.values()));
  const isEdited = (text: string | undefined) => text === undefined || !old.has(text) || !current.has(text);
  return (mentions: readonly Mention[]) =>
    mentions.filter((each) => isEdited(texts[0].get(each) ?? texts[1].get(each)));
}
