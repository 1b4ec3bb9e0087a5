import { describe, expect, it } from 'vitest';
import { corednsConfigMap, kubeadmConfigMap } from '../../../scripts/lab/objects.js';
import { ANY_VERSION, deployment, DIGEST, expectVerdict, judge } from '../../support/engine.js';

const MIRROR = { images: { allow: ['mirror.example.com/k8s/'] } };
const MIRRORED = 'mirror.example.com/k8s/coredns:v1.11.3';

describe('version-match', () => {
  it('says what was found, what is accepted and the fix', () => {
    expect(judge(deployment('1.13.1')).text).toBe(
      '[version-match] CoreDNS 1.13.1 does not match Kubernetes v1.32.3, which takes 1.11.3 or a later 1.11.x. ' +
        'Use registry.k8s.io/coredns/coredns:v1.11.3, leave the tag empty, or widen version.allow. ' +
        'To accept every later release, set version.match: newer. In an emergency, use break-glass.',
    );
  });

  it.each([
    ['m.test/coredns:v1.9.4-6', 'm.test/coredns:v1.9.4-7'],
    ['1.9.4', MIRRORED.replace('1.11.3', '1.9.4')],
    [`m.test/coredns@${DIGEST}`, `mirror.example.com/k8s/coredns@${DIGEST}`],
  ])('inherits the version of %s in %s', (running, written) => {
    const { findings, text } = judge(deployment(written), { live: [deployment(running)] });
    expect(findings).toMatchObject([{ rule: 'version-match', severity: 'warn', introduced: false }]);
    expect(text).not.toContain('break-glass');
  });

  it('inherits neither another version, nor a place on the allowlist', () => {
    const live = [deployment('m.test/coredns:v1.9.4')];
    expect(judge(deployment('m.test/coredns:v1.10.1'), { live }).denied).toEqual(['version-match']);
    expect(judge(deployment('1.9.4'), { live, policy: MIRROR }).denied).toEqual(['image-allowlist']);
  });

  it('and kubernetes-api inherit by version alike', () => {
    const options = { kubernetes: '1.20.3', live: [deployment('1.11.3')] };
    expectVerdict(judge(deployment(MIRRORED), options), { warned: ['version-match', 'kubernetes-api'] });
  });

  it.each(['coredns/coredns:latest', `coredns/coredns@${DIGEST}`, 'm.test/coredns:1.11'])(
    'finds no version in %s',
    (image) => {
      expectVerdict(judge(deployment(image), { policy: ANY_VERSION }), { denied: ['version-match'] });
    },
  );

  it('takes the version of a bare digest from the allowlist', () => {
    const policy = (tag) => ({ images: { allow: [`m.test/coredns:${tag}@${DIGEST}`] } });
    const write = deployment(`m.test/coredns@${DIGEST}`);
    expect(judge(write, { policy: policy('v1.11.3') }).denied).toEqual([]);
    expect(judge(write, { policy: policy('v1.13.1') }).denied).toEqual(['version-match']);
  });

  it("takes GKE's own builds as they come, and holds others there to kubeadm's table", () => {
    const on = (image) => judge(deployment(image), { kubernetes: 'v1.36.1-gke.1200' }).denied;
    expect([on('gke.gcr.io/coredns:v1.12.1-gke.3'), on('1.12.1')]).toEqual([[], ['version-match']]);
  });

  it('follows the severity in the policy', () => {
    const withSeverity = (severity) =>
      judge(deployment('1.13.1'), { policy: { rules: { 'version-match': severity } } });
    expectVerdict(withSeverity('warn'), { warned: ['version-match'] });
    expectVerdict(withSeverity('off'), {});
  });
});

describe('image-reference', () => {
  it.each([
    ['registry.k8s.io/coredns/coredns:1.11.3', 'Use registry.k8s.io/coredns/coredns:v1.11.3.'],
    ['registry.k8s.io/coredns:v1.11.3', 'Use registry.k8s.io/coredns/coredns:v1.11.3.'],
    ['coredns/coredns:v1.11.3', 'Use coredns/coredns:1.11.3.'],
    ['coredns:1.11.3', 'Use coredns/coredns:1.11.3.'],
    ['m.test/CoreDNS:v1.11.3', 'not a valid reference'],
  ])('refuses %s', (image, advice) => {
    const result = judge(deployment(image));
    expectVerdict(result, { denied: ['image-reference'] });
    expect(result.text).toContain(advice);
  });

  it('lets a digest carry a tag that the registry never had', () => {
    expectVerdict(judge(deployment(`registry.k8s.io/coredns/coredns:1.11.3@${DIGEST}`)), {});
  });
});

