import lt from 'semver/functions/lt.js';
import { kubeadmRow } from '../../catalog/kubeadm.js';
import { wasNeverPublished } from '../../image/publication.js';
import { referenceOf } from '../../image/reference.js';
import { spellImage } from '../../image/spelling.js';
import { parseVersionTag } from '../../image/tag.js';
import { isDeclared } from '../../kube/authorship.js';
import { CONTROL_PLANE_FIELDS } from '../../kube/control-plane-fields.js';
import { pointerTo } from '../../kube/fields.js';
import { type ControlPlane, isControlPlane } from '../../kube/kinds/index.js';
import { parseKubernetesVersion } from '../../kube/kubernetes-version.js';
import type { Settings } from '../../settings/schema.js';
import { printable } from '../../text/printable.js';
import { defaultRepository } from '../../versions/default-image.js';
import type { Resolution } from '../../versions/resolve.js';
import type { FillContext, Filling } from '../defaulting/filling.js';
import type { FilledField } from '../finding.js';
import {
  deployedRepository,
  deployedTag,
  dnsFieldName,
  dnsPointer,
  isKamaji,
  KAMAJI_KUBEADM,
  KAMAJI_NEEDS_COREDNS,
  resolveTenant,
} from './tenant.js';
import { isProvidersTenant, isRestored } from './writers.js';

/** For each field that the guard fills, the annotation that records the value. */
const FIELDS = {
  dnsRepository: { name: 'imageRepository', annotation: 'coredns-guard.io/filled-repository' },
  dnsTag: { name: 'imageTag', annotation: 'coredns-guard.io/filled-tag' },
} as const;
type Field = keyof typeof FIELDS;

/** A field's next value. It is recorded when the guard, not a person, chose it. */
interface FieldValue {
  readonly value: string | undefined;
  readonly isOurs: boolean;
  readonly reason?: string;
}

function recorded(plane: ControlPlane | undefined, field: Field): string | undefined {
  const value = plane?.[field];
  return value === plane?.metadata.annotations.get(FIELDS[field].annotation) ? value : undefined;
}

/** A person who writes the filled value into their manifest has taken it over, unless it is a copied dump. */
function isOurs(plane: ControlPlane, field: Field): boolean {
  const value = recorded(plane, field);
  if (value === undefined) return false;
  const { name, annotation } = FIELDS[field];
  return (
    !isDeclared(plane.metadata, [...CONTROL_PLANE_FIELDS[plane.kind].dns, name], value) ||
    isDeclared(plane.metadata, ['metadata', 'annotations', annotation], value)
  );
}

/** What the write says, with a filled value put back if the write emptied it. */
function carriedOver(plane: ControlPlane, old: ControlPlane | undefined, field: Field): FieldValue {
  const earlier = recorded(old, field);
  if (plane[field] === undefined && earlier !== undefined)
    return { value: earlier, isOurs: true, reason: 'as it was filled before' };
  return { value: plane[field], isOurs: isOurs(plane, field) };
}

/** Undefined for a default repository that Kamaji cannot express, since it appends `/coredns`. */
function withKamajiRepository(
  carried: FieldValue,
  settings: Settings,
  resolution: Resolution,
): FieldValue | undefined {
  if (carried.value !== undefined) return carried;
  const { repository } = defaultRepository(settings, { ...resolution, ...KAMAJI_KUBEADM });
  if (!repository.endsWith('/coredns')) return undefined;
  return {
    value: repository.slice(0, -'/coredns'.length),
    isOurs: true,
    reason: 'Kamaji ignores imageTag without it',
  };
}

function defaultTag(plane: ControlPlane, settings: Settings, resolution: Resolution): FieldValue | undefined {
  const isTooOld = isKamaji(plane) && lt(resolution.version, KAMAJI_NEEDS_COREDNS);
  if (isTooOld && !resolution.accepted.includes(KAMAJI_NEEDS_COREDNS)) return undefined;
  const wanted = isTooOld
    ? { version: KAMAJI_NEEDS_COREDNS, reason: "the oldest that starts Kamaji's Corefile" }
    : resolution;
  const repository = referenceOf(deployedRepository(plane, resolution));
  const running = repository && { ...repository, tag: plane.dnsTag };
  const spelling =
    repository && spellImage(repository, wanted, { allowlist: settings.images.allow, running });
  if (spelling?.kind !== 'spelled' || wasNeverPublished(spelling.image, settings)) return undefined;
  return { value: spelling.tag, isOurs: true, reason: wanted.reason };
}

