// Running pods answer from their cache, so a lost permission or account shows only at the next reload or restart.
import { accessKey } from '../../catalog/access.js';
import { serviceAccountKey, type Workload } from '../../kube/kinds/index.js';
import { wasRead } from '../../kube/was-read.js';
import { neededAccess, refusalsOf } from '../../model/permissions.js';
import type { DnsPod } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { shellWord } from '../../text/shell.js';
import { accessText, adviceFor } from '../permissions/advice.js';
import { placeInPod } from '../placement/room.js';
import { tokenUser } from '../pod-start/pod-spec.js';
import { type Check, defineRule, type Fault } from '../rule.js';

const placeOf = (workload: Workload) => placeInPod(workload, 'serviceAccountName');

/** A controller gives every namespace an account, so where none is in sight, the namespace was not looked at. */
export const knowsAccountsIn = (namespace: string, world: World): boolean =>
  wasRead(world, 'ServiceAccount', namespace) &&
  [world, world.before].some((each) => each?.objects.ofKind('ServiceAccount', namespace).length);

/** The ServiceAccount admission plugin (plugin/pkg/admission/serviceaccount). */
function accountFaults(server: DnsPod, world: World): Fault[] {
  const { workload } = server;
  const { namespace, pod } = workload;
  const key = serviceAccountKey(workload);
  const account = world.objects.get('ServiceAccount', namespace, pod.serviceAccount);
  if (account === undefined) {
    if (pod.serviceAccount === 'default' || !knowsAccountsIn(namespace, world)) return [];
    const message = `Without ServiceAccount ${printable(key)}, the API server refuses every new pod of ${workloadName(workload)}, and the tokens of running ones. To create it: kubectl -n ${shellWord(namespace)} create serviceaccount ${shellWord(pod.serviceAccount)}`;
    return [{ identity: `${key} absent`, place: placeOf(workload), message }];
  }
  if (!account.refusesToken || pod.asksForToken || pod.refusesToken || !tokenUser(server)) return [];
  const message = `ServiceAccount ${printable(key)} has automountServiceAccountToken: false, so new pods of ${workloadName(workload)} get no token, and CoreDNS exits. Remove that, or set it to true in the pod.`;
  return [{ identity: `${key} token`, place: placeOf(workload), message }];
}

/** Without roles or a cluster to ask, one move is suspect by itself: to the account that a pod gets when none is named. */
function fallbackFaults({ workload }: DnsPod, previous: DnsPod | undefined): Fault[] {
  const earlier = previous?.workload.pod.serviceAccount ?? 'default';
  if (workload.pod.serviceAccount !== 'default' || earlier === 'default') return [];
  const message = `CoreDNS moves from ServiceAccount ${quoted(earlier)} to "default", whose permissions were not checked. Unless its ClusterRole is bound to that account, new pods never become ready. Set serviceAccountName: ${printable(earlier)}, or change the binding first.`;
  return [{ identity: 'default', place: placeOf(workload), message, isUncertain: true }];
}

const permissionFaults: Check<DnsPod> = (pod, world, previous) => {
  const { workload, image } = pod;
  const needed = neededAccess(pod, world);
  if (needed.length === 0) return [];
  const refused = refusalsOf(needed, workload, world)?.refused;
  if (refused === undefined) return fallbackFaults(pod, previous);
  if (refused.length === 0) return [];
  const account = serviceAccountKey(workload);
  const onlyLags = refused.every(({ verb }) => verb === 'watch');
  const effect = onlyLags
    ? 'Its answers lag behind the cluster.'
    : 'It does not become ready after a restart or a reload.';
  return [
    {
      identity: `${account} ${refused.map(accessKey).join()}`,
      place: placeOf(workload),
      message: `CoreDNS${image.version === undefined ? '' : ` ${image.version}`} needs to ${accessText(refused)}, which ServiceAccount ${printable(account)} may not. ${effect} ${adviceFor(refused, workload, world)}`,
      isMinor: onlyLags,
    },
  ];
};

/** Those that are serious stop every new pod. */
export const accessFaults: Check<DnsPod> = (pod, world, previous) => [
  ...accountFaults(pod, world),
  ...permissionFaults(pod, world, previous),
];

/** For `explain`, whose answers take it that CoreDNS has read the cluster. */
export const permissionCaveats = (pod: DnsPod, world: World): string[] =>
  (pod.isAssumed ? [] : permissionFaults(pod, world, undefined)).map(
    ({ message }) => `Answers for Services may come from an old cache, or fail. ${message}`,
  );

export const serviceAccountRbac = defineRule({
  id: 'service-account-rbac',
  title: 'The ServiceAccount lacks a permission',
  severity: 'warn',
  reads: ['ClusterRole', 'ClusterRoleBinding', 'ServiceAccount'],
  on: { pod: accessFaults },
});
