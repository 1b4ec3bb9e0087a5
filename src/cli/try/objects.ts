// The objects of a trial. None of them can be reached by the cluster's clients.
import { isRecord } from '../../kube/fields.js';
import { podFrom, type RawPod } from '../../kube/next-pod.js';
import type { TriedChange } from './change.js';

/** The only label, so that no Service and no controller selects the pod. */
export const TRY_LABEL = 'coredns-guard.io/try';

const CONFIG_MAP_REFERENCES = ['configMap', 'configMapRef', 'configMapKeyRef'];
// Each would tie the pod to the node's network or to the real pods' places, or evict another pod for it.
const DROPPED = [
  'hostNetwork',
  'hostPort',
  'podAntiAffinity',
  'topologySpreadConstraints',
  'readinessGates',
  'priorityClassName',
  'priority',
  'preemptionPolicy',
];

export interface Trial {
  readonly namespace: string;
  /** Of the Job and the pod. */
  readonly name: string;
  /** The names of the ConfigMaps' copies, by those of the real ones. */
  readonly copies: ReadonlyMap<string, string>;
}

export const trialOf = ({ workload, configMaps }: TriedChange, id: string): Trial => ({
  namespace: workload.namespace,
  name: `try-coredns-${id}`,
  copies: new Map([...configMaps.keys()].map((name, index) => [name, `try-coredns-${id}-${index}`])),
});

function specOf({ raw, workload }: TriedChange, { copies }: Trial): RawPod['spec'] {
  const spec: unknown = JSON.parse(JSON.stringify(podFrom(raw, workload).spec), (key, value: unknown) => {
    if (DROPPED.includes(key)) return undefined;
    if (!CONFIG_MAP_REFERENCES.includes(key) || !isRecord(value)) return value;
    return { ...value, name: copies.get(String(value.name)) ?? value.name };
  });
  const { hostNetwork, dnsPolicy } = workload.pod;
  return {
    ...(isRecord(spec) && spec),
    // On the node's network, ClusterFirst means the node's resolver (getPodDNSType in pkg/kubelet/network/dns).
    ...(hostNetwork && dnsPolicy === 'ClusterFirst' && { dnsPolicy: 'Default' }),
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 1,
  };
}

/**
 * A Job that runs nothing, and owns the rest. It fails at its deadline and is then deleted, so the cluster removes
 * what a killed command leaves.
 */
export const timerJob = (change: TriedChange, trial: Trial, seconds: number) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: trial.name, labels: { [TRY_LABEL]: trial.name } },
  spec: {
    parallelism: 0,
    completions: 1,
    activeDeadlineSeconds: seconds,
    ttlSecondsAfterFinished: 0,
    template: { spec: specOf(change, trial) },
  },
});

const ownedBy = ({ name, namespace }: Trial, uid: unknown) => ({
  namespace,
  labels: { [TRY_LABEL]: name },
  ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid }],
});

export const configMapCopies = ({ configMaps }: TriedChange, trial: Trial, jobUid: unknown) =>
  [...configMaps].map(([name, content]) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: trial.copies.get(name), ...ownedBy(trial, jobUid) },
    ...content,
  }));

export function trialPod(change: TriedChange, trial: Trial, jobUid: unknown): RawPod {
  const pod = podFrom(change.raw, change.workload);
  const metadata = { name: trial.name, annotations: pod.metadata.annotations, ...ownedBy(trial, jobUid) };
  return { ...pod, metadata, spec: specOf(change, trial) };
}
