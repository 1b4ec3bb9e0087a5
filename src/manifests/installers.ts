// Objects and files that have a controller or a chart install CoreDNS.
import { basename, dirname, resolve } from 'node:path';
import { DNS_NAMESPACE } from '../catalog/distributions.js';
import { referenceOf } from '../image/reference.js';
import { groupOf } from '../kube/decode.js';
import type { Settings } from '../settings/schema.js';
import { addOnFile, addOnsIn, isAddOnFile } from './eks-add-on.js';
import { type InstallContext, installRelease } from './helm/install.js';
import {
  argoRelease,
  fluxRelease,
  type HelmRelease,
  kustomizeReleases,
  rancherReleases,
} from './helm/releases.js';
import { fieldAt, inMapping, itemsOf, type SetValue, unreadIn } from './helm/values.js';
import { imageOverride, unreadNotes } from './installed.js';
import { isKustomizationName } from './kustomize/kustomization.js';
import type { Manifest } from './manifest.js';
import type { Input } from './read.js';
import { isCorednsImage } from './recognise.js';
import { type Source, Unreadable } from './source.js';
import { documentsIn, textAt } from './yaml-text.js';

interface Override {
  readonly at: SetValue;
  readonly old: string;
  readonly image: string;
}

/** Manifests that lie elsewhere cannot be built here. Their image is judged, and patches to CoreDNS are named. */
function remoteKustomization(
  manifest: Manifest,
  spec: SetValue | undefined,
  images: Override[],
  settings: Settings,
): Input[] {
  const isCoredns = (image: string) =>
    [referenceOf(image.replace(/[:@][^/]*$/, '')) ?? []].flat().some(isCorednsImage);
  const patches = itemsOf(spec?.at('patches')).some(({ value }) =>
    /name["']?: ?["']?(?:\w+-)*coredns\b(?!-)/.test(JSON.stringify(value)),
  );
  return [
    ...images
      .filter(({ old, image }) => isCoredns(old) || isCoredns(image))
      .map(({ at, image }) => imageOverride(manifest, image, { at }, settings)),
    unreadNotes(manifest, patches ? unreadIn(spec, 'patches') : []),
  ];
}

function fromApplication(manifest: Manifest, spec: SetValue | undefined, context: InstallContext): Input[] {
  if (spec === undefined) return [];
  const sources = itemsOf(spec.at('sources'));
  // With sources, Argo CD ignores source.
  return (sources.length > 0 ? sources : [spec.at('source') ?? []].flat()).flatMap((source) => {
    const images = itemsOf(source.at('kustomize', 'images')).map((at) => {
      const [old = '', image = old] = (textAt(at.value) ?? '').split('=');
      return { at, old, image };
    });
    return [
      installRelease(argoRelease(manifest, spec, source, context), context),
      ...remoteKustomization(manifest, source.at('kustomize'), images, context.settings),
    ];
  });
}

function fromFluxKustomization(manifest: Manifest, settings: Settings): Input[] {
  const spec = fieldAt(manifest, 'spec');
  const images = itemsOf(spec?.at('images')).map((at) => {
    const [old = '', name = old, tag, digest] = ['name', 'newName', 'newTag', 'digest'].map((key) =>
      textAt(at.value, key),
    );
    const image = `${name}${tag === undefined ? '' : `:${tag}`}${digest === undefined ? '' : `@${digest}`}`;
    return { at: at.at('newTag') ?? at, old, image };
  });
  return remoteKustomization(manifest, spec, images, settings);
}

/** A chart that no release refers to. It is taken to be installed under the usual name, with its own values. */
const chartRelease = (manifest: Manifest): HelmRelease => ({
  manifest,
  chart: { name: manifest.id.name, path: dirname(manifest.source.file) },
  name: 'coredns',
  namespace: DNS_NAMESPACE,
  values: [],
  afterwards: [],
});

/** Throws `InputError`. */
export function installedBy(manifest: Manifest, context: InstallContext): Input[] {
  const install = (...releases: HelmRelease[]) => releases.map((release) => installRelease(release, context));
  const { settings } = context;
  switch (`${manifest.id.kind}.${groupOf(manifest.apiVersion ?? '')}`) {
    case 'HelmRelease.helm.toolkit.fluxcd.io':
      return install(fluxRelease(manifest, context));
    case 'Kustomization.kustomize.toolkit.fluxcd.io':
      return fromFluxKustomization(manifest, settings);
    case 'HelmChart.helm.cattle.io':
    case 'HelmChartConfig.helm.cattle.io':
      return install(...rancherReleases(manifest, context));
    case 'Application.argoproj.io':
      return fromApplication(manifest, fieldAt(manifest, 'spec'), context);
    case 'ApplicationSet.argoproj.io':
      return fromApplication(manifest, fieldAt(manifest, 'spec', 'template', 'spec'), context);
    case 'ClusterConfig.eksctl.io':
    case 'Addon.eks.services.k8s.aws':
    case 'Addon.eks.aws.upbound.io':
    case 'Addon.eks.aws.crossplane.io':
      return addOnsIn(manifest, settings);
    // These are files, which have no group.
    case 'Kustomization.':
      return install(...kustomizeReleases(manifest, context));
    case 'Chart.':
      return install(chartRelease(manifest));
    case 'Values.':
      return install({
        ...chartRelease(manifest),
        chart: { name: 'coredns' },
        values: inMapping(fieldAt(manifest)),
      });
    case 'Addon.':
      return [addOnFile(manifest, settings)];
    default:
      return [];
  }
}

function kindOfFile({ file, text }: Source, isValues: boolean): string | undefined {
  if (basename(file) === 'Chart.yaml') return 'Chart';
  if (isKustomizationName(file)) return 'Kustomization';
  if (/\bcorefile["']?\s*:/.test(text)) return 'Addon';
  return isValues ? 'Values' : undefined;
}

/** A file that holds no object but installs CoreDNS, as an object. */
export function asInstallers(source: Source, isValues: boolean): Manifest[] {
  const kind = kindOfFile(source, isValues);
  const documents = kind === undefined ? [] : documentsIn(source);
  if (kind === undefined || documents instanceof Unreadable) return [];
  const name =
    kind === 'Chart' || kind === 'Kustomization' ? basename(dirname(resolve(source.file))) : 'coredns';
  return documents
    .filter(({ value }) => kind !== 'Addon' || isAddOnFile(value))
    .map((document) => ({
      ...document,
      id: { kind, namespace: DNS_NAMESPACE, name },
      apiVersion: undefined,
    }));
}
