// NodeLocal DNSCache holds no Services, so their names resolve only while it sends them on to the cluster's DNS.
import { isOverLimit } from '../../dns/answer.js';
import { exampleUnder, shown } from '../../dns/names.js';
import { knownDomain } from '../../model/node-local/pod.js';
import {
  type AskNodeLocal,
  nodeLocalAskerOf,
  mayBeAsked,
  serviceNameIn,
  upstreamsOf,
} from '../../model/node-local/questions.js';
import { cannotStart } from '../../model/corefile.js';
import { USUAL_DOMAIN } from '../../model/network.js';
import type { DnsServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { type Diagnosis, fateText, seeThePath, usualWay } from './diagnosis.js';

const servesUsualDomain = ({ corefile }: DnsServer): boolean =>
  corefile.blocks.some(({ keys }) => keys.some(({ zone }) => zone === USUAL_DOMAIN));

const wayOf = (ask: AskNodeLocal, name: string): string =>
  upstreamsOf(ask(name, { isDecisive: true }).answer).join();

/** An address that no Service in sight has is the wrong one for certain only if it served outside names. */
function lossOf(
  now: AskNodeLocal,
  before: AskNodeLocal | undefined,
  name: string,
): 'none' | 'likely' | 'certain' {
  const { sentOn, answer } = now(name, { isDecisive: true });
  if (sentOn === 'yes') return 'none';
  const earlier = before?.(name, { isDecisive: true }).sentOn ?? 'no';
  if (isOverLimit(answer) && earlier === 'yes') return 'certain';
  if (sentOn === 'no') return earlier === 'no' ? 'likely' : 'certain';
  if (before === undefined || earlier === 'no' || answer.outcome !== 'forwarded') return 'none';
  const way = wayOf(now, name);
  if (way === wayOf(before, name)) return 'none';
  const outside = exampleUnder('.');
  if (way === wayOf(before, outside) && before(outside).sentOn !== 'yes') return 'certain';
  return earlier === 'yes' ? 'likely' : 'none';
}

export function serviceNamesLost(
  cache: DnsServer,
  before: DnsServer | undefined,
  world: World,
): (Diagnosis & { readonly isCertain: boolean }) | undefined {
  const domain = knownDomain(world) ?? (servesUsualDomain(before ?? cache) ? USUAL_DOMAIN : undefined);
  if (domain === undefined || cannotStart(cache.corefile)) return undefined;
  const name = serviceNameIn(domain);
  const ask = nodeLocalAskerOf(cache, world);
  const loss = lossOf(ask, before && nodeLocalAskerOf(before, world), name);
  if (loss === 'none') return undefined;
  const outcome = usualWay(ask(name, { isDecisive: true }).answer);
  const isCertain =
    loss === 'certain' && before !== undefined && !cannotStart(before.corefile) && mayBeAsked(before, world);
  const effect = isCertain ? 'after this write no Service name resolves' : 'Service names may not resolve';
  const text = `${effect}. In NodeLocal DNSCache ${shown(name)} ${fateText(outcome)}, and is not seen to reach the cluster's DNS. Keep a block for ${shown(domain)} that binds the cache's addresses and forwards to a Service of CoreDNS at another address. ${seeThePath(name)}`;
  return { at: outcome.at, text, isCertain };
}
