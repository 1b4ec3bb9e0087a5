// What generated Corefiles are made of. It is written apart from the analyser's plugin data, so that a
// mistake in one is not repeated in the other. Every address is loopback or reserved for documentation.

export interface PluginSample {
  readonly heads: readonly string[];
  readonly options?: readonly string[];
}

const split = (text: string) => text.split(/\s*;\s*/);
const plugin = (heads: string, options?: string): PluginSample => ({
  heads: split(heads),
  ...(options === undefined ? {} : { options: split(options) }),
});

/** Mostly valid for CoreDNS 1.8.4, with some lines from earlier and later releases. */
export const COMMON_PLUGINS: readonly PluginSample[] = [
  plugin(
    'kubernetes cluster.local in-addr.arpa ip6.arpa; kubernetes; kubernetes cluster.local 10.0.0.0/16',
    `pods insecure; pods verified; fallthrough in-addr.arpa ip6.arpa; fallthrough; ttl 30; ttl 0; noendpoints;
     endpoint_pod_names; namespaces default demo; namespace_labels team=dns; labels app in (web, api),!canary;
     labels example.com/tier=front, env notin (dev); ignore empty_service; endpoint http://127.0.0.1:8001; upstream`,
  ),
  plugin(
    `forward . /etc/resolv.conf; forward . 192.0.2.1 192.0.2.2:5353; forward example.test tls://192.0.2.1;
     forward . [2001:db8::1]:53 2001:db8::2; forward . dns://192.0.2.1 /etc/coredns/upstreams.conf`,
    `max_concurrent 1000; max_fails 3; expire 10s; policy sequential; health_check 5s; health_check 500ms no_rec;
     force_tcp; prefer_udp; except a.test b.test; tls; tls_servername dns.example.test; next NXDOMAIN`,
  ),
  plugin(
    'cache 30; cache; cache 60 example.test',
    `success 9984 30; denial 9984 5 1; success 100; prefetch 10; prefetch 10 1m 20%; serve_stale; serve_stale 1h;
     disable success cluster.local`,
  ),
  plugin('health; health :8080; health 127.0.0.1:8090', 'lameduck 5s; lameduck 1m30s'),
  plugin('ready; ready :8181'),
  plugin('errors; errors stdout', 'consolidate 5m ".* i/o timeout$"; consolidate 30s ^Failed\\sto.+'),
  plugin('log; log . "{remote} {name}"; log example.test {combined}', 'class error; class denial success'),
  plugin('prometheus :9153; prometheus; prometheus localhost:9253'),
  plugin('reload; reload 10s; reload 30s 5s'),
  plugin('loop'),
  plugin('loadbalance; loadbalance round_robin'),
  plugin(
    'hosts; hosts /etc/coredns/extra.hosts; hosts /etc/hosts example.test',
    '192.0.2.9 a.test; 2001:db8::9 b.test c.test; ttl 60; reload 15s; no_reverse; fallthrough; fallthrough a.test',
  ),
  plugin(
    `rewrite name a.test b.test; rewrite stop name suffix .a.test .b.test answer auto; rewrite type ANY HINFO;
     rewrite continue name regex (.*)\\.a\\.test {1}.b.test answer name (.*)\\.b\\.test {1}.a.test;
     rewrite name regex ^(?P<host>[a-z0-9-]+)\\.(a|b){1,2}$ {1}.c.test; rewrite class CH IN; rewrite ttl a.test 30;
     rewrite ttl regex (.*)\\.test 10; rewrite edns0 local set 0xffee 0x6162; rewrite edns0 subnet set 24 56;
     rewrite edns0 local append 65518 {client_ip}; rewrite edns0 nsid replace; rewrite name exact a.test b.test`,
  ),
  plugin(
    'rewrite stop; rewrite',
    'name regex (.*)\\.a\\.test {1}.b.test; answer name (.*)\\.b\\.test {1}.a.test',
  ),
  plugin(
    'template IN A example.test; template ANY AAAA; template IN ANY a.test b.test',
    `match ^ip-(?P<a>[0-9]*)[.]example[.]test[.]$; answer "{{ .Name }} 60 IN A 192.0.2.9"; rcode NXDOMAIN; fallthrough;
     authority "{{ .Zone }} 60 IN NS ns.{{ index .Match 1 }}"; additional "{{if eq .Type \\"A\\"}}a{{else}}b{{end}}"`,
  ),
  plugin(
    'file /etc/coredns/db.zone example.test; file /etc/coredns/db.zone',
    'reload 30s; reload 0; upstream',
  ),
  plugin('bind 127.0.0.1; bind 127.0.0.2 127.0.0.3; bind lo', 'except 127.0.0.3'),
  plugin('autopath @kubernetes; autopath example.test /etc/resolv.conf'),
  plugin(
    'acl; acl example.test',
    'allow net 192.0.2.0/24 2001:db8::/32; block type A AAAA net *; filter type ANY; block; ALLOW net 192.0.2.1',
  ),
  plugin('bufsize 1232; bufsize'),
  plugin('transfer; transfer example.test', 'to *; to 192.0.2.7 192.0.2.8:53'),
];

