// The demo's ending.
import { isDeepStrictEqual } from 'node:util';
import type { ControlPlane } from '../lab/control-plane.js';
import { GUARD_BUNDLE } from '../lab/guard.js';
import { GuardedCluster } from '../lab/guarded-cluster.js';
import { COREDNS_REPOSITORY, corednsConfigMap, corednsDeployment, corefile } from '../lab/objects.js';
import { DNS_SERVICE, pretendRollout } from '../lab/pretend-pods.js';
import { run } from '../lab/process.js';
import { waitFor } from '../lab/wait.js';
import type { Ending } from './stage.js';

export async function breakAndRestore(
  plane: ControlPlane,
  kubernetesVersion: string | undefined,
): Promise<Ending> {
  const live = [corednsConfigMap(), corednsDeployment(`${COREDNS_REPOSITORY}:v1.11.3`), DNS_SERVICE];
  const cluster = await GuardedCluster.start(plane, { live, kubernetesVersion });
  const guard = (...args: string[]) =>
    run(process.execPath, [GUARD_BUNDLE, ...args, '--kubeconfig', plane.kubeconfig]);
  const stored = async () => [(await cluster.configMap()).data, (await cluster.deployment()).image];
  const printed = [
    'This control plane runs no pod, so the demo marks two as Ready, and restore does not wait.\n',
  ];
  async function show(program: 'kubectl' | 'coredns-guard', args: string[], input?: object) {
    const { code, stdout, stderr } = await (program === 'kubectl'
      ? plane.kubectl(['--namespace=kube-system', ...args], { input })
      : guard(...args));
    printed.push(`$ ${program} ${args.join(' ')}\n`, stderr, stdout);
    return code;
  }

  try {
    await pretendRollout(plane);
    await waitFor('the state to be kept', async () =>
      (await guard('restore', '--list')).stdout.includes('(now)'),
    );
    const before = await stored();
    const typo = corednsConfigMap(corefile().replace('loadbalance', 'loadbalanse'));
    const annotations = { 'coredns-guard.io/break-glass': 'in a hurry' };
    await show('kubectl', ['replace', '-f', '-'], { ...typo, metadata: { ...typo.metadata, annotations } });
    await show('kubectl', ['delete', 'deployment/coredns', 'service/kube-dns']);
    await show('coredns-guard', ['restore', '--list']);
    const code = await show('coredns-guard', ['restore', '--yes', '--wait', '0']);
    return { printed: printed.join(''), isRestored: code === 0 && isDeepStrictEqual(await stored(), before) };
  } finally {
    await cluster.stop();
  }
}
