import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { deployment, dnsService, expectVerdict, judge, named } from '../../support/engine.js';

const config = (...plugins) => corednsConfigMap(corefile({ plugins }));
const withPod = (edit, image = '1.11.3') => deployment(image, edit);
const BOGUS = { denied: ['corefile-syntax'] };
const UNMOUNTED = { denied: ['corefile-mount'] };

describe('finding the Corefile', () => {
  it.each([
    ['--conf=PATH', ({ container }) => (container.args = ['--conf=/etc/coredns/Corefile'])],
    ['the last of two flags', ({ container }) => container.args.unshift('-conf', '/other')],
    [
      'a relative path',
      ({ container }) =>
        Object.assign(container, { workingDir: '/etc', args: ['-conf', 'coredns/Corefile'] }),
    ],
    [
      'the working directory alone',
      ({ container }) => Object.assign(container, { workingDir: '/etc/coredns', args: [] }),
    ],
    [
      'a variable',
      ({ container }) =>
        Object.assign(container, {
          env: [{ name: 'D', value: '/etc/coredns' }],
          args: ['-conf', '$(D)/Corefile'],
        }),
    ],
    [
      'a wrapper',
      ({ container }) =>
        Object.assign(container, { command: ['/etc/coredns/start', 'exec coredns -conf "$F"'], args: [] }),
    ],
    [
      'a subPath',
      ({ container }) =>
        Object.assign(container.volumeMounts[0], { mountPath: '/etc/coredns/Corefile', subPath: 'Corefile' }),
    ],
    [
      'a nested item',
      ({ container, pod }) => {
        pod.volumes[0].configMap.items[0].path = 'conf/main';
        container.args[1] = '/etc/coredns/conf/main';
      },
    ],
    [
      'a projected volume',
      ({ pod }) =>
        (pod.volumes = [
          {
            name: 'config-volume',
            projected: { sources: [{ secret: { name: 's' } }, { configMap: { name: 'coredns' } }] },
          },
        ]),
    ],
  ])('follows %s', (_, edit) => {
    expectVerdict(judge([withPod(edit), config()]), {});
    expectVerdict(judge([withPod(edit), config('bogus')]), BOGUS);
  });

  it('reads binaryData', () => {
    const binaryData = { Corefile: Buffer.from(corefile({ plugins: ['bogus'] })).toString('base64') };
    expectVerdict(judge({ ...config(), data: null, binaryData }, { live: [withPod()] }), BOGUS);
  });

  it.each(['1.11.3', 'm.test/coredns:v1.11.3'])(
    'denies a -conf that misses the mounted Corefile on %s',
    (image) => {
      const write = withPod(({ container }) => (container.args[1] = '/etc/dns/Corefile'), image);
      expectVerdict(judge(write, { live: [config()] }), UNMOUNTED);
    },
  );

  it('allows that a custom image holds its own Corefile', () => {
    const bare = (image) => withPod(({ container }) => (container.volumeMounts = []), image);
    expectVerdict(judge(bare('m.test/coredns:v1.11.3'), { policy: { images: { custom: true } } }), {});
    expectVerdict(judge(bare('1.11.3')), UNMOUNTED);
  });

  it('denies removing -conf, and only warns where there never was one', () => {
    const write = withPod(({ container }) => (container.args = []));
    expectVerdict(judge(write, { live: [withPod(), config()] }), UNMOUNTED);
    expectVerdict(judge(write, { live: [config()] }), { warned: ['corefile-mount'] });
  });

  it('never denies for a ConfigMap that does not exist yet, or cannot be read', () => {
    expectVerdict(judge(withPod()), {});
    const view = { unread: new Map([['ConfigMap/kube-system/coredns', 'forbidden']]) };
    expectVerdict(judge(withPod(), { view }), { warned: ['corefile-mount'] });
  });

  it('denies removing a key that the volume lists', () => {
    const live = withPod(({ pod }) =>
      pod.volumes[0].configMap.items.push({ key: 'NodeHosts', path: 'NodeHosts' }),
    );
    const full = corednsConfigMap({ Corefile: corefile(), NodeHosts: '' });
    expectVerdict(judge(config(), { live: [live, full] }), UNMOUNTED);
    expect(judge(corednsConfigMap({ corefile: corefile() }), { live: [withPod(), config()] }).denied).toEqual(
      ['corefile-mount'],
    );
  });

  it('checks a mounted ConfigMap whatever its name', () => {
    const write = withPod(({ pod }) => (pod.volumes[0].configMap.name = 'coredns-5f7c'));
    expectVerdict(judge(write, { live: [named('coredns-5f7c', config('bogus'))] }), BOGUS);
  });
});

