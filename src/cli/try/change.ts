// The change to try: one workload as it would be stored, and the ConfigMaps of it that would differ.
import { readRaw } from '../../cluster/reads.js';
import { parseReference, referenceOf } from '../../image/reference.js';
import type { ClusterView } from '../../kube/change.js';
import { decodeObject } from '../../kube/decode.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import { type ConfigMap, isWorkload, type KubeObject, type Workload } from '../../kube/kinds/index.js';
import { mountedConfigMaps } from '../../kube/pod-template.js';
import { type ObjectId, objectKey } from '../../kube/types.js';
import type { ChartOptions } from '../../manifests/helm/render.js';
import type { Input } from '../../manifests/read.js';
import { readApplied } from '../../manifests/repository.js';
import { runningCoredns } from '../../model/running.js';
import { corednsContainer, scopeFor } from '../../model/scope.js';
import { type World, worldOf } from '../../model/world.js';
import { fillDefaults } from '../../policy/defaulting/fill.js';
import type { Settings } from '../../settings/schema.js';
import { InputError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { corefileCandidate } from '../check/candidate.js';
import { READ_DEADLINE_MS, readFromCluster } from '../environment.js';
import { givenObjects, passedOver, withGivenTargets } from '../given-objects.js';
import type { NamedCluster } from '../status/cluster.js';

const NOT_RENDERED =
  'Helm did not render the release, so its Corefile and image were tried in the pod that runs now. Give --chart or --fetch-charts.';

export interface TriedChange {
  readonly workload: Workload;
  readonly raw: unknown;
  /** What each holds, by its name. */
  readonly configMaps: ReadonlyMap<string, object>;
  readonly before: World;
  readonly after: World;
  readonly notices: readonly string[];
}

export interface ChangeOptions extends ChartOptions {
  readonly image?: string;
}

const manifestIn = ({ manifests }: Input, id: ObjectId) =>
  manifests.findLast((each) => objectKey(each.id) === objectKey(id));

function objectsIn(input: Input, cluster: ClusterView, settings: Settings): KubeObject[] {
  const given = givenObjects(input, cluster, settings);
  const keys = [...given.map(objectKey), ...input.corefiles.map(() => 'a bare Corefile')];
  const twice = keys.find((key, at) => keys.indexOf(key) !== at);
  if (twice !== undefined)
    throw new InputError(
      `the input holds ${printable(twice)} more than once. Try one cluster's files at a time.`,
    );
  const withGiven = { ...cluster, objects: cluster.objects.with(given) };
  const scope = scopeFor(settings, cluster.kubernetes);
  return [
    ...given,
    ...input.corefiles.map((source) => corefileCandidate(source, scope, withGiven).write.object),
  ];
}

const mounts = ({ namespace, pod }: Workload, object: KubeObject): object is ConfigMap =>
  object.kind === 'ConfigMap' &&
  object.namespace === namespace &&
  mountedConfigMaps(pod).includes(object.name);

/** A copy, in which these fields of the CoreDNS container are set. */
function withContainer(raw: unknown, { pod }: Workload, fields: object): unknown {
  const copy = structuredClone(raw);
  const index = pod.containers.findIndex((each) => each === corednsContainer(pod));
  const container = valueAt(copy, ['spec', 'template', 'spec', 'containers', index]);
  if (isRecord(container)) Object.assign(container, fields);
  return copy;
}

function decoded(raw: unknown, id: ObjectId): Workload {
  const result = decodeObject(raw, id);
  if (result.ok && isWorkload(result.object)) return result.object;
  throw new InputError(
    `${printable(objectKey(id))} is not in the cluster. Give its manifest too, or its chart to --chart.`,
  );
}

/** With the image of `--image` or of a chart's values, and with an empty tag filled as the webhook would. */
function withImage(source: unknown, named: Workload, image: string | undefined, world: World) {
  const own = decoded(source, named);
  const wanted = withContainer(source, own, { image: image ?? corednsContainer(own.pod)?.image });
  const writes = [{ object: decoded(wanted, named), origin: 'manifest' as const }];
  const filled = fillDefaults({ writes, cluster: world }, world.settings).change.writes[0]?.object;
  const container = isWorkload(filled) ? corednsContainer(filled.pod) : undefined;
  const raw = withContainer(wanted, own, { image: container?.image });
  return { raw, workload: decoded(raw, named) };
}

/** Only a manifest has bytes that are no text. */
function contentOf(configMap: ConfigMap, input: Input): object {
  const binaryData = valueAt(manifestIn(input, configMap)?.value, ['binaryData']);
  const texts = [...configMap.files].filter(([key]) => valueAt(binaryData, [key]) === undefined);
  return { data: Object.fromEntries(texts), binaryData };
}

function refuseBadImage(image: string | undefined): void {
  if (image === undefined || referenceOf(image)) return;
  const parsed = parseReference(image);
  throw new InputError(`--image ${quoted(image)} is not an image: ${parsed.ok ? '' : parsed.fault}`);
}

/** Without given objects, the first server stands for all. */
function changedServers(
  world: World,
  given: KubeObject[] | undefined,
  input: Input,
): [Workload, ...Workload[]] {
  const servers = runningCoredns(world).map(({ workload }) => workload);
  const [first, ...others] = given
    ? servers.filter((each) => given.some((object) => object === each || mounts(each, object)))
    : servers.slice(0, 1);
  if (first !== undefined) return [first, ...others];
  const why =
    servers.length === 0
      ? 'neither the cluster nor the input has a CoreDNS workload'
      : 'the input holds no CoreDNS workload, and no ConfigMap that one mounts';
  throw new InputError([`there is nothing to try: ${why}.`, ...passedOver(input)].join('\n'));
}

/** Throws `InputError`. */
export async function changeIn(
  paths: readonly string[],
  options: ChangeOptions,
  cluster: NamedCluster,
  policy: Settings,
): Promise<TriedChange> {
  refuseBadImage(options.image);
  const input = await readApplied(paths, policy, options);
  const first = await readFromCluster(cluster, policy, { groups: [] });
  const settings = withGivenTargets(policy, scopeFor(policy, first.kubernetes), input);
  const view = await readFromCluster(cluster, settings, {
    workloads: givenObjects(input, first, settings).filter(isWorkload),
  });
  const given = objectsIn(input, view, settings);
  const before = worldOf(settings, view);
  const after = worldOf(settings, view, view.objects.with(given));
  const [named, ...others] = changedServers(after, paths.length === 0 ? undefined : given, input);

  const stored = await readRaw(cluster.api, named, READ_DEADLINE_MS);
  if (!stored.ok) throw new InputError(`cannot read the cluster: ${stored.reason}`);
  const { value, installer } = manifestIn(input, named) ?? {};
  // A model of a chart knows the image and the Corefile, but not the whole pod.
  const source = installer?.isModelled ? stored.value : (value ?? stored.value);
  const isImageKnown = installer === undefined || (installer.guessed.length === 0 && !installer.platform);
  const image = options.image ?? (isImageKnown ? corednsContainer(named.pod)?.image : undefined);
  const { raw, workload } = withImage(source, named, image, before);
  const configMaps = given.filter((object) => mounts(workload, object));
  const hasMore = input.objectCount > configMaps.length + Number(given.includes(named));
  return {
    workload,
    raw,
    configMaps: new Map(configMaps.map((each) => [each.name, contentOf(each, input)])),
    before,
    after: worldOf(settings, view, view.objects.with([...given, workload])),
    notices: [
      ...passedOver(input),
      ...(installer?.isModelled ? [NOT_RENDERED] : []),
      ...others.map((each) => `${printable(objectKey(each))} changes too, and was not tried.`),
      ...(hasMore
        ? [
            'Only the pod and its ConfigMaps are tried. It gets Secrets, roles and the rest as the cluster has them now.',
          ]
        : []),
    ],
  };
}
