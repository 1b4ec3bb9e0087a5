import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { nodeLocalHopOf, nodeLocalInFront } from '../../../src/model/node-local/questions.js';
import { dnsServers } from '../../../src/model/server.js';
import { worldOf } from '../../../src/model/world.js';
import { pathsOf } from '../../../src/model/path/hops.js';
import { podsInSight } from '../../../src/model/path/servers.js';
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

function cacheMap({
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

function cacheSet({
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
const running = (set = cacheSet(), map = cacheMap()) => ({ live: [...CLUSTER, set, map] });
const tagged = (tag) => cacheSet({ image: `${REPOSITORY}:${tag}` });
const HOSTS = 'hosts {\n 192.0.2.7 git.example.com\n fallthrough\n }';
const DIRECT = { bind: LOCAL, cluster: SERVICE, outside: '/etc/resolv.conf' };

describe('NodeLocal DNSCache', () => {
  const [local, server] = ['__PILLAR__LOCAL__DNS__', '__PILLAR__DNS__SERVER__'];
  it.each([
    [
      'Kubernetes, before its installer has run',
      cacheSet({ localip: `${local},${server}` }),
      cacheMap({ domain: '__PILLAR__DNS__DOMAIN__', bind: `${local} ${server}`, health: local }),
    ],
    ['Kubernetes with iptables', cacheSet(), cacheMap()],
    [
      'Kubernetes with IPVS',
      cacheSet({ localip: LOCAL }),
      cacheMap({ bind: `${LOCAL} ${server}`, cluster: SERVICE }),
    ],
    ['Kubespray', cacheSet({ name: 'nodelocaldns', localip: LOCAL, label: 'kube-dns' }), cacheMap(DIRECT)],
    ['RKE2', cacheSet({ image: 'rancher/hardened-dns-node-cache:1.26.0-build20250611' }), cacheMap()],
    [
      'kOps',
      cacheSet({ args: [`-localip=${LOCAL}`, '-conf=/etc/Corefile', '-upstreamsvc=kube-dns-upstream'] }),
      cacheMap({ bind: LOCAL }),
    ],
  ])('passes in the layout of %s', (_name, set, map) => {
    for (const write of [[set, map], [set], [map]]) {
      for (const options of [{}, { live: CLUSTER }, running(set, map)])
        expectVerdict(judge(write, options), {});
    }
    const world = worldOf(settingsOf(), viewOf('1.32.3', running(set, map).live));
    expect(dnsServers(world).map(({ workload }) => workload.name)).toEqual(['coredns']);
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
    const map = cacheMap({ extra });
    if (extra.startsWith('errors'))
      map.data.Corefile = map.data.Corefile.replace('.:53 {\n errors', '.:53 {');
    expectVerdict(judge(map, running(tagged(tag))), verdict);
  });

  it('denies an image that lacks a plugin in use, and names the release that has it', () => {
    const result = judge(tagged('1.16.0'), running(cacheSet(), cacheMap({ extra: HOSTS })));
    expectVerdict(result, { denied: ['corefile-version'] });
    expect(result.text).toContain('needs node-cache 1.17.0');
  });

  it('judges its ConfigMap alone', () => {
    expectVerdict(judge(cacheMap({ extra: 'forwrd . 192.0.2.1' })), { denied: ['corefile-syntax'] });
  });

  it('finds the Corefile as node-cache does', () => {
    expectVerdict(judge(cacheSet({ path: 'Corefile' }), running()), { denied: ['corefile-mount'] });
    const direct = cacheSet({
      path: 'Corefile',
      args: ['-localip', LOCAL, '-conf', '/etc/coredns/Corefile'],
    });
    const unfilled = judge(cacheMap({ bind: LOCAL }), running(direct, cacheMap(DIRECT)));
    expectVerdict(unfilled, { denied: ['corefile-version'] });
    expect(unfilled.text).toContain('__PILLAR__CLUSTER__DNS__');
  });

  it('doubts an address that node-cache does not add', () => {
    expectVerdict(judge(cacheSet({ localip: LOCAL }), running()), { warned: ['corefile-syntax'] });
  });

  it.each([
    ['a mistyped domain', { domain: 'cluster.locl' }],
    ['a domain that no installer filled', { domain: '__PILLAR__DNS__DOMAIN__' }],
    ["the node's resolvers", { cluster: '/etc/resolv.conf' }],
    ['an address that it binds itself', { cluster: SERVICE }],
  ])('denies losing Service names to %s', (_name, change) => {
    expect(judge(cacheMap(change), running()).denied).toContain('cluster-dns');
  });

  it('denies a forward to an address that it binds, and no other to the DNS Service', () => {
    expectVerdict(judge(cacheMap({ outside: SERVICE }), running()), { denied: ['corefile-loop'] });
    expectVerdict(
      judge(cacheMap({ ...DIRECT, outside: SERVICE }), running(cacheSet({ localip: LOCAL }))),
      {},
    );
  });

  it('denies moving health away from the probe', () => {
    const { Corefile } = cacheMap().data;
    const moved = configMap({ Corefile: Corefile.replace(':8080', ':9254') });
    expectVerdict(judge(moved, running()), { denied: ['probe-target'] });
  });

  it('only warns of an address that may belong to a Service out of sight', () => {
    expectVerdict(judge(cacheMap({ cluster: '198.51.100.99' }), running()), { warned: ['cluster-dns'] });
  });

  it('warns when outside names are lost', () => {
    const map = cacheMap({ extra: 'hosts {\n 192.0.2.7 git.example.com\n }' });
    expect(judge(map, running()).warned).toContain('outside-dns');
  });

  it('fills no tag, and denies an unlisted image only for a named target', () => {
    expect(judge(cacheSet({ image: REPOSITORY }), running()).defaults).toEqual([]);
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
    const live = [deployment('1.11.3'), coredns, dnsService(SERVICE), cacheSet()];
    for (const result of [judge(coredns, running()), judge(cacheMap(), { live })]) {
      expectVerdict(result, { warned: ['corefile-lint'] });
      expect(result.text).toContain(`CoreDNS's ${feature} for`);
    }
    expectVerdict(judge(cacheMap({ more: ['example.com'] }), { live }), {});
    expectVerdict(judge(cacheMap({ outside: '__PILLAR__CLUSTER__DNS__' }), { live }), {});
  });

  it('leaves dns.expect to CoreDNS for the names that it sends on', () => {
    const policy = { dns: { expect: [{ name: 'db.example.com', forwardsTo: ['192.0.2.53'] }] } };
    expectVerdict(judge(cacheMap({ more: ['example.com'] }), { ...running(), policy }), {});
    expectVerdict(judge(cacheMap(), { ...running(), policy }), { warned: ['dns-expectation'] });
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
    const set = cacheSet(options);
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
    const direct = [...running(cacheSet({ localip: LOCAL }), cacheMap(DIRECT)).live, upstream];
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
    expect(deleting(cacheSet(), [...live, kubeletAsking(LOCAL)])).toEqual(['warn dns-removal']);
    expect(deleting(cacheSet(), [...live, kubeletAsking(SERVICE)])).toEqual([]);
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
    const [{ hops, answer }] = pathsOf(query, podsInSight(world, sight), world, sight);
    return [...hops.map(({ kind }) => kind), answer.plugin];
  };

  it('goes through the cache, and on to the Service only if the cache sends it there', () => {
    expect(follow('web.shop')).toEqual(['NodeLocal DNSCache', 'Service', 'CoreDNS', 'kubernetes']);
    expect(follow('www.example.com')).toEqual(['NodeLocal DNSCache', 'forward']);
  });
});
