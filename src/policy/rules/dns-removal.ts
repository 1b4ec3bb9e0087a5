// Uninstalls and forced replaces must delete, so by default this only warns. The audit reports what follows.
import { formatIP, type IpAddress, isSameIP, parseIP } from '../../go/net.js';
import { type ObjectId, objectKey } from '../../kube/types.js';
import { nodeLocalAddresses } from '../../model/node-local/flags.js';
import { networkOf } from '../../model/network.js';
import { addressesOf } from '../../model/questions.js';
import { isRunning, type ServicePath } from '../../model/path/service-path.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import { labelOf } from '../outage/fault.js';
import { type Check, defineRule, type Fault } from '../rule.js';

const fault = (object: ObjectId, message: string, path = ''): Fault => ({
  identity: objectKey(object),
  place: { object, path },
  message,
});

function lastServerFaults(
  { backends }: ServicePath,
  { objects, deletedKeys }: World,
  before: ServicePath,
): Fault[] {
  if (backends.some(isRunning)) return [];
  return before.backends.filter(isRunning).flatMap(({ workload }) => {
    const last = `${labelOf(workload)} is the last DNS server behind the Service`;
    if (deletedKeys.has(objectKey(workload)))
      return fault(
        workload,
        `${last}, so deleting it stops all DNS. Unless DNS is being removed, start another server first, or create this one again.`,
      );
    return objects.get(workload.kind, workload.namespace, workload.name)?.replicas === 0
      ? fault(
          workload,
          `${last}, so scaling it to zero stops all DNS. Keep a replica. To restart it, use kubectl rollout restart.`,
          '/spec/replicas',
        )
      : [];
  });
}

function corefileFaults({ backends }: ServicePath, { deletedKeys }: World, before: ServicePath): Fault[] {
  const faults = backends.filter(isRunning).map(({ workload, pod }) => {
    const old = before.backends.find((each) => objectKey(each.workload) === objectKey(workload));
    const configMap = old?.pod?.corefile?.source.configMap;
    if (configMap === undefined || pod?.corefile !== undefined || !deletedKeys.has(objectKey(configMap)))
      return undefined;
    const message = `${labelOf(configMap)} holds the Corefile of ${workloadName(workload)}, and no other server is behind the Service. DNS stops when its pods next restart. Unless DNS is being removed, create the ConfigMap again.`;
    return fault(configMap, message);
  });
  return faults.includes(undefined) ? [] : faults.filter((each) => each !== undefined);
}

/** A NodeLocal that takes the Service's address hands it back as it stops. One with only its own address cannot. */
function nodeLocalFaults({ service, nodeLocals }: ServicePath, world: World, before: ServicePath): Fault[] {
  const given = networkOf(world)
    .clusterDns.map(parseIP)
    .filter((ip) => ip !== undefined);
  const givenOf = (addresses: readonly IpAddress[]) =>
    addresses.find((ip) => given.some((other) => isSameIP(ip, other)));
  if (givenOf([...(service ? addressesOf(service) : []), ...nodeLocals.flatMap(nodeLocalAddresses)]))
    return [];
  return before.nodeLocals.flatMap((nodeLocal) => {
    const address = givenOf(nodeLocalAddresses(nodeLocal));
    if (address === undefined || !world.deletedKeys.has(objectKey(nodeLocal))) return [];
    const message = `${labelOf(nodeLocal)} answers at ${formatIP(address)}, which the kubelets give to pods, so deleting it stops all DNS. First set their clusterDNS to the DNS Service's address, and restart the pods.`;
    return fault(nodeLocal, message);
  });
}

function upstreamFaults({ id }: ServicePath, { deletedKeys }: World): Fault[] {
  const message = `NodeLocal DNSCache sends Service names to ${labelOf(id)}, so deleting it stops them from resolving. Unless NodeLocal DNSCache is being removed, create the Service again, and restart its pods, which read the address only as they start.`;
  return deletedKeys.has(objectKey(id)) ? [fault(id, message)] : [];
}

const check: Check<ServicePath> = (path, world, before) => {
  if (before === undefined || before.isSpare) return [];
  if (path.isNodeLocalUpstream) return upstreamFaults(path, world);
  if (world.deletedKeys.has(objectKey(path.id))) {
    const address = before.service?.clusterIPs[0];
    const again = address === undefined ? 'its address' : `"clusterIP: ${printable(address)}"`;
    const message = `${labelOf(path.id)} is the address that pods send their questions to, whatever server is behind it, so deleting it stops all DNS. Unless DNS is being removed, create it again with ${again}.`;
    return [fault(path.id, message)];
  }
  return [
    ...lastServerFaults(path, world, before),
    ...corefileFaults(path, world, before),
    ...nodeLocalFaults(path, world, before),
  ];
};

export const dnsRemoval = defineRule({
  id: 'dns-removal',
  title: 'What cluster DNS rests on is deleted or scaled to zero',
  severity: 'warn',
  on: { service: check },
});
