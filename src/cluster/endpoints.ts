import * as z from 'zod/mini';
import { listOfItems, maybe, optionalText } from '../kube/fields.js';
import type { ObjectId } from '../kube/types.js';
import type { EndpointCount } from '../model/observations.js';
import { inNamespace, type ListItems } from './items.js';
import type { Read } from './reads.js';
import type { WatchItems } from './watched-items.js';

const sliceSchema = z.object({
  addressType: optionalText,
  endpoints: listOfItems(z.object({ conditions: maybe(z.object({ ready: maybe(z.boolean()) })) })),
});
const addresses = listOfItems(z.unknown());
const endpointsSchema = z.object({
  subsets: listOfItems(z.object({ addresses, notReadyAddresses: addresses })),
});

/** A dual-stack Service lists each pod once for each family, so the fuller family counts. */
function countOfSlices(slices: readonly z.output<typeof sliceSchema>[]): EndpointCount {
  const counts = [...new Set(slices.map(({ addressType }) => addressType))].map((family) => {
    const all = slices.filter(({ addressType }) => addressType === family).flatMap((each) => each.endpoints);
    // The API asks consumers to take an unset condition for ready (discovery/v1, EndpointConditions).
    const ready = all.filter(({ conditions }) => conditions?.ready !== false).length;
    return { ready, notReady: all.length - ready };
  });
  return counts.sort((a, b) => b.ready - a.ready || b.notReady - a.notReady)[0] ?? { ready: 0, notReady: 0 };
}

function countOfEndpoints(objects: readonly z.output<typeof endpointsSchema>[]): EndpointCount {
  const subsets = objects.flatMap((each) => each.subsets);
  const ready = subsets.flatMap((subset) => subset.addresses).length;
  return { ready, notReady: subsets.flatMap((each) => each.notReadyAddresses).length };
}

/** Where `list` watches, `onChange` gets every later count. */
export async function readEndpoints(
  list: WatchItems,
  { namespace, name }: ObjectId,
  onChange?: (count: EndpointCount) => void,
): Promise<Read<EndpointCount>> {
  const slices = await list(
    {
      path: inNamespace('/apis/discovery.k8s.io/v1', namespace, 'endpointslices'),
      query: { labelSelector: `kubernetes.io/service-name=${name}` },
    },
    sliceSchema,
    (items) => onChange?.(countOfSlices(items)),
  );
  if (slices.ok) return { ok: true, value: countOfSlices(slices.value) };
  // EndpointSlices are served as v1 from Kubernetes 1.21 on, and a user's role may grant Endpoints alone.
  if (slices.status !== 403 && slices.status !== 404) return slices;
  const older = await list(
    {
      path: inNamespace('/api/v1', namespace, 'endpoints'),
      query: { fieldSelector: `metadata.name=${name}` },
    },
    endpointsSchema,
    (items) => onChange?.(countOfEndpoints(items)),
  );
  if (older.ok) return { ok: true, value: countOfEndpoints(older.value) };
  return slices.status === 404 ? older : slices;
}

/** Nodes are closed to the `view` role, but a pod that was given a node proves one too. */
export async function readHasNodes(list: ListItems, namespace: string): Promise<Read<boolean>> {
  const nodes = await list({ path: '/api/v1/nodes', query: { limit: '1' } }, z.unknown());
  if (nodes.ok) return { ok: true, value: nodes.value.length > 0 };
  const query = { fieldSelector: 'spec.nodeName!=', limit: '1' };
  const placed = await list({ path: inNamespace('/api/v1', namespace, 'pods'), query }, z.unknown());
  return placed.ok && placed.value.length > 0 ? { ok: true, value: true } : nodes;
}

/** A few of them. None if they cannot be read. */
export async function readCordonedNodes(list: ListItems): Promise<string[]> {
  const query = { fieldSelector: 'spec.unschedulable=true', limit: '3' };
  const read = await list(
    { path: '/api/v1/nodes', query },
    z.object({ metadata: z.object({ name: z.string() }) }),
  );
  return read.ok ? read.value.map(({ metadata }) => metadata.name) : [];
}
