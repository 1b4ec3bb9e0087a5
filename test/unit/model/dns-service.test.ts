import { describe, expect, it } from 'vitest';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { dnsServiceOf } from '../../../src/model/path/service-path.js';
import { worldOf } from '../../../src/model/world.js';
import { deployment, dnsService, judge, named, settingsOf, viewOf } from '../../support/engine.js';

const ADDRESS = '198.51.100.10';
const COREDNS = [deployment('1.11.3'), corednsConfigMap()];
const KUBELET = named('kubelet-config', {
  ...corednsConfigMap(),
  data: { kubelet: `clusterDNS: [${ADDRESS}]` },
});

function service(name, spec = {}) {
  const usual = named(name, dnsService(ADDRESS));
  return { ...usual, spec: { ...usual.spec, ...spec } };
}

const pathIn = (live, distribution) =>
  dnsServiceOf(worldOf(settingsOf({ distribution }), viewOf('1.32.3', live)))[0];

describe.each([
  ['helm', 'kube-dns'],
  ['helm', 'cluster-dns'],
  ['kubespray', 'kube-dns'],
  ['kubespray', 'names'],
  ['auto', 'coredns'],
])('under %s, a DNS Service named %s', (distribution, name) => {
  it.each([[[]], [[KUBELET]]])('is found and guarded: %#', (kubelet) => {
    const live = [...COREDNS, ...kubelet, service(name)];
    expect(pathIn(live, distribution)).toMatchObject({ service: { name }, isClusterDns: true });
    const policy = { distribution, version: { allow: '*' } };
    for (const spec of [
      { selector: { app: 'other' } },
      { ports: [{ port: 5353 }] },
      { type: 'ExternalName' },
    ])
      expect(judge(service(name, spec), { policy, live }).denied).toEqual(['dns-service']);
  });
});

it.each([
  ['at an address that pods do not ask', [KUBELET, service('other', { clusterIP: '198.51.100.99' })]],
  ['for clients outside', [service('external', { type: 'LoadBalancer' })]],
  ['for NodeLocal DNSCache', [service('kube-dns-upstream')]],
])('takes no Service %s for the missing one', (_name, others) => {
  expect(pathIn([...COREDNS, ...others])).toMatchObject({ id: { name: 'kube-dns' }, service: undefined });
});

it('leaves a second Service of CoreDNS alone', () => {
  const other = (spec) => service('other', { clusterIP: '198.51.100.99', ...spec });
  const live = [...COREDNS, service('kube-dns'), other()];
  expect(judge(other({ selector: { app: 'other' } }), { live }).findings).toEqual([]);
});

it("expects only the upstream Service where RKE2 has Cilium redirect pods' questions", () => {
  const containers = [{ name: 'node-cache', image: 'rancher/hardened-dns-node-cache:1.26.0-build20250611' }];
  const nodeLocal = (hostNetwork) =>
    named('node-local-dns', {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      spec: { template: { spec: { hostNetwork, containers } } },
    });
  const live = [named('rke2-coredns-rke2-coredns', COREDNS[0]), service('kube-dns-upstream')];
  expect(pathIn([...live, nodeLocal(false)], 'rke2')).toMatchObject({
    service: { name: 'kube-dns-upstream' },
    isNodeLocalUpstream: true,
  });
  expect(pathIn([...live, nodeLocal(true)], 'rke2').service).toBeUndefined();
});
