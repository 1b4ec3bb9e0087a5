// A finding that rests on a variable which the sync may fill in is not certain, so it only warns.
import { stepsOf, valueAt } from '../../kube/fields.js';
import { variableIn } from '../../manifests/variables.js';
import type { RuleId } from '../../policy/rules/index.js';
import { printable } from '../../text/printable.js';
import type { Candidate } from './candidate.js';
import type { LocatedFinding } from './report.js';

/** These blame one line or field. The others follow a question through everything. */
const LOCAL_RULES: readonly RuleId[] = [
  'corefile-syntax',
  'corefile-version',
  'image-allowlist',
  'image-reference',
  'version-match',
  'pod-start',
];

const withoutComments = (text: string): string => text.replace(/(?:^|\s)#.*/g, '');

/** The texts that decide where a question goes. */
function routingTexts({ write: { object } }: Candidate): string[] {
  if (object.kind === 'ConfigMap') return [...object.files.values()].map(withoutComments);
  return object.kind === 'Service' ? [...object.selector.values()] : [];
}

/** The text or the line that a finding is about. */
function blamedText({ place: { path, line }, excerpt }: LocatedFinding, { manifest }: Candidate): string {
  const value = valueAt(manifest?.value, stepsOf(path));
  if (typeof value !== 'string')
    return `${excerpt}\n${path.split('/').length > 2 ? JSON.stringify(value) : ''}`;
  return line === undefined ? value : (value.split('\n')[line - 1] ?? '');
}

const variableOf = ({ manifest }: Candidate, text: string) => manifest && variableIn(text, manifest);

const asWarning = (finding: LocatedFinding, doubt: string): LocatedFinding => ({
  ...finding,
  severity: 'warn',
  standingSeverity: 'warn',
  message: `${finding.message} ${doubt}`,
});

/** A warning is left as it is. */
export const doubted = (finding: LocatedFinding, doubt: string): LocatedFinding =>
  finding.standingSeverity === 'deny' ? asWarning(finding, doubt) : finding;

export function doubtsOf(members: readonly Candidate[]) {
  const [shared] = members.flatMap((each) =>
    routingTexts(each).flatMap((text) => variableOf(each, text) ?? []),
  );
  return (finding: LocatedFinding, candidate: Candidate): LocatedFinding => {
    const own = variableOf(candidate, withoutComments(blamedText(finding, candidate)));
    const variable = own ?? (LOCAL_RULES.includes(finding.rule) ? undefined : shared);
    if (variable === undefined) return finding;
    const doubt = `The sync may fill in ${printable(variable)}, so this is not certain. To be sure, fill it in and pipe the result into check.`;
    return own === undefined ? doubted(finding, doubt) : asWarning(finding, doubt);
  };
}
