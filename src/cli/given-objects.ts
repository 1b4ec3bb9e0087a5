// The objects that commands other than `check` take from files.
import type { ClusterView } from '../kube/change.js';
import type { KubeObject } from '../kube/kinds/index.js';
import { ObjectStore } from '../kube/store.js';
import { decodeClients, decodeRelevant, isAround } from '../manifests/decode.js';
import type { Input } from '../manifests/read.js';
import { withRecognised } from '../manifests/recognise.js';
import { type Scope, scopeFor } from '../model/scope.js';
import type { Settings } from '../settings/schema.js';

/** The policy, with a target for each CoreDNS in the input, whatever it is named. */
export const withGivenTargets = (settings: Settings, scope: Scope, input: Input): Settings =>
  withRecognised(settings, scope, input.manifests);

export function givenObjects(input: Input, cluster: ClusterView, settings: Settings): KubeObject[] {
  const scope = scopeFor(settings, cluster.kubernetes);
  const objects = decodeRelevant(input.manifests, scope, cluster.objects.workloads()).map(
    ({ object }) => object,
  );
  const around = objects.filter(isAround);
  const clients = around.length === 0 ? [] : decodeClients(input.manifests, scope);
  // Only a second copy of CoreDNS's own objects is a sign of two clusters.
  return [
    ...objects.filter((object) => !isAround(object)),
    ...new ObjectStore([...around, ...clients]).all(),
  ];
}

/** Sentences about what the objects leave out. */
export const passedOver = ({ skipped }: Input): readonly string[] => skipped;
