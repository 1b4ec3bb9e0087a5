// The manifest for krew, kubectl's plugin manager. Its archive is the npm package, which needs no installing.
import { stringify } from 'yaml';
import manifest from '../../package.json' with { type: 'json' };
import { FILES } from './names.js';

const { name, version, engines } = manifest;

/** `repository` is such as `example/coredns-guard`, on GitHub. */
export const krewManifest = (repository: string, sha256: string): string =>
  stringify({
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name },
    spec: {
      version: `v${version}`,
      homepage: `https://github.com/${repository}`,
      shortDescription: 'Check, try and restore changes to CoreDNS',
      description:
        "Checks CoreDNS's manifests before they are applied, explains how a name resolves, and puts back the last state that worked.\n",
      caveats: `This plugin needs Node.js ${engines.node} on PATH.\n`,
      platforms: [
        {
          // krew links the script itself, which Windows cannot run.
          selector: { matchExpressions: [{ key: 'os', operator: 'In', values: ['linux', 'darwin'] }] },
          uri: `https://github.com/${repository}/releases/download/v${version}/${FILES.command}`,
          sha256,
          files: [{ from: 'package/*', to: '.' }],
          bin: manifest.bin['kubectl-coredns_guard'],
        },
      ],
    },
  });
