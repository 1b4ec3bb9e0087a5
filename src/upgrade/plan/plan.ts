// What a Kubernetes upgrade means for CoreDNS. It is pure, and asks the one resolver at every stop.
import { referenceOf } from '../../image/reference.js';
import type { ClusterView } from '../../kube/change.js';
import type { KubernetesVersion } from '../../kube/kubernetes-version.js';
import { assumedWorkload } from '../../model/assumed.js';
import { runningCoredns } from '../../model/running.js';
import { dnsServers } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import { type World, worldOf } from '../../model/world.js';
import { type StandingAdvisory, standingAdvisories } from '../../policy/advisories/advisories.js';
import { standingFindings } from '../../policy/evaluate.js';
import { findingText } from '../../policy/finding.js';
import type { RuleId } from '../../policy/rules/index.js';
import type { Settings } from '../../settings/schema.js';
import { publishedImage } from '../../versions/default-image.js';
import { distributionOf } from '../../versions/platform.js';
import { successorId } from '../kube-dns/translate.js';
import { Rehearsal } from './rehearsal.js';
import { kubeDnsIn, planKubeDnsReplacement } from './replace-kube-dns.js';
import { minorsBefore } from './route.js';
import { targetImage } from './target-image.js';
import type { ImageCopy, Plan, Start } from './types.js';
import { planUpgradeSteps } from './upgrade-steps.js';

/** A distribution's mark on either end holds for the whole way. */
function withDistribution(settings: Settings, cluster: ClusterView, to: KubernetesVersion): Settings {
  const kubernetes = [cluster.kubernetes, to].find((end) => distributionOf(settings, end).name !== 'kubeadm');
  if (kubernetes === undefined) return settings;
  return {
    ...settings,
    distribution: worldOf(settings, { ...cluster, kubernetes }).resolution.distribution.name,
  };
}

function copyOf(destination: string, { resolution, settings }: World): ImageCopy {
  const image = referenceOf(destination);
  return { source: (image && publishedImage(image, resolution.distribution, settings)) ?? null, destination };
}

function assumeCoredns(rehearsal: Rehearsal): void {
  const { world } = rehearsal;
  const id = successorId(world.scope);
  const { kind, image } = targetImage(world);
  if (kind === 'needs-suffix') rehearsal.placeholders.add(image);
  rehearsal.put(assumedWorkload(id, { podLabel: world.scope.distribution.podLabel, image }));
  const corefile = world.objects.get('ConfigMap', id.namespace, id.name)
    ? ''
    : ', and no Corefile is checked';
  rehearsal.warnings.add(
    `No CoreDNS Deployment was found, so the default for ${world.kubernetes.text} is taken to run${corefile}. Read the cluster, or give its objects with --live.`,
  );
}

function warnOfUnseenCorefiles(rehearsal: Rehearsal): void {
  const { world } = rehearsal;
  const seen = dnsServers(world).map(({ workload }) => workload);
  for (const { workload } of runningCoredns(world)) {
    if (seen.includes(workload)) continue;
    rehearsal.warnings.add(
      `The Corefile of ${workloadName(workload)} was not found, so it is not checked. Give its ConfigMap too.`,
    );
  }
}

const SURROUNDING_RULES: readonly RuleId[] = ['network-policy', 'pod-placement', 'service-account-rbac'];

/** An upgrade restarts every DNS pod, which is when these faults show. */
function warnOfSurroundings(rehearsal: Rehearsal): void {
  const { world } = rehearsal;
  for (const finding of standingFindings(world, world.settings))
    if (SURROUNDING_RULES.includes(finding.rule)) rehearsal.warnings.add(findingText(finding));
}

function startOf(rehearsal: Rehearsal, assumed: boolean): Start {
  const { world } = rehearsal;
  const [running] = runningCoredns(world);
  const image = (running ? running.image.text : kubeDnsIn(world)[0]?.pod.containers[0]?.image) ?? '';
  return {
    kubernetes: world.kubernetes.text,
    server: running ? 'coredns' : 'kube-dns',
    version: running?.image.version ?? null,
    image: image === '' || rehearsal.placeholders.has(image) ? null : image,
    assumed,
  };
}

function advisoriesOnTheWay(now: StandingAdvisory[], after: StandingAdvisory[]): Plan['advisories'] {
  const isIn = (list: StandingAdvisory[], { id, workload }: StandingAdvisory) =>
    list.some((each) => each.id === id && each.workload === workload);
  return [
    ...now.filter((each) => !isIn(after, each)).map((each) => ({ ...each, when: 'now' as const })),
    ...after.map((each) => ({ ...each, when: isIn(now, each) ? ('both' as const) : ('after' as const) })),
  ];
}

/** `to` must pass `whyNoRoute`. */
export function planUpgrade(cluster: ClusterView, to: KubernetesVersion, policy: Settings): Plan {
  const settings = withDistribution(policy, cluster, to);
  const world = worldOf(settings, cluster);
  const kubeDns = kubeDnsIn(world);
  const isAssumed = kubeDns.length === 0 && runningCoredns(world).length === 0;
  const rehearsal = new Rehearsal(settings, cluster, isAssumed);
  if (isAssumed) assumeCoredns(rehearsal);
  else {
    warnOfUnseenCorefiles(rehearsal);
    warnOfSurroundings(rehearsal);
  }
  const current = startOf(rehearsal, isAssumed);
  const exposedNow = standingAdvisories(rehearsal.world);

  if (kubeDns.length > 0) planKubeDnsReplacement(rehearsal, kubeDns);
  const between = minorsBefore(cluster.kubernetes, to).map((minor) => planUpgradeSteps(rehearsal, minor));
  const target = planUpgradeSteps(rehearsal, to);

  const { blockers, images, steps, warnings } = rehearsal;
  return {
    blocked: blockers.length > 0,
    current,
    target,
    route: [...between, target],
    images: [...images],
    mirror: [...images].map((image) => copyOf(image, world)),
    steps,
    blockers,
    advisories: advisoriesOnTheWay(exposedNow, standingAdvisories(rehearsal.world)),
    warnings: [...warnings],
  };
}
