// Looks at the DNS Service at work, and says what it could not see.
import type { KubeApi } from '../cluster/api.js';
import { readCordonedNodes, readEndpoints, readHasNodes } from '../cluster/endpoints.js';
import { itemLister, type ListItems } from '../cluster/items.js';
import type { Read } from '../cluster/reads.js';
import { readPods, readProgress } from '../cluster/rollouts.js';
import type { WatchItems } from '../cluster/watched-items.js';
import type { ClusterView } from '../kube/change.js';
import type { Workload } from '../kube/kinds/index.js';
import { objectKey } from '../kube/types.js';
import {
  type EndpointCount,
  type ObservedService,
  podsOf,
  type Rollout,
  runsPods,
} from '../model/observations.js';
import { dnsServiceOf, type ServicePath } from '../model/path/service-path.js';
import { type World, worldOf } from '../model/world.js';
import { type Engine, runJob } from '../policy/engine.js';
import { isServiceLost } from '../policy/outage/path-faults.js';
import type { Served } from '../policy/outage/served.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import type { QueryReport, QuerySource } from './own-query.js';
import { corefileText, PodCorefiles } from './pod-corefiles.js';

// One audit must not fan out into any number of reads.
const MAX_WORKLOADS = 8;

export interface ObserverParts {
  readonly api: KubeApi;
  readonly settings: Settings;
  readonly query: QuerySource;
  readonly deadlineMs: number;
  /** Where it is given, the pods, their rollout and the endpoints come from watches. */
  readonly watched?: WatchItems;
  readonly onEndpoints?: (count: EndpointCount) => void;
  readonly engine?: Engine;
}

export interface ObserverResult {
  readonly observed: ObservedService | undefined;
  readonly served?: Served;
  readonly queried?: QueryReport;
  readonly unchecked: readonly string[];
}

/** Gives a read's value, and notes a failed one under `what`. */
type Noting = <Value>(what: string, read: Promise<Read<Value>>) => Promise<Value | undefined>;

function whatProvesNothing(observed: ObservedService, world: World): string[] {
  const { id, service, hasNodes, servers } = observed;
  const why = hasNodes === false ? 'the cluster has no Node' : 'no Node is in sight';
  const isUnexplained =
    service === undefined && !isServiceLost(observed, world) && !world.unread?.has(objectKey(id));
  const unknown = podsOf(observed).find(({ corefile }) => corefile?.state === 'unknown');
  return [
    ...(runsPods(observed)
      ? []
      : [`Whether a DNS pod is ready: ${why}, so missing endpoints prove nothing.`]),
    ...(isUnexplained
      ? [`The DNS Service: ${objectKey(id)} does not exist, and nothing shows that it should.`]
      : []),
    ...(unknown?.corefile
      ? [`A reload: pod ${printable(unknown.name)} ${corefileText(unknown.corefile)}.`]
      : []),
    ...servers
      .slice(MAX_WORKLOADS)
      .map(
        ({ workload }) =>
          `The pods of ${objectKey(workload)}: only those of ${MAX_WORKLOADS} servers are read.`,
      ),
  ];
}

export class Observer {
  readonly #parts: ObserverParts;
  readonly #list: ListItems;
  readonly #logs: PodCorefiles;
  readonly #seenServices = new Set<string>();
  #hasNodes = false;
  #served: { readonly objects: ClusterView['objects']; readonly value: Served } | undefined;

  constructor(parts: ObserverParts) {
    this.#parts = parts;
    this.#list = itemLister(parts.api, parts.deadlineMs);
    this.#logs = new PodCorefiles(parts);
  }

  async observe(view: ClusterView): Promise<ObserverResult> {
    const { settings, watched = this.#list, onEndpoints } = this.#parts;
    const world = worldOf(settings, view);
    const [path, ...others] = dnsServiceOf(world);
    if (path === undefined) return { observed: undefined, unchecked: [] };
    const failures: string[] = [];
    const noting: Noting = async (what, pending) => {
      const read = await pending;
      if (!read.ok) failures.push(`${what}: ${read.reason}`);
      return read.ok ? read.value : undefined;
    };
    const { id, service, servers } = path;
    if (service) this.#seenServices.add(objectKey(id));
    const served = await this.#servedBy(path, view);
    const [hasNodes, endpoints, rollouts, queried] = await Promise.all([
      this.#hasNodes || noting('Whether the cluster has Nodes', readHasNodes(this.#list, id.namespace)),
      noting(`The endpoints of ${objectKey(id)}`, readEndpoints(watched, id, onEndpoints)),
      Promise.all(
        servers.slice(0, MAX_WORKLOADS).map(({ workload }) => this.#rolloutOf(workload, served, noting)),
      ),
      this.#parts.query(path, served, world),
    ]);
    this.#hasNodes = hasNodes === true;
    const { query, failedNames, sawServiceDeleted = false } = queried;
    const observed = {
      ...path,
      hasNodes,
      endpoints,
      rollouts: new Map(rollouts),
      query: typeof query === 'string' ? undefined : query,
      failedNames,
      wasServiceDeleted: sawServiceDeleted || this.#seenServices.has(objectKey(id)),
    };
    this.#logs.keepOnly(podsOf(observed));
    const unchecked = [
      ...failures.sort(),
      ...whatProvesNothing(observed, world),
      ...(typeof query === 'string' ? [`A real DNS query: ${query}`] : []),
      ...others.map(
        (other) => `An outage of ${objectKey(other.id)}: only ${objectKey(id)} is watched for one.`,
      ),
    ];
    return { observed, served, queried, unchecked };
  }

  async #servedBy({ id }: ServicePath, cluster: ClusterView): Promise<Served> {
    const { settings, engine = runJob } = this.#parts;
    if (this.#served?.objects !== cluster.objects)
      this.#served = {
        objects: cluster.objects,
        value: await engine('served', { cluster, service: id }, settings),
      };
    return this.#served.value;
  }

  async #rolloutOf(workload: Workload, { corefiles }: Served, noting: Noting): Promise<[string, Rollout]> {
    const key = objectKey(workload);
    const { watched = this.#list } = this.#parts;
    const read = await noting(`The pods of ${key}`, readPods(watched, workload));
    const isUnplaced = read?.pods.some(({ obstacle }) => obstacle?.reason === 'Unschedulable');
    const [logged, progress, cordoned] = await Promise.all([
      read && this.#logs.of(read.pods, workload.namespace, corefiles.get(key)),
      noting(`The rollout of ${key}`, readProgress(watched, workload, read?.isRoomComing === true)),
      isUnplaced ? readCordonedNodes(this.#list) : [],
    ]);
    const isUnderWay =
      !workload.rolloutComplete && (workload.isRollingOut === true || read?.hasSeveralRevisions === true);
    const pods = progress?.hasOnlyOldPods ? logged?.map((pod) => ({ ...pod, isCurrent: false })) : logged;
    return [key, { pods, obstacle: progress?.obstacle, cordoned, isUnderWay }];
  }
}
