// What NodeLocal DNSCache needs before its CoreDNS starts (Init in cmd/node-cache/app/cache_app.go).
import { objectKey } from '../../kube/types.js';
import { nodeCacheBuildOf } from '../../model/node-local/build.js';
import { nodeCacheFlagsOf, withoutEntryPoint } from '../../model/node-local/flags.js';
import { processOf } from '../../model/process.js';
import type { DnsPod } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { printable } from '../../text/printable.js';
import type { Check, Fault } from '../rule.js';

const STOCK_NODE_CACHE = /^(?:registry\.k8s\.io|k8s\.gcr\.io)\//;

function readOnlyFaults({ workload, container, path, files, image }: DnsPod): Fault[] {
  const { conf } = processOf(withoutEntryPoint(container), false);
  if (container.securityContext?.readOnlyRootFilesystem !== true) return [];
  if (typeof conf === 'string' || files.mountAt(conf.path) !== undefined) return [];
  return [
    {
      identity: 'read-only',
      place: { object: workload, path: `${path}/securityContext/readOnlyRootFilesystem` },
      message: `node-cache writes ${printable(conf.path)} from its template as it starts, which readOnlyRootFilesystem forbids, so it finds no Corefile. Point -conf into an emptyDir, or remove that setting.`,
      isUncertain: !nodeCacheBuildOf(image).isExact || !STOCK_NODE_CACHE.test(container.image ?? ''),
    },
  ];
}

/** Only a warning: the interface may be left from an earlier pod, or be made by something else. */
function interfaceFaults({ workload, container, path }: DnsPod): Fault[] {
  const { privileged, capabilities } = container.securityContext ?? {};
  const mayAdminister =
    privileged === true || capabilities?.add.some((name) => /^(?:ALL|(?:CAP_)?NET_ADMIN)$/i.test(name));
  if (mayAdminister === true || !nodeCacheFlagsOf(container).makesInterface) return [];
  return [
    {
      identity: 'NET_ADMIN',
      place: { object: workload, path: `${path}/securityContext` },
      message:
        'Without NET_ADMIN, node-cache cannot put the addresses of -localip on the node, and exits when it binds them. List NET_ADMIN under capabilities.add, or pass -setupinterface=false if something else provides them.',
      isUncertain: true,
    },
  ];
}

/** Only a warning: an installer may write the Service next. Where the old one is unseen, so may this one be. */
function upstreamFaults(pod: DnsPod, { objects, unread }: World, previous: DnsPod | undefined): Fault[] {
  const idOf = ({ workload, container }: DnsPod) => ({
    kind: 'Service',
    namespace: workload.namespace,
    name: nodeCacheFlagsOf(container).upstreamService,
  });
  const id = idOf(pod);
  if (previous === undefined || objects.find(idOf(previous)) === undefined) return [];
  if (objects.find(id) !== undefined || unread?.has(objectKey(id)) === true) return [];
  if (pod.corefile?.source.text.includes('__PILLAR__CLUSTER__DNS__') !== true) return [];
  return [
    {
      identity: 'upstream Service',
      place: { object: pod.workload, path: `${pod.path}/args` },
      message: `-upstreamsvc names Service ${printable(`${id.namespace}/${id.name}`)}, which does not exist, so node-cache has no address for __PILLAR__CLUSTER__DNS__ and exits. Create the Service first, or correct the flag.`,
      isUncertain: true,
    },
  ];
}

export const nodeCacheFaults: Check<DnsPod> = (pod, world, previous) =>
  nodeCacheBuildOf(pod.image).readsTemplate
    ? [...readOnlyFaults(pod), ...interfaceFaults(pod), ...upstreamFaults(pod, world, previous)]
    : [];
