import type { PluginConfig } from '../config.js';
import { line, type PluginSpec, type Uses } from '../setup/spec.js';
import { readZones } from '../zones.js';
import { originOf } from './configuring.js';

/** It probes the first zone of the block's first key, however many keys there are. */
function configureLoop([use]: Uses): PluginConfig[] {
  const { context } = use.line;
  const [probed] = readZones(context.block.keys.slice(0, 1), context) ?? [];
  return probed === undefined ? [] : [{ kind: 'loop', ...originOf(use), zone: probed }];
}

export const loop: PluginSpec = {
  since: '1.2.1',
  effect: 'none',
  args: line(),
  repeat: 'error',
  configure: configureLoop,
};
