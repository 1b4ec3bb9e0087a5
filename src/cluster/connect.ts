import type { KubeApi } from './api.js';
import { HttpApi } from './http-api.js';
import { type ClusterLocation, loadKubeconfig } from './kubeconfig.js';

export type Connection =
  { readonly ok: true; readonly api: KubeApi } | { readonly ok: false; readonly reason: string };

/** Sends nothing yet. Import this module lazily: the client is slow to load. */
export function connect(location: ClusterLocation): Connection {
  const loaded = loadKubeconfig(location);
  if (!loaded.ok) return loaded;
  const reload = () => {
    const again = loadKubeconfig({ ...location, context: location.context ?? loaded.config.currentContext });
    return again.ok ? again.config : undefined;
  };
  return { ok: true, api: new HttpApi(loaded.config, reload) };
}
