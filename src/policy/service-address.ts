// The DNS Service must keep the address that pods have in their resolv.conf.
import { parseIP } from '../go/net.js';
import type { Service } from '../kube/kinds/index.js';
import { networkOf } from '../model/network.js';
import { hasAddressIn } from '../model/questions.js';
import { gapIn, type ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';
import { printable } from '../text/printable.js';
import { labelOf } from './outage/fault.js';
import type { Fault } from './rule.js';

// A link-local name server is a cache on the node, which has the Service's address from elsewhere.
const CACHE_ADDRESS = /^(?:169\.254\.|fe80:|fd00::\d+$)/i;

/** kube-proxy passes over both kinds (ShouldSkipService in pkg/proxy/util/utils.go). */
const lacksAddress = ({ isExternalName, clusterIPs }: Service): boolean =>
  isExternalName || clusterIPs[0] === 'None';

function lostAddress(
  service: Service,
  { caches }: ServicePath,
  world: World,
  before: ServicePath | undefined,
): Fault {
  const { clusterDns } = networkOf(world);
  const old = before?.service;
  const wasAsked =
    old !== undefined &&
    !lacksAddress(old) &&
    gapIn(old, before?.backends ?? [], 'UDP') === undefined &&
    (clusterDns.length === 0 || hasAddressIn(old, clusterDns));
  const [field, found] = service.isExternalName
    ? ['type', 'type: ExternalName']
    : ['clusterIP', 'clusterIP: None'];
  return {
    identity: 'no address',
    place: { object: service, path: `/spec/${field}` },
    message: `${labelOf(service)} has "${found}", so it has no address, and pods ask DNS by address. Keep it a ClusterIP Service with the address that the kubelets give to pods, and add a second Service for any other use.`,
    // A cache on the node may answer at the old address.
    isUncertain: !wasAsked || caches.length > 0,
  };
}

export function addressFaults(
  service: Service,
  path: ServicePath,
  world: World,
  before: ServicePath | undefined,
): Fault[] {
  if (lacksAddress(service)) return [lostAddress(service, path, world, before)];
  const { clusterDns } = networkOf(world);
  const [texts, whose] =
    clusterDns.length > 0
      ? [clusterDns, 'the kubelets give pods']
      : [before?.service?.clusterIPs ?? [], 'running pods ask'];
  const wanted = texts.find((text) => parseIP(text) !== undefined);
  if (wanted === undefined || texts.some((text) => CACHE_ADDRESS.test(text)) || hasAddressIn(service, texts))
    return [];
  const [own] = service.clusterIPs;
  // An update that names no address keeps the one that is there.
  if (own === undefined && before?.service !== undefined) return [];
  const found = own === undefined ? 'would get any free address' : `has the address ${printable(own)}`;
  const message = `${labelOf(service)} ${found}, but ${whose} ${printable(wanted)}. Set clusterIP to that address.`;
  return [
    { identity: 'address', place: { object: service, path: '/spec/clusterIP' }, message, isUncertain: true },
  ];
}
