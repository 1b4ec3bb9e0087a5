// One life of the chart on a real kubelet. The scenes build on each other, in order.
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { LabNode } from '../../scripts/lab/node.js';
import {
  corednsConfigMap,
  corednsDeployment,
  corefile,
  COREDNS_REPOSITORY,
} from '../../scripts/lab/objects.js';
import { waitFor } from '../../scripts/lab/wait.js';
import { CHART, CONFIGURATIONS, RELEASE } from '../support/chart.js';
import { HIDDEN_FAULTS, hideAndRestart } from './comeback.js';
import { dnsSurroundings, listOf, quickCoredns } from './dns-objects.js';
import { COREDNS, GUARD, type GuardedNode, NAMESPACE, PATIENTLY } from './guarded-node.js';
import { lockAndPull } from './mirror.js';
import { breakAndRepair, OUTAGES, stallAndRepair, STUCK_ROLLOUTS } from './outages.js';
import { POD_STARTS, removePodStarts, tryPodStarts } from './pod-starts.js';
import { describeNode, startNode } from './use-node.js';
import { imagePatch, underSteadyWrites, writeRound } from './write-stream.js';
import { isLongRun } from '../support/long-run.js';

const BAD_IMAGE = `${COREDNS_REPOSITORY}:v1.13.1`;
const SOME = expect.toSatisfy((count) => count > 0);
const HEALING_LIMIT_MS = 30_000;
const CA_SECRET = `secret/${RELEASE}-ca`;

const chosen = <Each extends { isQuick?: boolean }>(all: readonly Each[]) =>
  all.filter(({ isQuick }) => isLongRun || isQuick);

