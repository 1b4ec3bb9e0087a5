// No label takes its value from a review, so callers cannot grow the series.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { DECISIONS, type Verdict } from '../admission/verdict.js';
import type { AuditReport } from '../audit/report.js';
import { RULE_IDS } from '../policy/rules/index.js';

export const WEBHOOKS = ['validate', 'mutate'] as const;
export type Webhook = (typeof WEBHOOKS)[number];

export interface MetricSources {
  audit(): AuditReport | undefined;
  snapshotAgeSeconds(): number;
  certificateExpiry(): Date | undefined;
  /** False while the policy's ConfigMap holds one that was refused. */
  readonly policyIsCurrent?: () => boolean;
}

const PREFIX = 'coredns_guard_';
const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5];
const MAX_RUNNING_SERIES = 20;

type Sample = readonly [labels: Record<string, string>, value: number];

const RULE_LABELS = RULE_IDS.flatMap((rule) => [
  { rule, severity: 'deny' },
  { rule, severity: 'warn' },
]);

function findingSamples(report: AuditReport | undefined): Sample[] {
  if (report === undefined) return [];
  return RULE_LABELS.map((labels) => [
    labels,
    report.findings.filter(({ rule, severity }) => rule === labels.rule && severity === labels.severity)
      .length,
  ]);
}

function runningSamples(report: AuditReport | undefined): Sample[] {
  return (report?.running ?? [])
    .slice(0, MAX_RUNNING_SERIES)
    .map(({ workload: { namespace, name }, image }) => [
      { namespace, name, version: image.version ?? 'unknown' },
      1,
    ]);
}

function querySamples(report: AuditReport | undefined): Sample[] {
  const observed = report?.observed;
  if (observed?.query === undefined) return [];
  return [
    [{ dns_service: `${observed.id.namespace}/${observed.id.name}` }, Number(observed.query.isAnswered)],
  ];
}

export class Metrics {
  readonly registry = new Registry();
  readonly #reviews = new Counter({
    name: `${PREFIX}admission_reviews_total`,
    help: 'Reviews answered.',
    labelNames: ['webhook', 'decision'],
    registers: [this.registry],
  });
  readonly #decisions = new Counter({
    name: `${PREFIX}decisions_total`,
    help: 'Reviews in which a rule had a finding.',
    labelNames: ['rule', 'severity'],
    registers: [this.registry],
  });
  readonly #duration = new Histogram({
    name: `${PREFIX}admission_duration_seconds`,
    help: "Time from a review's decoded body to its answer.",
    labelNames: ['webhook'],
    buckets: SECONDS,
    registers: [this.registry],
  });

  constructor(sources: MetricSources) {
    // A series that starts at zero lets increase() see the first event.
    for (const labels of RULE_LABELS) this.#decisions.inc(labels, 0);
    for (const webhook of WEBHOOKS) {
      this.#duration.zero({ webhook });
      for (const decision of [...DECISIONS, 'dry-run', 'error']) this.#reviews.inc({ webhook, decision }, 0);
    }
    this.#gauge('findings', 'Findings of the last audit.', ['rule', 'severity'], () =>
      findingSamples(sources.audit()),
    );
    new Counter({
      name: `${PREFIX}outages_total`,
      help: 'Outages that began, however short they were.',
      registers: [this.registry],
      collect() {
        this.reset();
        this.inc(sources.audit()?.outages ?? 0);
      },
    });
    this.#gauge(
      'dns_query_success',
      "Whether the last audit's DNS query was answered.",
      ['dns_service'],
      () => querySamples(sources.audit()),
    );
    this.#gauge('dns_would_recover', 'Whether DNS would come back if every DNS pod died now.', [], () => {
      const answer = sources.audit()?.recovery?.answer ?? 'unknown';
      return answer === 'unknown' ? [] : [[{}, Number(answer === 'yes')]];
    });
    this.#gauge(
      'running_version_info',
      'The CoreDNS of each guarded Deployment.',
      ['namespace', 'name', 'version'],
      () => runningSamples(sources.audit()),
    );
    this.#gauge('expected_version_info', 'The resolved default.', ['version', 'origin'], () => {
      const resolution = sources.audit()?.resolution;
      return resolution ? [[{ version: resolution.version, origin: resolution.origin }, 1]] : [];
    });
    this.#gauge('snapshot_age_seconds', 'Time since the cluster was last read in full.', [], () => [
      [{}, sources.snapshotAgeSeconds()],
    ]);
    this.#gauge('policy_last_reload_successful', 'Whether the stored policy is the one in force.', [], () => [
      [{}, Number(sources.policyIsCurrent?.() ?? true)],
    ]);
    this.#gauge('certificate_expiry_timestamp_seconds', 'When the serving certificate expires.', [], () => [
      [{}, (sources.certificateExpiry()?.getTime() ?? NaN) / 1000],
    ]);
  }

  countReview(webhook: Webhook, { decision, findings }: Verdict, isDryRun: boolean, seconds: number): void {
    // `status` and GitOps tools try writes that nobody means to make.
    const isTrial = isDryRun && findings.length > 0;
    this.#reviews.inc({ webhook, decision: isTrial ? 'dry-run' : decision });
    this.#duration.observe({ webhook }, seconds);
    if (isTrial || findings.length === 0) return;
    const distinct = new Map(findings.map(({ rule, severity }) => [rule + severity, { rule, severity }]));
    for (const labels of distinct.values()) this.#decisions.inc(labels);
  }

  countError(webhook: Webhook): void {
    this.#reviews.inc({ webhook, decision: 'error' });
  }

  #gauge(name: string, help: string, labelNames: readonly string[], samples: () => readonly Sample[]): void {
    const gauge = new Gauge({
      name: PREFIX + name,
      help,
      labelNames,
      registers: [],
      collect() {
        this.reset();
        // Without labels, a reset leaves a sample of zero.
        if (labelNames.length === 0) this.remove();
        for (const [labels, value] of samples()) this.set(labels, value);
      },
    });
    this.registry.registerMetric(gauge);
  }
}
