import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { ANY_VERSION, deployment, dnsService, expectVerdict, judge, named } from '../../support/engine.js';

const policy = {
  ...ANY_VERSION,
  rules: { ...ANY_VERSION.rules, 'kubernetes-api': 'off' },
  images: { allow: ['registry.k8s.io/', 'mirror.example.com/'] },
};
const REBUILT = 'mirror.example.com/coredns/coredns:v1.11.3-corp.1';
const VERDICTS = { deny: { denied: ['pod-start'] }, warn: { warned: ['pod-start'] }, allow: {} };

const update = (image, edit, config = corednsConfigMap()) =>
  judge(deployment(image, edit), { policy, live: [deployment(image), config] });
const withContainer =
  (fields) =>
  ({ container }) =>
    Object.assign(container, fields);
const withPod =
  (fields) =>
  ({ pod }) =>
    Object.assign(pod, fields);
const withArgs =
  (args) =>
  ({ container }) =>
    container.args.push(...args);

describe('the command line', () => {
  it.each([
    ['1.11.3', ['-log'], 'deny', 'has no flag "-log"'],
    ['1.11.3', ['-dns.port 53'], 'deny', 'as two items'],
    ['1.11.3', ['serve'], 'deny', 'the argument "serve"'],
    ['1.11.3', ['-quiet', 'true'], 'deny', 'the argument "true"'],
    ['1.11.3', ['--', '-quiet'], 'deny', 'the argument "-quiet"'],
    ['1.11.3', ['-quiet=yes'], 'deny', 'true or false'],
    ['1.11.3', ['-version'], 'deny', 'prints and exits'],
    ['1.11.3', ['--plugins'], 'deny', 'prints and exits'],
    ['1.11.3', ['-pidfile'], 'deny', 'has no value'],
    ['1.11.3', ['-v=2'], 'deny', '"-v"'],
    ['1.8.4', ['-p', '53'], 'deny', '"-p"'],
    ['1.8.5', ['-p', '53', '-v', '2', '-logtostderr'], 'allow', ''],
    ['1.11.3', ['--quiet', '-version=false', '-dns.port=53', '--'], 'allow', ''],
    ['1.11.3', ['$(FLAG)', 'value'], 'allow', ''],
    ['1.11.3', ['-dns.port=70000'], 'allow', ''],
    ['1.99.0', ['-new'], 'warn', '"-new"'],
    [REBUILT, ['-log'], 'warn', 'built differently'],
  ])('of %s with %j: %s', (image, args, verdict, text) => {
    const result = update(image, withArgs(args));
    expectVerdict(result, VERDICTS[verdict]);
    expect(result.text).toContain(text);
  });

  it('needs a valid port where a block takes it', () => {
    const config = corednsConfigMap(corefile().replace('.:53', '.'));
    expect(update('1.11.3', withArgs(['-dns.port', '53/udp']), config).denied).toContain('pod-start');
  });

  it.each([
    ['1.11.3', ['/coredns'], 'allow'],
    ['1.11.3', ['/etc/coredns/start'], 'allow'],
    ['1.11.3', ['coredns'], 'deny'],
    ['1.11.3', ['/bin/sh', '-c'], 'deny'],
    [REBUILT, ['/bin/sh', '-c'], 'warn'],
    ['mirror.example.com/own/coredns:v1.11.3-corp.1', ['/bin/sh', '-c'], 'allow'],
  ])('of %s with the command %j: %s', (image, command, verdict) => {
    expectVerdict(update(image, withContainer({ command })), VERDICTS[verdict]);
  });
});

