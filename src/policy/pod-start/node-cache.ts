// What NodeLocal DNSCache needs before its CoreDNS starts (Init in cmd/node-cache/app/cache_app.go).
import lt from 'semver/functions/lt.js';
import { LIBRARY_FLAGS, OWN_FLAGS, PORT_FLAGS } from '../../catalog/coredns-image.js';
import { NO_LIBRARY_FLAGS_SINCE, NODE_CACHE_FLAGS, ONE_FAMILY_SINCE } from '../../catalog/node-local.js';
import { parseIP, unmap } from '../../go/net.js';
import { parseDuration, parseInteger } from '../../go/numbers.js';
import { isNodeCache } from '../../image/publication.js';
import { POD_SPEC_PATH } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { nodeCacheBuildOf } from '../../model/node-local/build.js';
import { nodeCacheFlagsOf, upstreamVariable, withoutEntryPoint } from '../../model/node-local/flags.js';
import { isWrapped, processOf } from '../../model/process.js';
import type { DnsPod } from '../../model/server.js';
import { printable, quoted } from '../../text/printable.js';
import type { Check, Fault } from '../rule.js';
import { flagFaults, flagsOf } from './go-flags.js';
import { ifBuiltLikeStock } from './stock-image.js';

function addressFault(value: string, version: string | undefined): string | undefined {
  const texts = value.split(',');
  const wrong = texts.find((text) => parseIP(text) === undefined);
  if (wrong !== undefined) {
    const fix = wrong.includes('__PILLAR__')
      ? 'Replace the placeholder with the address that pods are to ask.'
      : 'Separate IP addresses by single commas, with none at the end.';
    return `-localip holds ${quoted(wrong)}, which is not an IP address, so node-cache exits. ${fix}`;
  }
  const families = new Set(texts.map((text) => unmap(parseIP(text) ?? []).length));
  if (families.size === 1 || (version !== undefined && lt(version, ONE_FAMILY_SINCE))) return undefined;
  return '-localip mixes IPv4 and IPv6, so node-cache exits. Give addresses of one family.';
}

function valueFault(name: string, value: string, version: string | undefined): string | undefined {
  if (name === 'localip') return addressFault(value, version);
  if (name === 'syncinterval' && parseDuration(value) === undefined)
    return `-syncinterval is ${quoted(value)}, which is not a Go duration, so node-cache exits. It multiplies the duration by a second, so write 30ns for 30 seconds.`;
  return ['health-port', ...PORT_FLAGS].includes(name) && parseInteger(value) === undefined
    ? `-${name} is ${quoted(value)}, so node-cache exits. Give a port number.`
    : undefined;
}

/** parseAndValidateFlags in cmd/node-cache/main.go. */
function commandLineFaults(pod: DnsPod): Fault[] {
  const { workload, container, image, path } = pod;
  if (!image.reference || !isNodeCache(image.reference) || isWrapped(withoutEntryPoint(container))) return [];
  const { version, coredns } = nodeCacheBuildOf(image);
  const faults = flagFaults(pod, {
    name: 'node-cache',
    version,
    flags: [...flagsOf(NODE_CACHE_FLAGS, version), ...flagsOf(OWN_FLAGS, coredns)],
    unlisted: version === undefined || lt(version, NO_LIBRARY_FLAGS_SINCE) ? LIBRARY_FLAGS : [],
    valueFault: (name, value) => valueFault(name, value, version),
  });
  if (pod.process.words.some((word) => word === undefined || /^--?localip(?:=|$)/.test(word))) return faults;
  const message =
    'node-cache exits without -localip. Give it the addresses that pods ask, as in ["-localip", "169.254.20.10"].';
  return [
    ...faults,
    { identity: 'flag localip', place: { object: workload, path: `${path}/args` }, message },
  ];
}

function readOnlyFaults({ workload, container, path, files }: DnsPod): Fault[] {
  const { conf } = processOf(withoutEntryPoint(container), false);
  if (container.securityContext?.readOnlyRootFilesystem !== true) return [];
  if (typeof conf === 'string' || files.mountAt(conf.path) !== undefined) return [];
  return [
    {
      identity: 'read-only',
      place: { object: workload, path: `${path}/securityContext/readOnlyRootFilesystem` },
      message: `node-cache writes ${printable(conf.path)} from its template as it starts, which readOnlyRootFilesystem forbids, so it finds no Corefile. Point -conf into an emptyDir, or remove that setting.`,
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

/** The kubelet gives a pod the addresses of its namespace's Services only with `enableServiceLinks`. */
function serviceLinkFaults(pod: DnsPod): Fault[] {
  const { workload, container } = pod;
  const variable = upstreamVariable(nodeCacheFlagsOf(container)).slice(2, -1);
  if (!workload.pod.refusesServiceLinks || container.env.some(({ name }) => name === variable)) return [];
  return [
    ifBuiltLikeStock(pod, {
      identity: 'service links',
      place: { object: workload, path: `${POD_SPEC_PATH}/enableServiceLinks` },
      message: `With enableServiceLinks: false, node-cache has no address for __PILLAR__CLUSTER__DNS__ and exits. Remove that setting, or set the variable ${printable(variable)} to the address of CoreDNS's Service.`,
      isUncertain: container.envFrom.length > 0,
    }),
  ];
}

/** Only a warning: an installer may write the Service next. Where the old one is unseen, so may this one be. */
const missingServiceFaults: Check<DnsPod> = (pod, { objects, unread }, previous) => {
  const idOf = ({ workload, container }: DnsPod) => ({
    kind: 'Service',
    namespace: workload.namespace,
    name: nodeCacheFlagsOf(container).upstreamService,
  });
  const id = idOf(pod);
  if (previous === undefined || objects.find(idOf(previous)) === undefined) return [];
  if (objects.find(id) !== undefined || unread?.has(objectKey(id)) === true) return [];
  return [
    {
      identity: 'upstream Service',
      place: { object: pod.workload, path: `${pod.path}/args` },
      message: `-upstreamsvc names Service ${printable(`${id.namespace}/${id.name}`)}, which does not exist, so node-cache has no address for __PILLAR__CLUSTER__DNS__ and exits. Create the Service first, or correct the flag.`,
      isUncertain: true,
    },
  ];
};

/** What keeps node-cache from filling in the address that its Corefile forwards to. */
export const upstreamFaults: Check<DnsPod> = (pod, world, previous) =>
  nodeCacheBuildOf(pod.image).readsTemplate &&
  /^[^#\n]*__PILLAR__CLUSTER__DNS__/m.test(pod.corefile?.source.text ?? '')
    ? [...serviceLinkFaults(pod), ...missingServiceFaults(pod, world, previous)]
    : [];

/** The pod template alone decides these. */
export function nodeCacheFaults(pod: DnsPod): Fault[] {
  if (!nodeCacheBuildOf(pod.image).readsTemplate) return [];
  const ofProgram = [...commandLineFaults(pod), ...readOnlyFaults(pod)];
  return [...ofProgram.map((fault) => ifBuiltLikeStock(pod, fault)), ...interfaceFaults(pod)];
}
