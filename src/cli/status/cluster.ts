// The status of one cluster, as data.
import { type Enforcement, probeEnforcement } from '../../audit/enforcement.js';
import { publishedQuery } from '../../audit/query-events.js';
import { auditReport, type AuditReport } from '../../audit/report.js';
import { readForAudit, surveyorOf } from '../../audit/survey.js';
import type { KubeApi } from '../../cluster/api.js';
import { readInstalledVersion } from '../../cluster/installed-version.js';
import { itemLister } from '../../cluster/items.js';
import { LiveCluster } from '../../cluster/live-cluster.js';
import { readTenants } from '../../cluster/tenants.js';
import { CONTROL_PLANE_FIELDS, isControlPlaneKind } from '../../kube/control-plane-fields.js';
import type { KubernetesVersion } from '../../kube/kubernetes-version.js';
import { worldOf } from '../../model/world.js';
import { type StandingAdvisory, standingAdvisories } from '../../policy/advisories/advisories.js';
import { isDenial } from '../../policy/evaluate.js';
import { type Recovery, recoveryOf } from '../../policy/recovery.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import {
  type CommonOptions,
  completeView,
  loadSettings,
  openCluster,
  READ_DEADLINE_MS,
} from '../environment.js';
import { askRecovery } from '../next-pod.js';
import { installedPolicy, type UsedPolicy } from '../policy.js';

export interface ClusterStatusOptions extends CommonOptions {
  readonly auditOnly?: boolean;
}

export interface ClusterStatus {
  /** The name of its context. A pod has none. */
  readonly cluster: string | undefined;
  /** Of the installed guard. */
  readonly guardVersion: string | undefined;
  readonly healthy: boolean;
  readonly policy: UsedPolicy;
  readonly report: AuditReport;
  readonly webhook: Enforcement;
  readonly recovery: Recovery;
  readonly advisories: readonly StandingAdvisory[];
  readonly unchecked: readonly string[];
}

const NOT_PROBED: Enforcement = { state: 'unknown', detail: 'With --audit-only, no dry run is made.' };

// Other commands can work offline instead. This one cannot.
export const ACCESS_ADVICE =
  "Check that the context's API server is up and reachable, and that its user is signed in and may read CoreDNS's objects.";

async function unguardedTenants(api: KubeApi, { controlPlanes }: Settings): Promise<string[]> {
  const lines = Object.keys(CONTROL_PLANE_FIELDS)
    .filter(isControlPlaneKind)
    .map(async (kind) => {
      const { controller } = CONTROL_PLANE_FIELDS[kind];
      if (controlPlanes[controller]) return [];
      const read = await readTenants(api, kind, READ_DEADLINE_MS);
      const exist = read.ok && read.value.objects.length > 0;
      return exist ? [`${kind} objects: the policy does not set controlPlanes.${controller}.`] : [];
    });
  return (await Promise.all(lines)).flat();
}

export interface NamedCluster {
  readonly name: string | undefined;
  readonly api: KubeApi;
  readonly kubernetes: KubernetesVersion | undefined;
}

export async function policyOf(
  api: KubeApi,
  given: UsedPolicy | undefined,
  { distribution }: CommonOptions,
): Promise<UsedPolicy> {
  const found = given ?? (await installedPolicy(api));
  return { ...found, settings: { ...found.settings, ...(distribution && { distribution }) } };
}

export async function inspect(
  { name, api, kubernetes }: NamedCluster,
  given: UsedPolicy | undefined,
  options: ClusterStatusOptions,
): Promise<ClusterStatus> {
  const { auditOnly = false } = options;
  const policy = await policyOf(api, given, options);
  const { settings, obstacle } = policy;
  const deadlineMs = READ_DEADLINE_MS;
  const cluster = new LiveCluster({ api, kubernetes, settings });
  const view = completeView(await cluster.poll(deadlineMs), ACCESS_ADVICE);
  const stored = await readForAudit(cluster, view, settings, deadlineMs);
  const query = publishedQuery(itemLister(api, deadlineMs));
  const [survey, webhook, tenants, guardVersion] = await Promise.all([
    surveyorOf({ api, settings, query, deadlineMs })(stored),
    auditOnly ? NOT_PROBED : probeEnforcement(api, worldOf(settings, view)),
    unguardedTenants(api, settings),
    readInstalledVersion(itemLister(api, deadlineMs)),
  ]);
  const report = auditReport(survey, settings);
  const world = worldOf(settings, survey.view);
  const recovery = auditOnly
    ? recoveryOf(world, report.findings)
    : await askRecovery(api, world, report.findings);
  const healthy = (auditOnly || webhook.state === 'enforcing') && !report.findings.some(isDenial);
  const ofPolicy =
    obstacle === undefined ? [] : [`The installed policy (pass it with --policy): ${obstacle}`];
  const unchecked = [...ofPolicy, ...report.unchecked, ...tenants];
  return {
    cluster: name,
    guardVersion,
    healthy,
    policy,
    report,
    webhook,
    recovery,
    advisories: standingAdvisories(world),
    unchecked,
  };
}

/** The policy of `--policy`, which stands in for the installed one. */
export function givenPolicy(options: CommonOptions): UsedPolicy | undefined {
  if (options.policy === undefined) return undefined;
  return { settings: loadSettings(options), origin: 'flag', source: options.policy };
}

async function contextName({ kubeconfig, context }: CommonOptions): Promise<string | undefined> {
  const { listContexts, loadKubeconfig } = await import('../../cluster/kubeconfig.js');
  const loaded = loadKubeconfig({ kubeconfig, context });
  // In a pod, the client makes a name up.
  return loaded.ok && listContexts({ kubeconfig }).ok ? loaded.config.currentContext : undefined;
}

/** For a command that cannot work offline. Throws an `InputError` if there is no cluster to ask. */
export async function withCluster<Result>(
  command: string,
  options: CommonOptions,
  work: (cluster: NamedCluster) => Promise<Result>,
): Promise<Result> {
  const { api, kubernetes } = await openCluster(options);
  if (api === undefined)
    throw new InputError(`${command} needs a cluster. Add --kubeconfig, or drop --kubernetes-version.`);
  try {
    return await work({ name: await contextName(options), api, kubernetes });
  } finally {
    api.close();
  }
}
