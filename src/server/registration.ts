// Keeps what a chart cannot render in the guard's webhook configurations: the caller's proof, and their owner.
import type { Logger } from 'pino';
import * as z from 'zod/mini';
import type { KubeApi } from '../cluster/api.js';
import { systemClock } from '../cluster/clock.js';
import { type ObjectPlace, pathOf, watchObject } from '../cluster/watch-object.js';
import { listOfItems, maybe, optionalText, textMap } from '../kube/fields.js';
import { FIELD_MANAGER } from '../tls/api-call.js';
import { ADMISSION_API, MUTATING, VALIDATING } from '../tls/ca-bundle.js';
import { ProblemLog } from '../tls/problem-log.js';
import { type CallerProof, isProvingPath } from './caller-proof.js';

const RETRY_MS = 3000;

const namespaceSchema = z.object({
  metadata: z.object({ name: z.string(), uid: z.string(), deletionTimestamp: optionalText }),
});
const configurationSchema = z.object({
  metadata: z.object({
    resourceVersion: z.string(),
    annotations: textMap,
    managedFields: listOfItems(z.object({ manager: optionalText })),
    ownerReferences: listOfItems(z.looseObject({ kind: z.string(), uid: z.string() })),
  }),
  webhooks: listOfItems(
    z.object({ clientConfig: z.object({ service: maybe(z.object({ path: optionalText })) }) }),
  ),
});

type Namespace = z.output<typeof namespaceSchema>['metadata'];
type Configuration = z.output<typeof configurationSchema>;

interface Addition {
  readonly path: string;
  readonly value: unknown;
}

/** A path that someone else has set stays, and its callers are not proved. */
const provingPaths = ({ webhooks }: Configuration, value: string): Addition[] =>
  webhooks.flatMap(({ clientConfig: { service } }, index) =>
    service && service.path !== value && (service.path === undefined || isProvingPath(service.path))
      ? { path: `/webhooks/${index}/clientConfig/service/path`, value }
      : [],
  );

const isAppliedByArgoCd = ({ metadata }: Configuration): boolean =>
  metadata.annotations.has('argocd.argoproj.io/tracking-id') ||
  metadata.managedFields.some(({ manager }) => manager?.startsWith('argocd'));

/**
 * The garbage collector then deletes the configuration with the Namespace. Argo CD never deletes an object that
 * has an owner (gitops-engine, pkg/cache/cluster.go, GetManagedLiveObjs), so its objects get one only in the
 * five seconds for which a deleted namespace is left whole (namespaceDeletionGracePeriod in Kubernetes).
 */
function ownerReference(configuration: Configuration, namespace: Namespace | undefined): Addition[] {
  if (namespace === undefined) return [];
  const { name, uid, deletionTimestamp } = namespace;
  const owners = configuration.metadata.ownerReferences;
  const isWanted = deletionTimestamp !== undefined || !isAppliedByArgoCd(configuration);
  if (isWanted === owners.some((owner) => owner.uid === uid)) return [];
  const others = owners.filter((owner) => owner.uid !== uid);
  const value = isWanted ? [...others, { apiVersion: 'v1', kind: 'Namespace', name, uid }] : others;
  return [{ path: '/metadata/ownerReferences', value }];
}

export interface Registration {
  readonly api: KubeApi;
  readonly namespace: string;
  /** Of both the validating and the mutating configuration. */
  readonly name: string;
}

/** It never creates a configuration: deleting them is the way out. */
export function keepRegistration(
  { api, namespace, name }: Registration,
  proof: CallerProof,
  log: Logger,
  stop: AbortSignal,
): void {
  const problems = new ProblemLog(log);
  const onFailure = (reason: string) =>
    problems.report(`Cannot keep the webhook configurations up to date, and will try again: ${reason}`);
  const placeOf = (resource: string): ObjectPlace => ({ collection: `${ADMISSION_API}/${resource}`, name });
  const configurations = new Map<string, Configuration | undefined>();
  let owner: Namespace | undefined;

  /** A patch that loses to another writer is made again at that writer's event. */
  async function mend(resource: string): Promise<void> {
    const seen = configurations.get(resource);
    if (seen === undefined) return;
    const paths = resource === VALIDATING ? provingPaths(seen, proof.path) : [];
    // Apart, so that a cluster which refuses one still gets the other.
    const additions = paths.length > 0 ? paths : ownerReference(seen, owner);
    if (additions.length === 0) return;
    const result = await api.request({
      method: 'PATCH',
      path: `${pathOf(placeOf(resource))}?fieldManager=${FIELD_MANAGER}`,
      contentType: 'application/json-patch+json',
      body: [
        { op: 'replace', path: '/metadata/resourceVersion', value: seen.metadata.resourceVersion },
        ...additions.map((addition) => ({ op: 'add', ...addition })),
      ],
    });
    if (!result.ok && result.status !== 409) onFailure(result.reason);
  }

  async function mendBoth(): Promise<void> {
    await Promise.all([VALIDATING, MUTATING].map(mend));
  }

  for (const resource of [VALIDATING, MUTATING]) {
    const onObject = (object: unknown) => {
      const configuration = configurationSchema.safeParse(object).data;
      configurations.set(resource, configuration);
      if (resource === VALIDATING)
        proof.observe(configuration?.webhooks.map(({ clientConfig }) => clientConfig.service?.path) ?? []);
      void mend(resource);
    };
    watchObject(api, placeOf(resource), { onObject, onFailure }, stop);
  }
  const onObject = (object: unknown) => {
    owner = namespaceSchema.safeParse(object).data?.metadata ?? owner;
    void mendBoth();
  };
  watchObject(api, { collection: '/api/v1/namespaces', name: namespace }, { onObject, onFailure }, stop);
  stop.addEventListener('abort', systemClock.repeat(RETRY_MS, mendBoth));
}
