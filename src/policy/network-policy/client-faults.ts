// The pods, in any namespace, whose egress policies forget DNS.
import { isDeepStrictEqual } from 'node:util';
import { DNS_PORT } from '../../dns/answer.js';
import { shownList } from '../../dns/names.js';
import { ACCOUNT_NAME, OF_NAMESPACE } from '../../kube/network/conditions.js';
import type { Place } from '../../kube/place.js';
import { objectKey } from '../../kube/types.js';
import {
  type Client,
  clientsIn,
  namespacesWithClients,
  OTHER_NAMESPACE,
} from '../../model/network-policy/clients.js';
import {
  type Decision,
  decide,
  type NamespacePolicies,
  POLICY_KINDS,
  policiesIn,
  policiesOf,
} from '../../model/network-policy/decide.js';
import { type Destination, destinationsOf, isAskedByPods } from '../../model/network-policy/destinations.js';
import { type Peer, podPeer } from '../../model/network-policy/peers.js';
import type { ServicePath } from '../../model/path/service-path.js';
import type { World } from '../../model/world.js';
import { entryOf } from '../../text/maps.js';
import { printable } from '../../text/printable.js';
import type { Check, Fault } from '../rule.js';
import { placeOf, restrictedBy } from './wording.js';

const MAX_FAULTS = 50;

/** The way to DNS at one moment: where questions go over UDP, and over TCP. */
interface Way {
  readonly world: World;
  readonly destinations: readonly (readonly Destination[])[];
}

const wayOf = (path: ServicePath, world: World): Way => ({
  world,
  destinations: (['UDP', 'TCP'] as const).map((protocol) => destinationsOf(path, protocol, world)),
});

interface Cut {
  readonly destination: Destination;
  readonly decision: Decision;
}

function cutOf(pod: Peer, inNamespace: NamespacePolicies, { destinations }: Way): Cut | undefined {
  const policies = policiesOf(pod, 'egress', inNamespace);
  for (const alternatives of destinations) {
    const cuts = alternatives.map((destination) => ({
      destination,
      decision: decide(policies, destination.peer, destination.traffic),
    }));
    if (cuts[0] && cuts.every(({ decision }) => decision.verdict === 'denied')) return cuts[0];
  }
  return undefined;
}

/** The usual case, which spares looking at each selector. */
function letsEveryPodOut(
  namespace: string,
  inNamespace: NamespacePolicies,
  { world, destinations }: Way,
): boolean {
  const policies = policiesOf(podPeer({ namespace }, world), 'egress', inNamespace);
  return destinations.every((alternatives) =>
    alternatives.some(({ peer, traffic }) => decide(policies, peer, traffic).verdict === 'allowed'),
  );
}

interface Loss extends Cut {
  readonly client: Client;
  readonly place: Place;
  readonly isNew: boolean;
  /** Another policy lets its pods through, if they have more labels than the selector that stands for them. */
  readonly isUncertain: boolean;
}

/** What is only possible is told once, to whoever causes it. What is certain is told wherever it is in question. */
function lossesIn(namespace: string, now: Way, before: Way | undefined, isStanding: boolean): Loss[] {
  const { world } = now;
  const isWritten = ({ policy }: { policy: Place['object'] }) => world.writtenKeys.has(objectKey(policy));
  const policies = policiesIn(namespace, world);
  if (letsEveryPodOut(namespace, policies, now)) return [];
  const earlier = before && policiesIn(namespace, before.world);
  const sections = [
    ...policies.sections.filter(isWritten),
    ...policies.sections,
    ...(earlier?.sections ?? []),
  ];
  return clientsIn(namespace, [...new Set(sections)], world).flatMap((client) => {
    const pod = podPeer(client, world);
    const cut = cutOf(pod, policies, now);
    const place = cut && placeOf(cut.decision, world);
    if (cut === undefined || place === undefined) return [];
    const old = earlier && cutOf(podPeer(client, before.world), earlier, before);
    const isNew = before !== undefined && (old === undefined || (isOverTcp(old) && !isOverTcp(cut)));
    const isUncertain =
      client.workload === undefined && !cutOf({ ...pod, hasAllLabels: false }, policies, now);
    const isInQuestion = isStanding || isWritten({ policy: place.object });
    return isNew || (isInQuestion && !isUncertain) ? { ...cut, client, place, isNew, isUncertain } : [];
  });
}

