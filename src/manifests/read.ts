import type { Settings } from '../settings/schema.js';
import { InputError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { type FileFinder, type InputFile, isCorefileName, isManifestName, readLimited } from './files.js';
import { fileLabel } from './locate.js';
import { type Manifest, type ParsedSource, parseManifests } from './manifest.js';
import { decodeText, encodingOf, UTF16_COREFILE } from './read-text.js';
import {
  concernsCoredns,
  isBlank,
  isDnsTemplate,
  isInChartTemplates,
  isNamedAfterCoredns,
  looksLikeCorefile,
  looksLikeTemplate,
  mayBeRead,
  namesItsType,
} from './sniff.js';
import { Source, Unreadable } from './source.js';

export interface Input extends ParsedSource {
  /** Made-up Deployments, each with an image that the input sets in manifests that lie elsewhere. */
  readonly overrides: readonly Manifest[];
  readonly corefiles: readonly Source[];
  /** Sentences about what concerns CoreDNS, and was passed over. */
  readonly skipped: readonly string[];
  /** The places of all else that was passed over. */
  readonly unrelated: readonly string[];
  /** Sentences about what was assumed. */
  readonly remarks: readonly string[];
}

/** Takes what would stop the run. If it returns, the rest is read. */
export type OnFault = (fault: InputError) => void;

export const stop: OnFault = (fault) => {
  throw fault;
};

export const NOTHING: Input = {
  manifests: [],
  others: [],
  overrides: [],
  corefiles: [],
  objectCount: 0,
  skipped: [],
  unrelated: [],
  remarks: [],
};

const UNRENDERED =
  'this is an unrendered template. Render it first: helm template CHART | coredns-guard check -';

export const skipping = (...skipped: string[]): Input => ({ ...NOTHING, skipped });

export const passingOver = (...unrelated: string[]): Input => ({ ...NOTHING, unrelated });

/** A broken object that has nothing to do with CoreDNS costs only itself. Throws `Unreadable`. */
function readDocuments(source: Source, isNamed: boolean, settings: Settings): Input {
  const faults: Unreadable[] = [];
  const parsed = parseManifests(source, settings, {
    isWanted: isNamed ? undefined : mayBeRead,
    passOver(fault, text) {
      faults.push(fault);
      return namesItsType(text) && !concernsCoredns(text, settings);
    },
  });
  const [first] = faults;
  if (first && (parsed.objectCount === 0 || looksLikeTemplate(source, source.lineAt(first.offset))))
    throw first;
  const unrelated = faults.map(({ offset }) => `${fileLabel(source.file)}:${source.lineAt(offset)}`);
  return { ...NOTHING, ...parsed, unrelated };
}

export function readSource(source: Source, isNamed: boolean, settings: Settings): Input {
  const file = printable(source.file);
  const unrendered = (place: string) =>
    isDnsTemplate(source.text, settings) ? skipping(`Skipped ${place}: ${UNRENDERED}`) : passingOver(file);
  if (!isNamed && isInChartTemplates(source)) return unrendered(file);
  try {
    return readDocuments(source, isNamed, settings);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const line = source.lineAt(error.offset);
    const isTemplate = looksLikeTemplate(source, line);
    if (isNamed || (!isTemplate && concernsCoredns(source.text, settings)))
      throw new InputError(`${file}:${line}: ${isTemplate ? UNRENDERED : error.message}`);
    return unrendered(`${file}:${line}`);
  }
}

async function readFile({ path, isNamed }: InputFile): Promise<{ source: Source; isCorefile: boolean }> {
  const bytes = await readLimited(path);
  const source = new Source(path, decodeText(bytes));
  const isCorefile = isCorefileName(path) || (isNamed && !isManifestName(path) && looksLikeCorefile(source));
  // kubectl's --from-file and Kustomize's generators put a file's bytes into the ConfigMap as they are.
  if (isCorefile && encodingOf(bytes) !== 'utf-8')
    throw new InputError(`${printable(path)}: ${UTF16_COREFILE}`);
  return { source, isCorefile };
}

export const isEmpty = ({ objectCount, manifests, corefiles, skipped, unrelated }: Input): boolean =>
  objectCount + manifests.length + corefiles.length + skipped.length + unrelated.length === 0;

export const joined = (parts: readonly Input[]): Input => ({
  manifests: parts.flatMap(({ manifests }) => manifests),
  others: parts.flatMap(({ others }) => others),
  overrides: parts.flatMap(({ overrides }) => overrides),
  corefiles: parts.flatMap(({ corefiles }) => corefiles),
  objectCount: parts.reduce((sum, { objectCount }) => sum + objectCount, 0),
  skipped: parts.flatMap(({ skipped }) => skipped),
  unrelated: parts.flatMap(({ unrelated }) => unrelated),
  remarks: parts.flatMap(({ remarks }) => remarks),
});

export interface ReadFiles {
  /** By path. */
  readonly parts: Map<string, Input>;
  /** The files that hold something, but no object. */
  readonly loose: Source[];
}

export async function readFiles(
  { files, unseen }: Pick<FileFinder, 'files' | 'unseen'>,
  settings: Settings,
  onFault = stop,
): Promise<ReadFiles> {
  const { parts, loose }: ReadFiles = { parts: new Map(), loose: [] };
  for (const { path, fault } of unseen)
    parts.set(
      path,
      isNamedAfterCoredns(path) ? skipping(`Skipped a path: ${fault.message}`) : passingOver(printable(path)),
    );
  for (const file of files) {
    let isRead = false;
    try {
      const { source, isCorefile } = await readFile(file);
      isRead = true;
      const part = isCorefile
        ? { ...NOTHING, corefiles: [source] }
        : readSource(source, file.isNamed, settings);
      if (!isEmpty(part)) parts.set(file.path, part);
      else if (!isBlank(source.text)) loose.push(source);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (isRead || file.isNamed || isNamedAfterCoredns(file.path)) onFault(error);
      else parts.set(file.path, passingOver(printable(file.path)));
    }
  }
  return { parts, loose };
}
