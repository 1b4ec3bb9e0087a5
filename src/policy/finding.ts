import type { Place } from '../kube/place.js';
import type { ObjectId } from '../kube/types.js';
import type { Severity } from '../settings/schema.js';
import type { RuleId } from './rules/index.js';

/** A fault with its rule, its severity, and whether the change is to blame. */
export interface Finding {
  readonly rule: RuleId;
  /** The fault's, which stays the same across unrelated edits. */
  readonly identity: string;
  /** What the write gets in enforce mode. */
  readonly severity: Severity;
  /** What a write that introduced it would get. */
  readonly standingSeverity: Severity;
  readonly introduced: boolean;
  readonly message: string;
  /** Always in one of the objects that the change writes or deletes. */
  readonly place: Place;
}

export const isDenial = ({ severity }: Finding): boolean => severity === 'deny';

export interface Judgement {
  /** Denials first. */
  readonly findings: Finding[];
  /** The name of the excuse that lets the whole write off. */
  readonly excuse?: string;
  /** Its reason. */
  readonly notice?: string;
}

/** A field that the guard sets, or removes where `value` is undefined. */
export interface FilledField {
  readonly object: ObjectId;
  readonly path: string;
  readonly value: string | undefined;
  /** What was filled in and why. One of an object's filled fields carries it. */
  readonly note?: string;
}

/** A finding as people read it. */
export function findingText({ rule, message, introduced, standingSeverity }: Finding): string {
  const inherited = !introduced && standingSeverity === 'deny';
  return `[${rule}] ${message}${inherited ? ' This write did not introduce it.' : ''}`;
}
