// The part of Go's templates that answers are written with: fields, and `index` on the pattern's groups.
import type { DnsRecord } from '../../corefile/config.js';
import { missingFieldOf } from '../../corefile/setup/pattern-values.js';
import { readZoneFile } from '../../corefile/zone-file.js';
import type { Question } from '../types.js';
import type { PatternMatch } from '../walk.js';

export interface TemplateData extends PatternMatch {
  readonly question: Question;
  readonly zone: string;
  readonly type: string;
}

const ACTION = /\{\{([^{}]*)\}\}/g;
const GROUP = /^(?:\.Group\.(\w+)|index \.(?:Match|Group) "?(\w+)"?)$/;

function valueOf(
  action: string,
  { question, zone, type, groups, groupNames }: TemplateData,
): string | undefined {
  const [, field, index = field] = GROUP.exec(action) ?? [];
  if (index !== undefined) return groups[groupNames.get(index) ?? Number(index)];
  const fields = { '.Name': question.name, '.Zone': zone, '.Class': question.class, '.Type': type };
  return new Map(Object.entries(fields)).get(action);
}

/** Undefined where the template does more than is modelled. */
export function renderRecord(template: string, data: TemplateData): DnsRecord | 'invalid' | undefined {
  if (missingFieldOf(template) !== undefined) return 'invalid';
  const text = template.replace(ACTION, (written, action: string) => valueOf(action.trim(), data) ?? written);
  if (text.includes('{{')) return undefined;
  // CoreDNS reads only the first record, so a fault on a later line does no harm.
  const { records, isUnderstood, fault } = readZoneFile(text, '.', true);
  return isUnderstood ? (records[0] ?? (fault && 'invalid')) : undefined;
}
