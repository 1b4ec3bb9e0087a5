import type { ObjectId } from '../../kube/types.js';
import { shellWord } from '../../text/shell.js';

export function kubectl(namespace: string, ...words: readonly string[]): string {
  return ['kubectl', '-n', namespace, ...words].map(shellWord).join(' ');
}

export const resourceOf = ({ kind, name }: ObjectId): string => `${kind.toLowerCase()}/${name}`;

export const awaitRollout = (id: ObjectId): string =>
  kubectl(id.namespace, 'rollout', 'status', resourceOf(id));

export const idOf = ({ kind, namespace, name }: ObjectId): ObjectId => ({ kind, namespace, name });
