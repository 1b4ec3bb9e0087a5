// The pod that `--pod` names.
import type { KubeApi } from '../../cluster/api.js';
import type { ObjectOf } from '../../kube/kinds/index.js';
import type { ObjectStore } from '../../kube/store.js';
import { InputError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { READ_DEADLINE_MS } from '../environment.js';

export type ClientPod = Pick<ObjectOf<'Pod'>, 'name' | 'pod'> & { readonly address?: string | undefined };

async function readPod(api: KubeApi, namespace: string, name: string): Promise<ClientPod | undefined> {
  const { decodeRead, readRaw } = await import('../../cluster/reads.js');
  const id = { kind: 'Pod', namespace, name } as const;
  const raw = await readRaw(api, id, READ_DEADLINE_MS);
  if (raw.ok && raw.value === undefined) return undefined;
  const read = raw.ok ? decodeRead(raw.value, id) : raw;
  if (!read.ok)
    throw new InputError(`cannot read the pod of --pod: ${read.reason}. Save it, and give it with -f.`);
  return read.value.kind === 'Pod' ? read.value : undefined;
}

/** In files, a workload stands for its pods. Throws `InputError`. */
export async function clientPodOf(
  { namespace, name }: { readonly namespace: string; readonly name: string },
  objects: ObjectStore,
  api: KubeApi | undefined,
): Promise<ClientPod> {
  const found =
    objects.get('Pod', namespace, name) ??
    objects.workloads().find((each) => each.namespace === namespace && each.name === name) ??
    (api && (await readPod(api, namespace, name)));
  if (found) return found;
  const fix = api
    ? 'Check --namespace'
    : 'Give it, or its Deployment, with -f or --live, and check --namespace';
  throw new InputError(`--pod ${quoted(name)} is not a pod in the namespace ${namespace}. ${fix}.`);
}