describe('the security context', () => {
  const BIND = 'NET_BIND_SERVICE';
  const DROPPED = { capabilities: { drop: ['all'] } };
  const lowPorts = (value) => ({ sysctls: [{ name: 'net.ipv4.ip_unprivileged_port_start', value }] });

  it.each([
    ['1.11.3', DROPPED, {}, 'deny'],
    ['1.11.3', DROPPED, lowPorts('0'), 'deny'],
    ['1.11.3', { capabilities: { add: [BIND], drop: [BIND] } }, {}, 'deny'],
    ['1.11.3', { capabilities: { add: [`CAP_${BIND}`], drop: ['ALL'] } }, {}, 'warn'],
    ['1.11.3', { capabilities: { add: [BIND], drop: ['ALL'] }, runAsUser: 1000 }, {}, 'allow'],
    ['1.11.3', { ...DROPPED, privileged: true }, {}, 'allow'],
    [REBUILT, DROPPED, {}, 'warn'],
    ['1.10.1', DROPPED, {}, 'warn'],
    ['1.10.1', { runAsUser: 1000 }, {}, 'warn'],
    ['1.10.1', { runAsUser: 1000 }, lowPorts('53'), 'allow'],
    ['1.10.1', { runAsUser: 1000 }, lowPorts('80'), 'deny'],
    ['1.10.1', { runAsNonRoot: true }, {}, 'deny'],
    ['1.11.3', {}, { runAsNonRoot: true }, 'deny'],
    ['1.11.3', { runAsNonRoot: false }, { runAsNonRoot: true }, 'allow'],
    ['1.11.3', { runAsNonRoot: true }, { runAsUser: 65532 }, 'allow'],
    ['1.14.7', { runAsNonRoot: true }, {}, 'allow'],
    [REBUILT, { runAsNonRoot: true }, {}, 'warn'],
    [REBUILT, { runAsNonRoot: true, runAsUser: 0 }, {}, 'deny'],
  ])('of %s with %j in a pod with %j: %s', (image, own, ofPod, verdict) => {
    const edit = ({ container, pod }) => {
      container.securityContext = own;
      pod.securityContext = ofPod;
    };
    expectVerdict(update(image, edit), VERDICTS[verdict]);
  });

  it('blames the upgrade that makes it fatal, and not a later one', () => {
    const dropping = (version) => deployment(version, withContainer({ securityContext: DROPPED }));
    const from = (version) =>
      judge(dropping('1.12.1'), { policy, live: [dropping(version), corednsConfigMap()] });
    expectVerdict(from('1.10.1'), VERDICTS.deny);
    expectVerdict(from('1.11.3'), VERDICTS.warn);
  });

  it('does not doubt an image whose pods are running', () => {
    const running = deployment(REBUILT, ({ object, container }) => {
      container.securityContext = DROPPED;
      object.metadata.generation = 1;
      object.status = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
    });
    expectVerdict(judge([running, corednsConfigMap()], { policy }), VERDICTS.allow);
  });
});

