// Faults that running pods outlive. Each is reported while DNS works, and a restart then shows that to be true.
import { expect } from 'vitest';
import { corednsRbac } from '../../scripts/lab/objects.js';
import { waitFor } from '../../scripts/lab/wait.js';
import { quota } from '../support/surroundings.js';
import { listOf } from './dns-objects.js';
import { COREDNS, type GuardedNode, PATIENTLY, warningBy } from './guarded-node.js';

interface HiddenFault {
  readonly name: string;
  readonly rule: string;
  readonly cause: readonly [args: string[], input?: object];
  /** Writes of Nodes never reach the guard. */
  readonly skipsAdmission?: true;
  /** Part of what the guard says. */
  readonly finding: string;
  /** Kubernetes' or CoreDNS's own words, once the pods have been deleted. */
  readonly proof: (lab: GuardedNode) => Promise<boolean>;
  readonly repair: readonly [args: string[], input?: object];
}

const hasEvent = (reason: string, text: string) => async (lab: GuardedNode) =>
  (await lab.eventMessages(`reason=${reason}`)).some((message) => message.includes(text));

export const HIDDEN_FAULTS: readonly HiddenFault[] = [
  {
    name: 'the binding is deleted',
    rule: 'service-account-rbac',
    cause: [['delete', 'clusterrolebinding/system:coredns']],
    finding: 'no ClusterRoleBinding gives it to this account',
    proof: async ({ node }) =>
      (await node.kubectl(['-n', COREDNS.namespace, 'logs', '-l', COREDNS.selector])).stdout.includes(
        'is forbidden',
      ),
    repair: [['apply', '-f-'], listOf(corednsRbac())],
  },
  {
    name: 'the node is tainted',
    rule: 'pod-placement',
    cause: [['taint', 'node', 'lab', 'gpu:NoSchedule']],
    skipsAdmission: true,
    finding: 'kubectl taint node lab gpu:NoSchedule-',
    proof: hasEvent('FailedScheduling', 'untolerated taint'),
    repair: [['taint', 'node', 'lab', 'gpu:NoSchedule-']],
  },
  {
    name: 'a quota counts what the pods do not state',
    rule: 'pod-placement',
    cause: [['apply', '-f-'], quota({ 'limits.cpu': '100' })],
    finding: 'Set resources.limits.cpu',
    proof: hasEvent('FailedCreate', 'must specify limits.cpu'),
    repair: [['delete', 'resourcequota/quota']],
  },
];

export async function hideAndRestart(lab: GuardedNode, fault: HiddenFault) {
  const { rule, cause, finding, proof, repair } = fault;
  expect(await lab.write(...cause)).toMatchObject(fault.skipsAdmission ? { warnings: [] } : warningBy(rule));
  await waitFor("the audit's Event", async () =>
    (await lab.eventMessages('type=Warning')).some((message) => message.includes(finding)),
  );
  await expect
    .poll(() => lab.status(), PATIENTLY)
    .toMatchObject({ recovery: { answer: 'no', detail: expect.stringContaining(finding) } });
  await lab.dnsAnswers();

  const old = await lab.deleteDnsPods();
  await waitFor('the new pods to fail', () => proof(lab));
  await waitFor('DNS to stop', async () => (await lab.dig()) === '');
  expect((await lab.pods(COREDNS)).filter(({ ready }) => ready)).toEqual([]);

  expect(await lab.write(...repair)).toMatchObject({ result: 'admitted', warnings: [] });
  // That spares the wait for a retry.
  await lab.deleteDnsPods();
  await lab.settled(COREDNS, old);
  expect(await lab.expectRecovery()).toMatchObject({ recovery: { answer: 'yes' } });
}
