// A fault is denied unless an entry of this list holds. Nothing else decides that, in the webhook or elsewhere.
import * as fault from './fault-conditions.js';
import type { FaultCase, WriteCase } from './cases.js';
import * as write from './write-conditions.js';

interface Entry<Covers extends string, Case> {
  readonly name: string;
  /**
   * - `harmless`: no write would be denied for this fault.
   * - `inherited`: the cluster had the fault before.
   * - `fault`: this write is let off this fault, and the reason joins its message.
   * - `write`: this write is let off all its faults, and the reason is a warning of its own.
   */
  readonly covers: Covers;
  readonly reason: string;
  /** All of them must hold. */
  readonly when: readonly ((subject: Case) => boolean)[];
}

export type Excuse = Entry<'harmless' | 'inherited' | 'fault', FaultCase> | Entry<'write', WriteCase>;

const RETURNS = 'This write is admitted because it restores what the guard saw before.';

export const EXCUSES = [
  {
    name: 'rule-only-warns',
    covers: 'harmless',
    reason: 'The policy does not deny for this rule.',
    when: [fault.ruleOnlyWarns],
  },
  {
    name: 'uncertain',
    covers: 'harmless',
    reason: 'The objects do not settle it.',
    when: [fault.isUncertain],
  },
  {
    name: 'minor',
    covers: 'harmless',
    reason: 'DNS survives it.',
    when: [fault.isMinor],
  },
  {
    name: 'unfinished-install',
    covers: 'harmless',
    reason: "Nothing worked before, and an installer's next write may supply what is missing.",
    when: [fault.neverWorked, fault.replacesNothingThatWorked],
  },
  {
    name: 'bare-corefile',
    covers: 'harmless',
    reason: "A Corefile on its own need not be the cluster's.",
    when: [fault.isAbout('cluster-dns'), fault.hadNoServer, fault.isInBareCorefile],
  },
  {
    name: 'already-there',
    covers: 'inherited',
    reason: 'The rule finds the same fault before the write.',
    when: [fault.wasFoundBefore],
  },
  {
    name: 'masked',
    covers: 'inherited',
    reason: 'Its cause was there, behind the fault that this write mends.',
    when: [fault.wasMasked],
  },
  {
    name: 'there-at-deletion',
    covers: 'inherited',
    reason: 'The cluster had the fault when the object was deleted.',
    when: [fault.wasThereAtDeletion],
  },
  {
    name: 'stored-corefile',
    covers: 'inherited',
    reason: 'The Corefile resolved no Service before it had a server.',
    when: [fault.isAbout('cluster-dns'), fault.hadNoServer, fault.leavesCorefileAlone],
  },
  {
    name: 'decided-elsewhere',
    covers: 'inherited',
    reason: 'A controller passes on what another object says, and a denial would leave it stuck half way.',
    when: [fault.passesOnControlPlane],
  },
  {
    name: 'rollback',
    covers: 'fault',
    reason: 'A rollback is not denied for this.',
    when: [fault.isAbout('version-match'), fault.rollsBack],
  },
  {
    name: 'catching-up',
    covers: 'fault',
    reason: 'A step forward is not denied for being too short.',
    when: [fault.isAbout('version-match'), fault.platformMayLag, fault.movesForward],
  },
  {
    name: 'exception',
    covers: 'harmless',
    reason: 'The policy makes an exception.',
    when: [fault.hasException],
  },
  {
    name: 'clean-up',
    covers: 'write',
    reason: 'This is not denied, because Kubernetes is finishing a deletion that someone has already made.',
    when: [write.isByCleaner],
  },
  {
    name: 'writer-would-uninstall',
    covers: 'write',
    reason: `This write is not denied, because RKE2's Helm job may then uninstall CoreDNS. To have it denied, set "failurePolicy: abort" in the HelmChartConfig rke2-coredns, and let the guard read that.`,
    when: [write.writerWouldUninstall],
  },
  {
    // Its objects come back one by one, and may not fit each other until the last.
    name: 'restore',
    covers: 'write',
    reason: 'This write is admitted because it restores part of a state that served.',
    when: [write.restoresKeptState],
  },
  {
    name: 'last-known-good',
    covers: 'write',
    reason: 'This write is admitted because it puts back the last state in which DNS worked.',
    when: [write.mendsWhatIsBroken, write.completesLastKnownGood],
  },
  {
    name: 'repair',
    covers: 'write',
    reason: 'This write is admitted because DNS is broken, and this image worked before.',
    when: [write.mendsWhatIsBroken, write.onlyBreaksPolicy],
  },
  {
    name: 'dns-is-down',
    covers: 'write',
    reason: 'This write is admitted because the last DNS server was deleted, and DNS is down without it.',
    when: [write.createsWorkload, write.lastServerWasJustDeleted, write.onlyMismatchesVersion],
  },
  // The rest are for a cluster that cannot be read. The snapshot may be stale, so its counterparts prove nothing.
  {
    // Even against the snapshot: another replica may have let the counterpart back, and a repair comes first.
    name: 'stale-last-known-good',
    covers: 'write',
    reason: RETURNS,
    when: [write.isStale, write.workedLast, write.isNoOldSyncOverWorkingDns],
  },
  {
    // A write with no denial gets this far only on a stale snapshot.
    name: 'stale-put-back',
    covers: 'write',
    reason: RETURNS,
    when: [write.hasNoDenial, write.isAsLastSeen],
  },
  {
    name: 'stale-repair',
    covers: 'write',
    reason: RETURNS,
    when: [write.isStale, write.dnsIsBroken, write.workedOnce, write.isNoOldSync],
  },
  {
    name: 'stale-return',
    covers: 'write',
    reason: RETURNS,
    when: [
      write.isStale,
      write.isNoOldSync,
      write.noOtherWriteIsPending,
      write.fitsOtherReturns,
      write.fitsTheSnapshot,
    ],
  },
  {
    name: 'stale-counterpart',
    covers: 'fault',
    reason: 'This rests on an object that could not be read.',
    when: [fault.isStale, fault.restsOnCounterpart],
  },
] as const satisfies readonly Excuse[];
