// Renders a release with the user's own Helm. It reads no cluster, and writes nothing beside the chart.
import { parse, resolve } from 'node:path';
import { entryOf } from '../../text/maps.js';
import { type ProgramRun, runProgram } from '../subprocess.js';
import { textAt } from '../yaml-text.js';
import type { ChartReference, HelmRelease } from './releases.js';
import { flattened } from './values.js';

export interface ChartOptions {
  /** A folder or an archive that stands for CoreDNS's chart. */
  readonly chart?: string | undefined;
  readonly fetchCharts?: boolean | undefined;
}

const ADDRESS = /^(?:https?|oci):\/\//;

/** Helm's arguments for a chart in its repository. Undefined if the files do not say where that is. */
export function remoteChart({ name, version, repository = '' }: ChartReference): string[] | undefined {
  const flags = [`--version=${textAt(version?.value) ?? ''}`];
  if (ADDRESS.test(name)) return [...flags, '--', name];
  if (repository.startsWith('oci://')) return [...flags, '--', `${repository.replace(/\/$/, '')}/${name}`];
  return ADDRESS.test(repository) ? [...flags, `--repo=${repository}`, '--', name] : undefined;
}

export const localChart = (path: string): string[] => ['--', resolve(path)];

// A base and its overlays, and both revisions, mostly render the same.
const fetched = new Map<string, ProgramRun>();

export function helmTemplate({ name, namespace, values }: HelmRelease, chart: readonly string[]): ProgramRun {
  const args = [
    'template',
    `--name-template=${name}`,
    `--namespace=${namespace}`,
    '--skip-tests',
    '--values=-',
    ...chart,
  ];
  const input = JSON.stringify(flattened(values));
  // Helm would take a folder of the chart's name for the chart.
  const run = () => runProgram('helm', args, { input, cwd: parse(process.cwd()).root });
  return chart[0] === '--' ? run() : entryOf(fetched, args.join('\0') + input, run);
}
