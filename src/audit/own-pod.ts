// A network policy can keep the guard from DNS while other pods get their answers.
import * as z from 'zod/mini';
import { inNamespace, type ListItems } from '../cluster/items.js';
import { maybe, optionalText, textMap } from '../kube/fields.js';
import { objectKey } from '../kube/types.js';
import { policiesCuttingOff } from '../model/network-policy/destinations.js';
import { printable } from '../text/printable.js';
import type { OwnQueryParts } from './own-query.js';

const NAME_LABEL = ['app.kubernetes.io/name', 'coredns-guard'] as const;

const podSchema = z.object({
  metadata: z.object({ labels: textMap }),
  spec: z.object({ hostNetwork: maybe(z.boolean()), serviceAccountName: optionalText }),
});

/** A policy that cuts off an ordinary pod too does not show that the guard is alone. */
export const ownPodCutOff =
  (list: ListItems, namespace: string): OwnQueryParts['cutOffBy'] =>
  async (path, world) => {
    const query = { labelSelector: NAME_LABEL.join('='), limit: '1' };
    const read = await list({ path: inNamespace('/api/v1', namespace, 'pods'), query }, podSchema);
    const pod = read.ok ? read.value[0] : undefined;
    if (pod?.spec.hostNetwork) return [];
    const labels = pod?.metadata.labels ?? new Map([NAME_LABEL]);
    const guard = { namespace, labels, serviceAccount: pod?.spec.serviceAccountName };
    const other = {
      namespace: namespace === 'default' ? 'kube-public' : 'default',
      labels: new Map<string, string>(),
    };
    const general = policiesCuttingOff(other, path, world);
    return policiesCuttingOff(guard, path, world)
      .filter((policy) => !general.includes(policy))
      .map((policy) => printable(objectKey(policy)));
  };
