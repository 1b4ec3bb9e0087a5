import type { Metadata } from '../fields.js';

/** Each is a value under `surroundings` in the chart, which switches its reads and its webhook. */
export const SURROUNDINGS_GROUPS = ['permissions', 'placement', 'networkPolicies'] as const;

export type SurroundingsGroup = (typeof SURROUNDINGS_GROUPS)[number];

/** How the guard follows a kind that is part of the cluster around CoreDNS. */
export interface Surroundings<Fields = never> {
  readonly group: SurroundingsGroup;
  /** Otherwise a namespaced kind counts only in the namespaces of the DNS pods. */
  readonly inEveryNamespace?: true;
  /** Its writes never reach the webhook. `check` judges them, and the audit sees their effect. */
  readonly skipsAdmission?: true;
  /** An object that fails this cannot matter to DNS pods in these namespaces, and is not kept in memory. */
  readonly keeps?: (object: Fields, dnsNamespaces: readonly string[], namespace: string) => boolean;
}

/** What the guard knows about one kind of Kubernetes object. */
export interface Kind<Fields extends { readonly metadata: Metadata }> {
  /** Empty for the core group. */
  readonly group: string;
  /** Groups that served the same kind in older clusters. */
  readonly formerGroups?: readonly string[];
  /** The version that the guard asks for. It decodes every version. */
  readonly version: string;
  /** Other `group/version`s that serve the same objects. They are asked in turn if the first is not served. */
  readonly alsoServedAs?: readonly string[];
  /** The API's name for the kind, where another group has taken that name in the table. */
  readonly apiKind?: string;
  /** The plural name in API paths and RBAC rules. */
  readonly resource: string;
  /** The namespace of such an object is ''. */
  readonly isClusterScoped?: true;
  /** With this, the kind is watched, read by the command line, and put in the chart's role and webhooks. */
  readonly surroundings?: Surroundings<NoInfer<Fields>>;
  /**
   * The paths of the fields that rules read. An update that leaves them alone, such as a restart, is judged
   * without reading the cluster. Where they are not listed, every update counts.
   */
  readonly judgedParts?: readonly (readonly string[])[];
  /** Takes what the rules need from the raw object, with `readFields`. It returns plain data. */
  readonly decode: (raw: unknown) => Fields;
}

export const defineKind = <Fields extends { readonly metadata: Metadata }>(kind: Kind<Fields>) => kind;
