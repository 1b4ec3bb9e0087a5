import type { ClusterView } from '../../kube/change.js';
import type { InputUnit } from '../../manifests/kustomize/units.js';
import { type Input, isEmpty, joined } from '../../manifests/read.js';
import { withRecognised } from '../../manifests/recognise.js';
import { type Scope, scopeFor } from '../../model/scope.js';
import { isDenial } from '../../policy/evaluate.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { corednsVersionFlag } from '../environment.js';
import { policyOmissions } from '../policy.js';
import { type BaseInput, setsAtBase } from './base.js';
import type { Candidate } from './candidate.js';
import { clusterFor, possibleScopes } from './cluster.js';
import { deletionsIn, withDeleted, withoutRewritten } from './deletions.js';
import { type InputOptions, readInput } from './input.js';
import { FROM_REGISTRY, Inquiries, type InquiryOptions } from './inquiries.js';
import { type CheckContext, judge } from './judge.js';
import {
  nothingToCheck,
  omissions,
  passedOverAsUnrelated,
  switchedOff,
  unguarded,
  uninstalled,
  unreadKinds,
} from './notices.js';
import { withBefore } from './pairing.js';
import { counted, type CheckReport, type LocatedFinding } from './report.js';
import { select, type Selection } from './select.js';
import { type AppliedSet, setsOf } from './sets.js';
import { withSharedPolicies } from './surroundings.js';

export interface RunOptions extends InputOptions, InquiryOptions {
  readonly strict?: boolean;
  /** Also compares the answers before and after, which takes time. */
  readonly withAnswers?: boolean;
}

/** As in the webhook, only enforce mode denies. */
function inMode({ results, notices }: CheckReport, { mode }: Settings): CheckReport {
  const isSoftened = (finding: LocatedFinding) => isDenial(finding) && finding.identity !== FROM_REGISTRY;
  const denials = results.flatMap(({ findings }) => findings.filter(isSoftened)).length;
  if (mode === 'enforce' || denials === 0) return { results, notices };
  return {
    results: results.map((result) => ({
      ...result,
      findings: result.findings.map((finding) =>
        isSoftened(finding) ? { ...finding, severity: 'warn' } : finding,
      ),
    })),
    notices: [
      ...notices,
      `The policy's mode is ${mode}. In enforce mode, ${counted(denials, 'finding')} would deny.`,
    ],
  };
}

function strictFailure(report: CheckReport, skippedCount: number): string | undefined {
  const findings = report.results.flatMap((result) => result.findings);
  if (findings.some(isDenial)) return undefined;
  const reasons = [
    ...(findings.length > 0 ? ['there are warnings'] : []),
    ...(skippedCount > 0 ? ['something was not checked'] : []),
    ...(report.results.length === 0 ? ['there was nothing to check'] : []),
  ];
  return reasons.length === 0 ? undefined : `With --strict that fails, because ${listOf(reasons, 'and')}.`;
}

/** The cluster is asked about every CoreDNS in the input, before its version says which ones the policy guards. */
function clusterUnder(input: Input, options: RunOptions, policy: Settings): Promise<ClusterView> {
  const [likely] = possibleScopes(policy);
  return clusterFor(input, options, likely ? withRecognised(policy, likely, input.manifests) : policy);
}

interface SelectedUnit {
  readonly unit: InputUnit;
  readonly selection: Selection;
}

/** A base may leave it to its overlays to complete an object. */
function selectIn(unit: InputUnit, scope: Scope, { cluster, settings }: CheckContext): SelectedUnit[] {
  try {
    return [{ unit, selection: select(unit, scope, cluster, settings) }];
  } catch (error) {
    if (error instanceof InputError && unit.build?.isBase === true) return [];
    throw error;
  }
}

const membersOf = ({ selection }: SelectedUnit): Candidate[] => [
  ...selection.candidates,
  ...selection.context,
];

