// Finds the kept states, and the live objects that they are compared with.
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import type { KubeApi } from '../../cluster/api.js';
import { readInstalledPolicy } from '../../cluster/installed-policy.js';
import { type GuardLocation, KeptStates, type StateHistory } from '../../cluster/kept-states.js';
import { readRaw } from '../../cluster/reads.js';
import { idOf } from '../../kube/kept-object.js';
import { objectKey } from '../../kube/types.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { READ_DEADLINE_MS } from '../environment.js';

const USUAL_NAME = 'coredns-guard';

/** The objects as the API server gave them, by key. One that does not exist has no entry. */
export type LiveObjects = ReadonlyMap<string, unknown>;

/** The chart gives the policy's ConfigMap the guard's name. Without the chart, `serve` has its defaults. */
async function likelyLocations(api: KubeApi, namespace: string | undefined): Promise<GuardLocation[]> {
  const installed = await readInstalledPolicy(api, READ_DEADLINE_MS, namespace);
  if (installed.ok && installed.value) return [installed.value.location];
  return (namespace === undefined ? [USUAL_NAME, DNS_NAMESPACE] : [namespace]).map((each) => ({
    namespace: each,
    name: USUAL_NAME,
  }));
}

/** Throws `InputError`. */
export async function readHistory(api: KubeApi, namespace: string | undefined): Promise<StateHistory> {
  const stores = (await likelyLocations(api, namespace)).map((location) => new KeptStates(api, location));
  const reads = await Promise.all(stores.map((store) => store.read(READ_DEADLINE_MS)));
  for (const read of reads) if (read.ok && read.value) return read.value;
  for (const read of reads)
    if (!read.ok) throw new InputError(`cannot read the kept states: ${read.reason}.`);
  throw new InputError(
    `there is no ${printable(stores.map(({ label }) => label).join(' or '))}, in which the guard keeps its states. If it runs elsewhere, give --guard-namespace.`,
  );
}

export async function readLiveObjects(api: KubeApi, { states }: StateHistory): Promise<LiveObjects> {
  const ids = new Map(
    states.flatMap(({ objects = [] }) => objects.map(idOf)).map((id) => [objectKey(id), id]),
  );
  const entries = [...ids].map(async ([key, id]) => {
    const read = await readRaw(api, id, READ_DEADLINE_MS);
    if (!read.ok) throw new InputError(`cannot read the cluster: ${read.reason}`);
    return read.value === undefined ? [] : [[key, read.value] as const];
  });
  return new Map((await Promise.all(entries)).flat());
}
