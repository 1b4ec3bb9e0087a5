import { describe, expect, it } from 'vitest';
import { COREDNS_REPOSITORY as STOCK, corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { deployment, DIGEST, expectVerdict, judge } from '../../support/engine.js';

const fill = (image, running?, options = {}) =>
  judge(deployment(image), {
    ...options,
    live: [...(running ? [deployment(running)] : []), ...(options.live ?? [])],
  });

describe('an empty tag', () => {
  it.each([
    [STOCK, undefined, `${STOCK}:v1.11.3`],
    [`${STOCK}:`, undefined, `${STOCK}:v1.11.3`],
    ['', undefined, `${STOCK}:v1.11.3`],
    ['coredns/coredns', undefined, 'coredns/coredns:1.11.3'],
    ['m.test:5000/coredns', undefined, 'm.test:5000/coredns:v1.11.3'],
    ['m.test/rancher/mirrored-coredns-coredns', undefined, 'm.test/rancher/mirrored-coredns-coredns:1.11.3'],
    [STOCK, '1.11.4', `${STOCK}:v1.11.4`],
    [STOCK, `${STOCK}:v1.11.4@${DIGEST}`, `${STOCK}:v1.11.4@${DIGEST}`],
    [STOCK, '1.10.1', `${STOCK}:v1.11.3`],
    [STOCK, `${STOCK}:latest`, `${STOCK}:v1.11.3`],
    ['', 'm.test/coredns:1.11.4', 'm.test/coredns:1.11.4'],
    ['m.test/coredns', 'm.test/coredns:1.10.1', 'm.test/coredns:1.11.3'],
    ['coredns/coredns', '1.11.4', 'coredns/coredns:1.11.4'],
    ['m.test/eks/coredns', 'm.test/eks/coredns:v1.11.4-eksbuild.2', 'm.test/eks/coredns:v1.11.4-eksbuild.2'],
  ])('in %j, while %s runs, becomes %s', (written, running, expected) => {
    const result = fill(written, running);
    expect(result.filled).toEqual({ image: expected });
    expect(result.denied).toEqual([]);
  });

  it.each([`${STOCK}:latest`, `${STOCK}@${DIGEST}`, `${STOCK}:v1.13.1`, 'not an image'])(
    'is not what %s has',
    (image) => {
      expect(fill(image).defaults).toEqual([]);
    },
  );

  it('is spelled as the allowlist does, ahead of the running image', () => {
    const policy = { images: { allow: ['m.test/coredns:1.11.3-corp.2'] } };
    expect(fill('m.test/coredns', 'm.test/coredns:v1.10.1', { policy }).filled.image).toBe(
      'm.test/coredns:1.11.3-corp.2',
    );
  });

  it('takes the pin, spelled for the repository', () => {
    expect(fill('coredns/coredns', undefined, { policy: { version: { pin: 'v1.12.4' } } }).filled.image).toBe(
      'coredns/coredns:1.12.4',
    );
  });

  it('keeps the running tag when the Corefile cannot start on the default', () => {
    const result = fill(STOCK, '1.6.7', { live: [corednsConfigMap(corefile({ kubernetes: ['upstream'] }))] });
    expect([result.filled.image, result.denied]).toEqual([`${STOCK}:v1.6.7`, []]);
    expect(result.note).toContain('corefile-version would deny the default');
  });

  it('keeps the running tag when the default was not mirrored', () => {
    const result = fill(STOCK, '1.10.1', { policy: { images: { allow: [`${STOCK}:v1.10.1`] } } });
    expect([result.filled.image, result.denied]).toEqual([`${STOCK}:v1.10.1`, []]);
  });

  it('never gets an invented vendor suffix', () => {
    const fresh = fill('m.test/eks/coredns');
    expectVerdict(fresh, { denied: ['image-reference'] });
    expect(fresh.text).toContain('set version.pin');

    const outdated = fill('m.test/coredns', 'm.test/coredns:v1.10.1-corp.1');
    expect(outdated.filled.image).toBe('m.test/coredns:v1.10.1-corp.1');
    expect(outdated.note).toContain('version.pin');

    const policy = { version: { pin: 'v1.11.4-eksbuild.2' } };
    expect(fill('m.test/eks/coredns', undefined, { policy }).filled.image).toBe(
      'm.test/eks/coredns:v1.11.4-eksbuild.2',
    );
  });

  it('stays empty where it is already stored and filling it would be denied', () => {
    const result = fill('coredns/coredns', 'coredns/coredns', { policy: { images: { allow: ['m.test'] } } });
    expect([result.defaults, result.denied]).toEqual([[], []]);
  });

  it('is filled in warn mode, but not in audit mode', () => {
    expect(fill(STOCK, undefined, { policy: { mode: 'warn' } }).defaults).toHaveLength(1);
    expect(fill(STOCK, undefined, { policy: { mode: 'audit' } }).defaults).toEqual([]);
  });

  it('names ServerSideDiff to Argo CD alone', () => {
    expect(
      fill(STOCK, undefined, { user: 'system:serviceaccount:argocd:argocd-application-controller' }).note,
    ).toContain('ServerSideDiff=true');
    expect(fill(STOCK).note).toBe(`Filled in ${STOCK}:v1.11.3: kubeadm's default for Kubernetes v1.32.3.`);
  });
});

describe('the pull policy', () => {
  const always = (image, metadata = {}) =>
    deployment(image, ({ container, object }) => {
      container.imagePullPolicy = 'Always';
      Object.assign(object.metadata, metadata);
    });
  const applied = (object) => ({
    annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object) },
  });
  const fieldsV1 = {
    'f:spec': {
      'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"coredns"}': { 'f:imagePullPolicy': {} } } } },
    },
  };
  const managed = (operation) => ({ managedFields: [{ manager: 'x', operation, fieldsV1 }] });

  it.each([
    ['nothing', {}, 'IfNotPresent'],
    ['a last-applied manifest without it', applied(deployment(STOCK)), 'IfNotPresent'],
    [
      'a last-applied annotation that is not JSON',
      { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{' } },
      'IfNotPresent',
    ],
    ['an Update entry', managed('Update'), 'IfNotPresent'],
    ['a last-applied manifest with it', applied(always(STOCK)), undefined],
    ['an Apply entry', managed('Apply'), undefined],
  ])('Always backed by %s is set to %s', (_, metadata, expected) => {
    expect(judge(always(STOCK, metadata)).filled.imagePullPolicy).toBe(expected);
  });

  it('is meant when a manifest has it, and untouched on a tagged image', () => {
    expect(judge(always(STOCK), { origin: 'manifest' }).filled.imagePullPolicy).toBeUndefined();
    expect(judge(always('1.11.3')).defaults).toEqual([]);
  });

  it('is not repaired where that alone would roll the pods', () => {
    expect(judge(always(STOCK), { live: [always('1.11.3')] }).filled).toEqual({ image: `${STOCK}:v1.11.3` });
  });
});
