// How each tool names a Helm release, and where it takes the chart and the values from.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import { objectKey } from '../../kube/types.js';
import { printable } from '../../text/printable.js';
import type { Manifest } from '../manifest.js';
import type { Source } from '../source.js';
import { textAt } from '../yaml-text.js';
import { CHART_DEFAULTS } from './defaults.js';
import {
  below,
  fieldAt,
  flattened,
  inField,
  inFile,
  inMapping,
  inSetting,
  inText,
  isSet,
  itemsOf,
  type Layer,
  merged,
  type SetValue,
  stepsOfKey,
  unreadIn,
  type Values,
} from './values.js';

export interface ChartReference {
  /** A name, a path, or the address of an archive or of an OCI repository. */
  readonly name: string;
  /** What a subchart is called in its parent. */
  readonly alias?: string;
  /** A version or a range of them. */
  readonly version?: SetValue | undefined;
  readonly repository?: string | undefined;
  /** Its folder or archive, where that is among the user's files. */
  readonly path?: string | undefined;
}

export interface HelmRelease {
  /** The object that has it installed. */
  readonly manifest: Manifest;
  readonly chart: ChartReference;
  readonly name: string;
  readonly namespace: string;
  readonly values: Values;
  /** What changes the manifests after Helm has rendered them. */
  readonly afterwards: readonly Layer[];
}

/** What a release may refer to. */
export interface ReleaseInputs {
  /** The objects that are applied with it. */
  readonly objects: readonly Manifest[];
  /** Flux's sources, which often lie in another kustomization. */
  readonly sources: readonly Manifest[];
  readonly readFile: (path: string) => Source | undefined;
}

export const labelOf = ({ manifest }: HelmRelease): string => printable(objectKey(manifest.id));

type Field = Pick<SetValue, 'value'> | undefined;

const text = (parent: Field, ...steps: string[]) => textAt(parent?.value, ...steps);

const folderOf = ({ source }: Manifest): string => dirname(source.file);

const chartAt = (...paths: string[]): string | undefined =>
  paths.find((path) => existsSync(path.endsWith('.tgz') ? path : join(path, 'Chart.yaml')));

/** A path from the root of a repository, which is taken to be this one if it has such a file. */
function fromRoot(folder: string, path: string): string[] {
  const parent = join(folder, '..');
  const isRoot = existsSync(join(folder, '.git')) || resolve(parent) === resolve(folder);
  return [join(folder, path), ...(isRoot ? [] : fromRoot(parent, path))];
}

const fileFromRoot = (manifest: Manifest, path: string, { readFile }: ReleaseInputs): Source | undefined =>
  readFile(fromRoot(folderOf(manifest), path).find(existsSync) ?? '');

/** Of several copies, only one in the same folder is certain to be meant. The sync may set an absent namespace. */
function referred(from: Manifest, reference: Field, among: readonly Manifest[]) {
  const namespace = text(reference, 'namespace') ?? from.id.namespace;
  const copies = among.filter(
    ({ id, value }) =>
      id.kind === text(reference, 'kind') &&
      id.name === text(reference, 'name') &&
      (textAt(value, 'metadata', 'namespace') ?? namespace) === namespace,
  );
  const near = copies.filter((each) => folderOf(each) === folderOf(from));
  const alike = [
    ...new Map(
      copies.map((each) => [
        JSON.stringify([valueAt(each.value, ['spec']), valueAt(each.value, ['data'])]),
        each,
      ]),
    ).values(),
  ];
  const found = [near, alike].find(({ length }) => length === 1)?.[0];
  return found && fieldAt(found);
}

function fluxChart(
  manifest: Manifest,
  spec: SetValue | undefined,
  { sources }: ReleaseInputs,
): ChartReference {
  const referredTo = referred(manifest, spec?.at('chartRef'), sources)?.at('spec');
  const address = text(referredTo, 'url');
  if (address !== undefined)
    return { name: address, version: referredTo?.at('ref', 'semver') ?? referredTo?.at('ref', 'tag') };
  const chart = referredTo ?? spec?.at('chart', 'spec');
  const name = text(chart, 'chart') ?? text(spec, 'chartRef', 'name') ?? '';
  if (['GitRepository', 'Bucket'].includes(text(chart, 'sourceRef', 'kind') ?? ''))
    return { name, path: chartAt(...fromRoot(folderOf(manifest), name)) };
  const repository = text(referred(manifest, chart?.at('sourceRef'), sources), 'spec', 'url');
  return { name, version: chart?.at('version'), repository };
}

