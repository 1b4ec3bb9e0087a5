import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';

export interface Connection {
  readonly server: string;
  readonly caFile: string;
  readonly user: { readonly token: string } | { readonly tokenFile: string };
}

/** Returns `path`. */
export function writeKubeconfig(path: string, { server, caFile, user }: Connection): string {
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'lab', cluster: { server, 'certificate-authority': caFile } }],
    users: [{ name: 'lab', user }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  };
  writeFileSync(path, stringify(kubeconfig), { mode: 0o600 });
  return path;
}
