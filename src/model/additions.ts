// What users have added to CoreDNS, as against what installers ship.
import { STOCK_PLUGINS } from '../catalog/installer-resets.js';
import { configsOf } from '../corefile/config.js';
import { usesOf } from '../corefile/syntax/directive.js';
import type { Directive, ServerBlock } from '../corefile/types.js';
import type { Position, Word } from '../corefile/words.js';
import { shown } from '../dns/names.js';
import { parseIP } from '../go/net.js';
import type { Container } from '../kube/pod-template.js';
import { parseQuantity } from '../kube/quantity.js';
import { entryOf } from '../text/maps.js';
import { quotedWord } from '../text/printable.js';
import { listOf } from '../text/sentences.js';
import type { LoadedCorefile } from './corefile.js';

const MAX_LISTED = 5;

// The node's resolvers, in a file or as MicroK8s's default. A loopback address is a loop, and no setting to keep.
const STOCK_UPSTREAM = /resolv\.conf$|^8\.8\.(8\.8|4\.4)$|^127\./;

/** An addition, as a noun phrase, and the word that stands for it in its file. */
type Addition = readonly [at: Word, text: string];

export const zoneText = (zone: string): string => `the zone ${quotedWord(shown(zone))}`;

/** The zones that have a block or a forwarder of their own, but for the cluster's. */
function stubZonesIn(block: ServerBlock): { zone: string; at: Position }[] {
  const keys = usesOf(block, 'kubernetes').length > 0 ? [] : block.keys;
  return [...keys.map(({ zone, word }) => ({ zone, at: word })), ...configsOf([block], 'forward')].filter(
    ({ zone }) => zone !== '.',
  );
}

function additionsIn({ name, args, options }: Directive): Addition[] {
  const plugin = name.text;
  const stock = STOCK_PLUGINS.get(plugin);
  // It is switched on to look at something, and off again.
  if (plugin === 'debug') return [];
  if (stock === undefined) return [[name, quotedWord(plugin)]];
  const [first, ...rest] = args;
  const upstreams = (plugin === 'forward' || plugin === 'proxy') && first?.text === '.' ? rest : [];
  const isOwnFile = plugin === 'hosts' && first !== undefined && !first.text.endsWith('/NodeHosts');
  return [
    ...upstreams
      .filter(({ text }) => !STOCK_UPSTREAM.test(text))
      .map((word): Addition => [word, `the upstream ${quotedWord(word.text)}`]),
    ...(isOwnFile ? [[name, 'the host entries'] as const] : []),
    ...options
      .filter((option) => !stock.includes(option.name.text))
      .map(({ name: word }): Addition => {
        const isEntry = plugin === 'hosts' && parseIP(word.text) !== undefined;
        return [word, isEntry ? 'the host entries' : `${quotedWord(word.text)} in ${plugin}`];
      }),
  ];
}

export interface Additions {
  readonly zones: Set<string>;
  /** As noun phrases. */
  readonly settings: Set<string>;
}

/** By the path of the file that holds them. A stock file has no entry. Other numbers, such as a TTL, are none. */
export function additionsOf({ blocks }: LoadedCorefile): ReadonlyMap<string, Additions> {
  const byFile = new Map<string, Additions>();
  const inFile = ({ file }: Position) =>
    entryOf(byFile, file, () => ({ zones: new Set<string>(), settings: new Set<string>() }));
  for (const block of blocks) {
    for (const { zone, at } of stubZonesIn(block)) inFile(at).zones.add(zone);
    const isMain = usesOf(block, 'kubernetes').length > 0 || block.keys.some(({ zone }) => zone === '.');
    for (const [at, text] of isMain ? block.directives.flatMap(additionsIn) : [])
      inFile(at).settings.add(text);
  }
  return byFile;
}

export const someOf = (texts: readonly string[]): string =>
  listOf(texts.length > MAX_LISTED ? [...texts.slice(0, MAX_LISTED), 'more'] : texts, 'and');

/** Zero where there is none. */
export const memoryLimitOf = ({ resources }: Container): { text: string; bytes: number } => {
  const limit = resources?.limits?.memory ?? 0;
  return { text: String(limit), bytes: parseQuantity(limit) ?? 0 };
};
