// Finds the ConfigMap in which the chart keeps the policy.
import * as z from 'zod/mini';
import { listOfItems, maybe } from '../kube/fields.js';
import { listOf } from '../text/sentences.js';
import type { KubeApi } from './api.js';
import { inNamespace, itemLister, type ListItems } from './items.js';
import { policyConfigMap } from './policy-config-map.js';
import type { Read } from './reads.js';

const CHART_LABEL = 'app.kubernetes.io/name=coredns-guard';
const WEBHOOK_CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';

const place = z.object({ namespace: z.string(), name: z.string() });
const configuration = z.object({
  webhooks: listOfItems(z.object({ clientConfig: z.object({ service: maybe(place) }) })),
});

export interface InstalledPolicy {
  /** Such as `ConfigMap/coredns-guard/coredns-guard`. */
  readonly object: string;
  /** The guard's namespace and name, which the ConfigMap shares. */
  readonly location: z.output<typeof place>;
  /** Of the policy in force. */
  readonly text: string;
  /** The guard has refused what the ConfigMap holds, and goes on with the policy before it. */
  readonly isLastGood: boolean;
}

/** Anyone may label a ConfigMap of their own, so the namespace that the API server calls counts first. */
async function configMapsPath(list: ListItems): Promise<string> {
  const read = await list(
    { path: WEBHOOK_CONFIGURATIONS, query: { labelSelector: CHART_LABEL } },
    configuration,
  );
  const webhooks = read.ok ? read.value.flatMap((each) => each.webhooks) : [];
  const [namespace, ...others] = new Set(
    webhooks.flatMap(({ clientConfig }) => clientConfig.service?.namespace ?? []),
  );
  return namespace === undefined || others.length > 0
    ? '/api/v1/configmaps'
    : inNamespace('/api/v1', namespace, 'configmaps');
}

/** The value is undefined where the chart is not installed. */
export async function readInstalledPolicy(
  api: KubeApi,
  deadlineMs: number,
  guardNamespace?: string,
): Promise<Read<InstalledPolicy | undefined>> {
  const list = itemLister(api, deadlineMs);
  const path = guardNamespace
    ? inNamespace('/api/v1', guardNamespace, 'configmaps')
    : await configMapsPath(list);
  const read = await list({ path, query: { labelSelector: CHART_LABEL } }, policyConfigMap);
  if (!read.ok) return read;
  const found = read.value.flatMap(({ metadata: { namespace, name }, lastGoodText, ...stored }) => {
    const text = lastGoodText ?? stored.text;
    const isLastGood = lastGoodText !== undefined;
    return text === undefined
      ? []
      : { object: `ConfigMap/${namespace}/${name}`, location: { namespace, name }, text, isLastGood };
  });
  if (found.length <= 1) return { ok: true, value: found[0] };
  return {
    ok: false,
    reason: `${listOf(
      found.map(({ object }) => object),
      'and',
    )} each hold one`,
  };
}
