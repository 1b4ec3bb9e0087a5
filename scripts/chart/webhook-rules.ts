// The requests that the guard is called for. The chart and the lab both register these.
import { groupsOf, type KindName, KINDS } from '../../src/kube/kinds/index.js';
import { ADMITTED_SURROUNDINGS, narrowingOf } from './surroundings.js';

export interface ResourceRule {
  readonly apiGroups: readonly string[];
  readonly apiVersions: readonly string[];
  readonly resources: readonly string[];
}

export const WRITES = ['CREATE', 'UPDATE'];
const WRITES_AND_DELETES = [...WRITES, 'DELETE'];

const rule = (kind: KindName, operations: readonly string[], subresource = '') => ({
  apiGroups: groupsOf(kind),
  apiVersions: KINDS[kind].surroundings ? ['*'] : [KINDS[kind].version],
  resources: [KINDS[kind].resource + subresource],
  operations,
  scope: KINDS[kind].isClusterScoped ? 'Cluster' : 'Namespaced',
});

/** In CEL: an image of the workload ends in neither a tag nor a digest. The mutator leaves any other write alone. */
export const LACKS_A_TAG =
  "has(object.spec.template.spec.containers) && object.spec.template.spec.containers.exists(each, !has(each.image) || !each.image.matches(':[^:/]+$'))";

/** By the guard's route, then by the name under which the chart's templates ask for the rule. */
export const WEBHOOK_RULES = {
  mutate: {
    deployments: rule('Deployment', WRITES),
    daemonsets: rule('DaemonSet', WRITES),
  },
  validate: {
    deployments: rule('Deployment', WRITES_AND_DELETES),
    configmaps: rule('ConfigMap', WRITES_AND_DELETES),
    daemonsets: rule('DaemonSet', WRITES_AND_DELETES),
    services: rule('Service', WRITES_AND_DELETES),
    scale: rule('Deployment', ['UPDATE'], '/scale'),
    ...Object.fromEntries(
      ADMITTED_SURROUNDINGS.map((kind) => [
        kind,
        rule(kind, narrowingOf(kind).operations ?? WRITES_AND_DELETES),
      ]),
    ),
  },
};
