// Says which line takes a name away from where it should go, and how to give it back.
import { type AnswerTemplate, type ConfigOf, configsOf, type PluginConfig } from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { covers } from '../../corefile/zones.js';
import { wayBack } from '../../dns/handlers/forward.js';
import { CAPITAL_RULE, hostsOf, isUnreachable } from '../../dns/listeners.js';
import { isReverseZone, shown, shownList } from '../../dns/names.js';
import type { Answer, Outcome } from '../../dns/types.js';
import type { LoadedCorefile } from '../../model/corefile.js';
import { quotedWord } from '../../text/printable.js';

export interface Diagnosis {
  readonly at: Position | undefined;
  /** Whole sentences: what happens to the name, and the fix. */
  readonly text: string;
}

/** Where a name should have gone. */
export interface Goal {
  readonly name: string;
  readonly type?: string;
  readonly plugin: 'kubernetes' | 'forward';
  /** The zone that the plugin should serve. */
  readonly zone: string;
}

type GoalConfig = ConfigOf<Goal['plugin']>;

export const seeThePath = (name: string, type = 'A'): string =>
  `To see the path: coredns-guard explain ${shown(name)}${type === 'A' ? '' : ` --type ${type}`}`;

/** Completes a sentence about a name, as in "is sent to 192.0.2.1:53". */
export function fateText(outcome: Outcome): string {
  switch (outcome.outcome) {
    case 'answered': {
      const data = outcome.records?.map((record) => record.data) ?? [];
      return `is answered by "${outcome.plugin ?? ''}"${data.length > 0 ? ` with ${shownList(data, 'and')}` : ''}`;
    }
    case 'forwarded':
      return `is sent to ${shownList(outcome.to, 'or')}${outcome.isUnheard === true ? ', where nothing listens' : ''}`;
    case 'rcode':
      return outcome.rcode === 'NOERROR' ? 'gets an empty reply' : `gets ${outcome.rcode}`;
    case 'dropped':
      return 'gets no reply';
    case 'loops':
      return 'goes round in a loop';
    case 'unknown':
      return `cannot be followed, because ${outcome.reason}`;
  }
}

/** Of several ways, the last is the one on which nothing unforeseen steps in. */
export const usualWay = (answer: Answer, among: (outcome: Outcome) => boolean = () => true): Outcome =>
  answer.possibilities.findLast(
    (each) => among(each) && !each.doubts.some(({ about }) => about === 'standby'),
  ) ?? answer;

/** Each template of a block has a line of its own. */
const partsOf = (plugin: PluginConfig): readonly (PluginConfig | AnswerTemplate)[] =>
  plugin.kind === 'template' ? plugin.templates : [plugin];

const holds = ({ keys, plugins }: ServerBlock, at: Position | undefined): boolean =>
  keys.some(({ word }) => word === at) || plugins.flatMap(partsOf).some((part) => part.at === at);

const zonesOf = (plugin: PluginConfig): readonly string[] =>
  plugin.kind === 'forward' ? [plugin.zone] : plugin.kind === 'kubernetes' ? plugin.zones : [];

const serves = (plugin: PluginConfig, goal: Goal): boolean =>
  plugin.kind === goal.plugin && zonesOf(plugin).some((zone) => covers(zone, goal.name));

const lineFor = ({ plugin, zone }: Goal): string =>
  plugin === 'forward' ? '"forward . /etc/resolv.conf"' : `"kubernetes ${shown(zone)} in-addr.arpa ip6.arpa"`;

const namesOf = ({ zone }: Goal): string => (zone === '.' ? 'other names' : `names under ${shown(zone)}`);

/** Such as ` before "kubernetes" (line 13) is asked`, where there is one that would have served the name. */
function beforeGoal(goal: Goal, { at }: Outcome, { blocks }: LoadedCorefile): string {
  const wanted = configsOf(blocks, goal.plugin).find((plugin) => serves(plugin, goal));
  if (wanted === undefined) return '';
  return ` before "${goal.plugin}"${wanted.at.file === at?.file ? ` (line ${wanted.at.line})` : ''} is asked`;
}

function byTheServer(outcome: Outcome, subject: string, goal: Goal): string | undefined {
  const { port } = outcome.question.destination;
  switch ('cause' in outcome ? outcome.cause : undefined) {
    case 'no-listener':
      return outcome.plugin === 'bind'
        ? `"bind" keeps CoreDNS off the pod's own address, so ${subject} gets no reply. Remove the bind line.`
        : `No server block listens on port ${port}, where pods' questions arrive, so ${subject} gets no reply. Keep the key ".:${port}". To move to another port, serve both, change the Service's targetPort, and then drop this one.`;
    case 'no-zone':
      return `No server block serves ${subject}, so it gets REFUSED. Give a block the key ".:${port}".`;
    case 'no-view':
      return `The view does not hold for the pods, and no other block serves ${subject}, so it gets REFUSED. Widen the view, or add a block without one that has ${lineFor(goal)}.`;
    default:
      return undefined;
  }
}

