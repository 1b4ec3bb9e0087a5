import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { GUARD_BUNDLE } from '../../../scripts/lab/guard.js';
import { run } from '../../../scripts/lab/process.js';

async function check(name: string) {
  const file = fileURLToPath(new URL(`../../../examples/manifests/${name}`, import.meta.url));
  const args = ['check', '--kubernetes-version=1.32.3', '--output=json', file];
  const { code, stdout } = await run(process.execPath, [GUARD_BUNDLE, ...args]);
  const { findings, defaults } = JSON.parse(stdout);
  return { code, rules: findings.map(({ rule }) => rule).sort(), filled: defaults.map(({ value }) => value) };
}

it('passes the good example, and fills in its tag', async () => {
  expect(await check('good.yaml')).toEqual({
    code: 0,
    rules: [],
    filled: expect.arrayContaining(['registry.k8s.io/coredns/coredns:v1.11.3']),
  });
});

it('denies the bad example for the two faults that its comment names', async () => {
  expect(await check('bad.yaml')).toEqual({
    code: 1,
    rules: ['corefile-syntax', 'version-match'],
    filled: [],
  });
});
