// The Lease's record holds these digests. If they changed, an upgraded guard would not know the states that worked.
import { expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { fingerprintOf } from '../../../src/kube/fingerprint.js';
import { decoded, deployment, dnsService } from '../../support/engine.js';

const full = deployment('1.12.1', ({ container, pod }) => {
  container.env = [{ name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }];
  container.envFrom = [{ secretRef: { name: 'keys' } }];
  container.ports[0].hostPort = 53;
  pod.volumes.push(
    { name: 'tls', secret: { secretName: 'tls' } },
    { name: 'run', hostPath: { path: '/run' } },
  );
  pod.tolerations = [{ key: 'CriticalAddonsOnly', operator: 'Exists' }];
  pod.nodeSelector = { 'kubernetes.io/os': 'linux' };
  pod.priorityClassName = 'system-cluster-critical';
  pod.automountServiceAccountToken = true;
  pod.enableServiceLinks = false;
});

it.each([
  ['a Deployment', deployment('1.12.1'), 'I2kVbpaTYVHWocq5'],
  ['one with fields that only rules read', full, 'ufQ3jtuwv9A1m6wh'],
  ['a ConfigMap', corednsConfigMap(), 'Oz0_McazjhxaataP'],
  ['a Service', dnsService(), '2Mxu433TqV4yk_Nt'],
])('gives %s the digest that record 1 holds', (_, object, digest) => {
  expect(fingerprintOf(decoded(object))).toBe(digest);
});