const hasFallthrough = ({ at }: Outcome, { blocks }: LoadedCorefile): boolean =>
  blocks
    .flatMap(({ plugins }) => plugins)
    .flatMap(partsOf)
    .some((each) => each.at === at && 'fallthrough' in each && each.fallthrough.length > 0);

function byEarlierPlugin(outcome: Outcome, subject: string, goal: Goal, corefile: LoadedCorefile): string {
  const { plugin = '' } = outcome;
  const effect = `${subject} ${fateText(outcome)}${beforeGoal(goal, outcome, corefile)}`;
  if (plugin === 'acl')
    return `"acl" stops the pods' questions: ${effect}. Allow the pods' network above this line, or narrow it.`;
  if (plugin === 'tsig')
    return `"tsig" requires a signature: ${effect}. Pods do not sign their questions, so require one only for types such as AXFR.`;
  if (!('cause' in outcome) || outcome.cause !== 'no-fallthrough')
    return `"${plugin}" takes too much: ${effect}. Narrow it so that it leaves ${namesOf(goal)} alone.`;
  return hasFallthrough(outcome, corefile)
    ? `"${plugin}" falls through for other zones only, so ${effect}. Remove the zones after "fallthrough".`
    : `"${plugin}" has no fallthrough, so ${effect}. Add "fallthrough" to the ${plugin} block.`;
}

/** The block has the wanted plugin, which leaves the name out. `effect` is a clause. */
function byOwnZones(own: readonly [GoalConfig, ...GoalConfig[]], effect: string, goal: Goal): Diagnosis {
  const config = own.find((plugin) => serves(plugin, goal)) ?? own[0];
  const { at, plugin } = config;
  const holding = (zones: readonly string[]) => zones.filter((zone) => covers(zone, goal.name));
  const zones = zonesOf(config).map((zone) => (zone === '.' ? 'the root zone' : zone));
  const serving = `"${plugin}" serves ${shownList(zones, 'and')}, so ${effect}.`;
  if (config.kind === 'forward') {
    const [excepted] = holding(config.except);
    if (excepted === undefined) return { at, text: `${serving} Add ${lineFor(goal)}.` };
    const text = `"${plugin}" has ${quotedWord(shown(excepted))} under "except", and nothing after it takes the name, so ${effect}. Remove it from "except".`;
    return { at, text };
  }
  if (isReverseZone(goal.name)) return { at, text: `${serving} Add in-addr.arpa and ip6.arpa to its zones.` };
  // The longest zone wins, and the labels before it are then read as the Service's name.
  const inner = holding(config.zones).find((zone) => zone.length > goal.zone.length);
  const fix =
    inner !== undefined && config.zones.includes(goal.zone)
      ? `Remove the zone ${shown(inner)}, which lies inside the cluster domain.`
      : `Its first zone must be the cluster domain, ${shown(goal.zone)}.`;
  return { at, text: `${serving} ${fix}` };
}

/** The wanted plugin is not in the block that takes the name, or does not take it. */
function byAbsence(outcome: Outcome, subject: string, goal: Goal, { blocks }: LoadedCorefile): Diagnosis {
  const effect = `${subject} ${fateText(outcome)}`;
  const block = blocks.find((each) => holds(each, outcome.at));
  const inBlock = block ? [block] : [];
  const [own, ...more] = configsOf(inBlock, goal.plugin);
  if (own !== undefined) return byOwnZones([own, ...more], effect, goal);
  const key = block?.keys.find(({ zone }) => covers(zone, goal.name))?.word;
  if (key === undefined || !configsOf(blocks, goal.plugin).some((plugin) => serves(plugin, goal))) {
    const text = `No "${goal.plugin}" plugin serves the name, so ${effect}. Put ${lineFor(goal)} in this block.`;
    return { at: key, text };
  }
  const [view] = configsOf(inBlock, 'view');
  if (view !== undefined) {
    const text = `The view ${quotedWord(view.name)} ${outcome.doubts.length > 0 ? 'may hold' : 'holds'} for the pods, and its block has no "${goal.plugin}", so ${effect}. Narrow the view, or add ${lineFor(goal)} to its block.`;
    return { at: view.at, text };
  }
  const fix = /^\.(?::|$)/.test(key.text) ? 'Add' : "Narrow the block's zone, or add";
  const text = `The block ${quotedWord(key.text)} takes the name and has no "${goal.plugin}", so ${effect}. ${fix} ${lineFor(goal)} to it.`;
  return { at: key, text };
}