describeNode('on a real node', () => {
  let node: LabNode;
  let lab: GuardedNode;
  let notes: string;

  const guardAnswers = (limitMs?: number) =>
    waitFor('right answers', async () => (await writeRound(node)).length === 0, limitMs);

  async function newAuthorityServed(old: string, limitMs?: number) {
    const isServed = async () => {
      const authority = await lab.authority();
      return authority !== '' && authority !== old && lab.allServe(authority);
    };
    await waitFor('both replicas to serve a new CA', isServed, limitMs);
  }

  /** Runs the command in the install notes that holds `words`, as a user would paste it. */
  async function pasteFromNotes(words: string, edit = (command: string) => command) {
    const command = notes.split('\n').find((line) => line.includes(words))!;
    return node.run('sh', ['-c', edit(command)]);
  }

  beforeAll(async () => {
    lab = await startNode('guard');
    ({ node } = lab);
  });
  afterAll(() => node?.stop());

  it('installs with no values and no cluster DNS, at the restricted level, and denies a bad image', async () => {
    await node.mustKubectl(['create', 'namespace', NAMESPACE]);
    await node.mustKubectl([
      'label',
      'namespace',
      NAMESPACE,
      'pod-security.kubernetes.io/enforce=restricted',
    ]);
    notes = await lab.helm('install', RELEASE, CHART);
    await lab.settled(GUARD);
    expect(await lab.dig()).toBe('');

    const denial = await waitFor('the Service to route', async () => {
      const verdict = await lab.write(['create', '--dry-run=server', '-f-'], corednsDeployment(BAD_IMAGE));
      return verdict.result === 'denied' && verdict;
    });
    expect(denial.message).toContain('[version-match]');
  });

  it('fails no call during a helm upgrade, whose policy takes effect', async () => {
    // The node has no such image, so this runs no DNS yet.
    const accepted = corednsDeployment(`${COREDNS_REPOSITORY}:v1.12.1`);
    accepted.spec.replicas = 0;
    await node.mustKubectl(['apply', '-f-'], listOf([...dnsSurroundings(), accepted]));
    expect(await lab.apply(quickCoredns())).toMatchObject({ result: 'denied' });
    expect((await pasteFromNotes('--dry-run=server')).stderr).toContain('[version-match]');

    await underSteadyWrites(node, async () => {
      const old = await lab.pods(GUARD);
      const policy = ['--set-string', 'policy.version.allow=1.8.4 || 1.11.3'];
      // A policy alone would replace no pod.
      await lab.helm('upgrade', RELEASE, CHART, ...policy, '--set', 'podLabels.round=second');
      await lab.settled(GUARD, old);
    });
    expect(await lab.apply(quickCoredns())).toMatchObject({ result: 'admitted' });
  });

  it('denies a Corefile that would crash real CoreDNS pods, so DNS survives their restart', async () => {
    const old = await lab.settled(COREDNS);
    await lab.dnsAnswers();
    const crashing = corednsConfigMap(
      corefile().replace('cache 30', 'cache 30 {\n disable success cluster.local\n}'),
    );
    expect(await lab.apply(crashing)).toMatchObject({
      result: 'denied',
      message: expect.stringContaining('[corefile-version]'),
    });

    await lab.deleteDnsPods();
    await lab.settled(COREDNS, old);
    await lab.dnsAnswers();
  });

  it.runIf(isLongRun)(
    'knows which pods cannot start, and reports the outage when the last good one goes',
    async () => {
      const trials = chosen(POD_STARTS);
      await tryPodStarts(lab, trials);
      await lab.dnsAnswers();

      await lab.write(['scale', 'deployment/coredns', '--replicas=0']);
      await waitFor('DNS to fail', async () => (await lab.dig()) === '');
      const text = 'has no ready endpoint from Deployment';
      await lab.expectStatus(1, { rule: 'dns-outage', severity: 'deny', text });
      await expect.poll(() => lab.findingsMetric('dns-outage'), PATIENTLY).toEqual([SOME, SOME]);
      await expect
        .poll(() => lab.eventMessages('reason=Outage'), PATIENTLY)
        .toContainEqual(expect.stringContaining(text));
      expect(await lab.dig()).toBe('');

      await removePodStarts(lab, trials);
      expect(await lab.apply(quickCoredns())).toMatchObject({ result: 'admitted' });
      await lab.expectRecovery();
      await expect.poll(() => lab.findingsMetric('dns-outage'), PATIENTLY).toEqual([0, 0]);
    },
  );

  it('holds CoreDNS to a locked mirror', () => lockAndPull(lab));

  for (const outage of chosen(OUTAGES))
    it(`speaks up before, and status fails during, the outage when ${outage.name}`, () =>
      breakAndRepair(lab, outage));

  for (const fault of HIDDEN_FAULTS)
    it(`warns while DNS works, and rightly, when ${fault.name}`, () => hideAndRestart(lab, fault));

  for (const stall of chosen(STUCK_ROLLOUTS))
    it(`reports a rollout that is stuck because ${stall.name}`, () => stallAndRepair(lab, stall));

  // The helm upgrade above replaces the pods too.
  it.runIf(isLongRun)('fails no call during a rolling restart', () =>
    underSteadyWrites(node, async () => {
      const old = await lab.pods(GUARD);
      await lab.inGuardNamespace('rollout', 'restart', `deployment/${RELEASE}`);
      await lab.settled(GUARD, old);
    }),
  );

  it.runIf(isLongRun)('fails no call while a deleted pod is replaced', () =>
    underSteadyWrites(node, async () => {
      const [pod] = await lab.pods(GUARD);
      await lab.inGuardNamespace('delete', 'pod', pod.name, '--wait=false');
      await lab.settled(GUARD, [pod]);
    }),
  );

  it.runIf(isLongRun)('fails no call during a CA rotation', () =>
    underSteadyWrites(node, async () => {
      const old = await lab.authority();
      await lab.inGuardNamespace('annotate', CA_SECRET, 'coredns-guard.io/rotate=now');
      await newAuthorityServed(old);
    }),
  );

  it.runIf(isLongRun)('heals a deleted Secret within 30 s, and fails no call', () =>
    underSteadyWrites(node, async () => {
      const old = await lab.authority();
      await lab.inGuardNamespace('delete', CA_SECRET);
      await newAuthorityServed(old, HEALING_LIMIT_MS);
    }),
  );

  it('heals a wiped caBundle within 30 s', async () => {
    for (const path of CONFIGURATIONS) {
      const webhooks = (await lab.read(path)).webhooks.map(({ name }) => ({
        name,
        clientConfig: { caBundle: null },
      }));
      const wiped = await node.request(path, { webhooks });
      expect(JSON.parse(wiped.text).webhooks.map(({ clientConfig }) => clientConfig.caBundle)).toEqual(
        webhooks.map(() => undefined),
      );
    }
    const isInjected = async (path: string) =>
      (await lab.read(path)).webhooks.every(({ clientConfig }) => clientConfig.caBundle);
    await waitFor(
      'caBundle',
      async () => (await Promise.all(CONFIGURATIONS.map(isInjected))).every(Boolean),
      HEALING_LIMIT_MS,
    );
    await guardAnswers(HEALING_LIMIT_MS);
  });

  it('with both replicas down, refuses only changes to DNS, and lets break-glass through', async () => {
    await lab.inGuardNamespace('scale', `deployment/${RELEASE}`, '--replicas=0');
    await lab.inGuardNamespace('delete', 'pods', '-l', GUARD.selector, '--now', '--ignore-not-found');
    await waitFor('the guard to be down', async () => (await lab.pods(GUARD)).length === 0);

    expect(await lab.write(['create', 'configmap', 'unrelated'])).toMatchObject({ result: 'admitted' });
    const [pod] = await lab.pods(COREDNS);
    await node.mustKubectl(['-n', 'kube-system', 'delete', 'pod', pod.name, '--now', '--wait=false']);
    const beforeRestart = await lab.settled(COREDNS, [pod]);
    expect(await lab.write(['rollout', 'restart', 'deployment/coredns'])).toMatchObject({
      result: 'admitted',
    });
    await lab.settled(COREDNS, beforeRestart);
    await lab.dnsAnswers();

    const refused = {
      result: 'failed',
      message: expect.stringContaining('failed calling webhook "changes.coredns-guard.io"'),
    };
    expect(
      await lab.write(['patch', 'deployment/coredns', '-p', JSON.stringify(imagePatch(BAD_IMAGE))]),
    ).toMatchObject(refused);
    expect(await lab.apply(corednsConfigMap(corefile({ plugins: ['log'] })))).toMatchObject(refused);
    const forced = await pasteFromNotes('break-glass', (command) => command.replace('IMAGE', BAD_IMAGE));
    expect(forced, forced.stderr).toMatchObject({ code: 0 });
  });

  it('reports what got in, once it is back', async () => {
    await lab.inGuardNamespace('scale', `deployment/${RELEASE}`, '--replicas=2');
    await lab.settled(GUARD);
    await expect.poll(() => lab.findingsMetric('version-match'), PATIENTLY).toEqual([1, 1]);
    await expect
      .poll(() => lab.eventMessages('involvedObject.name=coredns,reason=Drift'), PATIENTLY)
      .toContainEqual(expect.stringMatching(/\[version-match\].*1\.13\.1/));
  });

  it('leaves no webhook and no CA behind at uninstall', async () => {
    await lab.helm('uninstall', RELEASE);
    await waitFor('the pods to end', async () => (await lab.pods(GUARD)).length === 0);
    const kinds = 'validatingwebhookconfigurations,mutatingwebhookconfigurations,secrets';
    expect(await lab.inGuardNamespace('get', kinds, '--output=name')).toBe('');
    expect(await lab.write(['set', 'image', 'deployment/coredns', 'coredns=anything'])).toMatchObject({
      result: 'admitted',
    });
  });
});
