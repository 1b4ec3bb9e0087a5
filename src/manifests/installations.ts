// Adds to an input what its installers will write, and keeps track of the files that this takes.
import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Settings } from '../settings/schema.js';
import { InputError } from '../text/errors.js';
import { FileFinder } from './files.js';
import type { ChartOptions } from './helm/render.js';
import { asInstallers, installedBy } from './installers.js';
import { realPath, sourceAt } from './kustomize/kustomization.js';
import type { Manifest } from './manifest.js';
import { type Input, joined, NOTHING, type OnFault } from './read.js';
import { concernsCoredns } from './sniff.js';
import type { Source } from './source.js';

const real = (path: string): string => realPath(path) ?? path;

const isIn = (folder: string, path: string): boolean => real(path).startsWith(folder + sep);

export class Installations {
  readonly #usedFiles = new Set<string>();
  /** By real folder: whether Helm rendered the chart. */
  readonly #charts = new Map<string, boolean>();

  /** `all` is the whole input, before anything is installed. */
  constructor(
    private readonly all: Input,
    private readonly settings: Settings,
    private readonly options: ChartOptions & { readonly onFault: OnFault },
  ) {}

  /** Whether a file shapes a CoreDNS that was found. */
  uses({ file }: Source): boolean {
    return this.#usedFiles.has(real(file));
  }

  isRendered(file: string): boolean {
    return [...this.#charts].some(([folder, isRendered]) => isRendered && isIn(folder, file));
  }

  /** `loose` are files that hold no object. Charts come last, since a release may have used them. */
  in(input: Input, loose: readonly Source[] = []): Input {
    const installers = [...input.others, ...loose.flatMap(asInstallers)];
    const objects = [...input.manifests, ...input.others];
    const isChart = ({ id, apiVersion }: Manifest) => id.kind === 'Chart' && apiVersion === undefined;
    const released = installers.filter((each) => !isChart(each)).map((each) => this.#install(each, objects));
    const charts = installers.filter(isChart);
    const folders = charts.map(({ source }) => real(dirname(source.file)));
    const isFree = ({ source }: Manifest, at: number) =>
      !this.#charts.has(folders[at] ?? '') && !folders.some((folder) => isIn(folder, dirname(source.file)));
    return joined([...released, ...charts.filter(isFree).map((each) => this.#install(each, objects))]);
  }

  #install(manifest: Manifest, objects: readonly Manifest[]): Input {
    const read = [manifest.source.file];
    try {
      const found = joined(
        installedBy(manifest, {
          ...this.options,
          settings: this.settings,
          objects,
          sources: this.all.others,
          readFile(path) {
            read.push(path);
            return sourceAt(path);
          },
          hasDnsTemplates: (folder) => hasDnsTemplates(folder, this.settings),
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

function hasDnsTemplates(chart: string, settings: Settings): boolean {
  const folder = join(chart, 'templates');
  if (!existsSync(folder)) return false;
  return new FileFinder([folder]).files.some(({ path }) =>
    concernsCoredns(sourceAt(path)?.text ?? '', settings),
  );
}
