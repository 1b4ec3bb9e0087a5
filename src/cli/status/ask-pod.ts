// Real questions to one pod, which `status --wait`, `restore` and `try` ask.
import type { Exchange } from '../../audit/dns-query.js';
import type { KubeApi } from '../../cluster/api.js';
import { exchangeWithPod } from '../../cluster/port-forward.js';
import { usesOf } from '../../corefile/syntax/directive.js';
import { DNS_PORT } from '../../dns/answer.js';
import { entranceOf, likelyPort } from '../../model/questions.js';
import { type DnsPod, isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';

// `forward` gives up on its upstreams after 5 s, and its SERVFAIL says more than silence.
const TIMEOUT_MS = 7000;

/** The way to the pod failed, which says nothing about the pod. */
export class NotAsked extends Error {}

/** To the port that the Service sends to. It throws `NotAsked`. */
export function podExchange(
  api: KubeApi,
  pod: { readonly namespace: string; readonly name: string },
  server: DnsPod | undefined,
  world: World,
): Exchange {
  const port = isServer(server)
    ? (entranceOf(server, world)?.target ?? likelyPort(server.corefile))
    : DNS_PORT;
  return async (query) => {
    const result = await exchangeWithPod(api, { ...pod, port }, query, TIMEOUT_MS);
    if (result.ok) return result.reply;
    throw new NotAsked(result.reason);
  };
}

/** Why a question from the pod's own loopback, where a port-forward ends, may fail though other pods' do not. */
export function loopbackCaveat(server: DnsPod | undefined): string | undefined {
  const [use] = server?.corefile?.blocks.flatMap((block) => usesOf(block, 'bind', 'acl', 'view')) ?? [];
  return (
    use && `a port-forward asks from the pod's loopback, which ${use.name.text} in the Corefile may shut out`
  );
}
