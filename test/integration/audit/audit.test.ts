import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE, startGuard } from '../../../scripts/lab/guard.js';
import { send } from '../../../scripts/lab/http.js';
import {
  COREDNS_REPOSITORY,
  corednsConfigMap,
  corednsDeployment,
  corefile,
  grant,
} from '../../../scripts/lab/objects.js';
import { run } from '../../../scripts/lab/process.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { render } from '../../support/chart.js';
import { tenantControlPlane } from '../../support/control-planes.js';
import {
  expectAdmitted,
  expectDenied,
  expectWarned,
  image,
  running,
  useControlPlane,
} from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { prometheusOn } from '../../support/lab-prometheus.js';
import { dashboardReadings } from './dashboard.js';
import { fleetAround } from './fleet.js';
import { reportCrd } from './report-crd.js';
import { inLongRun } from '../../support/long-run.js';

const SERVICE = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'kube-dns', namespace: 'kube-system' },
  spec: { selector: { 'k8s-app': 'kube-dns' }, ports: [{ port: 53, protocol: 'UDP' }] },
};
const GUARD_ACCOUNT = 'system:serviceaccount:kube-system:coredns-guard';
const PATIENCE = { timeout: 30_000 };

const describeOnCluster = await describeWith(...controlPlanePrograms(), 'helm4', 'prometheus');

