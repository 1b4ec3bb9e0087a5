// What the pods and the endpoints show: DNS that is down with every object in place, and pods that get nowhere.
import type { Workload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import {
  type ObservedPod,
  type ObservedService,
  type Obstacle,
  PULL_FAILURES,
  type Rollout,
  runsPods,
} from '../../model/observations.js';
import { type Backend, isRunning } from '../../model/path/service-path.js';
import type { World } from '../../model/world.js';
import { abridged } from '../../text/abridged.js';
import { printable } from '../../text/printable.js';
import type { Fault } from '../rule.js';
import { serviceAccountRbac } from '../rules/service-account-rbac.js';
import { kubectlIn, labelOf, outage, RESTORE } from './fault.js';

const reported = ({ reason, detail }: Obstacle): string =>
  `reports ${printable(reason)}${detail === undefined ? '' : ` (${abridged(detail)})`}.`;

function fixFor(pod: ObservedPod, reason: string, workload: Workload, { cordoned }: Rollout): string {
  const [node] = cordoned;
  if (reason === 'ErrImageNeverPull') return 'Correct the image, or load it on the nodes.';
  if (PULL_FAILURES.includes(reason))
    return `Correct the image, or put it in the registry: "coredns-guard images check" says what is missing.`;
  if (reason === 'Unschedulable')
    return node === undefined
      ? 'Check its nodeSelector, affinity, tolerations and requests against the nodes.'
      : `Node ${printable(node)} is cordoned: run "kubectl uncordon ${printable(node)}".`;
  if (reason !== 'CrashLoopBackOff') return `${kubectlIn(workload, `describe pod ${pod.name}`)} says more.`;
  const logs = kubectlIn(workload, `logs ${pod.name} --previous`);
  return pod.lastLine
    ? `Its log ends: ${abridged(pod.lastLine)}. See ${logs}.`
    : `Read its log with ${logs}.`;
}

/** CoreDNS runs without its permissions, but never becomes ready. */
const missingAccess = ({ pod }: Backend, world: World): string | undefined =>
  pod && serviceAccountRbac.on.pod?.(pod, world, undefined)[0]?.message;

/** What Kubernetes reports about the server's pods, with the fix. */
export function reportedCause(
  { workload }: Backend,
  { rollouts }: ObservedService,
  counts: (obstacle: Obstacle) => boolean,
): string | undefined {
  const rollout = rollouts.get(objectKey(workload));
  if (rollout === undefined) return undefined;
  const pod = rollout.pods?.find(({ obstacle, isCurrent }) => isCurrent && obstacle && counts(obstacle));
  if (pod?.obstacle)
    return `Pod ${printable(pod.name)} ${reported(pod.obstacle)} ${fixFor(pod, pod.obstacle.reason, workload, rollout)}`;
  const describe = kubectlIn(workload, `describe ${workload.kind.toLowerCase()}/${workload.name}`);
  const { obstacle } = rollout;
  return obstacle && counts(obstacle) ? `It ${reported(obstacle)} ${describe} says more.` : undefined;
}

/** The pods that run and are not ready have no obstacle of their own, so a missing permission explains them. */
function likelyCause(backend: Backend, observed: ObservedService, world: World, cause: string | undefined) {
  const { pods = [] } = observed.rollouts.get(objectKey(backend.workload)) ?? {};
  const isBlocked = pods.some(({ obstacle, isRunning }) => obstacle && !isRunning);
  return (isBlocked ? undefined : missingAccess(backend, world)) ?? cause;
}

/** Why the server has lacked a pod for longer than a healthy rollout does. */
export function lastingCause(backend: Backend, observed: ObservedService, world: World): string | undefined {
  const cause = reportedCause(backend, observed, ({ isLasting }) => isLasting);
  return cause && likelyCause(backend, observed, world, cause);
}

export const hasNoReadyEndpoint = (observed: ObservedService): boolean =>
  observed.service !== undefined && observed.endpoints?.ready === 0 && runsPods(observed);

export function noReadyEndpoint(observed: ObservedService, world: World): Fault | undefined {
  if (!hasNoReadyEndpoint(observed)) return undefined;
  const { id, backends } = observed;
  const found = `${labelOf(id)} has no ready endpoint`;
  const servers = backends.filter(isRunning).map((each) => ({
    ...each,
    cause: likelyCause(
      each,
      observed,
      world,
      reportedCause(each, observed, () => true),
    ),
  }));
  const server = servers.find(({ cause }) => cause) ?? servers[0];
  const compare = `${kubectlIn(id, `describe service ${id.name}`)} shows its selector and ports.`;
  if (server === undefined) return outage(id, `${found}. ${compare} ${RESTORE}`);
  const { workload } = server;
  if (observed.rollouts.get(objectKey(workload))?.pods?.some(({ isReady }) => isReady))
    return outage(id, `${found}, though ${labelOf(workload)} has ready pods. ${compare}`);
  const { cause = `${kubectlIn(workload, 'get pods,events')} shows what its pods are doing.` } = server;
  return outage(
    workload,
    `${found} from ${labelOf(workload)}. ${cause} After a change, run "coredns-guard restore".`,
  );
}

export function failedQuery(observed: ObservedService, world: World): Fault | undefined {
  const { id, service, query, backends } = observed;
  if (service === undefined || query?.isAnswered !== false) return undefined;
  const access = backends.map((backend) => missingAccess(backend, world)).find(Boolean);
  const [backend] = backends;
  const logs = backend && `logs ${backend.workload.kind.toLowerCase()}/${backend.workload.name}`;
  const usual = `Check kube-proxy, ${kubectlIn(id, 'get networkpolicies')}${logs ? ` and ${kubectlIn(id, logs)}` : ''}.`;
  return outage(id, `a real query to ${labelOf(id)} fails. ${query.detail} ${access ?? usual}`);
}
