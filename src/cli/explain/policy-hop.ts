// What network policies do with a question between two of its hops.
import { wasRead } from '../../kube/was-read.js';
import {
  type Decision,
  decideBothEnds,
  type Policy,
  POLICY_KINDS,
  policiesIn,
} from '../../model/network-policy/decide.js';
import type { Destination } from '../../model/network-policy/destinations.js';
import type { Peer } from '../../model/network-policy/peers.js';
import type { World } from '../../model/world.js';
import { policyNames, restrictedBy } from '../../policy/network-policy/wording.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';

export interface Passage {
  readonly verdict: Decision['verdict'];
  readonly policies: readonly Policy[];
  /** Whole sentences. */
  readonly steps: readonly string[];
}

const BEST_FIRST = ['allowed', 'unknown', 'denied'] as const;

function sentence(subject: string, decision: Decision, traffic: string, client: Peer): string[] {
  const { verdict, policies, by } = decision;
  if (policies.length === 0) return [];
  if (verdict === 'denied') return [`${subject} ${restrictedBy(decision)} ${traffic}.`];
  const start = `${subject} is subject to ${policyNames(policies)}.`;
  if (verdict === 'allowed')
    return [`${start} ${by ? `${policyNames([by])} lets` : 'That lets'} ${traffic}.`];
  const hint =
    client.roles.pod && !client.hasAllLabels
      ? " If the pod's labels decide it, name the pod with --pod."
      : '';
  return [`${start} What was read does not show whether that lets ${traffic}.${hint}`];
}

function whatWasNotRead(namespace: string, isAffected: boolean, world: World): string[] {
  const where = `the namespace ${printable(namespace)}`;
  if (POLICY_KINDS.every((kind) => !wasRead(world, kind, namespace)))
    return [`No policy of ${where} was read, so one may still stop the question.`];
  const { unread } = policiesIn(namespace, world);
  if (unread.length > 0)
    return [`${listOf(unread, 'and')} could not be read for ${where}, so one may still stop the question.`];
  return isAffected ? [] : ['None applies.'];
}

function passageTo(client: Peer, { peer, traffic, name, selector }: Destination, world: World): Passage {
  const { egress, ingress } = decideBothEnds(client, peer, traffic, world);
  const port = `${traffic.protocol} ${traffic.port}`;
  // What comes from a pod's own node is always let in.
  const isPartial = !client.roles.pod && ingress.verdict === 'denied';
  const verdicts = [egress.verdict, isPartial ? 'unknown' : ingress.verdict];
  const policies = [...new Set([...egress.policies, ...ingress.policies])];
  const steps = [
    ...sentence("The pod's egress", egress, `${port} out to ${name}`, client),
    ...(egress.verdict === 'denied' ? [`Allow UDP and TCP ${traffic.port} to ${selector}.`] : []),
    ...sentence(`The ingress of ${name}`, ingress, `${port} in`, client),
    ...(isPartial ? ['Only a server on the same node is reached.'] : []),
    ...whatWasNotRead(client.namespace ?? '', policies.length > 0, world),
  ];
  return { verdict: BEST_FIRST.findLast((each) => verdicts.includes(each)) ?? 'allowed', policies, steps };
}

/** Of several places that the client may be sent to, the one that it reaches best. */
export const passageOf = (
  client: Peer,
  destinations: readonly Destination[],
  world: World,
): Passage | undefined =>
  destinations
    .map((destination) => passageTo(client, destination, world))
    .sort((one, other) => BEST_FIRST.indexOf(one.verdict) - BEST_FIRST.indexOf(other.verdict))[0];
