import { printable } from '../../text/printable.js';
import type { ImageCopy, Plan, Start, Step, Waypoint } from '../../upgrade/plan/types.js';

const LONGEST_LINE = 2000;

const indented = (lines: readonly string[], width: number): string[] =>
  lines.map((line) => ' '.repeat(width) + line);

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length === 0 ? [] : ['', `${title}:`, ...indented(lines, 2)];

function describeStart({ server, version, image, assumed }: Start): string {
  const name =
    server === 'kube-dns'
      ? 'kube-dns, which CoreDNS succeeds'
      : `CoreDNS ${version ?? 'of an unknown version'}`;
  return `${name}${image === null ? '' : `, ${printable(image)}`} (${assumed ? 'assumed' : 'running'})`;
}

function describeStop({ version, reason, image, keepsNewer }: Waypoint): string {
  const stays = keepsNewer
    ? `; ${printable(image ?? 'the running image')} is newer and accepted, so it stays`
    : '';
  return `CoreDNS ${version} (${reason})${stays}`;
}

function routeLines({ current, route }: Plan): string[] {
  const rows = [
    [current.kubernetes, describeStart(current)] as const,
    ...route.map((stop) => [stop.kubernetes, describeStop(stop)] as const),
  ];
  const width = Math.max(...rows.map(([kubernetes]) => kubernetes.length));
  return rows.map(([kubernetes, coredns]) => `${kubernetes.padEnd(width)}  ${coredns}`);
}

function describeCopy({ source, destination }: ImageCopy): string {
  if (source === destination) return printable(destination);
  return `${printable(destination)}, from ${source === null ? "its builder's registry" : printable(source)}`;
}

/** A Corefile is the cluster's text, and must not drive the terminal. Its tabs are kept. */
function diffLines(diff: string): string[] {
  const shown = (line: string) => line.replace(/[^\t]+/g, (text) => printable(text, LONGEST_LINE));
  return diff.split(/\r?\n/).slice(0, -1).map(shown);
}

function stepLines(step: Step, index: number): string[] {
  const number = `${index + 1}. `;
  const details = [
    ...diffLines(('diff' in step ? step.diff : undefined) ?? ''),
    ...(step.commands ?? []).map((command) => `$ ${command}`),
    ...step.warnings.map((warning) => `Warning: ${warning}`),
  ];
  const verdict = step.admitted === false ? ' DENIED: see the blockers.' : '';
  return [number + step.description + verdict, ...indented(details, number.length)];
}

const ADVISORY_LABELS = { now: 'Ends with this upgrade', after: 'Begins with this upgrade', both: 'Stays' };

function advisoryLines({ advisories }: Plan): string[] {
  const lines = advisories.map(
    ({ when, id, text }) => `- ${ADVISORY_LABELS[when]}: ${when === 'now' ? printable(id) : text}`,
  );
  return [...new Set(lines)];
}

function verdictOf({ blockers, steps }: Plan): string {
  if (blockers.length > 0)
    return `Blocked: ${blockers.length} ${blockers.length === 1 ? 'thing' : 'things'} to settle first.`;
  const writes = steps.some(({ admitted }) => admitted !== undefined);
  return writes
    ? 'No blockers: in this order, every write is admitted.'
    : 'No blockers, and CoreDNS needs no change.';
}

export function planText(plan: Plan): string[] {
  const { current, target, mirror, steps, blockers, warnings } = plan;
  const hasBodies = steps.some((step) => step.action === 'apply' || 'diff' in step);
  return [
    `Kubernetes ${current.kubernetes} to ${target.kubernetes}`,
    ...indented(routeLines(plan), 2),
    ...section('Images to mirror', mirror.map(describeCopy)),
    ...section('Steps', steps.flatMap(stepLines)),
    ...(hasBodies ? ['', 'With --output json, each step holds its patch or manifests.'] : []),
    ...section(
      'Warnings',
      warnings.map((warning) => `- ${warning}`),
    ),
    ...section('Advisories', advisoryLines(plan)),
    ...section(
      'Blockers',
      blockers.map(({ rule, kubernetes, message }) => `- On ${kubernetes}: [${rule}] ${message}`),
    ),
    '',
    verdictOf(plan),
  ];
}