/** ChartValuesFromReferences in fluxcd/pkg's chartutil/values.go: later entries win, and a targetPath wins over all. */
function fluxValues(manifest: Manifest, spec: SetValue | undefined, around: ReleaseInputs): Values {
  const entries = itemsOf(spec?.at('valuesFrom'))
    .toReversed()
    .map((at) => ({
      at,
      key: text(at, 'targetPath'),
      held: referred(manifest, at, around.objects)?.at('data', text(at, 'valuesKey') ?? 'values.yaml'),
    }));
  return [
    ...entries.flatMap(({ at, key, held }) => {
      if (key === undefined) return [];
      return held ? inSetting(key, held) : { steps: stepsOfKey(key), at, unread: 'valuesFrom' };
    }),
    ...inMapping(spec?.at('values')),
    ...entries.flatMap(({ at, key, held }) => (key === undefined ? inText(held, 'valuesFrom', at) : [])),
    ...itemsOf(spec?.at('chart', 'spec', 'valuesFiles'))
      .toReversed()
      .flatMap((at) => {
        const isInGit = text(spec, 'chart', 'spec', 'sourceRef', 'kind') === 'GitRepository';
        return inFile(
          isInGit ? fileFromRoot(manifest, text(at) ?? '', around) : undefined,
          'valuesFiles',
          at,
        );
      }),
  ];
}

export function fluxRelease(manifest: Manifest, around: ReleaseInputs): HelmRelease {
  const { id } = manifest;
  const spec = fieldAt(manifest, 'spec');
  const target = text(spec, 'targetNamespace');
  return {
    manifest,
    chart: fluxChart(manifest, spec, around),
    // GetReleaseName in helm-controller's api/v2/helmrelease_types.go.
    name: text(spec, 'releaseName') ?? (target === undefined ? id.name : `${target}-${id.name}`),
    namespace: target ?? id.namespace,
    values: fluxValues(manifest, spec, around),
    afterwards: unreadIn(spec, 'postRenderers'),
  };
}

/** The order is that of the files' names in k3s-io/helm-controller, pkg/controllers/chart/chart.go. */
const rancherValues = (spec: SetValue | undefined): Values => [
  ...unreadIn(spec, 'valuesSecrets'),
  ...inField(spec, 'values'),
  ...inField(spec, 'valuesContent'),
];

/** A HelmChartConfig has the name of the HelmChart that it adds to, and stands for it where that is out of sight. */
export function rancherReleases(manifest: Manifest, { objects }: ReleaseInputs): HelmRelease[] {
  const { id } = manifest;
  const isConfig = id.kind === 'HelmChartConfig';
  const name = { value: { kind: isConfig ? 'HelmChart' : 'HelmChartConfig', name: id.name } };
  const other = referred(manifest, name, objects)?.at('spec');
  if (isConfig && other) return [];
  const spec = fieldAt(manifest, 'spec');
  const set = spec?.at('set');
  const settings = Object.keys(isRecord(set?.value) ? set.value : {}).flatMap((key) =>
    inSetting(key, set?.at(key)),
  );
  return [
    {
      manifest,
      chart: {
        name: text(spec, 'chart') ?? id.name,
        version: spec?.at('version'),
        repository: text(spec, 'repo'),
      },
      name: id.name,
      namespace: text(spec, 'targetNamespace') ?? id.namespace,
      values: [...settings, ...rancherValues(other), ...rancherValues(spec)],
      afterwards: [],
    },
  ];
}

function argoChart(manifest: Manifest, source: SetValue): ChartReference {
  const [name, path, address = ''] = ['chart', 'path', 'repoURL'].map((field) => text(source, field));
  const version = source.at('targetRevision');
  // Argo CD writes an OCI registry without its scheme.
  if (name !== undefined)
    return { name, version, repository: address.includes('://') ? address : `oci://${address}` };
  if (address.startsWith('oci://')) return { name: address, version };
  const found = path === undefined ? undefined : chartAt(...fromRoot(folderOf(manifest), path));
  // Any other folder holds plain manifests.
  return { name: (found ?? source.at('helm')) ? (path ?? '') : '', path: found };
}

