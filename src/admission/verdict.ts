import { type FilledField, type Finding, isDenial, type Judgement } from '../policy/finding.js';
import type { Settings } from '../settings/schema.js';

export const DECISIONS = ['allowed', 'warned', 'denied', 'patched', 'exempt', 'ignored'] as const;
export type Decision = (typeof DECISIONS)[number];

/** What the guard made of one review. */
export interface Verdict {
  readonly decision: Decision;
  readonly findings: readonly Finding[];
  readonly defaults: readonly FilledField[];
  /** Warnings that come from no rule. */
  readonly notices: readonly string[];
  /** The name of the excuse that let the whole write off. */
  readonly excuse?: string | undefined;
  /** The writer's reason, when break-glass exempted the write. */
  readonly breakGlass?: string;
}

const bare = (decision: Decision): Verdict =>
  Object.freeze({ decision, findings: [], defaults: [], notices: [] });

export const ALLOWED = bare('allowed');
export const EXEMPT = bare('exempt');
export const IGNORED = bare('ignored');

export function judged(
  { findings, excuse, notice }: Judgement,
  readNotices: readonly string[],
  { mode }: Settings,
): Verdict {
  const notices = notice === undefined ? readNotices : [...readNotices, notice];
  if (findings.length === 0 && notices.length === 0) return ALLOWED;
  const decision = mode === 'enforce' && findings.some(isDenial) ? 'denied' : 'warned';
  return { decision, findings, defaults: [], notices, excuse };
}

export function patched(defaults: readonly FilledField[], notices: readonly string[]): Verdict {
  return defaults.length === 0 ? ALLOWED : { decision: 'patched', findings: [], defaults, notices };
}

export const rulesOf = (findings: readonly Finding[]): string[] => [
  ...new Set(findings.map(({ rule }) => rule)),
];