/** With no way on to kubernetes in its block, no change to the plugin that replied would give the name back. */
function isLastResort({ at }: Outcome, { blocks }: LoadedCorefile): boolean {
  const plugins = blocks.find((each) => holds(each, at))?.plugins;
  const mayLeadOn = (plugin: PluginConfig) =>
    plugin.kind === 'kubernetes' ||
    (plugin.kind === 'forward' && plugin.upstreams.some((each) => wayBack(each, {}) !== undefined));
  return plugins !== undefined && !plugins.some(mayLeadOn);
}

function isAbsence(outcome: Outcome, goal: Goal, corefile: LoadedCorefile): boolean {
  if (outcome.plugin === undefined) return true;
  // These two come after forward, so they get only what it leaves.
  if (goal.plugin === 'forward') return ['whoami', 'erratic'].includes(outcome.plugin);
  return (
    outcome.outcome === 'forwarded' || outcome.plugin === 'kubernetes' || isLastResort(outcome, corefile)
  );
}

/** The block that has the wanted plugin never gets the name. */
function byCapital(
  outcome: Outcome,
  subject: string,
  goal: Goal,
  { blocks, release }: LoadedCorefile,
): Diagnosis | undefined {
  const key = blocks
    .filter((block) => block.plugins.some((plugin) => serves(plugin, goal)))
    .flatMap(({ keys }) => keys)
    .find((each) => covers(each.zone, goal.name) && isUnreachable(each, release));
  if (key === undefined) return undefined;
  const text = `The block ${quotedWord(key.word.text)} is passed over: ${CAPITAL_RULE}, so ${subject} ${fateText(outcome)}. Write the zone in lower case.`;
  return { at: key.word, text };
}

/** The block that has the wanted plugin is behind another socket than the one that gets the question. */
function bySocket(
  outcome: Outcome,
  subject: string,
  goal: Goal,
  { blocks }: LoadedCorefile,
): Diagnosis | undefined {
  const { port } = outcome.question.destination;
  const depthIn = ({ keys }: ServerBlock) =>
    keys.reduce(
      (most, key) =>
        key.port === port && covers(key.zone, goal.name) ? Math.max(most, key.zone.length) : most,
      0,
    );
  const asked = outcome.outcome === 'dropped' ? undefined : blocks.find((each) => holds(each, outcome.at));
  const [bind] = configsOf(asked ? [asked] : [], 'bind');
  const wanted = blocks.find(
    (block) => depthIn(block) > 0 && block.plugins.some((each) => serves(each, goal)),
  );
  if (!asked || !bind || !wanted || depthIn(asked) > depthIn(wanted)) return undefined;
  if (hostsOf(asked).every((host) => hostsOf(wanted).includes(host))) return undefined;
  const text = `This "bind" gives its block a socket of its own, which takes the pods' questions and lacks the block that has "${goal.plugin}", so ${subject} ${fateText(outcome)}. Give every block on port ${port} the same bind line, or none.`;
  return { at: bind.at, text };
}

function byRewrite(outcome: Outcome, subject: string, goal: Goal): Diagnosis | undefined {
  const { name, type, rewrittenAt } = outcome.question;
  if (rewrittenAt === undefined || (name === goal.name && type === (goal.type ?? 'A'))) return undefined;
  const changed = name === goal.name ? `the type ${type}` : shown(name);
  const text = `"rewrite" changes ${subject} to ${changed}, which ${fateText(outcome)}. Narrow the rule so that it leaves ${namesOf(goal)} alone.`;
  return { at: rewrittenAt, text };
}

export function diagnose(outcome: Outcome, goal: Goal, corefile: LoadedCorefile): Diagnosis {
  const asked = goal.type ?? 'A';
  const subject = asked === 'A' ? shown(goal.name) : `the ${asked} question for ${shown(goal.name)}`;
  const elsewhere =
    byRewrite(outcome, subject, goal) ??
    byCapital(outcome, subject, goal, corefile) ??
    bySocket(outcome, subject, goal, corefile);
  if (elsewhere !== undefined) return elsewhere;
  const { at } = outcome;
  const routing = byTheServer(outcome, subject, goal);
  if (routing !== undefined) return { at, text: routing };
  if (outcome.outcome === 'rcode' && outcome.cause === 'hidden-namespace')
    return {
      at,
      text: `"kubernetes" lists other namespaces only, so ${subject} ${fateText(outcome)}. Add the namespace, or remove "namespaces".`,
    };
  if (outcome.outcome === 'loops' || (outcome.outcome === 'forwarded' && outcome.isUnheard === true)) {
    const target =
      goal.plugin === 'forward' ? 'a resolver outside the pod' : 'the port of a block that has "kubernetes"';
    return { at, text: `By this line ${subject} ${fateText(outcome)}. Forward to ${target}.` };
  }
  if (isAbsence(outcome, goal, corefile)) return byAbsence(outcome, subject, goal, corefile);
  return { at, text: byEarlierPlugin(outcome, subject, goal, corefile) };
}
