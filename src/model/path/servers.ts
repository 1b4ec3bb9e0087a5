// Which CoreDNS pods a question can reach, and through which port of which Service.
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import { DNS_PORT } from '../../dns/answer.js';
import type { Ending, Question } from '../../dns/types.js';
import type { Service } from '../../kube/kinds/index.js';
import { printable } from '../../text/printable.js';
import { COREFILE_KEY } from '../corefile.js';
import { servicesSelecting } from './dns-service.js';
import { networkOf } from '../network.js';
import { likelyPort } from '../questions.js';
import { runningCoredns } from '../running.js';
import { type DnsPod, dnsPodOf, type JudgedRelease } from '../server.js';
import { unmountedPod } from '../unmounted.js';
import { workloadName } from '../workload.js';
import type { World } from '../world.js';

export interface Sight {
  /** The world's Kubernetes version only stands in, so the CoreDNS that belongs to it says nothing. */
  readonly isKubernetesAssumed: boolean;
  /** Every object was read from a cluster, so a workload that is not among them does not exist. */
  readonly isWholeCluster: boolean;
}

function releaseOf(own: string | undefined, world: World, sight: Sight): JudgedRelease & { version: string } {
  const chosen = (version: string, reason: string) => ({ version, reason, moving: 'neither' as const });
  if (world.corednsVersion !== undefined) return chosen(world.corednsVersion, 'as --coredns-version says');
  if (own !== undefined) return chosen(own, 'the version of its image');
  return sight.isKubernetesAssumed
    ? chosen(NEWEST_COREDNS, 'the newest known. Choose another with --coredns-version')
    : chosen(world.resolution.version, world.resolution.reason);
}

/** Each one's `release.reason` says why it is read as that version. */
export function podsInSight(world: World, sight: Sight): DnsPod[] {
  const unpinned = { ...world, corednsVersion: undefined };
  const running = runningCoredns(world).flatMap(
    ({ workload }) => dnsPodOf(workload, unpinned, (own) => releaseOf(own, world, sight)) ?? [],
  );
  if (running.length > 0 || sight.isWholeCluster) return running;
  const release = releaseOf(undefined, world, sight);
  return world.objects
    .ofKind('ConfigMap')
    .filter((each) => world.scope.mayGuard(each) && each.files.has(COREFILE_KEY))
    .map((each) => ({ ...unmountedPod(each, { ...world, corednsVersion: release.version }), release }));
}

/** The one at the kubelets' `clusterDNS`, else the one with the usual name, else any that leads to CoreDNS. */
function dnsServiceOf(pods: readonly DnsPod[], world: World): Service | undefined {
  const services = world.objects.ofKind('Service');
  const { clusterDns } = networkOf(world);
  return (
    services.find(({ clusterIPs }) => clusterIPs.some((ip) => clusterDns.includes(ip))) ??
    services.find(({ name }) => name === world.scope.distribution.service) ??
    pods.flatMap((pod) => pod.services).find(({ port }) => port === DNS_PORT)?.service
  );
}

/** One way on from the Service. `step` is a whole sentence that says where it leads. */
export type Delivery = { readonly service: Service | undefined; readonly step: string } & (
  { readonly pod: DnsPod; readonly port: number } | { readonly pod?: undefined; readonly ending: Ending }
);

const DROPPED: Ending = { outcome: 'dropped', cause: 'no-listener' };

const podsOf = ({ workload, isAssumed }: DnsPod): string =>
  isAssumed ? 'CoreDNS' : `the pods of ${workloadName(workload)}`;

function straightTo(pod: DnsPod, { scope }: World): Delivery {
  const port = pod.corefile ? likelyPort(pod.corefile) : DNS_PORT;
  const step = `No Service ${printable(scope.distribution.service)} is in sight, so the question is taken to reach port ${port} of ${podsOf(pod)}.`;
  return { service: undefined, step, pod, port };
}

/** A cluster's Services are read only under the usual names. Files may simply leave the Service out. */
function withoutService(pods: readonly DnsPod[], world: World, sight: Sight): Delivery[] {
  if (!sight.isWholeCluster) return pods.map((pod) => straightTo(pod, world));
  const step = `The cluster has no Service ${printable(world.scope.distribution.service)}. Unless another has taken its address, no pod gets a reply.`;
  return [{ service: undefined, step, ending: { outcome: 'unknown', reason: 'the DNS Service is missing' } }];
}

function through(service: Service, protocol: string, pod: DnsPod): Delivery {
  const port = pod.services.find(
    (each) => each.service === service && each.port === DNS_PORT && each.protocol === protocol,
  )?.target;
  const from = `${protocol} port ${DNS_PORT}`;
  if (port !== undefined)
    return { service, pod, port, step: `${from} leads to port ${port} of ${podsOf(pod)}.` };
  const step = `The targetPort of ${from} names no port of ${podsOf(pod)}. Name a containerPort so, or give a number.`;
  return { service, step, ending: DROPPED };
}

function withoutServer(service: Service, selected: readonly DnsPod[], world: World): Delivery {
  if (selected.length > 0)
    return {
      service,
      step: 'Every CoreDNS that it selects is scaled to zero. Scale one up.',
      ending: DROPPED,
    };
  const mayLeadElsewhere =
    service.selector.size === 0 ||
    world.objects.workloads().some((each) => servicesSelecting(each, world).includes(service));
  if (mayLeadElsewhere) {
    const reason = 'the DNS Service leads to something other than a CoreDNS in sight';
    return { service, step: 'It selects no CoreDNS.', ending: { outcome: 'unknown', reason } };
  }
  const selector = printable([...service.selector].map((label) => label.join('=')).join());
  const step = `It selects no CoreDNS: none has the labels ${selector}. Correct the selector or the pods' labels.`;
  return { service, step, ending: DROPPED };
}

/** Never empty. */
export function deliveriesOf(
  pods: readonly DnsPod[],
  world: World,
  sight: Sight,
  over: Question['protocol'],
): Delivery[] {
  const service = dnsServiceOf(pods, world);
  const protocol = over.toUpperCase();
  if (pods.length === 0) {
    const step = 'No CoreDNS is in sight. If it has another name or namespace, set targets in the policy.';
    return [{ service, step, ending: { outcome: 'unknown', reason: 'no CoreDNS is in sight' } }];
  }
  if (service === undefined) return withoutService(pods, world, sight);
  if (!service.ports.some((each) => each.port === DNS_PORT && each.protocol === protocol))
    return [{ service, step: `It has no ${protocol} port ${DNS_PORT}. Add one.`, ending: DROPPED }];
  const selected = pods.filter(({ services }) => services.some((each) => each.service === service));
  const deliveries = selected
    .filter(({ workload }) => workload.replicas !== 0)
    .map((pod) => through(service, protocol, pod));
  // A pod that lacks a named port is left out of that port's endpoints.
  const working = deliveries.filter(({ pod }) => pod !== undefined);
  return working.length > 0 ? working : [deliveries[0] ?? withoutServer(service, selected, world)];
}