export const RARE_PLUGINS: readonly PluginSample[] = [
  plugin('any; local; minimal; whoami; debug; metadata; nsid; nsid node one; chaos; chaos v1 someone'),
  plugin('cancel; cancel 2s; root /etc/coredns'),
  plugin('auto; auto example.test', 'directory /etc/zones; directory /etc/zones db\\.(.*) {1}; reload 1m'),
  plugin('dns64; dns64 64:ff9b::/96', 'prefix 64:ff9b::/96; translate_all'),
  plugin('dnssec; dnssec example.test', 'cache_capacity 100; key file Kexample'),
  plugin('dnstap /tmp/tap.sock; dnstap tcp://127.0.0.1:6000 full'),
  plugin('erratic', 'drop 2; delay 2 50ms; truncate; large'),
  plugin('etcd example.test', 'path /skydns; endpoint http://127.0.0.1:2379; fallthrough; stubzones'),
  plugin('grpc . 192.0.2.1:443', 'policy random; except a.test; tls_servername a.test'),
  plugin('k8s_external example.test', 'ttl 10; apex dns'),
  plugin('pprof; pprof localhost:6060', 'block; block 5'),
  plugin('secondary; secondary example.test', 'transfer from 192.0.2.7'),
  plugin('trace; trace zipkin 127.0.0.1:9411', 'every 10; service dns; client_server true'),
  plugin('proxy . 192.0.2.1; view lab; header; multisocket; tls cert.pem key.pem'),
];

export const KEYS = split(
  `.:53; .; example.test:53; a.test b.test; a.test, c.test; .:5353; dns://d.test; 10.0.0.0/8; 10.in-addr.arpa;
   192.0.2.0/23; tls://e.test; grpc://f.test:8443; Example.Test; 2001:db8::/32; cluster.local:53`,
);

/** Slips of the pen, and values that belong somewhere else. */
export const ODD_WORDS =
  String.raw`0 -1 +5 1 30 65536 3601 4294967296 1.5 1e3 0x10 30s 1d 5S 1h30 -5s .5s 1ms 50% 5% 95%
  true on none * . .. "" { } {} }} ; , # #note \ a..test .a.test a.test: a.test:x :53 :0 :99999 :http 8080
  192.0.2.256 192.0.2 192.0.2.1: 192.0.2.1:x 192.0.2.1, 192.0.2.01 192.0.2.0/24 192.0.2.0/33 ::1 [2001:db8::1]
  2001:db8:::1 fe80::1%lo 0.0.0.0:9000 tls:// udp://192.0.2.1 https://192.0.2.1 grpc://192.0.2.1 dns.example.test
  /etc/none /etc/hosts /etc/coredns ( (a [a a** *a (?!a) (?i)a a{2,1} \1 \d+ [[:alpha:]] [z-a] {1} {1}{2} "{{" "{{.Name"
  "{{name}}" "{{end}}" a A TXT in IN NXDOMAIN nxdomain name answer value auto regex exact stop type net set to from
  a=b a!=b a=, -a @forward {$UNSET} {$WORD} {%WORD%} {$PORT:53} import fallthrough reload ttl tls upstream`.split(
    /\s+/,
  );

export const FILES: Readonly<Record<string, string>> = {
  '/etc/coredns/upstreams.conf': 'nameserver 192.0.2.54\n',
  '/etc/coredns/extra.hosts': '192.0.2.9 a.test\n',
  '/etc/coredns/db.zone': '@ 60 IN SOA ns admin 1 60 60 60 60\n@ 60 IN A 192.0.2.9\n',
};
