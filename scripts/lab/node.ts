// A real one-node cluster, with a kubelet, containerd and kube-proxy: see node.sh.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { request, type IncomingMessage } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { scratchFolder } from './cleanup.js';
import type { HttpAnswer } from './http.js';
import { writeKubeconfig } from './kubeconfig.js';
import { Child, mustRun, run, type Outcome, type RunOptions } from './process.js';
import { NEWEST_KUBERNETES, program, whyUnavailable, type ProgramSpec } from './programs.js';
import { waitFor } from './wait.js';

/** The address that the kubelet gives pods as their name server. */
export const CLUSTER_DNS = '198.51.100.10';
/** The one name that the node's own resolver knows, and its address. */
export const OUTSIDE = { name: 'outside.example.com', address: '203.0.113.7' };

const SCRIPT = fileURLToPath(new URL('node.sh', import.meta.url));
const CGROUPS = '/sys/fs/cgroup';
const NAMESPACES = ['--net', '--mount', '--pid', '--ipc', '--uts'];
const KUBERNETES = [
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'kube-proxy',
] as const;
const PROGRAMS: ProgramSpec[] = [
  ...KUBERNETES.map((name) => `${name}@${NEWEST_KUBERNETES}` as const),
  'etcd',
  'kubectl',
  'coredns@1.8.4',
];
/** What the system has to provide, by the Debian package that holds it. */
const SYSTEM_PROGRAMS = {
  containerd: 'containerd',
  runc: 'runc',
  'containernetworking-plugins': '/usr/lib/cni/bridge',
  iptables: 'iptables',
  iproute2: 'ip',
  buildah: 'buildah',
  'bind9-dnsutils': 'dig',
};

/** Why no node can run here; undefined when one can. */
export async function whyNoNode(): Promise<string | undefined> {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) return 'a node needs Linux and root';
  const missing: string[] = [];
  for (const [debianPackage, name] of Object.entries(SYSTEM_PROGRAMS)) {
    const { code } = await run('/bin/sh', ['-c', 'command -v "$1"', 'sh', name]);
    if (code !== 0) missing.push(debianPackage);
  }
  if (missing.length > 0) return `a node needs these Debian packages: ${missing.join(' ')}`;
  const { code, stderr } = await run('unshare', [...NAMESPACES, '--fork', 'true']);
  return code === 0 ? whyUnavailable(PROGRAMS) : `a node needs namespaces of its own: ${stderr.trim()}`;
}

async function searchPath(): Promise<string> {
  const folders = await Promise.all(PROGRAMS.map(async (spec) => dirname(await program(spec))));
  return [...new Set(folders), process.env.PATH].join(delimiter);
}

export class LabNode {
  readonly #folder = scratchFolder('node');
  #process: Child | undefined;

  static async start(): Promise<LabNode> {
    const node = new LabNode();
    try {
      await node.#boot();
      return node;
    } catch (error) {
      await node.stop();
      throw error;
    }
  }

  /** Runs a program on the node's network, as the cluster's administrator. A failure is an outcome. */
  async run(command: string, args: readonly string[], options?: RunOptions): Promise<Outcome> {
    return (await this.spawn(command, args, options)).exited;
  }

  /** Like `run`, for a program that the caller stops. */
  async spawn(command: string, args: readonly string[], options: RunOptions = {}): Promise<Child> {
    const env = {
      PATH: await searchPath(),
      KUBECONFIG: this.#file('kubeconfig'),
      KUBECACHEDIR: this.#file('cache'),
      KUBERC: 'off',
    };
    return new Child('nsenter', [...this.#enter('--net'), command, ...args], {
      ...options,
      env: { ...env, ...options.env },
    });
  }

  /** Of a process in the node's network namespace. */
  get pid(): number | undefined {
    return this.#process?.pid;
  }

  kubectl(args: readonly string[], input?: object): Promise<Outcome> {
    return this.run('kubectl', args, { input: input && JSON.stringify(input) });
  }

