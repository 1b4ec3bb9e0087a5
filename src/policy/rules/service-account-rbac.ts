// CoreDNS stays unready for ever when it may not list and watch what its version reads.
import gte from 'semver/functions/gte.js';
import {
  type Access,
  accessKey,
  BASE_ACCESS,
  ENDPOINTS_ACCESS,
  SLICES_ACCESS,
} from '../../catalog/access.js';
import { ENDPOINT_SLICES } from '../../catalog/kubernetes-apis.js';
import { configsOf } from '../../corefile/config.js';
import { serviceAccountKey, type Workload } from '../../kube/kinds/index.js';
import { POD_SPEC_PATH } from '../../kube/pod-template.js';
import type { LoadedCorefile } from '../../model/corefile.js';
import type { DnsPod } from '../../model/server.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { type Check, defineRule, type Fault } from '../rule.js';

function watchesSlices(version: string, minor: number): boolean {
  const { corednsSince, fromMinor, v1CorednsSince, v1beta1RemovedInMinor } = ENDPOINT_SLICES;
  return (
    gte(version, corednsSince) &&
    minor >= fromMinor &&
    (gte(version, v1CorednsSince) || minor < v1beta1RemovedInMinor)
  );
}

function neededAccess(
  version: string,
  minor: number,
  corefile: LoadedCorefile | undefined,
): readonly Access[] {
  const isFaulty = corefile?.blocks.some(({ plugins }) =>
    plugins.some(({ kind, plugin }) => kind === 'opaque' && plugin === 'kubernetes'),
  );
  const uses = corefile && !isFaulty ? configsOf(corefile.blocks, 'kubernetes') : undefined;
  const inCluster = uses?.filter(({ isInCluster }) => isInCluster);
  if (inCluster?.length === 0) return [];
  if (inCluster?.every(({ watchesEndpoints }) => !watchesEndpoints)) return BASE_ACCESS;
  return [...BASE_ACCESS, ...(watchesSlices(version, minor) ? SLICES_ACCESS : ENDPOINTS_ACCESS)];
}

const accountPlace = (object: Workload) => ({ object, path: `${POD_SPEC_PATH}/serviceAccountName` });

/** Without a cluster to ask, one move is suspect by itself: to the account that a pod gets when none is named. */
function fallbackFaults({ workload, corefile }: DnsPod, previous: DnsPod | undefined): Fault[] {
  const earlier = previous?.workload.pod.serviceAccount ?? 'default';
  if (workload.pod.serviceAccount !== 'default' || earlier === 'default') return [];
  if (corefile && !configsOf(corefile.blocks, 'kubernetes').some(({ isInCluster }) => isInCluster)) return [];
  const message = `CoreDNS moves from ServiceAccount ${quoted(earlier)} to "default", whose permissions were not checked. Unless its ClusterRole is bound to that account, new pods never become ready. Set serviceAccountName: ${printable(earlier)}, or change the binding first.`;
  return [{ identity: 'default', place: accountPlace(workload), message, isUncertain: true }];
}

const check: Check<DnsPod> = (pod, { refusedAccess, kubernetes }, previous) => {
  const { workload, image, corefile } = pod;
  const account = serviceAccountKey(workload);
  const refused = refusedAccess?.get(account);
  if (refused === undefined) return fallbackFaults(pod, previous);
  if (image.version === undefined) return [];
  const missing = neededAccess(image.version, kubernetes.minor, corefile)
    .map(accessKey)
    .filter((access) => refused.has(access));
  if (missing.length === 0) return [];
  return [
    {
      identity: `${account} ${missing.join()}`,
      place: accountPlace(workload),
      message: `CoreDNS ${image.version} needs to ${listOf(missing, 'and')}, which ServiceAccount ${printable(account)} may not. Add that to its ClusterRole, unless your installer does so next.`,
    },
  ];
};

export const serviceAccountRbac = defineRule({
  id: 'service-account-rbac',
  title: 'The ServiceAccount lacks a permission',
  severity: 'warn',
  on: { pod: check },
});
