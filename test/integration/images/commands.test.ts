import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { corednsConfigMap } from '../../../scripts/lab/objects.js';
import { LabRegistry, whyNoRegistry } from '../../../scripts/lab/registry.js';
import { deployment, DIGEST, judge } from '../../support/engine.js';
import { describeUnless } from '../../support/lab-programs.js';
import { checked, cli, fileOf } from './support.js';

const [AMD, ARM] = ['linux/amd64', 'linux/arm64'];
const BOTH = [`--platform=${AMD}`, `--platform=${ARM}`];

const armNode = {
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name: 'a', labels: { 'kubernetes.io/arch': 'arm64' } },
};
const clusterOf = (...items) => [
  '--kubernetes-version=1.34.3',
  '--live',
  fileOf({ apiVersion: 'v1', kind: 'List', items }),
];

describeUnless(await whyNoRegistry())('the images commands, on a real registry', () => {
  let registry, mirror, digests;

  beforeAll(async () => {
    registry = await LabRegistry.start();
    mirror = `${registry.host}/k8s/coredns`;
    digests = {
      whole: registry.push('k8s/coredns:v1.12.1', [AMD, `${ARM}/v8`, 'unknown/unknown'], {
        withoutManifest: ['unknown/unknown'],
      }),
      single: registry.push('k8s/coredns:v1.12.2', AMD),
      partial: registry.push('k8s/coredns:v1.12.3', [AMD, ARM], { withoutManifest: [ARM] }),
      layerless: registry.push('k8s/coredns:v1.12.4', [AMD, ARM], { withoutLayer: [ARM] }),
    };
    registry.push(`k8s/coredns:${digests.whole.replace(':', '-')}.sig`, '/');
    registry.push('hub/coredns:1.13.1', [AMD, ARM]);
  });
  afterAll(() => registry?.stop());

  it('finds a whole image by tag and by digest', async () => {
    const whole = {
      found: true,
      digest: digests.whole,
      platforms: [AMD, ARM],
      missingPlatforms: [],
      problem: null,
    };
    const names = [`${mirror}:v1.12.1`, `${mirror}@${digests.whole}`];
    expect(await checked([...names, ...BOTH])).toMatchObject({
      code: 0,
      stderr: '',
      images: [
        { ...whole, image: names[0], isUpstream: false },
        { ...whole, image: names[1], isUpstream: null },
      ],
    });
  });

  it('tells the ways of not being there apart', async () => {
    const names = [':v1.13.2', '/coredns:v1.12.1', `@${DIGEST}`, ':v1.12.2', ':v1.12.3', ':v1.12.4'];
    const armless = { found: true, platforms: [AMD], missingPlatforms: [ARM] };
    expect(await checked([...names.map((name) => mirror + name), ...BOTH])).toMatchObject({
      code: 1,
      images: [
        { found: false, digest: null, problem: 'no-tag', suggestions: [] },
        { found: false, problem: 'no-repository', suggestions: [`${mirror}:v1.12.1`] },
        { found: false, problem: 'no-digest' },
        { ...armless, problem: 'platform-not-built', digest: digests.single },
        { ...armless, problem: 'platform-not-copied' },
        { ...armless, problem: 'platform-not-copied' },
      ],
    });
  });

  it('names the spelling that exists, and the command that copies', async () => {
    const { code, stdout } = await cli([
      'images',
      'check',
      `${mirror}:v1.13.1`,
      `${mirror}:v1.14.3`,
      ...BOTH,
    ]);
    expect(code).toBe(1);
    expect(stdout).toContain(`Did you mean ${registry.host}/hub/coredns:1.13.1?`);
    expect(stdout).toContain(
      `skopeo copy --all docker://registry.k8s.io/coredns/coredns:v1.13.1 docker://${mirror}:v1.13.1`,
    );
    expect(stdout).toContain(`docker://docker.io/coredns/coredns:1.14.3 docker://${mirror}:v1.14.3`);
  });

  it('with no platform in sight, says so and asks for those that each image names', async () => {
    expect(await checked([`${mirror}:v1.12.2`, `${mirror}:v1.12.3`])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--platform'),
      images: [{ problem: null }, { missingPlatforms: [ARM] }],
    });
  });

  it('knows a digest of the catalogue under the wrong tag', async () => {
    const releases = [
      { version: '1.12.1', digest: digests.whole },
      { version: '1.8.6', digest: digests.single },
    ];
    const flags = ['--policy', fileOf({ catalog: { releases } }), `--platform=${AMD}`];
    expect(await checked([`${mirror}:v1.12.1`, `${mirror}:v1.12.2`, ...flags])).toMatchObject({
      code: 1,
      images: [{ isUpstream: true }, { problem: 'other-release' }],
    });
  });

  it("checks what a cluster runs, would get and will need, for its nodes' platforms", async () => {
    const cluster = clusterOf(deployment(`${mirror}:v1.12.2`), corednsConfigMap(), armNode);
    const { code, images } = await checked([...cluster, '--to=1.35.0']);
    expect(code).toBe(1);
    expect(images.map(({ image, problem }) => [image, problem])).toEqual([
      [`${mirror}:v1.12.2`, 'platform-not-built'],
      [`${mirror}:v1.12.1`, null],
      [`${mirror}:v1.13.1`, 'no-tag'],
    ]);
  });

  it('lets check ask about the images that a change introduces, and no others', async () => {
    const ask = (written, ...flags) =>
      cli([
        'check',
        fileOf(deployment(mirror + written)),
        ...clusterOf(deployment(`${mirror}:v1.12.3`), corednsConfigMap(), armNode),
        ...flags,
      ]);
    const denial = { code: 1, stdout: expect.stringContaining('no image for linux/arm64') };
    expect(await ask(':v1.12.2', '--ask-registry')).toMatchObject(denial);
    expect(await ask(':v1.12.1', '--ask-registry')).toMatchObject({ code: 0 });
    expect(await ask(':v1.12.3', '--ask-registry')).toMatchObject({ code: 0 });
  });

  it('locks what pulls on every platform, and the rules then deny the rest', async () => {
    const { code, stdout, stderr } = await cli(['images', 'lock', mirror, ...BOTH]);
    const policy = parse(stdout);
    expect({ code, policy }).toEqual({
      code: 0,
      policy: { images: { allow: [`${mirror}:v1.12.1@${digests.whole}`] } },
    });
    expect(stderr.match(/\S+(?= is left out)/g)).toEqual(
      [2, 3, 4].map((patch) => `${mirror}:v1.12.${patch}`),
    );
    const denied = (image) => judge(deployment(image), { kubernetes: '1.34.3', policy }).denied;
    expect([':v1.12.1', `@${digests.whole}`, ':v1.12.3'].map((end) => denied(mirror + end))).toEqual([
      [],
      [],
      ['image-allowlist'],
    ]);
  });

  it("locks as the chart's values, and warns of a sidecar that it leaves out", async () => {
    const running = deployment(`${mirror}:v1.12.1`, ({ pod }) =>
      pod.containers.push({ name: 'log', image: `${registry.host}/log:1` }),
    );
    const { stdout, stderr } = await cli([
      'images',
      'lock',
      mirror,
      '--output=values',
      `--platform=${AMD}`,
      ...clusterOf(running),
    ]);
    expect(parse(stdout).policy.images.allow).toHaveLength(4);
    expect(stderr).toContain(`The cluster runs ${registry.host}/log:1`);
  });

  it.each([
    ['a wrong path', '/coredns', [], 'Did you mean'],
    ['no image for the platform', '', ['--platform=linux/s390x'], 'holds no image'],
  ])('prints no policy, which would allow everything, for %s', async (_, end, flags, cause) => {
    expect(await cli(['images', 'lock', mirror + end, ...flags])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  });

  it.each([
    ['lock', ':v1.12.1', [], 'lock takes a repository'],
    ['check', ':v1 .12', [], 'white space'],
    ['check', ':v1.12.1', ['--platform=aarch64'], 'linux/arm64'],
    ['check', ':v1.12.1', ['--registry-ca', fileOf('no certificate')], 'PEM'],
  ])('refuses %s of %j with %j', async (command, end, flags, cause) => {
    expect(await cli(['images', command, mirror + end, ...flags])).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  });
});
