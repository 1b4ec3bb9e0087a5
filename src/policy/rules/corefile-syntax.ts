// A running CoreDNS keeps its old configuration when a reload fails, so the outage waits for a restart.
import { isAddedRelease } from '../../image/release.js';
import type { DnsPod, DnsServer } from '../../model/server.js';
import { type Check, defineRule } from '../rule.js';
import { problemFaults } from './corefile-fault.js';

const GUESS =
  "The policy's catalog added this release, so its grammar is taken to be that of the newest known.";

const check: Check<DnsServer, DnsPod> = (subject, { settings }, previous) =>
  problemFaults(subject, previous, (problem) => {
    if (problem.kind !== 'syntax' && problem.kind !== 'uncertain') return undefined;
    const { kind, code, message } = problem;
    const isGuess =
      kind === 'syntax' && code !== 'over-limit' && isAddedRelease(subject.release.version, settings);
    return isGuess
      ? { message: `${message} ${GUESS}`, isUncertain: true }
      : { message, isUncertain: kind === 'uncertain' };
  });

export const corefileSyntax = defineRule({
  id: 'corefile-syntax',
  title: 'No CoreDNS starts with this Corefile',
  severity: 'deny',
  on: { server: check },
});
