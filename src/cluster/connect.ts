import { messageOf } from '../text/errors.js';
import { printable } from '../text/printable.js';
import type { KubeApi } from './api.js';
import { isAttended } from './exec-plugin.js';
import { HttpApi } from './http-api.js';
import { type ClusterLocation, loadKubeconfig } from './kubeconfig.js';
import { MAX_REASON_LENGTH } from './result.js';

export type Connection =
  { readonly ok: true; readonly api: KubeApi } | { readonly ok: false; readonly reason: string };

/** Sends nothing yet. Import this module lazily: the client is slow to load. */
export function connect(location: ClusterLocation): Connection {
  const loaded = loadKubeconfig(location);
  if (!loaded.ok) return loaded;
  const reload = () => {
    const again = loadKubeconfig({ ...location, context: location.context ?? loaded.config.currentContext });
    return again.ok ? again : undefined;
  };
  return { ok: true, api: new HttpApi(loaded, reload) };
}

/** Also waits for a person at a terminal to sign in, so call it before any deadline starts. */
export async function connectAndSignIn(location: ClusterLocation): Promise<Connection> {
  const connection = connect(location);
  try {
    if (connection.ok && isAttended()) await connection.api.transport();
    return connection;
  } catch (error) {
    return { ok: false, reason: printable(messageOf(error), MAX_REASON_LENGTH) };
  }
}
