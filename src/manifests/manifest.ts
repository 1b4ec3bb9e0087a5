import { DISTRIBUTIONS, DNS_NAMESPACE, POD_LABEL_KEY } from '../catalog/distributions.js';
import { isControlPlaneKind } from '../kube/control-plane-fields.js';
import { groupOf, idInGroup, isKnownKind } from '../kube/decode.js';
import { isRecord, valueAt } from '../kube/fields.js';
import { apiVersionOf, isKindName, kindNamed, KINDS } from '../kube/kinds/index.js';
import type { ObjectId } from '../kube/types.js';
import { customConfigMapOf } from '../model/scope.js';
import type { Settings } from '../settings/schema.js';
import { quoted } from '../text/printable.js';
import type { YamlLocator } from '../text/yaml-locator.js';
import { KUBEADM_CONFIG } from '../versions/kubeadm-config.js';
import type { SetValue, ValueOrigin } from './helm/values.js';
import type { ManifestDocument, Written } from './locate.js';
import { HOLDS_ZERO_BYTES } from './read-text.js';
import { concernsCoredns, INSTALLER_KINDS, namesItsType } from './sniff.js';
import { type Source, Unreadable } from './source.js';
import { documentSpans, type DocumentSpan } from './split.js';
import { parseTree } from './tree.js';
import { ValueReader } from './values.js';
import { textAt } from './yaml-text.js';

/** An object of a kind that the guard reads, as it was written. It may not decode. */
export interface Manifest extends Written {
  /** With the namespace that it is taken to be in. */
  readonly id: ObjectId;
  readonly apiVersion: string | undefined;
  /** What will write it, where the input holds only that. */
  readonly installer?: Installer;
}

/** An object that has CoreDNS installed, such as a HelmRelease. Findings in what it installs are told for it. */
export interface Installer {
  readonly manifest: Manifest;
  /** Undefined for a field that no value of the user's sets. */
  readonly valueBehind: (installed: Manifest, pointer: string, line?: number) => ValueOrigin | undefined;
  /** The chart's version, where that decides the tag. */
  readonly versionAt?: SetValue | undefined;
  readonly repositoryAt?: SetValue | undefined;
  /** The parts of the image that are made up. */
  readonly guessed: readonly ('tag' | 'repository' | 'registry')[];
  /** The platform that picks the tag, where the image has none. */
  readonly platform?: 'rke2' | 'eks' | undefined;
  /** The name of something out of sight that may change what is installed. */
  readonly unread?: string | undefined;
  /** It adjusts a CoreDNS that is installed anyway, so that nothing is deleted with it. */
  readonly onlyConfigures: boolean;
  /** Its objects come from a model, not from Helm. */
  readonly isModelled: boolean;
  /** It gives nothing but an image. The rest of its Deployment is made up. */
  readonly isImageOnly?: boolean;
}

interface Item {
  readonly apiVersion: string | undefined;
  readonly kind: string | undefined;
  readonly value: unknown;
  readonly steps: readonly string[];
}

/** The items of a typed list, such as a DeploymentList, take their type from it. */
function itemsOf(value: unknown, steps: readonly string[], list?: Item): Item[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => itemsOf(item, [...steps, String(at)], list));
  if (!isRecord(value)) return [];
  const apiVersion = textAt(value, 'apiVersion') ?? list?.apiVersion;
  const kind = textAt(value, 'kind') ?? list?.kind?.replace(/List$/, '');
  const item = { apiVersion, kind, value, steps };
  if (!kind) return apiVersion !== undefined && 'metadata' in value ? [item] : [];
  return kind.endsWith('List') ? itemsOf(valueAt(value, ['items']), [...steps, 'items'], item) : [item];
}

const POD_LABELS = Object.values(DISTRIBUTIONS).map(({ podLabel }) => podLabel);

/** An application's policies and quotas name no namespace either, and must not be taken for those of DNS. */
function isOfApplication({ apiVersion = '', kind = '', value }: Item, name: string): boolean {
  const row = kindNamed(groupOf(apiVersion), kind);
  const group = row && KINDS[row].surroundings?.group;
  const selected = ['podSelector', 'endpointSelector'].map((field) =>
    textAt(value, 'spec', field, 'matchLabels', POD_LABEL_KEY),
  );
  if (group === 'networkPolicies') return !selected.some((label) => POD_LABELS.includes(label ?? ''));
  return (group === 'placement' || row === 'Pod') && !name.includes('coredns');
}

function assumedNamespace(item: Item, name: string, { targets = [] }: Settings): string {
  if (isControlPlaneKind(item.kind ?? '') || isOfApplication(item, name)) return 'default';
  if (name === KUBEADM_CONFIG.name) return KUBEADM_CONFIG.namespace;
  const namesake = targets.find((target) =>
    [target.name, customConfigMapOf(target.name), ...target.configMaps].includes(name),
  );
  return (namesake ?? targets[0])?.namespace ?? DNS_NAMESPACE;
}

function idOf(item: Item, settings: Settings): ObjectId {
  const { apiVersion = '', kind = '', value } = item;
  const name = textAt(value, 'metadata', 'name') ?? textAt(value, 'metadata', 'generateName') ?? '';
  const namespace = textAt(value, 'metadata', 'namespace') ?? assumedNamespace(item, name, settings);
  return idInGroup(groupOf(apiVersion), { kind, namespace, name });
}

