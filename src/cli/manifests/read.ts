import type { Settings } from '../../policy/settings/schema.js';
import { printable } from '../../policy/text.js';
import { InputError } from '../exit.js';
import { FileFinder, type InputFile, isCorefileName, isManifestName, readSource } from './files.js';
import { type Manifest, parseManifests } from './manifest.js';
import { concernsCoredns, isInChartTemplates, looksLikeCorefile, looksLikeTemplate } from './sniff.js';
import { type Source, Unreadable } from './source.js';

export interface Input {
  readonly manifests: readonly Manifest[];
  readonly corefiles: readonly Source[];
  /** Objects of every kind, those that are not kept in `manifests` included. */
  readonly objectCount: number;
  /** One sentence for each file that was passed over. */
  readonly skipped: readonly string[];
}

const NOTHING: Input = { manifests: [], corefiles: [], objectCount: 0, skipped: [] };
const UNRENDERED =
  'this is an unrendered template. Render it first: helm template CHART | coredns-guard check -';

const skipping = (reason: string): Input => ({ ...NOTHING, skipped: [`Skipped ${reason}`] });

function readManifestsIn(source: Source, isNamed: boolean, settings: Settings): Input {
  const file = printable(source.file);
  if (!isNamed && isInChartTemplates(source)) return skipping(`${file}: ${UNRENDERED}`);
  try {
    const parsed = parseManifests(source, settings);
    return parsed.objectCount > 0
      ? { ...NOTHING, ...parsed }
      : skipping(`${file}: it holds no Kubernetes object.`);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const line = source.lineAt(error.offset);
    const isTemplate = looksLikeTemplate(source, line);
    const fault = `${file}:${line}: ${isTemplate ? UNRENDERED : error.message}`;
    if (isNamed || (!isTemplate && concernsCoredns(source, settings))) throw new InputError(fault);
    return skipping(fault);
  }
}

async function readFile({ path, isNamed }: InputFile, settings: Settings): Promise<Input> {
  let source: Source;
  try {
    source = await readSource(path);
  } catch (error) {
    if (isNamed || /core(?:dns|file)/i.test(path) || !(error instanceof InputError)) throw error;
    return skipping(`a file: ${error.message}`);
  }
  const isCorefile = isCorefileName(path) || (!isManifestName(path) && looksLikeCorefile(source));
  return isCorefile ? { ...NOTHING, corefiles: [source] } : readManifestsIn(source, isNamed, settings);
}

/** Reads files, folders and standard input (`-`). Throws `InputError`. */
export async function readInput(paths: readonly string[], settings: Settings): Promise<Input> {
  const { files, skipped } = new FileFinder(paths);
  const parts = skipped.map((reason) => skipping(`a path: ${reason}`));
  for (const file of files) parts.push(await readFile(file, settings));
  return {
    manifests: parts.flatMap(({ manifests }) => manifests),
    corefiles: parts.flatMap(({ corefiles }) => corefiles),
    objectCount: parts.reduce((sum, { objectCount }) => sum + objectCount, 0),
    skipped: parts.flatMap((part) => part.skipped),
  };
}
