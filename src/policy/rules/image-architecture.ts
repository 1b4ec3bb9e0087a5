// The part of image-reference that holds an image against the nodes. On another architecture it pulls, and then crashes.
import { AMD64_ONLY } from '../../catalog/published-images.js';
import { DOCKER_HUB_REPOSITORY } from '../../catalog/repositories.js';
import { architecturesOf } from '../../image/publication.js';
import { isWorkload, type Node } from '../../kube/kinds/index.js';
import type { ImageUse } from '../../model/image-use.js';
import { eligibleNodes } from '../../model/placement/nodes.js';
import type { World } from '../../model/world.js';
import { entryOf } from '../../text/maps.js';
import { printable } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import type { Check } from '../rule.js';
import { describeImage } from './image-advice.js';

const ARCHITECTURE_LABEL = 'kubernetes.io/arch';

/** An image that has these needs no word while the nodes are unknown. */
const USUAL_ARCHITECTURES = ['amd64', 'arm64'];

// The list stays the same from one review to the next, and may hold thousands of nodes.
const ofNodes = new WeakMap<readonly Node[], (string | undefined)[]>();

/** Those that the pods may land on, with undefined for a node that does not say. Empty if the nodes are unknown. */
function architecturesFor({ place }: ImageUse, world: World): (string | undefined)[] {
  const workload = world.objects.find(place.object);
  // A control plane's CoreDNS runs on the nodes of another cluster.
  if (!isWorkload(workload)) return [];
  const [, selected] = workload.pod.scheduling.nodeSelector.find(([key]) => key === ARCHITECTURE_LABEL) ?? [];
  if (selected !== undefined) return [selected];
  const nodes = eligibleNodes(workload, world) ?? [];
  return entryOf(ofNodes, nodes, () => [...new Set(nodes.map(({ architecture }) => architecture))]);
}

export const architectureFaults: Check<ImageUse> = (use, world, before) => {
  const { reference, identity, place, version = '' } = use;
  const built = reference && architecturesOf(reference, world.settings);
  if (built === undefined) return [];
  const needed = architecturesFor(use, world);
  const lacking = needed.flatMap((each) =>
    each === undefined || built.includes(each) ? [] : printable(each),
  );
  const fault = (fact: string) => {
    const other = AMD64_ONLY.includes(version)
      ? `, or ${DOCKER_HUB_REPOSITORY}:${version}, which has every architecture`
      : '';
    const message = `${describeImage(use)} is built only for ${listOf(built, 'and')}, ${fact}. Use another release${other}, or select nodes by ${ARCHITECTURE_LABEL}.`;
    return { identity: `architecture ${identity}`, place, message };
  };
  if (lacking.length > 0) {
    const isEveryNode = lacking.length === needed.length;
    const which = isEveryNode
      ? 'every node that the pods may land on is'
      : 'some nodes that the pods may land on are';
    return [{ ...fault(`but ${which} ${listOf(lacking, 'or')}`), isMinor: !isEveryNode }];
  }
  const isKnown = needed.length > 0 && !needed.includes(undefined);
  if (isKnown || before?.identity === identity || USUAL_ARCHITECTURES.every((each) => built.includes(each)))
    return [];
  return [{ ...fault("and the nodes' architectures are not known"), isUncertain: true }];
};
