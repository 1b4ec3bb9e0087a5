// Which objects are right or wrong only together with another.
import { type Change, type ClusterView, storedObject, type Write } from '../../kube/change.js';
import { fingerprintOf } from '../../kube/fingerprint.js';
import { isWorkload, type KubeObject } from '../../kube/kinds/index.js';
import { mountedConfigMaps } from '../../kube/pod-template.js';
import { objectKey } from '../../kube/types.js';
import { kubeletConfigsFor } from '../../model/network.js';
import { isKubeadmConfig } from '../../versions/kubeadm-config.js';

/** A workload, its Corefile or its Service. */
export const isPaired = (object: KubeObject): boolean =>
  isWorkload(object) ||
  object.kind === 'Service' ||
  (object.kind === 'ConfigMap' && !isKubeadmConfig(object));

export const pairedIn = ({ objects }: ClusterView): KubeObject[] =>
  [...objects.workloads(), ...objects.ofKind('Service'), ...objects.ofKind('ConfigMap')].filter(isPaired);

export function dependsOnCounterpart(write: Write, view: ClusterView): boolean {
  const stored = storedObject(write, view);
  return isPaired(write.object) && (!stored || fingerprintOf(stored) !== fingerprintOf(write.object));
}

/** The change with the rest of the path unread. The cluster's own settings stay. */
export function withoutCounterparts(change: Change): Change {
  const { cluster } = change;
  const written = change.writes.map(({ object }) => object);
  const kept = new Set([...written, ...kubeletConfigsFor(cluster.kubernetes.minor)].map(objectKey));
  const hidden = pairedIn(cluster).filter((each) => !kept.has(objectKey(each)));
  const mounted = written
    .filter(isWorkload)
    .flatMap(({ pod, namespace }) =>
      mountedConfigMaps(pod).map((name) => ({ kind: 'ConfigMap', namespace, name })),
    );
  const unread = [...hidden, ...mounted].map((id) => [objectKey(id), 'it could not be read'] as const);
  return {
    ...change,
    cluster: {
      ...cluster,
      isStale: false,
      objects: cluster.objects.without(hidden),
      unread: new Map([...(cluster.unread ?? []), ...unread]),
    },
  };
}
