import { describe, expect, it } from 'vitest';
import { COREDNS_REPOSITORY, corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { NotReady } from '../../../src/admission/guard.js';
import { admission, applyPatch, patchOf } from '../../support/admission.js';
import { BOTH_CONTROL_PLANES, kubeadmControlPlane } from '../../support/control-planes.js';
import { deployment, named, viewOf } from '../../support/engine.js';

const [GOOD, BAD] = [deployment('1.11.3'), deployment('1.13.1')];
const annotated = (object, reason) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'coredns-guard.io/break-glass': reason } },
});

describe('modes', () => {
  const answer = (mode) => admission({ policy: { mode } }).validate(reviewOf(BAD, GOOD, { uid: 'u' }));

  it('enforce denies with 403, and repeats nothing as a warning', async () => {
    expect(await answer('enforce')).toEqual({
      uid: 'u',
      allowed: false,
      status: {
        status: 'Failure',
        code: 403,
        reason: 'Forbidden',
        message: expect.stringMatching(/^\[version-match\] /),
      },
      auditAnnotations: { decision: 'denied', 'denied-by': 'version-match' },
    });
  });

  it('warn admits and says what would happen', async () => {
    expect(await answer('warn')).toMatchObject({
      allowed: true,
      warnings: [expect.stringMatching(/^\[version-match\].*would be denied\.$/)],
    });
  });

  it('audit only records', async () => {
    expect(await answer('audit')).toEqual({
      uid: 'u',
      allowed: true,
      auditAnnotations: { decision: 'warned', 'would-deny': 'version-match' },
    });
  });
});

describe('what is passed over without a read', () => {
  it.each([
    ['another namespace', reviewOf(named('coredns', BAD, 'default'))],
    ['another ConfigMap, even a malformed one', reviewOf(named('other', corednsConfigMap({ a: 1 })))],
    ['a subresource', reviewOf(BAD, GOOD, { subResource: 'status' })],
    ['a Pod', reviewOf({ ...BAD, apiVersion: 'v1', kind: 'Pod' })],
    ['a Deployment of another group', reviewOf({ ...BAD, apiVersion: 'example.com/v1' })],
    ['an exempt user', reviewOf(BAD, GOOD, { userInfo: { username: 'operator' } })],
    ['an exempt group', reviewOf(BAD, GOOD, { userInfo: { username: 'x', groups: ['a', 'oncall'] } })],
  ])('%s', async (_, review) => {
    const { validate, mutate, cluster } = admission({
      policy: { exempt: { users: ['operator'], groups: ['oncall'] } },
    });
    expect([(await validate(review)).allowed, patchOf(await mutate(review)), cluster.reads]).toEqual([
      true,
      [],
      [],
    ]);
  });
});

describe('reading the cluster', () => {
  it('reads nothing for a restart or a re-sync, and still warns', async () => {
    const { validate, mutate, cluster } = admission({ live: [corednsConfigMap()] });
    const restarted = deployment(
      '1.13.1',
      ({ object }) => (object.spec.template.metadata.annotations = { restartedAt: 'now' }),
    );
    for (const review of [reviewOf(restarted, BAD), reviewOf(BAD, BAD)]) {
      expect(await validate(review)).toMatchObject({
        allowed: true,
        warnings: [expect.stringContaining('[version-match]')],
      });
    }
    expect(patchOf(await mutate(reviewOf(deployment(COREDNS_REPOSITORY), GOOD)))).toHaveLength(1);
    expect(cluster.reads).toEqual([]);
  });

  it('does not reuse a re-sync’s answer for another object or another cluster state', async () => {
    const { validate, cluster } = admission();
    expect((await validate(reviewOf(GOOD, GOOD))).warnings).toBeUndefined();
    expect((await validate(reviewOf(BAD, GOOD))).allowed).toBe(false);
    expect((await validate(reviewOf(BAD, BAD))).warnings).toHaveLength(1);
    cluster.view = viewOf('1.35.0');
    expect((await validate(reviewOf(BAD, BAD))).warnings).toBeUndefined();
  });

  it('judges a change on the fresh read', async () => {
    const { validate, cluster } = admission();
    cluster.fresh = viewOf('1.35.0');
    expect((await validate(reviewOf(BAD, GOOD))).allowed).toBe(true);
  });

  it('falls back on the snapshot, with a warning', async () => {
    const { validate, cluster } = admission();
    cluster.failure = 'no answer';
    expect(await validate(reviewOf(BAD, GOOD))).toMatchObject({
      allowed: false,
      warnings: [expect.stringContaining('last snapshot was used: no answer')],
    });
  });

  it('does not blame the snapshot for an unanswered access review', async () => {
    const { validate, cluster } = admission();
    cluster.unanswered = 'no answer';
    expect((await validate(reviewOf(BAD, GOOD))).warnings).toEqual([
      expect.stringContaining('permissions was skipped: no answer'),
    ]);
  });

  it('gives no verdict before the version is known', async () => {
    const { validate, cluster } = admission();
    cluster.view = undefined;
    await expect(validate(reviewOf(GOOD))).rejects.toThrow(NotReady);
  });
});

