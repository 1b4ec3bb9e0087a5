// CoreDNS stays unready for ever when it may not list and watch what its version reads.
import gte from 'semver/functions/gte.js';
import { ENDPOINT_SLICES } from '../../catalog/kubernetes-apis.js';
import type { Deployment } from '../objects/types.js';
import { POD_SPEC_PATH } from '../objects/pod-template.js';
import { hasOption, type LoadedCorefile, usesOf } from '../pod/corefile.js';
import type { Rule } from '../subjects/subject.js';
import { listOf, printable } from '../text.js';

export interface Access {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
}

const watching = (group: string, resource: string): Access[] =>
  ['list', 'watch'].map((verb) => ({ verb, group, resource }));

const ALWAYS = [...watching('', 'services'), ...watching('', 'namespaces')];
const ENDPOINTS = watching('', 'endpoints');
const SLICES = watching('discovery.k8s.io', 'endpointslices');

/** All that some CoreDNS needs, and so all that the cluster is asked about. */
export const COREDNS_ACCESS: readonly Access[] = [...ALWAYS, ...ENDPOINTS, ...SLICES];

export const accessKey = ({ verb, group, resource }: Access): string =>
  `${verb} ${resource}${group && `.${group}`}`;

export const serviceAccountKey = ({ namespace, pod }: Deployment): string =>
  `${namespace}/${pod.serviceAccount}`;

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
  const uses = corefile && usesOf(corefile, 'kubernetes');
  const inCluster = uses?.filter((use) => !hasOption(use, 'kubeconfig') && !hasOption(use, 'endpoint'));
  if (inCluster?.length === 0) return [];
  if (inCluster?.every((use) => hasOption(use, 'noendpoints'))) return ALWAYS;
  return [...ALWAYS, ...(watchesSlices(version, minor) ? SLICES : ENDPOINTS)];
}

export const serviceAccountRbac: Rule = ({ workload, coredns, corefile }, { cluster }) => {
  if (workload === undefined || coredns?.version === undefined) return [];
  const account = serviceAccountKey(workload.deployment);
  const refused = cluster.refusedAccess?.get(account);
  if (refused === undefined) return [];
  const missing = neededAccess(coredns.version, cluster.kubernetes.minor, corefile)
    .map(accessKey)
    .filter((access) => refused.has(access));
  if (missing.length === 0) return [];
  return [
    {
      rule: 'service-account-rbac',
      identity: `${account} ${missing.join()}`,
      place: { object: workload.deployment, path: `${POD_SPEC_PATH}/serviceAccountName` },
      message: `CoreDNS ${coredns.version} needs to ${listOf(missing, 'and')}, which ServiceAccount ${printable(account)} may not. Add that to its ClusterRole, unless your installer does so next.`,
    },
  ];
};