describe('the pod spec', () => {
  const noToken = withPod({ automountServiceAccountToken: false });
  const memory = (limit) => withContainer({ resources: { limits: { memory: limit } } });
  const helper =
    (list, limit) =>
    ({ pod }) =>
      (pod[list] = [
        ...(pod[list] ?? []),
        { name: 'helper', image: 'registry.k8s.io/pause:3.10', resources: { limits: { memory: limit } } },
      ]);
  const probe = (name, port) => withContainer({ [name]: { tcpSocket: { port } } });
  const projected = (parts) => {
    noToken(parts);
    parts.container.volumeMounts.push({
      name: 'token',
      mountPath: '/var/run/secrets/kubernetes.io/serviceaccount',
    });
    parts.pod.volumes.push({ name: 'token', projected: { sources: [{ serviceAccountToken: {} }] } });
  };

  it.each([
    ['no token', noToken, 'deny', 'automountServiceAccountToken'],
    ['a projected token', projected, 'allow', ''],
    ['170m of memory', memory('170m'), 'deny', 'write 170Mi'],
    ['170 bytes of memory', memory(170), 'deny', 'write 170Mi'],
    ['170Ki of memory', memory('170Ki'), 'deny', 'limit of 170Ki'],
    ['4Mi of memory', memory('4Mi'), 'deny', 'cannot start'],
    ['4Mi for a sidecar', helper('containers', '4Mi'), 'warn', 'may not start'],
    ['4Mi for an init container', helper('initContainers', '4Mi'), 'warn', 'may not start'],
    ['20m for a sidecar', helper('containers', '20m'), 'deny', 'write 20Mi'],
    ...['170M', '0.1Gi', '17e7', '107374182400m', 0].map((limit) => [
      `the limit ${limit}`,
      memory(limit),
      'allow',
      '',
    ]),
    ['a readiness probe on no port', probe('readinessProbe', 'gone'), 'deny', 'never become ready'],
    ['a liveness probe on no port', probe('livenessProbe', 'gone'), 'warn', 'never runs'],
    ['a probe on a named port', probe('readinessProbe', 'dns-tcp'), 'allow', ''],
    [
      'an absent ConfigMap',
      ({ pod }) => (pod.volumes[0].configMap.name = 'coredsn'),
      'warn',
      'does not exist',
    ],
  ])('with %s', (_name, edit, verdict, text) => {
    const result = update('1.11.3', edit);
    expectVerdict(result, VERDICTS[verdict]);
    expect(result.text).toContain(text);
  });

  it('needs no token with a kubeconfig', () => {
    const config = corednsConfigMap(corefile({ kubernetes: ['kubeconfig /etc/coredns/kubeconfig'] }));
    config.data.kubeconfig = 'apiVersion: v1';
    expect(update('1.11.3', noToken, config).text).not.toContain('pod-start');
  });

  it('warns of a move to the default account, unless the cluster was asked', () => {
    const write = deployment('1.11.3', withPod({ serviceAccountName: undefined }));
    const live = [deployment('1.11.3'), corednsConfigMap()];
    expectVerdict(judge(write, { live }), { warned: ['service-account-rbac'] });
    const refusedAccess = new Map([['kube-system/default', new Set()]]);
    expectVerdict(judge(write, { live, view: { refusedAccess } }), {});
  });

  it('expects k3s to add NodeHosts, and nobody else', () => {
    const write = deployment('1.11.3', ({ pod }) =>
      pod.volumes[0].configMap.items.push({ key: 'NodeHosts', path: 'NodeHosts' }),
    );
    const on = (kubernetes) =>
      judge(
        [
          write,
          corednsConfigMap(corefile({ plugins: ['hosts /etc/coredns/NodeHosts {', 'fallthrough', '}'] })),
        ],
        { policy, kubernetes },
      );
    expectVerdict(on('1.32.3+k3s1'), {});
    expectVerdict(on('1.32.3'), { warned: ['corefile-mount'] });
  });
});

describe('other programs than CoreDNS', () => {
  const shell = { exec: { command: ['sh', '-c', 'true'] } };
  it.each([
    ['1.11.3', { readinessProbe: shell }, 'deny', `readinessProbe's command "sh" is not found`],
    ['1.11.3', { livenessProbe: shell }, 'warn', 'Use httpGet'],
    ['1.11.3', { lifecycle: { postStart: shell } }, 'deny', 'Remove the hook'],
    ['1.11.3', { lifecycle: { preStop: shell } }, 'allow', ''],
    ['1.11.3', { readinessProbe: { grpc: { port: 8181 } } }, 'deny', "gRPC's health service"],
    ['1.11.3', { readinessProbe: { exec: { command: ['/coredns', '-version'] } } }, 'allow', ''],
    ['1.11.3', { readinessProbe: { exec: { command: ['/etc/coredns/probe'] } } }, 'allow', ''],
    [REBUILT, { readinessProbe: shell }, 'warn', 'built differently'],
    ['mirror.example.com/own/coredns:v1.11.3-corp.1', { readinessProbe: shell }, 'allow', ''],
  ])('in %s with %j: %s', (image, fields, verdict, text) => {
    const result = update(image, withContainer(fields));
    expectVerdict(result, VERDICTS[verdict]);
    expect(result.text).toContain(text);
  });

  it.each([
    ['registry.k8s.io/coredns/coredns:v1.11.3', {}, 'deny'],
    ['registry.k8s.io/busybox:1', {}, 'allow'],
    ['registry.k8s.io/busybox:1', { runAsUser: 0 }, 'deny'],
    ['registry.k8s.io/busybox:1', { runAsUser: 0, runAsNonRoot: false }, 'allow'],
  ])('in an init container of %s with %j: %s', (image, securityContext, verdict) => {
    const fields = {
      securityContext: { runAsNonRoot: true, runAsUser: 1000 },
      initContainers: [{ name: 'wait', image, command: ['sleep', '1'], securityContext }],
    };
    expectVerdict(update('1.11.3', withPod(fields)), VERDICTS[verdict]);
  });
});

