// A pod spec that no new pod survives goes unnoticed while an old pod still answers.
import { isDeepStrictEqual } from 'node:util';
import type { DnsPod } from '../../model/server.js';
import { isPublicImage } from '../../model/stock-image.js';
import { commandLineFaults } from '../pod-start/command-line.js';
import { environmentFaults, missingKeyFaults } from '../pod-start/environment.js';
import { nodeCacheFaults, upstreamFaults } from '../pod-start/node-cache.js';
import { podSpecFaults, sysctlFaults } from '../pod-start/pod-spec.js';
import { corefileAccessFaults, privilegeFaults } from '../pod-start/privileges.js';
import { programFaults } from '../pod-start/programs.js';
import { type Check, defineRule, isSerious } from '../rule.js';

/** Whether the cluster reports that pods of this very template are running. */
function isSeenRunning({ workload }: DnsPod, previous: DnsPod | undefined): boolean {
  const { rolloutComplete, replicas, metadata, pod } = workload;
  const isUnchanged = previous === undefined || isDeepStrictEqual(pod, previous.workload.pod);
  return rolloutComplete && replicas !== 0 && metadata.generation !== undefined && isUnchanged;
}

/** Running pods settle a doubt about the node, and show that a mirror's image differs from upstream's. */
const runtimeFaults: Check<DnsPod> = (pod, world, previous) => {
  const [ofTemplate, ofCorefile] =
    pod.flavour === 'coredns'
      ? [
          [programFaults, commandLineFaults, privilegeFaults, environmentFaults].flatMap((find) =>
            find(pod, world),
          ),
          corefileAccessFaults(pod),
        ]
      : [nodeCacheFaults(pod), upstreamFaults(pod, world, previous)];
  if (!isSeenRunning(pod, previous)) return [...ofTemplate, ...ofCorefile, ...sysctlFaults(pod)];
  return [...(isPublicImage(pod.image) ? ofTemplate : []), ...ofCorefile].filter(isSerious);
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
