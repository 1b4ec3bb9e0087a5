// From the command's arguments to the objects, and the path of each name through them.
import { corefileCaveats } from '../../audit/pod-corefiles.js';
import { NEWEST_MINOR } from '../../catalog/kubeadm.js';
import { parseIP } from '../../go/net.js';
import type { ClusterView } from '../../kube/change.js';
import { isWorkloadKind } from '../../kube/kinds/index.js';
import type { ObjectStore } from '../../kube/store.js';
import { STANDARD_INPUT } from '../../manifests/read-text.js';
import type { Input } from '../../manifests/read.js';
import { readApplied } from '../../manifests/repository.js';
import { type PathQuery, pathsOf, type QuestionPath } from './hops.js';
import { type Scope, scopeFor } from '../../model/scope.js';
import { type DnsServer, dnsServers, isServer } from '../../model/server.js';
import { type World, worldOf } from '../../model/world.js';
import { clusterDomains } from '../../policy/answers/service-names.js';
import { permissionCaveats } from '../../policy/rules/service-account-rbac.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { kubeadmConfigIn } from '../../versions/kubeadm-config.js';
import { corefileCandidate } from '../check/candidate.js';
import { clusterFor, type ClusterOptions, possibleScopes } from '../check/cluster.js';
import { clusterView, viewOfFile } from '../cluster-view.js';
import {
  corednsVersionFlag,
  kubernetesVersionFlag,
  offlineView,
  openCluster,
  READ_DEADLINE_MS,
} from '../environment.js';
import { givenObjects, passedOver, withGivenTargets } from '../given-objects.js';
import { settingsFor } from '../policy.js';
import { podsInSight } from './service-hop.js';
import { clientPodOf } from './client.js';
import { queriesOf, type QuestionOptions } from './question.js';

export interface ExplainInputOptions extends ClusterOptions, QuestionOptions {
  readonly filename?: readonly string[];
}

export interface Explanation {
  readonly query: PathQuery;
  /** Several only where the servers behind the Service differ. */
  readonly paths: readonly QuestionPath[];
}

export interface ExplainReport {
  readonly explanations: readonly Explanation[];
  /** Sentences about pods that do not run the Corefile which is described. */
  readonly caveats: readonly string[];
  /** Sentences about input that was passed over. */
  readonly notices: readonly string[];
}

/** With `--live` or `-f`, a cluster is contacted only if a flag names one. */
const isOffline = ({ kubeconfig, context, kubernetesVersion, live, filename = [] }: ExplainInputOptions) =>
  (kubeconfig ?? context ?? kubernetesVersion) === undefined && (live !== undefined || filename.length > 0);

const readsCluster = (options: ExplainInputOptions): boolean =>
  !isOffline(options) &&
  options.live === undefined &&
  (options.kubeconfig !== undefined || options.kubernetesVersion === undefined);

async function clusterUnder(input: Input, options: ExplainInputOptions, settings: Settings) {
  if (isOffline(options)) {
    const newest = kubernetesVersionFlag('--kubernetes-version', `1.${NEWEST_MINOR}`);
    return options.live === undefined ? offlineView(newest) : viewOfFile(options.live, newest, settings);
  }
  return input.manifests.length > 0 ? clusterFor(input, options, settings) : clusterView(options, settings);
}

/** Beside the cluster's own CoreDNS, another one in the files is not what pods ask. */
const policyFor = (input: Input, settings: Settings, scope: Scope): Settings =>
  input.manifests.some(({ id }) => isWorkloadKind(id.kind) && scope.isTarget(id))
    ? settings
    : withGivenTargets(settings, scope, input);

/** A bare Corefile takes the place of the one that the first server reads, whatever its ConfigMap is called. */
function laidOver(cluster: ClusterView, input: Input, settings: Settings): ObjectStore {
  const scope = scopeFor(settings, cluster.kubernetes);
  const objects = cluster.objects.with(givenObjects(input, cluster, settings));
  const [corefile, second] = input.corefiles;
  if (corefile === undefined) return objects;
  if (second !== undefined)
    throw new InputError(
      `-f gives more than one bare Corefile: ${printable(corefile.file)} and ${printable(second.file)}. Give one.`,
    );
  const source = dnsServers(worldOf(settings, cluster, objects))[0]?.corefile.source;
  if (source === undefined)
    return objects.with([corefileCandidate(corefile, scope, { ...cluster, objects }).write.object]);
  const { configMap, key } = source;
  return objects.with([{ ...configMap, files: new Map(configMap.files).set(key, corefile.text) }]);
}

/** The client of `--pod`, and where the pods of these servers do not run the stored Corefile. */
async function askCluster(options: ExplainInputOptions, { objects }: World, servers: readonly DnsServer[]) {
  const { pod: name, namespace = 'default' } = options;
  const api = readsCluster(options) ? (await openCluster(options)).api : undefined;
  try {
    const pod = name === undefined ? undefined : await clientPodOf({ namespace, name }, objects, api);
    const caveats = api
      ? await Promise.all(servers.map((each) => corefileCaveats(api, each, READ_DEADLINE_MS)))
      : [];
    return { pod, caveats: caveats.flat() };
  } finally {
    api?.close();
  }
}

/** Throws `InputError`. */
export async function explainNames(
  names: readonly string[],
  options: ExplainInputOptions,
): Promise<ExplainReport> {
  const { filename: files = [], live, policy } = options;
  const queries = queriesOf(names, options);
  if ([...files, live, policy].filter((path) => path === STANDARD_INPUT).length > 1)
    throw new InputError('only one of -f, --live and --policy can be -. Give files to the others.');
  const corednsVersion = corednsVersionFlag(options.corednsVersion);
  const given = await settingsFor(options, readsCluster(options));
  const input = await readApplied(files, given);
  const [likely] = possibleScopes(given);
  const cluster = await clusterUnder(input, options, likely ? policyFor(input, given, likely) : given);
  const settings = policyFor(input, given, scopeFor(given, cluster.kubernetes));
  const objects = laidOver(cluster, input, settings);

  const known = isOffline(options) ? kubeadmConfigIn(objects)?.kubernetes : cluster.kubernetes;
  const view = { ...cluster, kubernetes: known ?? cluster.kubernetes };
  const world = {
    ...worldOf(settings, view, objects),
    corednsVersion,
    isKubernetesAssumed: known === undefined,
    isWholeCluster: readsCluster(options),
  };
  const pods = podsInSight(world);
  const stored = dnsServers(worldOf(settings, view));
  const [domain] = clusterDomains(world, [...stored, ...pods.filter(isServer)]);
  const isUnused = files.length > 0 && objects === cluster.objects;
  // No pod is expected to run a Corefile that -f gives.
  const described = stored.filter(
    ({ corefile: { source } }) => objects.find(source.configMap) === source.configMap,
  );
  const { pod, caveats } = await askCluster(options, world, described);
  return {
    explanations: queries
      .map((query) => ({ ...query, domain, pod, client: query.client ?? parseIP(pod?.address ?? '') }))
      .map((query) => ({ query, paths: pathsOf(query, world) })),
    caveats: [...caveats, ...pods.flatMap((each) => permissionCaveats(each, world))],
    notices: [
      ...passedOver(input),
      ...(isUnused ? ['-f gives no CoreDNS object, so it changes nothing.'] : []),
    ],
  };
}
