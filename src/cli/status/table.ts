// The text of `status --all-contexts`.
import { isDenial } from '../../policy/evaluate.js';
import { printable } from '../../text/printable.js';
import type { ClusterStatus } from './cluster.js';
import type { FleetRow } from './fleet.js';

const HEADINGS = 'CLUSTER STATUS KUBERNETES COREDNS GUARD POLICY WEBHOOK DENY WARN UNCHECKED'.split(' ');
const MAX_NOTE_LENGTH = 800;

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)];

function cellsOf({ cluster, status }: FleetRow): string[] {
  if (status === undefined) return [cluster, 'unreachable'];
  const { healthy, report, guardVersion, policy, webhook, unchecked } = status;
  const denials = report.findings.filter(isDenial).length;
  return [
    cluster,
    healthy ? 'healthy' : 'unhealthy',
    report.resolution.kubernetes.text,
    distinct(report.running.map(({ image }) => image.version ?? 'unknown')).join(',') || '-',
    guardVersion ?? '-',
    policy.origin,
    webhook.state,
    ...[denials, report.findings.length - denials, unchecked.length].map(String),
  ];
}

function whyUnhealthy({ report, webhook }: ClusterStatus): string {
  const rules = distinct(report.findings.filter(isDenial).map(({ rule }) => rule));
  return rules.length > 0 ? `breaks ${rules.join(', ')}.` : webhook.detail;
}

function noteOn(row: FleetRow): string[] {
  if (row.status?.healthy) return [];
  const reason = row.status ? whyUnhealthy(row.status) : row.error;
  return [`${printable(row.cluster)}: ${printable(reason, MAX_NOTE_LENGTH)}`];
}

/** The first row holds the headings. A cell that is missing shows as a dash. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const table = rows.map((cells) => cells.map((cell) => printable(cell)));
  const widths = (table[0] ?? []).map((_, column) =>
    Math.max(...table.map((cells) => cells[column]?.length ?? 0)),
  );
  return table.map((cells) =>
    widths
      .map((width, column) => (cells[column] ?? '-').padEnd(width))
      .join('  ')
      .trimEnd(),
  );
}

export function fleetTable(rows: readonly FleetRow[]): string[] {
  const lines = columns([HEADINGS, ...rows.map(cellsOf)]);
  const notes = rows.flatMap(noteOn);
  const hint = notes.length > 0 ? ' For the details of one: coredns-guard status --context NAME' : '';
  return [...lines, '', ...notes, `Healthy: ${rows.length - notes.length} of ${rows.length}.${hint}`];
}
