// Silence would read as a pass, so what was not judged is said.
import { isNodeCache } from '../../image/publication.js';
import type { ClusterView } from '../../kube/change.js';
import { CONTROL_PLANE_FIELDS, isControlPlaneKind } from '../../kube/control-plane-fields.js';
import { pointerTo } from '../../kube/fields.js';
import { apiVersionOf, isKindName, SURROUNDING_KINDS } from '../../kube/kinds/index.js';
import { objectKey } from '../../kube/types.js';
import { runsImage } from '../../manifests/decode.js';
import { fileLabel, placeOf } from '../../manifests/locate.js';
import type { Manifest } from '../../manifests/manifest.js';
import type { Input } from '../../manifests/read.js';
import {
  hasCorefile,
  isCorednsImage,
  unguardedCoredns,
  unguardedCorefiles,
} from '../../manifests/recognise.js';
import type { Scope } from '../../model/scope.js';
import type { Settings } from '../../settings/schema.js';
import { printable, quoted } from '../../text/printable.js';
import { listOf } from '../../text/sentences.js';
import { type Candidate, labelOf } from './candidate.js';
import { counted, namedFew } from './report.js';
import type { Selection } from './select.js';

export function switchedOff({ manifests }: Input, { controlPlanes }: Settings): string[] {
  const controllers = manifests.flatMap(({ id: { kind } }) =>
    isControlPlaneKind(kind) ? [CONTROL_PLANE_FIELDS[kind].controller] : [],
  );
  return [...new Set(controllers)]
    .filter((controller) => !controlPlanes[controller])
    .map((controller) => {
      const objects = counted(
        controllers.filter((each) => each === controller).length,
        'control-plane object',
      );
      return `Did not check ${objects}. Set controlPlanes.${controller}: true in the policy.`;
    });
}

function describe(manifest: Manifest, field: readonly string[]): string {
  return `${printable(objectKey(manifest.id))} at ${placeOf(manifest, pointerTo(...field))}`;
}

const targetNames = ({ targets }: Scope): string =>
  listOf(
    targets.map(({ namespace, name }) => `${namespace}/${name}`),
    'and',
  );

function withoutVersion(manifest: Manifest): string {
  const { kind } = manifest.id;
  const field = isControlPlaneKind(kind) ? CONTROL_PLANE_FIELDS[kind].version : [];
  return `Did not check ${describe(manifest, field)}: ${field.join('.')} is not a Kubernetes version. Write it like v1.32.3.`;
}

const runsCoredns = (manifest: Manifest): boolean =>
  runsImage(manifest, (image) => isCorednsImage(image) || isNodeCache(image));

/** A typing slip or another name is enough to put a Corefile or a broken workload out of the policy's sight. */
function outsideTargets({ manifests }: Input, { candidates }: Selection, scope: Scope): string[] {
  const judged = new Set(candidates.map(({ write }) => objectKey(write.object)));
  const isMisplaced = ({ id }: Manifest) =>
    (id.kind === 'Service' || id.kind === 'ConfigMap') &&
    /^(?:coredns|kube-dns)/.test(id.name) &&
    scope.namespaces.some((namespace) => scope.mayGuard({ ...id, namespace }));
  return manifests
    .filter((manifest) => !judged.has(objectKey(manifest.id)))
    .filter((manifest) => hasCorefile(manifest) || runsCoredns(manifest) || isMisplaced(manifest))
    .map(
      (manifest) =>
        `Did not check ${describe(manifest, ['metadata', 'name'])}: it looks like CoreDNS, but the policy guards ${targetNames(scope)}. Correct its name and namespace, or add it to targets.`,
    );
}

/** Another group may have a kind of the same name, so this is no error. */
function inOtherGroup({ others }: Input, scope: Scope): string[] {
  return others.flatMap((manifest) => {
    const { id, apiVersion = '' } = manifest;
    const isOurs = id.kind === 'Service' || id.kind === 'ConfigMap' ? scope.mayGuard(id) : scope.isTarget(id);
    if (!isKindName(id.kind) || !(isOurs || hasCorefile(manifest) || runsCoredns(manifest))) return [];
    return `Did not check ${describe(manifest, ['apiVersion'])}: its apiVersion is ${quoted(apiVersion)}. If it is CoreDNS's, write "${apiVersionOf(id.kind)}".`;
  });
}

export const nothingToCheck = ({ objectCount }: Input, scope: Scope): string =>
  objectCount === 0
    ? 'Nothing to check: the input holds no Kubernetes object and no Corefile.'
    : `Nothing to check: the input holds ${counted(objectCount, 'object')}, but nothing that is guarded. The policy guards ${targetNames(scope)}.`;

/** A repository has many of these, so they share one sentence. */
export function passedOverAsUnrelated({ unrelated }: Input): string[] {
  const places = [...new Set(unrelated)];
  return places.length === 0
    ? []
    : [`Passed over what has no readable object and does not concern DNS: ${namedFew(places)}.`];
}

export function omissions(input: Input, selection: Selection, scope: Scope): string[] {
  return [
    ...selection.versionless.map(({ manifest }) => withoutVersion(manifest)),
    ...selection.podless.map(
      ({ manifest }) =>
        `Did not check ${describe(manifest, ['metadata', 'name'])}: CoreDNS's Deployment is not in the input. Add it, or give --live or a cluster.`,
    ),
    ...outsideTargets(input, selection, scope),
    ...inOtherGroup(input, scope),
  ];
}

export function uninstalled(candidate: Candidate): string {
  return `Did not check the removal of ${labelOf(candidate)} from ${fileLabel(candidate.file)}. CoreDNS goes back to its installer's own settings.`;
}

/** These were judged, but a write to them would pass the webhook unseen. `scope` is the policy's own. */
export function unguarded({ manifests }: Input, scope: Scope): string[] {
  const servers = unguardedCoredns(manifests, scope).map(
    ({ namespace, name }) =>
      `${printable(`${namespace}/${name}`)} is CoreDNS, but the webhook would not guard it: the policy guards ${targetNames(scope)}. Add {namespace: ${printable(namespace)}, name: ${printable(name)}} to targets.`,
  );
  const corefiles = unguardedCorefiles(manifests, scope).map(
    (id) =>
      `${printable(objectKey(id))} holds a Corefile, but nothing in its build mounts it. The webhook guards it only once CoreDNS does.`,
  );
  return [...servers, ...corefiles];
}

/** Someone who may read CoreDNS need not be allowed to read the cluster around it. */
export function unreadKinds({ unread }: ClusterView): string[] {
  const kinds = SURROUNDING_KINDS.filter((kind) => unread?.has(`${kind}/*`));
  return kinds.length === 0
    ? []
    : [
        `Could not list the cluster's ${listOf(kinds, 'and')} objects, so nothing that rests on them was judged.`,
      ];
}
