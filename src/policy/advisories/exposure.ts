// Whether a Corefile holds what an advisory needs. `Advisory.when` says how a condition is written.
import {
  type Advisory,
  NESTED_TRANSFERS,
  SEVERAL_UPSTREAMS,
  STOCK_CONDITIONS,
} from '../../catalog/advisories.js';
import { configsOf } from '../../corefile/config.js';
import { usesOf } from '../../corefile/syntax/directive.js';
import type { Directive, ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { entryOf, remembering } from '../../text/maps.js';

const alternativesOf = remembering((condition: string): readonly string[] =>
  condition
    .toLowerCase()
    .split('|')
    .map((each) => each.trim()),
);

const wordsOf = remembering((alternative: string): readonly string[] => alternative.split(/\s+/));

function holdsWord({ args, options }: Directive, word: string): boolean {
  const isIt = ({ text }: { text: string }) =>
    word.endsWith('/') ? text.startsWith(word) : text.toLowerCase() === word;
  return args.some(isIt) || options.some((option) => isIt(option.name) || option.args.some(isIt));
}

/** The first `transfer` for a zone whose parent has another. */
function nestedTransfer(block: ServerBlock): Position | undefined {
  const zones = usesOf(block, 'transfer').flatMap((use) =>
    (use.args.length > 0 ? use.args.map(({ text }) => text) : block.keys.map(({ zone }) => zone)).map(
      (zone) => ({
        use,
        labels: zone.toLowerCase().split('.').filter(Boolean),
      }),
    ),
  );
  const owners = new Map(zones.map(({ use, labels }) => [labels.join('.'), use]));
  const isNested = ({ use, labels }: (typeof zones)[number]) =>
    labels.some((_, at) => (owners.get(labels.slice(at + 1).join('.')) ?? use) !== use);
  return zones.find(isNested)?.use.name;
}

function positionOf(block: ServerBlock, alternative: string): Position | undefined {
  if (alternative === NESTED_TRANSFERS) return nestedTransfer(block);
  if (alternative === SEVERAL_UPSTREAMS)
    return configsOf([block], 'forward').find(({ upstreams }) => upstreams.length > 1)?.at;
  const [name = '', ...words] = wordsOf(alternative);
  if (name.endsWith('://')) return block.keys.find(({ scheme }) => `${scheme}://` === name)?.word;
  return block.directives.find((use) => use.name.text === name && words.every((word) => holdsWord(use, word)))
    ?.name;
}

export interface Exposure {
  /** The alternative that met each condition. None where every Corefile is exposed. */
  readonly causes: readonly string[];
  readonly at: Position | undefined;
}

function firstMet(block: ServerBlock, alternatives: readonly string[]) {
  for (const cause of alternatives) {
    const at = positionOf(block, cause);
    if (at) return { cause, at };
  }
  return undefined;
}

function findExposure(blocks: readonly ServerBlock[], { when }: Advisory): Exposure | undefined {
  const conditions = when.map(alternativesOf);
  const block = blocks.find((each) => conditions.every((alternatives) => firstMet(each, alternatives)));
  if (block === undefined) return undefined;
  const met = conditions.flatMap((alternatives) => firstMet(block, alternatives) ?? []);
  return { causes: met.map(({ cause }) => cause), at: met[0]?.at };
}

// The stored Corefile is searched for every write around it.
const found = new WeakMap<readonly ServerBlock[], Map<Advisory, Exposure | undefined>>();

export const exposureIn = (blocks: readonly ServerBlock[], advisory: Advisory): Exposure | undefined =>
  entryOf(
    entryOf(found, blocks, () => new Map()),
    advisory,
    () => findExposure(blocks, advisory),
  );

/** What an installer's own Corefile would give. */
export function stockExposure({ when }: Advisory): Exposure | undefined {
  const causes = when.flatMap(
    (condition) => alternativesOf(condition).find((each) => STOCK_CONDITIONS.includes(each)) ?? [],
  );
  return causes.length === when.length ? { causes, at: undefined } : undefined;
}
