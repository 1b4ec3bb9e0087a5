// The bundled thread gets a copy of each job. Nothing may be lost on the way there or back.
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { corednsConfigMap, corefile, kubeadmConfigMap } from '../../../scripts/lab/objects.js';
import { runJob } from '../../../src/policy/engine.js';
import { EngineThread } from '../../../src/server/engine-thread.js';
import { decoded, deployment, dnsService, settingsOf, viewOf } from '../../support/engine.js';

const thread = new EngineThread({ script: new URL('engine-worker.js', pathToFileURL(GUARD_BUNDLE)) });
const settings = settingsOf({
  images: { allow: ['registry.k8s.io/coredns/coredns'] },
  dns: { podNetworks: ['10.244.0.0/16'], expect: [{ name: 'www.example.com' }] },
});
const live = [
  deployment('1.11.3'),
  dnsService(),
  kubeadmConfigMap({ networking: { dnsDomain: 'cluster.local' } }),
];
const cluster = viewOf('1.32', [...live, corednsConfigMap()]);
const broken = corednsConfigMap(corefile({ plugins: ['hosts {', '192.0.2.1 a.test', '}'] }));
const writing = (object) => ({ writes: [{ object: decoded(object), origin: 'api' }], cluster });
const service = { kind: 'Service', namespace: 'kube-system', name: 'kube-dns' };
const observed = { id: service, hasNodes: true, endpoints: { ready: 0, notReady: 2 }, rollouts: new Map() };

it.each([
  ['evaluate', writing(broken), 'cluster-dns'],
  ['evaluate', writing(deployment('example.test/coredns:v1.11.3')), 'image-allowlist'],
  ['evaluate', { writes: [], deletes: [service], cluster }, 'dns-removal'],
  ['fill', writing(deployment('registry.k8s.io/coredns/coredns')), 'v1.11.3'],
  ['audit', { cluster: viewOf('1.32', [...live, broken]), observed }, 'dns-outage'],
  ['state', { cluster }, '"works":true'],
  ['served', { cluster, service }, 'cluster.local'],
])('gives the same result as the main thread for %s, case %#', async (name, input, expected) => {
  const output = await thread.run({ name, input, settings }, { urgency: 'review', size: 0 });
  expect(output).toEqual(runJob(name, input, settings));
  expect(JSON.stringify(output)).toContain(expected);
});
