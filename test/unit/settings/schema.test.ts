import { expect, it } from 'vitest';
import { parseSettings } from '../../../src/policy/policy-file.js';

const faultOf = (policy) => parseSettings(JSON.stringify(policy)).faults?.[0].message;

it.each([
  ['Deployment/kube-system/coredns', true],
  ['ClusterRole/system:coredns', true],
  ['Role/kube-system/system:dns', true],
  ['Deployment/coredns', false],
  ['ClusterRole/kube-system/coredns', false],
])('an exception may name %s: %s', (object, loads) => {
  const exceptions = [{ rule: 'version-match', object, reason: 'a', until: '2027-03-01' }];
  expect(faultOf({ exceptions }) === undefined).toBe(loads);
});

it.each([
  [{ releases: [{ version: '1.15' }] }, 'such as 1.15.1'],
  [{ releases: [{ version: '1.15.1', digest: 'abc' }] }, '64 lower-case hex digits'],
  [{ releases: [{ version: '1.15.1', architectures: ['linux/arm64'] }] }, 'such as amd64'],
  [{ kubernetes: [{ version: '38', coredns: '1.15.1' }] }, 'such as 1.38.0'],
  [{ advisories: [{ id: 'A', fixedIn: '1.15.1' }] }, 'Did you mean "fixed"?'],
])('the catalog %j is refused with its cause', (catalog, cause) => {
  expect(faultOf({ catalog })).toContain(cause);
});
