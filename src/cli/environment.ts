// The policy and the cluster, as every command gets them from its flags.
import type { KubeApi } from '../cluster/api.js';
import type { LiveClusterOptions } from '../cluster/live-cluster.js';
import type { FreshRead, Reading } from '../cluster/reader.js';
import { parseVersionTag } from '../image/tag.js';
import type { ClusterView } from '../kube/change.js';
import { type KubernetesVersion, parseKubernetesVersion } from '../kube/kubernetes-version.js';
import { ObjectStore } from '../kube/store.js';
import { readText } from '../manifests/read-text.js';
import { parseSettings } from '../policy/policy-file.js';
import type { Settings } from '../settings/schema.js';
import { InputError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';

export interface CommonOptions {
  readonly policy?: string;
  readonly distribution?: Settings['distribution'];
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly kubernetesVersion?: string;
}

export const READ_DEADLINE_MS = 15_000;

/** `policy` names the text in messages. */
export function settingsIn(text: string, { policy = '', distribution }: CommonOptions): Settings {
  const parsed = parseSettings(text);
  if (parsed.ok) return distribution === undefined ? parsed.settings : { ...parsed.settings, distribution };
  throw new InputError(
    parsed.faults.map(({ line, message }) => `${printable(policy)}:${line}: ${message}`).join('\n'),
  );
}

export const loadSettings = (options: CommonOptions): Settings =>
  settingsIn(options.policy === undefined ? '' : readText(options.policy), options);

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

export type ClusterSource =
  | { readonly api: undefined; readonly kubernetes: KubernetesVersion }
  | { readonly api: KubeApi; readonly kubernetes: KubernetesVersion | undefined };

/** `--kubernetes-version` without `--kubeconfig` is offline. The caller closes `api`. */
export async function openCluster({
  kubeconfig,
  context,
  kubernetesVersion,
}: CommonOptions): Promise<ClusterSource> {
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
  const { connectAndSignIn } = await import('../cluster/connect.js');
  const connection = await connectAndSignIn({ kubeconfig, context });
  if (!connection.ok) throw new InputError(connection.reason);
  return { api: connection.api, kubernetes };
}

export const offlineView = (kubernetes: KubernetesVersion): ClusterView => ({
  kubernetes,
  objects: new ObjectStore(),
});

export type Wanted = Omit<FreshRead, 'deadlineMs'> & Pick<LiveClusterOptions, 'groups'>;

/**
 * A command has no older snapshot to fall back on, so a failed read stops it. A refused access review
 * does not: someone who may read CoreDNS need not hold that permission, and only loses one warning.
 */
export async function readFromCluster(
  { api, kubernetes }: ClusterSource,
  settings: Settings,
  wanted: Wanted = {},
): Promise<ClusterView> {
  if (api === undefined) return offlineView(kubernetes);
  const { LiveCluster } = await import('../cluster/live-cluster.js');
  const cluster = new LiveCluster({ api, settings, kubernetes, groups: wanted.groups });
  return completeView(await cluster.readFresh({ ...wanted, deadlineMs: READ_DEADLINE_MS }));
}

export function completeView(
  { view, failure = '' }: Reading,
  advice = 'Check the kubeconfig, or work offline with --kubernetes-version.',
): ClusterView {
  if (view && failure === '') return view;
  throw new InputError(`cannot read the cluster: ${failure}. ${advice}`);
}

/** What the cluster holds now; offline, its version alone. */
export async function readCluster(
  options: CommonOptions,
  settings: Settings,
  wanted?: Wanted,
): Promise<ClusterView> {
  const target = await openCluster(options);
  try {
    return await readFromCluster(target, settings, wanted);
  } finally {
    target.api?.close();
  }
}
