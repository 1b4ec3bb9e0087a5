import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile, kubeadmConfigMap } from '../../../../scripts/lab/objects.js';
import { parseKubernetesVersion } from '../../../../src/kube/kubernetes-version.js';
import { planUpgrade } from '../../../../src/upgrade/plan/plan.js';
import { settingsOf, viewOf } from '../../../support/engine.js';
import { coredns } from '../../../support/surroundings.js';

const resets = (distribution, ...live) =>
  planUpgrade(viewOf('1.32.3', live), parseKubernetesVersion('1.33.0'), settingsOf({ distribution }))
    .steps.flatMap(({ warnings }) => warnings)
    .filter((warning) => warning.includes(' resets '));

const TUNED = [
  coredns({
    resources: { limits: { memory: '2Gi' } },
    tolerations: [{ key: 'infra' }, { key: 'CriticalAddonsOnly' }],
  }),
  corednsConfigMap(`${corefile()}corp.test {\n forward . 192.0.2.1\n}\n`),
];

describe('what the installer will reset', () => {
  it('is the pods under kubeadm, which keeps a changed Corefile', () => {
    expect(resets('kubeadm', ...TUNED)).toEqual([
      expect.stringMatching(
        /^"kubeadm upgrade" .* the memory limit of 2Gi \(back to 170Mi\) and the toleration of "infra"\..*corednsdeployment/,
      ),
    ]);
  });

  it('is the Corefile and the limit under k3s', () => {
    expect(resets('k3s', ...TUNED)).toEqual([
      expect.stringMatching(/Corefile .* the zone "corp.test"\..*coredns-custom/),
      expect.stringMatching(/takes away the memory limit of 2Gi \(back to 170Mi\)\./),
    ]);
  });

  it('is nothing of stock objects, or where no installer writes them', () => {
    expect(resets('kubeadm', coredns(), corednsConfigMap())).toEqual([]);
    expect(resets('k3s', coredns(), corednsConfigMap())).toEqual([]);
    expect(resets('helm', ...TUNED)).toEqual([]);
    expect(
      resets(
        'kubeadm',
        ...TUNED,
        kubeadmConfigMap({ kubernetesVersion: 'v1.32.3', dns: { disabled: true } }),
      ),
    ).toEqual([]);
  });
});
