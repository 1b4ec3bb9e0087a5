// A DNS Service is judged when the change touches it, one of the servers in its namespace, or their Corefiles.
import { mountedConfigMaps } from '../kube/pod-template.js';
import { type ObjectId, objectKey } from '../kube/types.js';
import { nodeLocalUpstreamOf } from '../model/node-local/upstream.js';
import { mayServeDns } from '../model/scope.js';
import { dnsServiceIds, servicePathOf } from '../model/path/service-path.js';
import type { World, Worlds } from '../model/world.js';
import type { Comparison } from './comparison.js';

function objectsOnPath(service: ObjectId, { objects, scope }: World): ObjectId[] {
  const { namespace } = service;
  const workloads = objects
    .workloads()
    .filter((each) => each.namespace === namespace && mayServeDns(each, scope));
  const names = workloads.flatMap(({ pod }) => mountedConfigMaps(pod));
  return [service, ...workloads, ...names.map((name) => ({ kind: 'ConfigMap', namespace, name }))];
}

/** A Service that neither world holds may only be out of sight. */
function nodeLocalUpstreams({ before, after }: Worlds): ObjectId[] {
  const id = nodeLocalUpstreamOf(after);
  return id && (after.objects.find(id) ?? before.objects.find(id)) ? [id] : [];
}

export function serviceComparisons({ before, after }: Worlds): Comparison[] {
  const caches = before.objects.workloads().filter((each) => before.scope.roleOf(each) === 'node-local');
  return [...dnsServiceIds(after, before), ...nodeLocalUpstreams({ before, after })].flatMap((id) => {
    const objects = [after, before].flatMap((world) => objectsOnPath(id, world));
    const written = objects.find((object) => after.writtenKeys.has(objectKey(object)));
    if (
      written === undefined &&
      ![...objects, ...caches].some((object) => after.deletedKeys.has(objectKey(object)))
    )
      return [];
    const subjectsIn = (world: World) => ({ world, images: [], service: servicePathOf(id, world) });
    return {
      after: subjectsIn(after),
      before: subjectsIn(before),
      fallbackPlace: written && { object: written, path: '' },
    };
  });
}
