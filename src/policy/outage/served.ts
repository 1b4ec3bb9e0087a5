// What the servers behind a DNS Service are meant to serve, which an audit holds the real pods against.
import { objectKey } from '../../kube/types.js';
import { servesClusterNames } from '../../model/observations.js';
import type { ServicePath } from '../../model/path/service-path.js';
import { type StoredCorefile, storedCorefileOf } from '../../model/pod-corefile.js';
import { isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { clusterDomains } from '../answers/service-names.js';

export interface Served {
  /** Undefined if the servers are not meant for the cluster's names. */
  readonly domain: string | undefined;
  /** By the key of the workload, for those whose Corefile is in a ConfigMap. */
  readonly corefiles: ReadonlyMap<string, StoredCorefile>;
}

export function servedBy(path: ServicePath, world: World): Served {
  const serversIn = (backends: ServicePath['backends']) => backends.map(({ pod }) => pod).filter(isServer);
  return {
    domain: servesClusterNames(path) ? clusterDomains(world, serversIn(path.backends))[0] : undefined,
    corefiles: new Map(
      serversIn(path.servers).map((server) => [objectKey(server.workload), storedCorefileOf(server)]),
    ),
  };
}
