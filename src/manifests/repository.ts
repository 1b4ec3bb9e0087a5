// Paths as a GitOps tool would apply them: each kustomization is built by itself, and the rest is plain.
import { dirname, normalize } from 'node:path';
import type { Settings } from '../settings/schema.js';
import { FileFinder, type InputFile, isCorefileName } from './files.js';
import type { ChartOptions } from './helm/render.js';
import { Installations } from './installations.js';
import {
  filesOf,
  isKustomizationName,
  type Kustomization,
  KustomizationReader,
  layersOf,
  realPath,
} from './kustomize/kustomization.js';
import { type InputUnit, KustomizeUnits } from './kustomize/units.js';
import { fileLabel } from './locate.js';
import { STANDARD_INPUT } from './read-text.js';
import {
  type Input,
  joined,
  type OnFault,
  passingOver,
  readFiles,
  readSource,
  skipping,
  stop,
} from './read.js';
import { kindsIn, looksLikeChartValues } from './sniff.js';
import type { Source } from './source.js';
import { withoutUnfinished } from './unfinished.js';

export interface ReadOptions extends ChartOptions {
  readonly onFault?: OnFault;
  readonly policyFile?: string | undefined;
}

/** A patch that is named alone stands for the kustomization beside it. */
function kustomizationOf({ path, isNamed }: InputFile, reader: KustomizationReader): Kustomization[] {
  if (path === STANDARD_INPUT || !(isNamed || isKustomizationName(path))) return [];
  const beside = reader.in(dirname(path));
  if (beside === undefined) return [];
  const isPatch = ({ file, text }: Source) => realPath(file) === realPath(path) && /^kind:|\bop:/m.test(text);
  return isKustomizationName(path) || [...beside.parts.values()].some(isPatch) ? [beside] : [];
}

/** Those that no kustomization lists, and the whole objects and Corefiles of one that was not built. */
function plainFiles(
  files: readonly InputFile[],
  found: readonly Kustomization[],
  unbuilt: readonly Kustomization[],
): InputFile[] {
  const known = new Map(files.map(({ path, real }) => [normalize(path), real]));
  const realPaths = (sources: readonly Source[]) =>
    new Set(sources.map(({ file }) => known.get(file) ?? realPath(file) ?? file));
  const claimed = realPaths([...new Set(found.flatMap(layersOf))].flatMap(filesOf));
  const whole = realPaths(
    unbuilt
      .flatMap(layersOf)
      .flatMap(({ resources, parts }) => [
        ...resources,
        ...[...parts.values()].filter(({ file }) => isCorefileName(file)),
      ]),
  );
  return files.filter(({ path, real = path }) => whole.has(real) || !claimed.has(real));
}

function withoutObjects({ file, text }: Source): Input {
  if (!looksLikeChartValues(text)) return passingOver(fileLabel(file));
  return skipping(
    `Skipped ${fileLabel(file)}: these look like values of CoreDNS's chart, but no release here uses them. Name the file on the command line to have it judged.`,
  );
}

/** The plain files come first. Throws `InputError`. */
export async function readRepository(
  paths: readonly string[],
  settings: Settings,
  { onFault = stop, policyFile, chart, fetchCharts }: ReadOptions = {},
): Promise<[InputUnit, ...InputUnit[]]> {
  const { files, unseen } = new FileFinder(paths);
  const reader = new KustomizationReader();
  const found = [...new Set(files.flatMap((file) => kustomizationOf(file, reader)))];
  const { units, unbuilt, rest } = new KustomizeUnits(found, new Set(paths.map(realPath)), settings, onFault);
  const { parts, loose } = await readFiles(
    { files: plainFiles(files, found, unbuilt), unseen },
    settings,
    onFault,
  );

  const written = joined([...parts.values()]);
  // A HelmRepository often lies in a kustomization that does not concern DNS.
  const repositories = (fetchCharts ? found.flatMap(({ resources }) => resources) : [])
    .filter(({ text }) => kindsIn(text).includes('HelmRepository'))
    .map((source) => readSource(source, false, settings));
  const { others } = joined([written, ...units, ...repositories]);
  const installations = new Installations(others, settings, { onFault, chart, fetchCharts, named: paths });
  const built = units.map((unit) => ({
    ...withoutUnfinished(joined([unit, installations.in(unit)]), settings),
    build: unit.build,
  }));
  const inflating = [...new Set(unbuilt.flatMap(layersOf))].map(({ source }) => source);
  const installed = installations.in(written, [...loose, ...inflating]);
  const isPolicy = ({ file }: Source) => policyFile !== undefined && realPath(file) === realPath(policyFile);
  const plain = joined([
    ...[...parts].flatMap(([file, part]) => (installations.isRendered(file) ? [] : part)),
    installed,
    rest,
    ...loose
      .filter(
        (source) =>
          !installations.uses(source) && !installations.isRendered(source.file) && !isPolicy(source),
      )
      .map(withoutObjects),
  ]);
  return [withoutUnfinished(plain, settings), ...built];
}

/** The objects that applying these paths would write. Throws `InputError`. */
export async function readApplied(
  paths: readonly string[],
  settings: Settings,
  options: ChartOptions = {},
): Promise<Input> {
  const units = await readRepository(paths, settings, options);
  return joined(units.filter(({ build }) => build?.isBase !== true));
}
