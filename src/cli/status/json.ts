import manifest from '../../../package.json' with { type: 'json' };
import type { AuditReport } from '../../audit/report.js';
import { objectKey } from '../../kube/types.js';
import type { ClusterStatus } from './cluster.js';
import { currentQuery, imageCounts } from './pods.js';

const podsJson = ({ observed }: AuditReport) =>
  [...(observed?.rollouts ?? [])].flatMap(([object, { pods = [] }]) =>
    pods.map(({ name, image, isReady, corefile, obstacle }) => ({
      name,
      object,
      image: image ?? null,
      ready: isReady,
      corefile: corefile?.state ?? null,
      detail: corefile?.detail ?? obstacle?.reason ?? null,
    })),
  );

export function asJson(status: ClusterStatus) {
  const { cluster, guardVersion, healthy, policy, report, webhook, recovery, advisories, unchecked } = status;
  const { resolution, running, findings, breakGlass, observed, tenants } = report;
  return {
    cluster: cluster ?? null,
    healthy,
    guard: { installed: guardVersion ?? null, command: manifest.version },
    kubernetes: resolution.kubernetes.text,
    policy: {
      origin: policy.origin,
      source: policy.source ?? null,
      mode: policy.settings.mode,
      lastGood: policy.isLastGood === true,
    },
    expected: { version: resolution.version, origin: resolution.origin, accepted: resolution.accepted.range },
    running: running.map(({ workload, image }) => ({
      object: objectKey(workload),
      image: image.text ?? null,
      version: image.version ?? null,
      pods: imageCounts(workload, report) ?? null,
    })),
    pods: podsJson(report),
    dns: {
      service: observed?.service ? objectKey(observed.service) : null,
      readyEndpoints: observed?.endpoints?.ready ?? null,
      queryAnswered: currentQuery(report)?.isAnswered ?? null,
      failedNames: observed?.failedNames ?? null,
    },
    tenants: tenants.map(objectKey),
    webhook,
    recovery,
    advisories,
    findings: findings.map(({ rule, severity, place, message }) => ({
      rule,
      severity,
      object: objectKey(place.object),
      message,
    })),
    exceptions: report.exceptions,
    breakGlass: breakGlass.map(({ object, reason }) => ({ object: objectKey(object), reason })),
    unchecked,
  };
}
