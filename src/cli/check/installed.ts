// Tells a finding in an installed object for the HelmRelease or its like, as far as that is to blame.
import { coversRepository } from '../../image/allowlist.js';
import { referenceOf } from '../../image/reference.js';
import { stepsOf } from '../../kube/fields.js';
import type { Installer, Manifest } from '../../manifests/manifest.js';
import { textAt } from '../../manifests/yaml-text.js';
import type { Settings } from '../../settings/schema.js';
import { doubted } from './doubts.js';
import type { LocatedFinding } from './report.js';

/** Of an image whose tag is made up, only the repository can be at fault. */
function ofImage(
  finding: LocatedFinding,
  installed: Manifest,
  installer: Installer,
  { images }: Settings,
): LocatedFinding[] {
  const { guessed, repositoryAt, platform } = installer;
  // EKS offers only images that fit its cluster.
  if (platform === 'eks') return [];
  if (finding.rule !== 'image-allowlist') return guessed.includes('tag') ? [] : [finding];
  const image = referenceOf(textAt(installed.value, ...stepsOf(finding.place.path)));
  const isTagToBlame = image !== undefined && coversRepository(images.allow, image);
  if (guessed.includes('repository') || (guessed.includes('tag') && isTagToBlame)) return [];
  const located = isTagToBlame ? finding : { ...finding, ...repositoryAt?.locate() };
  if (!guessed.includes('registry')) return [located];
  const doubt =
    "This only warns, because RKE2's system-default-registry may change it. If yours is set, repeat it as global.systemDefaultRegistry.";
  return guessed.includes('tag') && !repositoryAt ? [] : [doubted(located, doubt)];
}

export function toldForInstaller(
  finding: LocatedFinding,
  installed: Manifest,
  settings: Settings,
): LocatedFinding[] {
  const { installer } = installed;
  if (installer === undefined) return [finding];
  const { manifest, unread, guessed, isImageOnly } = installer;
  const { rule, place } = finding;
  const isImage = place.path.endsWith('/containers/0/image');
  const value = installer.valueBehind(installed, place.path, place.line);
  // A default is only known to apply if every value is in sight.
  if (isImageOnly ? !isImage : value === undefined && unread !== undefined) return [];
  const told = { ...finding, place: { object: manifest.id, path: value?.at.pointer ?? '/spec' } };
  const kept = isImage
    ? ofImage(finding, installed, installer, settings).map((each) => ({ ...each, place: told.place }))
    : [told];
  if (rule === 'corefile-version' && guessed.includes('tag'))
    return kept.map((each) => doubted(each, 'This only warns, because the version is a guess.'));
  const isCertain =
    unread === undefined || (value?.isFinal === true && (isImage || rule === 'corefile-syntax'));
  return isCertain
    ? kept
    : kept.map((each) => doubted(each, `This only warns, because ${unread} may change it.`));
}
