// Looks at the DNS Service at work, and says what it could not see.
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { readEndpoints, readHasNodes } from '../cluster/endpoints.js';
import type { ListItems } from '../cluster/items.js';
import type { Read } from '../cluster/reads.js';
import { readPods, readRolloutObstacle } from '../cluster/rollouts.js';
import type { Workload } from '../kube/kinds/index.js';
import { objectKey } from '../kube/types.js';
import { type ObservedService, type Rollout, runsPods } from '../model/observations.js';
import { dnsServiceOf, type ServicePath } from '../model/path/service-path.js';
import type { World } from '../model/world.js';
import { isServiceLost } from '../policy/outage/path-faults.js';
import type { Witness } from './witness.js';

// One audit must not fan out into any number of reads.
const MAX_WORKLOADS = 8;

export interface Sighting {
  readonly observed: ObservedService | undefined;
  readonly unchecked: readonly string[];
}

/** Gives a read's value, and notes a failed one under `what`. */
type Noting = <Value>(what: string, read: Promise<Read<Value>>) => Promise<Value | undefined>;

const likelihood = ({ id, service, isClusterDns }: ServicePath): number =>
  Number(id.namespace === DNS_NAMESPACE) * 4 + Number(service !== undefined) * 2 + Number(isClusterDns);

async function rolloutOf(workload: Workload, list: ListItems, noting: Noting): Promise<[string, Rollout]> {
  const key = objectKey(workload);
  const [pods, obstacle] = await Promise.all([
    noting(`The pods of ${key}`, readPods(list, workload)),
    noting(`The rollout of ${key}`, readRolloutObstacle(list, workload)),
  ]);
  return [key, { pods, obstacle }];
}

function whatProvesNothing(observed: ObservedService, world: World): string[] {
  const { id, service, hasNodes } = observed;
  const why = hasNodes === false ? 'the cluster has no Node' : 'no Node is in sight';
  const isUnexplained =
    service === undefined && !isServiceLost(observed, world) && !world.unread?.has(objectKey(id));
  return [
    ...(runsPods(observed)
      ? []
      : [`Whether a DNS pod is ready: ${why}, so missing endpoints prove nothing.`]),
    ...(isUnexplained
      ? [`The DNS Service: ${objectKey(id)} does not exist, and nothing shows that it should.`]
      : []),
  ];
}

export async function observe(world: World, list: ListItems, witness: Witness): Promise<Sighting> {
  const [path, ...others] = dnsServiceOf(world).sort((a, b) => likelihood(b) - likelihood(a));
  if (path === undefined) return { observed: undefined, unchecked: [] };
  const failures: string[] = [];
  const noting: Noting = async (what, pending) => {
    const read = await pending;
    if (read.ok) return read.value;
    failures.push(`${what}: ${read.reason}`);
    return undefined;
  };
  const { id, servers } = path;
  const [hasNodes, endpoints, rollouts, { query, sawServiceDeleted }] = await Promise.all([
    noting('Whether the cluster has Nodes', readHasNodes(list, id.namespace)),
    noting(`The endpoints of ${objectKey(id)}`, readEndpoints(list, id)),
    Promise.all(servers.slice(0, MAX_WORKLOADS).map(({ workload }) => rolloutOf(workload, list, noting))),
    witness(path, world),
  ]);
  const observed = {
    ...path,
    hasNodes,
    endpoints,
    rollouts: new Map(rollouts),
    query: typeof query === 'string' ? undefined : query,
    wasServiceDeleted: sawServiceDeleted === true || world.deleted?.find(id) !== undefined,
  };
  const unchecked = [
    ...failures.sort(),
    ...whatProvesNothing(observed, world),
    ...(typeof query === 'string' ? [`A real DNS query: ${query}`] : []),
    ...servers
      .slice(MAX_WORKLOADS)
      .map(
        ({ workload }) =>
          `The pods of ${objectKey(workload)}: only those of ${MAX_WORKLOADS} servers are read.`,
      ),
    ...others.map(
      (other) => `An outage of ${objectKey(other.id)}: only ${objectKey(id)} is watched for one.`,
    ),
  ];
  return { observed, unchecked };
}
