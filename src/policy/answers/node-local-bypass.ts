// The stock NodeLocal DNSCache sends outside names straight to the node's resolvers, past whatever CoreDNS does with them.
import { configsOf, type NameMatch } from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import type { Position } from '../../corefile/words.js';
import { covers, withFinalDot } from '../../corefile/zones.js';
import { exampleUnder, isReverseZone, shown } from '../../dns/names.js';
import { objectKey } from '../../kube/types.js';
import { nodeCacheFlagsOf } from '../../model/node-local/flags.js';
import {
  nodeLocalHopOf,
  nodeLocalInFront,
  mayBeAsked,
  upstreamsOf,
} from '../../model/node-local/questions.js';
import { cannotStart } from '../../model/corefile.js';
import { askerOf } from '../../model/questions.js';
import { type DnsServer, dnsServers } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { fateText } from './diagnosis.js';

// Each takes two questions.
const MAX_NAMES = 100;
const MAX_REPORTED = 5;

/** A name that CoreDNS treats in a way of its own. */
interface SpecialName {
  readonly feature: 'stub zone' | 'hosts entry' | 'rewrite';
  readonly name: string;
  /** What a block in the cache would have to serve. */
  readonly zone: string;
  readonly at: Position;
}

/** A pattern counts only where it is a zone with a wildcard in front. */
function matchedBy({ how, text }: NameMatch): Pick<SpecialName, 'name' | 'zone'>[] {
  const plain = how === 'regex' ? text.replace(/^\^|\\|\??\$$/g, '').replace(/^\(?\.[*+]\)?/, '') : text;
  if (how === 'prefix' || !/^[\w.-]+\.[\w.-]+$/.test(plain)) return [];
  const zone = withFinalDot(plain.replace(/^\./, '').toLowerCase());
  return [{ zone, name: plain.startsWith('.') ? exampleUnder(zone) : zone }];
}

function specialNames(block: ServerBlock): SpecialName[] {
  const stubs = [
    ...block.keys.map(({ zone, word }) => ({ zone, at: word })),
    ...configsOf([block], 'forward'),
  ].map(({ zone, at }) => ({ feature: 'stub zone' as const, zone, name: exampleUnder(zone), at }));
  // A name of one label is a node's, which its own resolvers know.
  const entries = configsOf([block], 'hosts').flatMap(({ records, at }) =>
    [...records.keys()]
      .filter((name) => /\../.test(name))
      .map((name) => ({ feature: 'hosts entry' as const, name, zone: name, at })),
  );
  const rewrites = configsOf([block], 'rewrite')
    .flatMap(({ rules }) => rules)
    .flatMap((rule) =>
      rule.field === 'name'
        ? matchedBy(rule.match).map((match) => ({ ...match, feature: 'rewrite' as const, at: rule.at }))
        : [],
    );
  return [...rewrites, ...entries, ...stubs].filter(({ zone }) => zone !== '.' && !isReverseZone(zone));
}

function bypassed(coredns: DnsServer, cache: DnsServer, world: World) {
  const hasUnseenBlocks = cache.files.fileAt(nodeCacheFlagsOf(cache.container).stubDomains) !== undefined;
  if (hasUnseenBlocks || cannotStart(cache.corefile) || cannotStart(coredns.corefile)) return [];
  const [askNodeLocal, askCoredns] = [nodeLocalHopOf(cache, world), askerOf(coredns, world)];
  const cacheZones = cache.corefile.blocks.flatMap(({ keys }) => keys).filter(({ zone }) => zone !== '.');
  return coredns.corefile.blocks
    .flatMap(specialNames)
    .slice(0, MAX_NAMES)
    .flatMap((special) => {
      const { name } = special;
      // A block of the cache's own for the name was put there on purpose.
      if (cacheZones.some(({ zone }) => covers(zone, name))) return [];
      const { answer, isSentOn } = askNodeLocal(name);
      if (isSentOn || answer.outcome !== 'forwarded' || answer.question.name !== name) return [];
      const meant = askCoredns(name);
      const isSame = meant.question.name === name && upstreamsOf(meant).join() === answer.to.join();
      return isSame ? [] : { ...special, answer };
    })
    .slice(0, MAX_REPORTED);
}

function counterpartOf(server: DnsServer, world: World): DnsServer | undefined {
  if (server.flavour === 'coredns')
    return server.corefile.blocks.some((block) => specialNames(block).length > 0)
      ? nodeLocalInFront(world)
      : undefined;
  const [coredns] = mayBeAsked(server, world) ? dnsServers(world) : [];
  // Where both are written, CoreDNS's side has the finding.
  return coredns && !world.writtenKeys.has(objectKey(coredns.corefile.source.configMap))
    ? coredns
    : undefined;
}

/** For either of the two servers, placed in its own Corefile. */
export function bypassLints(server: DnsServer, world: World) {
  const other = counterpartOf(server, world);
  if (other === undefined) return [];
  const isCache = server.flavour === 'node-local';
  return (isCache ? bypassed(other, server, world) : bypassed(server, other, world)).map(
    ({ feature, name, zone, at, answer }) => ({
      at: isCache ? answer.at : at,
      identity: `bypassed ${zone}`,
      message: `pods do not get CoreDNS's ${feature} for ${shown(zone)}: they ask NodeLocal DNSCache, where ${shown(name)} ${fateText(answer)}. Give the cache a block for ${shown(zone)} that forwards to the cluster's DNS, as its block for the cluster domain does.`,
    }),
  );
}