/** An object that forgets its apiVersion is kept, so that the mistake can be named. */
function isRead({ apiVersion, kind = '' }: Pick<Item, 'apiVersion' | 'kind'>): boolean {
  if (apiVersion !== undefined) return isKnownKind(groupOf(apiVersion), kind);
  return isControlPlaneKind(kind) || kind === 'Deployment' || kind === 'ConfigMap';
}

const INSTALLER_GROUP =
  /^(?:(?:helm|kustomize|source)\.toolkit\.fluxcd\.io|argoproj\.io|helm\.cattle\.io|eksctl\.io|eks\.[\w.]+)\//;

const isOther = (item: Item): boolean =>
  !isRead(item) && (isKindName(item.kind ?? '') || INSTALLER_GROUP.test(item.apiVersion ?? ''));

/** No custom resource is in such a group, so it cannot have a kind of its own under a name that we know. */
const BUILT_IN_GROUP = /^[^.]*$|\.k8s\.io$/;

const KINDS_BY_LOWER_CASE = new Map(
  [...Object.keys(KINDS), ...INSTALLER_KINDS].map((kind) => [kind.toLowerCase(), kind]),
);

/** The API server refuses such an object, so passing over it would call a broken manifest fine. */
function faultInKind({ apiVersion, kind }: Item): string | undefined {
  if (kind === undefined) return 'kind is missing. Add it.';
  if (
    isKindName(kind) &&
    apiVersion &&
    !isRead({ apiVersion, kind }) &&
    BUILT_IN_GROUP.test(groupOf(apiVersion))
  )
    return `Kubernetes has no ${kind} in ${quoted(apiVersion)}. Write "apiVersion: ${apiVersionOf(kind)}".`;
  const meant = KINDS_BY_LOWER_CASE.get(kind.normalize('NFKC').replace(/\W/g, '').toLowerCase());
  if (meant === undefined || meant === kind) return undefined;
  if (!isRead({ apiVersion, kind: meant }) && !INSTALLER_GROUP.test(apiVersion ?? '')) return undefined;
  return `Kubernetes has no kind ${quoted(kind)}. Write "${meant}".`;
}

function itemsIn(tree: YamlLocator, reader: ValueReader, settings: Settings): Item[] {
  const value = reader.read(tree);
  // To YAML, a comment in slashes and the minified JSON after it are one long word.
  if (typeof value === 'string' && namesItsType(value))
    throw new Unreadable(tree.reach([]).offset, 'this is not valid JSON. Remove what stands before the "{".');
  const items = itemsOf(value, []);
  for (const item of items) {
    const fault = faultInKind(item);
    if (fault !== undefined && concernsCoredns(JSON.stringify(item.value), settings))
      throw new Unreadable(tree.reach([...item.steps, 'kind']).offset, fault);
  }
  return items.filter(({ kind }) => kind !== undefined);
}

function lazyDocument({ text }: Source, span: DocumentSpan): ManifestDocument {
  let tree: YamlLocator | undefined;
  return { ...span, tree: () => (tree ??= parseTree(text, span)) };
}

export interface ParsedSource {
  readonly manifests: readonly Manifest[];
  /** Those that may install CoreDNS, such as a HelmRelease, and namesakes of our kinds in other groups. */
  readonly others: readonly Manifest[];
  /** Objects of every kind. */
  readonly objectCount: number;
}

export interface ParseOptions {
  /** Any other document is counted as one object, and not parsed. */
  readonly isWanted?: ((documentText: string) => boolean) | undefined;
  /** Whether to accept the loss of a document that cannot be read. */
  readonly passOver?: (fault: Unreadable, documentText: string) => boolean;
}

/** Throws `Unreadable`. */
export function parseManifests(
  source: Source,
  settings: Settings,
  { isWanted, passOver }: ParseOptions = {},
): ParsedSource {
  const { text } = source;
  if (text.includes('\0')) throw new Unreadable(text.indexOf('\0'), HOLDS_ZERO_BYTES);
  const reader = new ValueReader();
  const itemsAt = (span: DocumentSpan): Item[] => {
    try {
      return itemsIn(parseTree(text, span), reader, settings);
    } catch (error) {
      if (error instanceof Unreadable && passOver?.(error, text.slice(span.start, span.end))) return [];
      throw error;
    }
  };
  const manifests: Manifest[] = [];
  const others: Manifest[] = [];
  let objectCount = 0;
  for (const span of documentSpans(text)) {
    const document = lazyDocument(source, span);
    const isParsed = isWanted?.(text.slice(span.start, span.end)) ?? true;
    const items = isParsed ? itemsAt(span) : [];
    objectCount += isParsed ? items.length : 1;
    for (const item of items.filter((each) => isRead(each) || isOther(each))) {
      const { apiVersion, value, steps } = item;
      (isRead(item) ? manifests : others).push({
        id: idOf(item, settings),
        apiVersion,
        value,
        source,
        document,
        steps,
      });
    }
  }
  return { manifests, others, objectCount };
}
