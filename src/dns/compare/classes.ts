// Splits all names into classes that the given server blocks cannot tell apart, as GRoot does for zone files.
import type { NameMatch } from '../../corefile/config.js';
import { covers } from '../../corefile/zones.js';
import type { StepBudget } from '../budget.js';
import type { Mention } from './mentions.js';
import { guessesFor, matches } from './patterns.js';
import { ancestry, isReverseZone, labelsBefore, under } from '../names.js';

export interface NameClass {
  /** One name, the names under a zone that no narrower class holds, or those in a zone that a rule matches. */
  readonly kind: 'name' | 'zone' | 'match';
  readonly text: string;
  readonly match?: NameMatch;
  readonly example: string;
  /** The class that its names would be in without it. */
  readonly parent: NameClass | undefined;
  /** Hardly anyone asks for it, so it is worth a word only where the names around it do not change. */
  readonly isRare: boolean;
}

// Covers a chain of this many rewrites from one suffix to the next.
const MOVE_ROUNDS = 2;
const STEPS_PER_CLASS = 20;
// The second is for a zone in which a pattern takes every plain label.
const LABELS = ['www', 'my-host.site-2', 'other', '0'];
const POD = '192-0-2-7';
// What kubernetes tells apart within its zone, beside Services and pods.
const RARE_CLUSTER_NAMES = [
  ...['svc', 'pod', 'ns.dns', 'dns-version', 'shop.svc', 'web.shop.pod'],
  ...['web-0.web.shop.svc', '_http._tcp.web.shop.svc', 'a.b.c.web.shop.svc'],
];

export const textsOf = (mentions: readonly Mention[], kind: Mention['kind']): string[] => [
  ...new Set(mentions.flatMap((each) => (each.kind === kind && 'text' in each ? each.text : []))),
];

/** Adds the names that a rewrite turns into one of these. */
function withSources(
  names: readonly string[],
  mentions: readonly Mention[],
  budget: StepBudget,
): Set<string> {
  const sources = new Map<string, Set<string>>();
  for (const each of mentions)
    if (each.kind === 'move')
      sources.set(each.to, (sources.get(each.to) ?? new Set<string>()).add(each.from));
  const sourcesOf = (name: string) =>
    ancestry(name)
      .slice(1)
      .flatMap((zone) => {
        const zones = [...(sources.get(zone) ?? [])];
        budget.spend(STEPS_PER_CLASS * zones.length);
        return zones.map((from) => under(labelsBefore(zone, name).join('.'), from));
      });
  const found = new Set(names);
  for (let round = 0; round < MOVE_ROUNDS && sources.size > 0; round++)
    for (const name of [...found].flatMap(sourcesOf)) found.add(name);
  return found;
}

/** Labels that make a name of the form that is asked for in this zone, the most natural first. */
function labelsFor(zone: string, clusterZones: ReadonlySet<string>): string[] {
  const labels = labelsBefore('.', zone);
  if (isReverseZone(zone)) {
    const missing = (zone.endsWith('ip6.arpa.') ? 34 : 6) - labels.length;
    if (missing > 0) return ['7', '8', '9'].map((digit) => new Array<string>(missing).fill(digit).join('.'));
  }
  const depth = ancestry(zone).findIndex((each) => clusterZones.has(each));
  const kind = labels[depth - 1];
  if (depth > 2 || (kind !== 'svc' && kind !== 'pod'))
    return zone === '.' ? ['www.example.org', ...LABELS] : LABELS;
  const first = kind === 'svc' ? ['web', 'my-app-2'] : [POD, '192-0-2-8'];
  return depth === 2
    ? first
    : ['shop', 'team-2'].flatMap((namespace) => first.map((each) => `${each}.${namespace}`));
}

class NameTree {
  readonly classes: NameClass[] = [];
  readonly #zones = new Map<string, NameClass>();
  readonly #budget: StepBudget;

  constructor(budget: StepBudget) {
    this.#budget = budget;
  }

