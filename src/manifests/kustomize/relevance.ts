// What of a kustomization concerns DNS. A repository has hundreds, and each build takes a tenth of a second.
import { DNS_NAMESPACE } from '../../catalog/distributions.js';
import { isRecord, valueAt } from '../../kube/fields.js';
import { isWorkloadKind } from '../../kube/kinds/index.js';
import type { Settings } from '../../settings/schema.js';
import { entryOf } from '../../text/maps.js';
import {
  concernsCoredns,
  holdsSurroundings,
  kindsIn,
  mayHoldDnsObject,
  mentionsDns,
  namesSurroundings,
} from '../sniff.js';
import type { Source } from '../source.js';
import { itemsAt, textAt } from '../yaml-text.js';
import { filesOf, type Kustomization, layersOf } from './kustomization.js';

/** A file of a kustomization's `resources`, with the namespace that its objects are given. */
export interface PlacedResource {
  readonly source: Source;
  readonly namespace: string | undefined;
}

const LIST_FIELDS = ['apiVersion', 'kind', 'metadata', 'resources', 'bases'];

/** It changes nothing in what it includes. */
const onlyLists = ({ written }: Kustomization): boolean =>
  isRecord(written?.value) && Object.keys(written.value).every((field) => LIST_FIELDS.includes(field));

/** To build this many costs no more than to start Kustomize. */
const FEW_LAYERS = 20;

export const isSmall = (top: Kustomization): boolean => layersOf(top).length <= FEW_LAYERS;

/** These change every object that a kustomization includes. */
const SWEEPING_FIELDS = [
  'namePrefix',
  'nameSuffix',
  'commonLabels',
  'labels',
  'transformers',
  'replacements',
  'vars',
];

/** These only add objects, which are read without a build. */
const ADDING_FIELDS = ['resources', 'bases', 'components', 'helmCharts', 'helmGlobals', 'generators'];

export class Relevance {
  readonly #needsBuild = new Map<Kustomization, boolean>();

  constructor(private readonly settings: Settings) {}

  /** Whether it may give a DNS object, or patches a policy or a quota. */
  needsBuild(top: Kustomization): boolean {
    return entryOf(
      this.#needsBuild,
      top,
      () => this.#ownFilesNeedBuild(top) || top.included.some((layer) => this.needsBuild(layer)),
    );
  }

  #ownFilesNeedBuild({ source, parts, resources }: Kustomization): boolean {
    return (
      [source, ...parts.values()].some(
        ({ text }) => mentionsDns(text, this.settings) || namesSurroundings(text),
      ) || resources.some(({ text }) => mayHoldDnsObject(text, this.settings))
    );
  }

  /** More than a passing mention, such as a dashboard's. */
  holdsDns(top: Kustomization): boolean {
    return layersOf(top).some(
      (layer) =>
        /core(?:dns|file)/i.test(layer.source.text) ||
        filesOf(layer).some(({ text }) => concernsCoredns(text, this.settings)),
    );
  }

  /** Whether the DNS objects of its build may differ from those in its plain files. */
  changesDns(top: Kustomization): boolean {
    const namespaces = this.settings.targets?.map(({ namespace }) => namespace) ?? [DNS_NAMESPACE];
    const namesDns = (text: string) => concernsCoredns(`kind:\n${text}`, this.settings);
    const dnsLayers = layersOf(top).filter((layer) => this.needsBuild(layer));
    return dnsLayers.some(({ written, parts, remoteBases }) => {
      const value = written?.value;
      if (!isRecord(value)) return true;
      const fields = Object.entries(value).filter(([field]) => !ADDING_FIELDS.includes(field));
      const values = itemsAt(value, 'helmCharts').flatMap(({ item }) => JSON.stringify(item));
      const patches = [...parts].filter(([name]) => !values.some((chart) => chart.includes(name)));
      return (
        fields.some(([field]) => SWEEPING_FIELDS.includes(field)) ||
        !namespaces.includes(textAt(value, 'namespace') ?? namespaces[0] ?? '') ||
        itemsAt(value, 'patches').some(
          ({ item }) => isRecord(valueAt(item, ['target'])) && !textAt(item, 'target', 'name'),
        ) ||
        [JSON.stringify(Object.fromEntries(fields)), ...patches.map(([, { text }]) => text)].some(namesDns) ||
        remoteBases.some((address) => mentionsDns(address, this.settings))
      );
    });
  }

  /** Of a long and mere list in which one entry needs a build, only that entry is built. */
  partToBuild(top: Kustomization): Kustomization {
    const [only, second] = top.included.filter((layer) => this.needsBuild(layer));
    const isEnough = !isSmall(top) && onlyLists(top) && !this.#ownFilesNeedBuild(top) && second === undefined;
    return only && isEnough ? this.partToBuild(only) : top;
  }
}

/** The outermost `namespace` wins. */
function resourcesOf(top: Kustomization, except?: Kustomization, outer?: string): PlacedResource[] {
  if (top === except) return [];
  const namespace = outer ?? textAt(top.written?.value, 'namespace');
  return [
    ...top.resources.map((source) => ({ source, namespace })),
    ...top.included.flatMap((layer) => resourcesOf(layer, except, namespace)),
  ];
}

/** The files with policies, quotas or nodes, and with the pods that an egress policy may select. None is in `built`. */
export function surroundingsIn(top: Kustomization, built?: Kustomization): PlacedResource[] {
  const all = resourcesOf(top, built);
  const around = new Set(all.filter(({ source }) => holdsSurroundings(source.text)));
  const restricted = new Set(
    [...around].filter(({ source }) => /egress/i.test(source.text)).map(({ namespace }) => namespace),
  );
  const isClient = ({ source, namespace }: PlacedResource) =>
    restricted.has(namespace) && kindsIn(source.text).some(isWorkloadKind);
  return all.filter((each) => around.has(each) || isClient(each));
}
