// The real kubeadm, run one phase at a time against a throwaway control plane.
import { writeFileSync } from 'node:fs';
import semver from 'semver';
import { stringify } from 'yaml';
import { SERVICE_RANGE, type ControlPlane } from './control-plane.js';
import { run, type Outcome } from './process.js';
import { program } from './programs.js';

export interface KubeadmOptions {
  /** Of the kubeadm binary, and of the Kubernetes that it is asked for. */
  readonly version: string;
  /** The `dns` section of the ClusterConfiguration. */
  readonly dns?: object;
}

export type Phase = 'addon coredns' | 'upload-config kubeadm';

export async function runKubeadm(
  plane: ControlPlane,
  phase: Phase,
  options: KubeadmOptions,
): Promise<Outcome> {
  const config = plane.file('kubeadm.yaml');
  writeFileSync(config, configuration(plane, options));
  const flags = ['--config', config, '--kubeconfig', plane.kubeconfig];
  const command = await program(`kubeadm@${options.version}`);
  return run(command, ['init', 'phase', ...phase.split(' '), ...flags]);
}

function configuration(plane: ControlPlane, { version, dns }: KubeadmOptions): string {
  const apiVersion = `kubeadm.k8s.io/${configurationVersion(version)}`;
  const init = {
    apiVersion,
    kind: 'InitConfiguration',
    // kubeadm refuses a loopback address here. These phases never dial it, nor the socket.
    localAPIEndpoint: { advertiseAddress: '192.0.2.1' },
    nodeRegistration: { name: 'lab', criSocket: `unix://${plane.file('no-runtime.sock')}` },
  };
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    // Without a version, kubeadm asks the internet for the latest.
    kubernetesVersion: `v${version}`,
    certificatesDir: plane.file('kubeadm-certs'),
    networking: { serviceSubnet: SERVICE_RANGE },
    dns,
  };
  return [init, cluster].map((document) => stringify(document)).join('---\n');
}

function configurationVersion(version: string): string {
  if (semver.gte(version, '1.31.0')) return 'v1beta4';
  return semver.gte(version, '1.22.0') ? 'v1beta3' : 'v1beta2';
}
