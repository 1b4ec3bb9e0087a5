// Most advisories concern a plugin or a transport that few Corefiles use, so the version alone would cry wolf.
import { newlyExposed } from '../advisories/advisories.js';
import { defineRule } from '../rule.js';

export const securityAdvisory = defineRule({
  id: 'security-advisory',
  title: 'The release and the Corefile expose a known vulnerability',
  severity: 'warn',
  on: { server: (server, world, before) => newlyExposed('security-advisory', server, world, before) },
});
