import { parseDuration } from '../../go/numbers.js';
import type { PluginConfig, ZoneContent } from '../config.js';
import { findFile } from '../setup/file-values.js';
import type { Line } from '../setup/line.js';
import { lastOption, line, many, type PluginSpec, type Use, type Uses } from '../setup/spec.js';
import { any, duration, text, zone } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { parseZone, zonesNamedBy } from '../zones.js';
import { bareFlag, fallthrough, noReload, transferOption, upstream } from './common.js';
import { undecided, zonesOf } from './configuring.js';
import { checkZoneFile, contentOf, zoneFiles } from './zone-contents.js';

function retriesMissingFiles(uses: readonly Use[]): boolean {
  const interval = uses.flatMap((use) => lastOption(use, 'reload')?.args[0] ?? []).at(-1);
  return interval === undefined || parseDuration(interval.text) !== 0;
}

function checkContent(path: Token, found: ReturnType<typeof findFile>, first: Line): void {
  if (found.kind === 'directory') {
    first.reject(path, 'name the zone file in it, or use the auto plugin', {
      complaint: 'names a directory',
    });
  } else if (found.kind === 'file') {
    const named = first.args.length > 1 ? first.args.slice(1) : first.context.block.keys;
    const zones = named.flatMap((word) => (word.unknown === true ? [] : zonesNamedBy(word, first.release)));
    checkZoneFile({ file: found, zones, word: path, subject: 'names a zone file' }, first, 'exits');
  }
}

/** Once a file cannot be opened, those after it are not parsed. */
function checkZoneFiles(uses: readonly Use[]): void {
  const retries = retriesMissingFiles(uses);
  let parsed = true;
  for (const { line: first } of uses) {
    const [path, ...origins] = first.args;
    if (path === undefined) continue;
    const file = path.unknown === true ? undefined : findFile(path.text, first, true);
    parsed &&= file?.kind === 'file' || file?.kind === 'directory';
    const hasOrigin = origins.every(
      (word) => word.unknown !== true && parseZone(word.text, first.release).fault === undefined,
    );
    if (parsed && hasOrigin && file) checkContent(path, file, first);
    if (file?.kind !== 'missing') continue;
    const fix = 'mount the file, or correct the path';
    if (retries && first.release.atLeast('1.6.0'))
      first.missingData(path, 'names a file that the pod does not have, so its zone fails', fix);
    else first.reject(path, fix, { complaint: 'names a file that the pod does not have' });
  }
}

function configureFile(uses: Uses): PluginConfig[] {
  const contents = new Map<string, () => ZoneContent>();
  // The files after a missing one are first read at a reload, so their zones fail for a while.
  let isLate = false;
  for (const use of uses) {
    const [path] = use.line.args;
    const origins = zonesOf(use, 1);
    const { budget } = use.line.context.block;
    budget.spend(origins?.length ?? 0, 0);
    if (path === undefined || origins === undefined || !budget.hasWords) return [undecided(use)];
    const found = path.unknown === true ? undefined : findFile(path.text, use.line, true);
    const absent = found?.kind === 'missing' ? 'missing' : 'unread';
    for (const origin of origins)
      contents.set(
        origin,
        found?.kind === 'file' && !isLate ? contentOf(found, origin, use.line.release) : () => absent,
      );
    isLate ||= absent === 'missing';
  }
  return zoneFiles(uses, contents);
}

export const file: PluginSpec = {
  effect: 'configured',
  args: line(any('the path of a zone file'), many(zone)),
  repeat: 'allowed',
  checkAll: checkZoneFiles,
  options: {
    fallthrough: { since: '1.12.2', ...fallthrough },
    no_reload: noReload,
    reload: { effect: 'none', since: '1.2.3', args: line(duration(), many(text)) },
    reload_by_mtime: { effect: 'none', since: '1.14.4', ...bareFlag },
    transfer: transferOption,
    upstream: { ...upstream, obsoleteFrom: '1.6.0' },
  },
  configure: configureFile,
};
