import { parseIP } from '../../go/net.js';
import type { HostsConfig, PluginConfig } from '../config.js';
import { findFile } from '../setup/file-values.js';
import type { Line } from '../setup/line.js';
import { lastOption, line, many, type PluginSpec, type Use, type Uses } from '../setup/spec.js';
import { duration, integer, text, withoutScope } from '../setup/values.js';
import { textOf } from '../syntax/lexer.js';
import { parseZone } from '../zones.js';
import { bareFlag, fallthrough, flag, zones } from './common.js';
import { fallthroughOf, hasUnknown, originOf, undecided, zonesOf } from './configuring.js';
import { readHostsRecords } from './hosts-records.js';

function checkHostsFile(first: Line): void {
  const [path] = first.args;
  if (path === undefined || path.unknown === true || findFile(path.text, first, true).kind !== 'missing')
    return;
  first.missingData(
    path,
    'names a file that the pod does not have, so its names do not resolve',
    'mount the file, or correct the path',
  );
}

/** From 1.8.4 a fallthrough whose zones are all invalid is no fallthrough. */
function fallsThrough({ args, release }: Line): boolean {
  const mayCount = args.length === 0 || !release.atLeast('1.8.4');
  return (
    mayCount ||
    args.some((word) => word.unknown !== true && parseZone(word.text, release).fault === undefined)
  );
}

function checkEntry(entry: Line, afterFallthrough: boolean): void {
  const { head, args } = entry;
  if (afterFallthrough) {
    const unknownName = parseIP(head.text) === undefined;
    entry.rejectLine('comes after fallthrough, where only options may stand', 'move it above fallthrough', {
      unknownName,
    });
  } else if (head.unknown !== true && (args.length === 0 || parseIP(withoutScope(head.text)) === undefined)) {
    entry.lint(
      head,
      'is neither an option nor an address with a name, and is ignored',
      'write IP NAME, or remove the line',
      { ignored: true },
    );
  }
}

function checkHosts(use: Use): void {
  checkHostsFile(use.line);
  let afterFallthrough = false;
  for (const option of use.options) {
    if (option.name === 'fallthrough') afterFallthrough = fallsThrough(option);
    if (option.name === '') checkEntry(option, afterFallthrough);
  }
  if (use.isFullyRead && lastOption(use, 'fallthrough') === undefined) {
    lastOption(use, 'fallthrough_unsupported')?.conflict('without fallthrough', 'add fallthrough');
  }
}

/** The text of its file: empty where there is none, and undefined where it is not in the objects. */
function readHostsFile(path: string, first: Line): string | undefined {
  if (path === '/dev/null') return '';
  const found = findFile(path, first, true);
  if (found.kind === 'file')
    return first.context.block.budget.spend(0, found.text.length) ? found.text : undefined;
  return found.kind === 'missing' || found.kind === 'directory' ? '' : undefined;
}

function configureHosts(uses: Uses): PluginConfig[] {
  const [use] = uses;
  const { args, release } = use.line;
  const served = zonesOf(use, 1);
  const passedOn = fallthroughOf(uses);
  const entries = use.options.filter(({ name }) => name === '');
  if (!served || !passedOn || entries.some((entry) => entry.head.unknown === true || hasUnknown(entry.args)))
    return [undecided(use, served)];
  const path = args[0]?.text ?? '/etc/hosts';
  const fileText = args[0]?.unknown === true ? undefined : readHostsFile(path, use.line);
  const inline = entries.map((entry) => textOf([entry.head, ...entry.args])).join('\n');
  const reading = {
    zones: served,
    release,
    hasReverse: lastOption(use, 'no_reverse') === undefined,
    hasWildcards: release.atLeast('1.14.5') && [fileText, inline].some((each) => each?.includes('*.')),
  };
  let records: HostsConfig['records'] | undefined;
  return [
    {
      kind: 'hosts',
      ...originOf(use),
      zones: served,
      fallthrough: passedOn,
      // Built on first use, since most blocks are never asked a question.
      get records() {
        return (records ??= readHostsRecords([fileText ?? '', inline], reading));
      },
      unreadFile: fileText === undefined ? path : undefined,
      passesOtherTypes: lastOption(use, 'fallthrough_unsupported') !== undefined,
      hasWildcards: reading.hasWildcards,
    },
  ];
}

export const hosts: PluginSpec = {
  effect: 'configured',
  args: zones,
  repeat: 'error',
  otherLines: 'entry',
  check: checkHosts,
  options: {
    fallthrough,
    fallthrough_unsupported: { effect: 'configured', since: '1.14.7', ...flag },
    no_reverse: { effect: 'configured', since: '1.4.0', ...bareFlag },
    reload: { effect: 'none', since: '1.4.0', args: line(duration({ min: '0s' })) },
    ttl: { effect: 'none', since: '1.4.0', args: line(integer({ min: 1, max: 65_535 }), many(text)) },
  },
  configure: configureHosts,
};
