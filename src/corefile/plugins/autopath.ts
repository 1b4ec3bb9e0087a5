import type { PluginConfig } from '../config.js';
import { oncePerFile } from '../pod-files.js';
import { findFile, requireFile } from '../setup/file-values.js';
import { line, many, type PluginSpec, type Use, type Uses } from '../setup/spec.js';
import { any, zone } from '../setup/values.js';
import { readZonesOrKeys, withFinalDot } from '../zones.js';
import { originOf, undecided } from './configuring.js';
import { isPlausiblePath } from './upstreams.js';

/** The last argument is `@plugin` or a resolv.conf file. */
function checkSearchSource({ line: first }: Use): void {
  const source = first.args.at(-1);
  if (source === undefined || source.text.startsWith('@')) return;
  if (
    source.unknown === true ||
    isPlausiblePath(source.text) ||
    findFile(source.text, first, false).kind !== 'unknown'
  ) {
    requireFile(source, first, false);
  } else {
    first.reject(source, 'end the line with @kubernetes', { complaint: 'is neither @plugin nor a file' });
  }
}

// Only these two are an AutoPather.
const WITH_SEARCH_PATH = ['kubernetes', 'erratic'];
// The name is looked up among the block's handlers. These have none under their own name in some release.
const WITHOUT_HANDLER =
  'bind debug grpc_server health https https3 multisocket on pprof proxyproto quic ready reload root secondary sign timeouts tls'.split(
    ' ',
  );

const lacksSearchPath = (plugin: string): boolean =>
  !WITH_SEARCH_PATH.includes(plugin) && !WITHOUT_HANDLER.includes(plugin);

const lastNamingPlugin = (uses: readonly Use[]) =>
  uses.findLast(({ line: each }) => each.args.at(-1)?.text.startsWith('@'))?.line;

function checkSearchPlugin(uses: readonly Use[]): void {
  const last = lastNamingPlugin(uses);
  const source = last?.args.at(-1);
  if (last === undefined || source === undefined || source.unknown === true) return;
  const plugin = source.text.slice(1);
  if (last.context.block.uses(plugin)) {
    if (last.context.block.isStockPlugin(plugin) && lacksSearchPath(plugin))
      last.reject(source, 'use @kubernetes', { complaint: 'names a plugin that has no search path' });
  } else if (!last.context.block.partial) {
    last.lint(
      source,
      'names a plugin that is not in this server block, so it does nothing',
      'use @kubernetes, in the block that has kubernetes',
    );
  }
}

const searchPathIn = oncePerFile((text) => {
  const lines = text.split('\n').map((each) => each.trim().split(/\s+/));
  const [keyword, ...domains] = lines.findLast(([first]) => first === 'search' || first === 'domain') ?? [];
  return (keyword === 'domain' ? domains.slice(0, 1) : domains).map((each) =>
    withFinalDot(each.toLowerCase()),
  );
});

function searchPathOf({ line: only }: Use): readonly string[] | undefined {
  const source = only.args.at(-1);
  if (source === undefined || source.unknown === true || source.text.startsWith('@')) return undefined;
  const file = findFile(source.text, only, false);
  const search = file.kind === 'file' ? searchPathIn(file) : [];
  return search.length > 0 && !search.includes('.') ? search : undefined;
}

function configureAutopath(uses: Uses): PluginConfig[] {
  // Each use replaces the zones of the one before.
  const use = uses.at(-1) ?? uses[0];
  const zones = readZonesOrKeys(use.line.args.slice(0, -1), use.line.context);
  if (zones === undefined) return [undecided(use)];
  const followsPods = uses.every(({ line: each }) => each.args.at(-1)?.text === '@kubernetes');
  const search = uses.length === 1 ? searchPathOf(use) : undefined;
  return [{ kind: 'autopath', ...originOf(use), zones, followsPods, search }];
}

export const autopath: PluginSpec = {
  args: line(any('@kubernetes, or the path of a resolv.conf file'), many(zone)),
  repeat: 'allowed',
  check: checkSearchSource,
  checkAll: checkSearchPlugin,
  configure: configureAutopath,
};
