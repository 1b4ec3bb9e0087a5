import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { nodeLocalHopOf, nodeLocalInFront } from '../../../src/model/node-local/questions.js';
import { dnsServers } from '../../../src/model/server.js';
import { worldOf } from '../../../src/model/world.js';
import { pathsOf } from '../../../src/cli/explain/hops.js';
import { evaluate } from '../../../src/policy/evaluate.js';
import {
  decoded,
  deployment,
  dnsService,
  expectVerdict,
  judge,
  named,
  settingsOf,
  viewOf,
} from '../../support/engine.js';

const [LOCAL, SERVICE] = ['203.0.113.20', '198.51.100.10'];
const REPOSITORY = 'registry.k8s.io/dns/k8s-dns-node-cache';

const configMap = (data, name = 'node-local-dns') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'kube-system' },
  data,
});

function nodeLocalMap({
  domain = 'cluster.local',
  bind = `${LOCAL} ${SERVICE}`,
  cluster = '__PILLAR__CLUSTER__DNS__',
  outside = '__PILLAR__UPSTREAM__SERVERS__',
  health = LOCAL,
  extra = '',
  more = [],
} = {}) {
  const block = (zone, to, last = '') =>
    `${zone}:53 {\n errors\n cache 30\n reload\n loop\n bind ${bind}\n forward . ${to}\n prometheus :9253\n ${last}\n}\n`;
  const sentOn = ['in-addr.arpa', 'ip6.arpa', ...more].map((zone) =>
    block(zone, `${cluster} {\n force_tcp\n }`),
  );
  const blocks = [block(domain, cluster, `health ${health}:8080`), ...sentOn, block('.', outside, extra)];
  return configMap({ Corefile: blocks.join('') });
}

function nodeLocalSet({
  image = `${REPOSITORY}:1.25.0`,
  localip = `${LOCAL},${SERVICE}`,
  args = ['-localip', localip, '-conf', '/etc/Corefile', '-upstreamsvc', 'kube-dns-upstream'],
  path = 'Corefile.base',
  label = 'node-local-dns',
  name = 'node-local-dns',
} = {}) {
  const container = {
    name: 'node-cache',
    image,
    args,
    securityContext: { capabilities: { add: ['NET_ADMIN'] } },
    livenessProbe: { httpGet: { host: LOCAL, path: '/health', port: 8080 } },
    volumeMounts: [
      { name: 'config', mountPath: '/etc/coredns' },
      { name: 'kube-dns', mountPath: '/etc/kube-dns' },
    ],
  };
  const volumes = [
    { name: 'config', configMap: { name: 'node-local-dns', items: [{ key: 'Corefile', path }] } },
    { name: 'kube-dns', configMap: { name: 'kube-dns', optional: true } },
  ];
  const spec = { hostNetwork: true, dnsPolicy: 'Default', containers: [container], volumes };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace: 'kube-system' },
    spec: { template: { metadata: { labels: { 'k8s-app': label } }, spec } },
  };
}

const CLUSTER = [deployment('1.11.3'), corednsConfigMap(), dnsService(SERVICE)];
const running = (set = nodeLocalSet(), map = nodeLocalMap()) => ({ live: [...CLUSTER, set, map] });
const tagged = (tag) => nodeLocalSet({ image: `${REPOSITORY}:${tag}` });
const HOSTS = 'hosts {\n 192.0.2.7 git.example.com\n fallthrough\n }';
const DIRECT = { bind: LOCAL, cluster: SERVICE, outside: '/etc/resolv.conf' };

