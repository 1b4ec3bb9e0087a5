// Silence would read as a pass, so what was not judged is said.
import { CONTROL_PLANE_FIELDS, isControlPlaneKind } from '../../policy/control-planes/fields.js';
import { pointerTo, valueAt } from '../../policy/objects/fields.js';
import { objectKey } from '../../policy/objects/types.js';
import { COREFILE_KEY } from '../../policy/pod/corefile.js';
import type { Scope } from '../../policy/scope.js';
import type { Settings } from '../../policy/settings/schema.js';
import { listOf, printable } from '../../policy/text.js';
import { locate } from '../manifests/locate.js';
import type { Manifest } from '../manifests/manifest.js';
import type { Input } from '../manifests/read.js';
import { counted, fileLabel } from './report.js';
import type { Selection } from './select.js';

function switchedOff({ manifests }: Input, { controlPlanes }: Settings): string[] {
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

function withoutVersion(manifest: Manifest): string {
  const { id, source } = manifest;
  const field = isControlPlaneKind(id.kind) ? CONTROL_PLANE_FIELDS[id.kind].version : [];
  const place = `${fileLabel(source.file)}:${locate(manifest, pointerTo(...field)).line}`;
  return `Did not check ${printable(objectKey(id))} at ${place}: ${field.join('.')} is not a Kubernetes version. Write it like v1.32.3.`;
}

/** `helm template` without --namespace and with a release's name gives a CoreDNS that no target matches. */
function outsideTargets({ manifests }: Input, { candidates }: Selection): string[] {
  const judged = new Set(candidates.map(({ write }) => objectKey(write.object)));
  const strays = manifests
    .filter(
      ({ id, value }) => id.kind === 'ConfigMap' && valueAt(value, ['data', COREFILE_KEY]) !== undefined,
    )
    .filter(({ id }) => id.name.includes('coredns') && !judged.has(objectKey(id)))
    .map(({ id }) => printable(objectKey(id)));
  return [...new Set(strays)].map(
    (object) =>
      `Did not check ${object}: it has a Corefile, but is not a target's. Add it to targets in the policy.`,
  );
}

function nothingToCheck({ objectCount }: Input, { targets }: Scope): string {
  const names = listOf(
    targets.map(({ namespace, name }) => `${namespace}/${name}`),
    'and',
  );
  return objectCount === 0
    ? 'Nothing to check: the input holds no Kubernetes object and no Corefile.'
    : `Nothing to check: the input holds ${counted(objectCount, 'object')}, but nothing that is guarded. The policy guards ${names}.`;
}

export function omissions(input: Input, selection: Selection, scope: Scope, settings: Settings): string[] {
  return [
    ...input.skipped,
    ...switchedOff(input, settings),
    ...selection.versionless.map(({ manifest }) => withoutVersion(manifest)),
    ...outsideTargets(input, selection),
    ...(selection.candidates.length === 0 ? [nothingToCheck(input, scope)] : []),
  ];
}