/** The objects of `--delete` go from every cluster that the input describes. */
function setsWith(deletions: readonly Candidate[], selected: readonly SelectedUnit[]): AppliedSet[] {
  const written = selected.filter((each) => membersOf(each).length > 0);
  if (written.length === 0) return setsOf(deletions);
  return written.flatMap((each) =>
    setsOf([...membersOf(each), ...withoutRewritten(deletions, each.selection.candidates)], each.unit.build),
  );
}

function sinceBase(
  base: BaseInput,
  sets: readonly AppliedSet[],
  units: readonly InputUnit[],
  selecting: (unit: InputUnit) => SelectedUnit[],
): { sets: readonly AppliedSet[]; notices: string[] } {
  const old = setsAtBase(base, units, (unit) => selecting(unit).flatMap(membersOf));
  const paired = withBefore(sets, old.sets);
  return { sets: paired.sets, notices: [...old.notices, ...paired.uninstalled.map(uninstalled)] };
}

/** A pass must mean that something was looked at, or that nothing concerns DNS. */
function refuseUnchecked(everything: Input, skipped: readonly string[]): void {
  if (skipped.length > 0) throw new InputError(['nothing was checked.', ...new Set(skipped)].join('\n'));
  if (isEmpty(everything))
    throw new InputError(
      'nothing was checked: the input is empty. Check the path, or the command that pipes into check.',
    );
}

/** Throws `InputError`. */
export async function checkPaths(paths: readonly string[], options: RunOptions): Promise<CheckReport> {
  const corednsVersion = corednsVersionFlag(options.corednsVersion);
  const { used, base, units, deleted, everything } = await readInput(paths, options);
  const policy = used.settings;
  const found = await clusterUnder(everything, options, policy);
  const guarded = scopeFor(policy, found.kubernetes);
  const settings = withRecognised(policy, guarded, everything.manifests);
  const scope = scopeFor(settings, found.kubernetes);
  const deletions = deletionsIn(deleted, scope, found);
  const checking = { settings, guarded, cluster: withDeleted(found, deletions), corednsVersion };

  const selecting = (unit: InputUnit) => selectIn(unit, scope, checking);
  const selected = units.flatMap(selecting);
  const written = setsWith(deletions, selected);
  const paired = base ? sinceBase(base, written, units, selecting) : { sets: written, notices: [] };
  const applied = selected.filter(({ unit }) => unit.build?.isBase !== true);
  const input = joined(applied.map(({ unit }) => unit));
  const sets = withSharedPolicies(paired.sets, input, scope);
  const inquiries = new Inquiries(options);
  const results = await judge(
    selected.flatMap(({ selection }) => selection.candidates),
    sets,
    checking,
    inquiries,
  );

  const skipped = [
    ...deleted.skipped,
    ...input.skipped,
    ...applied.flatMap(({ unit, selection }) => omissions(unit, selection, guarded)),
  ];
  if (results.length === 0) refuseUnchecked(everything, skipped);
  const unchecked = [
    ...policyOmissions(used),
    ...skipped,
    ...paired.notices,
    ...switchedOff(input, settings),
  ];
  const remarks = [
    ...(used.origin === 'installed'
      ? [`Judged by the installed policy, ${printable(used.source ?? '')}.`]
      : []),
    ...applied.flatMap(({ unit }) => unguarded(unit, guarded)),
    ...input.remarks,
    ...unreadKinds(found),
    ...inquiries.remarks,
    ...(results.length === 0 ? [nothingToCheck(input, guarded)] : []),
    ...passedOverAsUnrelated(joined([input, deleted])),
  ];
  const report = inMode({ results, notices: [...new Set([...unchecked, ...remarks])] }, settings);
  return {
    ...report,
    strictFailure: options.strict ? strictFailure(report, unchecked.length) : undefined,
    answers: options.withAnswers ? (await import('./answers.js')).answerChanges(sets, checking) : undefined,
  };
}
