// Holds the model of CoreDNS's chart against `helm template` of a real one, on seeded values.
import { isDeepStrictEqual } from 'node:util';
import { Command } from 'commander';
import fc from 'fast-check';
import { parse } from 'yaml';
import { isRecord } from '../src/kube/fields.js';
import { decodeIfPossible } from '../src/manifests/decode.js';
import { ChartModel, type ModelRelease } from '../src/manifests/helm/model.js';
import { merged } from '../src/manifests/helm/values.js';
import { parseManifests } from '../src/manifests/manifest.js';
import { Source } from '../src/manifests/source.js';
import { textAt } from '../src/manifests/yaml-text.js';
import { defaultSettings } from '../src/policy/policy-file.js';
import { mustRun, run } from './lab/process.js';
import { program } from './lab/programs.js';

const PLUGINS = [
  { name: 'errors' },
  { name: 'kubernetes', parameters: 'cluster.local', configBlock: 'pods insecure\nfallthrough\n' },
  { name: 'kubernetes' },
  { name: 'cache', parameters: 30 },
  { name: 'forward', parameters: '. 192.0.2.1', configBlock: 'prefer_udp' },
];

const zone = fc.record(
  {
    zone: fc.constantFrom('.', 'example.com'),
    scheme: fc.constantFrom('dns://', 'tls://', 'https://'),
    use_tcp: fc.boolean(),
  },
  { requiredKeys: [] },
);

const server = fc.record(
  {
    port: fc.constantFrom(53, 5353),
    servicePort: fc.constantFrom(53, 5300),
    hostPort: fc.constant(53),
    zones: fc.array(zone, { maxLength: 2 }),
    plugins: fc.subarray(PLUGINS),
  },
  { requiredKeys: ['port'] },
);