export function argoRelease(
  manifest: Manifest,
  spec: SetValue,
  source: SetValue,
  around: ReleaseInputs,
): HelmRelease {
  const helm = source.at('helm');
  const chart = argoChart(manifest, source);
  const lastFirst = (field: string) => itemsOf(helm?.at(field)).toReversed();
  // `$ref/path` is in another source, and any other name lies inside the chart.
  const fileOf = (name = '') => {
    const path = /^\$[\w-]+\/(.+)/.exec(name)?.[1];
    if (path !== undefined) return fileFromRoot(manifest, path, around);
    return chart.path === undefined ? undefined : around.readFile(join(chart.path, name));
  };
  return {
    manifest,
    chart,
    name: text(helm, 'releaseName') ?? manifest.id.name,
    namespace: text(spec, 'destination', 'namespace') ?? DNS_NAMESPACE,
    values: [
      ...lastFirst('fileParameters').map((at) => ({
        steps: stepsOfKey(text(at, 'name') ?? ''),
        at,
        unread: 'fileParameters',
      })),
      ...lastFirst('parameters').flatMap((at) =>
        inSetting(text(at, 'name') ?? '', at.at('value'), at.at('forceString')?.value === true),
      ),
      // With valuesObject, Argo CD ignores values (ValuesYAML in pkg/apis/application/v1alpha1/values.go).
      ...inField(helm, isSet(helm?.at('valuesObject')?.value) ? 'valuesObject' : 'values'),
      ...lastFirst('valueFiles').flatMap((at) => inFile(fileOf(text(at)), 'valueFiles', at)),
    ],
    afterwards: [],
  };
}

/** Generate in Kustomize's HelmChartInflationGenerator.go. Without a valuesFile, the chart's own is merged. */
function kustomizeValues(chart: SetValue, file: (name: string, at: SetValue) => Values): Values {
  const [inline, named] = [chart.at('valuesInline'), chart.at('valuesFile')];
  const main = named ? file('valuesFile', named) : [];
  const more = itemsOf(chart.at('additionalValuesFiles'))
    .toReversed()
    .flatMap((at) => file('additionalValuesFiles', at));
  if (inline === undefined || !isSet(inline.value)) return [...more, ...main];
  switch (text(chart, 'valuesMerge')) {
    case 'replace':
      return [...more, ...inMapping(inline)];
    case 'merge':
      return [
        ...more,
        ...main,
        ...inMapping(named ? inline : { ...inline, value: merged(inline.value, CHART_DEFAULTS.official) }),
      ];
    default:
      return [...more, ...inMapping(inline), ...main];
  }
}

/** The entries of a kustomization's `helmCharts`. */
export function kustomizeReleases(manifest: Manifest, { readFile }: ReleaseInputs): HelmRelease[] {
  const root = fieldAt(manifest);
  const folder = folderOf(manifest);
  const home = join(folder, text(root, 'helmGlobals', 'chartHome') ?? 'charts');
  return itemsOf(root?.at('helmCharts')).map((chart) => {
    const name = text(chart, 'name') ?? '';
    const [version, repository] = [chart.at('version'), text(chart, 'repo')];
    const path = chartAt(join(home, version && repository ? `${name}-${text(version) ?? ''}` : '', name));
    return {
      manifest,
      chart: { name, version, repository, path },
      name: text(chart, 'releaseName') ?? name,
      namespace: text(root, 'namespace') ?? text(chart, 'namespace') ?? DNS_NAMESPACE,
      values: kustomizeValues(chart, (field, at) =>
        inFile(readFile(join(folder, text(at) ?? '')), field, at),
      ),
      afterwards: unreadIn(root, 'patches', 'patchesStrategicMerge', 'images', 'replacements', 'components'),
    };
  });
}

/** A dependency is on unless its first condition that is a boolean is false, or else all its tags that are set are. */
function isEnabled(dependency: SetValue, values: unknown): boolean {
  const switches = (keys: readonly string[]) =>
    keys.map((key) => valueAt(values, key.trim().split('.'))).filter((value) => typeof value === 'boolean');
  const [condition] = switches(text(dependency, 'condition')?.split(',') ?? []);
  const tags = switches(itemsOf(dependency.at('tags')).map((tag) => `tags.${text(tag) ?? ''}`));
  return condition ?? (tags.length === 0 || tags.includes(true));
}

/** The dependencies in the Chart.yaml of a release's chart, as in Helm's pkg/chartutil/dependencies.go. */
export function dependencyReleases(parent: HelmRelease, chartFile: SetValue | undefined): HelmRelease[] {
  const folder = parent.chart.path ?? '';
  return itemsOf(chartFile?.at('dependencies'))
    .filter((at) => isEnabled(at, flattened(parent.values)))
    .map((at) => {
      const [name = '', alias = name, repository] = ['name', 'alias', 'repository'].map((field) =>
        text(at, field),
      );
      const version = at.at('version');
      const near = [
        `charts/${name}`,
        `charts/${name}-${text(version) ?? ''}.tgz`,
        ...(repository?.match(/(?<=^file:\/\/).+/) ?? []),
      ];
      const path = chartAt(...near.map((each) => (isAbsolute(each) ? each : join(folder, each))));
      return {
        ...parent,
        chart: { name, alias, version, repository, path },
        values: below(parent.values, alias),
      };
    });
}
