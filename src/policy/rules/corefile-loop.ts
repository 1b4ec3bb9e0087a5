// A query that CoreDNS forwards to itself circles until it times out; with `loop` on, the process exits.
import { NODE_LOCAL_CACHE } from '../../catalog/repositories.js';
import { configsOf, type ForwardConfig } from '../../corefile/config.js';
import type { ServerBlock } from '../../corefile/types.js';
import type { Word } from '../../corefile/words.js';
import { covers } from '../../corefile/zones.js';
import { answer, questionFor } from '../../dns/answer.js';
import { StepBudget, STEPS_BEHIND_A_DENIAL } from '../../dns/budget.js';
import { type WayBack, wayBack } from '../../dns/handlers/forward.js';
import { exampleUnder } from '../../dns/names.js';
import type { Outcome, Surroundings } from '../../dns/types.js';
import { POD_SPEC_PATH } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { cannotStart } from '../../model/corefile.js';
import { askerOf, surroundingsOf } from '../../model/questions.js';
import { asksClusterDns } from '../../model/resolv-conf.js';
import { type DnsPod, type DnsServer, isServer } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import {
  clusterDomains,
  isDecided,
  mayReach,
  ORDINARY_SERVICES,
  serviceName,
} from '../answers/service-names.js';
import { type Check, defineRule, type Fault, isSerious } from '../rule.js';
import { corefileFault, maskedBefore, tooLargeText } from './corefile-fault.js';

// A template may take one type and leave the others. HINFO is what the loop plugin probes with.
const TYPES = ['A', 'AAAA', 'HINFO'];

/** The zones whose names may reach the forwarder: its share of each key, and what earlier plugins let through. */
function zonesReaching(forwarder: ForwardConfig, { keys, plugins }: ServerBlock): string[] {
  const shares = keys.map(({ zone }) => (covers(zone, forwarder.zone) ? forwarder.zone : zone));
  const passed = plugins.flatMap((plugin) => ('fallthrough' in plugin ? plugin.fallthrough : []));
  return [...new Set([...shares, ...passed])];
}

/** Picking among upstreams ends at this one sooner or later, and no file lists every name. */
const isCertain = ({ doubts }: Outcome): boolean =>
  doubts.every(({ about }) => about === 'upstream' || about === 'data');

/** One way from a forwarder back to the server. */
interface Return extends WayBack {
  readonly surroundings: Surroundings;
  /** The place in the pod's resolv.conf of the name server that leads back, where that file is the upstream. */
  readonly resolverIndex?: number;
}

function returnsOf({ upstreams }: ForwardConfig, surroundings: Surroundings): Return[] {
  const eachResolver = (surroundings.resolvers ?? []).map((resolver, resolverIndex) => ({
    surroundings: { ...surroundings, resolvers: [resolver] },
    resolverIndex,
  }));
  return upstreams.flatMap((upstream) =>
    (upstream.kind === 'file' ? eachResolver : [{ surroundings }]).flatMap((way) => {
      const back = wayBack(upstream, way.surroundings);
      return back ? [{ ...back, ...way }] : [];
    }),
  );
}

/** The pod's resolv.conf is to blame, and not the Corefile. */
function resolvConfFault(fault: Fault, { workload }: DnsServer, { writtenKeys, objects }: World): Fault {
  const { pod } = workload;
  const [field, cause, fix] = asksClusterDns(pod)
    ? [
        'dnsPolicy',
        `dnsPolicy ${printable(pod.dnsPolicy)}${pod.dnsPolicy === 'ClusterFirst' ? ' (also when unset)' : ''}`,
        'Set "dnsPolicy: Default".',
      ]
    : [
        'dnsConfig',
        'dnsConfig.nameservers',
        'List resolvers outside the cluster there, or remove it and set "dnsPolicy: Default".',
      ];
  const isWritten = writtenKeys.has(objectKey(workload));
  // A cache on the node may take what is sent to the Service, and ask the node's resolver instead.
  const hasCache = objects.workloads().some(({ name }) => NODE_LOCAL_CACHE.test(name));
  return {
    ...fault,
    place: isWritten ? { object: workload, path: `${POD_SPEC_PATH}/${field}` } : fault.place,
    message: `${fault.message} In ${workloadName(workload)}, ${cause} puts it in that file. ${fix}`,
    isUncertain: fault.isUncertain === true || hasCache,
  };
}

