// A rendered release as manifests, with all that is in doubt about them.
import type { Settings } from '../../settings/schema.js';
import { installedObjects, unreadNotes } from '../installed.js';
import type { Installer } from '../manifest.js';
import { type Input, joined } from '../read.js';
import { textAt } from '../yaml-text.js';
import { type ChartLine, NotModelled } from './corefile.js';
import type { KnownChart } from './defaults.js';
import { ChartModel } from './model.js';
import { valueBehind } from './origin.js';
import type { HelmRelease } from './releases.js';
import { flattened, type Layer, lookUp, type Values } from './values.js';
import type { AppVersion } from './version.js';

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
    return new ChartModel({ ...release, chart }, flattened(values)).files();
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

export function inputOf(release: HelmRelease, rendering: Rendering, settings: Settings): Input {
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
