// The model's Service hop in words, with the pods that a question goes on to.
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import { DNS_PORT } from '../../dns/answer.js';
import type { Ending } from '../../dns/types.js';
import type { Service } from '../../kube/kinds/index.js';
import { COREFILE_KEY } from '../../model/corefile.js';
import { selects } from '../../model/path/dns-service.js';
import { type Backend, endpointsOf, type Protocol, type ServicePath } from '../../model/path/service-path.js';
import { likelyPort } from '../../model/questions.js';
import { runningCoredns } from '../../model/running.js';
import { type DnsPod, dnsPodOf, type JudgedRelease } from '../../model/server.js';
import { unmountedPod } from '../../model/unmounted.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { describeGap } from '../../policy/rules/dns-service.js';
import { printable } from '../../text/printable.js';

export interface ExplainedWorld extends World {
  /** The Kubernetes version only stands in, so the CoreDNS that belongs to it says nothing. */
  readonly isKubernetesAssumed: boolean;
  /** Every object was read from a cluster, so a workload that is not among them does not exist. */
  readonly isWholeCluster: boolean;
}

function releaseOf(own: string | undefined, world: ExplainedWorld): JudgedRelease & { version: string } {
  const chosen = (version: string, reason: string) => ({ version, reason, moving: 'neither' as const });
  if (world.corednsVersion !== undefined) return chosen(world.corednsVersion, 'as --coredns-version says');
  if (own !== undefined) return chosen(own, 'the version of its image');
  return world.isKubernetesAssumed
    ? chosen(NEWEST_COREDNS, 'the newest known. Choose another with --coredns-version')
    : chosen(world.resolution.version, world.resolution.reason);
}

const podOf = ({ workload }: Pick<Backend, 'workload'>, world: ExplainedWorld) =>
  dnsPodOf(workload, { ...world, corednsVersion: undefined }, (own) => releaseOf(own, world));

/** Each one's `release.reason` says why it is read as that version. */
export function podsInSight(world: ExplainedWorld): DnsPod[] {
  const running = runningCoredns(world).flatMap((each) => podOf(each, world) ?? []);
  if (running.length > 0 || world.isWholeCluster) return running;
  const release = releaseOf(undefined, world);
  return world.objects
    .ofKind('ConfigMap')
    .filter((each) => world.scope.mayGuard(each) && each.files.has(COREFILE_KEY))
    .map((each) => ({ ...unmountedPod(each, { ...world, corednsVersion: release.version }), release }));
}

/** One way on from the Service. `step` is a whole sentence that says where it leads. */
export type Delivery = { readonly step: string } & (
  { readonly pod: DnsPod; readonly port: number } | { readonly pod?: undefined; readonly ending: Ending }
);

const unknown = (step: string, reason: string): Delivery => ({
  step,
  ending: { outcome: 'unknown', reason },
});

const NOT_COREDNS = 'the DNS Service leads to something other than a CoreDNS in sight';

const podsOf = ({ workload, isAssumed }: DnsPod): string =>
  isAssumed ? 'CoreDNS' : `the pods of ${workloadName(workload)}`;

function straightTo(pod: DnsPod, missing: string): Delivery {
  const port = pod.corefile ? likelyPort(pod.corefile) : DNS_PORT;
  const step = `No ${missing} is in sight, so the question is taken to reach port ${port} of ${podsOf(pod)}.`;
  return { step, pod, port };
}

function through(service: Service, path: ServicePath, protocol: Protocol, world: ExplainedWorld): Delivery[] {
  const found = endpointsOf(service, path.backends, protocol);
  if (Array.isArray(found))
    return found.map(({ backend, port }) => {
      const pod = backend.pod?.isAssumed === false ? podOf(backend, world) : backend.pod;
      const from = `${protocol} port ${DNS_PORT} leads to port ${port} of`;
      return pod
        ? { pod, port, step: `${from} ${podsOf(pod)}.` }
        : unknown(`${from} ${workloadName(backend.workload)}, which is not CoreDNS.`, NOT_COREDNS);
    });
  if ('backend' in found && found.backend.pod?.isAssumed) return [straightTo(found.backend.pod, 'workload')];
  const mayLeadElsewhere =
    service.selector.size === 0 || world.objects.workloads().some((each) => selects(service, each));
  if (found.gap === 'no-backend' && mayLeadElsewhere) return [unknown('It selects no CoreDNS.', NOT_COREDNS)];
  const [step] = describeGap(found, service, path, protocol);
  return [{ step, ending: { outcome: 'dropped', cause: 'no-listener' } }];
}

/** Never empty. */
export function deliveriesOf(path: ServicePath, protocol: Protocol, world: ExplainedWorld): Delivery[] {
  const pods = podsInSight(world);
  if (pods.length === 0) {
    const step = 'No CoreDNS is in sight. If it has another name or namespace, set targets in the policy.';
    return [unknown(step, 'no CoreDNS is in sight')];
  }
  const assumed = pods.filter(({ isAssumed }) => isAssumed).map((pod) => ({ workload: pod.workload, pod }));
  if (path.service)
    return through(path.service, assumed.length > 0 ? { ...path, backends: assumed } : path, protocol, world);
  // Files may simply leave the Service out.
  const missing = `Service ${printable(path.id.name)}`;
  if (!world.isWholeCluster) return pods.map((pod) => straightTo(pod, missing));
  const step = `The cluster has no ${missing}, and no other leads to CoreDNS at the address that pods ask.`;
  return [unknown(step, 'the DNS Service is missing')];
}
