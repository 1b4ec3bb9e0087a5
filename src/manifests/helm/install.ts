// The objects of a release: from Helm where it and the chart are at hand, and from the model if not.
import { join } from 'node:path';
import { referenceOf } from '../../image/reference.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import { objectKey } from '../../kube/types.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { imageOverride, installedObjects, unreadNotes } from '../installed.js';
import { placeOf } from '../locate.js';
import type { Installer } from '../manifest.js';
import { type Input, joined, NOTHING, skipping } from '../read.js';
import { isCorednsImage } from '../recognise.js';
import { looksLikeChartValues } from '../sniff.js';
import { Unreadable } from '../source.js';
import { variableIn } from '../variables.js';
import { documentsIn, textAt } from '../yaml-text.js';
import { type ChartLine, NotModelled } from './corefile.js';
import { CHART_DEFAULTS, type KnownChart } from './defaults.js';
import { ChartModel, type ModelRelease } from './model.js';
import { valueBehind } from './origin.js';
import { dependencyReleases, type HelmRelease, type ReleaseInputs } from './releases.js';
import { type ChartOptions, helmTemplate, localChart, remoteChart } from './render.js';
import {
  fieldAt,
  flattened,
  inFile,
  isSet,
  type Layer,
  lookUp,
  merged,
  type SetValue,
  type Values,
} from './values.js';
import { type AppVersion, appVersionOf } from './version.js';

export interface InstallContext extends ReleaseInputs, ChartOptions {
  readonly settings: Settings;
  /** Whether the templates of the chart in this folder concern CoreDNS. */
  readonly hasDnsTemplates: (folder: string) => boolean;
  /** Is told each folder of a chart that a release uses, and whether Helm rendered it. */
  readonly onChart: (folder: string, isRendered: boolean) => void;
}

/** A name, a path, or the address of an archive. */
const COREDNS_CHART = /(?:^|[/-])coredns(?:-chart|-v?\d[\w.+-]*\.tgz)?\/?$/;
const RKE2_CHART = 'rke2-coredns';

function knownChart(name: string): KnownChart | undefined {
  if (!COREDNS_CHART.test(name)) return undefined;
  return name.includes(RKE2_CHART) ? 'rke2' : 'official';
}

const labelOf = ({ manifest }: HelmRelease): string => printable(objectKey(manifest.id));

const modelRelease = (
  { name, namespace, chart: { alias } }: HelmRelease,
  chart: KnownChart,
  app?: AppVersion,
): ModelRelease => ({
  chart,
  chartName: alias ?? (chart === 'rke2' ? RKE2_CHART : 'coredns'),
  name,
  namespace,
  appVersion: app?.version,
  chartVersion: app?.chartVersion,
});

/** The value is taken to be out of sight, and `standIn` is rendered in its place. */
const unreadAs = (unread: string, steps: readonly string[], standIn: SetValue): Layer[] => [
  { steps, at: standIn, unread },
  { steps, at: standIn },
];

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

interface Rendering {
  readonly text: string;
  readonly chart: KnownChart | undefined;
  /** Those of the CoreDNS chart, which may be a subchart. */
  readonly values: Values;
  /** What the model went by. Undefined where Helm rendered it. */
  readonly app?: AppVersion;
}

function filesOf(release: HelmRelease, { chart = 'official', values }: Rendering): Map<string, ChartLine[]> {
  try {
    return new ChartModel(modelRelease(release, chart), flattened(values)).files();
  } catch (error) {
    if (error instanceof NotModelled) return new Map();
    throw error;
  }
}

function guessedParts({ chart, values, app }: Rendering, unread: readonly Layer[]): Installer['guessed'] {
  if (chart === 'eks') return app?.isGuess ? ['tag', 'repository'] : ['repository'];
  const given = (...steps: string[]) => textAt(lookUp(values, steps)?.at.value);
  const isHidden = (part: string) =>
    unread.some(
      ({ steps }) => steps.join() === `image,${part}` || (steps.length === 0 && !given('image', part)),
    );
  const hasRegistry =
    given('global', 'systemDefaultRegistry') !== undefined ||
    /^[^/]*[.:]/.test(given('image', 'repository') ?? '');
  return [
    ...(isHidden('tag') || (app?.isGuess && !given('image', 'tag')) ? (['tag'] as const) : []),
    ...(isHidden('repository') ? (['repository'] as const) : []),
    // RKE2 passes its system-default-registry as that value, from a file on the server.
    ...(chart === 'rke2' && !hasRegistry ? (['registry'] as const) : []),
  ];
}

function inputOf(release: HelmRelease, rendering: Rendering, settings: Settings): Input {
  const { manifest, afterwards } = release;
  const { text, chart, values } = rendering;
  const unread = [...values, ...afterwards].filter((layer) => layer.unread !== undefined);
  const files = filesOf(release, rendering);
  return joined([
    installedObjects(text, settings, {
      manifest,
      valueBehind: (...field) => valueBehind({ values, files }, ...field),
      versionAt: release.chart.version,
      repositoryAt: lookUp(values, ['image', 'repository'])?.at,
      guessed: guessedParts(rendering, unread),
      platform: chart === 'official' ? undefined : chart,
      isModelled: rendering.app !== undefined,
      unread: unread[0]?.unread,
      onlyConfigures: chart === 'eks' || manifest.id.kind === 'HelmChartConfig',
    }),
    unreadNotes(manifest, unread),
  ]);
}

