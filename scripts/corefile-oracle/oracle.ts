// Asks a real CoreDNS whether it starts. It only ever runs in a network namespace of its own, which has
// nothing but loopback, and in a throwaway root directory.
import { spawn, spawnSync } from 'node:child_process';
import { copyFileSync, linkSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from '../lab/cleanup.js';
import { COREFILE_PATH, filesOf, type Sample } from './sample.js';

export const ORACLE_VERSION = '1.8.4';

export type Outcome = { readonly starts: true } | { readonly starts: false; readonly error: string };

// The banner follows the listeners. The loop plugin can still end the process just after it.
const BANNER = /^CoreDNS-\d/m;
const SURVIVAL_MS = 1000;
// The kubernetes plugin waits 5 s for its API server, for each key of its block, and then starts anyway.
const HANG_MS = 28_000;
const TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';
const CLOUD_PLUGIN = /route53|azure|clouddns/;
const SANDBOX_FAILURE = 125;

const UNSHARE = ['--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
const PATH = `${process.env.PATH ?? ''}:/usr/sbin:/sbin`;
// The limits end a CoreDNS that spins or grows for ever, even if this process is gone.
const LAUNCH = `ip link set lo up || exit ${SANDBOX_FAILURE}
ulimit -v 3000000
ulimit -t 3
exec timeout --signal=KILL 60 chroot "$0" /coredns -conf ${COREFILE_PATH}`;

/** Why the oracle cannot run on this machine, if it cannot. */
export function whyNoSandbox(): string | undefined {
  const probe = spawnSync(
    'unshare',
    [...UNSHARE, 'sh', '-c', 'ip link set lo up && timeout 10 chroot / true'],
    {
      env: { PATH },
      encoding: 'utf8',
    },
  );
  if (probe.status === 0) return undefined;
  const reason = probe.error?.message ?? probe.stderr.trim();
  return `no network namespace can be made here, which takes Linux, unshare, ip and chroot (${reason})`;
}

function firstError(log: string): string {
  const lines = log.split('\n');
  const fatal = lines.find((line) => /^(panic:|fatal error:|\[FATAL\])/.test(line));
  return (
    fatal ?? lines.find((line) => !/^(\[[A-Z]+\]|[IWE]\d{4} |$)/.test(line)) ?? 'never finished starting'
  );
}

function watch(root: string, env: Sample['env']): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const child = spawn('unshare', [...UNSHARE, 'sh', '-c', LAUNCH, root], {
      env: { ...env, PATH, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '6443' },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    let log = '';
    let starts = false;
    const stop = () => {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null)
        process.kill(-child.pid, 'SIGKILL');
    };
    let timer = setTimeout(stop, HANG_MS);
    const read = (chunk: Buffer) => {
      if (BANNER.test(log)) return;
      log += chunk.toString();
      if (!BANNER.test(log)) return;
      clearTimeout(timer);
      timer = setTimeout(() => {
        starts = child.exitCode === null;
        stop();
      }, SURVIVAL_MS);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    child.on('error', reject);
    child.on('close', (status) => {
      clearTimeout(timer);
      if (status !== null && status >= SANDBOX_FAILURE && status <= 127)
        reject(new Error(`The sandbox failed: ${log}`));
      else if (starts) resolve({ starts });
      else resolve({ starts, error: BANNER.test(log) ? 'exited after its banner' : firstError(log) });
    });
  });
}

export class Oracle {
  readonly #folder = scratchFolder('oracle');
  readonly #binary = join(this.#folder.path, 'coredns');

  /** The binary must be statically linked. */
  constructor(binary: string) {
    copyFileSync(binary, this.#binary);
  }

  async ask(sample: Sample): Promise<Outcome> {
    const files = filesOf(sample).set(TOKEN, 'fake');
    if ([...files.values()].some((text) => CLOUD_PLUGIN.test(text))) {
      throw new Error('The cloud plugins call their provider when they start, so they are never run.');
    }
    const root = mkdtempSync(join(this.#folder.path, 'root-'));
    try {
      linkSync(this.#binary, join(root, 'coredns'));
      for (const [path, text] of files) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), text);
      }
      return await watch(root, sample.env);
    } finally {
      rmSync(root, { recursive: true, force: true });
    }
  }

  close(): Promise<void> {
    return this.#folder.remove();
  }
}
