// Credential plugins, run as client-go runs them (plugin/pkg/client/auth/exec/exec.go). The client's own
// runner hides the plugin's prompt, and tells it nothing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { basename, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import * as z from 'zod/mini';
import { listOfItems, maybe, optionalText, valueAt } from '../kube/fields.js';
import { messageOf } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { parseJson } from './result.js';

// With nobody to answer it, a plugin that hangs must make room for another try.
const UNATTENDED_LIMIT_MS = 60_000;

export const execSchema = (folder: string) =>
  z.object({
    apiVersion: optionalText,
    // A bare name is looked up in PATH.
    command: z.pipe(
      z.string(),
      z.transform((command) => (basename(command) === command ? command : resolve(folder, command))),
    ),
    args: listOfItems(z.string()),
    env: listOfItems(z.object({ name: z.string(), value: optionalText })),
    installHint: optionalText,
    provideClusterInfo: maybe(z.boolean()),
    interactiveMode: optionalText,
  });

type ExecEntry = z.output<ReturnType<typeof execSchema>>;

interface ClusterEntry {
  readonly 'certificate-authority': string | undefined;
  readonly extensions?: unknown;
}

/** Someone can answer a prompt, or follow a link that the plugin prints. */
export const isAttended = (): boolean => isatty(0) || isatty(2);

const statusSchema = z.object({
  token: optionalText,
  clientCertificateData: optionalText,
  clientKeyData: optionalText,
  expirationTimestamp: optionalText,
});
type PluginCredential = z.output<typeof statusSchema>;

function credentialOf(output: string): PluginCredential {
  const { data } = statusSchema.safeParse(valueAt(parseJson(output), ['status']));
  if (data?.token || (data?.clientCertificateData && data.clientKeyData)) return data;
  throw new Error('it printed no ExecCredential with a token, or with a certificate and a key');
}

function clusterInfo({ extensions, 'certificate-authority': caFile, ...cluster }: ClusterEntry) {
  const own = [extensions]
    .flat()
    .find((each) => valueAt(each, ['name']) === 'client.authentication.k8s.io/exec');
  return {
    ...cluster,
    ...(caFile === undefined ? {} : { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    config: valueAt(own, ['extension']) ?? null,
  };
}

export class ExecPlugin {
  readonly #exec: ExecEntry;
  readonly #cluster: ClusterEntry;
  #credential: PluginCredential | undefined;

  constructor(exec: ExecEntry, cluster: ClusterEntry) {
    this.#exec = exec;
    this.#cluster = cluster;
  }

  async credentials(signal: AbortSignal): Promise<Pick<RequestOptions, 'cert' | 'key' | 'headers'>> {
    // One without a date lasts until the server refuses it.
    const isExpired = Date.parse(this.#credential?.expirationTimestamp ?? '') <= Date.now();
    if (this.#credential === undefined || isExpired)
      this.#credential = await this.#run(signal).catch((error: unknown) => this.#fail(error));
    const { token, clientCertificateData: cert, clientKeyData: key } = this.#credential;
    return {
      ...(cert && key ? { cert, key } : {}),
      headers: token ? { Authorization: `Bearer ${token}` } : {},
    };
  }

  async #run(signal: AbortSignal): Promise<PluginCredential> {
    const { command, args, apiVersion, env, interactiveMode, provideClusterInfo } = this.#exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw new Error('it has interactiveMode: Always, and standard input is not a terminal');
    const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(this.#cluster) : undefined };
    const child = spawn(command, args, {
      env: {
        ...process.env,
        ...Object.fromEntries(env.map(({ name, value = '' }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      signal,
    });
    // The `timeout` option would keep this process alive after a plugin that was not found.
    const timer = isAttended() ? undefined : setTimeout(() => child.kill(), UNATTENDED_LIMIT_MS);
    try {
      const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
      if (child.exitCode === 0) return credentialOf(output);
      throw new Error(`it ended with ${child.signalCode ?? `status ${child.exitCode}`}`);
    } finally {
      clearTimeout(timer);
      // A program that the plugin started may still hold the pipe.
      child.stdout.destroy();
    }
  }

  #fail(error: unknown): never {
    const { command, installHint = 'Install it, or correct its path in the kubeconfig' } = this.#exec;
    const outcome =
      valueAt(error, ['code']) === 'ENOENT'
        ? `was not found. ${installHint.trim().replace(/\s+/g, ' ')}`
        : `failed: ${messageOf(error)}`;
    throw new Error(`the credential plugin ${quoted(command)} ${outcome}`);
  }
}