  /** Like `kubectl`, for a command that has to succeed. Returns what it printed. */
  async mustKubectl(args: readonly string[], input?: object): Promise<string> {
    const { code, stdout, stderr } = await this.kubectl(args, input);
    if (code !== 0) throw new Error(`kubectl ${args.join(' ')} failed:\n${stderr}`);
    return stdout;
  }

  /** Reads a path of the API, or with `patch` merges into it. Much quicker than starting kubectl. */
  async request(path: string, patch?: object): Promise<HttpAnswer> {
    const headers = { 'content-type': 'application/strategic-merge-patch+json' };
    const options = {
      socketPath: this.#file('api.sock'),
      path,
      method: patch ? 'PATCH' : 'GET',
      headers,
      agent: false,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(options, resolve)
        .on('error', reject)
        .end(patch && JSON.stringify(patch));
    });
    return { status: response.statusCode ?? 0, text: await text(response) };
  }

  /** Takes an image archive. The node can pull nothing. */
  async loadImage(archive: string): Promise<void> {
    await mustRun('nsenter', [
      ...this.#enter('--net', '--mount'),
      'ctr',
      '-n',
      'k8s.io',
      'images',
      'import',
      archive,
    ]);
  }

  async stop(): Promise<void> {
    await this.#process?.stop();
    await this.#removeCgroups();
    await this.#folder.remove();
  }

  /** The containers die with their namespace, a moment after it, but their empty cgroups would stay. */
  async #removeCgroups(): Promise<void> {
    const tasks = this.#file('containerd/io.containerd.runtime.v2.task/k8s.io');
    if (!existsSync(tasks)) return;
    // Version 2 has one hierarchy; version 1 has one for each controller.
    const cgroups = ['', ...readdirSync(CGROUPS)].flatMap((hierarchy) =>
      readdirSync(tasks).map((container) => join(CGROUPS, hierarchy, 'k8s.io', container)),
    );
    await waitFor("the containers' cgroups to empty", async () => {
      await Promise.allSettled(cgroups.map((cgroup) => rmdir(cgroup)));
      return !cgroups.some((cgroup) => existsSync(cgroup));
    });
  }

  #file(name: string): string {
    return join(this.#folder.path, name);
  }

  #enter(...namespaces: string[]): string[] {
    return ['--target', String(this.pid), ...namespaces];
  }

  async #boot(): Promise<void> {
    this.#writeCredentials();
    writeFileSync(this.#file('hosts'), `${OUTSIDE.address} ${OUTSIDE.name}\n`);
    const flags = [...NAMESPACES, '--fork', '--kill-child', '--mount-proc'];
    this.#process = new Child('unshare', [...flags, 'bash', SCRIPT, this.#folder.path], {
      env: { PATH: await searchPath(), KUBERC: 'off' },
    });
    await this.#process.waitUntil(() => existsSync(this.#file('api.sock')));
    await this.#process
      .waitUntil(() => this.#isSchedulable())
      .catch((error: unknown) => {
        const log = readFileSync(this.#file('kubelet.log'), 'utf8').split('\n').slice(-20).join('\n');
        throw new Error(`The node did not become ready. The kubelet's log ends:\n${log}`, { cause: error });
      });
  }

  /** A node registers with a not-ready taint, which goes when it can run pods. */
  async #isSchedulable(): Promise<boolean> {
    const answer = await this.request('/api/v1/nodes/lab');
    return answer.status === 200 && !answer.text.includes('"taints"');
  }

  #writeCredentials(): void {
    const token = randomUUID();
    const caFile = this.#file('certs/apiserver.crt');
    writeKubeconfig(this.#file('kubeconfig'), { server: 'https://192.0.2.1:6443', caFile, user: { token } });
    writeFileSync(this.#file('tokens.csv'), `${token},admin,admin,"system:masters"\n`);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.#file('sa.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  }
}
