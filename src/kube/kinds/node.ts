// What decides whether a pod fits on a node. A heartbeat changes none of it.
import * as z from 'zod/mini';
import { listOfItems, maybe, NO_METADATA, optionalText, textMap } from '../fields.js';
import { parseQuantity } from '../quantity.js';
import { readFields } from '../read-fields.js';
import { defineKind } from './kind.js';

const schema = z.object({
  metadata: maybe(z.object({ labels: textMap })),
  spec: maybe(
    z.object({
      unschedulable: maybe(z.boolean()),
      taints: listOfItems(z.object({ key: z.string(), value: optionalText, effect: z.string() })),
    }),
  ),
  status: maybe(
    z.object({
      allocatable: maybe(z.record(z.string(), z.union([z.number(), z.string()]))),
      conditions: listOfItems(z.object({ type: optionalText, status: optionalText })),
      nodeInfo: maybe(z.object({ architecture: optionalText, operatingSystem: optionalText })),
    }),
  ),
});

function statusOf({ status }: z.output<typeof schema>) {
  const ready = status?.conditions.find(({ type }) => type === 'Ready');
  const amounts = Object.entries(status?.allocatable ?? {}).flatMap(([resource, quantity]) => {
    const amount = parseQuantity(quantity);
    return amount === undefined ? [] : [[resource, amount] as const];
  });
  return {
    /** By resource, in cores, bytes or pieces. Empty where the object does not say. */
    allocatable: new Map(amounts) as ReadonlyMap<string, number>,
    /** Undefined where the object does not say, as in a manifest. */
    isReady: ready && ready.status === 'True',
  };
}

export const nodeKind = defineKind({
  group: '',
  version: 'v1',
  resource: 'nodes',
  isClusterScoped: true,
  surroundings: { group: 'placement', skipsAdmission: true },
  decode(raw) {
    const fields = readFields(schema, raw);
    const labels: ReadonlyMap<string, string> = fields.metadata?.labels ?? new Map();
    const { taints = [], unschedulable = false } = fields.spec ?? {};
    const { architecture, operatingSystem } = fields.status?.nodeInfo ?? {};
    return {
      metadata: NO_METADATA,
      labels,
      /** As Go names it, such as `arm64`. */
      architecture: architecture ?? labels.get('kubernetes.io/arch'),
      operatingSystem: operatingSystem ?? labels.get('kubernetes.io/os'),
      taints,
      unschedulable,
      ...statusOf(fields),
    };
  },
});