/** With an empty tag, Cluster API leaves what kubeadm installed. What Kamaji's kubeadm installed is not known. */
function runningVersion(plane: ControlPlane, { kubeadmRows }: Resolution): string | undefined {
  const tag = deployedTag(plane);
  if (tag !== undefined || isKamaji(plane)) return parseVersionTag(tag)?.version;
  const kubernetes = parseKubernetesVersion(plane.kubernetesVersion);
  return kubernetes && kubeadmRow(kubernetes, kubeadmRows).coredns;
}

/**
 * Kamaji would downgrade the tenant's DNS, and Cluster API would refuse the whole write
 * (webhooks/admission/kubeadmcontrolplane.go, ValidUpMigration).
 */
function neverDown(
  wanted: FieldValue | undefined,
  old: ControlPlane | undefined,
  resolution: Resolution,
): FieldValue | undefined {
  const [from, to] = [old && runningVersion(old, resolution), parseVersionTag(wanted?.value)?.version];
  if (from === undefined || to === undefined || !lt(to, from)) return wanted;
  return { value: old?.dnsTag, isOurs: true, reason: `it runs now, and the default, ${to}, is older` };
}

/** The guard itself left this tag above the default, so its own choice must not get the write denied. */
export function isHeldUp(plane: ControlPlane, { version }: Resolution): boolean {
  const held = parseVersionTag(recorded(plane, 'dnsTag'))?.version;
  return held !== undefined && lt(version, held);
}

const kubernetesOf = (plane: ControlPlane) => parseKubernetesVersion(plane.kubernetesVersion)?.text;

/** Switching the add-on on counts as a creation. */
const managedBefore = ({ old }: FillContext): ControlPlane | undefined =>
  old && isControlPlane(old) && old.managesCoredns ? old : undefined;

function outcomesOf(
  plane: ControlPlane,
  context: FillContext,
  resolution: Resolution,
): Record<Field, FieldValue> {
  const { settings } = context.world;
  const old = managedBefore(context);
  const carried = {
    dnsRepository: carriedOver(plane, old, 'dnsRepository'),
    dnsTag: carriedOver(plane, old, 'dnsTag'),
  };
  const { value: tag, isOurs } = carried.dnsTag;
  const rollsOut = old === undefined || kubernetesOf(plane) !== kubernetesOf(old);
  if (!rollsOut && tag === old.dnsTag) return carried;

  const dnsRepository = isKamaji(plane)
    ? withKamajiRepository(carried.dnsRepository, settings, resolution)
    : carried.dnsRepository;
  if (dnsRepository === undefined) return carried;
  const wantsDefault = rollsOut && (tag === undefined || (isOurs && old !== undefined));
  const located = { ...plane, dnsRepository: dnsRepository.value, dnsTag: tag };
  const wanted = wantsDefault ? defaultTag(located, settings, resolution) : undefined;
  const dnsTag = neverDown(wanted, old, resolution) ?? carried.dnsTag;
  return dnsTag.value === undefined ? carried : { dnsRepository, dnsTag };
}

function defaultsOf(
  plane: ControlPlane,
  field: Field,
  { value, isOurs, reason = '' }: FieldValue,
): FilledField[] {
  const { name, annotation } = FIELDS[field];
  const record = isOurs ? value : undefined;
  const note = `Set ${dnsFieldName(plane)}.${name} to ${printable(value ?? '')}: ${reason}.`;
  return [
    ...(value === undefined || value === plane[field]
      ? []
      : [{ object: plane, path: dnsPointer(plane, name), value, note }]),
    ...(record === plane.metadata.annotations.get(annotation)
      ? []
      : [{ object: plane, path: pointerTo('metadata', 'annotations', annotation), value: record }]),
  ];
}

export function fillControlPlane(plane: ControlPlane, context: FillContext): Filling | undefined {
  const resolution = resolveTenant(plane, context.world.settings);
  // The provider would write its own values back, and the tenant's DNS would roll each time.
  if (resolution === undefined || isProvidersTenant(plane)) return undefined;
  if (context.old === undefined && isRestored(plane)) return undefined;
  const { dnsRepository, dnsTag } = outcomesOf(plane, context, resolution);
  // The filled object is judged with its record, as the API server would pass it on.
  const annotations = new Map(plane.metadata.annotations);
  if (dnsTag.isOurs && dnsTag.value !== undefined) annotations.set(FIELDS.dnsTag.annotation, dnsTag.value);
  else annotations.delete(FIELDS.dnsTag.annotation);
  return {
    object: {
      ...plane,
      metadata: { ...plane.metadata, annotations },
      dnsRepository: dnsRepository.value,
      dnsTag: dnsTag.value,
    },
    defaults: [...defaultsOf(plane, 'dnsRepository', dnsRepository), ...defaultsOf(plane, 'dnsTag', dnsTag)],
  };
}
