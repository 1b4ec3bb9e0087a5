import type { ClusterView } from '../../kube/change.js';
import {
  isControlPlane,
  isWorkload,
  type KubeObject,
  type Service,
  type Workload,
} from '../../kube/kinds/index.js';
import { type DecodedManifest, decodeGuarded, decodeRelevant, isAround } from '../../manifests/decode.js';
import type { Input } from '../../manifests/read.js';
import { isKubeletConfig } from '../../model/network.js';
import { mayBeDnsService } from '../../model/path/dns-service.js';
import type { Scope } from '../../model/scope.js';
import { resolveTenant } from '../../policy/control-planes/tenant.js';
import type { Settings } from '../../settings/schema.js';
import { type Candidate, corefileCandidate, manifestCandidate } from './candidate.js';
import { selectSurroundings } from './surroundings.js';

export interface Selection {
  readonly candidates: readonly Candidate[];
  /** What the candidates are judged against: other Services and DNS servers, and the kubelets' settings. */
  readonly context: readonly Candidate[];
  /** Roles and accounts of CoreDNS that cannot be judged without its workload. */
  readonly podless: readonly DecodedManifest[];
  /** Control planes whose Kubernetes version cannot be read. */
  readonly versionless: readonly DecodedManifest[];
}

function isJudged(object: KubeObject, scope: Scope, { objects }: ClusterView): boolean {
  if (isWorkload(object)) return scope.roleOf(object, objects.find(object)) !== undefined;
  if (object.kind === 'ConfigMap') return !isKubeletConfig(object);
  return scope.mayGuard(object) || (object.kind === 'Service' && mayBeDnsService(object, scope));
}

/** An application's Services have no namespace either, and would be carried into every group. */
function mayReach(workloads: readonly Workload[]): (service: Service) => boolean {
  const labels = new Set(workloads.flatMap(({ pod }) => [...pod.labels].map(String)));
  return ({ selector }) => selector.size > 0 && [...selector].every((label) => labels.has(String(label)));
}

/** What in the input is to be judged. */
export function select(input: Input, scope: Scope, cluster: ClusterView, settings: Settings): Selection {
  const live = cluster.objects.workloads();
  const decoded = decodeRelevant(input.manifests, scope, live);
  const relevant = decoded.filter(({ object }) => !isAround(object));
  const hasNoVersion = ({ object }: DecodedManifest) =>
    isControlPlane(object) && object.managesCoredns && resolveTenant(object, settings) === undefined;
  const judged = relevant.filter((each) => isJudged(each.object, scope, cluster) && !hasNoVersion(each));
  const written = judged.map(({ object }) => object).filter(isWorkload);
  const reachesDns = mayReach([...live, ...written]);
  const isContext = (object: KubeObject) =>
    object.kind === 'Service' ? reachesDns(object) : object.kind !== 'ReplicaSet';
  const around = selectSurroundings(decoded, scope, cluster);
  return {
    candidates: [
      ...judged.map(manifestCandidate),
      ...around.candidates,
      ...input.overrides.map(decodeGuarded).map(manifestCandidate),
      ...input.corefiles.map((source) => corefileCandidate(source, scope, cluster)),
    ],
    context: relevant
      .filter((each) => !isJudged(each.object, scope, cluster) && isContext(each.object))
      .map((each) => ({ ...manifestCandidate(each), isContext: true })),
    podless: around.podless,
    versionless: relevant.filter(hasNoVersion),
  };
}
