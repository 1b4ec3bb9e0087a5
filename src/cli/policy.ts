// The policy that a command judges by: that of --policy, else the one that the cluster's guard runs with.
import type { KubeApi } from '../cluster/api.js';
import { defaultSettings, parseSettings } from '../policy/policy-file.js';
import type { Settings } from '../settings/schema.js';
import { printable } from '../text/printable.js';
import type { LiveOptions } from './cluster-view.js';
import { completeView, loadSettings, openCluster, READ_DEADLINE_MS } from './environment.js';
import { warn } from './output.js';

export interface UsedPolicy {
  readonly settings: Settings;
  readonly origin: 'flag' | 'installed' | 'default';
  /** The file or the ConfigMap. */
  readonly source?: string;
  /** The guard has refused what the ConfigMap holds, and this is the policy that it goes on with. */
  readonly isLastGood?: boolean;
  /** Why the installed policy, if there is one, was not used. */
  readonly obstacle?: string;
}

export async function installedPolicy(api: KubeApi): Promise<UsedPolicy> {
  const fallback = { settings: defaultSettings(), origin: 'default' } as const;
  const { readInstalledPolicy } = await import('../cluster/installed-policy.js');
  const read = await readInstalledPolicy(api, READ_DEADLINE_MS);
  if (!read.ok) return { ...fallback, obstacle: read.reason };
  if (read.value === undefined) return fallback;
  const { object, text, isLastGood } = read.value;
  const parsed = parseSettings(text);
  if (parsed.ok) return { settings: parsed.settings, origin: 'installed', source: object, isLastGood };
  // The guard's old pods may still run with the policy before it, and an outage must still be seen.
  return { ...fallback, obstacle: `${object} does not load: ${parsed.faults[0]?.message ?? ''}` };
}

/** Whether these flags leave the objects to be read from a cluster. */
export const isOnline = ({ live, kubeconfig, kubernetesVersion }: LiveOptions): boolean =>
  live === undefined && (kubeconfig !== undefined || kubernetesVersion === undefined);

/** `readsCluster` is false where the command has reasons of its own to contact none. Throws `InputError`. */
export async function policyFor(options: LiveOptions, readsCluster = true): Promise<UsedPolicy> {
  const { policy, distribution } = options;
  if (policy !== undefined) return { settings: loadSettings(options), origin: 'flag', source: policy };
  const api = readsCluster && isOnline(options) ? (await openCluster(options)).api : undefined;
  if (api === undefined) return { settings: loadSettings(options), origin: 'default' };
  try {
    // Anyone may read the version, so this tells a cluster that is out of reach from a missing permission.
    const version = await (await import('../cluster/reads.js')).readVersion(api, READ_DEADLINE_MS);
    if (!version.ok) completeView({ view: undefined, failure: version.reason });
    const found = await installedPolicy(api);
    return { ...found, settings: { ...found.settings, ...(distribution && { distribution }) } };
  } finally {
    api.close();
  }
}

export const policyOmissions = ({ obstacle }: UsedPolicy): string[] =>
  obstacle === undefined
    ? []
    : [
        `Did not use the installed policy, but the defaults: ${printable(obstacle, 800)}. Give it to --policy.`,
      ];

/** As `policyFor`, with a warning if the installed policy could not be used. */
export async function settingsFor(options: LiveOptions, readsCluster = true): Promise<Settings> {
  const policy = await policyFor(options, readsCluster);
  policyOmissions(policy).forEach(warn);
  return policy.settings;
}
