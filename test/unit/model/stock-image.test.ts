import { describe, expect, it } from 'vitest';
import { corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { ANY_VERSION, deployment, expectVerdict, judge } from '../../support/engine.js';

const MIRRORED = 'mirror.example.com/platform/coredns:v1.11.3';
const edited = (from, to) => corednsConfigMap(corefile().replace(from, to));
const IMPORTING = edited('errors', 'import /etc/custom/corp.conf');

const deniedOn = (image, write, { policy = {}, config = corednsConfigMap(), kubernetes } = {}) =>
  judge(write, { kubernetes, policy: { ...ANY_VERSION, ...policy }, live: [deployment(image), config] })
    .denied;

describe('a copy on a mirror', () => {
  it.each([
    ['a missing import', IMPORTING],
    ['an unset variable', edited('/etc/resolv.conf', '{$UNSET}')],
    ['a missing resolver file', edited('/etc/resolv.conf', '/etc/corp-resolv.conf')],
  ])('is denied %s, as upstream is', (_name, write) => {
    expect(deniedOn('1.11.3', write)).toHaveLength(1);
    for (const image of [MIRRORED, 'rancher/mirrored-coredns-coredns:1.11.3'])
      expect(deniedOn(image, write)).toEqual(deniedOn('1.11.3', write));
  });

  it.each([
    { args: ['-conf', '/etc/coredns/Corefile', '-log'] },
    { command: ['/bin/sh', '-c'] },
    { securityContext: { runAsNonRoot: true } },
    { securityContext: { capabilities: { drop: ['ALL'] } } },
  ])('is denied %j', (fields) => {
    const write = deployment(MIRRORED, ({ container }) => Object.assign(container, fields));
    expect(deniedOn(MIRRORED, write)).toEqual(['pod-start']);
  });
});

describe('a custom build', () => {
  it('is told how to say so when it is taken for a copy', () => {
    const live = (image) => ({ policy: ANY_VERSION, live: [deployment(image), corednsConfigMap()] });
    const wrapped = deployment(MIRRORED, ({ container }) => (container.command = ['/entry.sh']));
    for (const write of [IMPORTING, wrapped])
      expect(judge(write, live(MIRRORED)).text).toContain('set images.custom');
    expect(judge(IMPORTING, live('1.11.3')).text).not.toContain('images.custom');
  });

  it.each([
    ['a suffix', `${MIRRORED}-corp.1`, {}],
    ['a tag that is no release', 'mirror.example.com/coredns:stable', {}],
    ['images.custom', MIRRORED, { policy: { images: { custom: true } } }],
    ['extraPlugins', MIRRORED, { policy: { corefile: { extraPlugins: ['lighthouse'] } } }],
    ['a Corefile that upstream could not start', MIRRORED, { config: edited('errors', 'import /opt/base') }],
    ["k0s's repository", 'mirror.example.com/k0sproject/coredns:1.11.3', {}],
    ['running on k0s', MIRRORED, { kubernetes: '1.32.3+k0s' }],
  ])('is known by %s', (_name, image, options) => {
    expect(deniedOn(image, IMPORTING, options)).toEqual([]);
  });

  it('is never in a public repository, whatever its Corefile was', () => {
    expect(deniedOn('1.11.3', IMPORTING, { config: edited('errors', 'import /opt/base') })).toHaveLength(1);
  });

  it('is known by a Corefile that it holds itself', () => {
    const bare = (fields) =>
      deployment(MIRRORED, ({ container }) => Object.assign(container, { volumeMounts: [] }, fields));
    expectVerdict(judge(bare({ command: ['/entry.sh'] }), { policy: ANY_VERSION, live: [bare()] }), {});
  });

  it('of k0s may demand a user other than root', () => {
    const write = deployment('quay.io/k0sproject/coredns:1.14.6-k0s.0', ({ pod }) => {
      pod.securityContext = { runAsNonRoot: true };
    });
    expectVerdict(judge([write, corednsConfigMap()], { policy: ANY_VERSION }), {});
  });
});
