// A Corefile can start, pass its probes and go live by hot reload, and yet resolve no Service.
import { DNS_NAMESPACE, POD_LABEL_KEY } from '../../catalog/distributions.js';
import { configsOf } from '../../corefile/config.js';
import { isOverLimit } from '../../dns/answer.js';
import { shown } from '../../dns/names.js';
import type { Answer } from '../../dns/types.js';
import { cannotStart, isUnreadable } from '../../model/corefile.js';
import { networkOf, USUAL_DOMAIN } from '../../model/network.js';
import { askerOf, clusterDomainsOf, entranceOf, likelyPort } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import type { World } from '../../model/world.js';
import { entryOf } from '../../text/maps.js';
import { likelyName } from '../../text/nearest-name.js';
import { serviceNamesLost } from '../answers/node-local-loss.js';
import { diagnose, seeThePath, usualWay } from '../answers/diagnosis.js';
import { type AskedServer, failingIpv6, partialLosses } from '../answers/partial-losses.js';
import {
  API_SERVICE,
  clusterDomains,
  isDecided,
  listedServices,
  mayReach,
  ORDINARY_SERVICES,
  type ServiceName,
  serviceName,
} from '../answers/service-names.js';
import { refusedReloadFaults } from '../permissions/reload.js';
import { type Check, defineRule, type Fault } from '../rule.js';
import { corefileFault, tooLargeText } from './corefile-fault.js';

const MAX_DOMAINS = 10;

/** Such as `cluster.locl`, `svc.cluster.local`, `local` or a placeholder that was never filled in. */
const looksLikeSlip = (domain: string): boolean =>
  domain !== USUAL_DOMAIN &&
  (likelyName(domain, [USUAL_DOMAIN]) !== undefined ||
    USUAL_DOMAIN.endsWith(domain) ||
    domain.includes('cluster.local') ||
    /[^a-z\d.-]|domain/.test(domain));

/** Why a write that certainly loses the names may still be a repair, or harmless. */
function reasonToDoubt(
  now: DnsServer,
  before: DnsServer,
  name: ServiceName,
  world: World,
): string | undefined {
  const keepsPlugin = configsOf(now.corefile.blocks, 'kubernetes').length > 0;
  if (keepsPlugin && cannotStart(before.corefile))
    return 'The old Corefile did not start, so this is not denied.';
  const mendsDomain = looksLikeSlip(name.zone) && clusterDomainsOf(now.corefile).includes(USUAL_DOMAIN);
  if (networkOf(world).domain === undefined && mendsDomain)
    return "If that is not the cluster's domain, all is well; dns.clusterDomain would tell the guard.";
  const movesPort = entranceOf(now, world) === undefined && mayReach(askerOf(now, world)(name.name), name);
  return movesPort ? 'The DNS Service is not in sight, and may use the new port.' : undefined;
}

function totalLoss(
  now: DnsServer,
  before: DnsServer | undefined,
  [name, answer]: [ServiceName, Answer],
  world: World,
): Fault {
  const { corefile } = now;
  const { at, text } = diagnose(
    usualWay(answer, ({ outcome }) => outcome !== 'unknown'),
    name,
    corefile,
  );
  const unknown = answer.possibilities.find((each) => each.outcome === 'unknown');
  const doubt = unknown
    ? `That is not certain: ${unknown.reason}.`
    : before && reasonToDoubt(now, before, name, world);
  const found = `${before ? 'after this write ' : ''}no Service name resolves.`;
  return corefileFault(corefile, at, {
    identity: 'service names',
    message: [found, text, ...(doubt ? [doubt] : []), seeThePath(name.name)].join(' '),
    isUncertain: doubt !== undefined,
  });
}

/** A target may also be a CoreDNS for other zones, which pods never ask. */
const isMeantForCluster = ({ workload, isAssumed, services }: DnsServer, { scope }: World): boolean =>
  scope.isTarget(workload) &&
  (isAssumed ||
    workload.pod.labels.get(POD_LABEL_KEY) === scope.distribution.podLabel ||
    (workload.namespace === DNS_NAMESPACE && services.length > 0));

/** Such as a sidecar that forwards to cluster DNS. Nothing says that it should resolve Services itself. */
const isForOthers = (server: DnsServer, world: World): boolean =>
  world.scope.mayBeForOthers(server.workload) &&
  configsOf(server.corefile.blocks, 'kubernetes').length === 0 &&
  (server.isAssumed || !isMeantForCluster(server, world));

const mayWork = (answer: Answer, name: ServiceName): boolean => mayReach(answer, name) || isOverLimit(answer);

