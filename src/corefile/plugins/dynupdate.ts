import { line, many, optional, type OptionSpec, type PluginSpec } from '../setup/spec.js';
import { any, integer, text, validZone } from '../setup/values.js';
import { needs } from './common.js';
import { opaque, zonesOf } from './configuring.js';

const limit: OptionSpec = { args: line(integer({ min: 1 })), once: true };
const needsFile = needs('file', 'name the zone file that it starts from');
const needsRule = needs('allow', 'add "allow" with a key, a name and a type');

export const dynupdate: PluginSpec = {
  since: '1.15.0',
  isUnconfirmed: true,
  args: line(optional(validZone)),
  repeat: 'unread',
  check(use) {
    needsFile(use);
    needsRule(use);
  },
  options: {
    allow: { args: line(any('a key'), any('a name'), any('a record type'), many(text)) },
    database: { args: line(any('a path')), once: true },
    file: { args: line(any('the path of a zone file')), once: true },
    max_bytes: limit,
    max_records: limit,
    max_update_records: limit,
  },
  configure: ([use]) => [opaque(use, zonesOf(use), 'updates change its records')],
};