/** The keys that the model does not read. Of these, only RKE2's NodeLocal DNSCache can break DNS. */
function unmodelled(release: HelmRelease, model: ChartModel, given: unknown): Input {
  const keys = Object.keys(isRecord(given) ? given : {}).filter(
    (key) => !model.hasRead(key) && isSet(valueAt(given, [key])),
  );
  const cache = lookUp(release.values, ['nodelocal', 'enabled'])?.at;
  const names = listOf(
    keys.map((key) => printable(key)),
    'and',
  );
  return {
    ...unreadNotes(
      release.manifest,
      cache && isSet(cache.value) ? [{ steps: [], at: cache, unread: 'nodelocal' }] : [],
    ),
    remarks:
      keys.length === 0
        ? []
        : [`Without the chart, these values of ${labelOf(release)} were not judged: ${names}.`],
  };
}

export function modelled(
  release: HelmRelease,
  chart: KnownChart,
  app: AppVersion,
  settings: Settings,
): Input {
  const { clusterDomain } = settings.dns;
  const given = flattened(release.values);
  // RKE2 passes the cluster's own domain, whatever the values say.
  const model = new ChartModel(
    modelRelease(release, chart, app),
    clusterDomain ? merged(given, { global: { clusterDomain } }) : given,
  );
  try {
    const text = JSON.stringify(model.objects());
    const input = inputOf(release, { text, chart, values: release.values, app }, settings);
    const isSaid = chart === 'official' && app.isGuess && textAt(given, 'image', 'tag') === undefined;
    const guess = `The chart of ${labelOf(release)} may be newer than those that this coredns-guard knows, so CoreDNS is taken to be ${app.version ?? 'unknown'}. To be sure, set image.tag or pass --fetch-charts.`;
    return joined([input, unmodelled(release, model, given), { ...NOTHING, remarks: isSaid ? [guess] : [] }]);
  } catch (error) {
    const at = error instanceof NotModelled ? lookUp(release.values, error.steps)?.at : undefined;
    if (!(error instanceof NotModelled) || at === undefined) throw error;
    const [key = ''] = error.steps;
    const standIn = { ...at, value: valueAt(CHART_DEFAULTS[chart], [key]) ?? null };
    return modelled(
      { ...release, values: [...unreadAs(key, [key], standIn), ...release.values] },
      chart,
      app,
      settings,
    );
  }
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
      `Did not check the Corefile of ${labelOf(release)} at ${placeOf(manifest, '/spec')}: its chart is not CoreDNS's own. Pass --fetch-charts, or pipe helm template into check.`,
    ),
  ]);
}

function runsCoredns({ values }: HelmRelease): boolean {
  const reference = referenceOf(textAt(lookUp(values, ['image', 'repository'])?.at.value));
  return reference !== undefined && isCorednsImage(reference);
}

function chartFileIn(folder: string, { readFile }: ReleaseInputs): SetValue | undefined {
  const source = readFile(join(folder, 'Chart.yaml'));
  const documents = source ? documentsIn(source) : [];
  return documents instanceof Unreadable ? undefined : documents[0] && fieldAt(documents[0]);
}

/** The chart that a flag asks for, as Helm's arguments. Throws `InputError`. */
function requestedChart(release: HelmRelease, isKnown: boolean, options: ChartOptions): string[] | undefined {
  if (options.chart !== undefined && isKnown) return localChart(options.chart);
  return options.fetchCharts && release.chart.path === undefined ? remoteChart(release.chart) : undefined;
}

/** Throws `InputError`. */
export function installRelease(written: HelmRelease, context: InstallContext): Input {
  const { settings, readFile } = context;
  const { path } = written.chart;
  const chartFile = path === undefined ? undefined : chartFileIn(path, context);
  const ownFile = path === undefined ? undefined : readFile(join(path, 'values.yaml'));
  const release = {
    ...written,
    values: [
      ...withoutPlaceholders(written),
      ...(chartFile && ownFile ? inFile(ownFile, 'values.yaml', chartFile) : []),
    ],
  };
  const dependencies = dependencyReleases(release, chartFile).filter((each) => knownChart(each.chart.name));
  const hasTemplates = path !== undefined && context.hasDnsTemplates(path);
  // A chart that only wraps the official one is often named like it.
  const isWrapper = chartFile !== undefined && !looksLikeChartValues(ownFile?.text ?? '');
  const chart = isWrapper ? undefined : knownChart(textAt(chartFile?.value, 'name') ?? release.chart.name);
  const isForeign =
    chartFile === undefined &&
    (runsCoredns(release) || /"Corefile"/.test(JSON.stringify(flattened(release.values))));
  if (!chart && dependencies.length === 0 && !hasTemplates && !isForeign) return NOTHING;

  const requested = requestedChart(release, chart !== undefined, context);
  const source = requested ?? (path === undefined ? undefined : localChart(path));
  const run = source && helmTemplate(release, source);
  if (path !== undefined) context.onChart(path, run?.ok === true);
  if (run?.ok) {
    const values = dependencies[0]?.values ?? release.values;
    return inputOf(release, { text: run.output, chart, values }, settings);
  }
  const failure =
    run &&
    `helm template failed for ${labelOf(release)} at ${placeOf(release.manifest, '/spec')}: ${run.reason}.`;
  if (failure && requested) throw new InputError(failure);
  if (dependencies.length > 0) return joined(dependencies.map((each) => installRelease(each, context)));
  const said = failure && !run.isMissing ? skipping(failure) : NOTHING;
  if (chart === undefined) return isForeign ? foreign(release, settings) : said;
  const appVersion = textAt(chartFile?.value, 'appVersion');
  const fromCatalogue =
    chart === 'rke2' ? { version: undefined, isGuess: true } : appVersionOf(release.chart);
  return joined([
    said,
    modelled(
      release,
      chart,
      appVersion === undefined ? fromCatalogue : { version: appVersion, isGuess: false },
      settings,
    ),
  ]);
}