function loopText({ plugin }: ForwardConfig, { word, label, resolverIndex }: Return, zone: string): string {
  const sends = `${plugin} sends names in ${quoted(zone)} unchanged to ${printable(word.text)}`;
  return resolverIndex === undefined
    ? `${sends}, which is ${label}, so they loop. Forward to a resolver outside the cluster, or rewrite the name first.`
    : `${sends}, which names ${label}, so they loop.`;
}

function apexText({ plugin }: ForwardConfig, { word, label }: Return, zone: string): string {
  return `${plugin} sends the name ${quoted(zone)} itself unchanged to ${printable(word.text)}, which is ${label}, so a question for it loops. Rewrite that name too, or answer it with a template.`;
}

function resolvesNoService(server: DnsServer, world: World): boolean {
  const [domain] = clusterDomains(world, [server]);
  const ask = askerOf(server, world);
  return ORDINARY_SERVICES.map((service) => serviceName(service, domain)).every((name) => {
    const found = ask(name.name);
    return isDecided(found) && !mayReach(found, name);
  });
}

/**
 * The upstreams, as written, that already led back to a server that was down for another reason.
 * Mending that lets questions get as far as the loop, and is a repair.
 */
function dormantReturns(previous: DnsPod | undefined, world: World): ReadonlySet<string> {
  if (!isServer(previous)) return new Set();
  const { corefile } = previous;
  if (!cannotStart(corefile) && !resolvesNoService(previous, world)) return new Set();
  const around = surroundingsOf(previous, world);
  const returns = configsOf(corefile.blocks, 'forward').flatMap((each) => returnsOf(each, around));
  return new Set(returns.map(({ word }) => word.text));
}

const check: Check<DnsServer, DnsPod> = (server, world, previous) => {
  const { corefile } = server;
  const around = surroundingsOf(server, world);
  const budget = new StepBudget(STEPS_BEHIND_A_DENIAL);
  const wasUnread = maskedBefore(server, previous);
  let dormant: ReadonlySet<string> | undefined;
  const wasMasked = (word: Word) =>
    wasUnread(word) || (dormant ??= dormantReturns(previous, world)).has(word.text);

  function loopsBy({ word, destination, clients, surroundings }: Return, name: string): Outcome[] {
    return TYPES.flatMap((type) => {
      const question = questionFor(name, { type, destination, clients });
      return answer(corefile, question, surroundings, budget).possibilities.filter(
        (each) => each.outcome === 'loops' && each.cycle.includes(word),
      );
    });
  }

  function faultOf(forwarder: ForwardConfig, back: Return, zones: readonly string[]): Fault[] {
    const standsBy = forwarder.isSequential && (back.resolverIndex ?? 0) > 0;
    // A rewrite of the names under a zone often leaves the zone's own name as it is.
    const apexes = zones.filter((zone) => zone !== '.').map((zone) => [zone, zone] as const);
    for (const [name, zone] of [...zones.map((each) => [exampleUnder(each), each] as const), ...apexes]) {
      if (budget.isSpent) break;
      const loops = loopsBy(back, name);
      if (loops.length === 0) continue;
      const isApex = name === zone;
      const fault = corefileFault(corefile, back.word, {
        identity: `${forwarder.plugin} ${back.word.text}${isApex ? ` ${zone}` : ''}`,
        message: isApex ? apexText(forwarder, back, zone) : loopText(forwarder, back, zone),
        isMinor: isApex,
        isUncertain: standsBy || !loops.some(isCertain),
        wasMasked: wasMasked(back.word),
      });
      return [back.resolverIndex === undefined ? fault : resolvConfFault(fault, server, world)];
    }
    return [];
  }

  const returns = corefile.blocks.flatMap((block) =>
    configsOf([block], 'forward').flatMap((forwarder) =>
      returnsOf(forwarder, around).map((back) => ({ block, forwarder, back })),
    ),
  );
  // A question can go round only through a port whose own blocks send some back.
  const ports = new Set(
    [...new Set(returns.map(({ block }) => block))].flatMap(({ keys }) => keys.map(({ port }) => port)),
  );
  const faults = returns.flatMap(({ block, forwarder, back }) =>
    budget.isSpent || !ports.has(back.destination.port)
      ? []
      : faultOf(forwarder, back, zonesReaching(forwarder, block)),
  );
  if (!budget.isSpent || faults.some(isSerious)) return faults;
  const message = tooLargeText('the questions that CoreDNS sends to itself');
  return [...faults, corefileFault(corefile, undefined, { identity: 'size limit', message })];
};

export const corefileLoop = defineRule({
  id: 'corefile-loop',
  title: 'CoreDNS would forward queries to itself',
  severity: 'deny',
  on: { server: check },
});
