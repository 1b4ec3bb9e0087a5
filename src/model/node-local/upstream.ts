// The Service through which NodeLocal DNSCache reaches CoreDNS, where that is not the DNS Service itself.
import { DNS_PORT } from '../../dns/answer.js';
import { joinHostPort } from '../../go/net.js';
import type { ObjectId } from '../../kube/types.js';
import { nodeCacheFlagsOf, upstreamVariable } from './flags.js';
import { knownDomain } from './pod.js';
import { nodeLocalAskerOf, nodeLocalInFront, serviceNameIn, upstreamsOf } from './questions.js';
import { USUAL_DOMAIN } from '../network.js';
import { dnsServiceIn } from '../path/dns-service.js';
import { addressesOf } from '../questions.js';
import type { World } from '../world.js';

/** The Service that `-upstreamsvc` names, if NodeLocal sends Service names there and nowhere else. */
export function nodeLocalUpstreamOf(world: World): ObjectId | undefined {
  const nodeLocal = nodeLocalInFront(world);
  if (nodeLocal === undefined || nodeLocal.isAssumed) return undefined;
  const flags = nodeCacheFlagsOf(nodeLocal.container);
  const id = {
    kind: 'Service',
    namespace: nodeLocal.workload.namespace,
    name: flags.upstreamService,
  } as const;
  if (
    world.scope.servicesIn(id.namespace).includes(id.name) ||
    id.name === dnsServiceIn(id.namespace, world)?.name
  )
    return undefined;
  const service = world.objects.get(id.kind, id.namespace, id.name);
  const addresses = (service ? addressesOf(service) : []).map((ip) => joinHostPort(ip, DNS_PORT));
  const { answer } = nodeLocalAskerOf(nodeLocal, world)(serviceNameIn(knownDomain(world) ?? USUAL_DOMAIN));
  const upstreams = answer.possibilities.flatMap(upstreamsOf);
  const isOwn = (upstream: string) => upstream === upstreamVariable(flags) || addresses.includes(upstream);
  return upstreams.length > 0 && upstreams.every(isOwn) ? id : undefined;
}
