import { describe, expect, it } from 'vitest';
import { COREDNS_RELEASES } from '../../../src/catalog/coredns-releases.js';
import { PLUGINS } from '../../../src/corefile/plugins/index.js';
import { inBlock, STOCK, UNKNOWN_POD, verdict } from './support.js';

/** A release, the lines of a server block, and the problems in them. */
type Case = readonly [version: string, text: string, ...problems: string[]];

const files = {
  '/etc/coredns/db': '@ IN SOA ns admin 1 2 3 4 5\n',
  '/etc/coredns/other': 'other.test. IN SOA ns admin 1 2 3 4 5\n',
  '/etc/coredns/no-soa': '@ IN A 192.0.2.1\n',
  '/etc/coredns/empty.conf': 'search example.test\n',
  '/etc/coredns/cert.pem': '',
};

// prettier-ignore
const CASES: Record<string, Case[]> = {
  '1.15.0': [
    ...[
      ['siit { ; ipv6_prefix 64:ff9b::/96 ; eam 192.0.2.1 2001:db8::1 ; }', 'siit'],
      ['dynupdate a.test { ; file db ; allow key. * A TXT ; max_records 5 ; }', 'dynupdate'],
      ['azure group:a.test { ; refresh 30 ; }', 'refresh'],
      ['clouddns a.test:project:zone { ; refresh 1m ; }', 'refresh'],
      ['clouddns a.test:project:zone { ; endpoint https://dns.test/ ; }', 'endpoint'],
      ['etcd { ; no_apex_fallback ; }', 'no_apex_fallback'],
      ['https { ; max_streams 0 ; }', 'max_streams'],
      ['quic { ; max_connections 0 ; }', 'max_connections'],
      ['proxyproto { ; tlv_metadata ; }', 'tlv_metadata'],
      ['forward . quic://192.0.2.1', 'forward quic://192.0.2.1'],
      ["template IN A { ; expr type() == 'A' ; }", 'expr'],
      ['template IN A { ; var n group(1) ; answer "{{ .Name }} TXT {{ .Var.n }}" ; }', 'var'],
      ['rewrite name regex (.*)[.]a {1}.{kubernetes/client-namespace}.b metadata answer auto', 'rewrite metadata'],
    ].flatMap(([text = '', token = '']): Case[] => [['1.15.0', text], ['1.14.7', text, `since 1.15.0: ${token}`]]),
    ['1.14.7', 'dns64 2001:db8::/72 ; file /etc/coredns/other a.test'],
    ['1.15.0', 'dns64 2001:db8::/72', 'removedIn 1.15.0: dns64 2001:db8::/72'],
    ['1.15.0', 'file /etc/coredns/other a.test', 'removedIn 1.15.0: file /etc/coredns/other'],
    ['1.15.0', 'file /etc/coredns/other other.test ; file /etc/coredns/db a.test b.test'],
    ['1.15.0', 'siit { ; nope ; } ; dynupdate { ; file db ; }', 'uncertain: nope', 'uncertain: dynupdate without a "allow" line'],
    ['1.15.0', 'loadbalence', 'syntax: loadbalence'],
  ],
  kubernetes: [
    ['1.11.3', 'kubernetes { ; ttl 30s ; pods secure ; nope ; }', 'syntax: ttl 30s', 'syntax: pods secure', 'syntax: nope'],
    ['1.2.6', 'kubernetes { ; ttl 0 ; }', 'since 1.3.0: ttl 0'],
    ['1.3.1', 'kubernetes { ; upstream ; resyncperiod 30s ; }'],
    ['1.3.1', 'kubernetes { ; upstream nope ; }', 'since 1.4.0: upstream nope'],
    ['1.6.7', 'kubernetes { ; upstream ; }', 'lint: upstream'],
    ['1.6.7', 'kubernetes { ; resyncperiod 30s ; }', 'lint: resyncperiod', 'removedIn 1.6.0: resyncperiod 30s'],
    ['1.8.0', 'kubernetes { ; upstream ; transfer to * ; }', 'removedIn 1.7.0: upstream', 'removedIn 1.8.0: transfer'],
    ['1.8.1', 'kubernetes { ; kubeconfig /etc/coredns/db ; }', 'since 1.8.2: kubeconfig /etc/coredns/db'],
    ['1.11.3', 'kubernetes { ; kubeconfig /none ; }', 'syntax: kubeconfig /none'],
    ['1.11.3', 'kubernetes 10.0.0.0/8', 'syntax: kubernetes with no valid zone but reverse zones'],
    ['1.11.3', 'kubernetes { ; namespaces a ; namespace_labels b=c ; }', 'syntax: namespace_labels together with namespaces'],
    ['1.11.3', 'kubernetes { ; labels a!=b ; }', 'syntax: labels a!=b'],
    ['1.12.2', 'kubernetes a.local b.local { ; multicluster B.local. ; }'],
    ['1.12.2', 'kubernetes a.local { ; multicluster b.local ; }', 'syntax: multicluster b.local'],
    ['1.14.7', 'kubernetes { ; zonal ; noendpoints ; apiserver_qps 0.5 ; }', 'syntax: zonal together with noendpoints'],
    ['1.11.0', 'k8s_external a.test', 'removedIn 1.11.0: k8s_external without kubernetes in its server block'],
    ['1.6.9', 'federation a.test { ; east ; }', 'syntax: east'],
    ['1.11.3', 'kubernetes ; autopath @kubernetes'],
    ['1.11.3', 'kubernetes ; autopath kubernetes', 'syntax: autopath kubernetes'],
    ['1.11.3', 'autopath @kubernetes', 'lint: autopath @kubernetes'],
  ],
  forward: [
    ['1.6.7', 'forward . 192.0.2.1 { ; max_concurrent 1000 ; }', 'since 1.6.8: max_concurrent'],
    ['1.9.3', 'forward a.test 192.0.2.1 ; forward . 192.0.2.2', 'since 1.9.4: second forward in .:53'],
    ['1.9.4', 'forward a.test 192.0.2.1 ; forward . 192.0.2.2'],
    ['1.9.4', 'forward .a.test 192.0.2.1', 'removedIn 1.9.4: forward .a.test'],
    ['1.11.3', 'forward . 192.0.2.1 { max_fails 3 expire 10s }'],
    ['1.11.3', 'forward . 192.0.2.1 { ; max_fails 3 4 ; }', 'syntax: max_fails 4'],
    ['1.11.3', 'forward . 192.0.2.1 { ; expire 10 s ; }', 'syntax: expire 10'],
    ['1.11.3', 'forward . 192.0.2.1 ; { ; max_fails 3 ; }', 'syntax: { on the next line'],
    ['1.11.3', 'forward . 192.0.2.1:dns', 'lint: forward 192.0.2.1:dns'],
    ['1.11.3', 'forward . 192.0.2.01', 'removedIn 1.9.0: forward 192.0.2.01'],
    ['1.11.3', 'forward . grpc://192.0.2.1', 'removedIn 1.7.0: forward grpc://192.0.2.1'],
    ['1.11.3', 'forward . /etc/coredns/empty.conf', 'removedIn 1.6.8: forward to a file that has no nameserver line'],
    ['1.6.6', 'forward . fe80::1%eth0', 'since 1.6.7: forward fe80::1%eth0'],
    ['1.14.1', 'forward . [2001:db8::1]', 'since 1.14.2: forward [2001:db8::1]'],
    ['1.14.3', 'forward . dns.example.test', 'since 1.14.4: forward dns.example.test'],
    ['1.14.4', 'forward . dns.example.test', 'uncertain: forward dns.example.test'],
    ['1.14.7', 'forward . 192.0.2.256', 'syntax: forward 192.0.2.256'],
    ['1.14.5', 'forward . https://192.0.2.1 { ; doh_method GET ; }'],
    ['1.13.2', 'forward . tls://192.0.2.1%a.test:853'],
    ['1.13.2', 'forward . tls://192.0.2.1%a.test { ; tls_servername b ; }', 'removedIn 1.13.2: tls_servername together with a %name on a tls:// upstream'],
    ['1.13.2', 'forward . 192.0.2.1 { ; failover servfail NOERROR ; }', 'removedIn 1.13.2: failover NOERROR'],
    ['1.14.3', 'forward . 192.0.2.1 { ; max_age 5s ; }', 'syntax: max_age below expire'],
    ['1.14.3', 'forward . 192.0.2.1 { ; max_age 5s ; expire 1s ; }'],
    ['1.9.2', 'forward . 192.0.2.1 { ; health_check 1s no_rec domain a.test ; }'],
    ['1.6.7', 'forward . 192.0.2.1 { ; health_check 1s no_rec ; }', 'since 1.6.8: health_check no_rec'],
    ['1.11.3', 'root /etc/coredns ; forward . tls://192.0.2.1 { ; tls cert.pem ; }'],
    ['1.11.1', 'root /etc/coredns ; forward . tls://192.0.2.1 { ; tls cert.pem ; }', 'since 1.11.2: tls cert.pem'],
    ['1.4.0', 'proxy . /etc/resolv.conf { ; policy first ; protocol dns force_tcp ; }'],
    ['1.5.0', 'proxy . /etc/resolv.conf', 'removedIn 1.5.0: proxy'],
  ],
  cache: [
    ['1.11.3', 'cache 30s', 'lint: cache 30s'],
    ['1.11.3', 'cache { ; success 100 0 ; prefetch 1 1m 5% ; servfail 6m ; }', 'syntax: success 0', 'syntax: prefetch 5%', 'syntax: servfail 6m'],
    ['1.9.1', 'cache { ; serve_stale 1h verify ; }', 'since 1.9.2: serve_stale verify'],
    ['1.9.1', 'cache { ; serve_stale 1h verify 1s ; }', 'since 1.14.4: serve_stale verify'],
    ['1.9.1', 'cache { ; serve_stale 1h nope ; }', 'syntax: serve_stale nope'],
    ['1.14.7', 'cache { ; serve_stale 1h verify 1s 30s 1m ; serve_stale_policy prefer_positive ; }'],
    ['1.14.7', 'cache { ; serve_stale_policy prefer_positive ; }', 'syntax: serve_stale_policy without serve_stale'],
    ['1.10.1', 'cache 30 { ; keepttl ; }'],
    ['1.10.1', 'cache 30 a.test { ; keepttl ; }', 'since 1.11.1: keepttl with zones after "cache"'],
  ],
  'HTTP endpoints': [
    ['1.11.3', 'health { lameduck 5s }', 'syntax: lameduck }'],
    ['1.11.3', 'health :99999 ; health :8080'],
    ['1.11.3', 'health 192.0.2.1:8080', 'uncertain: health 192.0.2.1:8080'],
    ['1.11.3', 'prometheus :99999', 'lint: prometheus :99999'],
    ['1.11.3', 'prometheus { ; nope ; }', 'syntax: nope'],
    ['1.14.2', 'prometheus { ; runtime_metrics ; }', 'since 1.14.3: runtime_metrics'],
    ['1.11.3', 'ready { ; nope ; }', 'syntax: nope'],
    ['1.12.2', 'ready { ; nope 1 2 ; }', 'lint: nope'],
    ['1.14.4', 'ready { ; nope ; }', 'removedIn 1.14.4: nope'],
  ],
  hosts: [
    ['1.11.3', 'hosts { ; 192.0.2.1 a.test ; fallthrough ; ttl 60 ; }'],
    ['1.11.3', 'hosts { ; ttl 30s ; reload ; }', 'syntax: ttl 30s', 'syntax: reload'],
    ['1.3.1', 'hosts { ; fallthrough ; ttl 60 ; }', 'since 1.4.0: ttl 60'],
    ['1.11.3', 'hosts a.test { ; fallthrough ; }', 'missing-data: hosts a.test'],
    ['1.12.4', 'hosts { 192.0.2.1 a.test } b.test', 'since 1.13.0: } as an argument'],
  ],
  rewrite: [
    ['1.11.3', String.raw`rewrite stop { ; name regex (.*)\.a {1}.b ; answer name (.*)\.b {1}.a ; }`],
    ['1.11.3', 'rewrite name a b { ; answer auto ; }', 'syntax: answer'],
    ['1.8.3', 'rewrite name suffix .a .b answer auto', 'since 1.8.4: rewrite answer'],
    ['1.11.3', 'rewrite name suffix .a .b answer auto answer name a b', 'syntax: rewrite with both "answer auto" and "answer name"'],
    ['1.11.3', 'rewrite name regex (a) {1}.{2}', 'removedIn 1.2.5: rewrite {1}.{2}'],
    ['1.11.3', 'rewrite name a.test *.b.test', 'removedIn 1.2.5: rewrite *.b.test'],
    ['1.11.3', 'rewrite name regex (?<n>a) {1}', 'uncertain: rewrite (?<n>a)'],
    ['1.11.4', 'rewrite name regex (?<n>a) {1}'],
    ['1.11.3', 'rewrite ttl a -30 ; rewrite ttl suffix a 30- ; rewrite ttl a 30-5', 'syntax: rewrite 30-5'],
    ['1.11.1', 'rewrite rcode a SERVFAIL 0', 'since 1.11.2: rewrite rcode'],
    ['1.11.3', 'rewrite edns0 subnet set 24 56 revert', 'since 1.11.4: rewrite revert'],
    ['1.12.3', 'rewrite edns0 local unset 0xffee ; rewrite edns0 local set 1 {a/b} ; rewrite edns0 local set 1 {a}', 'syntax: rewrite {a}'],
    ['1.13.2', 'rewrite cname regex ( b', 'removedIn 1.13.2: rewrite ('],
  ],
  template: [
    ['1.11.3', 'template IN A { ; answer {{ .Name }} ; }', 'syntax: answer {{'],
    ['1.9.4', 'template IN A { ; answer "{{ parseInt .A 16 8 }}" ; }', 'since 1.10.0: answer {{ parseInt .A 16 8 }}'],
    ['1.5.0', 'template IN AAAA', 'since 1.5.1: template with no answer, no authority and no error code'],
    ['1.7.1', 'template ANY HTTPS', 'since 1.8.0: template HTTPS'],
  ],
  'zone files': [
    ['1.11.3', 'file /etc/coredns/db a.test'],
    ['1.11.3', 'file /etc/coredns/no-soa', 'syntax: file /etc/coredns/no-soa'],
    ['1.11.3', 'file /none', 'missing-data: file /none'],
    ['1.11.3', 'file /none { ; reload 0 ; }', 'syntax: file /none'],
    ['1.5.2', 'file /none', 'since 1.6.0: file /none'],
    ['1.11.3', 'auto { ; directory /zones db {1} ; }', 'syntax: directory db'],
    ['1.12.2', 'secondary a.test', 'removedIn 1.12.2: secondary without a "transfer" line'],
    ['1.11.3', 'transfer a.test', 'syntax: transfer without a "to" line'],
    ['1.11.3', 'transfer { ; too * ; }', 'syntax: too'],
  ],
  others: [
    ['1.8.4', 'loadbalance round_robin extra { ; nope ; }', 'lint: loadbalance round_robin extra', 'lint: nope'],
    ['1.10.1', 'loadbalance weighted /etc/coredns/db { ; reload 10s ; }'],
    ['1.12.3', 'loadbalance { ; prefer 192.0.2.0/24 ; }', 'lint: prefer'],
    ['1.12.4', 'loadbalance { ; prefer 192.0.2.0/24 ; }'],
    ['1.11.3', 'reload 1s', 'syntax: reload 1s'],
    ['1.14.1', 'reload 10s 0', 'since 1.14.2: reload 0'],
    ['1.11.3', 'bufsize 1232 ; bufsize nope', 'lint: second bufsize in .:53'],
    ['1.13.2', 'errors { ; consolidate 1m .* info show_first ; }', 'since 1.14.0: consolidate show_first'],
    ['1.14.0', 'errors { ; consolidate 1m .* show_first info ; }', 'syntax: consolidate info'],
    ['1.11.3', 'acl { ; block type * nope net 192.0.2.1 ; allow net ; }', 'syntax: allow net'],
    ['1.8.3', 'bind lo', 'since 1.8.4: bind lo'],
    ['1.11.3', 'bind eth0 192.0.2.256', 'syntax: bind 192.0.2.256', 'uncertain: bind eth0'],
    ['1.11.3', 'view a { ; expr type() == "A" ; }', 'syntax: expr type() == A'],
    ['1.12.4', 'header { ; SET ra ; }', 'removedIn 1.12.4: SET'],
    ['1.11.3', 'timeouts { ; read 5 ; idle 25h ; }', 'syntax: idle 25h'],
    ['1.14.0', 'https { ; max_connections 1 ; max_connections 2 ; }', 'syntax: max_connections more than once'],
    ['1.13.2', 'multisocket 2000', 'removedIn 1.13.2: multisocket 2000'],
    ['1.14.7', 'tls { ; acme a.test ; }'],
    ['1.9.2', 'dnstap tcp://tap.test:6000', 'since 1.9.3: dnstap tcp://tap.test:6000'],
    ['1.11.3', 'route53 a.test:1 b.test a.test:1', 'syntax: route53 b.test', 'syntax: route53 a.test:1'],
    ['1.11.3', 'log { ; constructor ; } ; toString', 'syntax: constructor', 'syntax: toString'],
  ],
};

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  it.each(cases)('on %s: %s', (version, text, ...problems) => {
    expect(verdict(inBlock(text), { version, files })).toEqual(problems);
  });
});

describe('the plugin data', () => {
  it("takes kubeadm's Corefile on every release from 1.6.8, whatever is known of the pod", () => {
    const releases = COREDNS_RELEASES.slice(COREDNS_RELEASES.indexOf('1.6.8'));
    expect(releases.flatMap((version) => verdict(STOCK, { version }))).toEqual([]);
    expect(releases.flatMap((version) => verdict(STOCK, { version, pod: UNKNOWN_POD }))).toEqual([]);
  });

  it('gives every option a lifetime within that of its plugin', () => {
    const indexOf = (version: string | undefined, open: number) =>
      version === undefined ? open : COREDNS_RELEASES.indexOf(version);
    for (const [plugin, spec] of PLUGINS) {
      for (const [name, option] of Object.entries(spec.options ?? {})) {
        const since = Math.max(indexOf(spec.since, 0), indexOf(option.since, 0));
        const until = Math.min(indexOf(spec.removedIn, Infinity), indexOf(option.removedIn, Infinity));
        expect(since, `${plugin} ${name}`).toBeLessThan(until);
      }
    }
  });
});
