// Reads and writes caBundle in the webhook configurations. It never creates one: deleting them is the way out.
import * as z from 'zod/mini';
import type { KubeApi } from '../cluster/api.js';
import { callApi, FIELD_MANAGER } from './api-call.js';

export const ADMISSION_API = '/apis/admissionregistration.k8s.io/v1';
export const VALIDATING = 'validatingwebhookconfigurations';
export const MUTATING = 'mutatingwebhookconfigurations';

const configurationSchema = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  webhooks: z.prefault(
    z.array(z.object({ clientConfig: z.object({ caBundle: z.prefault(z.string(), '') }) })),
    [],
  ),
});

export interface WebhookConfiguration {
  readonly resource: string;
  readonly path: string;
  readonly resourceVersion: string;
  /** PEM, one for each webhook. */
  readonly bundles: readonly string[];
}

export async function readConfigurations(api: KubeApi, name: string): Promise<WebhookConfiguration[]> {
  const configurations: WebhookConfiguration[] = [];
  for (const resource of [VALIDATING, MUTATING]) {
    const path = `${ADMISSION_API}/${resource}/${encodeURIComponent(name)}`;
    const found = await callApi(api, { method: 'GET', path }, configurationSchema);
    if (!found) continue;
    const bundles = found.webhooks.map(({ clientConfig }) =>
      Buffer.from(clientConfig.caBundle, 'base64').toString(),
    );
    configurations.push({ resource, path, resourceVersion: found.metadata.resourceVersion, bundles });
  }
  return configurations;
}

export function holdsBundle(configuration: WebhookConfiguration, bundle: string): boolean {
  return configuration.bundles.every((held) => held === bundle);
}

/** Fails if the configuration changed since it was read. It sets no other field, so Helm keeps owning those. */
export async function injectBundle(
  api: KubeApi,
  configuration: WebhookConfiguration,
  bundle: string,
): Promise<void> {
  const value = Buffer.from(bundle).toString('base64');
  const body = [
    { op: 'replace', path: '/metadata/resourceVersion', value: configuration.resourceVersion },
    ...configuration.bundles.map((_, index) => ({
      op: 'add',
      path: `/webhooks/${index}/clientConfig/caBundle`,
      value,
    })),
  ];
  const path = `${configuration.path}?fieldManager=${FIELD_MANAGER}`;
  await callApi(
    api,
    { method: 'PATCH', path, contentType: 'application/json-patch+json', body },
    z.unknown(),
  );
}