describe('image-allowlist', () => {
  it.each([
    [
      'a sidecar',
      ({ pod }) => pod.containers.push({ name: 'side', image: 'busybox' }),
      '/containers/1/image',
    ],
    [
      'an init container',
      ({ pod }) => (pod.initContainers = [{ name: 'init', image: 'busybox' }]),
      '/initContainers/0/image',
    ],
    [
      'an image volume',
      ({ pod }) => pod.volumes.push({ name: 'v', image: { reference: 'a.b/c:1' } }),
      '/volumes/1/image/reference',
    ],
  ])('covers %s', (_, edit, path) => {
    const { findings } = judge(deployment(MIRRORED, edit), { policy: MIRROR });
    expect(findings).toMatchObject([
      { rule: 'image-allowlist', severity: 'deny', place: { path: `/spec/template/spec${path}` } },
    ]);
  });

  it('explains why a listed tag does not admit a digest', () => {
    const { text } = judge(deployment(`${MIRRORED}@${DIGEST}`), {
      policy: { images: { allow: [MIRRORED] } },
    });
    expect(text).toContain('remove the digest');
  });
});

describe('version-advisory', () => {
  const policy = { version: { allow: '*' } };

  it('mentions 1.12.0 only when a write moves to it', () => {
    const on = (live) => judge(deployment('1.12.0'), { kubernetes: '1.33.0', live }).warned;
    expect([on([]), on([deployment('1.12.0')]), on([deployment('1.11.3')])]).toEqual([
      [],
      [],
      ['version-advisory'],
    ]);
  });

  it('does not repeat itself on a write that keeps the image', () => {
    const on = (running) => judge(deployment('1.13.1'), { policy, live: [deployment(running)] }).warned;
    expect([on('1.11.3'), on('1.13.1')]).toEqual([['version-advisory'], []]);
  });

  it('speaks of kubeadm only on kubeadm clusters', () => {
    const write = deployment('m.test/coredns:v1.11.3-corp.1');
    expect(judge(write).text).toContain('"kubeadm upgrade" stops on the suffix');
    expectVerdict(judge(write, { policy: { distribution: 'eks' } }), {});
  });

  it('warns of a version past the catalogue', () => {
    expect(judge(deployment('1.99.0'), { policy }).text).toContain('newer than the catalogue');
  });

  it('never denies for the resolver’s own doubts', () => {
    const options = { kubernetes: '1.45.0', policy: { rules: { 'version-advisory': 'deny' } } };
    expectVerdict(judge(deployment('1.14.7'), options), { warned: ['version-advisory'] });
  });
});

describe('service-account-rbac', () => {
  const refusing = (...access) => ({ refusedAccess: new Map([['kube-system/coredns', new Set(access)]]) });

  it.each([
    ['1.8.4', '1.22.0', 'watch endpointslices.discovery.k8s.io', true],
    ['1.8.0', '1.22.0', 'watch endpointslices.discovery.k8s.io', false],
    ['1.8.4', '1.18.0', 'watch endpointslices.discovery.k8s.io', false],
    ['1.8.3', '1.25.0', 'watch endpointslices.discovery.k8s.io', false],
    ['1.8.3', '1.25.0', 'list endpoints', true],
    ['1.11.3', '1.32.0', 'list endpoints', false],
    ['1.11.3', '1.32.0', 'list services', true],
  ])('CoreDNS %s on %s needs to %s: %s', (version, kubernetes, access, needed) => {
    const result = judge(deployment(version), {
      kubernetes,
      policy: ANY_VERSION,
      live: [corednsConfigMap()],
      view: refusing(access),
    });
    expectVerdict(result, { warned: needed ? ['service-account-rbac'] : [] });
  });
});

describe('kubeadm-config', () => {
  const config = (fields) => kubeadmConfigMap({ kubernetesVersion: 'v1.32.3', ...fields });

  it.each([
    [{ imageRepository: 'mirror.example.com/k8s' }, MIRROR, []],
    [{ imageRepository: 'other.test' }, MIRROR, ['image-allowlist']],
    [{ imageRepository: 'other.test', dns: { imageRepository: 'mirror.example.com/k8s' } }, MIRROR, []],
    [{ imageRepository: 'other.test', dns: { disabled: true } }, MIRROR, []],
    [{ imageRepository: 'm.test' }, { images: { allow: ['m.test/coredns/coredns'] } }, ['image-allowlist']],
    [{ imageRepository: 'k8s.gcr.io' }, {}, ['image-reference']],
    [{ dns: { imageTag: '1.12.1' } }, {}, ['image-reference']],
    [{ dns: { imageTag: 'v1.14.2' } }, {}, []],
  ])('%j under %j is denied by %j', (fields, policy, denied) => {
    expectVerdict(judge(config(fields), { policy, live: [config({})] }), { denied });
  });

  it('is not judged when only the Kubernetes version moves', () => {
    const policy = { images: { allow: ['registry.k8s.io/coredns/coredns:v1.11.3'] } };
    expectVerdict(judge(config({ kubernetesVersion: 'v1.33.4' }), { policy, live: [config({})] }), {});
  });

  it('overrides nothing when it is not YAML', () => {
    const broken = { ...config({}), data: { ClusterConfiguration: 'dns: [' } };
    expectVerdict(judge([broken, deployment('1.13.1')]), { denied: ['version-match'] });
  });
});