describeOnCluster('the audit, Events and status', () => {
  const kubernetesVersion = '1.32.3';
  const { plane, guarded } = useControlPlane(
    { users: { reader: [], [GUARD_ACCOUNT]: [] } },
    { kubernetesVersion },
  );

  async function events(text) {
    const { items } = await plane().mustRequest('/api/v1/namespaces/kube-system/events');
    return items.filter(
      ({ source, message }) => source.component === 'coredns-guard' && message.includes(text),
    );
  }
  const firstEvent = (text) => waitFor(`an Event with ${text}`, async () => (await events(text))[0]);

  async function status(...flags) {
    const cluster = ['--kubeconfig', plane().kubeconfig, '--kubernetes-version', kubernetesVersion];
    const { code, stdout } = await run(process.execPath, [GUARD_BUNDLE, 'status', ...cluster, ...flags]);
    return { code, stdout, json: () => JSON.parse(stdout) };
  }

  it('records a denial once, a default, and no dry run', async () => {
    const cluster = await guarded({ live: running(image('1.10.1')) });
    expectDenied(
      await cluster.apply(corednsDeployment(image('1.13.2')), '--dry-run=server'),
      'version-match',
    );
    for (let retry = 0; retry < 3; retry++)
      expectDenied(await cluster.apply(corednsDeployment(image('1.13.1'))), 'version-match');
    expectAdmitted(await cluster.apply(corednsDeployment(COREDNS_REPOSITORY)));

    expect(await firstEvent('Filled in')).toMatchObject({ reason: 'Defaulted', type: 'Normal' });
    const { uid } = await cluster.deployment();
    expect(await firstEvent('1.13.1')).toMatchObject({
      reason: 'Denied',
      type: 'Warning',
      involvedObject: { kind: 'Deployment', uid },
    });
    // The retries may straddle two windows of de-duplication.
    expect((await events('1.13.1')).length).toBeLessThan(3);
    expect(await events('1.13.2')).toEqual([]);
  });

  it('reports what break-glass let in, as an Event, in the metrics and in status', async () => {
    const cluster = await guarded({ live: running(image('1.11.3')) });
    const annotations = { 'coredns-guard.io/break-glass': 'outage 42' };
    expectAdmitted(await cluster.apply(corednsDeployment(image('1.14.2'), { annotations })));

    expect(await firstEvent('Break-glass: "outage 42"')).toMatchObject({
      reason: 'Drift',
      message: expect.stringContaining('[version-match]'),
    });
    const { text } = await send(`${cluster.guard.opsUrl}/metrics`);
    expect(text).toContain('coredns_guard_findings{rule="version-match",severity="deny"} 1');
    expect(text).toContain(
      'coredns_guard_running_version_info{namespace="kube-system",name="coredns",version="1.14.2"} 1',
    );
    expect(text).toContain('coredns_guard_expected_version_info{version="1.11.3",origin="kubeadm"} 1');

    const { code, json } = await status('--output', 'json');
    expect([code, json()]).toMatchObject([
      1,
      {
        healthy: false,
        webhook: { state: 'enforcing' },
        findings: [{ rule: 'version-match', severity: 'deny' }],
        breakGlass: [{ reason: 'outage 42' }],
      },
    ]);
  });

  it.each([
    ['enforce', running(image('1.11.3')), 0, 'enforcing'],
    ['warn', running(image('1.11.3')), 1, 'warning'],
    ...inLongRun(['enforce', [], 0, 'enforcing'], ['audit', running(image('1.11.3')), 1, 'not enforcing']),
  ])('status, case %#: in %s mode', async (mode, live, code, state) => {
    const cluster = await guarded({ live, policy: { mode } });
    expect(await status()).toMatchObject({
      code,
      stdout: expect.stringMatching(new RegExp(`^Webhook: +${state}\\.`, 'm')),
    });
    if (live.length > 0) expect((await cluster.deployment()).generation).toBe(1);
  });

  it('status tells a webhook that is down from one that denies', async () => {
    const cluster = await guarded({ live: running(image('1.11.3')) });
    await cluster.guard.stop();
    const { code, json } = await status('--output', 'json');
    expect([code, json().webhook.state]).toEqual([1, 'down']);
  });

  /** Objects that no scene clears away. */
  async function keepForThisTest(...input) {
    await plane().mustKubectl(['apply', '-f', '-'], { input });
    onTestFinished(
      async () =>
        void (await plane().mustKubectl(['delete', '--grace-period=0', '--force', '-f', '-'], { input })),
    );
  }

  it('names the writer of a warned write once, and counts no dry run as a denial', async () => {
    const cluster = await guarded({ live: running(image('1.11.3')) });
    const input = corednsConfigMap(corefile().replace('forward . /etc/resolv.conf', ''));
    expectWarned(await cluster.apply(input), '[outside-dns]');
    expectAdmitted(await cluster.kubectl(['annotate', 'configmap/coredns', 'synced=again']));
    expect(await firstEvent('[outside-dns]')).toMatchObject({
      reason: 'Warned',
      message: expect.stringContaining('Write reported as by admin'),
    });

    expect((await status()).code).toBe(0);
    expect(cluster.guard.logs().filter(({ msg }) => msg === 'warned')).toMatchObject([
      { user: 'admin', rules: ['outside-dns'] },
    ]);
    const { text } = await send(`${cluster.guard.opsUrl}/metrics`);
    expect(text).toContain('{webhook="validate",decision="denied"} 0');
    expect(text).toContain('{webhook="validate",decision="dry-run"} 1');
    expect(text).not.toMatch(/decisions_total.*severity="deny"\} [^0]/);
  });

  it('status judges the cluster and its tenants by the installed policy, or by chart values', async () => {
    await guarded({ live: running(image('1.13.1')) });
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await keepForThisTest({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'tenantcontrolplanes.kamaji.clastix.io' },
      spec: {
        group: 'kamaji.clastix.io',
        scope: 'Namespaced',
        names: { kind: 'TenantControlPlane', plural: 'tenantcontrolplanes' },
        versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
      },
    });
    await plane().mustKubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    await keepForThisTest(
      tenantControlPlane('v1.32.3', { imageRepository: 'registry.k8s.io/coredns', imageTag: 'v1.8.0' }),
    );
    const policy = { version: { match: 'newer' }, controlPlanes: { kamaji: true } };
    await keepForThisTest((await render({ namespace: 'default', values: { policy } })).one('ConfigMap'));

    const installed = (await status('-o', 'json')).json();
    expect(installed).toMatchObject({
      cluster: 'lab',
      guard: { installed: null, command: manifest.version },
    });
    expect(installed.policy).toMatchObject({
      origin: 'installed',
      source: 'ConfigMap/default/coredns-guard',
    });
    const denied = installed.findings
      .filter(({ severity }) => severity === 'deny')
      .map(({ object }) => object);
    expect([...new Set(denied)]).toEqual(['TenantControlPlane/default/tenant']);

    const values = plane().file('values.yaml');
    writeFileSync(values, 'replicas: 3\npolicy:\n  version: {match: newer}\n');
    expect(await status('--policy', values)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/values.yaml \(from --policy.*Not checked: TenantControlPlane objects/s),
    });
  });

  it('status --audit-only tells a reader in warn mode what the pods run, and when none is ready', async () => {
    const resources = [
      'configmaps',
      'services',
      'pods',
      'events',
      'deployments',
      'daemonsets',
      'endpointslices',
      'networkpolicies',
    ];
    const view = grant('reader', { kind: 'User', name: 'reader' }, [
      { apiGroups: ['*'], resources, verbs: ['get', 'list'] },
    ]);
    await guarded({ live: [...running(image('1.11.3')), SERVICE], policy: { mode: 'warn' } });
    const { metadata, spec } = corednsDeployment(image('1.11.1')).spec.template;
    const place = { name: 'dns', namespace: 'kube-system' };
    await keepForThisTest(
      ...view,
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...place, name: 'coredns' } },
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { ...metadata, ...place },
        spec: { ...spec, nodeName: 'one' },
      },
    );
    const setPod = (state, ready) =>
      plane().mergePatch('/api/v1/namespaces/kube-system/pods/dns/status', {
        status: {
          conditions: [{ type: 'Ready', status: ready }],
          containerStatuses: [{ name: 'coredns', state }],
        },
      });
    const asReader = () => status('--audit-only', '--kubeconfig', plane().kubeconfigOf('reader'));

    await setPod({ waiting: { reason: 'ImagePullBackOff' } }, 'False');
    expect(await asReader()).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/DNS is down.*ImagePullBackOff/),
    });

    await setPod({ running: {} }, 'True');
    await keepForThisTest({
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { ...place, labels: { 'kubernetes.io/service-name': 'kube-dns' } },
      addressType: 'IPv4',
      endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: true } }],
    });
    const { code, stdout } = await asReader();
    expect(stdout).toMatch(/^Running: +\S+v1.11.1 .*1 of 2 ready/m);
    expect(stdout).toMatch(/^Not checked: CoreDNS's permissions/m);
    expect(code, stdout).toBe(0);
  });

  it('status --all-contexts gives each context a row, whatever becomes of the others', async () => {
    await guarded({ live: running(image('1.13.1')), policy: { version: { match: 'newer' } } });
    const values = { policy: { version: { match: 'newer' } }, image: { tag: '0.0.7' } };
    const chart = await render({ namespace: 'default', values });
    await keepForThisTest(chart.one('ConfigMap'), chart.one('Deployment'));
    const { kubeconfigOf, mostAtOnce } = await fleetAround(plane());
    const all = (contexts, ...flags) =>
      status('--all-contexts', '--kubeconfig', kubeconfigOf(contexts), ...flags);

    const [mixed, text] = await Promise.all([
      all(['silent', 'closed', 'dangling', 'stuck-plugin', 'real'], '--timeout=8', '-o', 'json'),
      all(['closed', 'real'], '--distribution=k3s'),
    ]);
    const failed = (cluster, cause) => ({ cluster, healthy: false, error: expect.stringContaining(cause) });
    const real = { cluster: 'real', healthy: true, guard: { installed: '0.0.7', command: manifest.version } };
    expect([mixed.code, mixed.json()]).toMatchObject([
      1,
      {
        healthy: false,
        clusters: [
          failed('silent', 'within 8 s'),
          failed('closed', 'ECONNREFUSED'),
          failed('dangling', 'no cluster for the context'),
          failed('stuck-plugin', 'within 8 s'),
          { ...real, policy: { origin: 'installed' }, webhook: { state: 'enforcing' } },
        ],
      },
    ]);
    expect(text.stdout).toMatch(
      /^closed +unreachable +-.*\nreal +healthy +\S+ +1.13.1 +0.0.7 +installed +enforcing +0 /m,
    );
    expect(text.stdout).toMatch(/^closed: .*ECONNREFUSED.*up and reachable.*\nHealthy: 1 of 2/m);

    const [audited, strict, single, crowd, both] = await Promise.all([
      all(['real'], '--audit-only'),
      all(['real'], '--policy', '/dev/null'),
      status('--distribution=k3s'),
      all(
        Array.from({ length: 10 }, (_, index) => `crowd-${index}`),
        '--timeout=3',
        '-o',
        'json',
      ),
      all(['real'], '--context=real'),
    ]);
    expect(audited).toMatchObject({ code: 0, stdout: expect.stringMatching(/installed +unknown/) });
    expect(strict).toMatchObject({ code: 1, stdout: expect.stringContaining('real: breaks version-match.') });
    expect(single.stdout).toMatch(/\(k3s\)\nPolicy: .*installed/);
    expect([crowd.json().clusters.length, mostAtOnce()]).toEqual([10, 8]);
    expect(both).toMatchObject({ code: 2, stdout: '' });
  });

  it.each([
    ['openreports.io', 'v1alpha1', 'Report'],
    ...inLongRun(['wgpolicyk8s.io', 'v1alpha2', 'PolicyReport']),
  ])(
    "two replicas with the chart's rights keep one %s report, and write only changes",
    async (group, version, kind) => {
      const crd = reportCrd(group, version, kind);
      const { all } = await render();
      await keepForThisTest(
        crd,
        ...['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'].flatMap(all),
      );
      await plane().mustKubectl(['wait', '--for=condition=Established', 'crd', '--all']);
      const replica = {
        kubernetesVersion,
        kubeconfig: plane().kubeconfigOf(GUARD_ACCOUNT),
        args: ['--report=coredns-guard', '--audit-interval=1'],
      };
      const cluster = await guarded({ ...replica, live: running(image('1.13.1')) });
      const second = await startGuard(replica);
      onTestFinished(() => second.stop());

      const { plural } = crd.spec.names;
      const reports = async () => (await plane().mustRequest(`/apis/${group}/${version}/${plural}`)).items;
      const versionMatch = async () =>
        (await reports()).flatMap(({ results }) => results.filter(({ rule }) => rule === 'version-match'));
      const resources = [
        { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'kube-system', name: 'coredns' },
      ];
      await expect
        .poll(versionMatch, PATIENCE)
        .toMatchObject([
          { result: 'fail', severity: 'high', message: expect.stringContaining('1.13.1'), resources },
        ]);

      expectAdmitted(await cluster.apply(corednsDeployment(image('1.11.3'))));
      await expect.poll(versionMatch, PATIENCE).toMatchObject([{ result: 'pass', resources }]);
      const [report] = await reports();
      expect(report).toMatchObject({ metadata: { namespace: 'kube-system' }, summary: { fail: 0 } });

      const calls = async () =>
        (await plane().request('/metrics')).text.match(
          new RegExp(`^apiserver_request_total.*resource="${plural}".*`, 'gm'),
        );
      async function staysQuietForTwoAudits() {
        const before = await calls();
        expect(before).not.toBeNull();
        await sleep(2500);
        expect(await calls()).toEqual(before);
      }
      await vi.waitFor(staysQuietForTwoAudits, PATIENCE);
      expect((await reports())[0].metadata.resourceVersion).toBe(report.metadata.resourceVersion);
    },
  );

  it('a deleted Service gives an Event, the shipped alert, a red dashboard and exit 1, until it is back', async () => {
    const cluster = await guarded({ live: [...running(image('1.11.3')), SERVICE] });
    const chart = await render({
      values: { prometheusRule: { enabled: true }, dashboard: { enabled: true } },
    });
    const { alerts, ask } = await prometheusOn(cluster.guard.opsUrl, chart.one('PrometheusRule').spec);
    const { data } = chart.all('ConfigMap').find(({ metadata }) => metadata.labels.grafana_dashboard === '1');
    const dashboard = () => dashboardReadings(JSON.parse(data['coredns-guard.json']), ask);
    await expect
      .poll(dashboard, PATIENCE)
      .toMatchObject({ 'Cluster DNS': { value: 0 }, 'Audit findings': {} });
    await expect.poll(alerts, PATIENCE).toEqual([]);
    expectDenied(await cluster.apply(corednsDeployment(image('1.13.1'))), 'version-match');

    expectAdmitted(await cluster.kubectl(['delete', 'service', 'kube-dns']));
    expect(await firstEvent('DNS is down: Service')).toMatchObject({ reason: 'Outage', type: 'Warning' });
    await expect.poll(alerts, PATIENCE).toEqual([{ alertname: 'CorednsOutage', severity: 'critical' }]);
    const between = (least, most) => expect.toSatisfy((value) => value > least && value < most);
    await expect.poll(dashboard, PATIENCE).toEqual({
      'Cluster DNS': { value: 1 },
      'DNS query': { value: -1 },
      'Out of policy': { value: 0 },
      'Replicas up': { value: 1 },
      'Certificate expires in': { value: between(86_400, 1e9) },
      'Snapshot age': { value: between(-1, 60) },
      'Running CoreDNS': { '1.11.3 (kube-system/coredns)': 1 },
      'Expected CoreDNS': { '1.11.3 (kubeadm)': 1 },
      'Audit findings': { 'dns-outage (deny)': 1 },
      'Writes with findings': expect.objectContaining({ 'version-match (deny)': between(0, 3) }),
      Reviews: expect.objectContaining({ denied: between(0, 3), error: 0 }),
      'Time to answer': { median: between(0, 6), '99th percentile': between(0, 6) },
    });
    expect((await status()).code).toBe(1);

    expectAdmitted(await cluster.apply(SERVICE));
    expect((await status()).code).toBe(0);
    await expect.poll(alerts, PATIENCE).toEqual([{ alertname: 'CorednsWasDown', severity: 'warning' }]);
  });
});