describe('NodeLocal DNSCache', () => {
  const [local, server] = ['__PILLAR__LOCAL__DNS__', '__PILLAR__DNS__SERVER__'];
  it.each([
    ['Kubernetes with iptables', nodeLocalSet(), nodeLocalMap()],
    [
      'Kubernetes with IPVS',
      nodeLocalSet({ localip: LOCAL }),
      nodeLocalMap({ bind: `${LOCAL} ${server}`, cluster: SERVICE }),
    ],
    [
      'Kubespray',
      nodeLocalSet({ name: 'nodelocaldns', localip: LOCAL, label: 'kube-dns' }),
      nodeLocalMap(DIRECT),
    ],
    ['RKE2', nodeLocalSet({ image: 'rancher/hardened-dns-node-cache:1.26.0-build20250611' }), nodeLocalMap()],
    [
      'kOps',
      nodeLocalSet({ args: [`-localip=${LOCAL}`, '-conf=/etc/Corefile', '-upstreamsvc=kube-dns-upstream'] }),
      nodeLocalMap({ bind: LOCAL }),
    ],
  ])('passes in the layout of %s', (_name, set, map) => {
    for (const write of [[set, map], [set], [map]]) {
      for (const options of [{}, { live: CLUSTER }, running(set, map)])
        expectVerdict(judge(write, options), {});
    }
    const world = worldOf(settingsOf(), viewOf('1.32.3', running(set, map).live));
    expect(dnsServers(world).map(({ workload }) => workload.name)).toEqual(['coredns']);
  });

  it("denies a DaemonSet that the installer's sed has not been run on, and passes its ConfigMap", () => {
    const set = nodeLocalSet({ localip: `${local},${server}` });
    const map = nodeLocalMap({
      domain: '__PILLAR__DNS__DOMAIN__',
      bind: `${local} ${server}`,
      health: local,
    });
    expectVerdict(judge([set, map], { live: CLUSTER }), { denied: ['pod-start'] });
    expectVerdict(judge(map, { live: CLUSTER }), {});
  });

  const withFlags = (flags, image = `${REPOSITORY}:1.25.0`) => {
    const set = nodeLocalSet({ image });
    set.spec.template.spec.containers[0].args.push(...flags);
    return set;
  };
  it.each([
    [['-localip', `${LOCAL},${SERVICE},`], 'holds ""'],
    [['-localip', `${LOCAL}, ${SERVICE}`], 'single commas'],
    [[`-localip=${LOCAL},${SERVICE},fd00::1`], 'one family'],
    [['-upstream', 'kube-dns'], 'node-cache 1.25.0 has no flag "-upstream"'],
    [['-setupebtables'], 'has no flag'],
    [['-reloadwithsignal'], 'has no flag'],
    [['-skipteardown', 'true'], '"-flag=true"'],
    [['-setupiptables=no'], 'true or false'],
    [['-syncinterval', '30'], 'not a Go duration'],
    [['-health-port', ':8080'], 'port number'],
  ])('denies the flags %j, on a mirror too, and warns on a rebuild', (flags, text) => {
    const on = (image) => judge(withFlags(flags, image), running());
    expect(on().text).toContain(text);
    expect(on().denied).toEqual(['pod-start']);
    expect(on('mirror.example.com/k8s-dns-node-cache:1.25.0').denied).toEqual(['pod-start']);
    expectVerdict(on(`${REPOSITORY}:1.25.0-gke.1`), { warned: ['pod-start'] });
  });

  it.each([
    [['-skipteardown=true', '-setupinterface=false', '--setupiptables=false'], '1.25.0'],
    [['-syncinterval', '1ns', '-health-port', '8080', '-dns.port=53', '-quiet'], '1.25.0'],
    [['-setupebtables', '-v=2'], '1.17.0'],
    [['-prometheus-listen-address', ':9254'], '1.99.0'],
    [['$(MORE)', 'value'], '1.25.0'],
  ])('passes the flags %j on %s', (flags, tag) => {
    expectVerdict(judge(withFlags(flags, `${REPOSITORY}:${tag}`), running()), {});
  });

  it('needs -localip, and an address for its upstream', () => {
    expect(judge(nodeLocalSet({ args: ['-conf', '/etc/Corefile'] }), running()).text).toContain(
      'without -localip',
    );
    const set = nodeLocalSet();
    set.spec.template.spec.enableServiceLinks = false;
    expectVerdict(judge(set, running()), { denied: ['pod-start'] });
    expect(judge(set, running(nodeLocalSet(), nodeLocalMap({ cluster: '192.0.2.9' }))).denied).toEqual([]);
    set.spec.template.spec.containers[0].env = [
      { name: 'KUBE_DNS_UPSTREAM_SERVICE_HOST', value: '192.0.2.9' },
    ];
    expect(judge(set, running()).denied).toEqual([]);
  });

  it('fills __PROMETHEUS__ENDPOINT__, unless the release is known not to', () => {
    const map = configMap({
      Corefile: nodeLocalMap().data.Corefile.replaceAll(':9253', '__PROMETHEUS__ENDPOINT__'),
    });
    for (const options of [{}, running(tagged('1.99.0')), running(tagged('1.26.8-build20260819'))])
      expectVerdict(judge(map, options), {});
    expect(judge(map, running()).denied).toEqual(['corefile-syntax']);
  });

  it.each([
    ['1.16.0', HOSTS, { denied: ['corefile-version'] }],
    ['1.17.0', HOSTS, {}],
    ['1.16.0-gke.1', HOSTS, { warned: ['corefile-version'] }],
    ['1.25.0', 'ready', { denied: ['corefile-syntax'] }],
    ['1.99.0', 'ready', { warned: ['corefile-syntax'] }],
    ['latest', 'forwrd . 192.0.2.1', { denied: ['corefile-syntax'] }],
    ['1.22.13', 'errors {\n stacktrace\n }', { denied: ['corefile-version'] }],
  ])('judges a Corefile for what %s embeds: %j', (tag, extra, verdict) => {
    const map = nodeLocalMap({ extra });
    if (extra.startsWith('errors'))
      map.data.Corefile = map.data.Corefile.replace('.:53 {\n errors', '.:53 {');
    expectVerdict(judge(map, running(tagged(tag))), verdict);
  });

  it('denies an image that lacks a plugin in use, and names the release that has it', () => {
    const result = judge(tagged('1.16.0'), running(nodeLocalSet(), nodeLocalMap({ extra: HOSTS })));
    expectVerdict(result, { denied: ['corefile-version'] });
    expect(result.text).toContain('needs node-cache 1.17.0');
  });

  it('judges its ConfigMap alone', () => {
    expectVerdict(judge(nodeLocalMap({ extra: 'forwrd . 192.0.2.1' })), { denied: ['corefile-syntax'] });
  });

  it('finds the Corefile as node-cache does', () => {
    expectVerdict(judge(nodeLocalSet({ path: 'Corefile' }), running()), { denied: ['corefile-mount'] });
    const direct = nodeLocalSet({
      path: 'Corefile',
      args: ['-localip', LOCAL, '-conf', '/etc/coredns/Corefile'],
    });
    const unfilled = judge(nodeLocalMap({ bind: LOCAL }), running(direct, nodeLocalMap(DIRECT)));
    expectVerdict(unfilled, { denied: ['corefile-version'] });
    expect(unfilled.text).toContain('__PILLAR__CLUSTER__DNS__');
  });

  it('doubts an address that node-cache does not add', () => {
    expectVerdict(judge(nodeLocalSet({ localip: LOCAL }), running()), { warned: ['corefile-syntax'] });
  });

  it.each([
    ['a mistyped domain', { domain: 'cluster.locl' }],
    ['a domain that no installer filled', { domain: '__PILLAR__DNS__DOMAIN__' }],
    ["the node's resolvers", { cluster: '/etc/resolv.conf' }],
    ['an address that it binds itself', { cluster: SERVICE }],
  ])('denies losing Service names to %s', (_name, change) => {
    expect(judge(nodeLocalMap(change), running()).denied).toContain('cluster-dns');
  });

  it('denies a forward to an address that it binds, and no other to the DNS Service', () => {
    expectVerdict(judge(nodeLocalMap({ outside: SERVICE }), running()), { denied: ['corefile-loop'] });
    expectVerdict(
      judge(nodeLocalMap({ ...DIRECT, outside: SERVICE }), running(nodeLocalSet({ localip: LOCAL }))),
      {},
    );
  });

  it('denies moving health away from the probe', () => {
    const { Corefile } = nodeLocalMap().data;
    const moved = configMap({ Corefile: Corefile.replace(':8080', ':9254') });
    expectVerdict(judge(moved, running()), { denied: ['probe-target'] });
  });

  it('only warns of an address that may belong to a Service out of sight', () => {
    expectVerdict(judge(nodeLocalMap({ cluster: '198.51.100.99' }), running()), { warned: ['cluster-dns'] });
  });

  it('warns when outside names are lost', () => {
    const map = nodeLocalMap({ extra: 'hosts {\n 192.0.2.7 git.example.com\n }' });
    expect(judge(map, running()).warned).toContain('outside-dns');
  });

  it('fills no tag, and denies an unlisted image only for a named target', () => {
    expect(judge(nodeLocalSet({ image: REPOSITORY }), running()).defaults).toEqual([]);
    const images = { allow: ['mirror.test'] };
    const targets = ['coredns', 'node-local-dns'].map((name) => ({ namespace: 'kube-system', name }));
    const write = tagged('1.26.0');
    expectVerdict(judge(write, { ...running(), policy: { images } }), { warned: ['image-allowlist'] });
    expectVerdict(judge(write, { ...running(), policy: { images, targets } }), {
      denied: ['image-allowlist'],
    });
  });

  it.each([
    ['rewrite', corefile({ plugins: ['rewrite name git.example.com web.shop.svc.cluster.local'] })],
    [
      'rewrite',
      corefile({ plugins: ['rewrite name regex (.*)\\.example\\.com {1}.shop.svc.cluster.local'] }),
    ],
    ['hosts entry', corefile({ plugins: [HOSTS] })],
    ['stub zone', `${corefile()}\nexample.com:53 {\n forward . 192.0.2.53\n}\n`],
  ])('warns of a %s that it bypasses, whichever is written', (feature, text) => {
    const coredns = corednsConfigMap(text);
    const live = [deployment('1.11.3'), coredns, dnsService(SERVICE), nodeLocalSet()];
    for (const result of [judge(coredns, running()), judge(nodeLocalMap(), { live })]) {
      expectVerdict(result, { warned: ['corefile-lint'] });
      expect(result.text).toContain(`CoreDNS's ${feature} for`);
    }
    expectVerdict(judge(nodeLocalMap({ more: ['example.com'] }), { live }), {});
    expectVerdict(judge(nodeLocalMap({ outside: '__PILLAR__CLUSTER__DNS__' }), { live }), {});
  });

  it('leaves dns.expect to CoreDNS for the names that it sends on', () => {
    const policy = { dns: { expect: [{ name: 'db.example.com', forwardsTo: ['192.0.2.53'] }] } };
    expectVerdict(judge(nodeLocalMap({ more: ['example.com'] }), { ...running(), policy }), {});
    expectVerdict(judge(nodeLocalMap(), { ...running(), policy }), { warned: ['dns-expectation'] });
  });

  it("tells which questions go on to the cluster's DNS", () => {
    const world = worldOf(settingsOf(), viewOf('1.32.3', running().live));
    const ask = nodeLocalHopOf(nodeLocalInFront(world), world);
    expect(ask('web.shop.svc.cluster.local').isSentOn).toBe(true);
    expect(ask('example.com')).toMatchObject({ isSentOn: false, answer: { to: ['/etc/resolv.conf'] } });
  });
});

