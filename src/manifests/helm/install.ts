// The objects of a release: from Helm where it and the chart are at hand, and from the model if not.
import { referenceOf } from '../../image/reference.js';
import { valueAt } from '../../kube/fields.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { imageOverride } from '../installed.js';
import { placeOf } from '../locate.js';
import { type Input, joined, NOTHING, skipping } from '../read.js';
import { isCorednsImage } from '../recognise.js';
import { variableIn } from '../variables.js';
import { textAt } from '../yaml-text.js';
import { type Chart, chartOf, knownChart } from './chart.js';
import { CHART_DEFAULTS } from './defaults.js';
import { modelled } from './modelled.js';
import { dependencyReleases, type HelmRelease, labelOf, type ReleaseInputs } from './releases.js';
import { type ChartOptions, helmTemplate, localChart, remoteChart } from './render.js';
import { inputOf } from './rendering.js';
import { fieldAt, flattened, inSetting, isSet, type Layer, lookUp, unreadAs, type Values } from './values.js';

export interface InstallContext extends ReleaseInputs, ChartOptions {
  readonly settings: Settings;
  /** Is told each folder of a chart that a release uses, and whether Helm rendered it. */
  readonly onChart: (folder: string, isRendered: boolean) => void;
}

/** A part of the image that the sync fills in is as good as out of sight. */
function withoutPlaceholders({ manifest, values }: HelmRelease): Values {
  const blanks = ['tag', 'repository'].flatMap((part): Layer[] => {
    const steps = ['image', part];
    const at = lookUp(values, steps)?.at;
    if (at === undefined || variableIn(textAt(at.value) ?? '', manifest) === undefined) return [];
    const standIn = { ...at, value: valueAt(CHART_DEFAULTS.official, steps) };
    return unreadAs(`the placeholder in image.${part}`, steps, standIn);
  });
  return [...blanks, ...values];
}

/** RKE2 passes the cluster's own domain and DNS address, whatever the values say. Its chart fails without the address. */
function withRke2Globals(values: Values, { manifest }: HelmRelease, { dns }: Settings): Values {
  const at = fieldAt(manifest);
  const global = (key: string, value: string | undefined) =>
    at && value !== undefined ? inSetting(`global.${key}`, { ...at, value }) : [];
  // Only NodeLocal DNSCache needs one, and RKE2's default might not be the Service's.
  const address = isSet(lookUp(values, ['nodelocal', 'enabled'])?.at.value) ? '10.43.0.10' : '';
  return [...global('clusterDomain', dns.clusterDomain), ...values, ...global('clusterDNS', address)];
}

/** Another chart that runs CoreDNS may do so in any way, so only its image is judged. */
function foreign(release: HelmRelease, settings: Settings): Input {
  const { manifest, values } = release;
  const [repository, tag] = ['repository', 'tag'].map((part) => lookUp(values, ['image', part])?.at);
  const image = [repository, tag].flatMap((at) => textAt(at?.value) ?? []).join(':');
  return joined([
    repository && runsCoredns(release)
      ? imageOverride(manifest, image, { at: tag ?? repository, repositoryAt: repository }, settings)
      : NOTHING,
    skipping(
      `Did not check the Corefile of ${placed(release)}: its chart is not CoreDNS's own. Pass --fetch-charts, or pipe helm template into check.`,
    ),
  ]);
}

function runsCoredns({ values }: HelmRelease): boolean {
  const reference = referenceOf(textAt(lookUp(values, ['image', 'repository'])?.at.value));
  return reference !== undefined && isCorednsImage(reference);
}

const isForeignCoredns = (release: HelmRelease): boolean =>
  runsCoredns(release) || JSON.stringify(flattened(release.values)).includes('"Corefile":');

const placed = (release: HelmRelease): string =>
  `${labelOf(release)} at ${placeOf(release.manifest, '/spec')}`;

/** Helm's output, or else why there is none, if that is worth a word. Throws `InputError` for a chart that a flag asks for. */
function tryHelm(
  release: HelmRelease,
  { known }: Chart,
  context: InstallContext,
): { output?: string; reason?: string } {
  const { path } = release.chart;
  const mayFetch = context.fetchCharts === true && path === undefined;
  const given = known && context.chart !== undefined ? localChart(context.chart) : undefined;
  const requested = given ?? (mayFetch ? remoteChart(release.chart) : undefined);
  const chart = requested ?? (path === undefined ? undefined : localChart(path));
  if (chart === undefined)
    return mayFetch
      ? {
          reason: `Did not fetch the chart of ${placed(release)}: the files do not give its repository. Add that, or pass --chart.`,
        }
      : {};
  const run = helmTemplate(release, chart);
  if (path !== undefined) context.onChart(path, run.ok);
  if (run.ok) return run;
  const reason = `helm template failed for ${placed(release)}: ${run.reason}.`;
  if (requested) throw new InputError(reason);
  return run.isMissing ? {} : { reason };
}

/** Throws `InputError`. */
export function installRelease(written: HelmRelease, context: InstallContext): Input {
  const { settings } = context;
  const chart = chartOf(written.chart, context, settings);
  const { known, hasDnsTemplates } = chart;
  const given = [...withoutPlaceholders(written), ...chart.values];
  const release = {
    ...written,
    values: known === 'rke2' ? withRke2Globals(given, written, settings) : given,
  };
  const dependencies = dependencyReleases(release, chart.file).filter((each) => knownChart(each.chart.name));
  const [dependency] = dependencies;
  const isForeign = chart.file === undefined && isForeignCoredns(release);
  if (![known, dependency, hasDnsTemplates, isForeign].some(Boolean)) return NOTHING;

  const { output, reason } = tryHelm(release, chart, context);
  if (output !== undefined)
    return inputOf(release, { text: output, chart: known, values: (dependency ?? release).values }, settings);
  // Most often, Helm lacks the dependencies.
  if (dependency) return joined(dependencies.map((each) => installRelease(each, context)));
  const said = reason === undefined ? NOTHING : skipping(reason);
  if (known) return joined([said, modelled(release, known, chart.app, settings)]);
  return isForeign ? foreign(release, settings) : said;
}
