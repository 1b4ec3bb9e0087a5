// What a kustomization names. Only Kustomize builds it: this is read to tell its files from plain
// manifests, and to find where a built field was written.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { entryOf } from '../../text/maps.js';
import { MAX_FILE_BYTES } from '../limits.js';
import type { Written } from '../locate.js';
import { decodeText } from '../read-text.js';
import { Source, Unreadable } from '../source.js';
import { documentsIn, itemsAt, textAt } from '../yaml-text.js';

/** RecognizedKustomizationFileNames in Kustomize's api/konfig/general.go. */
const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The forms that NewRepoSpecFromURL takes, in Kustomize's api/internal/git/repospec.go. */
const REMOTE = /^(?:git::|\w+:\/\/|[\w-]+@|github\.com[/:])/i;

export const isKustomizationName = (path: string): boolean => FILE_NAMES.includes(basename(path));

export interface Kustomization {
  readonly source: Source;
  /** Undefined if it does not parse. Kustomize then says why. */
  readonly written: Written | undefined;
  readonly folder: string;
  readonly realFolder: string;
  readonly isComponent: boolean;
  /** Its bases and components, in the order in which they are applied. */
  readonly included: readonly Kustomization[];
  readonly resources: readonly Source[];
  /** By the name that it gives them: its patches, and the files of its generators and transformers. */
  readonly parts: ReadonlyMap<string, Source>;
  /** It names a remote base, a plugin or a file that cannot be read. */
  readonly isOpenEnded: boolean;
  readonly remoteBases: readonly string[];
}

/** What a path stands for, however it is spelt. Undefined where there is nothing. */
export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function sourceAt(path: string): Source | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    return new Source(path, decodeText(readFileSync(path)));
  } catch {
    return undefined;
  }
}

/** An entry of a generator's `files` is `path` or `key=path`. */
export function generatorFile(entry: string): { key: string; name: string } {
  const at = entry.indexOf('=');
  return at < 0
    ? { key: basename(entry), name: entry }
    : { key: entry.slice(0, at), name: entry.slice(at + 1) };
}

/** Where a file may be named, YAML may stand instead. */
export const isInline = (entry: string): boolean => /\n|:\s/.test(entry);

const textsAt = (value: unknown, ...fields: string[]): string[] =>
  fields.flatMap((field) => itemsAt(value, field).flatMap(({ item }) => textAt(item) ?? []));

function partNames(value: unknown): string[] {
  const entries = (...fields: string[]) => fields.flatMap((field) => itemsAt(value, field));
  return [
    ...textsAt(value, 'patchesStrategicMerge', 'configurations', 'crds', 'generators', 'transformers'),
    ...entries('patches', 'patchesJson6902', 'replacements').flatMap(
      ({ item }) => textAt(item) ?? textAt(item, 'path') ?? [],
    ),
    ...entries('configMapGenerator', 'secretGenerator').flatMap(({ item }) =>
      textsAt(item, 'files', 'envs').map((entry) => generatorFile(entry).name),
    ),
    ...entries('helmCharts').flatMap(({ item }) =>
      [textAt(item, 'valuesFile') ?? [], textsAt(item, 'additionalValuesFiles')].flat(),
    ),
  ].filter((name) => !isInline(name));
}

/** Reads each kustomization once, however many overlays include it. */
export class KustomizationReader {
  readonly #read = new Map<string, Kustomization | undefined>();

  in(folder: string): Kustomization | undefined {
    const real = realPath(folder);
    if (real === undefined) return undefined;
    return entryOf(this.#read, real, () => {
      // So that a cycle ends here. Kustomize reports it.
      this.#read.set(real, undefined);
      const [source] = FILE_NAMES.flatMap((name) => sourceAt(join(folder, name)) ?? []);
      return source && this.#parse(source, real);
    });
  }

  #parse(source: Source, realFolder: string): Kustomization | undefined {
    const documents = documentsIn(source);
    const [written] = documents instanceof Unreadable ? [] : documents;
    const value = written?.value;
    // Flux's own object of this kind is often saved under the same name.
    if (textAt(value, 'apiVersion')?.includes('fluxcd.io') === true) return undefined;
    const folder = dirname(source.file);
    const pathOf = (name: string) => (isAbsolute(name) ? name : join(folder, name));
    const names = textsAt(value, 'bases', 'resources', 'components');
    const entries = names.flatMap((name) => sourceAt(pathOf(name)) ?? this.in(pathOf(name)) ?? []);
    const parts = partNames(value).flatMap((name) => {
      const part = sourceAt(pathOf(name));
      return part ? [[name, part] as const] : [];
    });
    return {
      source,
      written,
      folder,
      realFolder,
      isComponent: textAt(value, 'kind') === 'Component',
      included: entries.flatMap((entry) => (entry instanceof Source ? [] : entry)),
      resources: entries.filter((entry) => entry instanceof Source),
      parts: new Map(parts),
      isOpenEnded:
        documents instanceof Unreadable ||
        entries.length < names.length ||
        itemsAt(value, 'generators').length > 0,
      remoteBases: names.filter((name) => REMOTE.test(name)),
    };
  }
}

/** A kustomization and all that it includes, from the last to be applied to the first. */
export function layersOf(top: Kustomization): Kustomization[] {
  const layers = new Set<Kustomization>();
  const visit = (layer: Kustomization): void => {
    if (layers.has(layer)) return;
    layers.add(layer);
    layer.included.toReversed().forEach(visit);
  };
  visit(top);
  return [...layers];
}

export const filesOf = ({ source, resources, parts }: Kustomization): Source[] => [
  source,
  ...resources,
  ...parts.values(),
];
