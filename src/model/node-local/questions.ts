// Asks NodeLocal DNSCache what a pod would ask, and tells whether the question goes on to the cluster's DNS.
import { configsOf } from '../../corefile/config.js';
import { DNS_PORT } from '../../dns/answer.js';
import { under } from '../../dns/names.js';
import type { Answer, Outcome, Question } from '../../dns/types.js';
import { formatIP, type IpAddress, isLoopback, isUnspecified, joinHostPort, parseIP } from '../../go/net.js';
import { objectKey } from '../../kube/types.js';
import { nodeCacheFlagsOf, upstreamVariable } from './flags.js';
import { nodeLocalPodOf, knownDomain, unmountedNodeLocalPod } from './pod.js';
import { dnsServiceIn, servicesSelecting } from '../path/dns-service.js';
import { networkOf, USUAL_DOMAIN } from '../network.js';
import { addressesOf, type Ask, askerOf } from '../questions.js';
import { runningCoredns } from '../running.js';
import { isNodeLocalName } from '../scope.js';
import { type DnsServer, isServer } from '../server.js';
import type { World } from '../world.js';

/** Those that it binds come first. */
function ownAddresses({ container, corefile }: DnsServer): IpAddress[] {
  const bound = configsOf(corefile.blocks, 'bind').flatMap(({ addresses }) => addresses);
  return [...bound, ...(nodeCacheFlagsOf(container).addresses ?? [])].filter(
    (ip) => !isUnspecified(ip) && !isLoopback(ip),
  );
}

/** NodeLocal's address that the kubelets give to pods, where that is known. */
export function addressGivenToPods(nodeLocal: DnsServer, world: World): IpAddress | undefined {
  const given = parseIP(networkOf(world).clusterDns[0] ?? '');
  return given && ownAddresses(nodeLocal).find((ip) => formatIP(ip) === formatIP(given));
}

/** One without an address of its own gets its questions by redirection, as with Cilium. */
export const mayBeAsked = (nodeLocal: DnsServer, world: World): boolean =>
  networkOf(world).clusterDns.length === 0 ||
  ownAddresses(nodeLocal).length === 0 ||
  addressGivenToPods(nodeLocal, world) !== undefined;

/** Asks any server as a pod does: CoreDNS through its Service, NodeLocal at its own address. */
export function podAskerOf(server: DnsServer, world: World): Ask {
  const ask = askerOf(server, world);
  if (server.flavour === 'coredns') return ask;
  const ip = addressGivenToPods(server, world) ?? ownAddresses(server)[0];
  const destination = { ip, port: DNS_PORT, scheme: 'dns' };
  return (name, details, more) => ask(name, { destination, ...details }, more);
}

/** The NodeLocal that pods ask first. A ConfigMap without its DaemonSet counts only while it is being written. */
export function nodeLocalInFront(world: World): DnsServer | undefined {
  const { objects, scope, writtenKeys } = world;
  const workloads = objects.workloads().filter((workload) => scope.roleOf(workload) === 'node-local');
  const pods =
    workloads.length > 0
      ? workloads.map((workload) => nodeLocalPodOf(workload, world))
      : objects
          .ofKind('ConfigMap')
          .filter((configMap) => isNodeLocalName(configMap) && writtenKeys.has(objectKey(configMap)))
          .map((configMap) => unmountedNodeLocalPod(configMap, world));
  return pods.filter(isServer).find((nodeLocal) => mayBeAsked(nodeLocal, world));
}

/** The stock Corefile forwards to CoreDNS with `force_tcp`. */
export const forcesTcp = ({ corefile }: DnsServer): boolean =>
  configsOf(corefile.blocks, 'forward').some(({ forcedProtocol }) => forcedProtocol === 'tcp');

export const upstreamsOf = (outcome: Outcome): readonly string[] =>
  outcome.outcome === 'forwarded' ? outcome.to : [];

export interface NodeLocalAnswer {
  readonly answer: Answer;
  /** Whether it goes on to a Service of the cluster's DNS. `maybe`: to an address that no Service in sight has. */
  readonly sentOn: 'yes' | 'maybe' | 'no';
}

export type AskNodeLocal = (name: string, details?: Partial<Question>) => NodeLocalAnswer;

export function nodeLocalAskerOf(nodeLocal: DnsServer, world: World): AskNodeLocal {
  const { namespace } = nodeLocal.workload;
  const flags = nodeCacheFlagsOf(nodeLocal.container);
  const services = [
    ...runningCoredns(world).flatMap(({ workload }) => servicesSelecting(workload, world)),
    world.objects.get('Service', namespace, flags.upstreamService),
    dnsServiceIn(namespace, world),
  ].filter((service) => service !== undefined);
  const asUpstream = (ip: IpAddress) => joinHostPort(ip, DNS_PORT);
  const ofCluster = new Set([upstreamVariable(flags), ...services.flatMap(addressesOf).map(asUpstream)]);
  const own = new Set(ownAddresses(nodeLocal).map(asUpstream));
  const ask = podAskerOf(nodeLocal, world);
  return (name, details) => {
    const answer = ask(name, details);
    const upstreams = answer.possibilities
      .flatMap(upstreamsOf)
      .filter((upstream) => !own.has(upstream) && !upstream.startsWith('/'));
    if (upstreams.some((upstream) => ofCluster.has(upstream))) return { answer, sentOn: 'yes' };
    const isOpen = upstreams.length > 0 || answer.possibilities.some(({ outcome }) => outcome === 'unknown');
    return { answer, sentOn: isOpen ? 'maybe' : 'no' };
  };
}

export const serviceNameIn = (domain: string): string => under('web.shop.svc', domain);

/** As `nodeLocalAskerOf`, but an unseen address that gets the Service names is taken for the cluster's DNS. */
export function nodeLocalHopOf(
  nodeLocal: DnsServer,
  world: World,
): (...question: Parameters<AskNodeLocal>) => NodeLocalHop {
  const ask = nodeLocalAskerOf(nodeLocal, world);
  const inCluster = upstreamsOf(ask(serviceNameIn(knownDomain(world) ?? USUAL_DOMAIN)).answer);
  return (name, details) => {
    const { answer, sentOn } = ask(name, details);
    const sharesWay = upstreamsOf(answer).some((upstream) => inCluster.includes(upstream));
    return { answer, isSentOn: sentOn === 'yes' || (sentOn === 'maybe' && sharesWay) };
  };
}

export interface NodeLocalHop {
  readonly answer: Answer;
  /** The cluster's DNS is asked next, for `answer.question`. */
  readonly isSentOn: boolean;
}
