// A running CoreDNS keeps its old configuration when a reload fails, so the outage waits for a restart.
import type { DnsPod, DnsServer } from '../../model/server.js';
import { type Check, defineRule } from '../rule.js';
import { problemFaults } from './corefile-fault.js';

const check: Check<DnsServer, DnsPod> = (subject, _world, previous) =>
  problemFaults(subject, previous, (problem) =>
    problem.kind === 'syntax' || problem.kind === 'uncertain'
      ? { message: problem.message, isUncertain: problem.kind === 'uncertain' }
      : undefined,
  );

export const corefileSyntax = defineRule({
  id: 'corefile-syntax',
  title: 'No CoreDNS starts with this Corefile',
  severity: 'deny',
  on: { server: check },
});
