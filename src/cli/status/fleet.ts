// The status of every context of a kubeconfig, as data.
import { HttpApi } from '../../cluster/http-api.js';
import { listContexts, loadKubeconfig } from '../../cluster/kubeconfig.js';
import { withinTime } from '../../cluster/time-limit.js';
import { InputError, messageOf } from '../../text/errors.js';
import { kubernetesVersionFlag } from '../environment.js';
import { type ClusterStatus, type ClusterStatusOptions, givenPolicy, inspect } from './cluster.js';

// Each may start a credential plugin, which is a process of its own.
const CLUSTERS_AT_ONCE = 8;
const DEFAULT_TIMEOUT_SECONDS = 30;

export interface FleetOptions extends ClusterStatusOptions {
  /** Seconds for each cluster. */
  readonly timeout?: number;
}

export type FleetRow =
  | { readonly cluster: string; readonly status: ClusterStatus }
  | { readonly cluster: string; readonly status?: undefined; readonly error: string };

/** Unlike `connect`, it does not stop for a sign-in at the terminal, which would hold up the other clusters. */
function unattendedApi(kubeconfig: string | undefined, context: string): HttpApi {
  const loaded = loadKubeconfig({ kubeconfig, context });
  if (!loaded.ok) throw new InputError(loaded.reason);
  return new HttpApi(loaded, () => {
    const again = loadKubeconfig({ kubeconfig, context });
    return again.ok ? again : undefined;
  });
}

/** In the kubeconfig's order. Only bad flags throw: whatever goes wrong with a cluster goes into its row. */
export async function statusOfFleet(options: FleetOptions): Promise<FleetRow[]> {
  const { kubeconfig, kubernetesVersion, timeout = DEFAULT_TIMEOUT_SECONDS } = options;
  const policy = givenPolicy(options);
  if (kubernetesVersion !== undefined && kubeconfig === undefined)
    throw new InputError('--all-contexts needs clusters. Add --kubeconfig, or drop --kubernetes-version.');
  const kubernetes =
    kubernetesVersion === undefined
      ? undefined
      : kubernetesVersionFlag('--kubernetes-version', kubernetesVersion);
  const contexts = listContexts({ kubeconfig });
  if (!contexts.ok) throw new InputError(contexts.reason);

  async function rowOf(cluster: string): Promise<FleetRow> {
    try {
      const status = await withinTime(unattendedApi(kubeconfig, cluster), timeout * 1000, (api) =>
        inspect({ name: cluster, api, kubernetes }, policy, options),
      );
      if (status) return { cluster, status };
      return {
        cluster,
        error: `no complete answer within ${timeout} s. If it is only slow, raise --timeout.`,
      };
    } catch (error) {
      return { cluster, error: messageOf(error) };
    }
  }

  const rows: FleetRow[] = [];
  // The lanes share one iterator, so a slow cluster holds up its own lane and no other.
  const queue = contexts.names.entries();
  const lanes = Array.from({ length: CLUSTERS_AT_ONCE }, async () => {
    for (const [index, name] of queue) rows[index] = await rowOf(name);
  });
  await Promise.all(lanes);
  return rows;
}
