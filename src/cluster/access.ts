import { type Access, accessKey, COREDNS_ACCESS, IMPORTS_ACCESS, PODS_ACCESS } from '../catalog/access.js';
import { isRecord, valueAt } from '../kube/fields.js';
import { accountUser } from '../kube/kinds/cluster-role-binding.js';
import { type KubeObject, serviceAccountKey, type Workload } from '../kube/kinds/index.js';
import { mountedConfigMaps } from '../kube/pod-template.js';
import type { ObjectStore } from '../kube/store.js';
import type { User } from '../kube/user.js';
import type { ReadObjects } from '../kube/was-read.js';
import { grantsTo } from '../model/permissions.js';
import { entryOf } from '../text/maps.js';
import type { Read, Requester } from './reads.js';

// Audits renew an answer long before this, unless they are rare or the account is out of use.
const REUSE_MS = 10 * 60_000;

async function review(
  api: Requester,
  kind: string,
  spec: object,
  deadlineMs: number,
): Promise<Read<boolean>> {
  const result = await api.request({
    method: 'POST',
    path: `/apis/authorization.k8s.io/v1/${kind.toLowerCase()}s`,
    body: { apiVersion: 'authorization.k8s.io/v1', kind, spec },
    deadlineMs,
  });
  return result.ok ? { ok: true, value: valueAt(result.body, ['status', 'allowed']) === true } : result;
}

/** Whether the user holds the access in every namespace. */
export function reviewAccess(
  api: Requester,
  { name, groups, uid, extra }: User,
  access: Access,
  deadlineMs: number,
): Promise<Read<boolean>> {
  const spec = {
    user: name,
    groups,
    uid,
    extra: isRecord(extra) ? extra : undefined,
    resourceAttributes: access,
  };
  return review(api, 'SubjectAccessReview', spec, deadlineMs);
}

export interface OwnAccess {
  readonly verb: string;
  readonly resource: string;
  readonly group?: string | undefined;
  readonly subresource?: string | undefined;
  readonly namespace?: string | undefined;
}

/** Whether the caller holds it. Every user may ask. */
export const reviewOwnAccess = (
  api: Requester,
  access: OwnAccess,
  deadlineMs: number,
): Promise<Read<boolean>> =>
  review(api, 'SelfSubjectAccessReview', { resourceAttributes: access }, deadlineMs);

/** Few accounts hold the rarer permissions, so those are asked about only where a file has the word for them. */
function mayBeNeeded({ namespace, pod }: Workload, objects: ObjectStore): Access[] {
  const texts = mountedConfigMaps(pod).flatMap((name) => [
    ...(objects.get('ConfigMap', namespace, name)?.files.values() ?? []),
  ]);
  const unless = (word: string, access: readonly Access[]) =>
    texts.some((text) => text.includes(word)) ? [] : access;
  const unneeded = [...unless('verified', PODS_ACCESS), ...unless('multicluster', IMPORTS_ACCESS)];
  return COREDNS_ACCESS.filter((access) => !unneeded.includes(access));
}

/** The workloads among these objects, and those in the store that mount one of them. */
function workloadsOf(subjects: readonly KubeObject[], objects: ObjectStore): Workload[] {
  return objects
    .workloads()
    .filter((workload) =>
      subjects.some(
        (each) =>
          each === workload ||
          (each.kind === 'ConfigMap' &&
            each.namespace === workload.namespace &&
            mountedConfigMaps(workload.pod).includes(each.name)),
      ),
    );
}

export interface AccessRead {
  /** Workloads, and ConfigMaps that some mount, as they are or as they are about to be written. */
  readonly subjects: readonly KubeObject[];
  readonly cluster: ReadObjects;
  readonly deadlineMs: number;
  /** What the cached roles grant is not asked about. Without roles, neither is what was granted lately. */
  readonly reusesGrants: boolean;
}

/** Asks what CoreDNS's ServiceAccounts are refused. A refusal is never kept: it may just have been repaired. */
export class AccountAccess {
  readonly #api: Requester;
  readonly #now: () => number;
  /** By account and access. */
  readonly #grantedAt = new Map<string, number>();

  constructor(api: Requester, now: () => number) {
    this.#api = api;
    this.#now = now;
  }

  /** By account, the `accessKey` of each refusal. */
  async read(request: AccessRead): Promise<Read<ReadonlyMap<string, ReadonlySet<string>>>> {
    for (const [key, at] of this.#grantedAt) if (this.#now() - at > REUSE_MS) this.#grantedAt.delete(key);
    const objects = request.cluster.objects.with(request.subjects);
    const refused = new Map<string, Set<string>>();
    const asked = workloadsOf(request.subjects, objects).flatMap((workload) => {
      const account = serviceAccountKey(workload);
      const refusals = entryOf(refused, account, () => new Set());
      const grants = grantsTo(workload, request.cluster)?.sources;
      const isGranted = (key: string) => grants?.has(key) ?? this.#grantedAt.has(`${account} ${key}`);
      const user = {
        ...accountUser(workload.namespace, workload.pod.serviceAccount),
        uid: undefined,
        extra: undefined,
      };
      return mayBeNeeded(workload, objects)
        .filter((access) => !request.reusesGrants || !isGranted(accessKey(access)))
        .map(async (access) => {
          const answer = await reviewAccess(this.#api, user, access, request.deadlineMs);
          const key = accessKey(access);
          if (answer.ok && answer.value) this.#grantedAt.set(`${account} ${key}`, this.#now());
          else if (answer.ok) {
            this.#grantedAt.delete(`${account} ${key}`);
            refusals.add(key);
          }
          return answer;
        });
    });
    return (await Promise.all(asked)).find((answer) => !answer.ok) ?? { ok: true, value: refused };
  }
}
