// Ways to take DNS down on the real node. Each starts from working DNS, and leaves it so.
import { expect } from 'vitest';
import { OUTSIDE } from '../../scripts/lab/node.js';
import { corednsConfigMap } from '../../scripts/lab/objects.js';
import { waitFor } from '../../scripts/lab/wait.js';
import {
  dnsService,
  dnsSurroundings,
  LAB_COREFILE,
  listOf,
  quickCoredns,
  withBreakGlass,
} from './dns-objects.js';
import { COREDNS, type GuardedNode, warningBy } from './guarded-node.js';

interface Outage {
  readonly name: string;
  /** Causes it, and checks what the guard said before DNS went down. */
  readonly cause: (lab: GuardedNode) => Promise<unknown>;
  /** Part of the finding that `status` then has. */
  readonly finding: string;
  /** Of that finding, if it is not dns-outage. */
  readonly rule?: string;
  /** The name that stops resolving, if it is not a Service's. */
  readonly lost?: string;
  /** What the repair takes, besides applying the right objects. */
  readonly beforeRepair?: (lab: GuardedNode) => Promise<unknown>;
  readonly afterRepair?: (lab: GuardedNode) => Promise<unknown>;
  /** Run by `npm run test:node` too. */
  readonly isQuick?: boolean;
}

const DELETE_DEPLOYMENT = ['delete', 'deployment/coredns'];

const warnedRemoval = (args: string[]) => async (lab: GuardedNode) =>
  expect(await lab.write(args)).toMatchObject(warningBy('dns-removal'));

const restart = (lab: GuardedNode) => lab.deleteDnsPods();

export const OUTAGES: readonly Outage[] = [
  {
    name: 'the Deployment is deleted',
    cause: warnedRemoval(DELETE_DEPLOYMENT),
    finding: 'Create Deployment kube-system/coredns again',
  },
  {
    name: 'the Deployment is scaled to zero',
    cause: warnedRemoval(['scale', 'deployment/coredns', '--replicas=0']),
    finding: 'Deployment kube-system/coredns is scaled to zero',
  },
  {
    name: 'the Service is deleted',
    cause: warnedRemoval(['delete', 'service/kube-dns']),
    finding: 'Service kube-system/kube-dns does not exist',
  },
  {
    name: 'the Service selects other pods',
    cause: (lab) => lab.forcePast('dns-service', dnsService({ app: 'coredns' })),
    finding: 'It selects k8s-app=coredns',
  },
  {
    name: 'the Service sends to another port',
    cause: (lab) => lab.forcePast('dns-service', dnsService({ targetPort: 5353 })),
    finding: 'It sends to port 5353',
  },
  {
    name: 'the ConfigMap is deleted and the pods restart',
    async cause(lab) {
      await warnedRemoval(['delete', 'configmap/coredns'])(lab);
      await restart(lab);
    },
    finding: 'ConfigMap kube-system/coredns does not exist',
    // The kubelet waits ever longer before it tries a volume again.
    afterRepair: restart,
  },
  {
    name: 'the Deployment is created again with another pod label',
    async cause(lab) {
      await warnedRemoval(DELETE_DEPLOYMENT)(lab);
      await lab.forcePast('dns-service', quickCoredns({ labels: { 'k8s-app': 'coredns' } }));
      await lab.settled({ ...COREDNS, selector: 'k8s-app=coredns' });
    },
    finding: 'has k8s-app=coredns',
    beforeRepair: (lab) => lab.write(DELETE_DEPLOYMENT),
  },
  {
    name: 'the ClusterRoleBinding is deleted and the pods restart',
    async cause(lab) {
      // No webhook sees this write, so the warning is that of `status`, while the old pods still answer.
      await lab.node.mustKubectl(['delete', 'clusterrolebinding/system:coredns']);
      await lab.expectStatus(0, { rule: 'service-account-rbac', severity: 'warn', text: 'services' });
      await lab.dnsAnswers();
      await restart(lab);
      await waitFor('a new pod to be refused', async () => {
        const logs = await lab.node.kubectl(['-n', COREDNS.namespace, 'logs', '-l', COREDNS.selector]);
        return logs.stdout.includes('is forbidden');
      });
    },
    finding: 'has no ready endpoint',
    afterRepair: restart,
  },
  {
    name: 'dnsPolicy is ClusterFirst',
    async cause(lab) {
      const old = await lab.pods(COREDNS);
      await lab.forcePast('corefile-loop', quickCoredns({ pod: { dnsPolicy: 'ClusterFirst' } }));
      await lab.settled(COREDNS, old);
    },
    rule: 'corefile-loop',
    finding: 'dnsPolicy ClusterFirst',
    lost: OUTSIDE.name,
  },
  {
    name: 'the Corefile starts but serves another zone',
    async cause(lab) {
      await lab.forcePast('cluster-dns', corednsConfigMap(LAB_COREFILE.replace('.:53', 'example.com:53')));
      await lab.settled(COREDNS, await restart(lab));
    },
    finding: 'no Service name resolves',
    afterRepair: restart,
  },
];

export async function breakAndRepair(lab: GuardedNode, outage: Outage) {
  const { cause, finding, rule = 'dns-outage', lost, beforeRepair, afterRepair } = outage;
  await cause(lab);
  await waitFor('DNS to fail', async () => (await lab.dig(lost)) === '');
  await lab.expectStatus(1, { rule, severity: 'deny', text: finding });
  expect(await lab.dig(lost), 'an answer during the outage').toBe('');

  await beforeRepair?.(lab);
  expect(await lab.apply(listOf([...dnsSurroundings(), quickCoredns()]))).toMatchObject({
    result: 'admitted',
  });
  await afterRepair?.(lab);
  await lab.expectRecovery();
}

/** An old pod goes on answering, while the new one gets nowhere. */
export const STUCK_ROLLOUTS = [
  { name: 'no node fits', pod: { nodeSelector: { pool: 'none' } }, finding: 'Unschedulable' },
  {
    name: 'a Secret is missing',
    container: { envFrom: [{ secretRef: { name: 'none' } }] },
    finding: 'secret "none" not found',
  },
];

export async function stallAndRepair(lab: GuardedNode, { pod, container, finding }: Stall) {
  expect(await lab.apply(withBreakGlass(quickCoredns({ pod, container }), finding))).toMatchObject({
    result: 'admitted',
  });
  await lab.expectStatus(1, { rule: 'stuck-rollout', severity: 'deny', text: finding });
  await lab.dnsAnswers();
  expect(await lab.apply(quickCoredns())).toMatchObject({ result: 'admitted' });
  await lab.expectRecovery();
}

type Stall = (typeof STUCK_ROLLOUTS)[number];
