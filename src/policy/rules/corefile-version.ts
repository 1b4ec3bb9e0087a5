// Plugins and options come and go between releases, so the image and the Corefile are released as a pair.
import lt from 'semver/functions/lt.js';
import type { Problem } from '../../corefile/types.js';
import type { ImageUse } from '../../model/image-use.js';
import type { DnsPod, DnsServer, JudgedRelease } from '../../model/server.js';
import { capitalise } from '../../text/sentences.js';
import { controlPlaneOf, isKamaji, KAMAJI_NEEDS_COREDNS } from '../control-planes/tenant.js';
import { type Check, defineRule, forRoles } from '../rule.js';
import { problemFaults } from './corefile-fault.js';

type VersionProblem = Extract<Problem, { kind: 'version' }>;

// GitOps tools try each half against the other's old state, so the advice names the half that goes first.
function advice({ change, fix }: VersionProblem, { moving }: JudgedRelease): string {
  if (moving === 'image') return `Apply the Corefile change first (${fix}), then the image.`;
  if (!('since' in change)) return `${capitalise(fix)}.`;
  return `${moving === 'corefile' ? 'Upgrade the image first' : `Use ${change.since} or later`}, or ${fix}.`;
}

function describe(problem: VersionProblem, { release, flavour }: DnsServer): string {
  const { subject, change, code } = problem;
  const program = flavour === 'node-local' && code === 'absent-plugin' ? 'node-cache' : 'CoreDNS';
  const fact =
    'since' in change ? `needs ${program} ${change.since}` : `is refused from CoreDNS ${change.removedIn} on`;
  return `${subject} ${fact}, but ${release.reason}. ${advice(problem, release)}`;
}

const check: Check<DnsServer, DnsPod> = (subject, _world, previous) => {
  const { release } = subject;
  return problemFaults(subject, previous, (problem) =>
    problem.kind === 'version'
      ? { message: describe(problem, subject), isUncertain: release.lenient }
      : undefined,
  );
};

/** Kamaji writes a Corefile of its own into the tenant, so the image must start that one. */
const checkKamaji: Check<ImageUse> = (coredns, world) => {
  const plane = controlPlaneOf(coredns, world);
  if (plane === undefined || !isKamaji(plane)) return [];
  if (coredns.version === undefined || !lt(coredns.version, KAMAJI_NEEDS_COREDNS)) return [];
  const message = `The Corefile that Kamaji writes needs CoreDNS ${KAMAJI_NEEDS_COREDNS}, but imageTag selects ${coredns.version}. Use ${KAMAJI_NEEDS_COREDNS} or later, and add it to version.allow if need be.`;
  return [{ identity: 'cache disable', place: coredns.place, message }];
};

export const corefileVersion = defineRule({
  id: 'corefile-version',
  title: 'This CoreDNS does not start with this Corefile',
  severity: 'deny',
  on: { server: check, image: forRoles(['coredns'], checkKamaji) },
});
