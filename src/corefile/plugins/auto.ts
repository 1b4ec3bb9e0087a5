import { compilePattern } from '../../go/regexp-engine.js';
import { quotedWord } from '../../text/printable.js';
import type { PluginConfig } from '../config.js';
import type { KnownFile } from '../pod-files.js';
import { changing } from '../release.js';
import { findFile } from '../setup/file-values.js';
import type { Line } from '../setup/line.js';
import { checkRegexp } from '../setup/pattern-values.js';
import {
  fixedCount,
  lastOption,
  line,
  many,
  optional,
  type PluginSpec,
  type Use,
  type Uses,
} from '../setup/spec.js';
import { any, duration, integer, text } from '../setup/values.js';
import { withFinalDot } from '../zones.js';
import { noReload, transferOption, upstream, zones } from './common.js';
import { hasUnknown, opaque, zonesOf } from './configuring.js';
import { checkZoneFile, contentOf, zoneFiles } from './zone-contents.js';

/** `DIR [REGEXP ORIGIN_TEMPLATE]`. */
function checkDirectory(option: Line): void {
  const [, pattern, template] = option.args;
  if (pattern === undefined) return;
  if (checkRegexp(pattern, option, { limitedFrom: '1.13.2' }) === 0) {
    option.reject(pattern, 'put the part that names the zone in parentheses', {
      complaint: 'has no capture group',
    });
  } else if (template === undefined && option.release.atLeast('1.5.1')) {
    option.conflict('with a pattern but no origin template', 'add a template such as {1}');
  }
}

// Source: plugin/auto/{setup,walk}.go.
const DEFAULT_PATTERN = String.raw`db\.(.*)`;
const DEFAULT_TEMPLATE = '{1}';

/** The zone that a file's name stands for, or undefined for a file that is passed over. */
type ZoneNamer = (fileName: string) => string | undefined;

function namerOf({ args: [, written, template], context }: Line, files: number): ZoneNamer | undefined {
  const pattern = compilePattern(written?.text ?? DEFAULT_PATTERN);
  const origin = template?.text ?? DEFAULT_TEMPLATE;
  if (
    !pattern ||
    !/^(?:[\w.-]|\{\d\})+$/.test(origin) ||
    !context.block.budget.spend(files, files * pattern.size)
  )
    return undefined;
  return (fileName) => {
    const groups = pattern.find(fileName);
    return (
      groups && withFinalDot(origin.replace(/\{(\d)\}/g, (_, group: string) => groups[Number(group)] ?? ''))
    );
  };
}

function filesIn(path: string, option: Line): readonly string[] | undefined {
  const { kind } = findFile(path, option, true);
  if (kind !== 'directory') return kind === 'missing' ? [] : undefined;
  const { files, root } = option.context.block;
  const { names, complete } = files.list(path, root);
  return complete ? names : undefined;
}

/** By zone. Undefined unless every entry of the directory is a file in the objects, and no two are for one zone. */
function zonesIn(option: Line): Map<string, KnownFile> | undefined {
  const path = option.args[0]?.text;
  if (path === undefined || hasUnknown(option.args)) return undefined;
  const names = filesIn(path, option);
  const zoneOf = names && namerOf(option, names.length);
  if (!zoneOf) return undefined;
  const files = new Map<string, KnownFile>();
  for (const name of names) {
    const found = findFile(`${path}/${name}`, option, true);
    const zone = zoneOf(name);
    if (found.kind !== 'file') return undefined;
    if (zone === undefined) continue;
    if (files.has(zone) || zone !== zone.toLowerCase()) return undefined;
    files.set(zone, found);
  }
  return files;
}

const directoryOf = (uses: readonly Use[]): Line | undefined =>
  uses.flatMap((use) => lastOption(use, 'directory') ?? []).at(-1);

function checkZoneFiles(uses: readonly Use[]): void {
  const option = directoryOf(uses);
  const word = option?.args[0];
  if (option === undefined || word === undefined || option.faulty) return;
  for (const [zone, file] of zonesIn(option) ?? [])
    checkZoneFile(
      { file, zones: [zone], word, subject: `has a file for ${quotedWord(zone)}` },
      option,
      'goes on',
    );
}

function configureAuto(uses: Uses): PluginConfig[] {
  // Each use replaces the zones of the one before.
  const served = zonesOf(uses.at(-1) ?? uses[0]);
  const option = directoryOf(uses);
  const files = option && zonesIn(option);
  if (!served || !files)
    return [opaque(uses[0], served, 'it takes only the zones that have a file in its directory')];
  const contents = [...files].map(([zone, file]) => [zone, contentOf(file, zone, option.release)] as const);
  return zoneFiles(uses, new Map(contents), served);
}

const directory = any('a directory');

export const auto: PluginSpec = {
  effect: 'configured',
  args: zones,
  repeat: 'allowed',
  otherLines: changing('ignored', ['1.5.0', 'error']),
  checkAll: checkZoneFiles,
  options: {
    directory: {
      effect: 'configured',
      args: changing(fixedCount(directory, optional(text), optional(text), optional(integer())), [
        '1.5.0',
        line(directory, optional(text), optional(text)),
      ]),
      check: checkDirectory,
    },
    no_reload: noReload,
    reload: {
      effect: 'none',
      since: '1.2.3',
      args: changing(line(duration(), many(text)), ['1.8.7', line(duration({ min: '0s' }), many(text))]),
    },
    transfer: transferOption,
    upstream,
  },
  configure: configureAuto,
};
