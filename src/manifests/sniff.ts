// What a text is, where its name does not say or it does not parse.
import { existsSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { NODE_LOCAL_NAMES } from '../catalog/node-local.js';
import { CONTROL_PLANE_FIELDS } from '../kube/control-plane-fields.js';
import { apiKindOf, isKindName, KINDS, SURROUNDING_KINDS } from '../kube/kinds/index.js';
import type { Settings } from '../settings/schema.js';
import type { Source } from './source.js';
import { documentSpans } from './split.js';

const FIRST_STATEMENT = /^[ \t]*([^#\s].*)/m;
const OPENS_YAML = /^(?:---|%|- |\{(?!\$)|\[(?![\da-f:]+\])|["']?[\w./-]+["']?:(?:\s|$))/i;
const OPENS_COREFILE = /^(?:\.|\(|import\s|\S+:\d)/;

/** In YAML or JSON, whatever was pasted before it. */
const TYPE_FIELD = /^[ \t]*(?:apiVersion|kind):|^[^#\r\n]*"(?:apiVersion|kind)"[ \t]*:/m;

export const namesItsType = (text: string): boolean => TYPE_FIELD.test(text);

/** Nothing but comments and document markers. */
export const isBlank = (text: string): boolean => !/^[ \t]*(?!(?:---|\.\.\.)(?:\s|$))[^#\s]/m.test(text);

export const isNamedAfterCoredns = (path: string): boolean =>
  /core(?:dns|file)/i.test(path.split(sep).slice(-2).join(sep));

export const looksLikeChartValues = (text: string): boolean =>
  /^servers:/m.test(text) && /^[ \t-]+plugins:/m.test(text);

export function looksLikeCorefile({ text }: Pick<Source, 'text'>): boolean {
  const first = FIRST_STATEMENT.exec(text)?.[1];
  if (first === undefined || OPENS_YAML.test(first) || namesItsType(text)) return false;
  return OPENS_COREFILE.test(first) || /\s\{\s/.test(text);
}

export function isInChartTemplates({ file, text }: Source): boolean {
  if (!text.includes('{{')) return false;
  const folders = resolve(file).split(sep);
  return folders.some(
    (name, at) => name === 'templates' && existsSync([...folders.slice(0, at), 'Chart.yaml'].join(sep)),
  );
}

// Braces alone prove nothing: the Corefile's template plugin has them too.
const HELM_ACTION = /\{\{[^{}\n]*\.(?:Values|Release|Chart|Capabilities)\b|\{\{-? *(?:include|template) "/;
const OPENS_WITH_ACTION = /^[\s-]*(?:[\w./-]+: *)?\{[{%]/;

/** For a text that stopped parsing at `line`. */
export const looksLikeTemplate = (source: Source, line: number): boolean =>
  HELM_ACTION.test(source.text) || OPENS_WITH_ACTION.test(source.textOfLine(line));

const NAMING_FIELD = /\b(?:kind|name|image|k8s-app)["']?[ \t]*:[ \t]*["']?([\w./:-]+)/g;
const DNS_NAME = /(?:^|[/-])coredns(?:-custom)?(?::|$)|^kube-dns$|^kubeadm-config$/;

/** Whether a text that does not parse seems to hold an object that would have been judged. */
export function concernsCoredns(text: string, { targets = [] }: Settings): boolean {
  if (!/\b(?:kind|apiVersion)["']?[ \t]*:/.test(text)) return false;
  const names = new Set([
    ...Object.keys(CONTROL_PLANE_FIELDS),
    ...NODE_LOCAL_NAMES,
    ...targets.flatMap(({ name, configMaps }) => [name, ...configMaps]),
  ]);
  return (
    /\bCorefile["']?:/.test(text) ||
    [...text.matchAll(NAMING_FIELD)].some(([, name = '']) => names.has(name) || DNS_NAME.test(name))
  );
}

const DNS_WORD =
  /core(?:dns|file)|kube-?dns|kube(?:adm|let)-config|node-?local|node-cache|(?:Tenant|Kamaji|Kubeadm)ControlPlane/i;

// After a quote, a # may be text.
const withoutComments = (text: string): string => text.replace(/^([^"'#\n]*)(?<!\S)#.*/gm, '$1');

/** False only for a text that can give no guarded object its name, its label or its image. */
export function mentionsDns(text: string, { targets = [] }: Settings): boolean {
  const names = targets.flatMap(({ name, configMaps }) => [name, ...configMaps]);
  const holdsName = (part: string) =>
    DNS_WORD.test(part) || names.some((each) => part.includes(each.replace('*', '')));
  return holdsName(text) && holdsName(withoutComments(text));
}

/** The fields that name an object, an image or a chart, and a Corefile's key. Others may hold DNS's address. */
const namingFieldsOf = (text: string): string =>
  withoutComments(text)
    .match(
      /\b(?:kind|name|addonName|image|k8s-app|chart|repository|url|repoURL|path)["']?[ \t]*:.*|\bcorefile["']?:|^[ \t-]*\S*coredns[:=]\S+$/gim,
    )
    ?.join('\n') ?? '';

/** The kinds of a text's documents, where they stand at the margin. */
export const kindsIn = (text: string): string[] =>
  Array.from(text.matchAll(/^kind:[ \t]*["']?([A-Za-z\d]+)["']?[ \t]*(?:#.*)?$/gm), ([, kind = '']) => kind);

/** The kinds that install CoreDNS, or say where its chart is. */
export const INSTALLER_KINDS = [
  ...['HelmRelease', 'Kustomization', 'HelmChart', 'HelmRepository', 'OCIRepository', 'HelmChartConfig'],
  ...['Application', 'ApplicationSet', 'Addon', 'ClusterConfig'],
];

const READ_KINDS = new Set(
  [...Object.keys(KINDS).filter(isKindName).map(apiKindOf), ...INSTALLER_KINDS].map((kind) =>
    kind.toLowerCase(),
  ),
);

/** Policies, quotas and nodes can cut DNS off without naming it. A role or a Namespace does not do so alone. */
const SILENT_KINDS = SURROUNDING_KINDS.filter((kind) => KINDS[kind].surroundings?.group !== 'permissions')
  .map(apiKindOf)
  .filter((kind) => kind !== 'Namespace');

const SILENT_KIND = new RegExp(`\\bkind["']?:[ \\t]*["']?(?:${SILENT_KINDS.join('|')})\\b`);

/** Also as the target of a patch. */
export const namesSurroundings = (text: string): boolean => SILENT_KIND.test(text);

/** False for a document that is certainly of another kind, and so need not be parsed. */
export function mayBeRead(document: string): boolean {
  const kind = kindsIn(document).at(-1);
  return kind === undefined || kind.endsWith('List') || READ_KINDS.has(kind.toLowerCase());
}

const documentsOf = (text: string): string[] =>
  documentSpans(text).map(({ start, end }) => text.slice(start, end));

export const holdsSurroundings = (text: string): boolean =>
  namesSurroundings(text) && documentsOf(text).some((each) => namesSurroundings(each) && mayBeRead(each));

/** A dashboard's or a policy's mention of DNS does not count. */
export const mayHoldDnsObject = (text: string, settings: Settings): boolean =>
  mentionsDns(text, settings) &&
  documentsOf(text).some(
    (each) =>
      mayBeRead(each) &&
      !SILENT_KINDS.includes(kindsIn(each).at(-1) ?? '') &&
      mentionsDns(namingFieldsOf(each), settings),
  );

/** An Application that is named after CoreDNS mostly points at a folder, which is checked by itself. */
export const isDnsTemplate = (text: string, settings: Settings): boolean =>
  documentsOf(text).some(
    (each) =>
      concernsCoredns(each, settings) &&
      mayBeRead(each) &&
      (kindsIn(each).at(-1) !== 'Application' || /\bchart: .*coredns/.test(each)),
  );
