import { expect, it } from 'vitest';
import { resultOf } from '../../../src/cluster/result.js';

it.each([
  ['GET', '/api/v1/namespaces/kube-system/configmaps/coredns', 'get configmaps in kube-system'],
  ['GET', '/apis/apps/v1/namespaces/dns/deployments', 'list deployments.apps in dns'],
  [
    'POST',
    '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    'create subjectaccessreviews.authorization.k8s.io',
  ],
  ['PATCH', '/api/v1/namespaces/a/secrets/b?fieldManager=c', 'patch secrets in a'],
  ['GET', '/version', 'get /version'],
])('a bare 403 for %s %s names the permission', (method, path, permission) => {
  expect(resultOf({ method, path }, { status: 403, text: '', warnings: [] }).reason).toContain(
    `permission to ${permission})`,
  );
});

it('takes a success that is not JSON for a failure', () => {
  expect(
    resultOf({ method: 'GET', path: '/version' }, { status: 200, text: '<html>', warnings: [] }).ok,
  ).toBe(false);
});
