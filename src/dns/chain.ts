// Asks a server block's plugins in the release's order, until one ends the question's way.
import type { ConfigOf, PluginConfig } from '../corefile/config.js';
import type { ServerBlock } from '../corefile/types.js';
import { HANDLERS } from './handlers/index.js';
import type { ServedZone } from './listeners.js';
import type { Question } from './types.js';
import { end, type Handler, note, type Outcomes, type Turn, type Walk } from './walk.js';

// The plugins whose set-up does not call AddPlugin.
const OUTSIDE_CHAIN = new Set(
  'bind debug grpc_server health https https3 multisocket on pprof proxyproto quic ready reload root sign timeouts tls'.split(
    ' ',
  ),
);

export const hasNoChain = ({ directives }: ServerBlock): boolean =>
  directives.every(({ name }) => OUTSIDE_CHAIN.has(name.text));

function serve<Kind extends PluginConfig['kind']>(
  kind: Kind,
  plugin: ConfigOf<Kind>,
  question: Question,
  turn: Turn,
) {
  const handler: Handler<ConfigOf<Kind>> | undefined = HANDLERS[kind];
  return handler?.(plugin, question, turn);
}

export function runChain(served: ServedZone, question: Question, walk: Walk, from = 0): Outcomes {
  const { key, block } = served;
  const { plugins } = block;
  for (let at = from, plugin = plugins[at]; plugin !== undefined; plugin = plugins[++at]) {
    walk.budget.spend(1);
    const rest = at + 1;
    const next = (changed: Question) => walk.budget.nest(() => runChain(served, changed, walk, rest));
    const outcomes = serve(plugin.kind, plugin, question, { ...walk, block, following: plugins[rest], next });
    if (outcomes !== undefined) return outcomes;
  }
  // plugin.NextOrFailure gives SERVFAIL. A block with no chain at all is refused by the server.
  const rcode = hasNoChain(block) ? 'REFUSED' : 'SERVFAIL';
  note(walk, { at: key.word }, `No plugin of the block answers it, so the reply is ${rcode}.`);
  return end({ at: key.word }, question, { outcome: 'rcode', rcode, cause: 'end-of-chain' });
}
