import { describe, expect, it } from 'vitest';
import { kubeadmConfigMap } from '../../../scripts/lab/objects.js';
import { PUBLISHED_IMAGES } from '../../../src/catalog/published-images.js';
import { ANY_VERSION, deployment, DIGEST, expectVerdict, judge } from '../../support/engine.js';

const UPSTREAM = 'registry.k8s.io/coredns/coredns';
const MIRROR = 'mirror.example.com/k8s/coredns';

const digestOf = (release) => PUBLISHED_IMAGES.find(({ version }) => version === release).digest;
const written = (image, options = {}, edit = undefined) =>
  judge(deployment(image, edit), { policy: ANY_VERSION, ...options });

const DENIED = { denied: ['image-reference'] };
const WARNED = { warned: ['image-reference'] };

describe('a tag', () => {
  it.each([
    [`${UPSTREAM}:v1.14.5`, 'v1.14.6 or v1.14.4'],
    [`${UPSTREAM}:v1.9.1`, 'v1.9.3 or v1.8.6'],
    ['k8s.gcr.io/coredns/coredns:v1.8.7', 'v1.9.3 or v1.8.6'],
    [`${UPSTREAM}:1.11.2`, 'v1.11.3 or v1.11.1'],
  ])('that %s never had is denied, with the nearest', (image, nearest) => {
    expectVerdict(written(image), DENIED);
    expect(written(image).text).toContain(nearest);
  });

  it.each([
    `${MIRROR}:v1.14.5`,
    'coredns/coredns:1.9.1',
    `${UPSTREAM}:v1.14.5@${DIGEST}`,
    `${UPSTREAM}:v1.99.0`,
  ])('may exist in %s', (image) => expectVerdict(written(image), {}));

  it.each([`${UPSTREAM}:v1.12.9`, 'coredns/coredns:1.12.9'])(
    'that is no known release only warns: %s',
    (image) => expectVerdict(written(image), WARNED),
  );

  it('is judged in kubeadm-config too', () => {
    const config = kubeadmConfigMap({ kubernetesVersion: 'v1.32.3', dns: { imageTag: 'v1.11.2' } });
    expectVerdict(judge(config), DENIED);
  });

  it('that already runs does not block a restart', () => {
    expectVerdict(written('1.14.5', { live: [deployment('1.14.5')] }), WARNED);
  });
});

describe('a known digest', () => {
  it.each([`${UPSTREAM}@`, `${MIRROR}@`, `${MIRROR}:latest@`])('names its release in %s', (start) => {
    expectVerdict(
      judge(deployment(start + digestOf('1.11.3'))),
      start.endsWith('latest@') ? {} : { warned: ['version-advisory'] },
    );
    expect(judge(deployment(start + digestOf('1.13.1'))).text).toContain('CoreDNS 1.13.1 does not match');
  });

  it.each([`${UPSTREAM}:v1.11.3`, `${MIRROR}:1.11.3-corp.1`])(
    "is denied under another release's tag, as in %s",
    (image) => {
      const result = written(`${image}@${digestOf('1.11.4')}`);
      expectVerdict(result, DENIED);
      expect(result.text).toContain('the digest of CoreDNS 1.11.4');
      expectVerdict(written(`${image}@${digestOf('1.11.3')}`), {});
    },
  );
});