describe('break-glass', () => {
  it.each([
    ['set by a permitted user', 'granted', {}, GOOD, true, 'did not check'],
    ['changed by one', 'granted', {}, annotated(GOOD, 'earlier'), true, 'did not check'],
    ['left over', 'granted', {}, annotated(GOOD, 'outage'), false, ''],
    [
      'without the verb',
      'refused',
      {},
      GOOD,
      false,
      'lacks the verb break-glass on policies.coredns-guard.io',
    ],
    [
      'when it cannot be checked',
      { failure: 'no answer' },
      {},
      GOOD,
      false,
      'could not be checked: no answer',
    ],
    ['with no cluster to ask', 'offline', {}, GOOD, false, 'no cluster'],
    ['when switched off', 'granted', { breakGlass: false }, GOOD, false, 'breakGlass: false'],
  ])('%s', async (_, permission, policy, old, allowed, warning) => {
    const { validate, cluster } = admission({ policy });
    cluster.permission = permission;
    const response = await validate(reviewOf(annotated(BAD, 'outage'), old));
    expect(response.allowed).toBe(allowed);
    expect(response.warnings?.join() ?? '').toContain(warning);
  });

  it("takes the match conditions' word for the permission", async () => {
    const { validate, cluster } = admission();
    cluster.permission = { failure: 'no answer' };
    const ask = (object) => validate(reviewOf(object, GOOD), { holdsBreakGlass: true });
    expect([(await ask(annotated(BAD, 'outage'))).allowed, (await ask(BAD)).allowed]).toEqual([true, false]);
  });

  it('is not brought back to life by an undo', async () => {
    const { validate, cluster } = admission();
    cluster.permission = 'granted';
    const undone = annotated(deployment('coredns/coredns:latest'), 'outage');
    const fieldsV1 = { 'f:metadata': { 'f:annotations': { 'f:coredns-guard.io/break-glass': {} } } };
    undone.metadata.managedFields = [{ manager: 'kubectl', operation: 'Update', fieldsV1 }];
    expect((await validate(reviewOf(undone, GOOD))).allowed).toBe(false);
  });

  it('needs a reason', async () => {
    const { validate, cluster } = admission();
    cluster.permission = 'granted';
    expect((await validate(reviewOf(annotated(BAD, ' '), GOOD))).allowed).toBe(false);
  });
});

describe('the patch', () => {
  it('touches only the image and its pull policy', async () => {
    const write = deployment(COREDNS_REPOSITORY, ({ container }) => (container.imagePullPolicy = 'Always'));
    const response = await admission().mutate(reviewOf(write));
    expect(response.patchType).toBe('JSONPatch');
    expect(patchOf(response)).toEqual([
      { op: 'add', path: '/spec/template/spec/containers/0/image', value: `${COREDNS_REPOSITORY}:v1.11.3` },
      { op: 'add', path: '/spec/template/spec/containers/0/imagePullPolicy', value: 'IfNotPresent' },
    ]);
  });

  it('creates missing parents once', async () => {
    const write = kubeadmControlPlane('v1.32.3', null);
    const patched = applyPatch(
      write,
      await admission({ policy: BOTH_CONTROL_PLANES }).mutate(reviewOf(write)),
    );
    expect(patched.spec.kubeadmConfigSpec).toEqual({
      clusterConfiguration: { dns: { imageTag: 'v1.11.3' } },
    });
    expect(patched.metadata.annotations).toEqual({ 'coredns-guard.io/filled-tag': 'v1.11.3' });
  });

  it('never comes from the validator, which denies a tag that the mutator missed', async () => {
    const response = await admission().validate(reviewOf(deployment(COREDNS_REPOSITORY)));
    expect([response.patch, response.status.message]).toEqual([
      undefined,
      expect.stringContaining('[image-reference]'),
    ]);
  });
});

it('keeps many findings within what the API server passes on', async () => {
  const write = corednsConfigMap(corefile({ plugins: Array.from({ length: 90 }, (_, at) => `bogus${at}`) }));
  const { warnings } = await admission({ policy: { mode: 'warn' } }).validate(reviewOf(write));
  expect(warnings.join('').length).toBeLessThanOrEqual(4096);
  expect(warnings.at(-1)).toMatch(/^And \d+ more/);
});
