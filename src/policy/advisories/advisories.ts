// Advisories and regressions, judged against a release and its Corefile together.
import gt from 'semver/functions/gt.js';
import gte from 'semver/functions/gte.js';
import { type Advisory, REGRESSIONS, SECURITY_ADVISORIES } from '../../catalog/advisories.js';
import { KUBERNETES_REGISTRY } from '../../catalog/kubeadm.js';
import { neighboursOfSkipped } from '../../image/publication.js';
import { parseVersionTag } from '../../image/tag.js';
import { locate } from '../../model/corefile.js';
import { type DnsPod, dnsServers } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import type { Settings } from '../../settings/schema.js';
import { entryOf } from '../../text/maps.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { Fault } from '../rule.js';
import { type Exposure, exposureIn, stockExposure } from './exposure.js';

export type AdvisoryRule = 'security-advisory' | 'version-advisory';

const MAX_REMEMBERED_VERSIONS = 200;
const byVersion = new WeakMap<Settings, Map<string, Record<AdvisoryRule, Advisory[]>>>();

/** Remembered, since comparing versions would cost every review more than the rule's own work. */
function affecting(version: string | undefined, rule: AdvisoryRule, settings: Settings): Advisory[] {
  if (version === undefined) return [];
  const known = entryOf(byVersion, settings, () => new Map());
  if (known.size > MAX_REMEMBERED_VERSIONS) known.clear();
  const affects = ({ introduced, fixed }: Advisory) =>
    gte(version, introduced) && (fixed === undefined || gt(fixed, version));
  return entryOf(known, version, () => {
    const added = settings.catalog.advisories;
    const kept = SECURITY_ADVISORIES.filter(({ id }) => !added.some((each) => each.id === id));
    return {
      'security-advisory': [...kept, ...added].filter(affects),
      'version-advisory': REGRESSIONS.filter(affects),
    };
  })[rule];
}

function describe(
  advisory: Advisory,
  { causes }: Exposure,
  { release, image }: DnsPod,
  world: World,
): string {
  const fixed = advisory.fixed;
  const cause =
    causes.length === 0
      ? ''
      : ` with ${listOf(
          causes.map((each) => `"${printable(each)}"`),
          'and',
        )}`;
  const fix =
    fixed === undefined
      ? 'No release fixes it yet.'
      : `${fixed} fixes it, and the policy ${world.resolution.accepted.includes(fixed) ? 'accepts that' : 'does not accept that: add it to version.allow'}.`;
  const [published] = (fixed && neighboursOfSkipped(fixed, world.settings)) || [];
  const detour = published ? ` The first image with the fix on ${KUBERNETES_REGISTRY} is ${published}.` : '';
  const vendor = parseVersionTag(image.reference?.tag)?.suffix
    ? " A vendor's build may have the fix already."
    : '';
  return `${printable(advisory.id)}: on CoreDNS ${release.version ?? ''}${cause}, ${printable(advisory.summary)}. ${fix}${detour}${vendor}`;
}

/** The installer's own upgrade, which its user cannot steer. */
function isShippedUpgrade(from: string, to: string, { resolution }: World): boolean {
  const { version, upcoming, distribution, kubernetes } = resolution;
  return (
    gt(to, from) && [version, upcoming?.version, ...(distribution.ships[kubernetes.minor] ?? [])].includes(to)
  );
}

/** Where there is nothing to compare with, what every stock install has is not this write's doing. */
function isNews(advisory: Advisory, rule: AdvisoryRule, pod: DnsPod, { world, before }: Occasion): boolean {
  if (advisory.mention === 'always') return true;
  const [from, to] = [before?.release.version, pod.release.version];
  const isStock = stockExposure(advisory) !== undefined;
  if (from === undefined || to === undefined) return !isStock;
  if (isStock && advisory.mention === undefined && isShippedUpgrade(from, to, world)) return false;
  if (!affecting(from, rule, world.settings).includes(advisory)) return true;
  const earlier = before?.corefile;
  return !(earlier && exposureIn(earlier.blocks, advisory)) && (earlier?.complete === true || !isStock);
}

interface Occasion {
  readonly world: World;
  readonly before: DnsPod | undefined;
}

/** What a write newly exposes. */
export function newlyExposed(
  rule: AdvisoryRule,
  pod: DnsPod,
  world: World,
  before: DnsPod | undefined,
): Fault[] {
  if (pod.flavour !== 'coredns') return [];
  const { corefile, image, release } = pod;
  return affecting(release.version, rule, world.settings).flatMap((advisory) => {
    const exposure = corefile
      ? exposureIn(corefile.blocks, advisory)
      : advisory.mention && stockExposure(advisory);
    if (exposure === undefined || !isNews(advisory, rule, pod, { world, before })) return [];
    const place =
      corefile && exposure.at && release.moving !== 'image'
        ? locate(corefile, exposure.at).place
        : image.place;
    return { identity: advisory.id, place, message: describe(advisory, exposure, pod, world) };
  });
}

/** Plain data: `status` and `plan` print it as it is. */
export interface StandingAdvisory {
  readonly rule: AdvisoryRule;
  readonly id: string;
  /** The workload, as `NAMESPACE/NAME`. */
  readonly workload: string;
  readonly version: string;
  /** What in the Corefile exposes it. */
  readonly exposedBy: readonly string[];
  /** The lowest release that fixes it, and whether the policy accepts that. */
  readonly fixedIn: string | null;
  readonly fixAccepted: boolean;
  /** All of the above but the workload, in sentences. */
  readonly text: string;
}

/** All that the stored releases and Corefiles expose, whoever brought it in. */
export function standingAdvisories(world: World): StandingAdvisory[] {
  const { settings, resolution } = world;
  const rules = (['security-advisory', 'version-advisory'] as const).filter(
    (rule) => settings.rules[rule] !== 'off',
  );
  return dnsServers(world).flatMap((server) =>
    rules.flatMap((rule) =>
      affecting(server.release.version, rule, settings).flatMap((advisory) => {
        const exposure = exposureIn(server.corefile.blocks, advisory);
        if (exposure === undefined) return [];
        const fixedIn = advisory.fixed ?? null;
        return {
          rule,
          id: advisory.id,
          workload: workloadName(server.workload),
          version: server.release.version ?? '',
          exposedBy: exposure.causes,
          fixedIn,
          fixAccepted: fixedIn !== null && resolution.accepted.includes(fixedIn),
          text: describe(advisory, exposure, server, world),
        };
      }),
    ),
  );
}
