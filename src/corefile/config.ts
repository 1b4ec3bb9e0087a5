// What each plugin is set up to do, as its own CoreDNS release reads the Corefile.
// Zones and names are in lower case with the final dot. Types and classes are in upper case.
import type { Cidr, IpAddress } from '../go/net.js';
import type { Position, Word } from './words.js';

interface Configured {
  /** Its name in the Corefile. */
  readonly plugin: string;
  readonly at: Position;
}

/** The zones whose misses go on to the next plugin: none without `fallthrough`, the root for a bare one. */
export type Fallthrough = readonly string[];

export interface DnsRecord {
  readonly name: string;
  readonly type: string;
  /** As in a zone file, such as `192.0.2.7` or `0 0 80 web.example.com.`. */
  readonly data: string;
  /** Where the data is only kept as it is written: the zone that a name in it may be under. */
  readonly origin?: string;
}

/** It is not modelled, or a value that decides what it does cannot be known. */
export interface OpaqueConfig extends Configured {
  readonly kind: 'opaque';
  /** The names that it may take. */
  readonly zones: readonly string[];
  /** If given, it takes only questions of these types. */
  readonly types?: readonly string[];
  /** A clause, such as `it is not a stock plugin`. */
  readonly reason: string;
}

/** It answers for its zones from data that the model does not read, such as etcd's. */
export interface ZoneHolderConfig extends Configured {
  readonly kind: 'zone-holder';
  readonly zones: readonly string[];
  readonly fallthrough: Fallthrough;
}

export interface BindConfig extends Configured {
  readonly kind: 'bind';
  /** With `except` taken off. The interface `lo` stands as its addresses. */
  readonly addresses: readonly IpAddress[];
  /** Other interfaces, and variables whose value cannot be known. */
  readonly unresolved: readonly string[];
}

export interface HttpEndpointConfig extends Configured {
  readonly kind: 'http-endpoint';
  /** As it is written. Empty for every address. */
  readonly host: string;
  /** Undefined when it cannot be known. */
  readonly port: number | undefined;
  readonly isLoopbackOnly: boolean;
  /** One that ends in a slash covers the paths below it. */
  readonly path: string;
  /** It has a `tls` option. Without one it speaks plain HTTP. */
  readonly mayUseTls: boolean;
}

export interface LoopConfig extends Configured {
  readonly kind: 'loop';
  /** The zone that it sends its probe into. */
  readonly zone: string;
}

export interface ViewConfig extends Configured {
  readonly kind: 'view';
  readonly name: string;
  /** The text of each `expr` line. All must hold. */
  readonly expressions: readonly Word[];
}

export interface KubernetesConfig extends Configured {
  readonly kind: 'kubernetes';
  readonly zones: readonly string[];
  readonly fallthrough: Fallthrough;
  readonly pods: 'disabled' | 'insecure' | 'verified';
  /** Undefined for all of them. */
  readonly namespaces: readonly string[] | undefined;
  /** `labels` or `namespace_labels` hides some Services. */
  readonly hasSelector: boolean;
  readonly watchesEndpoints: boolean;
  /** False with `kubeconfig` or `endpoint`: it then needs no service account, and may serve another cluster. */
  readonly isInCluster: boolean;
  readonly multiclusterZones: readonly string[];
}

export type Upstream = { readonly word: Word } & (
  | { readonly kind: 'address'; readonly scheme: string; readonly ip: IpAddress; readonly port: number }
  /** A file whose text is not in the objects, such as /etc/resolv.conf. One that is stands as its addresses. */
  | { readonly kind: 'file'; readonly path: string }
  /** A host name, or a variable whose value cannot be known. */
  | { readonly kind: 'unresolved' }
);

/** One use of forward, proxy or grpc. The first in the chain that matches takes the query. */
export interface ForwardConfig extends Configured {
  readonly kind: 'forward';
  readonly zone: string;
  readonly except: readonly string[];
  readonly upstreams: readonly Upstream[];
  /** With `policy sequential`, later upstreams only stand by. */
  readonly isSequential: boolean;
  /** The replies on which the next forwarder is tried, such as NXDOMAIN. `NODATA` stands for an empty NOERROR. */
  readonly nextOn: readonly string[];
  readonly forcedProtocol: 'udp' | 'tcp' | undefined;
  /** Only grpc has it: an NXDOMAIN from the upstream goes on to the next plugin. */
  readonly fallthrough: Fallthrough;
}

export interface NameMatch {
  readonly how: 'exact' | 'prefix' | 'suffix' | 'substring' | 'regex';
  /** Normalised as the release does for this kind of match. */
  readonly text: string;
}

export interface NameReplacement {
  readonly match: NameMatch;
  readonly to: string;
}

export type RewriteRule = {
  readonly at: Position;
  readonly then: 'stop' | 'continue';
  /** What else it says that can change an answer, as it is written. */
  readonly rest?: string;
} & (
  | {
      readonly field: 'name';
      readonly match: NameMatch;
      readonly to: string;
      /** The new name holds metadata, and the rule is passed over where that has no value. */
      readonly isConditional: boolean;
      readonly rewritesAnswer: boolean;
      /** Whether it is also undone in the names that the reply's records point to. */
      readonly revertsValues: boolean;
      /** Its `answer value` rules. */
      readonly values: readonly NameReplacement[];
    }
  | { readonly field: 'type' | 'class'; readonly from: string; readonly to: string }
  | { readonly field: 'rcode'; readonly match: NameMatch; readonly from: string; readonly to: string }
  /** It leaves the question as it is, but still ends the rules where it applies. No `match` is every name. */
  | {
      readonly field: 'ttl' | 'cname' | 'edns0';
      readonly match: NameMatch | undefined;
      readonly isConditional: boolean;
    }
);

