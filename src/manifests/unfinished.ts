// Objects that only the sync turns into what the webhook will see. Judging them as written would be wrong.
import { decodeObject } from '../kube/decode.js';
import { isRecord, stepsOf, valueAt } from '../kube/fields.js';
import { isSurroundingKind, isWorkloadKind } from '../kube/kinds/index.js';
import { objectKey } from '../kube/types.js';
import type { Settings } from '../settings/schema.js';
import { printable, quoted } from '../text/printable.js';
import { placeOf } from './locate.js';
import type { Manifest } from './manifest.js';
import type { Input } from './read.js';
import { concernsCoredns } from './sniff.js';
import { variableIn } from './variables.js';
import { textAt } from './yaml-text.js';

const isPatchLike = (workload: unknown): boolean =>
  isRecord(valueAt(workload, ['spec'])) &&
  valueAt(workload, ['spec', 'template', 'metadata', 'labels']) === undefined;

/** A patch, or what Flux and Argo CD merge into the live object, need only hold the fields that it changes. */
function isPartial({ id, value }: Manifest): boolean {
  const annotation = (name: string) => textAt(value, 'metadata', 'annotations', name) ?? '';
  const isMerged =
    annotation('kustomize.toolkit.fluxcd.io/ssa').toLowerCase() === 'merge' ||
    annotation('argocd.argoproj.io/sync-options').includes('ServerSideApply=true');
  // Every whole workload has a selector, and a patch seldom repeats it.
  if (valueAt(value, ['spec', 'selector']) !== undefined) return false;
  if (isWorkloadKind(id.kind)) return isMerged || isPatchLike(value);
  return isMerged && id.kind === 'Service';
}

/** The number of pods decides little, so a variable there need not cost the whole object. */
function withReplicas(manifest: Manifest): Manifest {
  const { value } = manifest;
  const replicas = textAt(value, 'spec', 'replicas');
  if (replicas === undefined || variableIn(replicas, manifest) === undefined) return manifest;
  if (!isRecord(value) || !isRecord(value.spec)) return manifest;
  return { ...manifest, value: { ...value, spec: { ...value.spec, replicas: 1 } } };
}

function whyUnfinished(manifest: Manifest): { pointer: string; reason: string } | undefined {
  const { id, value } = manifest;
  if (valueAt(value, ['sops']) !== undefined && JSON.stringify(value).includes('"ENC['))
    return { pointer: '/sops', reason: 'SOPS has encrypted it. Decrypt it, and pipe that into check.' };
  if (isPartial(manifest)) {
    const reason =
      'it is only a part of the object, as a patch is. Check the kustomization that uses it, or pipe kubectl apply --server-side --dry-run=server -o yaml into check.';
    return { pointer: '/spec', reason };
  }
  const decoded = decodeObject(value, id);
  if (decoded.ok) return undefined;
  const variable = variableIn(textAt(value, ...stepsOf(decoded.path)) ?? '', manifest);
  if (variable === undefined) return undefined;
  return {
    pointer: decoded.path,
    reason: `it needs ${quoted(variable)}. Fill that in, and pipe the result into check.`,
  };
}

export function withoutUnfinished(input: Input, settings: Settings): Input {
  const skipped = [...input.skipped];
  const manifests = input.manifests.flatMap((written) => {
    if (isSurroundingKind(written.id.kind) || !concernsCoredns(JSON.stringify(written.value), settings))
      return written;
    const manifest = withReplicas(written);
    const why = whyUnfinished(manifest);
    if (why === undefined) return manifest;
    skipped.push(
      `Did not check ${printable(objectKey(manifest.id))} at ${placeOf(manifest, why.pointer)}: ${why.reason}`,
    );
    return [];
  });
  return { ...input, manifests, skipped };
}