describe('an image for amd64 alone', () => {
  const node = (architecture, at, spec = {}) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name: `node-${at}`,
      labels: architecture && { 'kubernetes.io/arch': architecture, pool: architecture },
    },
    spec,
  });
  const nodes = (...architectures) => ({ live: architectures.map((each, at) => node(each, at)) });
  const selecting =
    (nodeSelector) =>
    ({ pod }) =>
      Object.assign(pod, { nodeSelector });

  it.each([
    [['arm64', 'arm64'], DENIED],
    [['arm64', 'amd64'], WARNED],
    [['arm64', undefined], WARNED],
    [['amd64'], {}],
    [[], WARNED],
  ])('on %j gets %j', (architectures, verdict) => {
    expectVerdict(written('1.14.3', nodes(...architectures)), verdict);
    expectVerdict(written(`${MIRROR}@${digestOf('1.14.3')}`, nodes(...architectures)), verdict);
  });

  it.each([`${MIRROR}:v1.14.3`, 'coredns/coredns:1.14.3', `${UPSTREAM}:v1.14.3@${DIGEST}`, '1.14.4'])(
    'is not %s',
    (image) => {
      expectVerdict(written(image, nodes('arm64')), {});
    },
  );

  it('is held only against the nodes that the pods may land on', () => {
    expectVerdict(written('1.14.3', nodes('arm64', 'amd64'), selecting({ pool: 'amd64' })), {});
    expectVerdict(written('1.14.3', nodes('arm64', 'amd64'), selecting({ pool: 'arm64' })), DENIED);
    const tainted = node('amd64', 1, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
    expectVerdict(written('1.14.3', { live: [node('arm64', 0), tainted] }), DENIED);
  });

  it('needs no nodes where the pods select an architecture', () => {
    expectVerdict(written('1.14.3', {}, selecting({ 'kubernetes.io/arch': 'amd64' })), {});
    expectVerdict(written('1.14.3', {}, selecting({ 'kubernetes.io/arch': 'arm64' })), DENIED);
  });

  it('is not told again at each restart while the nodes are unknown', () => {
    expectVerdict(written('1.14.3', { live: [deployment('1.14.3')] }), {});
  });
});

describe('an empty tag', () => {
  const kubernetes = '1.34.3';

  it.each(['enforce', 'warn'])('is never filled with a pin that was not published, in %s mode', (mode) => {
    const policy = { mode, version: { pin: 'v1.14.5' } };
    const { filled, text } = judge(deployment(UPSTREAM), { kubernetes, policy });
    expect(filled).toEqual({});
    expect(text).toContain('v1.14.6 or v1.14.4');
    expect(judge(deployment(MIRROR), { kubernetes, policy }).filled.image).toBe(`${MIRROR}:v1.14.5`);
  });

  it("gets a published neighbour of a platform's default", () => {
    const { filled } = judge(deployment(UPSTREAM), {
      kubernetes: '1.23.17',
      policy: { distribution: 'eks' },
    });
    expect(filled.image).toBe(`${UPSTREAM}:v1.9.3`);
  });

  it('gets the newest accepted tag of a locked mirror that lacks the default', () => {
    const allow = ['v1.12.2', 'v1.12.4', 'v1.13.1'].map((tag) => `${MIRROR}:${tag}@${DIGEST}`);
    const { filled, denied } = judge(deployment(MIRROR), { kubernetes, policy: { images: { allow } } });
    expect({ image: filled.image, denied }).toEqual({ image: `${MIRROR}:v1.12.4`, denied: [] });
  });

  it('keeps a running digest that names an accepted release', () => {
    const running = `${MIRROR}@${digestOf('1.12.4')}`;
    expect(judge(deployment(MIRROR), { kubernetes, live: [deployment(running)] }).filled.image).toBe(running);
  });
});

describe("the policy's catalog", () => {
  const catalog = {
    releases: [{ version: 'v1.98.1', digest: DIGEST, architectures: ['amd64', 'arm64'] }],
    kubernetes: [{ version: '1.60', coredns: '1.98.1' }],
  };
  const options = { kubernetes: '1.60.2', policy: { catalog } };

  it('gives a new Kubernetes its default and its limits, with no warning', () => {
    const result = judge(deployment(UPSTREAM), options);
    expect(result.filled.image).toBe(`${UPSTREAM}:v1.98.1`);
    expectVerdict(result, {});
    expect(judge(deployment('1.99.0'), options).denied).toEqual(['version-match']);
  });

  it('makes a digest known', () => {
    expect(judge(deployment(`${MIRROR}@${DIGEST}`), options).denied).toEqual([]);
    expect(judge(deployment(`${MIRROR}:v1.98.2@${DIGEST}`), options).denied).toEqual(['image-reference']);
  });

  it('says that a skipped release was published after all', () => {
    expectVerdict(
      written('1.14.5', { policy: { ...ANY_VERSION, catalog: { releases: [{ version: '1.14.5' }] } } }),
      {},
    );
  });
});
