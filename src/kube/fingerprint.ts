// Short digests, by which the guard knows a state again without keeping it.
import { createHash } from 'node:crypto';
import { isWorkload, type KubeObject } from './kinds/index.js';

const FINGERPRINT_LENGTH = 16;

export const fingerprint = (text: string): string =>
  createHash('sha256').update(text).digest('base64url').slice(0, FINGERPRINT_LENGTH);

const ofObjects = new WeakMap<KubeObject, string>();

// No other object on the path can make these right or wrong. The Lease's record holds the digests, so a field
// that is newly decoded goes here too.
const LEFT_OUT = new Set([
  'metadata',
  'resources',
  'isExposed',
  'refusesServiceLinks',
  'asksForToken',
  'scheduling',
  'hostPort',
  'hostAliases',
  'fieldRef',
  'secretKeyRef',
  'prefix',
  'configMapRef',
  'secretRef',
  'secret',
  'hostPath',
]);

function comparable(key: string, value: unknown): unknown {
  if (value instanceof Map) return [...(value as Map<string, string>)].sort(([a], [b]) => (a < b ? -1 : 1));
  return LEFT_OUT.has(key) ? undefined : value;
}

/** Covers what has to fit the other objects on the path: a pod template, a ConfigMap's files, a Service's spec. */
export function fingerprintOf(object: KubeObject): string {
  const known =
    ofObjects.get(object) ??
    fingerprint(JSON.stringify(isWorkload(object) ? object.pod : object, comparable));
  ofObjects.set(object, known);
  return known;
}
