// What forward, proxy and grpc share.
import type { ForwardConfig, OpaqueConfig } from '../config.js';
import { changing } from '../release.js';
import { rcodeName } from '../setup/record-values.js';
import { fixedCount, lastOption, line, many, type Use } from '../setup/spec.js';
import { any, validZone, zone } from '../setup/values.js';
import type { Token } from '../syntax/lexer.js';
import { trimmed } from '../trimmed.js';
import { readZones } from '../zones.js';
import { argumentsOf, fallthroughOf, hasUnknown, originOf, undecided } from './configuring.js';
import { checkUpstreamCount, readUpstream, upstreamSlot, upstreamsOf } from './upstreams.js';

export const zoneAndUpstreams = changing(line(zone, upstreamSlot, many(upstreamSlot)), [
  '1.8.4',
  line(validZone, upstreamSlot, many(upstreamSlot)),
]);
export const policies = ['random', 'round_robin', 'sequential'];
export const serverName = { args: fixedCount(any('a server name')) };

export function checkUpstreams({ line: first }: Use): void {
  checkUpstreamCount(
    first.args.slice(1).map((word) => readUpstream(word, first)),
    first,
  );
}

/** Repeated `except` lines add up from 1.8.4. Before, the last counted. */
function exceptionsOf(use: Use): readonly Token[] {
  return use.line.release.atLeast('1.8.4')
    ? argumentsOf(use, 'except')
    : (lastOption(use, 'except')?.args ?? []);
}

/** What forward, proxy and grpc read alike. Of the zones that a network stands for, only the first is used. */
export function configureForwarder(use: Use): ForwardConfig | OpaqueConfig {
  const { args, context } = use.line;
  const [from] = readZones(args.slice(0, 1), context) ?? [];
  if (from === undefined) return undecided(use);
  const except = readZones(exceptionsOf(use), context);
  const passedOn = fallthroughOf([use]);
  const next = argumentsOf(use, 'next');
  if (except === undefined || passedOn === undefined || hasUnknown(next)) return undecided(use, [from]);
  const policy = lastOption(use, 'policy')?.args[0]?.text;
  const nextOn = next.map((word) => rcodeName(word.text));
  // A spread would make each of these several times as large, and a Corefile may have thousands.
  const { plugin, at } = originOf(use);
  return {
    kind: 'forward',
    plugin,
    at,
    zone: from,
    except: trimmed(except),
    upstreams: trimmed(args.slice(1).flatMap((word) => upstreamsOf(word, use.line))),
    isSequential: policy === 'sequential' || policy === 'first',
    nextOn: trimmed(lastOption(use, 'next_on_nodata') === undefined ? nextOn : [...nextOn, 'NODATA']),
    forcedProtocol: undefined,
    fallthrough: trimmed(passedOn),
  };
}

/** gRPC is spoken to every upstream, whatever its scheme. One without a port still gets 53. */
export function overGrpc(config: ForwardConfig | OpaqueConfig): ForwardConfig | OpaqueConfig {
  if (config.kind === 'opaque') return config;
  const upstreams = config.upstreams.map((each) =>
    each.kind === 'address' ? { ...each, scheme: 'grpc' } : each,
  );
  return { ...config, upstreams, forcedProtocol: 'tcp' };
}
