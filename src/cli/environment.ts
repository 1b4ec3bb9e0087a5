// The policy and the cluster, as every command gets them from its flags.
import type { FreshRead } from '../admission/cluster-reader.js';
import type { KubeApi } from '../cluster/api.js';
import { parseVersionTag } from '../image/tag.js';
import type { ClusterView } from '../policy/change.js';
import { ObjectStore } from '../policy/objects/store.js';
import { type KubernetesVersion, parseKubernetesVersion } from '../policy/resolver/kubernetes-version.js';
import { defaultSettings, parseSettings } from '../policy/settings/parse.js';
import type { Settings } from '../policy/settings/schema.js';
import { printable, quoted } from '../policy/text.js';
import { InputError } from './exit.js';
import { readText } from './read-text.js';

export interface CommonOptions {
  readonly policy?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly kubernetesVersion?: string;
}

export const READ_DEADLINE_MS = 15_000;

export function loadSettings({ policy }: CommonOptions): Settings {
  if (policy === undefined) return defaultSettings();
  const parsed = parseSettings(readText(policy));
  if (parsed.ok) return parsed.settings;
  throw new InputError(
    parsed.faults.map(({ line, message }) => `${printable(policy)}:${line}: ${message}`).join('\n'),
  );
}

export function kubernetesVersionFlag(flag: string, text: string): KubernetesVersion {
  const version = parseKubernetesVersion(text);
  if (version) return version;
  throw new InputError(
    `${flag} ${quoted(text)} is not a Kubernetes version. Write it like 1.32.3 or v1.30.4-eks-a737599.`,
  );
}

export function corednsVersionFlag(text: string | undefined): string | undefined {
  const version = parseVersionTag(text)?.version;
  if (text === undefined || version !== undefined) return version;
  throw new InputError(
    `--coredns-version ${quoted(text)} is not a CoreDNS version. Write all three numbers, like 1.11.3 or v1.11.4-eksbuild.2.`,
  );
}

export type Target =
  | { readonly api: undefined; readonly kubernetes: KubernetesVersion }
  | { readonly api: KubeApi; readonly kubernetes: KubernetesVersion | undefined };

/** `--kubernetes-version` without `--kubeconfig` is offline. The caller closes `api`. */
export async function openTarget({ kubeconfig, context, kubernetesVersion }: CommonOptions): Promise<Target> {
  const kubernetes =
    kubernetesVersion === undefined
      ? undefined
      : kubernetesVersionFlag('--kubernetes-version', kubernetesVersion);
  if (kubernetes && kubeconfig === undefined) {
    if (context === undefined) return { api: undefined, kubernetes };
    throw new InputError(
      '--kubernetes-version alone means offline, so --context has no effect. Add --kubeconfig, or drop one.',
    );
  }
  const { connect } = await import('../cluster/connect.js');
  const connection = connect({ kubeconfig, context });
  if (!connection.ok) throw new InputError(connection.reason);
  return { api: connection.api, kubernetes };
}

export const offlineView = (kubernetes: KubernetesVersion): ClusterView => ({
  kubernetes,
  objects: new ObjectStore(),
});

export type Wanted = Omit<FreshRead, 'deadlineMs'>;

/**
 * A command has no older snapshot to fall back on, so a failed read stops it. A refused access review
 * does not: someone who may read CoreDNS need not hold that permission, and only loses one warning.
 */
export async function readTarget(
  { api, kubernetes }: Target,
  settings: Settings,
  wanted: Wanted = {},
): Promise<ClusterView> {
  if (api === undefined) return offlineView(kubernetes);
  const { LiveCluster } = await import('../cluster/live-cluster.js');
  const cluster = new LiveCluster({ api, settings, kubernetes });
  const { view, failure = '' } = await cluster.readFresh({ ...wanted, deadlineMs: READ_DEADLINE_MS });
  if (view && failure === '') return view;
  throw new InputError(
    `cannot read the cluster: ${failure}. Check the kubeconfig, or work offline with --kubernetes-version.`,
  );
}

/** What the cluster holds now; offline, its version alone. */
export async function readCluster(
  options: CommonOptions,
  settings: Settings,
  wanted?: Wanted,
): Promise<ClusterView> {
  const target = await openTarget(options);
  try {
    return await readTarget(target, settings, wanted);
  } finally {
    target.api?.close();
  }
}
