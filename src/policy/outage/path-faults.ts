// The outages that the stored objects show: something on the way from a pod to an answer is missing.
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import { WORKLOAD_KINDS } from '../../kube/kinds/index.js';
import { configMapSources } from '../../kube/pod-template.js';
import { type ObjectId, objectKey } from '../../kube/types.js';
import { cannotStart, isUnreadable, locate } from '../../model/corefile.js';
import { type ObservedService, podsOf, runsPods, servesClusterNames } from '../../model/observations.js';
import { askerOf } from '../../model/questions.js';
import { type DnsServer, isServer } from '../../model/server.js';
import { type Backend, gapIn, isRunning } from '../../model/path/service-path.js';
import type { World } from '../../model/world.js';
import { diagnose, seeThePath, usualWay } from '../answers/diagnosis.js';
import {
  API_SERVICE,
  clusterDomains,
  isDecided,
  listedServices,
  mayReach,
  ORDINARY_SERVICES,
  serviceName,
} from '../answers/service-names.js';
import type { Fault } from '../rule.js';
import { describeGap } from '../rules/dns-service.js';
import { kubectlIn, labelOf, outage, outageAt, RESTORE } from './fault.js';

const isMissing = (id: ObjectId, { objects, unread }: World): boolean =>
  objects.find(id) === undefined && unread?.has(objectKey(id)) !== true;

/** A bare API server may never have had the Service, and outside kube-system it may have any name. */
export function isServiceLost(observed: ObservedService, world: World): boolean {
  const { id, hasNodes, wasServiceDeleted } = observed;
  const isExpected = id.namespace === DNS_NAMESPACE && (hasNodes !== false || runsPods(observed));
  return isMissing(id, world) && (wasServiceDeleted || isExpected);
}

export function lostService(observed: ObservedService, world: World): Fault | undefined {
  if (!isServiceLost(observed, world)) return undefined;
  const cause = `${labelOf(observed.id)} does not exist. Create it again, with the clusterIP that the kubelets give to pods. ${RESTORE}`;
  return outage(observed.id, cause);
}

/** Ready endpoints may belong to a server that the guard does not know, or to pods of an earlier revision. */
function mayHaveOtherServer(
  { id, service, endpoints, hasNodes }: ObservedService,
  { unread }: World,
): boolean {
  const isUnread = (key: string) => WORKLOAD_KINDS.some((kind) => key.startsWith(`${kind}/${id.namespace}/`));
  const hasReady = endpoints !== undefined && endpoints.ready > 0 && hasNodes !== false;
  return hasReady || service?.selector.size === 0 || [...(unread?.keys() ?? [])].some(isUnread);
}

function deletedServer(observed: ObservedService, { scope, objects }: World): Fault | undefined {
  const { namespace } = observed.id;
  const target = scope.targets.find((each) => each.namespace === namespace);
  const hasCorefile = scope.configMapsIn(namespace).some((name) => objects.get('ConfigMap', namespace, name));
  const wasInstalled = observed.service !== undefined || hasCorefile || runsPods(observed);
  if (target === undefined || !wasInstalled) return undefined;
  const object = { kind: 'Deployment', namespace, name: target.name };
  return outage(
    object,
    `there is no DNS server behind ${labelOf(observed.id)}. Create ${labelOf(object)} again, or correct the Service's selector. ${RESTORE}`,
  );
}

export function noServer(observed: ObservedService, world: World): Fault | undefined {
  const { servers, backends } = observed;
  if (backends.some(isRunning) || mayHaveOtherServer(observed, world)) return undefined;
  if (servers.length === 0) return deletedServer(observed, world);
  const workload = backends[0]?.workload;
  if (workload === undefined) return undefined;
  const scale = kubectlIn(workload, `scale deployment/${workload.name} --replicas=2`);
  return outage(workload, `${labelOf(workload)} is scaled to zero. Run ${scale}.`);
}

/** Running pods keep their last good Corefile, so one that cannot be loaded says nothing about them. */
const isInUse = ({ pod }: Backend): boolean =>
  !isServer(pod) || !(cannotStart(pod.corefile) || isUnreadable(pod.corefile));

export function serviceGap(observed: ObservedService, world: World): Fault | undefined {
  const { service, backends, servers } = observed;
  const gap = service && gapIn(service, backends, 'UDP');
  if (service === undefined || gap === undefined) return undefined;
  const lacksServer = gap.gap === 'no-backend' || gap.gap === 'no-replicas';
  if (lacksServer && (servers.length === 0 || mayHaveOtherServer(observed, world))) return undefined;
  if (gap.gap === 'no-listener' && !isInUse(gap.backend)) return undefined;
  const [text] = describeGap(gap, service, observed, 'UDP');
  return outage(service, `${labelOf(service)} reaches no DNS server. ${text} ${RESTORE}`);
}

/** It only warns while another server behind the Service has all that it mounts. */
export function missingConfigMaps({ backends }: ObservedService, world: World): Fault[] {
  const lacking = backends.filter(isRunning).map(({ workload }) => ({
    workload,
    missing: configMapSources(workload.pod)
      .flatMap(({ name, optional }) => (optional ? [] : (name ?? [])))
      .map((name) => ({ kind: 'ConfigMap', namespace: workload.namespace, name }))
      .filter((id) => isMissing(id, world)),
  }));
  const isMinor = lacking.some(({ missing }) => missing.length === 0);
  return lacking.flatMap(({ workload, missing }) =>
    missing.map((object) => ({
      identity: objectKey(object),
      place: { object, path: '' },
      message: `${labelOf(object)} does not exist, so no new pod of ${labelOf(workload)} can start. Create it again, or mount another. ${RESTORE}`,
      isMinor,
    })),
  );
}

function corefileOutage(server: DnsServer, { query }: ObservedService, world: World): Fault | undefined {
  const services = [...ORDINARY_SERVICES, API_SERVICE, ...listedServices([server])];
  const ask = askerOf(server, world);
  const tries = clusterDomains(world, [server])
    .flatMap((domain) => services.map((service) => serviceName(service, domain)))
    .map((name) => ({ name, answer: ask(name.name) }));
  const [first] = tries;
  if (first === undefined || tries.some(({ name, answer }) => mayReach(answer, name) || !isDecided(answer)))
    return undefined;
  const way = usualWay(first.answer);
  // The upstream may be another of the cluster's servers.
  if (way.outcome === 'forwarded' && query?.isAnswered) return undefined;
  const { at, text } = diagnose(way, first.name, server.corefile);
  const { label, place } = locate(server.corefile, at);
  const where = `${label} of ${labelOf(place.object)}`;
  return outageAt(
    place,
    `no Service name resolves (${where}). ${text} ${seeThePath(first.name.name)} ${RESTORE}`,
  );
}

export function noServiceNames(observed: ObservedService, world: World): Fault | undefined {
  // While a pod still runs an earlier Corefile, the stored one says nothing about it.
  const hasEarlier = podsOf(observed).some(({ corefile }) => corefile?.state === 'refused');
  if (!servesClusterNames(observed) || hasEarlier) return undefined;
  const faults = observed.backends
    .filter(isRunning)
    .map((backend) =>
      isServer(backend.pod) && isInUse(backend) ? corefileOutage(backend.pod, observed, world) : undefined,
    );
  return faults.includes(undefined) ? undefined : faults[0];
}
