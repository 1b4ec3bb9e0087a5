// What the pods and the endpoints show: DNS that is down with every object in place, and rollouts that stall.
import { objectKey } from '../../kube/types.js';
import { cannotStart } from '../../model/corefile.js';
import { type ObservedService, type Obstacle, runsPods } from '../../model/observations.js';
import { corednsContainer } from '../../model/scope.js';
import { type Backend, isRunning } from '../../model/path/service-path.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { Fault } from '../rule.js';
import { serviceAccountRbac } from '../rules/service-account-rbac.js';
import { labelOf, outage } from './fault.js';

const MAX_IMAGES = 3;

const CHECK_IMAGE = 'Correct the image, or put it in the registry.';
const FIXES: ReadonlyMap<string, string> = new Map([
  ['CrashLoopBackOff', 'Read its log with "kubectl logs --previous".'],
  ['ImagePullBackOff', CHECK_IMAGE],
  ['ErrImagePull', CHECK_IMAGE],
  ['ErrImageNeverPull', 'Correct the image, or load it on the nodes.'],
  ['InvalidImageName', CHECK_IMAGE],
  ['Unschedulable', 'Check its nodeSelector, affinity, tolerations and requests against the nodes.'],
]);

function obstacleText(who: string, { reason, detail }: Obstacle, fix?: string): string {
  const said = detail === undefined ? '' : ` (${printable(detail)})`;
  return `${who} reports ${printable(reason)}${said}. ${fix ?? FIXES.get(reason) ?? '"kubectl describe" says more.'}`;
}

/** What Kubernetes reports about the server's pods, with the fix. */
function reportedCause({ workload, pod }: Backend, { rollouts }: ObservedService): string | undefined {
  const { pods = [], obstacle } = rollouts.get(objectKey(workload)) ?? {};
  const stuck = pods.find((each) => !each.isReady && each.obstacle);
  if (stuck?.obstacle === undefined) return obstacle && obstacleText('It', obstacle);
  const isCorefile =
    stuck.obstacle.reason === 'CrashLoopBackOff' && pod?.corefile && cannotStart(pod.corefile);
  const fix = isCorefile ? 'Its Corefile does not load: correct that.' : undefined;
  return obstacleText(`Pod ${printable(stuck.name)}`, stuck.obstacle, fix);
}

/** CoreDNS runs without its permissions, but never becomes ready. */
const missingAccess = ({ pod }: Backend, world: World): string | undefined =>
  pod && serviceAccountRbac.on.pod?.(pod, world, undefined)[0]?.message;

function likelyCause(backend: Backend, observed: ObservedService, world: World): string | undefined {
  const { pods } = observed.rollouts.get(objectKey(backend.workload)) ?? {};
  const isBlocked = pods?.some(({ obstacle }) => obstacle) === true;
  const access = isBlocked ? undefined : missingAccess(backend, world);
  return access ?? reportedCause(backend, observed);
}

export function noReadyEndpoint(observed: ObservedService, world: World): Fault | undefined {
  const { id, service, endpoints, backends } = observed;
  if (service === undefined || endpoints?.ready !== 0 || !runsPods(observed)) return undefined;
  const found = `${labelOf(id)} has no ready endpoint`;
  const servers = backends
    .filter(isRunning)
    .map((each) => ({ ...each, cause: likelyCause(each, observed, world) }));
  const server = servers.find(({ cause }) => cause) ?? servers[0];
  if (server === undefined)
    return outage(id, `${found}. Check its selector, and the pods that it should select.`);
  const { workload, cause = 'Read the Events and the logs of its pods.' } = server;
  const hasReadyPod = observed.rollouts.get(objectKey(workload))?.pods?.some(({ isReady }) => isReady);
  return hasReadyPod
    ? outage(
        id,
        `${found}, though ${labelOf(workload)} has ready pods. Compare its selector and port names with theirs.`,
      )
    : outage(workload, `${found} from ${labelOf(workload)}. ${cause}`);
}

export function failedQuery(observed: ObservedService, world: World): Fault | undefined {
  const { id, service, query, backends } = observed;
  if (service === undefined || query?.isAnswered !== false) return undefined;
  const access = backends.map((backend) => missingAccess(backend, world)).find(Boolean);
  const usual = `Check the NetworkPolicies in ${printable(id.namespace)} and in the guard's namespace, kube-proxy, and the logs of the DNS pods.`;
  return outage(id, `a real query to ${labelOf(id)} fails. ${query.detail} ${access ?? usual}`);
}

function otherImages({ workload }: Backend, { rollouts }: ObservedService): string | undefined {
  const wanted = corednsContainer(workload.pod)?.image;
  const running = rollouts.get(objectKey(workload))?.pods?.filter((pod) => pod.isRunning) ?? [];
  const others = [...new Set(running.flatMap(({ image }) => (image === wanted ? [] : (image ?? []))))];
  if (others.length === 0) return undefined;
  return `names ${quoted(wanted ?? '')}, but has pods that run ${listOf(others.slice(0, MAX_IMAGES).map(quoted), 'and')}`;
}

export function rolloutWarnings(observed: ObservedService): Fault[] {
  return observed.backends.filter(isRunning).flatMap((backend) => {
    const { workload } = backend;
    const [cause, images] = [reportedCause(backend, observed), otherImages(backend, observed)];
    if (cause === undefined && images === undefined) return [];
    const found = [...(cause ? ['is stuck'] : []), ...(images ? [images] : [])].join('. It ');
    const message = `${labelOf(workload)} ${found}. ${cause ?? 'If no rollout is under way, see "kubectl rollout status".'}`;
    return { identity: objectKey(workload), place: { object: workload, path: '' }, message, isMinor: true };
  });
}
