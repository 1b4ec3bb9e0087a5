import { corefileText } from '../../audit/pod-corefiles.js';
import type { AuditReport } from '../../audit/report.js';
import { objectKey } from '../../kube/types.js';
import { type ObservedPod, podsOf, runsPods } from '../../model/observations.js';
import type { RunningCoredns } from '../../model/running.js';
import { findingText } from '../../policy/finding.js';
import type { Settings } from '../../settings/schema.js';
import { printable, quoted } from '../../text/printable.js';
import type { UsedPolicy } from '../policy.js';
import type { ClusterStatus } from './cluster.js';
import { currentQuery, imageCounts } from './pods.js';

const MAX_LINE_LENGTH = 800;
const MAX_POD_ROWS = 20;

function policyText({ origin, source = '', obstacle, isLastGood, settings }: UsedPolicy): string {
  if (origin === 'default')
    return `the defaults, since ${obstacle ? 'the installed one could not be used' : 'no installed one was found'}`;
  const used = `${printable(source)} (${origin === 'flag' ? 'from --policy' : 'installed'}, ${settings.mode} mode)`;
  return isLastGood
    ? `${used}. That is the last good one: the guard refused the present one, and its PolicyRefused Event says why.`
    : used;
}

function runningTexts({ workload, image }: RunningCoredns, report: AuditReport): string[] {
  const key = objectKey(workload);
  const pods = imageCounts(workload, report);
  if (pods === undefined || pods.length === 0)
    return [`${pods ? 'no pod' : 'not seen'}; the spec names ${printable(image.text ?? '')} (${key})`];
  return pods.map(
    (each) =>
      `${printable(each.image ?? '')} (${key}, ${each.ready} of ${Math.max(each.running, workload.replicas ?? 0)} ready)`,
  );
}

export const row = (label: string, text: string): string => `${`${label}:`.padEnd(13)}${text}`;

function podText({ name, isReady, isRunning, corefile, obstacle }: ObservedPod): string {
  const state = isRunning
    ? 'is not ready'
    : `does not run${obstacle ? ` (${printable(obstacle.reason)})` : ' yet'}`;
  const facts = [...(isReady ? [] : [state]), ...(corefile ? [corefileText(corefile)] : [])];
  return `${printable(name)} ${facts.join(', and ') || 'is ready'}`;
}

/** Those that need a look come first. */
function podRows({ observed }: AuditReport): string[] {
  const isFine = ({ isReady, corefile }: ObservedPod) => Number(isReady && corefile?.state === 'loaded');
  const pods = (observed ? podsOf(observed) : []).sort((a, b) => isFine(a) - isFine(b));
  const more = pods.length > MAX_POD_ROWS ? [`${pods.length - MAX_POD_ROWS} more are in --output json`] : [];
  return [...pods.slice(0, MAX_POD_ROWS).map(podText), ...more].map((text) => row('Pod', text));
}

function upstreamText(failed: number, { dns: { expect } }: Settings): string {
  if (expect.length === 0) return 'not asked, since dns.expect in the policy names none';
  return `${expect.length - failed} of ${expect.length} names in dns.expect got a reply`;
}

function serviceRows(report: AuditReport, settings: Settings): string[] {
  const { observed } = report;
  if (observed?.service === undefined) return [];
  const { id, endpoints, failedNames } = observed;
  const ready = endpoints && runsPods(observed) ? `${endpoints.ready} ready` : 'not checked';
  const query = currentQuery(report);
  return [
    row('Endpoints', `${ready} (${objectKey(id)})`),
    ...(query ? [row('Query', query.detail)] : []),
    ...(query && failedNames ? [row('Upstreams', upstreamText(failedNames.length, settings))] : []),
  ];
}

export function asText({
  policy,
  report,
  webhook,
  recovery,
  advisories,
  unchecked,
}: ClusterStatus): string[] {
  const { resolution, running, findings, breakGlass, tenants } = report;
  const images = running.flatMap((each) => runningTexts(each, report));
  return [
    row('Kubernetes', `${resolution.kubernetes.text} (${resolution.distribution.name})`),
    row('Policy', policyText(policy)),
    row('Expected', `CoreDNS ${resolution.version}, ${resolution.reason}`),
    row('Accepted', resolution.accepted.description),
    ...(images.length > 0 ? images : ['no CoreDNS Deployment was found']).map((text) => row('Running', text)),
    ...podRows(report),
    ...serviceRows(report, policy.settings),
    ...(tenants.length > 0 ? [row('Tenants', `${tenants.length} checked`)] : []),
    row('Comes back', `${recovery.answer}. ${printable(recovery.detail, MAX_LINE_LENGTH)}`),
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
    ...advisories.map(({ text }) => row('Advisory', printable(text, MAX_LINE_LENGTH))),
    ...unchecked.map((text) => row('Not checked', printable(text, MAX_LINE_LENGTH))),
    row('Findings', findings.length === 0 ? 'none' : String(findings.length)),
    ...findings.map(
      (finding) => `  ${finding.severity} ${objectKey(finding.place.object)}: ${findingText(finding)}`,
    ),
  ];
}
