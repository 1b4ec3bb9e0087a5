// Which Service pods ask, and where a Service's ports lead.
import { DNS_NAMESPACE, DISTRIBUTIONS } from '../../catalog/distributions.js';
import { NODE_LOCAL_UPSTREAM_SERVICE } from '../../catalog/node-local.js';
import { DNS_PORT } from '../../dns/answer.js';
import { isSameIP, parseIP } from '../../go/net.js';
import type { Service, Workload } from '../../kube/kinds/index.js';
import type { PodTemplate } from '../../kube/pod-template.js';
import { networkOf } from '../network.js';
import type { Scope } from '../scope.js';
import type { World } from '../world.js';

// Other programs look for this name, so users of every installer give it to the Service.
const USUAL_NAME = DISTRIBUTIONS.kubeadm.service;

/** A link-local name server is NodeLocal DNSCache, which has the Service's address from elsewhere. */
export const isNodeLocalAddress = (text: string): boolean => /^(?:169\.254\.|fe80:|fd00::\d+$)/i.test(text);

export interface ServicePort {
  readonly service: Service;
  readonly port: number;
  readonly protocol: string;
  /** The port in the pod. */
  readonly target: number | undefined;
}

export const selects = ({ namespace, selector }: Service, workload: Workload): boolean =>
  namespace === workload.namespace &&
  selector.size > 0 &&
  [...selector].every(([key, value]) => workload.pod.labels.get(key) === value);

export const servicesSelecting = (workload: Workload, { objects }: World): Service[] =>
  objects.ofKind('Service', workload.namespace).filter((service) => selects(service, workload));

/** A named port must have the protocol too (FindPort in pkg/api/v1/pod/util.go). */
export function portInPod(
  { targetPort, protocol }: Service['ports'][number],
  { containers, initContainers }: PodTemplate,
): number | undefined {
  if (typeof targetPort === 'number') return targetPort;
  return [...containers, ...initContainers]
    .flatMap(({ ports }) => ports)
    .find((each) => each.name === targetPort && (each.protocol ?? 'TCP') === protocol)?.containerPort;
}

export const servicePorts = (services: readonly Service[], pod: PodTemplate): ServicePort[] =>
  services.flatMap((service) =>
    service.ports.map((each) => ({
      service,
      port: each.port,
      protocol: each.protocol,
      target: portInPod(each, pod),
    })),
  );

export const hasDnsPort = ({ ports }: Service): boolean => ports.some(({ port }) => port === DNS_PORT);

export const hasAddressIn = ({ clusterIPs }: Service, texts: readonly string[]): boolean =>
  clusterIPs
    .map(parseIP)
    .some((own) => own && texts.map(parseIP).some((other) => other && isSameIP(own, other)));

/** From the Service alone. It passes all that `dnsServiceIn` can find, and NodeLocal DNSCache's upstream. */
export const mayBeDnsService = (service: Service, scope: Scope): boolean =>
  scope.namespaces.includes(service.namespace) &&
  (hasDnsPort(service) ||
    [...scope.servicesIn(service.namespace), USUAL_NAME, NODE_LOCAL_UPSTREAM_SERVICE].includes(service.name));

/**
 * The Service that pods ask. The Helm chart, RKE2 and Kubespray let users name it, so the kubelets' `clusterDNS`
 * comes first, then the distribution's name, and then any that could be at the address which pods ask.
 */
export function dnsServiceIn(namespace: string, world: World): Service | undefined {
  const { objects, scope } = world;
  const { clusterDns } = networkOf(world);
  const services = objects.ofKind('Service', namespace);
  const known =
    services.find((service) => hasAddressIn(service, clusterDns)) ??
    objects.get('Service', namespace, scope.distribution.service);
  if (known) return known;

  const workloads = objects.workloads();
  const isAddressOpen =
    clusterDns.every(isNodeLocalAddress) || workloads.some((each) => scope.roleOf(each) === 'node-local');
  const leadsToCoredns = (service: Service) =>
    workloads.some((workload) => scope.roleOf(workload) === 'coredns' && selects(service, workload));
  const unnamed = services.find(
    (service) =>
      (isAddressOpen || service.clusterIPs.length === 0) &&
      hasDnsPort(service) &&
      !service.isExposed &&
      !service.name.endsWith('upstream') &&
      leadsToCoredns(service),
  );
  return (namespace === DNS_NAMESPACE ? objects.get('Service', namespace, USUAL_NAME) : undefined) ?? unnamed;
}
