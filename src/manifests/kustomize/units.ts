// The objects that each kustomization gives.
import { basename, join } from 'node:path';
import { isSurroundingKind, isWorkloadKind } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { entryOf } from '../../text/maps.js';
import { printable } from '../../text/printable.js';
import type { Manifest } from '../manifest.js';
import { type Input, joined, NOTHING, type OnFault, passingOver, readSource, skipping } from '../read.js';
import { kindsIn } from '../sniff.js';
import { Source } from '../source.js';
import { build, type BuildOutcome } from './build.js';
import { type Kustomization, layersOf } from './kustomization.js';
import { originOf } from './origin.js';
import { isSmall, type PlacedResource, Relevance, surroundingsIn } from './relevance.js';

export interface KustomizeBuild {
  /** Its kustomization. */
  readonly file: string;
  /** It was not named, and another kustomization builds on it. So it may never be applied as it is. */
  readonly isBase: boolean;
}

/** Objects that are applied together. */
export interface InputUnit extends Input {
  /** Undefined for the plain files. */
  readonly build?: KustomizeBuild | undefined;
}

export class KustomizeUnits {
  readonly units: InputUnit[] = [];
  /** Those whose files are checked as plain ones instead. */
  readonly unbuilt: Kustomization[] = [];
  readonly #rest: Input[] = [];
  readonly #surroundings: PlacedResource[] = [];
  readonly #outcomes = new Map<Kustomization, BuildOutcome>();
  readonly #sources = new Map<Source, Input>();
  readonly #relevance: Relevance;

  /** `named` are the real paths on the command line. */
  constructor(
    found: readonly Kustomization[],
    named: ReadonlySet<string | undefined>,
    private readonly settings: Settings,
    private readonly onFault: OnFault,
  ) {
    this.#relevance = new Relevance(settings);
    const included = new Set(found.flatMap((top) => top.included).flatMap(layersOf));
    for (const top of found) {
      const isNamed = named.has(top.realFolder) || named.has(join(top.realFolder, basename(top.source.file)));
      this.#add(top, isNamed, included.has(top) && !isNamed);
    }
  }

  /** What goes with the plain files. */
  get rest(): Input {
    return joined([...this.#rest, this.#asWritten(this.#surroundings)]);
  }

  #add(top: Kustomization, isNamed: boolean, isBase: boolean): void {
    const isRelevant = this.#relevance.needsBuild(top);
    if (top.isComponent) {
      const advice = `Skipped ${printable(top.folder)}: it is a component. Check an overlay that includes it.`;
      if (isRelevant && !isBase) this.#rest.push(skipping(advice));
    } else if (isRelevant) this.#addBuild(top, this.#relevance.partToBuild(top), isNamed, isBase);
    // What is named may hold anything in a remote base, or in its roles.
    else if (isNamed && isSmall(top)) this.#addBuild(top, top, isNamed, isBase);
    else this.#leaveAlone(top, isBase);
  }

  #leaveAlone(top: Kustomization, isBase: boolean): void {
    const objectCount = top.resources.flatMap(({ text }) => kindsIn(text)).length;
    this.#rest.push({ ...(top.isOpenEnded ? passingOver(printable(top.folder)) : NOTHING), objectCount });
    if (!isBase) this.#surroundings.push(...surroundingsIn(top));
  }

  #addBuild(top: Kustomization, part: Kustomization, isNamed: boolean, isBase: boolean): void {
    const result = entryOf(this.#outcomes, part, () => build(part.folder));
    const name = printable(top.folder);
    if (result.outcome === 'built') {
      const input = joined([this.#built(top, result.output), this.#asWritten(surroundingsIn(top, part))]);
      this.units.push({ ...input, build: { file: top.source.file, isBase } });
    } else if (isBase) {
      // What is wrong with a base is said for the overlays that it breaks.
    } else if (!this.#relevance.holdsDns(top) && !(isNamed && this.#relevance.needsBuild(top))) {
      this.#leaveAlone(top, isBase);
      this.#rest.push(passingOver(name));
    } else if (
      result.outcome === 'failed' &&
      !layersOf(part).some(({ remoteBases }) => remoteBases.length > 0)
    )
      this.onFault(new InputError(`cannot build ${name}: ${result.reason}`));
    else {
      this.unbuilt.push(top);
      const said = `Did not build ${name}, so only its plain files were checked: ${result.reason}`;
      this.#rest.push(this.#relevance.changesDns(top) ? skipping(said) : { ...NOTHING, remarks: [said] });
    }
  }

  #read(source: Source): Input {
    try {
      return readSource(source, false, this.settings);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.onFault(error);
      return NOTHING;
    }
  }

  #built(top: Kustomization, output: string): Input {
    const source = new Source(top.source.file, output);
    const traced = (manifest: Manifest): Manifest => ({
      ...manifest,
      source,
      origin: (pointer, line) => originOf(top, manifest, pointer, line),
    });
    // The line of a fault in reading is one of the output, not of the kustomization.
    const input = this.#read(new Source(`the build of ${top.folder}`, output));
    return { ...input, manifests: input.manifests.map(traced), others: input.others.map(traced) };
  }

  /** Overlays that give a file the same namespace share its objects. */
  #asWritten(resources: readonly PlacedResource[]): Input {
    const manifests = resources.flatMap(({ source, namespace }) =>
      entryOf(this.#sources, source, () => this.#read(source))
        .manifests.filter(({ id }) => isSurroundingKind(id.kind) || isWorkloadKind(id.kind))
        .map((each) => (namespace && each.id.namespace ? { ...each, id: { ...each.id, namespace } } : each)),
    );
    const distinct = new Map(manifests.map((each) => [`${each.source.file} ${objectKey(each.id)}`, each]));
    return { ...NOTHING, manifests: [...distinct.values()] };
  }
}
