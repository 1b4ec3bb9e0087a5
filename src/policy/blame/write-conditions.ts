// The questions that excuses ask about a whole write. Most rest on a history, which only the running guard has.
import type { ClusterView, History, Write } from '../../kube/change.js';
import { fingerprintOf } from '../../kube/fingerprint.js';
import { isWorkload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import type { RuleId } from '../rules/index.js';
import type { WriteCase } from './cases.js';
import { deletionOf, isDownByDeletion, isUrgentRepair, lastKnownGoodOf } from './history.js';

type Condition = (subject: WriteCase) => boolean;

/** They choose among images that may all work. */
export const POLICY_RULES: readonly RuleId[] = ['version-match', 'image-allowlist'];

// Each controller has its own account, unless the manager runs without --use-service-account-credentials.
const CLEANERS: readonly (string | undefined)[] = [
  'system:serviceaccount:kube-system:namespace-controller',
  'system:serviceaccount:kube-system:generic-garbage-collector',
  'system:kube-controller-manager',
];

/** A review holds one write. */
const ofReview =
  (test: (write: Write, cluster: ClusterView, history: History) => boolean): Condition =>
  ({ change: { writes, cluster } }) =>
    writes[0] !== undefined && cluster.history !== undefined && test(writes[0], cluster, cluster.history);

const ofStates = (fact: keyof ReturnType<typeof lastKnownGoodOf>): Condition =>
  ofReview(({ object }, cluster) => lastKnownGoodOf(object, cluster)[fact]);

export const isByCleaner: Condition = ({ change }) => CLEANERS.includes(change.deletedBy);
export const writerWouldUninstall: Condition = ({ change }) => change.uninstallsIfDenied === true;
export const restoresKeptState: Condition = ({ change }) => change.restoresKeptState === true;
export const isStale: Condition = ({ change }) => change.cluster.isStale === true;

export const hasNoDenial: Condition = ({ denials }) => denials.length === 0;
export const onlyBreaksPolicy: Condition = ({ denials }) =>
  denials.every(({ rule }) => POLICY_RULES.includes(rule));
export const onlyMismatchesVersion: Condition = ({ denials }) =>
  denials.every(({ rule }) => rule === 'version-match');

export const workedOnce = ofStates('workedOnce');
export const workedLast = ofStates('workedLast');
export const completesLastKnownGood = ofStates('restoresLast');
export const fitsOtherReturns = ofStates('fitsOtherReturns');
const completesKnownGood = ofStates('restoresAny');

export const fitsTheSnapshot: Condition = (subject) =>
  completesKnownGood(subject) || onlyBreaksPolicy(subject);

export const dnsIsBroken = ofReview((_write, _cluster, { condition }) => condition === 'broken');

export const mendsWhatIsBroken = ofReview(
  (write, cluster, { condition }) =>
    isUrgentRepair(write, cluster) ||
    (condition === 'incomplete' && lastKnownGoodOf(write.object, cluster).workedLast),
);

export const createsWorkload = ofReview(
  ({ object, old }, { objects }) => isWorkload(object) && (old ?? objects.find(object)) === undefined,
);

export const lastServerWasJustDeleted: Condition = ({ worlds }) => isDownByDeletion(worlds.before);

/** An image that the policy refuses comes from an old manifest, unless it calls off a rollout. */
export const isNoOldSync: Condition = ({ denials, change: { writes } }) =>
  !denials.some(({ rule }) => POLICY_RULES.includes(rule)) ||
  writes.some(({ old }) => isWorkload(old) && !old.rolloutComplete);

const replacesWorkingObject = ofReview(
  ({ old }, _cluster, { condition }) => old !== undefined && condition === 'working',
);

export const isNoOldSyncOverWorkingDns: Condition = (subject) =>
  isNoOldSync(subject) || !replacesWorkingObject(subject);

/** The object is as it was deleted, or as it was admitted just before the reads began to fail. */
export const isAsLastSeen = ofReview(({ object }, cluster, { pending }) => {
  const deleted = cluster.objects.find(object) ? undefined : deletionOf(object, cluster);
  return [deleted, pending].some(
    (form) => form?.key === objectKey(object) && form.fingerprint === fingerprintOf(object),
  );
});

export const noOtherWriteIsPending = ofReview(
  ({ object }, _cluster, { pending }) => pending === undefined || pending.key === objectKey(object),
);
