// A release whose chart is not at hand.
import { isRecord, valueAt } from '../../kube/fields.js';
import type { Settings } from '../../settings/schema.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { unreadNotes } from '../installed.js';
import { type Input, joined, NOTHING } from '../read.js';
import { textAt } from '../yaml-text.js';
import { NotModelled } from './corefile.js';
import { CHART_DEFAULTS, type KnownChart } from './defaults.js';
import { ChartModel } from './model.js';
import { type HelmRelease, labelOf } from './releases.js';
import { inputOf } from './rendering.js';
import { flattened, isSet, lookUp, unreadAs } from './values.js';
import type { AppVersion } from './version.js';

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
  const given = flattened(release.values);
  const { version: appVersion, chartVersion } = app;
  const model = new ChartModel(
    { ...release, chart, alias: release.chart.alias, appVersion, chartVersion },
    given,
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
