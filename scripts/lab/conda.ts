import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { removeWhenThisProcessEnds } from './cleanup.js';
import { run } from './process.js';

const TOOLS = fileURLToPath(new URL('../../.tools', import.meta.url));
const INSTALLERS = ['micromamba', 'mamba', 'conda'];

export type Located =
  { readonly found: true; readonly path: string } | { readonly found: false; readonly reason: string };

/** The folder of programs of one conda-forge package, which is installed into .tools on first use. */
export async function condaPackage(name: string, version: string): Promise<Located> {
  const link = join(TOOLS, `${name}-${version}`);
  const problem = existsSync(link) ? undefined : await install(`${name}=${version}`, link);
  return problem === undefined ? { found: true, path: join(link, 'bin') } : { found: false, reason: problem };
}

// Each attempt fills a folder of its own and publishes it with one atomic symlink. So two processes may race,
// and an interrupted install is never taken for a whole one.
async function install(spec: string, link: string): Promise<string | undefined> {
  const installer = INSTALLERS.find(isOnPath);
  if (installer === undefined) return `none of ${INSTALLERS.join(', ')} is on PATH to install ${spec}`;

  console.error(`Installing ${spec} from conda-forge into .tools`);
  await mkdir(TOOLS, { recursive: true });
  const attempt = await mkdtemp(join(TOOLS, `.${basename(link)}-`));
  const keepAttempt = removeWhenThisProcessEnds(attempt);
  const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  const { code, stderr } = await run(installer, ['create', ...flags, '--prefix', join(attempt, 'env'), spec]);
  const published = code === 0 && (await publish(join(basename(attempt), 'env'), link));
  keepAttempt();
  if (!published) await rm(attempt, { recursive: true, force: true });
  if (existsSync(link)) return undefined;
  return `${installer} could not install ${spec}: ${stderr.trim().split('\n').slice(-3).join(' ')}`;
}

async function publish(target: string, link: string): Promise<boolean> {
  try {
    await symlink(target, link);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

function isOnPath(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));
}
