// When each shipped alert fires, by promtool's simulated clock. conda-forge's Prometheus has no promtool.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { scratchFolder } from '../../scripts/lab/cleanup.js';
import { run } from '../../scripts/lab/process.js';
import { whyUnavailable } from '../../scripts/lab/programs.js';
import { RELEASE, render } from '../support/chart.js';
import { describeUnless } from '../support/lab-programs.js';

const hasPromtool = (await run('promtool', ['--version'])).code === 0;
const describeAlerts = describeUnless(
  hasPromtool ? await whyUnavailable(['helm4']) : "promtool is not on PATH: install Debian's prometheus",
);

const job = `job="${RELEASE}"`;
const findings = (rule, severity) => `coredns_guard_findings{${job}, rule="${rule}", severity="${severity}"}`;
const durations = (le) => `coredns_guard_admission_duration_seconds_bucket{${job}, le="${le}"}`;
const EXPIRY = `coredns_guard_certificate_expiry_timestamp_seconds{${job}}`;
const API_SERVER = 'job="apiserver", instance="one"';
const FAILED_OPEN = `apiserver_admission_webhook_fail_open_count{${API_SERVER}, name="validate.coredns-guard.io"}`;
const FAILED_CLOSED = `apiserver_admission_webhook_rejection_count{${API_SERVER}, name="changes.coredns-guard.io", error_type="calling_webhook_error"}`;
const gauge = (name) => `coredns_guard_${name}{${job}}`;

/** One sample a minute. */
const HEALTHY = {
  [`up{${job}}`]: '1x30',
  [findings('dns-outage', 'deny')]: '0x30',
  [findings('dns-outage', 'warn')]: '1x30',
  [findings('corefile-lint', 'warn')]: '1x30',
  [`coredns_guard_admission_reviews_total{${job}, decision="denied"}`]: '0+1x30',
  [`coredns_guard_snapshot_age_seconds{${job}}`]: '5x30',
  [durations('1')]: '0+1x30',
  [durations('2.5')]: '0+1x30',
  [durations('+Inf')]: '0+1x30',
  [EXPIRY]: '31536000x30',
  [`up{${API_SERVER}}`]: '1x30',
  [FAILED_OPEN]: '3x30',
  [gauge('outages_total')]: '2x30',
  [gauge('dns_would_recover')]: '1x30',
  [gauge('policy_last_reload_successful')]: '1x30',
  [findings('stuck-rollout', 'warn')]: '1x30',
};

/** The alert, the minute at which it first fires, and the series that are not healthy. */
const FAULTS = [
  ['CorednsOutage', 1, { [findings('dns-outage', 'deny')]: '1x30' }],
  ['CorednsWasDown', 3, { [gauge('outages_total')]: '2x2 3x27' }],
  ['CorednsReloadRefused', 1, { [findings('refused-reload', 'deny')]: '1x30' }],
  ['CorednsRolloutStuck', 5, { [findings('stuck-rollout', 'deny')]: '1x30' }],
  ['CorednsUpstreamDead', 2, { [findings('dead-upstream', 'deny')]: '1x30' }],
  ['CorednsWouldNotRecover', 5, { [gauge('dns_would_recover')]: '0x30' }],
  ['CorednsGuardDown', 5, { [`up{${job}}`]: '0x30' }],
  ['CorednsGuardUnreachable', 1, { [FAILED_OPEN]: '3+1x30' }],
  ['CorednsOutOfPolicy', 15, { [findings('version-match', 'deny')]: '1x30' }],
  ['CorednsGuardPolicyRefused', 5, { [gauge('policy_last_reload_successful')]: '0x30' }],
  [
    'CorednsGuardErrors',
    1,
    { [`coredns_guard_admission_reviews_total{${job}, decision="error"}`]: '0+1x30' },
  ],
  ['CorednsGuardSlow', 16, { [durations('1')]: '0x30' }],
  ['CorednsGuardSnapshotStale', 5, { [`coredns_guard_snapshot_age_seconds{${job}}`]: '601+60x30' }],
  ['CorednsGuardCertificateExpiring', 15, { [EXPIRY]: '86400x30' }],
];

const firingAt = (minute, ...alerts) => ({
  expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
  eval_time: `${minute}m`,
  exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
});

const shippedRules = async () =>
  (await render({ values: { prometheusRule: { enabled: true } } })).one('PrometheusRule').spec;

async function promtoolSays(faulty, ...checks) {
  const folder = scratchFolder('promtool');
  onTestFinished(() => folder.remove());
  const inputs = Object.entries({ ...HEALTHY, ...faulty }).map(([series, values]) => ({ series, values }));
  const tests = [{ interval: '1m', input_series: inputs, promql_expr_test: checks }];
  writeFileSync(join(folder.path, 'rules.yaml'), stringify(await shippedRules()));
  writeFileSync(join(folder.path, 'test.yaml'), stringify({ rule_files: ['rules.yaml'], tests }));
  const { stdout, stderr } = await run('promtool', ['test', 'rules', 'test.yaml'], { cwd: folder.path });
  return stdout + stderr;
}

describeAlerts('the shipped alerts', () => {
  it('are silent on a healthy cluster with warnings and denials', async () => {
    expect(await promtoolSays({}, firingAt(30))).toContain('SUCCESS');
  });

  it.each(FAULTS)('%s fires alone, from minute %i', async (alert, minute, faulty) => {
    expect(await promtoolSays(faulty, firingAt(minute - 1), firingAt(minute, alert))).toContain('SUCCESS');
  });

  it('CorednsGuardUnreachable fires at the very first failure, and ends ten minutes later', async () => {
    const checks = [firingAt(11), firingAt(12, 'CorednsGuardUnreachable'), firingAt(23)];
    expect(await promtoolSays({ [FAILED_CLOSED]: '_x12 1x18' }, ...checks)).toContain('SUCCESS');
  });

  it('CorednsOutage gives way to CorednsWasDown, and no incident counts as drift', async () => {
    const repaired = { [findings('dns-outage', 'deny')]: '0 1x3 0x25', [gauge('outages_total')]: '2 3x29' };
    const checks = [firingAt(4, 'CorednsOutage'), firingAt(5, 'CorednsWasDown'), firingAt(12)];
    expect(await promtoolSays(repaired, ...checks)).toContain('SUCCESS');
    const stuck = { [findings('stuck-rollout', 'deny')]: '1x30' };
    expect(await promtoolSays(stuck, firingAt(30, 'CorednsRolloutStuck'))).toContain('SUCCESS');
  });

  it('are all tried here', async () => {
    const { groups } = await shippedRules();
    expect(groups.flatMap(({ rules }) => rules.map(({ alert }) => alert))).toEqual(
      FAULTS.map(([alert]) => alert),
    );
  });
});
