// CoreDNS's security advisories and regressions, each with the Corefiles that it concerns.
import upstream from './upstream.json' with { type: 'json' };

export interface Advisory {
  /** A CVE, or the report of a regression. */
  readonly id: string;
  /** A clause that says what goes wrong. */
  readonly summary: string;
  readonly introduced: string;
  readonly fixed?: string | undefined;
  /**
   * One server block must meet every condition. A condition lists alternatives between `|`. Each is a plugin
   * with any words that its use must hold, a transport such as `quic://`, or one of the two shapes below.
   * A word that ends in `/` stands for all that begin with it.
   */
  readonly when: readonly string[];
  /**
   * For a fault that takes workloads down, and so is told even where the Corefile is out of sight.
   * - `always`: on every write, since writing the Corefile sets it off. No installer ships such a release.
   * - `on-move`: on every move to the release, an installer's own upgrade included.
   */
  readonly mention?: 'always' | 'on-move';
}

export const SEVERAL_UPSTREAMS = 'forward to several upstreams';
export const NESTED_TRANSFERS = 'transfer of a zone and its subzone';

/** What installers' own Corefiles hold. k3s has `hosts` for its nodes. */
export const STOCK_CONDITIONS = [
  ...['cache', 'errors', 'forward', 'health', 'hosts', 'hosts fallthrough', 'kubernetes'],
  ...['loadbalance', 'log', 'loop', 'prometheus', 'ready', 'reload'],
];

const exposure = (summary: string, ...when: string[]) => ({ summary, when });

const HTTP_OR_GRPC = 'https:// | https3:// | grpc://';
const OWN_TRANSPORTS = `${HTTP_OR_GRPC} | quic://`;

/** From each advisory's text and its fix. The Go database names only the releases. */
export const EXPOSURES: Readonly<Record<string, Pick<Advisory, 'summary' | 'when'>>> = {
  'GHSA-gv9j-4w24-q7vx': exposure('query ids are predictable, which helps to forge replies'),
  'CVE-2023-28452': exposure("a forged, malformed packet hides the upstream's real reply", 'forward'),
  'CVE-2023-30464': exposure('enough guesses at once get a forged reply accepted', 'forward'),
  'CVE-2024-0874': exposure('answers that skipped DNSSEC checks reach clients that want them', 'cache'),
  'CVE-2025-47950': exposure('a client can open streams until memory runs out', 'quic://'),
  'CVE-2025-58063': exposure('a lease id is taken for a TTL, so clients keep a record for years', 'etcd'),
  'CVE-2025-68151': exposure('connections, streams and messages have no limit', HTTP_OR_GRPC),
  'CVE-2026-26017': exposure('a rewritten name gets past access rules', 'acl | firewall | opa', 'rewrite'),
  'CVE-2026-26018': exposure("a client that guesses the loop probe's name can make CoreDNS exit", 'loop'),
  'CVE-2026-32934': exposure('stalled streams pile up until memory runs out', 'quic://'),
  'CVE-2026-32936': exposure('oversized GET requests use up CPU and memory', 'https:// | https3://'),
  'CVE-2026-33190': exposure('a bad signature passes as good', 'tsig', `${OWN_TRANSPORTS} | tls://`),
  'CVE-2026-33489': exposure("the subzone can be transferred under its parent's rule", NESTED_TRANSFERS),
  'CVE-2026-35579': exposure('signatures are not verified', 'tsig', OWN_TRANSPORTS),
  'CVE-2026-62299': exposure('a reply without an OPT record causes a panic', 'rewrite edns0 revert'),
  'CVE-2026-62309': exposure('one malformed UDP packet ends the process', 'proxyproto'),
  'CVE-2026-62994': exposure('a zone transfer can cause a panic', 'k8s_external headless', 'transfer'),
  'CVE-2026-82399': exposure('crafted messages can use up memory', OWN_TRANSPORTS),
  'CVE-2026-86003': exposure('UPDATE messages are let in and sent upstream', OWN_TRANSPORTS, 'forward'),
};

/** CoreDNS's own advisories that the Go database lacks, with the first release that has the feature. */
const NOT_IN_GO_DATABASE = [
  { id: 'CVE-2026-62299', introduced: '1.11.4', fixed: '1.14.5' },
  { id: 'CVE-2026-62309', introduced: '1.14.2', fixed: '1.14.4' },
].filter(({ id }) => !upstream.vulnerabilities.some((listed) => listed.id === id));

/** One that nobody has described yet counts for every Corefile. */
export const SECURITY_ADVISORIES: readonly Advisory[] = [
  ...upstream.vulnerabilities,
  ...NOT_IN_GO_DATABASE,
].map((row) => ({ ...row, ...(EXPOSURES[row.id] ?? exposure('see the advisory')) }));

const regression = (
  id: string,
  [introduced, fixed]: [string, string],
  summary: string,
  ...when: string[]
) => ({
  id,
  introduced,
  fixed,
  ...exposure(summary, ...when),
});

// prettier-ignore
export const REGRESSIONS: readonly Advisory[] = [
  regression('coredns/coredns@v1.2.4', ['1.2.3', '1.2.4'], 'the plugin does not work in a cluster', 'kubernetes'),
  regression('coredns/coredns#2629', ['1.3.1', '1.4.0'], 'CoreDNS exits if the API server is away and /tmp is read-only', 'kubernetes'),
  { ...regression('kubernetes/kubernetes#75414', ['1.4.0', '1.5.0'], 'a changed Corefile crashes CoreDNS', 'reload'), mention: 'always' },
  { ...regression('coredns/coredns#3387', ['1.5.0', '1.5.1'], 'CoreDNS loses its readiness listener whenever it reloads the Corefile', 'reload', 'ready'), mention: 'always' },
  regression('coredns/coredns#3919', ['1.6.7', '1.7.0'], 'every query goes to the first upstream', SEVERAL_UPSTREAMS),
  regression('coredns/coredns#4834', ['1.8.4', '1.8.5'], 'without an answer rule, the reply keeps the new name and clients discard it', 'rewrite name prefix | rewrite name suffix | rewrite name substring | rewrite name regex'),
  { ...regression('coredns/coredns#4881', ['1.8.5', '1.8.6'], 'a changed Corefile crashes CoreDNS', 'kubernetes', 'reload'), mention: 'always' },
  regression('coredns/coredns#5998', ['1.10.1', '1.11.3'], 'an oversized UDP reply from an upstream ends in SERVFAIL', 'forward'),
  regression('coredns/coredns#6270', ['1.11.0', '1.11.1'], 'forwarding over TLS is much slower', 'forward tls://'),
  regression('coredns/coredns#7194', ['1.11.4', '1.12.1'], 'endpoints without a hostname have no PTR record', 'kubernetes'),
  { ...regression('rancher/rke2#7985', ['1.12.0', '1.12.1'], 'not-ready endpoints are not published, which some StatefulSets need to form a cluster', 'kubernetes'), mention: 'on-move' },
  regression('coredns/coredns#8201', ['1.14.4', '1.14.5'], 'start-up fails if the resolver file names no server', SEVERAL_UPSTREAMS, 'forward /'),
  regression('coredns/coredns#8282', ['1.14.5', '1.14.7'], 'other types of a listed name go upstream, and get no empty answer', 'hosts fallthrough'),
];
