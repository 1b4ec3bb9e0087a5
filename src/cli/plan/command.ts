import { DISTRIBUTIONS, DNS_NAMESPACE } from '../../catalog/distributions.js';
import type { ClusterView } from '../../kube/change.js';
import { worldOf } from '../../model/world.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { KUBE_DNS_CONFIG_MAP } from '../../upgrade/kube-dns/translate.js';
import { planUpgrade } from '../../upgrade/plan/plan.js';
import { kubeDnsIn } from '../../upgrade/plan/replace-kube-dns.js';
import { whyNoRoute } from '../../upgrade/plan/route.js';
import type { Plan } from '../../upgrade/plan/types.js';
import { clusterView, type LiveOptions } from '../cluster-view.js';
import { kubernetesVersionFlag } from '../environment.js';
import { EXIT, type ExitStatus } from '../exit.js';
import { print, printJson } from '../output.js';
import { settingsFor } from '../policy.js';
import { planText } from './text.js';

export interface PlanOptions extends LiveOptions {
  readonly to: string;
  readonly output: 'text' | 'json';
}

/** The same reads, and kube-dns's ConfigMap too. The distribution is not known yet, so each one's names count. */
function withKubeDnsConfigMap(settings: Settings): Settings {
  const names = new Set(Object.values(DISTRIBUTIONS).flatMap(({ targets }) => targets));
  const usual = [...names].map((name) => ({ namespace: DNS_NAMESPACE, name, configMaps: [] }));
  const { namespace, name } = KUBE_DNS_CONFIG_MAP;
  return {
    ...settings,
    targets: [...(settings.targets ?? usual), { namespace, name: 'coredns', configMaps: [name] }],
  };
}

async function readObjects(options: PlanOptions, settings: Settings): Promise<ClusterView> {
  // Only a cluster that runs kube-dns is asked for more than the webhook may read.
  if (options.live === undefined) {
    const view = await clusterView(options, settings);
    if (kubeDnsIn(worldOf(settings, view)).length === 0) return view;
  }
  return clusterView(options, withKubeDnsConfigMap(settings));
}

export async function planFor(options: PlanOptions, settings: Settings): Promise<Plan> {
  const to = kubernetesVersionFlag('--to', options.to);
  const cluster = await readObjects(options, settings);
  const fault = whyNoRoute(cluster.kubernetes, to);
  if (fault !== undefined) throw new InputError(`--to ${to.text} ${fault}`);
  return planUpgrade(cluster, to, settings);
}

export async function plan(options: PlanOptions): Promise<ExitStatus> {
  // A slip in the flag is told before the cluster is asked anything.
  kubernetesVersionFlag('--to', options.to);
  const result = await planFor(options, await settingsFor(options));
  if (options.output === 'json') printJson(result);
  else print(planText(result).join('\n'));
  return result.blocked ? EXIT.denied : EXIT.fine;
}
