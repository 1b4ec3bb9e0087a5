// From the released chart to this one, on a real API server, and then a real guard behind its webhooks and RBAC.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ControlPlane, controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import type { Guard } from '../../../scripts/lab/guard.js';
import {
  corednsConfigMap,
  corednsDeployment,
  COREDNS_REPOSITORY,
  corednsRbac,
} from '../../../scripts/lab/objects.js';
import { NEWEST_KUBERNETES } from '../../../scripts/lab/programs.js';
import { verdictOf } from '../../../scripts/lab/verdict.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import {
  callCount,
  CONFIGURATIONS,
  failedOpenCount,
  install,
  RELEASE,
  startInstalledGuard,
  uninstall,
} from '../../support/chart.js';
import { describeWith } from '../../support/lab-programs.js';

const describeNewest = await describeWith('helm3', 'helm4', ...controlPlanePrograms(NEWEST_KUBERNETES));

const FIXTURES = { '0.1.0': 'release-1', '0.2.0': 'release-2' };
const released = (version: string, name: string) =>
  new URL(`../../fixtures/${FIXTURES[version]}/${name}`, import.meta.url);
const IMAGE = `${COREDNS_REPOSITORY}:v1.12.1`;
const named = (name: string) => ({ name, namespace: 'kube-system' });

const service = (name: string, port = 53) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: named(name),
  spec: {
    selector: { 'k8s-app': 'kube-dns' },
    ports: ['UDP', 'TCP'].map((protocol) => ({ name: protocol.toLowerCase(), port, protocol })),
  },
});
const networkPolicy = (name: string, podSelector: object) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: named(name),
  spec: { podSelector, policyTypes: ['Ingress'] },
});
function daemonSet(name: string, image: string, label: string) {
  const labels = { 'k8s-app': label };
  const template = { ...corednsDeployment(image).spec.template, metadata: { labels } };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: named(name),
    spec: { selector: { matchLabels: labels }, template },
  };
}

const REMOVALS = [
  'delete deployment/coredns',
  'delete configmap/coredns',
  'delete service/kube-dns',
  'scale deployment/coredns --replicas=0',
];
const ALWAYS_ALLOWED = [...REMOVALS, 'delete networkpolicy/web', 'scale deployment/coredns --replicas=3'];
const WRONG_SELECTOR = 'patch service/kube-dns --patch={"spec":{"selector":{"k8s-app":"typo"}}}';

