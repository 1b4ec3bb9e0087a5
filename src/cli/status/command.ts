import manifest from '../../../package.json' with { type: 'json' };
import type { AuditReport } from '../../audit/report.js';
import type { Workload } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import { runsPods } from '../../model/observations.js';
import type { RunningCoredns } from '../../model/running.js';
import { findingText } from '../../policy/finding.js';
import { InputError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson } from '../output.js';
import { type ClusterStatus, statusOfCluster, type UsedPolicy } from './cluster.js';
import type { FleetOptions, FleetRow } from './fleet.js';
import { fleetTable } from './table.js';

const MAX_LINE_LENGTH = 800;

export interface StatusOptions extends FleetOptions {
  readonly allContexts?: boolean;
  readonly output: 'text' | 'json';
}

/** The running pods, counted by image. Undefined if they were not read. */
function podsOf(workload: Workload, { observed }: AuditReport) {
  const pods = observed?.rollouts.get(objectKey(workload))?.pods?.filter(({ isRunning }) => isRunning);
  if (pods === undefined) return undefined;
  return [...new Set(pods.map(({ image }) => image))].map((image) => {
    const same = pods.filter((pod) => pod.image === image);
    return {
      image: image ?? null,
      running: same.length,
      ready: same.filter(({ isReady }) => isReady).length,
    };
  });
}

function asJson({ cluster, guardVersion, healthy, policy, report, webhook, unchecked }: ClusterStatus) {
  const { resolution, running, findings, breakGlass, observed, tenants } = report;
  return {
    cluster: cluster ?? null,
    healthy,
    guard: { installed: guardVersion ?? null, command: manifest.version },
    kubernetes: resolution.kubernetes.text,
    policy: { origin: policy.origin, source: policy.source ?? null, mode: policy.settings.mode },
    expected: { version: resolution.version, origin: resolution.origin, accepted: resolution.accepted.range },
    running: running.map(({ workload, image }) => ({
      object: objectKey(workload),
      image: image.text ?? null,
      version: image.version ?? null,
      pods: podsOf(workload, report) ?? null,
    })),
    dns: {
      service: observed?.service ? objectKey(observed.service) : null,
      readyEndpoints: observed?.endpoints?.ready ?? null,
      queryAnswered: observed?.query?.isAnswered ?? null,
    },
    tenants: tenants.map(objectKey),
    webhook,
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

function policyText({ origin, source = '', obstacle, settings }: UsedPolicy): string {
  if (origin === 'default')
    return `the defaults, since ${obstacle ? 'the installed one could not be used' : 'no installed one was found'}`;
  return `${printable(source)} (${origin === 'flag' ? 'from --policy' : 'installed'}, ${settings.mode} mode)`;
}

function runningTexts({ workload, image }: RunningCoredns, report: AuditReport): string[] {
  const key = objectKey(workload);
  const pods = podsOf(workload, report);
  if (pods === undefined || pods.length === 0)
    return [`${pods ? 'no pod' : 'not seen'}; the spec names ${printable(image.text ?? '')} (${key})`];
  return pods.map(
    (each) => `${printable(each.image ?? '')} (${key}, ${each.ready} of ${each.running} ready)`,
  );
}

const row = (label: string, text: string): string => `${`${label}:`.padEnd(13)}${text}`;

function serviceRows({ observed }: AuditReport): string[] {
  if (observed?.service === undefined) return [];
  const { id, endpoints, query } = observed;
  const ready = endpoints && runsPods(observed) ? `${endpoints.ready} ready` : 'not checked';
  return [row('Endpoints', `${ready} (${objectKey(id)})`), ...(query ? [row('Query', query.detail)] : [])];
}

function asText({ policy, report, webhook, unchecked }: ClusterStatus): string[] {
  const { resolution, running, findings, breakGlass, tenants } = report;
  const images = running.flatMap((each) => runningTexts(each, report));
  return [
    row('Kubernetes', `${resolution.kubernetes.text} (${resolution.distribution.name})`),
    row('Policy', policyText(policy)),
    row('Expected', `CoreDNS ${resolution.version}, ${resolution.reason}`),
    row('Accepted', resolution.accepted.description),
    ...(images.length > 0 ? images : ['no CoreDNS Deployment was found']).map((text) => row('Running', text)),
    ...serviceRows(report),
    ...(tenants.length > 0 ? [row('Tenants', `${tenants.length} checked`)] : []),
    row('Webhook', `${webhook.state.replace('-', ' ')}. ${webhook.detail}`),
    ...report.exceptions.map(({ rule, object, reason, until, expired }) =>
      row(
        'Exception',
        `${rule} on ${printable(object)}, ${expired ? 'ended on' : 'until'} ${until}: ${quoted(reason)}`,
      ),
    ),
    ...breakGlass.map(({ object, reason }) =>
      row('Break-glass', `${quoted(reason)} on ${objectKey(object)}`),
    ),
    ...unchecked.map((text) => row('Not checked', printable(text, MAX_LINE_LENGTH))),
    row('Findings', findings.length === 0 ? 'none' : String(findings.length)),
    ...findings.map(
      (finding) => `  ${finding.severity} ${objectKey(finding.place.object)}: ${findingText(finding)}`,
    ),
  ];
}

const rowAsJson = (each: FleetRow) =>
  each.status ? asJson(each.status) : { cluster: each.cluster, healthy: false, error: each.error };

async function fleetStatus(options: StatusOptions): Promise<ExitStatus> {
  const rows = await (await import('./fleet.js')).statusOfFleet(options);
  const healthy = rows.every((each) => each.status?.healthy);
  if (options.output === 'json') printJson({ healthy, clusters: rows.map(rowAsJson) });
  else print(...fleetTable(rows));
  return healthy ? EXIT.fine : EXIT.denied;
}

export async function status(options: StatusOptions): Promise<ExitStatus> {
  if (options.allContexts) return fleetStatus(options);
  if (options.timeout !== undefined)
    throw new InputError('--timeout is the time for each cluster of --all-contexts. Add that, or drop it.');
  const found = await statusOfCluster(options);
  if (options.output === 'json') printJson(asJson(found));
  else print(...asText(found));
  return found.healthy ? EXIT.fine : EXIT.denied;
}