describe('what the cache rests on', () => {
  const upstream = named('kube-dns-upstream', dnsService('198.51.100.11'));
  const live = [...running().live, upstream];
  const changed = (edit, options) => {
    const set = nodeLocalSet(options);
    edit(set.spec.template.spec.containers[0], set.spec.template.spec);
    return judge(set, { live });
  };
  const deleting = (object, objects) =>
    evaluate(
      { writes: [], deletes: [decoded(object)], cluster: viewOf('1.32.3', objects) },
      settingsOf(),
    ).map(({ rule, severity }) => `${severity} ${rule}`);
  const kubeletAsking = (address) => configMap({ kubelet: `clusterDNS: [${address}]` }, 'kubelet-config');

  it('includes its upstream Service, while it forwards there', () => {
    const astray = { ...upstream, spec: { ...upstream.spec, selector: { app: 'none' } } };
    const direct = [...running(nodeLocalSet({ localip: LOCAL }), nodeLocalMap(DIRECT)).live, upstream];
    expectVerdict(judge(astray, { live }), { denied: ['dns-service'] });
    expect(deleting(upstream, live)).toEqual(['warn dns-removal']);
    for (const objects of [direct, [...CLUSTER, upstream]]) {
      expectVerdict(judge(astray, { live: objects }), {});
      expect(deleting(upstream, objects)).toEqual([]);
    }
  });

  it('includes the name in -upstreamsvc', () => {
    const result = changed(({ args }) => args.splice(-1, 1, 'kube-dns-upstrem'));
    expectVerdict(result, { warned: ['pod-start'] });
    expect(result.text).toContain('kube-system/kube-dns-upstrem, which does not exist');
  });

  it('includes a place to write its Corefile', () => {
    const readOnly = ({ securityContext }) => (securityContext.readOnlyRootFilesystem = true);
    expectVerdict(changed(readOnly), { denied: ['pod-start'] });
    expectVerdict(changed(readOnly, { image: `${REPOSITORY}:1.25.0-gke.1` }), { warned: ['pod-start'] });
    const inEmptyDir = (container, { volumes }) => {
      readOnly(container);
      container.args.push('-conf', '/tmp/Corefile');
      container.volumeMounts.push({ name: 'tmp', mountPath: '/tmp' });
      volumes.push({ name: 'tmp', emptyDir: {} });
    };
    expectVerdict(changed(inEmptyDir), {});
  });

  it('includes NET_ADMIN, unless it makes no interface', () => {
    const without = (...args) =>
      changed((container) =>
        Object.assign(container, { securityContext: {}, args: [...container.args, ...args] }),
      );
    expectVerdict(without(), { warned: ['pod-start'] });
    expectVerdict(without('-setupinterface=false'), {});
  });

  it('includes a resolv.conf that does not name the cache', () => {
    const asking = (dnsPolicy) => changed((_, pod) => (pod.dnsPolicy = dnsPolicy));
    expectVerdict(asking('ClusterFirstWithHostNet'), { warned: ['corefile-loop'] });
    expectVerdict(asking('ClusterFirst'), {});
  });

  it('may be deleted in silence only if pods ask the DNS Service', () => {
    expect(deleting(nodeLocalSet(), [...live, kubeletAsking(LOCAL)])).toEqual(['warn dns-removal']);
    expect(deleting(nodeLocalSet(), [...live, kubeletAsking(SERVICE)])).toEqual([]);
  });
});

