import type { Change, ClusterView } from '../../kube/change.js';
import { isControlPlane, isWorkload } from '../../kube/kinds/index.js';
import { ObjectStore } from '../../kube/store.js';
import { objectKey } from '../../kube/types.js';
import type { Scope } from '../../model/scope.js';
import { fillDefaults } from '../../policy/defaulting/fill.js';
import { evaluate } from '../../policy/evaluate.js';
import type { Settings } from '../../settings/schema.js';
import { resolve } from '../../versions/resolve.js';
import { type Candidate, installerOf } from './candidate.js';
import { doubtsOf } from './doubts.js';
import type { Inquiries, Proposal } from './inquiries.js';
import { toldForInstaller } from './installed.js';
import { excusingOtherServers } from './other-servers.js';
import type { CheckedObject } from './report.js';
import type { AppliedSet } from './sets.js';
import { Tally } from './tally.js';

export interface CheckContext {
  /** With a target for each CoreDNS in the input. */
  readonly settings: Settings;
  /** What the policy itself guards. */
  readonly guarded: Scope;
  readonly cluster: ClusterView;
  readonly corednsVersion: string | undefined;
}

/** The release that RKE2 or EKS will pick, unless a CoreDNS that runs shows it. */
function platformVersion(
  members: readonly Candidate[],
  { settings, cluster }: CheckContext,
): string | undefined {
  const [distribution] = members.flatMap((each) => {
    const { object } = each.write;
    const isOpen =
      isWorkload(object) &&
      !/:[^/]*$/.test(object.pod.containers[0]?.image ?? '') &&
      !cluster.objects.find(object);
    return (isOpen ? installerOf(each)?.platform : undefined) ?? [];
  });
  return distribution && resolve({ ...settings, distribution }, cluster.kubernetes).version;
}

function contextFor({ members }: AppliedSet, checking: CheckContext): CheckContext {
  const object = members[0]?.write.object;
  const { cluster, corednsVersion = platformVersion(members, checking) } = checking;
  if (object === undefined || !isControlPlane(object)) return { ...checking, corednsVersion };
  const live = cluster.objects.find(object);
  return { ...checking, cluster: { ...cluster, objects: new ObjectStore(live && [live]) } };
}

function changeOf(
  members: readonly Candidate[],
  cluster: ClusterView,
  { corednsVersion }: CheckContext,
): Change {
  const writes = members.filter(({ isDeleted }) => isDeleted !== true).map(({ write }) => write);
  const deletes = members.flatMap(({ write, isDeleted }) => (isDeleted === true ? write.object : []));
  return { writes, deletes, cluster, corednsVersion };
}

export const objectsAfter = ({ cluster, writes, deletes = [] }: Change): ObjectStore =>
  cluster.objects.with(writes.map(({ object }) => object)).without(deletes);

/** What applying a set would do. The base revision was applied first, and had its empty tags filled. */
export function proposalOf(set: AppliedSet, checking: CheckContext): Proposal {
  const context = contextFor(set, checking);
  const { settings } = context;
  const cluster = { ...context.cluster, objects: context.cluster.objects.with(set.beside ?? []) };
  const objects = set.before?.length
    ? objectsAfter(fillDefaults(changeOf(set.before, cluster, context), settings).change)
    : cluster.objects;
  return { ...fillDefaults(changeOf(set.members, { ...cluster, objects }, context), settings), settings };
}

async function judgeSet(
  set: AppliedSet,
  checking: CheckContext,
  tally: Tally,
  inquiries: Inquiries,
): Promise<void> {
  const members = new Map(set.members.map((each) => [objectKey(each.write.object), each]));
  const withDoubts = doubtsOf(set.members);
  const proposal = proposalOf(set, checking);
  const { change, defaults, settings } = proposal;
  const excusing = excusingOtherServers(set.members, change.cluster, checking.guarded);
  for (const { value, ...field } of defaults) {
    const candidate = members.get(objectKey(field.object));
    if (candidate === undefined || installerOf(candidate) || value === undefined) continue;
    tally.addDefault(candidate, { ...field, value, ...candidate.locate(field) }, set.build);
  }
  const findings = evaluate(change, settings);
  const answers = set.build?.isBase ? [] : await inquiries.about(proposal, members, findings);
  for (const finding of [...findings, ...answers]) {
    const candidate = members.get(objectKey(finding.place.object));
    if (candidate === undefined) throw new Error(`${finding.rule} found a fault outside the written objects`);
    const told = excusing({ ...finding, ...candidate.locate(finding.place) })
      .map((each) => withDoubts(each, candidate))
      .flatMap((each) => (candidate.manifest ? toldForInstaller(each, candidate.manifest, settings) : each));
    for (const each of told) tally.addFinding(candidate, each, set.build);
  }
}

/** One result for each candidate that is not mere context, with the severities of enforce mode. */
export async function judge(
  candidates: readonly Candidate[],
  sets: readonly AppliedSet[],
  checking: CheckContext,
  inquiries: Inquiries,
): Promise<CheckedObject[]> {
  const all = [...candidates, ...sets.flatMap(({ members }) => members)];
  const tally = new Tally(all.filter(({ isContext }) => isContext !== true));
  const isBase = ({ build }: AppliedSet) => Number(build?.isBase === true);
  for (const set of sets.toSorted((a, b) => isBase(a) - isBase(b)))
    await judgeSet(set, checking, tally, inquiries);
  return tally.results();
}
