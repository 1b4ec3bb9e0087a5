import type { ControlPlane } from '../scripts/lab/control-plane.js';
import { startGuard } from '../scripts/lab/guard.js';
import { answersOk } from '../scripts/lab/http.js';
import { NODE_FLAGS } from '../scripts/lab/node-flags.js';
import { freePort, LOOPBACK } from '../scripts/lab/ports.js';
import { Child } from '../scripts/lab/process.js';
import { program } from '../scripts/lab/programs.js';
import { usageOf } from '../scripts/lab/usage.js';
import { type Certificate, localCertificate } from './certificate.js';
import { benchFile, type LoadResult, runLoad } from './load.js';
import { type Figure, inTurns, median, printTable } from './measure.js';
import { COUNTED_SETTING, KUBERNETES, recordReviews, STOCK_SETTING } from './reviews.js';

const CONNECTIONS = 16;
const ROUNDS = 5;
const WARM_UP_ROUNDS = 2;
const SECONDS = 1;

interface Server {
  readonly url: string;
  readonly path: string;
  readonly ca: string;
  readonly process: Child;
}

async function startServer(
  path: string,
  { ca }: Certificate,
  probe: string,
  start: (port: number) => Child,
): Promise<Server> {
  const port = await freePort();
  const url = `https://${LOOPBACK}:${port}`;
  const child = start(port);
  await child.waitUntil(() => answersOk(url + path, { ca, method: 'POST', body: JSON.parse(probe) }));
  return { url, path, ca, process: child };
}

function startOpa(certificate: Certificate, command: string, probe: string): Promise<Server> {
  const tls = ['--tls-cert-file', certificate.certFile, '--tls-private-key-file', certificate.keyFile];
  // At its default level OPA logs every request, which the guard does not.
  const flags = [
    '--server',
    '--skip-version-check',
    '--log-level',
    'error',
    ...tls,
    benchFile('image-policy.rego'),
  ];
  return startServer(
    '/',
    certificate,
    probe,
    (port) => new Child(command, ['run', '--addr', `${LOOPBACK}:${port}`, ...flags]),
  );
}

function startEmptyHandler(certificate: Certificate, probe: string): Promise<Server> {
  const args = [
    ...NODE_FLAGS,
    '--import',
    'tsx',
    benchFile('empty-handler.ts'),
    certificate.certFile,
    certificate.keyFile,
  ];
  return startServer(
    '/validate',
    certificate,
    probe,
    (port) => new Child(process.execPath, [...args, String(port)]),
  );
}

interface Rate extends LoadResult {
  readonly cpuMsEach: number;
}

async function load({ url, path, ca, process: { pid } }: Server, body: string): Promise<Rate> {
  const calls = [{ path, body, expect: '"allowed":true' }];
  const { cpuMs } = usageOf(pid);
  const result = await runLoad({
    url,
    ca,
    calls,
    connections: CONNECTIONS,
    seconds: SECONDS,
    requests: 1_000_000,
  });
  return { ...result, cpuMsEach: (usageOf(pid).cpuMs - cpuMs) / result.count };
}

export async function measureThroughput(plane: ControlPlane, folder: string): Promise<Figure[]> {
  const certificate = await localCertificate(folder);
  const { resync, imageChange, corefileChange } = await recordReviews(plane, certificate);
  const path = '/validate?timeout=5s';
  const guard = { ...(await startGuard({ kubeconfig: plane.kubeconfig })), path };
  const alone = { ...(await startGuard({ kubernetesVersion: KUBERNETES })), path };
  const opa = await startOpa(certificate, await program('opa'), resync);
  const empty = await startEmptyHandler(certificate, resync);
  const cases = {
    'Re-sync': [guard, resync],
    'Re-sync, empty handler': [empty, resync],
    'Image change': [guard, imageChange],
    'Image change, no cluster': [alone, imageChange],
    'Image change, OPA': [opa, imageChange],
    'Corefile change': [guard, corefileChange],
    // With no cluster to hold it, the old Corefile differs each time too.
    'Corefile change, no cluster': [alone, corefileChange.replace(STOCK_SETTING, `${COUNTED_SETTING}0`)],
  } as const;
  type Case = keyof typeof cases;
  try {
    const names = Object.keys(cases) as Case[];
    const tasks = names.map((name) => () => load(cases[name][0], cases[name][1]));
    await inTurns(WARM_UP_ROUNDS, tasks);
    const rounds = await inTurns(ROUNDS, tasks);
    const of = (name: Case, field: keyof Rate) =>
      median(rounds[names.indexOf(name)]?.map((each) => each[field]) ?? []);
    printTable(`Reviews over ${CONNECTIONS} connections (median of ${ROUNDS} rounds of ${SECONDS} s)`, [
      ['', 'per second', 'p99 ms', 'ms of CPU each'],
      ...names.map((name) => [name, of(name, 'perSecond'), of(name, 'p99Ms'), of(name, 'cpuMsEach')]),
    ]);
    const [peak = NaN, peakAlone = NaN, peakOfOpa = NaN] = [guard, alone, opa].map(
      ({ process }) => usageOf(process.pid).peakMib,
    );
    printTable('Peak memory, MiB', [
      ['The guard', peak],
      ['With no cluster', peakAlone],
      ['OPA', peakOfOpa],
    ]);
    const ratio = (name: Case, base: Case, atLeast: number): Figure => ({
      name: `${name}, a second (${base} = 1)`,
      value: of(name, 'perSecond') / of(base, 'perSecond'),
      target: { atLeast },
    });
    return [
      ratio('Image change, no cluster', 'Image change, OPA', 1),
      ratio('Image change', 'Image change, OPA', 0.5),
      ratio('Corefile change, no cluster', 'Image change, OPA', 0.5),
      ratio('Corefile change', 'Image change, OPA', 0.5),
      ratio('Re-sync', 'Re-sync, empty handler', 0.9),
      { name: 'Peak memory under load (OPA = 1)', value: peak / peakOfOpa, target: { atMost: 1.7 } },
    ];
  } finally {
    await Promise.all([guard.stop(), alone.stop(), opa.process.stop(), empty.process.stop()]);
  }
}