describe('imports', () => {
  const mounting = (volume) =>
    withPod(({ container, pod }) => {
      container.volumeMounts.push({ name: 'custom', mountPath: '/etc/coredns/custom' });
      pod.volumes.push({ name: 'custom', ...volume });
    });
  const withCustom = mounting({ configMap: { name: 'coredns-custom', optional: true } });
  const custom = (data) => named('coredns-custom', corednsConfigMap(data));
  const main = config('import custom/*.override');

  it('names the ConfigMap, key and line', () => {
    const { text, findings } = judge(custom({ 'a.override': 'log\nbogus\n', unread: 'junk {' }), {
      live: [withCustom, main],
    });
    expect(text).toMatch(/^\[corefile-syntax\] a\.override:2: .*\(ConfigMap kube-system\/coredns-custom\)$/);
    expect(findings[0].place).toMatchObject({ path: '/data/a.override', line: 2 });
  });

  it('judges the main Corefile with what it imports', () => {
    const write = config('hosts {', 'fallthrough', '}', 'import custom/*.override');
    const result = judge(write, {
      live: [withCustom, main, custom({ 'a.override': 'hosts {\nfallthrough\n}' })],
    });
    expectVerdict(result, BOGUS);
    expect(result.findings[0].place.object.name).toBe('coredns');
  });

  it('judges coredns-custom alone by the convention for its keys', () => {
    expectVerdict(judge(custom({ 'a.override': 'log', 'b.server': 'b.test {\nforward . 192.0.2.1\n}' })), {});
    expectVerdict(judge(custom({ 'b.server': 'b.test {\nfoward . 192.0.2.1\n}' })), BOGUS);
  });

  it('reads a key named __proto__', () => {
    const write = custom(JSON.parse('{"__proto__": "bogus"}'));
    expectVerdict(
      judge(write, {
        live: [withCustom, config('import custom/__proto__'), custom(JSON.parse('{"__proto__": "log"}'))],
      }),
      BOGUS,
    );
  });

  it('denies an import of nothing, but not of what it cannot see', () => {
    expectVerdict(judge(config('import missing'), { live: [withPod()] }), UNMOUNTED);
    expect(judge(config('import custom/a'), { live: [mounting({ secret: {} })] }).denied).toEqual([]);
    expect(judge(config('import custom/a'), { live: [withCustom] }).denied).toEqual([]);
  });

  it('knows that a bare * matches the kubelet’s own directory', () => {
    expect(
      judge(config('import custom/*'), { live: [withCustom, custom({ a: 'log' })] }).denied,
    ).toHaveLength(1);
  });
});

describe('variables', () => {
  const write = corednsConfigMap(corefile().replace('/etc/resolv.conf', '{$UP}'));

  it.each([
    [{ env: [{ name: 'UP', value: '192.0.2.1' }] }, []],
    [{ env: [{ name: 'UP', value: '192.0.2.256' }] }, ['corefile-syntax']],
    [
      {
        env: [
          { name: 'A', value: '127.0.0.1' },
          { name: 'UP', value: '$(A)' },
        ],
      },
      ['corefile-loop'],
    ],
    [{}, ['corefile-syntax']],
    [{ env: [{ name: 'UP', valueFrom: { secretKeyRef: {} } }] }, []],
    [{ envFrom: [{ secretRef: {} }] }, []],
  ])('with %j, is denied by %j', (fields, denied) => {
    expect(
      judge(write, { live: [withPod(({ container }) => Object.assign(container, fields))] }).denied,
    ).toEqual(denied);
  });
});

describe('corefile-loop', () => {
  const live = [withPod(), dnsService()];
  const verdict = (blocks) => judge(corednsConfigMap(corefile() + blocks.replaceAll('; ', '\n')), { live });

  it.each([
    'a.test {; forward . 198.51.100.10; }',
    'a.test {; forward . 192.0.2.1 dns://127.0.0.1:53; }',
    'a.test {; forward . [0:0::1]:53; }',
    '.:5353 {; forward b.test 127.0.0.1:5353; }',
    'a.test {; rewrite name x.a.test y.a.test; forward . 127.0.0.1; }',
    'a.test {; forward . 127.0.0.1:5353; }; a.test:5353 {; forward . 127.0.0.1; }',
  ])('denies %s', (blocks) => {
    expectVerdict(verdict(blocks), { denied: ['corefile-loop'] });
  });

  it.each([
    'a.test {; forward . 127.0.0.1:8053; }',
    'a.test {; forward . 198.51.100.11; }',
    'a.test {; forward . tls://127.0.0.1; }',
    '.:5353 {; forward . 127.0.0.1:53; }',
    'a.test {; rewrite name suffix a.test svc.cluster.local; forward . 198.51.100.10; }',
    'a.test:5353 {; bind 127.0.0.2; forward . 127.0.0.1:5353; }',
    'a.test {; template ANY ANY {; rcode NXDOMAIN; }; forward . 127.0.0.1; }',
  ])('admits %s', (blocks) => {
    expect(verdict(blocks).findings.filter(({ rule }) => rule === 'corefile-loop')).toEqual([]);
  });

  it("only warns where the zone's own name alone escapes the rewrite", () => {
    const blocks = 'a.test {; rewrite name suffix .a.test .svc.cluster.local; forward . 198.51.100.10; }';
    const loops = verdict(blocks).findings.filter(({ rule }) => rule === 'corefile-loop');
    expect(loops).toMatchObject([{ severity: 'warn', message: expect.stringContaining('"a.test." itself') }]);
  });

  it('only warns of a standby upstream', () => {
    expectVerdict(verdict('a.test {; forward . 192.0.2.1 127.0.0.1 {; policy sequential; }; }'), {
      warned: ['corefile-loop'],
    });
  });
});