describe("the Corefile's mode", () => {
  const withMode =
    (defaultMode, securityContext) =>
    ({ pod }) => {
      pod.volumes[0].configMap.defaultMode = defaultMode;
      pod.securityContext = securityContext;
    };

  it.each([
    ['1.11.3', 0o400, {}, 'deny'],
    ['1.11.3', 0o440, {}, 'deny'],
    ['1.11.3', 0o440, { runAsUser: 1000, runAsGroup: 1000 }, 'deny'],
    ['1.11.3', 0o440, { runAsUser: 1000 }, 'allow'],
    ['1.11.3', 0o440, { supplementalGroups: [0] }, 'allow'],
    ['1.11.3', 0o400, { fsGroup: 1 }, 'allow'],
    ['1.11.3', 0o400, { runAsUser: 0 }, 'allow'],
    ['1.11.3', 0o444, {}, 'allow'],
    ['1.10.1', 0o400, {}, 'allow'],
    [REBUILT, 0o400, {}, 'warn'],
  ])('for %s at %d with %j: %s', (image, mode, context, verdict) => {
    expectVerdict(update(image, withMode(mode, context)), VERDICTS[verdict]);
  });

  it('denies the upgrade that makes it unreadable', () => {
    const live = [deployment('1.10.1', withMode(0o600)), corednsConfigMap()];
    const result = judge(deployment('1.11.3', withMode(0o600)), { policy, live });
    expectVerdict(result, VERDICTS.deny);
    expect(result.text).toContain('runs as user 65532 and cannot read /etc/coredns/Corefile');
  });
});

describe('the environment', () => {
  const fromKey = (key, optional) => ({ valueFrom: { configMapKeyRef: { name: 'coredns', key, optional } } });
  it.each([
    ['1.11.3', 'GOMEMLIMIT', { value: '161Mi' }, 'deny', 'such as 161MiB'],
    ['1.11.3', 'GOMEMLIMIT', { value: '161MiB' }, 'allow', ''],
    ['1.11.3', 'GOMEMLIMIT', { value: 'off' }, 'allow', ''],
    ['1.11.3', 'GOMEMLIMIT', { valueFrom: { resourceFieldRef: {} } }, 'allow', ''],
    ['1.8.4', 'GOMEMLIMIT', { value: '161Mi' }, 'allow', ''],
    ['1.11.3', 'KUBERNETES_SERVICE_HOST', { value: 'kubernetes.default.svc' }, 'warn', 'give an address'],
    ['1.11.3', 'KUBERNETES_SERVICE_HOST', { value: 'api.example.com' }, 'allow', ''],
    ['1.11.3', 'UPSTREAM', fromKey('upstream'), 'warn', 'the key "upstream"'],
    ['1.11.3', 'UPSTREAM', fromKey('upstream', true), 'allow', ''],
  ])('of %s with %s from %j: %s', (image, name, source, verdict, text) => {
    const result = update(image, withContainer({ env: [{ name, ...source }] }));
    expectVerdict(result, VERDICTS[verdict]);
    expect(result.text).toContain(text);
  });
});

