import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { controlPlanePrograms } from '../../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { run } from '../../../scripts/lab/process.js';
import { useControlPlane } from '../../support/lab-cluster.js';
import { describeWith } from '../../support/lab-programs.js';
import { configWith, folderWith, NEEDS_1_6_8, renamed, running, yamlOf } from '../../unit/check/support.js';

(await describeWith(...controlPlanePrograms()))('check against a real API server', () => {
  const { plane } = useControlPlane({ users: { nobody: [] } });
  const spare = renamed(configWith('loadbalence'), { name: 'spare', namespace: 'kube-system' });

  beforeAll(() =>
    plane().mustKubectl(['apply', '-f', '-'], { input: [configWith(), spare, running('1.6.7')] }),
  );

  async function denials(object, flags) {
    const args = [GUARD_BUNDLE, 'check', '-o', 'json', ...flags, '-'];
    const { code, stdout, stderr } = await run(process.execPath, args, { input: yamlOf(object) });
    expect(code, stderr).toBe(1);
    return JSON.parse(stdout).findings.filter(({ severity }) => severity === 'deny');
  }

  it("judges a Corefile for the running image, as it does from kubectl's dump", async () => {
    const write = corednsConfigMap(NEEDS_1_6_8);
    const fromCluster = await denials(write, ['--kubeconfig', plane().kubeconfig]);
    expect(fromCluster).toMatchObject([
      { rule: 'corefile-version', message: expect.stringContaining('runs 1.6.7') },
    ]);

    const dump = await plane().mustKubectl(['get', 'deploy,cm,svc', '-n', 'kube-system', '-o', 'yaml']);
    const live = join(folderWith({ 'live.yaml': dump }), 'live.yaml');
    // With --live only the version is read, which takes no permission.
    expect(await denials(write, ['--kubeconfig', plane().kubeconfigOf('nobody'), '--live', live])).toEqual(
      fromCluster,
    );
  });

  it('reads a ConfigMap that only the written Deployment mounts', async () => {
    const write = running('1.6.7');
    write.spec.template.spec.volumes[0].configMap.name = 'spare';
    expect(await denials(write, ['--kubeconfig', plane().kubeconfig])).toMatchObject([
      { rule: 'corefile-syntax', object: 'Deployment/kube-system/coredns' },
    ]);
  });
});
