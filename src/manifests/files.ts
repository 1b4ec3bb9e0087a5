// From the paths on the command line to bytes.
import {
  createReadStream,
  type Dirent,
  existsSync,
  readdirSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { basename, join, sep } from 'node:path';
import { InputError } from '../text/errors.js';
import { entryOf } from '../text/maps.js';
import { printable } from '../text/printable.js';
import { isKustomizationName } from './kustomize/kustomization.js';
import { inMebibytes, MAX_FILE_BYTES } from './limits.js';
import { readBytes, STANDARD_INPUT, unreadable } from './read-text.js';

export interface InputFile {
  readonly path: string;
  /** On the command line, as opposed to found in a folder. */
  readonly isNamed: boolean;
  /** With links resolved. A pipe has none. */
  readonly real?: string;
}

export const isCorefileName = (path: string): boolean => /(?:^|\.)Corefile$/.test(basename(path));
export const isManifestName = (path: string): boolean => /\.(?:ya?ml|json)$/i.test(path);

function statOf(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

export class FileFinder {
  readonly files: InputFile[] = [];
  /** What in a folder could not be looked at. */
  readonly unseen: { path: string; fault: InputError }[] = [];
  readonly #seen = new Set<string>();

  /** Named files come first, so that one which is also in a named folder counts as named. */
  constructor(paths: readonly string[]) {
    const unique = [...new Set(paths)];
    const folders = new Set(unique.filter((path) => path !== STANDARD_INPUT && statOf(path).isDirectory()));
    for (const path of unique.filter((each) => !folders.has(each))) {
      const isRegular = path !== STANDARD_INPUT && statOf(path).isFile();
      if (isRegular) this.#add(path, true);
      else this.files.push({ path, isNamed: true });
    }
    for (const folder of folders) {
      try {
        this.#walk(folder);
      } catch (error) {
        throw unreadable(folder, error);
      }
    }
  }

  #isFirstVisit(real: string): boolean {
    return !this.#seen.has(real) && Boolean(this.#seen.add(real));
  }

  #add(path: string, isNamed: boolean, real = realpathSync.native(path)): void {
    if (this.#isFirstVisit(real)) this.files.push({ path, isNamed, real });
  }

  #walk(folder: string, real = realpathSync.native(folder)): void {
    if (!this.#isFirstVisit(real)) return;
    const entries = readdirSync(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      // path.join would tidy the folder's name, and findings name files as the user did.
      const path = folder.endsWith(sep) ? folder + entry.name : folder + sep + entry.name;
      try {
        this.#visit(path, entry, entry.isSymbolicLink() ? undefined : join(real, entry.name));
      } catch (error) {
        this.unseen.push({ path, fault: unreadable(path, error) });
      }
    }
  }

  /** `real` is unknown for a link. */
  #visit(path: string, entry: Dirent, real: string | undefined): void {
    const { name } = entry;
    const isWanted = isManifestName(name) || isCorefileName(name) || isKustomizationName(name);
    // A dangling link is worth a word only if it is named like a manifest.
    if (real === undefined && !isWanted && !existsSync(path)) return;
    const found = real === undefined ? statSync(path) : entry;
    if (found.isDirectory()) {
      if (!name.startsWith('.') && name !== 'node_modules') this.#walk(path, real);
    } else if (isWanted && found.isFile()) this.#add(path, false, real);
  }
}

const tooLarge = (path: string) =>
  new InputError(
    `cannot read ${printable(path)}: it is over ${inMebibytes(MAX_FILE_BYTES)}, which is the limit. Split it, or check only the CoreDNS objects.`,
  );

/** A pipe has no size, and may never end. */
async function readPipe(path: string): Promise<Buffer> {
  const pipe: AsyncIterable<Buffer> = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of pipe) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(path, error);
  }
  if (size > MAX_FILE_BYTES) throw tooLarge(path);
  return Buffer.concat(chunks);
}

// A pipe gives its bytes once, and the input is read again under an installed policy's targets.
const pipes = new Map<string, Promise<Buffer>>();

export async function readLimited(path: string): Promise<Buffer> {
  const stats = path === STANDARD_INPUT ? undefined : statOf(path);
  if (stats && stats.size > MAX_FILE_BYTES) throw tooLarge(path);
  return stats?.isFile() ? readBytes(path) : entryOf(pipes, path, () => readPipe(path));
}
