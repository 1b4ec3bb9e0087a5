// What changes for DNS between two sets of objects.
import { NEWEST_COREDNS } from '../../catalog/coredns-releases.js';
import type { Problem } from '../../corefile/types.js';
import { compare, type ServerDifferences } from '../../dns/compare/compare.js';
import type { KubernetesVersion } from '../../kube/kubernetes-version.js';
import type { ObjectStore } from '../../kube/store.js';
import { COREFILE_KEY, loadCorefile, locate } from '../../model/corefile.js';
import { surroundingsOf } from '../../model/questions.js';
import { type DnsServer, dnsServers, isServer } from '../../model/server.js';
import { unmountedPod } from '../../model/unmounted.js';
import { workloadName } from '../../model/workload.js';
import { type World, worldOf } from '../../model/world.js';
import type { Settings } from '../../settings/schema.js';
import { isCorefileKey } from '../../upgrade/entry-points.js';
import { onStartingRelease, stopsCoredns } from '../../upgrade/rewrite/starting-release.js';
import { gapsAround } from './gaps.js';

export interface DiffContext {
  readonly settings: Settings;
  readonly kubernetes: KubernetesVersion;
  /** `kubernetes` only stands in, so the CoreDNS that belongs to it says nothing. */
  readonly isKubernetesAssumed?: boolean;
  /** Reads both sides for this CoreDNS, whatever their images. */
  readonly corednsVersion?: string | undefined;
}

export interface DiffSide {
  readonly server: DnsServer;
  readonly version: string;
  /** Why that version, such as `the image of kube-system/coredns`. */
  readonly reason: string;
  /** Why it does not start, each with its line. The answers are then not compared. */
  readonly faults: readonly string[];
}

/** A side is undefined where the server is only in the other set. */
export interface ServerDiff extends ServerDifferences {
  readonly name: string;
  readonly before: DiffSide | undefined;
  readonly after: DiffSide | undefined;
}

type ReleaseChoice = Pick<DiffSide, 'version' | 'reason'>;

const NEWEST: ReleaseChoice = {
  version: NEWEST_COREDNS,
  reason: 'the newest known; choose another with --coredns-version',
};

/** Without a workload, the guarded ConfigMaps are read in the layout that installers use. */
function serversIn(world: World): DnsServer[] {
  const running = dnsServers(world);
  if (running.length > 0) return running;
  const guarded = world.objects
    .ofKind('ConfigMap')
    .filter(({ files }) => [...files.keys()].some(isCorefileKey));
  const whole = guarded.filter(({ files }) => files.has(COREFILE_KEY));
  return (whole.length > 0 ? whole : guarded).map((each) => unmountedPod(each, world)).filter(isServer);
}

type Pair = readonly [DnsServer | undefined, DnsServer | undefined];

/** By name. What is left over on both sides was renamed. */
function paired(before: readonly DnsServer[], after: readonly DnsServer[]): Pair[] {
  const twinIn = (others: readonly DnsServer[], { workload }: DnsServer) =>
    others.find((other) => workloadName(other.workload) === workloadName(workload));
  const added = after.filter((each) => twinIn(before, each) === undefined);
  const pairs = before.map((each): Pair => [each, twinIn(after, each) ?? added.shift()]);
  return [...pairs, ...added.map((each): Pair => [undefined, each])];
}

function imageOf(server: DnsServer | undefined): ReleaseChoice | undefined {
  const version = server?.isAssumed === false ? server.image.version : undefined;
  return server && version !== undefined
    ? { version, reason: `the image of ${workloadName(server.workload)}` }
    : undefined;
}

function faultText(problem: Problem, { corefile }: DnsServer): string {
  const { label } = locate(corefile, problem);
  if (problem.kind !== 'version') return `${label}: ${problem.message}`;
  const { change, subject, fix } = problem;
  const when =
    'since' in change ? `needs CoreDNS ${change.since}` : `was removed in CoreDNS ${change.removedIn}`;
  return `${label}: ${subject} ${when}. To fix it, ${fix}.`;
}

function sideOf(given: DnsServer, choice: ReleaseChoice, { settings }: DiffContext): DiffSide {
  const server = {
    ...given,
    corefile: loadCorefile(given, choice.version, settings.corefile.extraPlugins) ?? given.corefile,
  };
  const faults = server.corefile.problems.filter(stopsCoredns).map((problem) => faultText(problem, server));
  return { ...choice, server, faults };
}

/** Where nothing names a version, an old Corefile is read by a release that can have run it. */
function sidesOf(
  [old, current]: Pair,
  fallback: ReleaseChoice,
  context: DiffContext,
): (DiffSide | undefined)[] {
  const { corednsVersion, settings } = context;
  const forced =
    corednsVersion === undefined ? undefined : { version: corednsVersion, reason: '--coredns-version' };
  const read = (own: DnsServer | undefined, other: DnsServer | undefined) =>
    own && sideOf(own, forced ?? imageOf(own) ?? imageOf(other) ?? fallback, context);
  const [before, after] = [read(old, current), read(current, old)];
  if (before?.reason !== NEWEST.reason || before.faults.length === 0) return [before, after];
  const analyse = (version: string) => loadCorefile(before.server, version, settings.corefile.extraPlugins);
  const version = onStartingRelease(before.server.corefile, analyse)?.release.version;
  if (version === undefined) return [before, after];
  const older = { version, reason: 'the newest that starts the old Corefile' };
  return [before, after].map((side) =>
    side && side.faults.length > 0 ? sideOf(side.server, older, context) : side,
  );
}

const filesOf = ({ files }: DnsServer): Map<string, string> =>
  new Map(
    files.mounts
      .toReversed()
      .flatMap((mount) => [...mount.files].map(([path, { text }]) => [path, text] as const)),
  );

function diffOf(pair: Pair, [old, current]: readonly [World, World], context: DiffContext): ServerDiff[] {
  const { version, reason } = context.isKubernetesAssumed === true ? NEWEST : current.resolution;
  const [before, after] = sidesOf(pair, { version, reason }, context);
  const server = (after ?? before)?.server;
  if (server === undefined) return [];
  const sides = { name: workloadName(server.workload), before, after };
  if ([before, after].some((side) => side !== undefined && side.faults.length > 0))
    return [{ ...sides, changed: [], undecided: [], gaps: [] }];
  const nothing = { release: server.corefile.release, blocks: [], hasAllBlocks: true };
  const compared = (side: DiffSide | undefined, world: World) =>
    side
      ? {
          config: side.server.corefile,
          surroundings: surroundingsOf(side.server, world),
          files: filesOf(side.server),
        }
      : { config: nothing };
  const differences = compare(compared(before, old), compared(after, current));
  return [
    {
      ...sides,
      ...differences,
      gaps: [...differences.gaps, ...(before && after ? gapsAround([before.server, after.server]) : [])],
    },
  ];
}

/** One entry for each CoreDNS whose Corefile is in either set. */
export function changesBetween(before: ObjectStore, after: ObjectStore, context: DiffContext): ServerDiff[] {
  const { settings, kubernetes } = context;
  const old = worldOf(settings, { kubernetes, objects: before });
  const current = worldOf(settings, { kubernetes, objects: after });
  return paired(serversIn(old), serversIn(current)).flatMap((pair) => diffOf(pair, [old, current], context));
}

/** Whether every question certainly ends as it did, as far as the objects say. */
export const isUnchanged = ({ before, after, changed, undecided, gaps }: ServerDiff): boolean =>
  [changed, undecided, gaps, before?.faults ?? [], after?.faults ?? []].every(({ length }) => length === 0);