describe('coredns-custom', () => {
  it('warns of a key that nothing imports', () => {
    const block = (zone) => `${zone}:53 {\n forward . 192.0.2.53\n}\n`;
    const data = { 'a.server': block('a.example'), 'typo.sever': block('b.example'), notes: '# none\n' };
    const { findings } = judge(configMap(data, 'coredns-custom'));
    expect(findings.map(({ rule, place }) => [rule, place.path])).toEqual([
      ['corefile-lint', '/data/typo.sever'],
    ]);
  });
});

describe('the path of a question', () => {
  const world = worldOf(settingsOf(), viewOf('1.32.3', running().live));
  const sight = { isKubernetesAssumed: false, isWholeCluster: true };
  const follow = (written) => {
    const query = { written, namespace: 'default', domain: 'cluster.local.', type: 'A', protocol: 'udp' };
    const [{ hops, answer }] = pathsOf(query, { ...world, ...sight });
    return [...hops.map(({ kind }) => kind), answer.plugin];
  };

  it('goes through the cache, and on to the Service only if the cache sends it there', () => {
    expect(follow('web.shop')).toEqual([
      'Network policies',
      'NodeLocal DNSCache',
      'Service',
      'CoreDNS',
      'kubernetes',
    ]);
    expect(follow('www.example.com')).toEqual(['Network policies', 'NodeLocal DNSCache', 'forward']);
  });
});