  /** A zone must be added before what is under it. */
  add(each: Omit<NameClass, 'parent'>): void {
    this.#budget.spend(STEPS_PER_CLASS);
    const above = ancestry(each.kind === 'zone' ? each.text : each.example).slice(1);
    const added = { ...each, parent: this.#zones.get(above.find((zone) => this.#zones.has(zone)) ?? '') };
    if (each.kind === 'zone') this.#zones.set(each.text, added);
    this.classes.push(added);
  }
}

/** By the zone of the blocks that hold them: the rules, and the zones in which those blocks may use them. */
function matchesByZone(blocks: readonly (readonly Mention[])[]) {
  const byZone = new Map<string, { rules: Map<string, NameMatch>; zones: Set<string> }>();
  for (const mentions of blocks) {
    const rules = mentions.flatMap((each) => (each.kind === 'match' ? each.match : []));
    const zones = textsOf(mentions, 'zone');
    for (const served of rules.length > 0 ? textsOf(mentions, 'key') : []) {
      const entry = byZone.get(served) ?? { rules: new Map<string, NameMatch>(), zones: new Set([served]) };
      for (const rule of rules) entry.rules.set(`${rule.how} ${rule.text}`, rule);
      for (const zone of zones.filter((each) => covers(served, each))) entry.zones.add(zone);
      byZone.set(served, entry);
    }
  }
  return byZone;
}

function matchClasses(match: NameMatch, served: string, zones: ReadonlySet<string>, budget: StepBudget) {
  budget.spend(match.text.length);
  const guesses = guessesFor(match);
  const examplesIn = (zone: string) => {
    const tried = guesses(zone);
    budget.spend((1 + tried.length) * (STEPS_PER_CLASS + match.text.length / 16));
    return tried.filter((example) => covers(served, example) && matches(match, example));
  };
  const whole = examplesIn('.');
  // A rule that spells out a whole name was not meant for that name with a zone after it.
  const isRare = whole.length > 0 && match.how !== 'prefix';
  return [
    ...whole.map((example) => ({ text: served, example, isRare: false })),
    ...[...zones].flatMap((text) =>
      text === '.' ? [] : examplesIn(text).map((example) => ({ text, example, isRare })),
    ),
  ].map((each) => ({ ...each, kind: 'match' as const, match }));
}

const isAskable = (name: string): boolean => name.endsWith('.') && !/[*{]/.test(name);

/** `blocks` holds what each block mentions. A class comes after its parent. Throws `OutOfSteps`. */
export function nameClasses(blocks: readonly (readonly Mention[])[], budget: StepBudget): NameClass[] {
  const mentions = blocks.flat();
  const listed = textsOf(mentions, 'name');
  const wildcards = listed.flatMap((name) => (name.startsWith('*.') ? name.slice(2) || '.' : []));
  const named = ['.', ...textsOf(mentions, 'key'), ...textsOf(mentions, 'zone'), ...wildcards];
  const zones = withSources(named, mentions, budget);
  const names = withSources(listed, mentions, budget);
  const clusterZones = new Set(textsOf(mentions, 'cluster-zone'));
  const byZone = matchesByZone(blocks);

  const isPlain = (name: string, zone: string) =>
    !names.has(name) && ancestry(name).find((each) => zones.has(each)) === zone;
  const isUnmatched = (name: string) =>
    ancestry(name).every((zone) =>
      [...(byZone.get(zone)?.rules.values() ?? [])].every(
        (rule) => (budget.spend(1 + rule.text.length / 16), !matches(rule, name)),
      ),
    );

  const tree = new NameTree(budget);
  for (const zone of [...zones].sort((one, other) => ancestry(one).length - ancestry(other).length)) {
    if (!isAskable(zone)) continue;
    const free = [...labelsFor(zone, clusterZones), 'not-named-anywhere']
      .map((labels) => under(labels, zone))
      .filter((name) => isPlain(name, zone));
    const example = free.slice(0, -1).find(isUnmatched) ?? free[0] ?? zone;
    tree.add({ kind: 'zone', text: zone, example, isRare: false });
    const isRare =
      zone === '.' || isReverseZone(zone) || ancestry(zone).some((each) => clusterZones.has(each));
    if (!names.has(zone)) tree.add({ kind: 'name', text: zone, example: zone, isRare });
  }
  for (const name of names)
    if (isAskable(name)) tree.add({ kind: 'name', text: name, example: name, isRare: false });
  const rare = [...clusterZones].flatMap((zone) => RARE_CLUSTER_NAMES.map((labels) => under(labels, zone)));
  for (const name of rare.filter((each) => !zones.has(each) && !names.has(each)))
    tree.add({ kind: 'name', text: name, example: name, isRare: true });
  for (const [served, { rules, zones: within }] of byZone) {
    for (const each of [...rules.values()].flatMap((match) => matchClasses(match, served, within, budget)))
      tree.add(each);
  }
  return tree.classes;
}
