// The files of a git revision, in a scratch folder. The user's work tree and index are only read.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { STANDARD_INPUT } from './read-text.js';
import { runProgram } from './subprocess.js';

export interface GitRevision {
  /** Where the revision has a path of the work tree. Undefined if it has none. */
  readonly copyOf: (path: string) => string | undefined;
  /** The work tree's name for a copy. */
  readonly originalOf: (copy: string) => string;
  /** A message with the copies named as git names them: `main:dns/Corefile`. */
  readonly retold: (message: string) => string;
}

function git(folder: string, args: readonly string[], fault: (reason: string) => string, env = {}): string {
  // In a hook git sets GIT_DIR, and would then take any folder for the root of the work tree.
  const run = runProgram('git', ['-C', folder, ...args], {
    env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined, ...env },
  });
  if (run.ok) return run.output.replace(/\n$/, '');
  throw new InputError(
    run.isMissing ? '--base needs git, which is not on PATH. Install it.' : fault(run.reason),
  );
}

/** The change may have deleted the path, and the folders above it. */
function nearestFolder(path: string): string {
  return existsSync(path) && statSync(path).isDirectory() ? path : nearestFolder(dirname(path));
}

function stepsFrom(root: string, path: string): string {
  const folder = nearestFolder(resolve(path));
  const steps = relative(root, join(realpathSync(folder), relative(folder, path)));
  if (steps.split(sep)[0] !== '..' && !isAbsolute(steps)) return steps;
  throw new InputError(
    `--base reads one repository, and ${printable(path)} is outside ${printable(root)}. Check it by itself.`,
  );
}

/** The copies last as long as `read` runs. Throws `InputError`. */
export async function withRevision<Result>(
  ref: string,
  paths: readonly string[],
  read: (revision: GitRevision) => Promise<Result>,
): Promise<Result> {
  const [first = '.'] = paths;
  if (paths.includes(STANDARD_INPUT))
    throw new InputError(
      '--base takes files from git, where standard input has no past. Name files, or give the old objects to --live.',
    );
  const root = git(
    nearestFolder(resolve(first)),
    ['rev-parse', '--show-toplevel'],
    (reason) => `--base needs a git repository, and found none at ${printable(first)}: ${reason}.`,
  );
  const commit = git(
    root,
    ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`],
    () =>
      `--base ${quoted(ref)} is no commit of ${printable(root)}. Check its spelling, or fetch it: a shallow clone has only one.`,
  );
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'coredns-guard-')));
  const tree = join(scratch, 'tree');
  try {
    mkdirSync(tree);
    const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_LFS_SKIP_SMUDGE: '1' };
    const fault = (reason: string) => `cannot read the files of --base ${quoted(ref)}: ${reason}.`;
    // A split index would leave its shared half in the repository.
    git(root, ['-c', 'core.splitIndex=false', 'read-tree', '--no-sparse-checkout', commit], fault, env);
    git(root, ['checkout-index', '--all', `--prefix=${tree}${sep}`], fault, env);
    const start = join(tree, stepsFrom(root, first));
    return await read({
      copyOf: (path) => [join(tree, stepsFrom(root, path))].find(existsSync),
      originalOf: (copy) => (copy === start ? first : join(first, relative(start, copy))),
      retold: (message) =>
        message
          .replaceAll(`${tree}${sep}`, () => `${printable(ref)}:`)
          .replaceAll(tree, () => printable(ref)),
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
