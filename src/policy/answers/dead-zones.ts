// A stub zone in which no name at all can resolve was not taken over on purpose.
import { configsOf } from '../../corefile/config.js';
import type { ServerBlock, ServerKey } from '../../corefile/types.js';
import { covers } from '../../corefile/zones.js';
import { DNS_PORT } from '../../dns/answer.js';
import { exampleUnder, isReverseZone, shown } from '../../dns/names.js';
import type { Outcome } from '../../dns/types.js';
import { formatIP, isLoopback, joinHostPort } from '../../go/net.js';
import { cannotStart } from '../../model/corefile.js';
import {
  nodeLocalHopOf,
  nodeLocalInFront,
  podAskerOf,
  upstreamsOf,
} from '../../model/node-local/questions.js';
import { askerOf } from '../../model/questions.js';
import { type DnsServer, dnsServers } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { fateText, seeThePath } from './diagnosis.js';
import type { Lint } from './lint.js';

// Each takes a few questions. Of thousands of stub zones, those that have no forwarder of their own come first.
const MOST_ASKED = 100;
const MOST_REPORTED = 20;

const onlyForwards = ({ plugins }: ServerBlock): boolean =>
  plugins.every(({ kind }) => ['forward', 'bind', 'loop', 'http-endpoint'].includes(kind));

function stubZonesOf({ corefile }: DnsServer, domain: string): ServerKey[] {
  const keysOf = (isForwarded: boolean) =>
    corefile.blocks.filter(onlyForwards).flatMap((block) => {
      const zones = configsOf([block], 'forward').map(({ zone }) => zone);
      // A forwarder for a part of the zone leaves the rest out on purpose.
      if (block.keys.some((key) => zones.some((zone) => zone !== key.zone && covers(key.zone, zone))))
        return [];
      return block.keys.filter((key) => zones.some((zone) => covers(zone, key.zone)) === isForwarded);
    });
  return [...keysOf(false), ...keysOf(true)]
    .filter(
      ({ zone }) => zone !== '.' && !isReverseZone(zone) && !covers(zone, domain) && !covers(domain, zone),
    )
    .slice(0, MOST_ASKED);
}

/** A failure that no line asks for. */
const isDeadEnd = (outcome: Outcome): boolean =>
  outcome.outcome === 'forwarded'
    ? outcome.isUnheard === true
    : 'cause' in outcome && ['end-of-chain', 'no-zone', 'no-listener'].includes(outcome.cause);

function ownDeadEnd(outcome: Outcome, name: string, { word }: ServerKey): string | undefined {
  if (!isDeadEnd(outcome)) return undefined;
  if (outcome.at === word && outcome.outcome === 'rcode' && outcome.cause === 'end-of-chain')
    return `This block takes them, and none of its plugins answers or forwards them, so ${shown(name)} ${fateText(outcome)}. Give it "forward . ADDRESS".`;
  const { ip } = outcome.question.destination;
  return outcome.outcome === 'forwarded' || (ip && isLoopback(ip))
    ? `This block sends them to the pod itself, and ${shown(name)} ${fateText(outcome)}. Forward to a resolver that knows the zone.`
    : undefined;
}

/** What becomes of a name that NodeLocal DNSCache sends on to CoreDNS, if that is nothing good. */
function deadEndsBehind(nodeLocal: DnsServer, coredns: DnsServer, world: World) {
  const [hop, ask] = [nodeLocalHopOf(nodeLocal, world), askerOf(coredns, world)];
  const own = configsOf(nodeLocal.corefile.blocks, 'bind').flatMap(({ addresses }) => addresses);
  return (name: string): string | undefined => {
    const { answer, isSentOn } = hop(name);
    const onward = isSentOn ? ask(answer.question.name) : undefined;
    if (onward === undefined) return undefined;
    const back = own.find((ip) => upstreamsOf(onward).includes(joinHostPort(ip, DNS_PORT)));
    if (back && onward.question.name === name)
      return `NodeLocal DNSCache sends them to CoreDNS, which sends them back to ${formatIP(back)}. Let one of the two forward to a resolver that knows the zone.`;
    return isDeadEnd(onward)
      ? `NodeLocal DNSCache sends them to CoreDNS, where ${shown(name)} ${fateText(onward)}. Give CoreDNS a block for the zone, or forward to a resolver that knows it.`
      : undefined;
  };
}

export function deadZones(server: DnsServer, domain: string, world: World): Lint[] {
  const keys = stubZonesOf(server, domain);
  if (keys.length === 0) return [];
  const ask = podAskerOf(server, world);
  const [nodeLocal, coredns] =
    server.flavour === 'coredns' ? [nodeLocalInFront(world), server] : [server, dnsServers(world)[0]];
  const behind =
    nodeLocal && coredns && !cannotStart(coredns.corefile) && !cannotStart(nodeLocal.corefile)
      ? deadEndsBehind(nodeLocal, coredns, world)
      : undefined;
  return keys
    .flatMap((key) => {
      const name = exampleUnder(key.zone);
      const why = ownDeadEnd(ask(name), name, key) ?? behind?.(name);
      const message = `no name under ${shown(key.zone)} resolves. ${why ?? ''} ${seeThePath(name)}`;
      return why === undefined ? [] : { at: key.word, identity: `zone ${key.zone}`, message };
    })
    .slice(0, MOST_REPORTED);
}
