import { findUnpublished } from '../../image/publication.js';
import { isUntagged, referenceOf } from '../../image/reference.js';
import { isDeclared } from '../../kube/authorship.js';
import type { Write } from '../../kube/change.js';
import { withContainer } from '../../kube/edited.js';
import { isWorkload, type Workload } from '../../kube/kinds/index.js';
import { type Container, POD_SPEC_PATH } from '../../kube/pod-template.js';
import { corednsContainer } from '../../model/scope.js';
import { printable } from '../../text/printable.js';
import { evaluate, isDenial } from '../evaluate.js';
import type { FilledField } from '../finding.js';
import { type Choice, chooseImage } from './choose-image.js';
import { deletionOf } from '../blame/history.js';
import type { FillContext, Filling } from './filling.js';

const ARGO_CD_ADVICE =
  ' So that Argo CD stays Synced, annotate the Application with argocd.argoproj.io/compare-options: ServerSideDiff=true.';

export function hasEmptyTag({ pod }: Workload): boolean {
  const container = corednsContainer(pod);
  if (container?.image === undefined) return container !== undefined;
  const reference = referenceOf(container.image);
  // No tag would make a repository that does not exist pullable.
  return reference !== undefined && isUntagged(reference) && findUnpublished(reference) === undefined;
}

/** The API server defaults an untagged image to `Always`, which breaks nodes with preloaded images. */
function hasDefaultedAlways({ object, origin }: Write, { name, imagePullPolicy }: Container): boolean {
  const path = ['spec', 'template', 'spec', 'containers', { name }, 'imagePullPolicy'];
  return origin === 'api' && imagePullPolicy === 'Always' && !isDeclared(object.metadata, path, 'Always');
}

function isWrittenByArgoCd({ object: { metadata }, user = '' }: Write): boolean {
  return (
    user.includes('argocd') ||
    metadata.annotations.has('argocd.argoproj.io/tracking-id') ||
    metadata.managedFields.some(({ manager }) => manager?.startsWith('argocd'))
  );
}

/** Finds the rule that would deny the write for the image at `path`, or for the Corefile under it. */
function objectionAt(path: string, filled: Workload, { write, old, world }: FillContext): string | undefined {
  const objects = world.objects.without([write.object]);
  const writes = [{ ...write, old, object: filled }];
  const change = { writes, cluster: { ...world, objects }, corednsVersion: world.corednsVersion };
  return evaluate(change, world.settings).find((finding) => isDenial(finding) && finding.place.path === path)
    ?.rule;
}

/** Where the pod already runs just so, repairing the pull policy would be a surprise rollout. */
const alreadyRunsAlways = (before: Container | undefined, image: string): boolean =>
  before?.image === image && before.imagePullPolicy === 'Always';

function noteOf({ image, reason }: Choice, repairs: boolean, write: Write): string {
  const policy = repairs ? ' with imagePullPolicy IfNotPresent' : '';
  return `Filled in ${printable(image)}${policy}: ${reason}.${isWrittenByArgoCd(write) ? ARGO_CD_ADVICE : ''}`;
}

/** A forced replace keeps the tag too. */
const lastImageOf = (workload: Workload, before: Container | undefined, { world }: FillContext) =>
  before?.image ?? deletionOf(workload, world)?.image;

export function fillWorkload(workload: Workload, context: FillContext): Filling | undefined {
  const { write, old, world } = context;
  const stored = isWorkload(old) ? old : undefined;
  const container = corednsContainer(workload.pod);
  if (!container || !hasEmptyTag(workload) || world.scope.roleOf(workload, stored) !== 'coredns')
    return undefined;

  const path = `${POD_SPEC_PATH}/containers/${workload.pod.containers.indexOf(container)}`;
  const objectionTo = (image: string) =>
    objectionAt(`${path}/image`, withContainer(workload, container, { image }), context);
  const before = stored && corednsContainer(stored.pod);
  const wasEmpty = stored !== undefined && hasEmptyTag(stored);
  const running = wasEmpty ? undefined : referenceOf(lastImageOf(workload, before, context));
  const choice = chooseImage({ written: referenceOf(container.image), running, objectionTo }, world);
  // An untagged image that is already stored must not turn a restart or a label into a denial.
  if (choice === undefined || (wasEmpty && objectionTo(choice.image) !== undefined)) return undefined;

  const { image, isSettled } = choice;
  const repairs = hasDefaultedAlways(write, container) && !alreadyRunsAlways(before, image);
  const defaults: FilledField[] = [
    { object: workload, path: `${path}/image`, value: image, note: noteOf(choice, repairs, write) },
  ];
  if (!repairs) return { object: withContainer(workload, container, { image }), defaults, isSettled };
  const imagePullPolicy = 'IfNotPresent';
  return {
    object: withContainer(workload, container, { image, imagePullPolicy }),
    isSettled,
    defaults: [...defaults, { object: workload, path: `${path}/imagePullPolicy`, value: imagePullPolicy }],
  };
}
