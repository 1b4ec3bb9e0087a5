// The real Argo CD: its application controller, its repository server and Redis. The controller cannot be kept
// from listening on every address, so all three run in a network namespace that reaches only the API server.
import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ControlPlane } from '../../scripts/lab/control-plane.js';
import { Child, run } from '../../scripts/lab/process.js';
import { program } from '../../scripts/lab/programs.js';

export const ARGO_PROGRAMS = ['argocd', 'redis-server'] as const;

const RELAY = ['--import', 'tsx', fileURLToPath(new URL('lab-relay.ts', import.meta.url))];
const IN_NEW_NAMESPACE = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const REDIS = '--redis=127.0.0.1:6379';

export async function whyArgoCannotRun() {
  const { code, stderr } = await run('unshare', [...IN_NEW_NAMESPACE, 'git', '--version']);
  return code === 0
    ? undefined
    : `Argo CD needs git, ip, and a network namespace from unshare: ${stderr.trim()}`;
}

export async function startArgo(plane: ControlPlane) {
  await install(plane);
  const children: Child[] = [];
  const env = environment(plane);

  async function start(command: string, args: string[], readyLine: RegExp, name?: string) {
    const child = new Child(command, args, { env: { ...env, ARGOCD_BINARY_NAME: name } });
    children.push(child);
    await child.waitUntil(() => readyLine.test(child.stdout + child.stderr));
    return child;
  }

  const { port } = new URL(plane.url);
  const socket = plane.file('api.sock');
  const [, namespace] = await Promise.all([
    start(process.execPath, [...RELAY, socket, port], /listening/),
    start('unshare', [...IN_NEW_NAMESPACE, process.execPath, ...RELAY, port, socket], /listening/),
  ]);
  const inside = [`--target=${namespace.pid}`, '--user', '--net', '--preserve-credentials'];

  const [redis, argocd] = [await program('redis-server'), await program('argocd')];
  await start('nsenter', [...inside, redis, '--save', '', '--dir', plane.file('argo')], /Ready to accept/);
  await start('nsenter', [...inside, argocd, REDIS], /listening on/, 'argocd-repo-server');
  const flags = [
    REDIS,
    '--repo-server=127.0.0.1:8081',
    '--namespace=argocd',
    '--kubeconfig',
    plane.kubeconfig,
  ];
  await start('nsenter', [...inside, argocd, ...flags], /is starting/, 'argocd-application-controller');

  return { stop: () => Promise.all(children.map((child) => child.stop())) };
}

function environment(plane: ControlPlane) {
  const scratch = plane.file('argo');
  mkdirSync(scratch);
  return {
    HOME: scratch,
    TMPDIR: scratch,
    KUBECONFIG: plane.kubeconfig,
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_PLUGINSOCKFILEPATH: scratch,
    ARGOCD_TLS_DATA_PATH: scratch,
    ARGOCD_SSH_DATA_PATH: scratch,
  };
}

async function install(plane: ControlPlane) {
  const metadata = (name) => ({
    name,
    namespace: 'argocd',
    labels: { 'app.kubernetes.io/part-of': 'argocd' },
  });
  const foundation = [
    openDefinition('Application'),
    openDefinition('AppProject'),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'argocd' } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata('argocd-cm') },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: metadata('argocd-secret'),
      stringData: { 'server.secretkey': 'lab' },
    },
  ];
  const project = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: metadata('default'),
    spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] },
  };
  await plane.mustKubectl(['create', '-f', '-'], { input: foundation });
  await plane.mustKubectl(['wait', '--for=condition=Established', '--timeout=2m', 'crd', '--all']);
  await plane.mustKubectl(['create', '-f', '-'], { input: project });
}

/** A definition that stores whatever it is given. */
function openDefinition(kind: string) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.argoproj.io` },
    spec: {
      group: 'argoproj.io',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
    },
  };
}
