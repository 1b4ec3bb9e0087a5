// Edits generated Corefiles, blindly: it knows nothing of which edits are harmless.
import fc from 'fast-check';
import { FAILING_UPSTREAMS, TWINS, UPSTREAMS } from './addresses.js';
import { Draft } from './draft.js';
import { type Trial, trialOf, writeDraft } from './generate.js';

const { servfail, refused, nxdomain, empty, closed, silent, udpOnly } = FAILING_UPSTREAMS;
const WORKING = UPSTREAMS.filter(({ port }) => port === 53).map(({ address }) => address);
const REPLYING = [...WORKING, servfail, refused, nxdomain, empty];

const FORWARD_OPTIONS = [
  ...[
    'policy sequential',
    'policy sequential',
    'policy round_robin',
    'policy random',
    'force_tcp',
    'prefer_udp',
  ],
  ...['max_fails 0', 'health_check 1s', 'expire 1s', 'max_concurrent 500'],
];
const PLUGINS = [
  ...['log', 'errors', 'debug', 'cache', 'cache 5', 'loadbalance', 'reload 10s', 'loop', 'prometheus :9154'],
  ...['minimal', 'nsid', 'bufsize 512', 'metadata', 'cancel 1ms', 'any', 'whoami', 'dns64', 'chaos'],
];
const OPTIONS = [
  ...FORWARD_OPTIONS,
  'ttl 5',
  'fallthrough',
  'no_reverse',
  'reload 5s',
  'pods verified',
  'translate_all',
];

/** Words of one list may stand for each other. */
const ALTERNATIVES = [
  REPLYING,
  ['A', 'AAAA', 'TXT', 'ANY'],
  ['NXDOMAIN', 'NOERROR', 'REFUSED', 'SERVFAIL'],
  ['stop', 'continue'],
  ['allow', 'block', 'filter'],
  ['sequential', 'round_robin', 'random'],
  ['30', '60', '300', '10'],
  ['www', 'git', 'WWW'],
];

/** Those that never reply cost seconds for each question, so they get a zone with only one. */
function addFailingUpstreams(draft: Draft): void {
  const options = () => draft.shuffled(FORWARD_OPTIONS).slice(0, draft.below(3));
  const block = draft.someBlock();
  if (block.uses.has('forward'))
    draft.put(
      block,
      `forward . ${draft
        .shuffled(REPLYING)
        .slice(0, 1 + draft.below(3))
        .join(' ')}`,
      options(),
    );
  if (draft.below(3) > 0) return;
  const upstreams = draft.shuffled([draft.pick([closed, closed, udpOnly, silent]), draft.pick(REPLYING)]);
  draft.put(draft.block('failing.test', 'failing.test'), `forward . ${upstreams.join(' ')}`, options());
  draft.asked('www.failing.test', 'A');
}

/** A forwarder with several upstreams asks them in order, or has only twins. */
function leaveNothingToChance(draft: Draft): void {
  for (const block of draft.blocks) {
    const [head = '', ...options] =
      block.uses
        .get('forward')?.[0]
        ?.replace(/ \{|\n\}/g, '')
        .split(/\n */) ?? [];
    const [, zone = '', , second] = head.split(' ');
    if (second === undefined) continue;
    if (draft.below(4) === 0) draft.put(block, `forward ${zone} ${draft.shuffled(TWINS).join(' ')}`, options);
    else
      draft.put(block, head, [...options.filter((each) => !each.startsWith('policy')), 'policy sequential']);
  }
}

function editWords(words: readonly string[], draft: Draft): string[] {
  const at = draft.below(words.length);
  const [word = '', next = '{'] = words.slice(at);
  const other = ALTERNATIVES.find((each) => each.includes(word));
  const edits = [
    words.with(at, other ? draft.pick(other) : word.toUpperCase()),
    words.with(at, word.endsWith('.') ? word.slice(0, -1) : `${word}${draft.pick(['.', ':53'])}`),
    at > 0 && next !== '{' ? words.toSpliced(at, 2, next, word) : [...words],
    words.toSpliced(at, 1),
    words.includes('answer') ? words.slice(0, words.indexOf('answer')) : [...words, 'answer', 'auto'],
  ];
  return draft.pick(edits);
}

function editLine(text: string, draft: Draft): string {
  const lines = text.trimEnd().split('\n');
  const at = draft.below(lines.length);
  const [line = '', next = ''] = lines.slice(at);
  const edits = [
    () => [],
    () => [line, line],
    () => [line, draft.pick(line.startsWith(' '.repeat(line.endsWith('{') ? 4 : 8)) ? OPTIONS : PLUGINS)],
    () => [line, draft.pick(line.startsWith(' '.repeat(line.endsWith('{') ? 4 : 8)) ? OPTIONS : PLUGINS)],
    () => [editWords(line.trim().split(' '), draft).join(' ')],
    () => [editWords(line.trim().split(' '), draft).join(' ')],
  ];
  const edited =
    draft.below(4) === 0
      ? lines.toSpliced(at, 2, next, line)
      : lines.toSpliced(at, 1, ...draft.pick(edits)());
  return `${edited.join('\n')}\n`;
}

/** The second is laid out anew, with plugins and blocks in another order, and then some of its lines are edited. */
function writePair(draft: Draft): [Trial, Trial] {
  writeDraft(draft);
  addFailingUpstreams(draft);
  leaveNothingToChance(draft);
  const before = trialOf(draft);
  for (const path of Object.keys(draft.files).filter((each) => each.includes('/custom/')))
    Reflect.deleteProperty(draft.files, path);
  for (const { uses } of draft.blocks)
    for (const [plugin, lines] of uses) if (draft.below(3) === 0) uses.set(plugin, draft.shuffled(lines));
  let after = { ...trialOf(draft), queries: before.queries };
  for (let left = 1 + draft.below(3); left > 0; left--) {
    const files = Object.entries(after.files ?? {}).filter(([path]) => path !== '/etc/hosts');
    const [path, text] =
      files.length > 0 && draft.below(3) === 0 ? draft.pick(files) : [undefined, after.corefile];
    const edited = editLine(text, draft);
    after =
      path === undefined
        ? { ...after, corefile: edited }
        : { ...after, files: { ...after.files, [path]: edited } };
  }
  return [before, after];
}

export function generatePair(seed: number, index: number): [Trial, Trial] {
  const pairs = fc.noBias(fc.gen()).map((draw) => writePair(new Draft(draw)));
  return fc.sample(pairs, { seed, path: String(index), numRuns: 1 })[0] as [Trial, Trial];
}
