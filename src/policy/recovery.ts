// If every DNS pod died now, would DNS come back?
import type { Workload } from '../kube/kinds/index.js';
import type { DryRun } from '../kube/next-pod.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import { objectKey } from '../kube/types.js';
import { wasRead } from '../kube/was-read.js';
import { neededAccess, refusalsOf } from '../model/permissions.js';
import { eligibleNodes } from '../model/placement/nodes.js';
import { resourcesOf } from '../model/placement/resources.js';
import { runningCoredns } from '../model/running.js';
import { type DnsPod, dnsPodOf, runningRelease } from '../model/server.js';
import { workloadName } from '../model/workload.js';
import type { World } from '../model/world.js';
import { listOf } from '../text/sentences.js';
import { type Finding, findingText } from './finding.js';
import { isQuotaFull } from './placement/quotas.js';
import { isSerious } from './rule.js';
import type { RuleId } from './rules/index.js';
import { placementFaults } from './rules/pod-placement.js';
import { accessFaults, knowsAccountsIn } from './rules/service-account-rbac.js';

export interface Recovery {
  readonly answer: 'yes' | 'no' | 'unknown';
  /** Whole sentences. */
  readonly detail: string;
}

/** Their warnings say that a pod may not start. */
const START_RULES: readonly RuleId[] = [
  'kubernetes-api',
  'corefile-syntax',
  'corefile-version',
  'corefile-mount',
  'corefile-loop',
  'pod-start',
];
/** Only what these would deny keeps a new pod from serving. */
const SERVING_RULES: readonly RuleId[] = ['probe-target', 'cluster-dns', 'dns-service'];

const no = (detail: string): Recovery => ({ answer: 'no', detail });
const unknown = (detail: string): Recovery => ({ answer: 'unknown', detail });

function concerns({ place: { object } }: Finding, workload: Workload): boolean {
  if (object.kind === 'ConfigMap') return mountedConfigMaps(workload.pod).includes(object.name);
  return object.kind === 'Service' || objectKey(object) === objectKey(workload);
}

/** The ReplicaSet that a rollout is leaving makes its pods again, from a template that is not judged. */
const ofTemplate = (workload: Workload, detail: string): Recovery =>
  workload.isRollingOut === true && workload.hasAvailablePods === true
    ? unknown(`Only from the template that the unfinished rollout is leaving, if at all. ${detail}`)
    : no(detail);

function byRules(pod: DnsPod, world: World, findings: readonly Finding[]): Recovery[] {
  const { workload } = pod;
  const ofFindings = findings
    .filter((finding) => concerns(finding, workload))
    .flatMap((finding) => {
      const { rule, standingSeverity, place } = finding;
      const text = findingText(finding);
      if (standingSeverity !== 'deny') return START_RULES.includes(rule) ? unknown(text) : [];
      if (!START_RULES.includes(rule) && !SERVING_RULES.includes(rule)) return [];
      return place.object.kind === workload.kind ? ofTemplate(workload, text) : no(text);
    });
  return [
    ...ofFindings,
    ...accessFaults(pod, world, undefined)
      .filter(isSerious)
      .map(({ message }) => ofTemplate(workload, message)),
    ...placementFaults(workload, world)
      .filter(isSerious)
      .map(({ message }) => ofTemplate(workload, message)),
  ];
}

/** A refusal that would not hold once the present pods had gone, or that says nothing of the pod, proves nothing. */
export function weighedDryRun(dryRun: DryRun, workload: Workload, world: World): DryRun {
  if (dryRun.outcome !== 'refused') return dryRun;
  if (isQuotaFull(workload, world))
    return {
      outcome: 'unknown',
      reason: `a quota has no room for a pod beside the present ones (${dryRun.reason})`,
    };
  const isBare =
    wasRead(world, 'ServiceAccount', workload.namespace) && !knowsAccountsIn(workload.namespace, world);
  return isBare ? { outcome: 'unknown', reason: 'the namespace has no ServiceAccount yet' } : dryRun;
}

function byDryRun(workload: Workload, world: World, dryRun: DryRun | undefined): Recovery[] {
  const result = dryRun && weighedDryRun(dryRun, workload, world);
  if (result === undefined || result.outcome === 'admitted') return [];
  const name = workloadName(workload);
  return [
    result.outcome === 'refused'
      ? ofTemplate(workload, `The API server refuses the next pod of ${name}: ${result.reason}`)
      : unknown(`The next pod of ${name} could not be tried: ${result.reason}.`),
  ];
}

function unseen(pod: DnsPod, world: World, hasDryRun: boolean): Recovery[] {
  const { workload, corefile } = pod;
  const knowsAdmission =
    resourcesOf(workload, world.objects) !== undefined &&
    (['ServiceAccount', 'PriorityClass', 'LimitRange', 'ResourceQuota'] as const).every((kind) =>
      wasRead(world, kind, workload.namespace),
    );
  const parts = [
    ...(corefile ? [] : ['its Corefile']),
    ...(eligibleNodes(workload, world) ? [] : ['a node for it']),
    ...(refusalsOf(neededAccess(pod, world), workload, world) ? [] : ['its permissions']),
    ...(hasDryRun || knowsAdmission ? [] : ['whether it is admitted']),
  ];
  return parts.length === 0
    ? []
    : [unknown(`Not checked for ${workloadName(workload)}: ${listOf(parts, 'and')}.`)];
}

/** `findings` are the audit's. `dryRuns` has the next pod of each workload, by its key. */
export function recoveryOf(
  world: World,
  findings: readonly Finding[],
  dryRuns?: ReadonlyMap<string, DryRun>,
): Recovery {
  const answers = runningCoredns(world).flatMap(({ workload }): Recovery[] => {
    const pod = dnsPodOf(workload, world, (version) => runningRelease(workload, version, 'neither'));
    if (pod === undefined) return [];
    if (workload.replicas === 0) return [no(`${workloadName(workload)} is scaled to zero.`)];
    const dryRun = dryRuns?.get(objectKey(workload));
    const doubts = [
      ...byRules(pod, world, findings),
      ...byDryRun(workload, world, dryRun),
      ...unseen(pod, world, dryRun !== undefined),
      ...(findings.some(({ rule }) => rule === 'dns-outage')
        ? [unknown('DNS has a fault now: see dns-outage.')]
        : []),
    ];
    const detail = `The next pod of ${workloadName(workload)} ${dryRun ? 'is admitted in a dry run, ' : ''}fits on a node and has its permissions.`;
    return [doubts.find(({ answer }) => answer === 'no') ?? doubts[0] ?? { answer: 'yes', detail }];
  });
  // One server is enough.
  const best =
    answers.find(({ answer }) => answer === 'yes') ?? answers.find(({ answer }) => answer === 'unknown');
  return best ?? answers[0] ?? unknown('No CoreDNS workload was found.');
}