const isOverTcp = ({ destination }: Cut): boolean => destination.traffic.protocol === 'TCP';

function whoOf(losses: readonly Loss[]): string {
  const clients = losses.map(({ client }) => client);
  const namespaces = [...new Set(clients.map(({ namespace }) => namespace))];
  const where = namespaces.includes(OTHER_NAMESPACE)
    ? 'the namespaces that it selects'
    : `the namespace${namespaces.length > 1 ? 's' : ''} ${shownList(namespaces, 'and')}`;
  const kinds = clients.map(({ workload, labels = [] }) => {
    const text = [...labels]
      .filter(([key]) => !key.startsWith(OF_NAMESPACE))
      .map(([key, value]) => (key === ACCOUNT_NAME ? `the account ${value}` : `${key}=${value || '*'}`))
      .join();
    return workload === undefined ? text && `with ${text}` : `of ${workload}`;
  });
  return kinds.includes('')
    ? `pods in ${where}`
    : `the pods ${shownList([...new Set(kinds)], 'or')} in ${where}`;
}

function faultOf(losses: readonly [Loss, ...Loss[]]): Fault {
  const [first] = losses;
  const { decision, destination, place } = first;
  const { protocol, port } = destination.traffic;
  const effect = isOverTcp(first) ? 'answers too long for UDP fail' : 'they resolve no name';
  const sentences = [
    `The egress of ${whoOf(losses)} ${restrictedBy(decision)} ${protocol} ${port} out to ${destination.name}, so ${effect}.`,
    ...(losses.some((loss) => loss.isUncertain)
      ? ['Pods with the labels that another policy lets through are spared.']
      : []),
    `Allow ${isOverTcp(first) ? '' : 'UDP and '}TCP ${port} to ${destination.selector}.`,
    ...(port === DNS_PORT ? [] : ["A policy sees the port that the pods listen on, and not the Service's."]),
  ];
  // The world before knows no loss as new, so it never excuses one.
  const age = losses.some(({ isNew }) => isNew) ? 'new clients' : 'clients';
  const identity = printable(`${age} of ${objectKey(place.object)} over ${protocol}`);
  // Those pods may not exist, or may be meant to go without DNS.
  return { identity, place, message: sentences.join(' '), isUncertain: true };
}

/** The namespaces of the policies and Namespaces that the change touches. An empty one stands for all. */
function touchedNamespaces({ writtenKeys, deletedKeys, scope }: World): string[] {
  const kinds: readonly string[] = POLICY_KINDS;
  return [...writtenKeys, ...deletedKeys].flatMap((key) => {
    const [kind = '', first = '', name] = key.split('/');
    if (kind === 'Namespace') return scope.namespaces.includes(first) ? '' : first;
    return kinds.includes(kind) ? (name === undefined ? '' : first) : [];
  });
}

export const clientFaults: Check<ServicePath> = (path, world, oldPath) => {
  if (!POLICY_KINDS.some((kind) => world.objects.hasHeld(kind)) || !isAskedByPods(path, world)) return [];
  const now = wayOf(path, world);
  const before = oldPath && world.before && wayOf(oldPath, world.before);
  const isStanding = oldPath?.servers.length === 0 && path.servers.length > 0;
  const hasMoved = before !== undefined && !isDeepStrictEqual(before.destinations, now.destinations);
  const touched = new Set(touchedNamespaces(world));
  const namespaces = hasMoved || touched.has('') ? namespacesWithClients(world) : [...touched];

  const groups = new Map<string, Loss[]>();
  for (const loss of namespaces.flatMap((namespace) => lossesIn(namespace, now, before, isStanding)))
    entryOf(groups, `${objectKey(loss.place.object)} ${isOverTcp(loss)}`, () => []).push(loss);
  const faults = [...groups.values()].flatMap(([first, ...others]) =>
    first ? faultOf([first, ...others]) : [],
  );
  const more = ` The pods of ${faults.length - MAX_FAULTS} more policies are cut off too.`;
  return faults
    .slice(0, MAX_FAULTS)
    .map((fault, at) =>
      at === MAX_FAULTS - 1 && faults.length > MAX_FAULTS
        ? { ...fault, message: fault.message + more }
        : fault,
    );
};
