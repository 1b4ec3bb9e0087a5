// An object as the guard keeps it: whole enough to create it again, and without what the cluster adds.
import * as z from 'zod/mini';
import { LAST_APPLIED } from './authorship.js';
import { BREAK_GLASS_ANNOTATION } from './break-glass.js';
import { isRecord } from './fields.js';
import { fingerprint } from './fingerprint.js';
import { objectKey } from './types.js';

/** On what `restore` has written, until DNS answers. By it, a second run goes on with the same state. */
export const RESTORING_ANNOTATION = 'coredns-guard.io/restoring';
/** What `kubectl rollout restart` sets on the pod template. */
export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

const TRANSIENT_ANNOTATIONS = [
  LAST_APPLIED,
  BREAK_GLASS_ANNOTATION,
  RESTORING_ANNOTATION,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
];

// k3s keeps the nodes' addresses in this key of CoreDNS's ConfigMap (pkg/node/controller.go). Old ones are wrong.
const NODE_HOSTS = 'NodeHosts';

// Not z.record, which drops the valid ConfigMap key `__proto__`.
const fields = z.optional(z.custom<Readonly<Record<string, unknown>>>(isRecord));
const podTemplate = z.object({
  metadata: z.optional(z.looseObject({ labels: fields, annotations: fields })),
  spec: fields,
});

export const keptObjectSchema = z.object({
  apiVersion: z.string(),
  kind: z.enum(['ConfigMap', 'Deployment', 'DaemonSet', 'Service']),
  metadata: z.object({ namespace: z.string(), name: z.string(), labels: fields, annotations: fields }),
  spec: z.optional(z.looseObject({ template: z.optional(podTemplate), replicas: z.optional(z.number()) })),
  data: fields,
  binaryData: fields,
  immutable: z.optional(z.boolean()),
  /** An optional ConfigMap that did not exist. */
  absent: z.optional(z.literal(true)),
});

export type KeptObject = z.output<typeof keptObjectSchema>;
type Fields = KeptObject['data'];

export const idOf = ({ kind, metadata: { namespace, name } }: KeptObject) => ({ kind, namespace, name });

/** Undefined if nothing is left, since the API server does not tell an empty map from none. */
export function without(map: Fields, keys: readonly string[]): Fields {
  const entries = Object.entries(map ?? {}).filter(([key]) => !keys.includes(key));
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

/** The spec with this time of a restart on its pod template, or with none. */
export function withRestart(spec: KeptObject['spec'], time: unknown): KeptObject['spec'] {
  if (spec?.template === undefined) return spec;
  const { metadata } = spec.template;
  const others = without(metadata?.annotations, [RESTARTED_AT]);
  const annotations = time === undefined ? others : { ...others, [RESTARTED_AT]: time };
  // Kubernetes before 1.34 writes `creationTimestamp: null` here, and an upgrade must not make a new state.
  const rest = without(metadata, ['creationTimestamp']);
  return { ...spec, template: { ...spec.template, metadata: { ...rest, annotations } } };
}

/** Takes an object as the API server gave it. */
export function keptFormOf(raw: unknown): KeptObject | undefined {
  const object = keptObjectSchema.safeParse(raw).data;
  if (object === undefined) return undefined;
  const annotations = without(object.metadata.annotations, TRANSIENT_ANNOTATIONS);
  return {
    ...object,
    metadata: { ...object.metadata, annotations },
    spec: withRestart(object.spec, undefined),
  };
}

/** What `restore` puts back into an object that exists. Labels, replicas and restarts make no other state. */
export function substanceOf({ kind, spec, data, binaryData }: KeptObject) {
  if (kind === 'ConfigMap') return { data: without(data, [NODE_HOSTS]), binaryData };
  return { spec: kind === 'Service' ? spec : { selector: spec?.selector, template: spec?.template } };
}

const withSortedKeys = (_: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Equal for objects that are the same state. */
export const digestOf = (objects: readonly KeptObject[]): string =>
  fingerprint(
    JSON.stringify(
      Object.fromEntries(objects.map((object) => [objectKey(idOf(object)), substanceOf(object)])),
      withSortedKeys,
    ),
  );

/** The object to send, with those keys of the live ConfigMap that a controller keeps current. */
export function forWriting(kept: KeptObject, live: Pick<KeptObject, 'data'> | undefined): KeptObject {
  if (kept.kind !== 'ConfigMap') return kept;
  const hosts = live?.data?.[NODE_HOSTS];
  return {
    ...kept,
    absent: undefined,
    data: hosts === undefined ? kept.data : { ...kept.data, [NODE_HOSTS]: hosts },
  };
}
