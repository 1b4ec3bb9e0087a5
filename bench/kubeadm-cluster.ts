import { ControlPlane } from '../scripts/lab/control-plane.js';
import { runKubeadm } from '../scripts/lab/kubeadm.js';
import { KUBERNETES } from './reviews.js';

/** Gives `use` a real API server that holds what a real kubeadm installs. */
export async function onKubeadmCluster<Result>(
  use: (plane: ControlPlane) => Promise<Result>,
): Promise<Result> {
  const plane = await ControlPlane.start({ version: KUBERNETES });
  try {
    for (const phase of ['upload-config kubeadm', 'addon coredns'] as const) {
      const { code, stderr } = await runKubeadm(plane, phase, { version: KUBERNETES });
      if (code !== 0) throw new Error(`kubeadm failed: ${stderr}`);
    }
    return await use(plane);
  } finally {
    await plane.stop();
  }
}
