// The CoreDNS release that a version of the official chart installs.
import maxSatisfying from 'semver/ranges/max-satisfying.js';
import valid from 'semver/functions/valid.js';
import { CHART_RELEASES } from '../../catalog/charts.js';
import { textAt } from '../yaml-text.js';
import type { ChartReference } from './releases.js';

export interface AppVersion {
  readonly version: string | undefined;
  /** The chart's own. */
  readonly chartVersion?: string | undefined;
  /** The chart that will be installed may be newer than any in the catalogue. */
  readonly isGuess: boolean;
}

export function appVersionOf({ name, version }: ChartReference): AppVersion {
  const known = [...CHART_RELEASES.keys()];
  const newest = known.at(-1) ?? '';
  const written = textAt(version?.value) ?? /-v?(\d[\w.+-]*)\.tgz$/.exec(name)?.[1] ?? '*';
  // Helm's ranges may have commas, where npm's have spaces.
  const match = maxSatisfying(known, written.replaceAll(',', ' '));
  const nearest = match ?? (valid(written) && maxSatisfying(known, `<=${written}`));
  return {
    version: CHART_RELEASES.get(nearest ?? newest),
    chartVersion: nearest ?? undefined,
    isGuess: match === null || (match === newest && valid(written) === null),
  };
}
