// The program that compare.ts runs in new network and mount namespaces: lab.ts FILE.
// It runs the job in FILE on a real CoreDNS, and writes what it saw in its place.
import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { pipeline } from 'node:stream';
import { ORACLE_VERSION } from '../corefile-oracle/oracle.js';
import { ControlPlane } from '../lab/control-plane.js';
import { mustRun } from '../lab/process.js';
import { program } from '../lab/programs.js';
import {
  CLIENT_NAMESPACE,
  FAILING_UPSTREAMS,
  GATEWAY,
  OTHER_CLIENT,
  POD_CLIENT,
  SERVICES,
  UPSTREAMS,
} from './addresses.js';
import type { Job } from './compare.js';
import { API_SERVER_NAME, generateTrial } from './generate.js';
import { observePair } from './observe-pair.js';
import type { PairJob } from './pairs.js';
import { Pod, type PodTemplate } from './pod.js';
import type { Observation, PairObservation } from './reply.js';
import { startUpstream } from './upstream.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const MOST_FAILURES_IN_A_ROW = 20;

async function setUpNetwork(): Promise<void> {
  if (Object.keys(networkInterfaces()).length > 0)
    throw new Error('The lab runs only in an empty network namespace. Start it with "npm run test:answers".');
  const upstreams = [
    ...UPSTREAMS,
    ...Object.values(FAILING_UPSTREAMS).map((address) => ({ address, port: 53 })),
  ];
  const addresses = new Set([GATEWAY, POD_CLIENT, OTHER_CLIENT, ...upstreams.map(({ address }) => address)]);
  const additions = [...addresses].map((address) => `ip address add ${address} dev lo`);
  // `ip netns` keeps its namespaces in /run.
  await mustRun('sh', ['-ec', ['mount -t tmpfs tmpfs /run', 'ip link set lo up', ...additions].join('\n')]);
  const listening = upstreams.filter(({ address }) => address !== FAILING_UPSTREAMS.closed);
  await Promise.all(listening.map(({ address, port }) => startUpstream(address, port)));
}

async function createServices(plane: ControlPlane): Promise<void> {
  for (const [service, clusterIP] of SERVICES) {
    const [name, namespace = ''] = service.split('.');
    // The API server makes that one itself.
    if (namespace === 'default') continue;
    await plane.mustRequest('/api/v1/namespaces', {
      method: 'POST',
      body: { metadata: { name: namespace } },
    });
    await plane.mustRequest(`/api/v1/namespaces/${namespace}/services`, {
      method: 'POST',
      body: { metadata: { name }, spec: { clusterIP, ports: [{ name: 'https', port: 443 }] } },
    });
  }
}

/** `autopath` finds the client's namespace by the address of its Pod. */
async function createClientPod(plane: ControlPlane): Promise<void> {
  const namespace = `/api/v1/namespaces/${CLIENT_NAMESPACE}`;
  const spec = { containers: [{ name: 'client', image: 'client' }] };
  await plane.mustRequest(`${namespace}/serviceaccounts`, {
    method: 'POST',
    body: { metadata: { name: 'default' } },
  });
  await plane.mustRequest(`${namespace}/pods`, {
    method: 'POST',
    body: { metadata: { name: 'client' }, spec },
  });
  await plane.mergePatch(`${namespace}/pods/client/status`, { status: { podIP: POD_CLIENT } });
}

/** The API server listens on the lab's loopback, which the pods cannot reach. */
async function openToPods(plane: ControlPlane): Promise<PodTemplate> {
  const { hostname, port } = new URL(plane.url);
  const relay = createServer({ noDelay: true }, (pod) => {
    pipeline(pod, connect({ host: hostname, port: Number(port), noDelay: true }), pod, () => undefined);
  });
  await once(relay.listen(Number(port), GATEWAY), 'listening');
  const binary = plane.file('coredns');
  copyFileSync(await program(`coredns@${ORACLE_VERSION}`), binary);
  return {
    binary,
    env: { KUBERNETES_SERVICE_HOST: API_SERVER_NAME, KUBERNETES_SERVICE_PORT: port },
    files: {
      '/etc/nsswitch.conf': 'hosts: files\n',
      [`${SERVICE_ACCOUNT}/token`]: plane.tokenOf('admin'),
      [`${SERVICE_ACCOUNT}/ca.crt`]: readFileSync(plane.caFile, 'utf8'),
    },
  };
}

async function observeAll(pods: readonly Pod[], seed: number, count: number): Promise<Observation[]> {
  const seen: Observation[] = [];
  let tried = 0;
  const observeNextThatStarts = async (pod: Pod) => {
    for (let failures = 1; ; failures++) {
      const index = tried++;
      const observation = await pod.observe(generateTrial(seed, index));
      seen[index] = observation;
      if ('replies' in observation) return;
      if (failures === MOST_FAILURES_IN_A_ROW)
        throw new Error(`CoreDNS does not start: ${observation.error}`);
    }
  };
  let left = count;
  await Promise.all(
    pods.map(async (pod) => {
      while (left-- > 0) await observeNextThatStarts(pod);
    }),
  );
  return seen;
}

async function observePairs(pods: readonly Pod[], pairs: readonly PairJob[]): Promise<PairObservation[]> {
  const seen: PairObservation[] = [];
  const queue = pairs.entries();
  await Promise.all(
    pods.map(async (pod) => {
      for (const [index, pair] of queue) seen[index] = await observePair(pod, pair);
    }),
  );
  return seen;
}

const file = process.argv[2] ?? '';
const job = JSON.parse(readFileSync(file, 'utf8')) as Job;
await setUpNetwork();
const plane = await ControlPlane.start();
try {
  await createServices(plane);
  await createClientPod(plane);
  const template = await openToPods(plane);
  const pods = await Promise.all(
    Array.from({ length: job.parallel }, (_, index) => Pod.create(index, template)),
  );
  const seen = await ('pairs' in job ? observePairs(pods, job.pairs) : observeAll(pods, job.seed, job.count));
  writeFileSync(file, JSON.stringify(seen));
} finally {
  await plane.stop();
}
// The mock upstreams and the relay are still listening.
process.exit(0);
