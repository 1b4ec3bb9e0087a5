// No object shows that an upstream has stopped answering. A real question for a name in `dns.expect` does.
import { shown } from '../../dns/names.js';
import type { ObservedService } from '../../model/observations.js';
import { seeThePath } from '../answers/diagnosis.js';
import { type Check, defineRule } from '../rule.js';

const check: Check<ObservedService> = ({ id, query, failedNames = [] }) =>
  // Where Service names fail too, the upstream is not to blame.
  query?.isAnswered === false
    ? []
    : failedNames.map(({ name, type, reply }) => ({
        identity: `${name} ${type}`,
        place: { object: id, path: '' },
        message: `A real ${type} query for ${shown(name)}, which dns.expect lists, got ${reply}. Check that its upstream is up, and that the DNS pods may reach it. ${seeThePath(name, type)}`,
      }));

export const deadUpstream = defineRule({
  id: 'dead-upstream',
  title: 'A name in dns.expect gets no answer now',
  severity: 'deny',
  on: { observed: check },
});