describeNewest('an upgrade from a released chart', () => {
  let plane: ControlPlane;

  const kubectl = (command: string, input?: object) =>
    plane.kubectl(['--namespace=kube-system', ...command.split(' '), '--dry-run=server'], { input });
  const dryRun = async (command: string, input?: object) => verdictOf(await kubectl(command, input));
  const metrics = async () => (await plane.request('/metrics')).text;

  async function expectAdmitted(commands: readonly string[]) {
    const verdicts = await Promise.all(commands.map((command) => dryRun(command)));
    expect(verdicts).toMatchObject(commands.map(() => ({ result: 'admitted' })));
  }

  beforeAll(async () => {
    plane = await ControlPlane.start({ version: NEWEST_KUBERNETES });
    await plane.mustKubectl(['create', '-f-'], {
      input: [
        ...corednsRbac(),
        corednsConfigMap(),
        corednsDeployment(IMAGE),
        service('kube-dns'),
        networkPolicy('web', { matchLabels: { app: 'web' } }),
      ],
    });
    for (const version of Object.keys(FIXTURES)) {
      cpSync(released(version, 'rendered-chart.yaml'), plane.file(`${version}/templates/all.yaml`));
      cpSync(released(version, 'default-values.yaml'), plane.file(`${version}/values.yaml`));
      writeFileSync(
        plane.file(`${version}/Chart.yaml`),
        `apiVersion: v2\nname: coredns-guard\nversion: ${version}\n`,
      );
    }
  });
  afterAll(() => plane?.stop());

  it.each([
    ['0.1.0', 'helm3', '--reuse-values'],
    ['0.2.0', 'helm4', '--reset-values'],
  ] as const)('of %s with %s %s refuses nothing new while the guard is down', async (version, helm, flag) => {
    const values = readFileSync(released(version, 'default-values.yaml'), 'utf8');
    await install(plane, { helm, values, chart: plane.file(version) });
    await expectAdmitted(ALWAYS_ALLOWED);

    await install(plane, { helm, values: flag === '--reuse-values' ? {} : values }, flag);
    expect(await plane.mustKubectl(['-n', 'kube-system', 'get', 'deployment', RELEASE, '-ojson'])).toContain(
      '--dns-query',
    );
    const before = failedOpenCount(await metrics(), 'services.');
    await waitFor('the new webhooks to apply', async () => {
      await expectAdmitted([WRONG_SELECTOR]);
      return failedOpenCount(await metrics(), 'services.') > before;
    });
    await expectAdmitted(ALWAYS_ALLOWED);
    expect(await dryRun('create -f-', daemonSet('coredns', IMAGE, 'kube-dns'))).toMatchObject({
      result: 'admitted',
    });
    expect(await dryRun(`set image deployment/coredns coredns=${COREDNS_REPOSITORY}:v1.12.2`)).toMatchObject({
      message: expect.stringContaining('failed calling webhook "changes.coredns-guard.io"'),
    });
    await uninstall(plane, { helm });
  });

  describe('with the guard up', () => {
    let guard: Guard;

    const warned = (rule: string) => ({
      result: 'admitted',
      warnings: expect.arrayContaining([expect.stringContaining(`[${rule}]`)]),
    });

    beforeAll(async () => {
      await install(plane, { chart: plane.file('0.2.0') });
      await install(plane, {}, '--reuse-values');
      guard = await startInstalledGuard(plane);
    });
    afterAll(() => guard?.stop());

    it('blocks no deletion or scaling', () => expectAdmitted(ALWAYS_ALLOWED));

    it('denies a Service that selects no CoreDNS', async () => {
      expect(await dryRun(WRONG_SELECTOR)).toMatchObject({
        result: 'denied',
        message: expect.stringContaining('[dns-service]'),
      });
    });

    it.each(REMOVALS)('warns of: %s', async (command) => {
      expect(await dryRun(command)).toMatchObject(warned('dns-removal'));
    });

    it('warns of a NetworkPolicy that cuts CoreDNS off', async () => {
      expect(await dryRun('create -f-', networkPolicy('deny-all', {}))).toMatchObject(
        warned('network-policy'),
      );
    });

    it("fills in a DaemonSet's empty tag", async () => {
      const { stdout } = await kubectl(
        'create -f- -ojson',
        daemonSet('coredns', COREDNS_REPOSITORY, 'kube-dns'),
      );
      expect(stdout).toContain(`"${IMAGE}"`);
    });

    it('is not called for unrelated writes', async () => {
      const before = await callCount(plane);
      const settings = { ...corednsConfigMap({ 'config.yaml': '' }), metadata: named('settings') };
      const objects = [service('other', 80), daemonSet('agent', 'agent:1', 'agent'), settings];
      expect(await dryRun('create -f-', objects)).toMatchObject({ result: 'admitted' });
      await expectAdmitted([
        'scale deployment/coredns --replicas=3',
        `scale deployment/${RELEASE} --replicas=0`,
      ]);
      expect(await callCount(plane)).toBe(before);
      await expectAdmitted(['delete networkpolicy/web']);
      expect(await callCount(plane)).toBe(before + 1);
    });

    it('keeps its record in the Lease, and an upgrade leaves that alone', async () => {
      const record = async () =>
        (
          await plane.mustRequest(
            `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${RELEASE}-record`,
          )
        ).metadata.annotations['coredns-guard.io/record'];
      const setImage = ['set', 'image', 'deployment/coredns', `coredns=${COREDNS_REPOSITORY}:v1.12.2`];
      await plane.mustKubectl(['-n', 'kube-system', ...setImage]);
      const before = await record();
      expect(JSON.parse(before).reservation.object.name).toBe('coredns');
      // The webhooks were pointed elsewhere by hand, which Helm would take for a conflict.
      for (const path of CONFIGURATIONS) await plane.mustRequest(path, { method: 'DELETE' });
      await install(plane, {}, '--reuse-values');
      expect(await record()).toBe(before);
    });

    it('is refused no read', async () => {
      // Every other client here is an administrator.
      const results = (await metrics()).match(/(?<=^authorization_attempts_total\{result=")[^"]+/gm);
      expect(results).toEqual(['allowed']);
    });

    it('uninstalls', async () => {
      await uninstall(plane);
      for (const path of CONFIGURATIONS) expect((await plane.request(path)).status).toBe(404);
    });
  });
});
