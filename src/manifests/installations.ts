// Adds to an input what its installers will write, and keeps track of the files that this takes.
import { dirname, sep } from 'node:path';
import type { Settings } from '../settings/schema.js';
import { InputError } from '../text/errors.js';
import type { ChartOptions } from './helm/render.js';
import { asInstallers, installedBy } from './installers.js';
import { realPath, sourceAt } from './kustomize/kustomization.js';
import type { Manifest } from './manifest.js';
import { type Input, joined, NOTHING, type OnFault } from './read.js';
import { looksLikeChartValues } from './sniff.js';
import type { Source } from './source.js';
import { itemsAt } from './yaml-text.js';

const real = (path: string): string => realPath(path) ?? path;

const isIn = (folder: string, path: string): boolean => real(path).startsWith(folder + sep);

const hasDependencies = ({ value }: Manifest): boolean => itemsAt(value, 'dependencies').length > 0;

export class Installations {
  readonly #usedFiles = new Set<string>();
  /** By real folder: whether Helm rendered the chart. */
  readonly #charts = new Map<string, boolean>();

  /** `sources` are from the whole input. `named` are the paths on the command line. */
  constructor(
    private readonly sources: readonly Manifest[],
    private readonly settings: Settings,
    private readonly options: ChartOptions & { readonly onFault: OnFault; readonly named: readonly string[] },
  ) {}

  /** Whether a file shapes a CoreDNS that was found. */
  uses({ file }: Source): boolean {
    return this.#usedFiles.has(real(file));
  }

  isRendered(file: string): boolean {
    return [...this.#charts].some(([folder, isRendered]) => isRendered && isIn(folder, file));
  }

  /** `loose` are files that hold no object. Charts come last, since a release or another chart may have used them. */
  in(input: Input, loose: readonly Source[] = []): Input {
    const { named, chart } = this.options;
    const isValues = ({ file, text }: Source) =>
      named.includes(file) && (chart !== undefined || looksLikeChartValues(text));
    const installers = [
      ...input.others,
      ...loose.flatMap((source) => asInstallers(source, isValues(source))),
    ];
    const objects = [...input.manifests, ...input.others];
    const isChart = ({ id, apiVersion }: Manifest) => id.kind === 'Chart' && apiVersion === undefined;
    const released = installers.filter((each) => !isChart(each)).map((each) => this.#install(each, objects));
    const charts = installers
      .filter(isChart)
      .sort((a, b) => Number(hasDependencies(b)) - Number(hasDependencies(a)));
    const folderOf = ({ source }: Manifest) => real(dirname(source.file));
    const folders = charts.map(folderOf);
    const isFree = (chart: Manifest) =>
      !this.#charts.has(folderOf(chart)) && !folders.some((folder) => isIn(folder, folderOf(chart)));
    return joined([
      ...released,
      ...charts.flatMap((each) => (isFree(each) ? this.#install(each, objects) : [])),
    ]);
  }

  #install(manifest: Manifest, objects: readonly Manifest[]): Input {
    const read = [manifest.source.file];
    try {
      const found = joined(
        installedBy(manifest, {
          ...this.options,
          settings: this.settings,
          objects,
          sources: this.sources,
          readFile(path) {
            read.push(path);
            return sourceAt(path);
          },
          onChart: (folder, isRendered) => this.#charts.set(real(folder), isRendered),
        }),
      );
      if (found.manifests.length + found.overrides.length > 0)
        read.forEach((path) => this.#usedFiles.add(real(path)));
      return found;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.options.onFault(error);
      return NOTHING;
    }
  }
}
