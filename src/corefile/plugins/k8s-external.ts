import type { PluginConfig } from '../config.js';
import { lastOption, line, many, type PluginSpec, type Use, type Uses } from '../setup/spec.js';
import { any, integer, text } from '../setup/values.js';
import { bareFlag, fallthrough, zones } from './common.js';
import { fallthroughOf, originOf, undecided, zonesOf } from './configuring.js';

const ttl = (min: number) => line(integer({ min, max: 3600 }), many(text));

function checkExternal(uses: readonly Use[]): void {
  const first = uses[0]?.line;
  if (first === undefined || first.context.block.partial || first.context.block.uses('kubernetes')) return;
  if (first.release.atLeast('1.11.0'))
    first.conflict('without kubernetes in its server block', 'move it to the block that has kubernetes');
}

function configureExternal(uses: Uses): PluginConfig[] {
  // Each use replaces the zones of the one before.
  const use = uses.at(-1) ?? uses[0];
  const served = zonesOf(use);
  const passedOn = fallthroughOf(uses);
  const apex = uses.flatMap((each) => lastOption(each, 'apex')?.args[0] ?? []).at(-1);
  if (!served || !passedOn || apex?.unknown === true) return [undecided(use, served)];
  return [
    {
      kind: 'k8s-external',
      ...originOf(use),
      zones: served,
      fallthrough: passedOn,
      apex: apex?.text.toLowerCase() ?? 'dns',
    },
  ];
}

export const k8sExternal: PluginSpec = {
  since: '1.3.0',
  effect: 'configured',
  args: zones,
  repeat: 'allowed',
  checkAll: checkExternal,
  options: {
    apex: { effect: 'configured', args: line(any('a name'), many(text)) },
    fallthrough: { since: '1.11.0', ...fallthrough },
    headless: { since: '1.9.4', ...bareFlag },
    ttl: { effect: 'none', args: ttl(0) },
  },
  configure: configureExternal,
};
