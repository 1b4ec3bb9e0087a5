// What the installer takes away when an upgrade has it write CoreDNS again.
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import { INSTALLERS, KUBEADM_POD, STOCK_MEMORY_LIMIT } from '../../catalog/installer-resets.js';
import type { PodTemplate } from '../../kube/pod-template.js';
import { parseQuantity } from '../../kube/quantity.js';
import { additionsOf, zoneText, memoryLimitOf, someOf } from '../../model/additions.js';
import { runningCoredns } from '../../model/running.js';
import { type DnsPod, dnsPodOf, runningRelease } from '../../model/server.js';
import { workloadName } from '../../model/workload.js';
import type { World } from '../../model/world.js';
import { printable, quoted } from '../../text/printable.js';
import { isManagedByKubeadm } from './target-image.js';

/** kubeadm replaces the whole Deployment but for its replicas. The others apply theirs, which leaves additions. */
function beyondKubeadm({ scheduling, volumes, containers, initContainers }: PodTemplate): string[] {
  return [
    ...scheduling.tolerations
      .filter(({ key = '' }) => !KUBEADM_POD.tolerations.includes(key))
      .map(({ key }) => `the toleration of ${key === undefined ? 'every taint' : quoted(key)}`),
    ...scheduling.nodeSelector
      .filter(([key]) => !KUBEADM_POD.nodeSelector.includes(key))
      .map(([key]) => `the node selector ${quoted(key)}`),
    ...(scheduling.nodeTerms ? ['the node affinity'] : []),
    ...(scheduling.antiAffinity.length + scheduling.spread.length > 0
      ? ['the required spread over nodes']
      : []),
    ...volumes
      .filter(({ configMap }) => configMap?.name !== 'coredns')
      .map(({ name }) => `the volume ${quoted(name)}`),
    ...[...containers.slice(1), ...initContainers].map(({ name = '' }) => `the container ${quoted(name)}`),
  ];
}

function podAdditions({ workload, container }: DnsPod, { resolution }: World): string[] {
  const { bytes, text } = memoryLimitOf(container);
  const isRaised = bytes > (parseQuantity(STOCK_MEMORY_LIMIT) ?? 0);
  return [
    ...(isRaised ? [`the memory limit of ${printable(text)} (back to ${STOCK_MEMORY_LIMIT})`] : []),
    ...(isManagedByKubeadm(resolution) ? beyondKubeadm(workload.pod) : []),
  ];
}

export function installerResets(world: World): string[] {
  const { resolution, scope } = world;
  const installer = INSTALLERS[resolution.distribution.name];
  if (
    installer === undefined ||
    (resolution.kubeadm?.dnsDisabled === true && resolution.distribution.name === 'kubeadm')
  )
    return [];
  const { writer, keepsCorefileIn, keepsPodIn } = installer;
  return runningCoredns(world).flatMap(({ workload }) => {
    const isInstallers =
      workload.namespace === DNS_NAMESPACE && scope.distribution.targets.includes(workload.name);
    const pod = isInstallers
      ? dnsPodOf(workload, world, (own) => runningRelease(workload, own, 'neither'))
      : undefined;
    if (pod === undefined) return [];
    const sentence = (what: string, lost: readonly string[], place: string | undefined) =>
      lost.length === 0 || place === undefined
        ? []
        : [
            `${writer} resets the ${what} of ${workloadName(workload)}, which takes away ${someOf(lost)}. Unless you have already, keep that in ${place}.`,
          ];
    const { zones = [], settings = [] } =
      (pod.corefile && additionsOf(pod.corefile).get(pod.corefile.path)) ?? {};
    return [
      ...sentence('Corefile', [...[...zones].map(zoneText), ...settings], keepsCorefileIn),
      ...sentence('pods', podAdditions(pod, world), keepsPodIn),
    ];
  });
}
