// An exception lets one rule's denial of one object through as a warning, up to a date.
import { type ObjectId, objectKey } from '../kube/types.js';
import type { Exception, Settings } from '../settings/schema.js';
import { quoted } from '../text/printable.js';
import { isSerious, type RuleFault } from './rule.js';

/** Such as `2027-03-01`, in UTC. Dates in this form compare as text. */
export const currentDay = (): string => new Date().toISOString().slice(0, 10);

export const isExpired = ({ until }: Exception, today: string): boolean => until < today;

/** Of several, the one that ends last. */
export const exceptionFor = (
  rule: string,
  object: ObjectId,
  { exceptions }: Settings,
): Exception | undefined =>
  exceptions
    .filter((each) => each.rule === rule && each.object === objectKey(object))
    .sort((one, other) => other.until.localeCompare(one.until))[0];

export function exceptionNote(
  fault: RuleFault,
  object: ObjectId,
  settings: Settings,
  today: string,
): string | undefined {
  const exception = exceptionFor(fault.rule, object, settings);
  if (exception === undefined || settings.rules[fault.rule] !== 'deny' || !isSerious(fault)) return undefined;
  return isExpired(exception, today)
    ? `The policy's exception ended on ${exception.until}.`
    : `The policy makes an exception until ${exception.until}: ${quoted(exception.reason)}.`;
}
