// From the address asked to the server block that serves the name (core/dnsserver/server.go).
import type { ServerKey } from '../corefile/types.js';
import { covers } from '../corefile/zones.js';
import { joinHostPort } from '../go/net.js';
import { quotedWord } from '../text/printable.js';
import { hasNoChain, runChain } from './chain.js';
import {
  CAPITAL_RULE,
  hasUnreachableZone,
  type Listener,
  listenersAt,
  listenersOnPort,
  type ServedZone,
  unknownKeysOf,
} from './listeners.js';
import { ancestry, shown, shownList } from './names.js';
import type { Destination, Doubt, Question } from './types.js';
import { clientsInView } from './view.js';
import { end, given, note, type Outcomes, undecided, type Walk } from './walk.js';

const describeDestination = ({ ip, port }: Destination): string =>
  ip === undefined ? `port ${port} of the pod's address` : joinHostPort(ip, port);

/** The most specific zone comes first. A DS record lives in the parent, so there the least specific does. */
function candidatesFor({ zones }: Listener, { name, type }: Question, { config }: Walk): ServedZone[] {
  const served = (names: readonly string[]) => names.flatMap((zone) => zones.get(zone) ?? []);
  const belowRoot = served(ancestry(name).slice(0, -1));
  if (type !== 'DS') return [...belowRoot, ...served(['.'])];
  // From 1.8.0, a block without plugins refuses the question before its parent is looked for.
  const empty = config.release.atLeast('1.8.0') ? belowRoot.filter(({ block }) => hasNoChain(block)) : [];
  return [...empty, ...belowRoot.reverse(), ...served(['.'])];
}

function noteUnreachable({ zones }: Listener, { name }: Question, walk: Walk): void {
  if (!hasUnreachableZone(walk.config)) return;
  for (const zone of ancestry(name).filter((each) => /[a-z]/.test(each))) {
    const word = zones.get(zone.toUpperCase())?.[0]?.key.word;
    if (word === undefined) continue;
    const step = `The server block ${quotedWord(word.text)} is passed over: ${CAPITAL_RULE}.`;
    note(walk, { at: word }, step);
  }
}

function enter({ key, block }: ServedZone, question: Question, walk: Walk): Outcomes {
  const step = `The server block ${quotedWord(key.word.text)} takes ${shown(question.name)}.`;
  note(walk, { at: key.word }, step);
  return runChain({ key, block }, question, walk);
}

function refuse(listener: Listener, question: Question, view: Doubt | undefined, walk: Walk): Outcomes {
  const [first] = listener.zones.values();
  const by = view ? { plugin: 'view', at: view.at } : { at: first?.[0]?.key.word };
  note(
    walk,
    by,
    `No ${view ? 'other ' : ''}server block serves ${shown(question.name)}, so the reply is REFUSED.`,
  );
  return end(by, question, { outcome: 'rcode', rcode: 'REFUSED', cause: view ? 'no-view' : 'no-zone' });
}

function chooseBlock(listener: Listener, asked: Question, walk: Walk): Outcomes {
  const taken: Outcomes[] = [];
  // What the clients that are still left have in common: the views that they were not in.
  const passed = new Map<Doubt['about'], Doubt>();
  const onward = (outcomes: Outcomes) =>
    [...passed.values()].reduce((all, doubt) => given(doubt, all), outcomes);
  noteUnreachable(listener, asked, walk);
  let question = asked;
  let lastView: Doubt | undefined;
  for (const candidate of candidatesFor(listener, asked, walk)) {
    walk.budget.spend(candidate.block.plugins.length + question.clients.size);
    const view = candidate.block.plugins.find((plugin) => plugin.kind === 'view');
    const inside = view ? clientsInView(view, question, walk) : question.clients;
    const outside = inside ? question.clients.without(inside) : question.clients;
    if (view === undefined || outside.isEmpty) {
      if (view) note(walk, view, `The view ${quotedWord(view.name)} holds.`);
      return [...taken.flat(), ...onward(enter(candidate, question, walk))];
    }
    const name = `the view ${quotedWord(view.name)}`;
    lastView = inside
      ? { about: 'client', reason: `${name} holds for some clients only`, at: view.at }
      : { about: 'plugin', reason: `the expression of ${name} is not modelled`, at: view.at };
    if (inside?.isEmpty === true) {
      note(walk, view, `The view ${quotedWord(view.name)} does not hold, so its block is passed over.`);
      continue;
    }
    note(walk, view, `Both ways are followed, because ${lastView.reason}. Where it holds:`);
    taken.push(onward(given(lastView, enter(candidate, { ...question, clients: inside ?? outside }, walk))));
    note(walk, view, `Where ${name} does not hold:`);
    passed.set(lastView.about, lastView);
    question = { ...question, clients: outside };
  }
  return [...taken.flat(), ...onward(refuse(listener, question, lastView, walk))];
}

function unheard(others: readonly Listener[], question: Question, walk: Walk): Outcomes {
  const [served] = others[0]?.zones.values() ?? [];
  const bind = served?.[0]?.block.plugins.find(({ kind }) => kind === 'bind');
  const by = bind ?? { at: walk.config.blocks[0]?.keys[0]?.word };
  const hosts = others.map(({ host }) => host);
  const elsewhere = bind ? `: the port is bound to ${shownList(hosts, 'and')} only` : '';
  note(walk, by, `Nothing listens on ${describeDestination(question.destination)}${elsewhere}.`);
  return end(by, question, { outcome: 'dropped', cause: 'no-listener' });
}

function chooseListener(question: Question, walk: Walk): Outcomes {
  const onPort = listenersOnPort(walk.config, question.destination);
  walk.budget.spend(1 + onPort.length);
  const { sure, maybe } = listenersAt(onPort, question.destination, walk.surroundings);
  const outcomes = [
    ...[...maybe, ...sure].flatMap((listener) => chooseBlock(listener, question, walk)),
    ...(sure.length === 0 ? unheard(onPort, question, walk) : []),
  ];
  if (maybe.length === 0 && sure.length < 2) return outcomes;
  const hosts = maybe.map(({ host }) => host);
  const reason =
    maybe.length > 0
      ? `${shownList(hosts, 'or')} may or may not be the address that is asked`
      : 'several listeners share the port, and the kernel picks one';
  return given({ about: 'address', reason }, outcomes);
}

/** What follows a key's last variable is known: `{$SITE}.example.com` serves nothing outside example.com. */
const mayServe = ({ zone }: ServerKey, name: string): boolean =>
  covers(/^.*\}[^.]*\.(.+)$/.exec(zone)?.[1] ?? (zone.includes('{') ? '.' : zone), name);

export function route(question: Question, walk: Walk): Outcomes {
  const keys = unknownKeysOf(walk.config);
  walk.budget.spend(keys.length);
  const key = keys.find((each) => mayServe(each, question.name));
  if (walk.config.hasAllBlocks && key === undefined) return chooseListener(question, walk);
  const reason = key
    ? `the key ${quotedWord(key.word.text)} holds a variable whose value cannot be known`
    : 'part of the Corefile could not be read, and may hold other server blocks';
  note(walk, { at: key?.word }, `The way is not certain, because ${reason}.`);
  return undecided({ at: key?.word }, question, reason, chooseListener(question, walk));
}

export function isListening(destination: Destination, { config, surroundings }: Walk): boolean {
  const { sure, maybe } = listenersAt(listenersOnPort(config, destination), destination, surroundings);
  return sure.length + maybe.length > 0;
}
