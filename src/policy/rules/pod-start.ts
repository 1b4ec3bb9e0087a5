// A pod spec that no new pod survives goes unnoticed while an old pod still answers.
import { isDeepStrictEqual } from 'node:util';
import type { DnsPod } from '../../model/server.js';
import { commandLineFaults } from '../pod-start/command-line.js';
import { environmentFaults, missingKeyFaults } from '../pod-start/environment.js';
import { nodeCacheFaults } from '../pod-start/node-cache.js';
import { podSpecFaults, sysctlFaults } from '../pod-start/pod-spec.js';
import { privilegeFaults } from '../pod-start/privileges.js';
import { programFaults } from '../pod-start/programs.js';
import { type Check, defineRule, isSerious } from '../rule.js';

/** Whether the cluster reports that pods of this very template are running. */
function isSeenRunning({ workload }: DnsPod, previous: DnsPod | undefined): boolean {
  const { rolloutComplete, replicas, metadata, pod } = workload;
  const isUnchanged = previous === undefined || isDeepStrictEqual(pod, previous.workload.pod);
  return rolloutComplete && replicas !== 0 && metadata.generation !== undefined && isUnchanged;
}

/** Running pods settle a doubt about the image or the node. NodeLocal DNSCache is another program altogether. */
const runtimeFaults: Check<DnsPod> = (pod, world, previous) => {
  const ofProgram =
    pod.flavour === 'coredns'
      ? [programFaults, commandLineFaults, privilegeFaults, environmentFaults].flatMap((find) => find(pod))
      : nodeCacheFaults(pod, world, previous);
  return [...ofProgram, ...sysctlFaults(pod)].filter(
    (fault) => isSerious(fault) || !isSeenRunning(pod, previous),
  );
};

const check: Check<DnsPod> = (pod, world, previous) => [
  ...runtimeFaults(pod, world, previous),
  ...podSpecFaults(pod, world, previous),
  ...missingKeyFaults(pod, world),
];

export const podStart = defineRule({
  id: 'pod-start',
  title: 'New pods cannot start or become ready',
  severity: 'deny',
  on: { pod: check },
});