/** Whatever the rest does, no Service resolves without a plugin for them. */
function overLimitFault(
  { corefile }: DnsServer,
  before: AskedServer | undefined,
  { name }: ServiceName,
): Fault {
  const mayServe = corefile.blocks.some(({ plugins }) =>
    plugins.some(({ kind }) => kind === 'kubernetes' || kind === 'opaque'),
  );
  if (!mayServe && corefile.complete) {
    const message = 'no Service name resolves, since no block has the "kubernetes" plugin. Put it back.';
    return corefileFault(corefile, undefined, { identity: 'service names', message });
  }
  const wasMasked = before !== undefined && isOverLimit(before.ask(name));
  return corefileFault(corefile, undefined, {
    identity: 'size limit',
    message: tooLargeText(shown(name)),
    wasMasked,
  });
}

/** The questions behind a denial get the steps that they need, and each is asked once. */
function askedFirst(
  server: DnsServer,
  world: World,
  port: number,
  names: readonly ServiceName[],
): AskedServer {
  const ask = askerOf(server, world, port);
  const answers = new Map<string, Answer>();
  const isDecisive = (name: string, type = 'A') => type === 'A' && names.some((each) => each.name === name);
  return {
    server,
    ask: (name, details) =>
      isDecisive(name, details?.type)
        ? entryOf(answers, name, () => ask(name, { isDecisive: true }))
        : ask(name, details),
  };
}

const hasPortMoved = (now: AskedServer, before: AskedServer | undefined, world: World): boolean =>
  before !== undefined && entranceOf(before.server, world)?.target !== entranceOf(now.server, world)?.target;

/** The faults of a server on which no Service name is seen to resolve. */
function totalLossFaults(
  now: AskedServer,
  before: AskedServer | undefined,
  names: readonly ServiceName[],
  world: World,
): Fault[] {
  const lost = before && names.find((name) => mayWork(before.ask(name.name), name));
  const name = lost ?? names[0];
  if (name === undefined || (!lost && isForOthers(now.server, world))) return [];
  const answer = now.ask(name.name);
  const isUnheard = answer.outcome === 'dropped' && answer.plugin === undefined;
  // Where the port that is asked has moved, the Service or the pod is at fault and not the Corefile.
  if (isUnheard && hasPortMoved(now, before, world)) return [];

  const neverWorked = before ? lost === undefined : isUnheard || !isMeantForCluster(now.server, world);
  const fault = () => ({
    ...totalLoss(now.server, lost && before.server, [name, answer], world),
    neverWorked,
  });
  if (names.every((each) => isDecided(now.ask(each.name)))) return [fault()];
  const hasKnownWay = answer.possibilities.some(({ outcome }) => outcome !== 'unknown');
  return lost && hasKnownWay && !cannotStart(now.server.corefile) ? [{ ...fault(), isUncertain: true }] : [];
}

const checkCache: Check<DnsServer, DnsPod> = (cache, world, previous) => {
  const lost = serviceNamesLost(cache, isServer(previous) ? previous : undefined, world);
  if (lost === undefined) return [];
  const details = { identity: 'service names', message: lost.text, isUncertain: !lost.isCertain };
  return [corefileFault(cache.corefile, lost.at, details)];
};

const checkCoredns: Check<DnsServer, DnsPod> = (server, world, previous) => {
  // A grammar fault has a finding of its own, and may be all that hides the plugin.
  if (isUnreadable(server.corefile) || server.isStandIn) return [];
  const servers = isServer(previous) ? [previous, server] : [server];
  const [first = server] = servers;
  const port = likelyPort(first.corefile);

  const domains = clusterDomains(world, servers);
  const services = [...ORDINARY_SERVICES, API_SERVICE, ...listedServices(servers)];
  const names = domains
    .slice(0, MAX_DOMAINS)
    .flatMap((domain) => services.map((service) => serviceName(service, domain)));
  const now = askedFirst(server, world, port, names);
  const before = isServer(previous) ? askedFirst(previous, world, port, names) : undefined;
  const working = names.find((name) => mayWork(now.ask(name.name), name));
  if (working === undefined) return totalLossFaults(now, before, names, world);
  if (isOverLimit(now.ask(working.name))) return [overLimitFault(server, before, working)];

  const [domain] = domains;
  const losses = [...(before ? partialLosses(now, before, domain, world) : []), ...failingIpv6(now, domain)];
  return losses.map(({ at, identity, text }) =>
    corefileFault(server.corefile, at, { identity, message: text, isMinor: true }),
  );
};

export const clusterDns = defineRule({
  id: 'cluster-dns',
  title: 'Service names stop resolving',
  severity: 'deny',
  on: {
    server: (server, ...rest) =>
      server.flavour === 'node-local'
        ? checkCache(server, ...rest)
        : [...checkCoredns(server, ...rest), ...refusedReloadFaults(server, ...rest)],
  },
});
