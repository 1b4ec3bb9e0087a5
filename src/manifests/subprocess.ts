// Runs one of the user's own programs, without a shell.
import { spawnSync } from 'node:child_process';
import { printable } from '../text/printable.js';
import { inMebibytes, MAX_FILE_BYTES, MAX_RUN_SECONDS } from './limits.js';

export type ProgramRun =
  | { readonly ok: true; readonly output: string }
  | { readonly ok: false; readonly isMissing: boolean; /** Printable. */ readonly reason: string };

const MAX_REASON_LENGTH = 2000;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'it is not on PATH',
  ETIMEDOUT: `it took over ${MAX_RUN_SECONDS} seconds, which is the limit`,
  ENOBUFS: `it printed over ${inMebibytes(MAX_FILE_BYTES)}, which is the limit`,
};

export function runProgram(
  program: string,
  args: readonly string[],
  { env, input = '', cwd }: { env?: NodeJS.ProcessEnv; input?: string; cwd?: string } = {},
): ProgramRun {
  const { status, signal, stdout, stderr, error } = spawnSync(program, args, {
    encoding: 'utf8',
    env: { ...process.env, GIT_TERMINAL_PROMPT: '0', ...env },
    input,
    cwd,
    timeout: MAX_RUN_SECONDS * 1000,
    killSignal: 'SIGKILL',
    maxBuffer: MAX_FILE_BYTES,
  });
  // A program that fails early has not read its input.
  if (error && (error as NodeJS.ErrnoException).code !== 'EPIPE') {
    const { code = '', message } = error as NodeJS.ErrnoException;
    return { ok: false, isMissing: code === 'ENOENT', reason: CAUSES[code] ?? printable(message) };
  }
  if (status === 0) return { ok: true, output: stdout };
  // Kustomize puts its deprecation warnings first, as comments.
  const said = stderr.replace(/^# .*/gm, '').replace(/\s+/g, ' ').trim().replace(/\.$/, '');
  const reason = said === '' ? `it ended with ${String(signal ?? status)}` : said;
  return { ok: false, isMissing: false, reason: printable(reason, MAX_REASON_LENGTH) };
}
