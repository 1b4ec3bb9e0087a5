// Turns the plugins that a server block sets up into its chain.
import type { OpaqueConfig, PluginConfig } from './config.js';
import { isUnderstood, opaque } from './plugins/configuring.js';
import { PLUGINS } from './plugins/index.js';
import type { Release } from './release.js';
import type { Use } from './setup/spec.js';
import type { ParsedBlock } from './syntax/parser.js';
import { trimmed } from './trimmed.js';

/** These take no query, so a fault in one leaves the way of every query as certain as it was. */
const BESIDE_THE_CHAIN = new Set<PluginConfig['kind']>(['bind', 'view', 'http-endpoint', 'loop']);

function configurePlugin(name: string, [first, ...rest]: readonly Use[]): readonly PluginConfig[] {
  if (first === undefined) return [];
  const uses = [first, ...rest] as const;
  const configs = PLUGINS.get(name)?.configure?.(uses) ?? [opaque(first)];
  const unclear = uses.find((use) => !isUnderstood(use));
  if (unclear === undefined || configs.every(({ kind }) => BESIDE_THE_CHAIN.has(kind))) return configs;
  return [opaque(unclear, undefined, 'one of its lines has a fault or cannot be read')];
}

// One is enough to make every outcome uncertain, and a megabyte of stray words must not each take memory.
const MAX_UNKNOWN_PARTS = 100;

/** What is not known has no known place in the order, so it may come before everything else. */
function unknownParts(
  block: ParsedBlock,
  setUps: ReadonlyMap<string, unknown>,
  release: Release,
): OpaqueConfig[] {
  const parts = new Map<string, OpaqueConfig>();
  const anyName = { kind: 'opaque', zones: ['.'] } as const;
  for (const [at] of block.uses) {
    if (parts.size >= MAX_UNKNOWN_PARTS) break;
    if (setUps.has(at.text) || parts.has(at.text)) continue;
    const reason = `it is not a stock plugin of CoreDNS ${release.version}`;
    parts.set(at.text, { ...anyName, plugin: at.text, at, reason });
  }
  if (!block.partial) return [...parts.values()];
  const reason = 'a part of the server block could not be read';
  return [{ ...anyName, plugin: 'import', at: block.first, reason }, ...parts.values()];
}

const ORDER = [...PLUGINS.keys()];

function placeOf(name: string, release: Release): number {
  const earlier = release.pick(PLUGINS.get(name)?.follows);
  return earlier === undefined ? ORDER.indexOf(name) : ORDER.indexOf(earlier) + 0.5;
}

/** `setUps` holds the stock plugins that the release has. Any other name in the block is not modelled. */
export function configureBlock(
  block: ParsedBlock,
  setUps: ReadonlyMap<string, readonly Use[]>,
  release: Release,
): readonly PluginConfig[] {
  const chain = [...setUps]
    .sort(([one], [other]) => placeOf(one, release) - placeOf(other, release))
    .flatMap(([name, uses]) => configurePlugin(name, uses));
  return trimmed([...unknownParts(block, setUps, release), ...chain]);
}