describe('cluster-dns', () => {
  const without = (extra = '') =>
    corednsConfigMap(`.:53 {\nhealth\nready\n${extra}\nforward . /etc/resolv.conf\n}\n`);

  it('denies removing the plugin, and warns where it never was', () => {
    expect(judge(without(), { live: [withPod(), config()] }).denied).toEqual(['cluster-dns']);
    expect(judge(without(), { live: [config()] }).denied).toEqual(['cluster-dns']);
    expectVerdict(judge(without('log'), { live: [withPod(), without()] }), { warned: ['cluster-dns'] });
  });

  it('denies an empty Corefile, which starts', () => {
    expect(judge(corednsConfigMap(''), { live: [withPod(), config()] }).denied).toContain('cluster-dns');
  });

  it('accepts kubernetai in a custom image', () => {
    const policy = { corefile: { extraPlugins: ['kubernetai'] } };
    expect(
      judge(without('kubernetai cluster.local'), { policy, live: [withPod(), config()] }).denied,
    ).toEqual([]);
  });
});

describe('probe-target', () => {
  it.each([
    [':8080', { warned: ['probe-target'] }],
    ['0.0.0.0:8181', { warned: ['probe-target'] }],
    ['localhost:8080', {}],
  ])('holds "prometheus %s" against the ports that are probed', (address, verdict) => {
    const write = corednsConfigMap(corefile().replace(/prometheus.*/, `prometheus ${address}`));
    expectVerdict(judge(write, { live: [withPod(), config()] }), verdict);
  });

  const probing = (probe, edit = () => {}) =>
    withPod((parts) => {
      parts.container.ports.push({ name: 'ready', containerPort: 8181 });
      parts.container.readinessProbe = probe;
      edit(parts);
    });

  it.each([
    [{ httpGet: { path: '/ready', port: 'ready' } }, []],
    [{ httpGet: { path: 'ready?x=1', port: 8181 } }, []],
    [{ httpGet: { path: '/metrics', port: 9153 } }, []],
    [{ tcpSocket: { port: 53 } }, []],
    [{ exec: { command: ['/coredns', '-version'] } }, []],
    [{ httpGet: { path: '/health', port: 'ready' } }, ['probe-target']],
    [{ httpGet: { path: '/ready', port: 8182 } }, ['probe-target']],
    [{ tcpSocket: { port: 5353 } }, ['probe-target']],
  ])('%j is denied by %j', (probe, denied) => {
    expectVerdict(judge(probing(probe), { live: [config()] }), { denied });
  });

  it('knows that the kubelet cannot reach localhost', () => {
    const write = corednsConfigMap(corefile().replace('ready', 'ready localhost:8181'));
    expectVerdict(judge(write, { live: [withPod()] }), { denied: ['probe-target'] });
  });

  it('only warns where a sidecar may answer', () => {
    const write = probing({ tcpSocket: { port: 15021 } }, ({ pod }) =>
      pod.containers.push({ name: 'side', image: 'a.b/c:1' }),
    );
    expectVerdict(judge(write, { live: [config()] }), { warned: ['probe-target'] });
  });
});

describe('corefile-lint', () => {
  it.each([
    [
      config('hosts {', '192.0.2.1 a.test', '}'),
      [config('hosts {', '}')],
      'hosts has no "fallthrough"',
      ['cluster-dns'],
    ],
    [corednsConfigMap(corefile().replace('cache 30', 'cache 30s')), [], '30s'],
    [
      config(),
      [corednsConfigMap(`${corefile()}corp.test {\nforward . 192.0.2.1\n}`)],
      'drops the zone "corp.test."',
      [],
      ['lost-settings'],
    ],
    [config(), [dnsService('198.51.100.10', 5353)], 'port 5353', ['cluster-dns'], ['dns-service']],
  ])('warns in case %#', (write, live, text, others = [], later = []) => {
    const result = judge(write, { live: [withPod(), ...live] });
    expectVerdict(result, { warned: [...others, 'corefile-lint', ...later] });
    expect(result.text).toContain(text);
  });

  it('leaves hosts alone when it has a zone of its own', () => {
    expectVerdict(judge(config('hosts /etc/hosts a.test'), { live: [withPod()] }), {});
  });
});
