// NodeLocal DNSCache as the rules see it: a pod whose Corefile is found and filled as node-cache does.
import gte from 'semver/functions/gte.js';
import { PROMETHEUS_ENDPOINT_SINCE } from '../../catalog/node-local.js';
import { analyseCorefile } from '../../corefile/analyse.js';
import type { CorefileAnalysis, Directive, Problem } from '../../corefile/types.js';
import type { Word } from '../../corefile/words.js';
import { parseAddress } from '../../go/address.js';
import { isSameIP, parseIP } from '../../go/net.js';
import type { ConfigMap, Workload } from '../../kube/kinds/index.js';
import { POD_SPEC_PATH } from '../../kube/pod-template.js';
import { assumedPod } from '../assumed.js';
import { type NodeCacheBuild, nodeCacheBuildOf, UNSEEN_BUILD } from './build.js';
import {
  type NodeCacheFlags,
  nodeCacheFlagsOf,
  fillPlaceholders,
  upstreamVariable,
  withoutEntryPoint,
} from './flags.js';
import { corefilePath, type LoadedCorefile, type Pod, podViewOf } from '../corefile.js';
import { imageUse } from '../image-use.js';
import { MountedFiles, resolveMounts } from '../mounts.js';
import { networkOf, USUAL_DOMAIN } from '../network.js';
import { processOf } from '../process.js';
import { addressesOf, clusterDomainsOf } from '../questions.js';
import { nodeCacheContainer } from '../scope.js';
import { configMapLookup, type DnsPod, dnsServers, type JudgedRelease } from '../server.js';
import { looksLikeStock } from '../stock-image.js';
import { imagesOf, workloadName } from '../workload.js';
import type { World } from '../world.js';

/** NodeLocal has no `kubernetes` plugin to name the cluster domain, so the cluster or its CoreDNS must. */
export const knownDomain = (world: World): string | undefined =>
  networkOf(world).domain ?? dnsServers(world).flatMap(({ corefile }) => clusterDomainsOf(corefile))[0];

const LISTENING_PLUGINS = new Set(['bind', 'health', 'prometheus', 'pprof']);

/** Without the doubts about what node-cache provides itself: its addresses, and that of its upstream Service. */
function problemsOf({ problems, blocks }: CorefileAnalysis, flags: NodeCacheFlags): Problem[] {
  const isAdded = ({ text }: Word) => {
    const ip = parseIP(text) ?? parseAddress(text).ip;
    return ip !== undefined && (flags.addresses?.some((each) => isSameIP(each, ip)) ?? true);
  };
  const isProvided = ({ name, args }: Directive) =>
    LISTENING_PLUGINS.has(name.text)
      ? args.every(isAdded)
      : args.some(({ text }) => text.startsWith(upstreamVariable(flags)));
  const settled = new Set(
    blocks
      .flatMap(({ directives }) => directives.filter(isProvided))
      .map(({ name }) => `${name.file}:${name.line}`),
  );
  return problems.filter(({ kind, file, line }) => kind !== 'uncertain' || !settled.has(`${file}:${line}`));
}

function loadNodeLocalCorefile(
  pod: Pod,
  flags: NodeCacheFlags,
  build: NodeCacheBuild,
  world: World,
): LoadedCorefile | undefined {
  const path = corefilePath(pod);
  const source = path === undefined ? undefined : pod.files.fileAt(path);
  if (path === undefined || source === undefined) return undefined;
  const service = world.objects.get('Service', source.configMap.namespace, flags.upstreamService);
  const text = fillPlaceholders(source.text, flags, {
    readsTemplate: path === flags.template,
    fillsPrometheus:
      !build.isExact || gte(build.version ?? PROMETHEUS_ENDPOINT_SINCE, PROMETHEUS_ENDPOINT_SINCE),
    upstream: service && flags.addresses && addressesOf(service)[0],
    domain: () => knownDomain(world) ?? USUAL_DOMAIN,
  });
  const { extraPlugins } = world.settings.corefile;
  const pathsRead = new Set([path]);
  const request = { path, text, version: build.coredns, extraPlugins, lacks: build.lacks };
  const analysis = analyseCorefile(request, podViewOf(pod, pathsRead));
  return { ...analysis, problems: problemsOf(analysis, flags), pod, path, source, pathsRead };
}

/** node-cache writes the file behind `-conf` from the template, unless a read-only mount holds that file. */
function withTemplate(pod: Pod, { template }: NodeCacheFlags, { readsTemplate }: NodeCacheBuild): Pod {
  const { files, process } = pod;
  if (!readsTemplate || process.conf === 'unset') return pod;
  if (process.conf !== 'unknown' && files.fileAt(process.conf.path)) return pod;
  const isUnseen = files.mountAt(template) !== undefined && files.read(template).kind === 'unknown';
  return files.fileAt(template) || isUnseen
    ? { files, process: { ...process, conf: { path: template } } }
    : pod;
}

const NODE_LOCAL = { flavour: 'node-local', isStandIn: false, services: [] } as const;

/** Undefined for a workload without containers. No Service leads to it, whatever its labels. */
export function nodeLocalPodOf(
  workload: Workload,
  world: World,
  moving: JudgedRelease['moving'] = 'neither',
): DnsPod | undefined {
  const container = nodeCacheContainer(workload.pod);
  const index = container ? workload.pod.containers.indexOf(container) : -1;
  const image = imagesOf(workload, 'node-local', world.settings)[index];
  if (container === undefined || image === undefined) return undefined;
  const [flags, build] = [nodeCacheFlagsOf(container), nodeCacheBuildOf(image)];
  const mounts = resolveMounts(workload.pod, container, configMapLookup(world, workload.namespace));
  const process = processOf(withoutEntryPoint(container), false);
  const pod = withTemplate({ files: new MountedFiles(mounts, false), process }, flags, build);
  const reason = `the image of ${workloadName(workload)} is ${build.description}`;
  return {
    ...pod,
    ...NODE_LOCAL,
    workload,
    isAssumed: false,
    isStock: build.isExact && looksLikeStock(image, world),
    container,
    path: `${POD_SPEC_PATH}/containers/${index}`,
    image,
    release: { version: build.coredns, reason, moving, lenient: !build.isExact },
    corefile: loadNodeLocalCorefile(pod, flags, build, world),
  };
}

export function unmountedNodeLocalPod(configMap: ConfigMap, world: World): DnsPod {
  const pod = assumedPod(configMap);
  const path = `${POD_SPEC_PATH}/containers/0`;
  const place = { object: pod.workload, path: `${path}/image` };
  const reason = `the image, which is not in sight, is ${UNSEEN_BUILD.description}`;
  return {
    ...pod,
    ...NODE_LOCAL,
    isAssumed: true,
    isStock: false,
    path,
    image: imageUse(undefined, world.settings, { role: 'node-local', place, holder: configMap.name }),
    release: { version: UNSEEN_BUILD.coredns, reason, moving: 'neither', lenient: true },
    corefile: loadNodeLocalCorefile(pod, nodeCacheFlagsOf(pod.container), UNSEEN_BUILD, world),
  };
}
