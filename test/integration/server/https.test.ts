import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startGuard } from '../../../scripts/lab/guard.js';
import { send } from '../../../scripts/lab/http.js';
import { COREDNS_REPOSITORY, corednsConfigMap, corefile } from '../../../scripts/lab/objects.js';
import { reviewOf } from '../../../scripts/lab/review.js';
import { waitFor } from '../../../scripts/lab/wait.js';
import { deployment } from '../../support/engine.js';
import { post } from '../../support/https.js';

let guard;
beforeAll(async () => {
  guard = await startGuard({ kubernetesVersion: '1.32.3' });
});
afterAll(() => guard?.stop());

const logOf = (review) =>
  waitFor('the log line', () => guard.logs().find(({ uid }) => uid === review.request.uid));
const metrics = async () => (await send(`${guard.opsUrl}/metrics`)).text;

describe('a review', () => {
  it('is denied in an HTTP 200, with one log line', async () => {
    const review = reviewOf(deployment('1.13.1'));
    expect(await post(guard, '/validate?timeout=5s', review)).toMatchObject({
      status: 200,
      body: {
        apiVersion: 'admission.k8s.io/v1',
        kind: 'AdmissionReview',
        response: { uid: review.request.uid, allowed: false },
      },
    });
    expect(await logOf(review)).toMatchObject({
      msg: 'denied',
      user: 'kubernetes-admin',
      object: 'Deployment/kube-system/coredns',
      rules: ['version-match'],
    });
    expect(await metrics()).toMatch(
      /^coredns_guard_decisions_total{rule="version-match",severity="deny"} [1-9]/m,
    );
  });

  it('is patched, with one log line', async () => {
    const review = reviewOf(deployment(COREDNS_REPOSITORY));
    expect((await post(guard, '/mutate', review)).body.response.patchType).toBe('JSONPatch');
    expect(await logOf(review)).toMatchObject({ msg: 'mutated', detail: expect.stringContaining('v1.11.3') });
  });

  it.each(['__proto__', 'constructor', 'fromTheFuture'])(
    'is judged like any other with a key named %s',
    async (key) => {
      const text = (plugins) =>
        JSON.stringify(
          reviewOf(corednsConfigMap({ Corefile: corefile({ plugins }), KEY: 'x' }), undefined, {
            KEY: { prototype: {} },
          }),
        ).replaceAll('KEY', key);
      expect((await post(guard, '/validate', text([]))).body.response.allowed).toBe(true);
      expect((await post(guard, '/validate', text(['bogus']))).body.response.allowed).toBe(false);
    },
  );

  it('leaves hostile text out of the metrics, and as text in the log', async () => {
    const hostile = 'x"}\n\u001b[2Jforged';
    const review = reviewOf(deployment(`a.b/c:${hostile}`), undefined, { userInfo: { username: hostile } });
    await post(guard, '/validate', review);
    expect((await logOf(review)).user).toBe('x"}\\u000a\\u001b[2Jforged');
    expect(await metrics()).not.toContain('forged');
  });
});

describe('a malformed review gets a 400 that names the fault', () => {
  const valid = reviewOf(deployment('1.11.3'));
  const withRequest = (fields) => ({ ...valid, request: { ...valid.request, ...fields } });

  it.each([
    ['', 'the body is empty'],
    ['{"kind":', 'not JSON'],
    ['[]', 'the body must be a JSON object'],
    ['null', 'the body must be a JSON object'],
    [{ ...valid, request: undefined }, 'request must be a JSON object'],
    [{ ...valid, kind: 'Pod' }, 'kind must be AdmissionReview'],
    [withRequest({ uid: 7 }), 'request.uid must be text'],
    [withRequest({ operation: 'PATCH' }), 'request.operation must be CREATE'],
    [withRequest({ object: null }), 'request.object must be a JSON object on CREATE'],
    [
      withRequest({ object: deployment('', ({ pod }) => (pod.containers = 'x')) }),
      'spec.template.spec.containers must be a list',
    ],
  ])('case %#', async (body, fault) => {
    for (const path of ['/validate', '/mutate']) {
      expect(await post(guard, path, body)).toMatchObject({
        status: 400,
        body: { message: expect.stringContaining(fault) },
      });
    }
  });
});

it('serves nothing else on the webhook port', async () => {
  expect((await post(guard, '/metrics', {})).status).toBe(404);
});