describe("the pod's own settings", () => {
  it.each([
    ['net.core.somaxconn', 'warn'],
    ['net/ipv4/tcp_syncookies', 'allow'],
    ['net.ipv4.tcp_notsent_lowat', 'allow'],
    ['net.ipv4.tcp_slow_start_after_idle', 'allow'],
  ])('with the sysctl %s: %s', (name, verdict) => {
    const securityContext = { sysctls: [{ name, value: '1' }] };
    expectVerdict(update('1.11.3', withPod({ securityContext })), VERDICTS[verdict]);
  });

  it.each([
    ['1.33.0', 'warn'],
    ['1.34.0', 'deny'],
  ])('with a memory limit of 170m on Kubernetes %s: %s', (kubernetes, verdict) => {
    const write = deployment('1.11.3', withPod({ resources: { limits: { memory: '170m' } } }));
    expectVerdict(judge(write, { policy, kubernetes }), VERDICTS[verdict]);
  });

  it('may mount the root CA, which every namespace has', () => {
    const mountCa = ({ pod, container }) => {
      pod.volumes.push({ name: 'ca', configMap: { name: 'kube-root-ca.crt' } });
      container.volumeMounts.push({ name: 'ca', mountPath: '/etc/ca' });
    };
    expectVerdict(update('1.11.3', mountCa), {});
  });
});

describe('dnsPolicy', () => {
  const ADDRESS = '198.51.100.10';
  const service = dnsService(ADDRESS);
  const loops = (fields, others = [service], config = corednsConfigMap()) =>
    judge(deployment('1.11.3', withPod(fields)), { live: [deployment('1.11.3'), config, ...others] })
      .findings.filter(({ rule }) => rule === 'corefile-loop')
      .map(({ severity, place }) => `${severity} ${place.path.split('/').at(-1)}`);
  const CLUSTER_FIRST = { dnsPolicy: 'ClusterFirst' };
  const asking = (...nameservers) => ({ dnsPolicy: 'None', dnsConfig: { nameservers } });

  it.each([
    [CLUSTER_FIRST, ['deny dnsPolicy']],
    [{ dnsPolicy: undefined }, ['deny dnsPolicy']],
    [{ dnsPolicy: 'ClusterFirstWithHostNet', hostNetwork: true }, ['deny dnsPolicy']],
    [{ ...CLUSTER_FIRST, hostNetwork: true }, []],
    [asking(ADDRESS), ['deny dnsConfig']],
    [asking('192.0.2.1', ADDRESS), ['deny dnsConfig']],
    [asking('192.0.2.1'), []],
  ])('%j gives %j', (fields, expected) => {
    expect(loops(fields)).toEqual(expected);
  });

  it('decides by the label with no Service in sight, and needs no address', () => {
    expect(loops(CLUSTER_FIRST, [])).toEqual(['deny dnsPolicy']);
    expect(loops(CLUSTER_FIRST, [{ ...service, spec: { ...service.spec, clusterIP: undefined } }])).toEqual([
      'deny dnsPolicy',
    ]);
  });

  it('is no loop behind another Service, or with upstreams of its own', () => {
    const elsewhere = { ...service, spec: { ...service.spec, selector: { app: 'other' } } };
    expect(loops(CLUSTER_FIRST, [elsewhere, named('public-dns', dnsService('198.51.100.99'))])).toEqual([]);
    expect(
      loops(CLUSTER_FIRST, [service], corednsConfigMap(corefile().replace('/etc/resolv.conf', '192.0.2.1'))),
    ).toEqual([]);
  });

  it('denies the Corefile that closes the loop', () => {
    const live = [
      deployment('1.11.3', withPod(CLUSTER_FIRST)),
      corednsConfigMap(corefile().replace('/etc/resolv.conf', '192.0.2.1')),
      service,
    ];
    const { denied, text } = judge(corednsConfigMap(), { live });
    expect(denied).toEqual(['corefile-loop']);
    expect(text).toContain('Set "dnsPolicy: Default"');
  });
});
