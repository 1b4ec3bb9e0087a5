// A throwaway etcd and kube-apiserver on loopback. There are no controllers and no nodes, so no pod runs.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import { z } from 'zod';
import { scratchFolder } from './cleanup.js';
import { answersOk, send, type HttpAnswer, type HttpOptions } from './http.js';
import { writeKubeconfig } from './kubeconfig.js';
import { freePort, LOOPBACK } from './ports.js';
import { Child, run, type Outcome } from './process.js';
import { program, whyUnavailable, type ProgramSpec } from './programs.js';

export interface ControlPlaneOptions {
  /** Of kube-apiserver, such as `1.32.3`. Leave it out where any will do. */
  readonly version?: string;
  /** Users besides `admin`, each with its groups. They hold no permission until a role is bound. */
  readonly users?: Readonly<Record<string, readonly string[]>>;
}

export interface KubectlOptions {
  /** Standard input: text, or objects to send as a stream of documents. */
  readonly input?: string | object | readonly object[];
  readonly user?: string;
}

/** With Services on loopback too, nothing can make the API server dial another host. */
export const SERVICE_RANGE = '127.96.0.0/16';

const ADMIN = 'admin';

/** What `ControlPlane.start` runs, for finding out beforehand whether it can. */
export function controlPlanePrograms(version?: string): ProgramSpec[] {
  return ['etcd', apiServerSpec(version), 'kubectl'];
}

/**
 * This version if it can be had, else undefined, which starts whatever KUBEBUILDER_ASSETS holds. It is for
 * scenes that can also tell the guard their version with a flag.
 */
export async function versionOrAny(version: string): Promise<string | undefined> {
  return (await whyUnavailable(controlPlanePrograms(version))) === undefined ? version : undefined;
}

export class ControlPlane {
  readonly #folder = scratchFolder('control-plane');
  readonly #tokens = new Map<string, string>();
  readonly #port: number;
  readonly #etcdUrl: string;
  #etcd: Child | undefined;
  #apiServer: Child | undefined;
  #version = '';

  private constructor(port: number, etcdPort: number) {
    this.#port = port;
    this.#etcdUrl = `http://${LOOPBACK}:${etcdPort}`;
  }

