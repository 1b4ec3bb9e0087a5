// A repository may hold a CoreDNS that serves something else than the cluster's pods, such as an office's zones.
import { DISTRIBUTIONS, POD_LABEL_KEY } from '../../catalog/distributions.js';
import type { ClusterView } from '../../kube/change.js';
import { isWorkload, type Workload } from '../../kube/kinds/index.js';
import { mountedConfigMaps } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { selects } from '../../model/path/dns-service.js';
import type { Scope } from '../../model/scope.js';
import type { RuleId } from '../../policy/rules/index.js';
import type { Candidate } from './candidate.js';
import { doubted } from './doubts.js';
import type { LocatedFinding } from './report.js';

/** These take a server for the one that answers the cluster's pods. */
const CLUSTER_RULES: readonly RuleId[] = [
  'cluster-dns',
  'outside-dns',
  'dns-expectation',
  'corefile-lint',
  'dns-service',
];

const labelOf = ({ pod }: Workload): string => pod.labels.get(POD_LABEL_KEY) ?? '';

const DNS_LABELS = Object.values(DISTRIBUTIONS).map(({ podLabel }) => podLabel);

/** Such a server is only blamed for names that it loses. `guarded` is the policy's own scope. */
export function excusingOtherServers(members: readonly Candidate[], before: ClusterView, guarded: Scope) {
  const objects = members.map(({ write }) => write.object);
  const servers = new Map<string, Workload>();
  for (const { write, manifest } of members) {
    const { object: workload } = write;
    if (!isWorkload(workload)) continue;
    // The chart labels every release as cluster DNS, unless isClusterService is false.
    const isOther = DNS_LABELS.includes(labelOf(workload))
      ? labelOf(workload) === DISTRIBUTIONS.helm.podLabel && !guarded.mayGuard(workload)
      : manifest?.installer !== undefined || guarded.roleOf(workload) === undefined;
    const parts = [
      workload,
      ...mountedConfigMaps(workload.pod).map((name) => ({
        kind: 'ConfigMap',
        namespace: workload.namespace,
        name,
      })),
      ...objects.filter((object) => object.kind === 'Service' && selects(object, workload)),
    ];
    if (isOther) for (const part of parts) servers.set(objectKey(part), workload);
  }
  return (finding: LocatedFinding): LocatedFinding[] => {
    const server = servers.get(objectKey(finding.place.object));
    if (server === undefined || !CLUSTER_RULES.includes(finding.rule)) return [finding];
    if (before.objects.find(server)) return finding.introduced ? [finding] : [];
    const doubt =
      "This only warns, because it may not be the cluster's DNS. If it is not, set isClusterService: false.";
    return DNS_LABELS.includes(labelOf(server)) ? [doubted(finding, doubt)] : [];
  };
}
