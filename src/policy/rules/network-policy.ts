// A pod that any policy selects gets only the traffic that some policy lets through.
import { POLICY_KINDS } from '../../model/network-policy/decide.js';
import { clientFaults } from '../network-policy/client-faults.js';
import { serverFaults } from '../network-policy/server-faults.js';
import { defineRule } from '../rule.js';

export const networkPolicy = defineRule({
  id: 'network-policy',
  title: 'A network policy cuts pods off from DNS',
  severity: 'warn',
  reads: [...POLICY_KINDS, 'Namespace'],
  on: { pod: serverFaults, service: clientFaults },
});
