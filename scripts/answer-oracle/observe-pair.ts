// Runs two Corefiles on a real CoreDNS, and lists the questions to which they reply differently.
import { TWINS } from './addresses.js';
import type { PairJob } from './pairs.js';
import type { Pod } from './pod.js';
import type { Observation, PairObservation } from './reply.js';

/** The order of records is left to loadbalance. The serial of a cluster's zone is the time. */
function textOf(observation: Observation, at: number): string {
  if (!('replies' in observation)) return 'CoreDNS ended';
  const { rcode = 'no reply', records = [], receipt = '', owners = [] } = observation.replies[at] ?? {};
  const data = records.map(({ type, data }) => `${type} ${data.replace(/ \d{10} /, ' ')}`);
  return [rcode, ...owners.toSorted(), ...data.sort(), receipt.replace(TWINS[1], TWINS[0])]
    .join('; ')
    .toLowerCase();
}

/** A question is settled once both have given the same set of replies. Until all are, both are started again. */
export async function observePair(pod: Pod, { pair, rounds }: PairJob): Promise<PairObservation> {
  const first = await pod.observe(pair[0]);
  if (!('replies' in first)) return { differences: [] };
  let open = pair[0].queries.map(({ name, type }, at) => ({
    at,
    question: `${name} ${type}`,
    before: new Set<string>(),
    after: new Set<string>(),
  }));
  for (let round = 0; round < rounds && open.length > 0; round++) {
    const [old, current] = [round === 0 ? first : await pod.observe(pair[0]), await pod.observe(pair[1])];
    open = open.filter(({ at, before, after }) => {
      before.add(textOf(old, at));
      after.add(textOf(current, at));
      return before.size !== after.size || [...before].some((reply) => !after.has(reply));
    });
  }
  const differences = open.map(({ question, before, after }) => ({
    question,
    before: [...before],
    after: [...after],
  }));
  return { replies: first.replies, differences };
}
