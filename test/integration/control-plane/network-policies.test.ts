import { beforeAll, expect, it } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { mustRun } from '../../../scripts/lab/process.js';
import { dnsService } from '../../support/engine.js';
import { expectClean, expectWarned, image, running, useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import {
  ALLOW_DNS,
  calico,
  cilium,
  clientPod,
  DENY_ALL,
  forApp,
  namespaceOf,
} from '../../support/network-policies.js';

const crd = (group, name, kind, plural) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [
      {
        name,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

(await describeWith(...controlPlanePrograms()))("an application's network policies", () => {
  const { plane, guarded } = useControlPlane();
  const apply = (input, ...flags) => plane().mustKubectl(['apply', ...flags, '-f', '-'], { input });

  beforeAll(async () => {
    await apply([
      namespaceOf('shop'),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: 'shop' } },
      crd('cilium.io', 'v2', 'CiliumNetworkPolicy', 'ciliumnetworkpolicies'),
      crd('crd.projectcalico.org', 'v1', 'NetworkPolicy', 'networkpolicies'),
    ]);
    await plane().mustKubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });

  it('are judged as they are written, and shown by explain', async () => {
    const service = dnsService();
    delete service.spec.clusterIP;
    const cluster = await guarded({
      policy: { version: { allow: '*' } },
      live: [...running(image('1.12.1')), service],
    });
    const write = (input, ...flags) =>
      cluster.kubectl(['apply', '--namespace=shop', ...flags, '-f', '-'], { input });

    const ofCalico = { ...calico({ types: ['Egress'] }), apiVersion: 'crd.projectcalico.org/v1' };
    for (const policy of [DENY_ALL, cilium({ egress: [{}] }), ofCalico])
      expectWarned(await write(policy, '--dry-run=server'), '[network-policy]', 'pods in the namespace shop');
    expectClean(await write([ALLOW_DNS, DENY_ALL, forApp('web', ALLOW_DNS)]));
    const deletion = ['delete', '--namespace=shop', 'networkpolicies.networking.k8s.io', 'allow-dns'];
    expectWarned(await cluster.kubectl(deletion), '[network-policy]');

    await apply(['web', 'api'].map((app) => clientPod(app, { containers: [{ name: app, image: app }] })));
    const outcomeFor = async (pod) => {
      const flags = ['--kubeconfig', plane().kubeconfig, '--namespace', 'shop', '--pod', pod, '-o', 'json'];
      return JSON.parse(await mustRun(process.execPath, [GUARD_BUNDLE, 'explain', 'db', ...flags])).queries[0]
        .outcome;
    };
    expect([await outcomeFor('web-0'), await outcomeFor('api-0')]).toEqual(['answered', 'dropped']);
  });
});