  static async start({ version, users }: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const plane = new ControlPlane(await freePort(), await freePort());
    try {
      plane.#writeCredentials({ ...users, [ADMIN]: ['system:masters'] });
      await plane.#startEtcd();
      await plane.restart(version);
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  get url(): string {
    return `https://${LOOPBACK}:${this.#port}`;
  }

  /** The running API server's version, without the `v`. */
  get version(): string {
    return this.#version;
  }

  /** The administrator's kubeconfig file. */
  get kubeconfig(): string {
    return this.kubeconfigOf(ADMIN);
  }

  get caFile(): string {
    return this.file('certs/apiserver.crt');
  }

  /** A path in the scratch folder, which goes away with the control plane. */
  file(name: string): string {
    return join(this.#folder.path, name);
  }

  kubeconfigOf(user: string): string {
    return this.file(`${encodeURIComponent(user)}.kubeconfig`);
  }

  tokenOf(user: string): string {
    const token = this.#tokens.get(user);
    if (token === undefined) throw new Error(`No user "${user}": name it in the "users" option.`);
    return token;
  }

  /** Runs kubectl. A refusal is an outcome, not an exception. */
  async kubectl(args: readonly string[], { input, user = ADMIN }: KubectlOptions = {}): Promise<Outcome> {
    const flags = ['--kubeconfig', this.kubeconfigOf(user), '--cache-dir', this.file('kubectl-cache')];
    return run(await program('kubectl'), [...flags, ...args], {
      input: typeof input === 'object' ? asDocuments(input) : input,
      // Keeps the developer's own kubectl preferences out.
      env: { KUBERC: 'off' },
    });
  }

  /** Like `kubectl`, for a command that has to succeed. Returns what it printed. */
  async mustKubectl(args: readonly string[], options?: KubectlOptions): Promise<string> {
    const { code, stdout, stderr } = await this.kubectl(args, options);
    if (code !== 0) throw new Error(`kubectl ${args.join(' ')} failed:\n${stderr}`);
    return stdout;
  }

  /** Calls the API as the administrator, which is much quicker than starting kubectl. */
  request(path: string, options: HttpOptions = {}): Promise<HttpAnswer> {
    return send(this.url + path, this.#asAdmin(options));
  }

  /** Like `request`, for a call that has to succeed. Returns the parsed answer. */
  async mustRequest(path: string, options: HttpOptions = {}): Promise<unknown> {
    const { status, text } = await this.request(path, options);
    if (status >= 300) throw new Error(`${options.method ?? 'GET'} ${path} gave ${status}: ${text}`);
    return JSON.parse(text);
  }

  mergePatch(path: string, body: object): Promise<unknown> {
    const headers = { 'content-type': 'application/merge-patch+json' };
    return this.mustRequest(path, { method: 'PATCH', headers, body });
  }

  async stopApiServer(): Promise<void> {
    await this.#apiServer?.stop();
  }

  /** Starts the API server anew on the same port and etcd, as the same version unless given another. */
  async restart(version = this.#version || undefined): Promise<void> {
    const command = await program(apiServerSpec(version));
    await this.stopApiServer();
    this.#apiServer = new Child(command, this.#apiServerFlags(version));
    const isOk = (path: string) => answersOk(this.url + path, this.#asAdmin({}));
    await this.#apiServer.waitUntil(
      async () =>
        existsSync(this.caFile) && (await isOk('/readyz')) && (await isOk('/api/v1/namespaces/kube-system')),
    );
    const { gitVersion } = z.object({ gitVersion: z.string() }).parse(await this.mustRequest('/version'));
    this.#version = semver.coerce(gitVersion)?.version ?? gitVersion;
  }

  async stop(): Promise<void> {
    await this.stopApiServer();
    await this.#etcd?.stop();
    await this.#folder.remove();
  }

  #asAdmin(options: HttpOptions): HttpOptions {
    const headers = { authorization: `Bearer ${this.tokenOf(ADMIN)}`, ...options.headers };
    return { ...options, headers, ca: readFileSync(this.caFile, 'utf8') };
  }

  #writeCredentials(users: Readonly<Record<string, readonly string[]>>): void {
    const rows = Object.entries(users).map(([user, groups]) => {
      const token = randomUUID();
      this.#tokens.set(user, token);
      writeKubeconfig(this.kubeconfigOf(user), { server: this.url, caFile: this.caFile, user: { token } });
      return `${token},${user},${user},"${['system:authenticated', ...groups].join(',')}"\n`;
    });
    writeFileSync(this.file('tokens.csv'), rows.join(''));
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.file('service-account.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  }

  async #startEtcd(): Promise<void> {
    const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
    this.#etcd = new Child(await program('etcd'), [
      `--data-dir=${this.file('etcd')}`,
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      // A lone member has nobody to wait for before it elects itself.
      '--heartbeat-interval=20',
      '--election-timeout=100',
      '--unsafe-no-fsync',
    ]);
    await this.#etcd.waitUntil(() => answersOk(`${this.#etcdUrl}/health`));
  }

  #apiServerFlags(version: string | undefined): string[] {
    return [
      `--etcd-servers=${this.#etcdUrl}`,
      `--cert-dir=${this.file('certs')}`,
      `--secure-port=${this.#port}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      '--endpoint-reconciler-type=none',
      `--service-cluster-ip-range=${SERVICE_RANGE}`,
      '--authorization-mode=RBAC',
      `--token-auth-file=${this.file('tokens.csv')}`,
      `--service-account-key-file=${this.file('service-account.key')}`,
      `--service-account-signing-key-file=${this.file('service-account.key')}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      // Older servers also open port 8080, without authentication.
      ...(version !== undefined && semver.lt(version, '1.20.0') ? ['--insecure-port=0'] : []),
    ];
  }
}

function apiServerSpec(version: string | undefined): ProgramSpec {
  return version === undefined ? 'kube-apiserver' : `kube-apiserver@${version}`;
}

function asDocuments(input: object): string {
  return [input]
    .flat()
    .map((object) => JSON.stringify(object))
    .join('\n');
}