const EDITS: object[] = [
  { servers: null },
  {
    image: {
      repository: 'example.com/coredns',
      tag: '1.12.1',
      pullPolicy: 'Always',
      pullSecrets: [{ name: 'a' }],
    },
  },
  { replicaCount: 0 },
  { hpa: { enabled: true } },
  { autoscaler: { enabled: false } },
  { resources: { limits: { memory: '4Mi', cpu: null } } },
  { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
  { fullnameOverride: 'resolver' },
  { nameOverride: 'dns' },
  { k8sAppLabelOverride: 'kube-dns' },
  { isClusterService: false },
  { podLabels: { a: 'b' }, customLabels: { c: 'd' } },
  { service: { name: 'kube-dns', clusterIP: '10.96.0.10' } },
  { service: { selector: { app: 'other' } } },
  { serviceType: 'LoadBalancer' },
  { serviceAccount: { create: true } },
  { serviceAccount: { create: false, name: 'own' } },
  { rbac: { create: false } },
  { automountServiceAccountToken: false },
  { deployment: { dnsPolicy: 'ClusterFirst' } },
  { deployment: { name: 'pods', selector: { matchLabels: { a: 'b' } } } },
  { deployment: { skipConfig: true } },
  { livenessProbe: { enabled: false }, readinessProbe: { periodSeconds: 1 } },
  {
    securityContext: { capabilities: { add: [] } },
    podSecurityContext: { runAsNonRoot: true, runAsUser: 1000 },
  },
  { priorityClassName: 'high', nodeSelector: { pool: 'dns' }, tolerations: [{ operator: 'Exists' }] },
  { affinity: null },
  { env: [{ name: 'A', value: 'b' }], extraSecrets: [{ name: 'keys', mountPath: '/etc/keys' }] },
  {
    extraVolumes: [{ name: 'v', configMap: { name: 'v' } }],
    extraVolumeMounts: [{ name: 'v', mountPath: '/v' }],
  },
  { extraContainers: [{ name: 'side', image: 'example.com/side:1' }] },
  { extraConfig: { import: { parameters: '/opt/*.conf' } } },
  { zoneFiles: [{ filename: 'example.db', contents: 'example.com. IN A 192.0.2.1\n' }] },
  { global: { systemDefaultRegistry: 'mirror.example.com', clusterDomain: 'corp.local' } },
  { nodelocal: { use_cilium_lrp: true } },
];

const someValues = fc
  .tuple(
    fc.shuffledSubarray(EDITS, { maxLength: 5 }),
    fc.option(fc.array(server, { minLength: 1, maxLength: 3 })),
  )
  .map(([edits, servers]) => [...(servers ? [{ servers }] : []), ...edits].reduce<unknown>(merged, {}));

/** The fields that rules read, by their path. Spaces within a line and the port of the metrics decide nothing. */
function fieldsOf(value: unknown, path: string): [string, unknown][] {
  // They only serve aggregation, and the chart binds its role directly.
  if (path === 'ClusterRole.labels') return [];
  if (path.includes('.files.') && typeof value === 'string')
    return [[path, value.trim().replace(/[ ]+/g, ' ').replace(/^ | $/gm, '')]];
  const inner: unknown = value instanceof Map ? Object.fromEntries(value) : value;
  if (Array.isArray(inner))
    return inner
      .filter((item) => textAt(item, 'name') !== 'tcp-9153')
      .flatMap((item, at) => fieldsOf(item, `${path}.${at}`));
  if (!isRecord(inner)) return [[path, inner]];
  return Object.entries(inner).flatMap(([key, each]) =>
    key === 'metadata' ? [] : fieldsOf(each, `${path}.${key}`),
  );
}

function decodedFields(text: string): Map<string, unknown> {
  const { manifests } = parseManifests(new Source('', text), defaultSettings());
  const objects = manifests.filter(({ id }) => !id.name.endsWith('autoscaler')).flatMap(decodeIfPossible);
  return new Map(objects.flatMap(({ object }) => fieldsOf(object, object.kind)));
}

async function releaseOf(helm: string, path: string): Promise<ModelRelease> {
  const about: unknown = parse(await mustRun(helm, ['show', 'chart', path]));
  const defaults: unknown = parse(await mustRun(helm, ['show', 'values', path]));
  const name = textAt(about, 'name') ?? '';
  return {
    chart: name === 'coredns' ? 'official' : 'rke2',
    chartVersion: textAt(about, 'version'),
    name,
    namespace: 'kube-system',
    appVersion: textAt(defaults, 'image', 'tag') ?? textAt(about, 'appVersion'),
  };
}

/** Prints each field that differs, with the first values that show it. */
async function compare(path: string, options: { count: string; seed: string }): Promise<void> {
  const helm = await program('helm3');
  const release = await releaseOf(helm, path);
  const told = new Set<string>();
  const tally = { same: 0, different: 0, refusedByHelm: 0 };
  for (const edited of [
    {},
    ...fc.sample(someValues, { numRuns: Number(options.count) - 1, seed: Number(options.seed) }),
  ]) {
    // RKE2 always passes this.
    const values = merged({ global: { clusterDNS: '10.43.0.10' } }, edited);
    const input = JSON.stringify(values);
    const rendered = await run(
      helm,
      ['template', release.name, path, '--namespace=kube-system', '--values=-'],
      {
        input,
      },
    );
    if (rendered.code !== 0) {
      tally.refusedByHelm++;
      continue;
    }
    const [real, model] = [rendered.stdout, JSON.stringify(new ChartModel(release, values).objects())].map(
      decodedFields,
    );
    const fields = [...new Set([...(real?.keys() ?? []), ...(model?.keys() ?? [])])];
    const differing = fields.filter((field) => !isDeepStrictEqual(real?.get(field), model?.get(field)));
    tally[differing.length === 0 ? 'same' : 'different']++;
    for (const field of differing.filter((each) => !told.has(each)).slice(0, 3))
      console.log(
        `${field}: ${JSON.stringify({ helm: real?.get(field), model: model?.get(field) })}\n  for ${input}`,
      );
    differing.forEach((field) => told.add(field));
  }
  console.log(`${release.name} ${release.chartVersion ?? ''}:`, tally);
  if (tally.different > 0) process.exitCode = 1;
}

await new Command('npm run test:chart-model --')
  .argument('<chart>', "the folder or archive of CoreDNS's chart, or of RKE2's")
  .option('--count <number>', 'how many sets of values to try', '200')
  .option('--seed <number>', 'which ones', '1')
  .action(compare)
  .parseAsync();