export interface RewriteConfig extends Configured {
  readonly kind: 'rewrite';
  readonly rules: readonly RewriteRule[];
}

export interface AnswerTemplate {
  readonly at: Position;
  readonly class: string;
  readonly type: string;
  readonly zones: readonly string[];
  /** Go patterns. None matches every name. */
  readonly patterns: readonly string[];
  /** An `expr` may keep it from matching, and that or a `var` may fail. */
  readonly hasExpressions: boolean;
  /** Go templates, each of one record. */
  readonly answers: readonly string[];
  /** Those of the authority and additional sections. One that fails takes the whole reply with it. */
  readonly otherRecords: readonly string[];
  readonly rcode: string;
  readonly fallthrough: Fallthrough;
}

export interface TemplateConfig extends Configured {
  readonly kind: 'template';
  readonly templates: readonly AnswerTemplate[];
}

export interface HostsConfig extends Configured {
  readonly kind: 'hosts';
  readonly zones: readonly string[];
  readonly fallthrough: Fallthrough;
  /** The A, AAAA and PTR records of its block, and of its file where that is in the objects. By name. */
  readonly records: ReadonlyMap<string, readonly DnsRecord[]>;
  /** Its file, if that may exist and its text is not in the objects. */
  readonly unreadFile: string | undefined;
  /** `fallthrough_unsupported`. */
  readonly passesOtherTypes: boolean;
  /** A name without records takes those stored under `*` in place of its first label. */
  readonly hasWildcards: boolean;
}

export interface AclPolicy {
  readonly at: Position;
  readonly action: 'allow' | 'block' | 'filter' | 'drop';
  /** Undefined for all. */
  readonly types: readonly string[] | undefined;
  readonly networks: readonly Cidr[] | undefined;
}

/** acl, or tsig where it refuses unsigned questions. */
export interface AclConfig extends Configured {
  readonly kind: 'acl';
  readonly rules: readonly { readonly zones: readonly string[]; readonly policies: readonly AclPolicy[] }[];
}

export interface FixedReply {
  /** Undefined for every name. */
  readonly match?: NameMatch & { readonly how: 'exact' | 'prefix' | 'suffix' };
  /** Undefined for every type. */
  readonly type?: string;
  /** It replies with one record of the name that was asked, or with a code and no record. */
  readonly reply: Omit<DnsRecord, 'name'> | { readonly rcode: string };
}

/** Its replies are built in. The first that fits is sent, and a question that none fits goes on. */
export interface FixedConfig extends Configured {
  readonly kind: 'fixed';
  readonly replies: readonly FixedReply[];
  /** It drops one question in so many. */
  readonly dropsEvery?: number;
}

export interface ZoneRecords {
  readonly soa: DnsRecord;
  /** The NS records of the zone itself. */
  readonly servers: readonly DnsRecord[];
  /** Every other record, by name. */
  readonly records: ReadonlyMap<string, readonly DnsRecord[]>;
  /** The names that have records below them. */
  readonly parents: ReadonlySet<string>;
}

/** `unread` is a zone that is not in the objects, that holds something that is not understood, or does not load. */
export type ZoneContent = ZoneRecords | 'missing' | 'unread';

/** file, auto or secondary. */
export interface ZoneFilesConfig extends Configured {
  readonly kind: 'zone-files';
  /** The names that it looks at. */
  readonly zones: readonly string[];
  readonly fallthrough: Fallthrough;
  /** By zone. Each is read on first use, since most are never asked a question. */
  readonly contents: ReadonlyMap<string, () => ZoneContent>;
}

export interface ExternalConfig extends Configured {
  readonly kind: 'k8s-external';
  readonly zones: readonly string[];
  readonly fallthrough: Fallthrough;
  /** The label under which it names its own name server. */
  readonly apex: string;
}

export interface AutopathConfig extends Configured {
  readonly kind: 'autopath';
  readonly zones: readonly string[];
  /** The search path is the asking pod's. */
  readonly followsPods: boolean;
  /** The search path of its resolv.conf file, where that is in the objects. */
  readonly search: readonly string[] | undefined;
}

export interface Dns64Config extends Configured {
  readonly kind: 'dns64';
  readonly prefix: Cidr;
  readonly translatesAll: boolean;
  readonly servesIpv4Clients: boolean;
}

export type PluginConfig =
  | OpaqueConfig
  | ZoneHolderConfig
  | BindConfig
  | HttpEndpointConfig
  | LoopConfig
  | ViewConfig
  | KubernetesConfig
  | ForwardConfig
  | RewriteConfig
  | TemplateConfig
  | HostsConfig
  | AclConfig
  | FixedConfig
  | ZoneFilesConfig
  | ExternalConfig
  | AutopathConfig
  | Dns64Config;

export type ConfigOf<Kind extends PluginConfig['kind']> = Extract<PluginConfig, { kind: Kind }>;

export function configsOf<Kind extends PluginConfig['kind']>(
  blocks: readonly { readonly plugins: readonly PluginConfig[] }[],
  kind: Kind,
): ConfigOf<Kind>[] {
  const isOfKind = (each: PluginConfig): each is ConfigOf<Kind> => each.kind === kind;
  const found: ConfigOf<Kind>[] = [];
  for (const { plugins } of blocks) for (const each of plugins) if (isOfKind(each)) found.push(each);
  return found;
}
