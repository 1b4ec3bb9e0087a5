// Exit handlers do not run when a test worker is killed. So each clean-up is a tiny shell of its own that
// waits on a pipe from this process: a line releases it, and the pipe's closing makes it act.
import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs a shell command, with `argument` as `$1`, when this process ends. Returns a function that calls it off. */
export function whenThisProcessEnds(command: string, argument: string): () => void {
  const watcher = spawn('/bin/sh', ['-c', `read -r line || { ${command}; }`, 'sh', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.unref();
  watcher.stdin.on('error', () => undefined);
  return () => watcher.stdin.end('\n');
}

/** Removes a folder when this process ends. The pause lets the servers that write there die first. */
export function removeWhenThisProcessEnds(path: string): () => void {
  return whenThisProcessEnds('sleep 1; rm -rf -- "$1"', path);
}

export interface ScratchFolder {
  readonly path: string;
  remove(): Promise<void>;
}

export function scratchFolder(name: string): ScratchFolder {
  const path = mkdtempSync(join(tmpdir(), `coredns-guard-${name}-`));
  const callOff = removeWhenThisProcessEnds(path);
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      callOff();
    },
  };
}
