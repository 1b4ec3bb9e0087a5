// Service names can keep working while pods lose every name outside the cluster.
import { exampleUnder, shown } from '../../dns/names.js';
import {
  followSearchPath,
  isEmpty,
  type LookUp,
  namesToTry,
  searchGoesOn,
  searchPathOf,
} from '../../dns/search.js';
import type { Outcome } from '../../dns/types.js';
import { podAskerOf } from '../../model/node-local/questions.js';
import { cannotStart } from '../../model/corefile.js';
import type { Ask } from '../../model/questions.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import { deadZones } from '../answers/dead-zones.js';
import { diagnose, seeThePath, usualWay } from '../answers/diagnosis.js';
import {
  clusterDomains,
  isDecided,
  mayReach,
  ORDINARY_SERVICES,
  serviceName,
} from '../answers/service-names.js';
import { type Check, defineRule, type Fault } from '../rule.js';
import { corefileFault } from './corefile-fault.js';

// In several top-level domains: a Corefile that takes one or two of them over does so on purpose.
const OUTSIDE_NAMES = [
  'www.example.com',
  'www.example.org',
  'www.example.net',
  'www.example.io',
  'www.example.de',
];

const COMMON_TOP_LEVEL_DOMAINS = ['com.', 'org.', 'net.'];

const NAMESPACE = 'shop';

function lookUp(name: string, domain: string, ask: Ask): LookUp {
  // The cluster has no Service or record whose name merely starts with an outside name.
  const isAbsent = (asked: string) => asked.startsWith(`${name}.`) && asked !== `${name}.`;
  return followSearchPath(namesToTry(name, searchPathOf(NAMESPACE, domain)), (each, type) =>
    ask(each, { type }, { isAbsent, clientNamespace: NAMESPACE }),
  );
}

const goesOut = (outcome: Outcome, name: string): boolean =>
  outcome.outcome === 'forwarded' &&
  outcome.isUnheard !== true &&
  outcome.question.name === name &&
  outcome.question.type === 'A';

function isLost({ last, isCutShort }: LookUp, name: string): boolean {
  const works = (outcome: Outcome) => (isCutShort ? searchGoesOn(outcome) : goesOut(outcome, `${name}.`));
  return isDecided(last) && !last.possibilities.some(works);
}

/** The first of the names, if most of them are lost. */
function lostName(domain: string, ask: Ask): { name: string; lookUp: LookUp } | undefined {
  const lost: { name: string; lookUp: LookUp }[] = [];
  for (const [index, name] of OUTSIDE_NAMES.entries()) {
    if (index - lost.length > OUTSIDE_NAMES.length / 2) return undefined;
    const found = lookUp(name, domain, ask);
    if (isLost(found, name)) lost.push({ name, lookUp: found });
  }
  return lost.length > OUTSIDE_NAMES.length / 2 ? lost[0] : undefined;
}

/** An error that no line asks for, for all of com, org or net, is no take-over. */
function deadTopLevelDomain({ corefile, isStandIn }: DnsServer, ask: Ask): Fault[] {
  for (const zone of isStandIn ? [] : COMMON_TOP_LEVEL_DOMAINS) {
    const name = exampleUnder(zone);
    const answer = ask(name);
    if (answer.outcome !== 'rcode' || !['no-fallthrough', 'end-of-chain'].includes(answer.cause)) continue;
    const { at, text } = diagnose(answer, { name, plugin: 'forward', zone: '.' }, corefile);
    const message = `names under ${shown(zone)} do not resolve. ${text} ${seeThePath(name)}`;
    return [corefileFault(corefile, at, { identity: `zone ${zone}`, message })];
  }
  return [];
}

const blamedLine = ({ at, question }: Outcome) => question.rewrittenAt ?? at;

const check: Check<DnsServer, DnsPod> = (server, world, previous) => {
  const { corefile } = server;
  if (cannotStart(corefile)) return [];
  const [domain] = clusterDomains(world, isServer(previous) ? [previous, server] : [server]);
  const ask = podAskerOf(server, world);
  const lost = server.isStandIn ? undefined : lostName(domain, ask);
  if (lost === undefined) {
    const dead = deadZones(server, domain, world).map(({ at, ...rest }) => corefileFault(corefile, at, rest));
    return dead.length > 0 ? dead : deadTopLevelDomain(server, ask);
  }

  const {
    name,
    lookUp: { last, missed, isCutShort },
  } = lost;
  const outcome = usualWay(last);
  // corefile-loop names that line already.
  if (outcome.outcome === 'loops' && world.settings.rules['corefile-loop'] !== 'off') return [];
  const service = serviceName(ORDINARY_SERVICES[0], domain);
  const inCluster = ask(service.name);
  // cluster-dns names that line already.
  if (
    !mayReach(inCluster, service) &&
    blamedLine(usualWay(inCluster)) === blamedLine(outcome) &&
    world.settings.rules['cluster-dns'] !== 'off'
  )
    return [];

  const asked = namesToTry(name, searchPathOf(NAMESPACE, domain))[missed.length] ?? name;
  const { at, text } = diagnose(outcome, { name: asked, plugin: 'forward', zone: '.' }, corefile);
  const search = isCutShort
    ? ` A pod that looks ${name} up tries its search path first, and ${isEmpty(outcome) ? 'one with musl, as in Alpine, ' : ''}stops there.`
    : '';
  const message = `names outside the cluster do not resolve.${search} ${text} ${seeThePath(name)}`;
  const wasMasked = isServer(previous) && cannotStart(previous.corefile);
  return [corefileFault(corefile, at, { identity: 'outside names', message, wasMasked })];
};

export const outsideDns = defineRule({
  id: 'outside-dns',
  title: 'Names outside the cluster do not resolve',
  severity: 'warn',
  on: { server: check },
});
