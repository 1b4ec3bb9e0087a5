// What can be told of a chart without Helm.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import valid from 'semver/functions/valid.js';
import type { Settings } from '../../settings/schema.js';
import { FileFinder } from '../files.js';
import { sourceAt } from '../kustomize/kustomization.js';
import { isDnsTemplate, looksLikeChartValues } from '../sniff.js';
import { Unreadable } from '../source.js';
import { documentsIn, textAt } from '../yaml-text.js';
import type { KnownChart } from './defaults.js';
import type { ChartReference, ReleaseInputs } from './releases.js';
import { fieldAt, inFile, type SetValue, type Values } from './values.js';
import { type AppVersion, appVersionOf } from './version.js';

export interface Chart {
  readonly known: KnownChart | undefined;
  readonly app: AppVersion;
  /** The rest is for a chart whose folder is at hand. This is its Chart.yaml. */
  readonly file: SetValue | undefined;
  readonly values: Values;
  readonly hasDnsTemplates: boolean;
}

/** From a name, a path, or the address of an archive. */
export function knownChart(name: string): KnownChart | undefined {
  if (!/(?:^|[/-])coredns(?:-chart|-v?\d[\w.+-]*\.tgz)?\/?$/.test(name)) return undefined;
  return name.includes('rke2-coredns') ? 'rke2' : 'official';
}

function hasDnsTemplates(chart: string, settings: Settings): boolean {
  const folder = join(chart, 'templates');
  const files = existsSync(folder) ? new FileFinder([folder]).files : [];
  return files.some(({ path }) => isDnsTemplate(sourceAt(path)?.text ?? '', settings));
}

function chartElsewhere(reference: ChartReference): Chart {
  const known = knownChart(reference.name);
  // RKE2's release decides its chart.
  const app = known === 'official' ? appVersionOf(reference) : { version: undefined, isGuess: true };
  return { known, app, file: undefined, values: [], hasDnsTemplates: false };
}

export function chartOf(reference: ChartReference, { readFile }: ReleaseInputs, settings: Settings): Chart {
  const { path } = reference;
  const source = path === undefined ? undefined : readFile(join(path, 'Chart.yaml'));
  const documents = source ? documentsIn(source) : [];
  const file = documents instanceof Unreadable ? undefined : documents[0] && fieldAt(documents[0]);
  if (path === undefined || file === undefined) return chartElsewhere(reference);
  const own = readFile(join(path, 'values.yaml'));
  const version = textAt(file.value, 'appVersion');
  return {
    // A chart that only wraps the official one is often named like it.
    known: own && looksLikeChartValues(own.text) ? knownChart(textAt(file.value, 'name') ?? '') : undefined,
    app: {
      version,
      isGuess: version === undefined,
      chartVersion: valid(textAt(file.value, 'version')) ?? undefined,
    },
    file,
    values: own ? inFile(own, 'values.yaml', file) : [],
    hasDnsTemplates: hasDnsTemplates(path, settings),
  };
}
